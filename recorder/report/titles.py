"""Our own words for each step, around a listed program or a name that may be shown."""

from recorder.model.checks import DELIVERY, Kind
from recorder.model.steps import KINDS, Action, End, Status, Verb
from recorder.model.text import CHECKS, STOPPED, count, lines, listed
from recorder.report.commits import read_subject
from recorder.report.contract import STEP_TITLE_UNITS, cut_start, units
from recorder.report.input import ToolUse
from recorder.report.names import Names

# The title, and the one to use when a program is known.
_TITLES: dict[Verb, tuple[str, str]] = {
    Verb.OPEN_PR: ("Open a pull request", ""),
    Verb.DEPLOY: ("Deploy", "Deploy with {}"),
    Verb.TEST: ("Run the tests", "Run {}"),
    Verb.MERGE_PR: ("Merge a pull request", ""),
    Verb.PUBLISH: ("Publish a release", "Publish with {}"),
    Verb.COMMIT: ("Commit", "Commit with {}"),
    Verb.PUSH: ("Push", "Push with {}"),
    Verb.INSTALL: ("Install packages", "Install packages with {}"),
    Verb.MIGRATE: ("Migrate the database", ""),
    Verb.BUILD: ("Build", "Build with {}"),
    Verb.LINT: ("Lint", "Lint with {}"),
    Verb.GATE: ("Run the project's checks", "Run the project's checks with {}"),
    Verb.TYPECHECK: ("Check types", "Check types with {}"),
    Verb.FORMAT: ("Format the code", "Format the code with {}"),
    Verb.MERGE: ("Merge branches", "Merge branches with {}"),
    Verb.PULL: ("Pull changes", "Pull changes with {}"),
    Verb.CLONE: ("Clone a repository", ""),
    Verb.BRANCH: ("Work with branches", "Work with branches in {}"),
    Verb.QUERY: ("Query a database", "Query a database with {}"),
    Verb.FETCH: ("Fetch a web page", "Send a web request with {}"),
    Verb.EDIT: ("Edit a file", "Edit files with {}"),
    Verb.WRITE: ("Write a file", ""),
    Verb.RUN: ("Run a command", "Run {}"),
    Verb.DELETE: ("Delete files", ""),
    Verb.ARRANGE: ("Arrange files", "Arrange files with {}"),
    Verb.STAGE: ("Stage changes", "Stage changes with {}"),
    Verb.VIEW_PR: ("Look at pull requests", ""),
    Verb.VIEW_CI: ("Check CI", ""),
    Verb.VIEW_CHANGES: ("Review the changes", ""),
    Verb.VIEW_HISTORY: ("Read the git history", ""),
    Verb.SEARCH: ("Search the code", ""),
    Verb.LIST: ("List files", ""),
    Verb.READ: ("Read a file", ""),
    Verb.VIEW_ISSUE: ("Look at issues", ""),
    Verb.INSPECT: ("Look at the environment", ""),
    Verb.PRINT: ("Print text", ""),
    Verb.WAIT: ("Wait", ""),
    Verb.WEB_SEARCH: ("Search the web", ""),
    Verb.DELEGATE: ("Hand a task to a subagent", ""),
    Verb.ASK: ("Ask a question", ""),
    Verb.PROPOSE: ("Propose a plan", ""),
    Verb.PLAN: ("Update the plan", ""),
    Verb.LOAD: ("Load tools or a skill", ""),
    Verb.CHECK_TASK: ("Check on a background task", ""),
    Verb.STOP_TASK: ("Stop a background task", ""),
    Verb.TOOL: ("Use a tool", ""),
    Verb.STEP: ("Take a step", ""),
}

_ON_A_FILE = {Verb.READ: "Read", Verb.EDIT: "Edit", Verb.WRITE: "Write"}
_MENDED = dict.fromkeys(DELIVERY, "worked this time")


def step_title(action: Action, names: Names) -> str:
    verb, program = action.verb, action.program
    if title := names.title(action.title):
        return title
    if verb in _ON_A_FILE and (paths := list(action.paths)):
        if not (path := next(filter(None, map(names.file, paths)), "")):
            return f"{_ON_A_FILE[verb]} {names.files(paths)}"
        more = f" and {count(len(paths) - 1, 'more file')}" if paths[1:] else ""
        room = STEP_TITLE_UNITS - units(f"{_ON_A_FILE[verb]} {more}")
        return f"{_ON_A_FILE[verb]} {cut_start(path, room)}{more}"
    if action.tool:
        return _tool_title(action.tool, names)
    if action.ran_tests and not action.does(Verb.TEST):
        return f"Run tests with {program}" if program else "Run the tests"
    if verb is Verb.COMMIT and action.does(Verb.PUSH):
        return f"Commit and push with {program}"
    if verb is Verb.OPEN_PR and program in ("glab", "git"):
        return "Open a merge request"
    plain, with_program = _TITLES[verb]
    return with_program.format(program) if program and with_program else plain


def _tool_title(tool: str, names: Names) -> str:
    prefix, *parts = tool.split("__", 2)
    if prefix != "mcp" or len(parts) < 2:
        return f"Use {names.tool(tool) or 'a tool'}"
    server, name = map(names.tool, parts)
    return f"Use {name or 'an MCP tool'}" + (f" ({server})" if server else "")


def step_detail(use: ToolUse, names: Names) -> str | None:
    action, parts = use.action, []
    if use.status is Status.STOPPED:
        parts.append(STOPPED.get(action.stopped or End.DIED, "stopped"))
    elif use.status.is_open:
        parts.append("waiting for the person" if use.status is Status.NEEDS_YOU else "under way")
    elif action.exit_code:
        parts.append(f"exit {action.exit_code}")
    elif action.verb is Verb.TEST and not (use.passed or use.failed or action.tests):
        parts.append("no result")
    if action.lines and use.status is Status.DONE:
        parts.append(lines(action.lines))
    # A line that does several things is named for one of them.
    own = KINDS.get(action.verb, Kind.TESTS if action.ran_tests else None)
    parts += [f"{CHECKS[kind]} failed" for kind in use.failed if kind is not own]
    if (
        own in use.failed
        and use.passed
        and use.failed_tools
        and action.program not in use.failed_tools
    ):
        parts.append(f"{listed([tool or 'another tool' for tool in use.failed_tools])} failed")
    parts += {_MENDED.get(kind, f"{CHECKS[kind]} green again"): 0 for kind in use.turned_green}
    if action.verb is Verb.TEST and use.did(Verb.COMMIT):
        parts.append("with a commit")
    subjects = (names.subject(read_subject(subject)) for subject in use.subjects)
    parts += [f"“{subject}”" for subject in subjects if subject]
    return ", ".join(parts) or None
