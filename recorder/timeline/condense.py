"""Takes from an event what the timeline needs, and drops its text. The vault keeps that."""

import posixpath
import re

from msgspec.structs import replace

from recorder.agents import is_scratch
from recorder.model.checks import Kind, Run, Scope
from recorder.model.events import Call, Event, Invocation, Message, Prompt, Result, ToolFact
from recorder.model.findings import Writing
from recorder.model.paths import from_root, in_shell, inside, is_outside
from recorder.model.sessions import Project
from recorder.model.steps import ON_FILES, Action, End, Lines, Reach, Status, Verb
from recorder.model.text import one_line, without_escapes
from recorder.timeline.checks.counts import RunnerCounts, read_counts
from recorder.timeline.checks.runs import has_checks, read_runs
from recorder.timeline.commands import Command, name_command
from recorder.timeline.findings.clues import clues_in_result, clues_in_words
from recorder.timeline.git_output import hashes_in, subjects_of
from recorder.timeline.read_only import is_harmless_tool, reach_of
from recorder.timeline.rewriting import writings_in

_PULL_REQUEST = r"https://[\w.-]+(?::\d+)?(?:/[\w.~-]+){2,8}/(?:pulls?|merge_requests)/\d{1,9}"
_LINK_ALONE = re.compile(rf"^(?:remote:)?[ \t]*({_PULL_REQUEST})[ \t\r]*$", re.ASCII | re.MULTILINE)
_LINK_IN_JSON = re.compile(rf'"(?:html_|web_)?url": ?"({_PULL_REQUEST})"', re.ASCII | re.IGNORECASE)
_WRITING = (Verb.EDIT, Verb.WRITE)
_READING = (
    *(Verb.READ, Verb.SEARCH, Verb.LIST, Verb.FETCH, Verb.WEB_SEARCH, Verb.ASK, Verb.PROPOSE),
    *(Verb.PLAN, Verb.LOAD, Verb.CHECK_TASK, Verb.STOP_TASK, Verb.WAIT, Verb.STEP),
)
_REACHES = (
    dict.fromkeys(_READING, Reach.NONE)
    | dict.fromkeys(_WRITING, Reach.NAMED)
    | {Verb.DELETE: Reach.ANY}
)
"""What any other tool does is known only from snapshots."""
_NO_MATCH = 1


def condense(event: Event, project: Project) -> Event:
    if type(event) is Prompt and event.title:
        event = replace(event, title=one_line(event.title))
    if type(event) is Message or not isinstance(event, ToolFact):
        return _labelled(event)
    invocation = event.invocation
    if type(event) is not Call and isinstance(event, Result):
        if event.changes:
            diff = "".join(f"\n{hunk.lines}" for file in event.changes for hunk in file.hunks)
            event = replace(event, changes=(), lines=Lines(diff.count("\n+"), diff.count("\n-")))
        if invocation:
            event = _interpreted(event, invocation, project)
        if invocation and event.key:  # Its call has the rest.
            return replace(event, body="", invocation=None)
    if not invocation:
        return _labelled(event)
    action, label = _named(invocation, project)
    return replace(
        event,
        body="",
        invocation=None,
        label=one_line(label),
        action=action,
        reach=_reach(invocation, project),
        is_command=invocation.verb is Verb.RUN,
    )


def _interpreted(result: Result, invocation: Invocation, project: Project) -> Result:
    writings = writings_in(invocation, result.body, project) if invocation.verb is Verb.RUN else []
    result = _with_products(_with_runs(result, invocation, project, writings), invocation, project)
    is_unknown = invocation.verb is Verb.TOOL and not is_harmless_tool(invocation.tool)
    writing = Writing.MAYBE if is_unknown else max(writings, default=Writing.NONE)
    return replace(result, clues=clues_in_result(result, invocation, project, writing))


def _reach(invocation: Invocation, project: Project) -> Reach:
    def is_in_project(path: str) -> bool:
        whole = in_shell(invocation.folder, path)
        return from_root(whole, project) is not None or not is_outside(whole)

    if invocation.verb is Verb.RUN:
        return reach_of(invocation.subject, is_in_project)
    if invocation.verb is Verb.TOOL and not is_harmless_tool(invocation.tool):
        return Reach.ANY
    return _REACHES.get(invocation.verb, Reach.CHECK)


def _labelled(event: Event) -> Event:
    """An event that names no tool is known by the start of its text."""
    if not event.body:
        return event
    return replace(event, body="", label=one_line(event.body), clues=clues_in_words(event))


def _named(invocation: Invocation, project: Project) -> tuple[Action, str]:
    """A call's two faces: the one that a report may see, and the private one."""
    verb, subject = invocation.verb, invocation.subject
    action, given = Action(verb, plan=invocation.plan), invocation.paths
    if verb is Verb.STEP:
        return Action(verb, title=subject), subject
    if verb is Verb.RUN:
        command = name_command(subject)
        action = command.action
        written = tuple(in_shell(invocation.folder, path) for path in command.written)
        given = written or (given if action.verb is Verb.READ else ())
    places = [inside(path, project) for path in given if "$" not in path or verb is not Verb.RUN]
    paths = tuple([place for place in places if place and place != "." and not is_scratch(place)])
    changes = any(map(action.does, _WRITING)) and bool(
        paths or not given or not all(map(is_scratch, given))
    )
    tool = invocation.tool if verb is Verb.TOOL else ""
    action = replace(action, paths=paths, tool=tool, changes=changes)
    if verb is Verb.RUN:
        return action, subject
    whole = paths and len(paths) == len(places)
    name = (
        verb.capitalize() if verb in ON_FILES or (verb is Verb.ASK and subject) else invocation.tool
    )
    return action, f"{name} {', '.join(paths) if whole else subject}"


def _with_runs(
    result: Result, invocation: Invocation, project: Project, writings: list[Writing]
) -> Result:
    if invocation.verb is Verb.STEP and (tests := result.tests):
        passed = not tests.failed and result.status is not Status.FAILED
        return replace(
            result, runs=(Run(kind=Kind.TESTS, tool="", passed=passed, scope=Scope(), tests=tests),)
        )
    if invocation.verb is not Verb.RUN:
        return result
    command = name_command(invocation.subject)
    if result.exit_code == _NO_MATCH and _only_searches(command):
        return replace(result, status=Status.DONE, exit_code=None)
    counts = read_counts(result.body) if command.may_test else RunnerCounts()
    result = replace(result, tests=counts.tests)
    is_detached = result.status is Status.DONE and bool(result.output_file)
    has_only_output = is_detached or (result.stopped is End.UNRECORDED and bool(result.body))
    if result.status not in (Status.DONE, Status.FAILED) and not has_only_output:
        return result
    if not (counts.tests or has_checks(command)):
        return result
    folder = posixpath.join(project.folder or "/", invocation.folder)
    code = (result.exit_code or 1) if result.status is Status.FAILED else 0
    output = without_escapes(result.body)
    writers = [place for place, one in enumerate(writings) if one]
    runs = read_runs(
        command,
        (folder, project.root),
        output,
        counts,
        exit_code=None if has_only_output else code,
        last_writer=max(writers, default=-1),
    )
    return replace(result, runs=runs or None)


def _only_searches(command: Command) -> bool:
    """For a search, exit status 1 says that nothing matched, which is an answer."""
    searches = [any(part.verb is Verb.SEARCH for part in parts) for _, parts in command.pieces]
    others = [simple for simple, _ in command.pieces[:-1] if simple.then == "&&"]
    is_last = searches[-1:] == [True] and all(simple.words[0] == "cd" for simple in others)
    return is_last and command.action.verb is Verb.SEARCH


def _with_products(result: Result, invocation: Invocation, project: Project) -> Result:
    """The commits that it made, and the pull requests that it opened."""
    is_shell = invocation.verb is Verb.RUN
    action = name_command(invocation.subject).action if is_shell else Action(invocation.verb)
    if action.does(Verb.COMMIT):
        subjects = subjects_of(result, invocation, project) if is_shell else ()
        result = replace(result, commits=hashes_in(result.body) or None, subjects=subjects or None)
    if action.does(Verb.OPEN_PR) and result.status is not Status.STOPPED:
        output = without_escapes(result.body)
        found = (_LINK_ALONE if is_shell else _LINK_IN_JSON).findall(output)
        # A link that the command itself holds, or that a refusal names, was only mentioned.
        links = [
            link for link in found if not re.search(rf"{re.escape(link)}\b", invocation.subject)
        ]
        if links and "already exists" not in output:
            created = max(len(re.findall(r"\b(?:pr|mr) create\b", invocation.subject)), 1)
            result = replace(result, links=tuple(dict.fromkeys(links))[:created])
    return result
