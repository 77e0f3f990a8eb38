"""Claude Code's tools, results and prompts, which read the same in hooks and transcripts."""

import re
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.diffs import may_change_modes, replaced, whole_file
from recorder.agents.kit.records import Count, EventPlace, objects_in, text_in
from recorder.agents.kit.tools import Tool, invocation_of
from recorder.model.events import FileChange, Invocation, Prompt, RecordedHunk, Result
from recorder.model.prompts import is_request
from recorder.model.reasons import Reason
from recorder.model.steps import End, PlanChange, Status, Verb
from recorder.system.decoding import Unreadable, decode

_TOOLS = {
    "Bash": Tool(Verb.RUN, "command"),
    "PowerShell": Tool(Verb.RUN, "command"),
    "Read": Tool(Verb.READ, "file_path"),
    "NotebookRead": Tool(Verb.READ, "notebook_path"),
    "Edit": Tool(Verb.EDIT, "file_path"),
    "MultiEdit": Tool(Verb.EDIT, "file_path"),
    "NotebookEdit": Tool(Verb.EDIT, "notebook_path"),
    "Write": Tool(Verb.WRITE, "file_path"),
    "Grep": Tool(Verb.SEARCH, "pattern"),
    "LSP": Tool(Verb.SEARCH, "operation"),
    "Glob": Tool(Verb.LIST, "pattern"),
    "LS": Tool(Verb.LIST, "path"),
    "WebFetch": Tool(Verb.FETCH, "url"),
    "WebSearch": Tool(Verb.WEB_SEARCH, "query"),
    "Agent": Tool(Verb.DELEGATE, "description"),
    "Workflow": Tool(Verb.DELEGATE, "name description"),
    "Task": Tool(Verb.DELEGATE, "description"),
    "AskUserQuestion": Tool(Verb.ASK),
    "ExitPlanMode": Tool(Verb.PROPOSE),
    "exit_plan_mode": Tool(Verb.PROPOSE),
    "EnterPlanMode": Tool(Verb.PLAN),
    "TodoWrite": Tool(Verb.PLAN, plan="todos"),
    "TodoRead": Tool(Verb.PLAN),
    "TaskCreate": Tool(Verb.PLAN, "subject"),
    "TaskUpdate": Tool(Verb.PLAN, "status"),
    "TaskGet": Tool(Verb.PLAN, "taskId"),
    "TaskList": Tool(Verb.PLAN),
    "StructuredOutput": Tool(Verb.PLAN),
    "ReportFindings": Tool(Verb.PLAN),
    "SendUserFile": Tool(Verb.PLAN),
    "ToolSearch": Tool(Verb.LOAD, "query"),
    "Skill": Tool(Verb.LOAD, "skill"),
    "SlashCommand": Tool(Verb.LOAD, "command"),
    "TaskOutput": Tool(Verb.CHECK_TASK, "task_id"),
    "BashOutput": Tool(Verb.CHECK_TASK, "bash_id"),
    "Monitor": Tool(Verb.CHECK_TASK, "description"),
    "TaskStop": Tool(Verb.STOP_TASK, "task_id"),
    "KillShell": Tool(Verb.STOP_TASK, "shell_id"),
    "KillBash": Tool(Verb.STOP_TASK, "shell_id"),
    "EnterWorktree": Tool(Verb.BRANCH, "name"),
    "ExitWorktree": Tool(Verb.BRANCH),
}

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b")
_REFUSED = re.compile(
    r"The user doesn't want to (?:proceed|take this action)"
    r"|(?:<tool_use_error>)?Permission (?:to use|for this) (?s:.{0,2000}?)(?:has been|was) denied"
    r"|Claude requested permissions? to "
)
_TASK_STATUS = {"completed": Status.DONE, "failed": Status.FAILED}

_INDENT = re.compile(r"(?m)(?<=^.)(?:  )+")
_INDENTS_WITH_TABS = re.compile(r"(?:\.go|\.mk|[Mm]akefile|go\.mod)\Z")
_MAX_COMPARED = 200
_Swap = tuple[str, str, Any]
INTERRUPTED = "[Request interrupted by user"

NOTIFICATION = "<task-notification>"

_INJECTED = re.compile(r"\s*<(system-reminder|ide_\w+)>.*?</\1>", re.DOTALL)
_TEAMMATE = re.compile(r"(?:Another Claude session sent a message:\s*)?<teammate-message[^>]*>")
_PLAN = re.compile(r"Implement the following plan:\s+(?:#+ +)?(?:(?:\w+ )?Plan: +)?(.+)")
# Commands such as /clear start with their name. Those that reach the model start with a message.
_NOT_FOR_THE_MODEL = ("<command-name>", "<local-command-", "<bash-", "<user-memory-input>")


class _Hunk(msgspec.Struct, rename="camel"):
    old_start: Count = None
    new_start: Count = None
    lines: list[str] = []


class _ComparedFile(msgspec.Struct, rename="camel"):
    file_path: str
    hunks: list[_Hunk] = []
    created: Any = None
    deleted: Any = None


class _Comparison(msgspec.Struct, rename="camel"):
    """What Claude Code found by comparing the work tree around a command."""

    files: list[_ComparedFile] = []
    more_files: Any = None
    changed_files: list[str] = []
    created_files: list[str] = []
    deleted_files: list[str] = []
    unavailable: Any = None
    skipped: Any = None
    shared: Any = None


class Details(msgspec.Struct, rename="camel"):
    """The parts that we use of a tool's structured result."""

    stdout: str | None = None
    stderr: str | None = None
    interrupted: bool | None = None
    type: Any = None
    content: Any = None
    status: Any = None
    agent_id: str | None = None
    task_id: Any = None
    run_id: Any = None
    background_task_id: str | None = None
    persisted_output_path: str | None = None
    original_file: Any = None
    original_file_contents: Any = None
    old_string: Any = None
    new_string: Any = None
    replace_all: Any = None
    edits: Any = None
    structured_patch: list[_Hunk] | None = None
    bash_edit_diff: _Comparison | None = None


def details_of(raw: msgspec.Raw) -> Details:
    if bytes(memoryview(raw)[:1]) == b"{":
        with suppress(Unreadable):  # Other people's tools use these names for other things.
            return decode(raw, Details)
    return Details()


def invocation(tool: str, given: Any, folder: str | None) -> Invocation:
    found = invocation_of(_TOOLS, tool, given, folder or "")
    if tool == "TaskCreate":
        return replace(found, plan=PlanChange(adds=1))
    if tool == "TaskUpdate" and found.subject == "completed":
        return replace(found, plan=PlanChange(completes=str(given.get("taskId"))))
    if tool == "TaskUpdate" and found.subject == "deleted":
        return replace(found, plan=PlanChange(drops=str(given.get("taskId"))))
    return found


def judged(result: Result, details: Details, *, is_error: bool) -> Result:
    """The result with what its text and details say about how the call went."""
    text = result.body
    if is_error and _REFUSED.match(text):
        return replace(result, status=Status.STOPPED, stopped=End.DENIED)
    if details.interrupted or (is_error and INTERRUPTED in text[:80]):
        return replace(result, status=Status.STOPPED, stopped=End.INTERRUPTED)
    if is_error:
        code = _EXIT_CODE.match(text)
        return replace(result, status=Status.FAILED, exit_code=int(code[1]) if code else None)
    monitors = details.task_id and result.invocation and result.invocation.tool == "Monitor"
    if monitors or details.background_task_id or details.status == "async_launched":
        file = f"{details.background_task_id}.output" if details.background_task_id else None
        return replace(result, status=Status.WAITING, output_file=file)
    if comparison := details.bash_edit_diff:
        return _with_comparison(result, comparison)
    return replace(result, changes=_changes(result.invocation, details))


def _with_comparison(result: Result, found: _Comparison) -> Result:
    """Only a few files have hunks. The others are only named, and past 200 not even that."""
    files = {path: _ComparedFile(path) for path in found.changed_files}
    files |= {file.file_path: file for file in found.files}
    changes = []
    for path, file in files.items():
        kind: Literal["add", "update", "delete"] = "update"
        if file.created or path in found.created_files:
            kind = "add"
        elif file.deleted or path in found.deleted_files:
            kind = "delete"
        reason = Reason.OTHER_SESSION if found.shared else None
        changes.append(FileChange(path=path, kind=kind, hunks=_hunks(file.hunks), reason=reason))
    is_short = len(files) >= _MAX_COMPARED or (found.more_files and len(files) == len(found.files))
    is_short = is_short or may_change_modes(result.invocation.subject if result.invocation else "")
    is_whole = not (found.unavailable or found.skipped or found.shared or is_short)
    return replace(result, changes=tuple(changes), compared="all" if is_whole else "some")


def _hunks(patch: list[_Hunk]) -> tuple[RecordedHunk, ...]:
    return tuple(
        RecordedHunk(
            lines="\n".join(hunk.lines), old_start=hunk.old_start, new_start=hunk.new_start
        )
        for hunk in patch
    )


def reads_as_error(text: str) -> bool:
    """One hook does not say whether a result is an error, so its text must tell."""
    return bool(
        text.startswith("<tool_use_error>") or _EXIT_CODE.match(text) or _REFUSED.match(text)
    )


def changes_asked(tool: str, given: Any) -> tuple[FileChange, ...]:
    """What a call does if it succeeds. Many versions record no more of a subagent's edits."""
    if not (isinstance(given, dict) and (path := text_in(given.get("file_path")))):
        return ()
    if tool == "Write":
        return (whole_file(path, "write", given.get("content")),)
    edits = {"Edit": [given], "MultiEdit": objects_in(given.get("edits"))}.get(tool, ())
    return tuple(
        # How often `replace_all` found its text is not on record.
        replace(change, reason=Reason.NOT_RECORDED) if edit.get("replace_all") else change
        for edit in edits
        for change in replaced(path, edit.get("old_string"), edit.get("new_string"))
    )


def as_made(asked: tuple[FileChange, ...], answer: str) -> tuple[FileChange, ...]:
    is_new = answer.startswith("File created")
    return tuple(whole_file(one.path, "add", one.after) for one in asked) if is_new else asked


def _changes(asked: Invocation | None, details: Details) -> tuple[FileChange, ...]:
    path = asked.subject if asked else ""
    if details.type == "create" and isinstance(details.content, str):
        return (whole_file(path, "add", details.content),)
    if not (patch := details.structured_patch):
        return ()
    hunks = _hunks(patch)
    swaps = [
        (text_in(one.get("old_string")), text_in(one.get("new_string")), one.get("replace_all"))
        for one in objects_in(details.edits)
    ] or [(text_in(details.old_string), text_in(details.new_string), details.replace_all)]
    before = details.original_file if details.edits is None else details.original_file_contents
    if not isinstance(before, str):
        return (_with_tabs(FileChange(path=path, kind="update", hunks=hunks), swaps),)
    after = details.content if isinstance(details.content, str) else _after(before, swaps, patch)
    if after is None:
        return (
            FileChange(
                path=path, kind="update", hunks=hunks, before=before, is_exact="\t" not in before
            ),
        )
    return (FileChange(path=path, kind="update", hunks=hunks, before=before, after=after),)


def _after(before: str, swaps: list[_Swap], patch: list[_Hunk]) -> str | None:
    """The patch shows each leading tab as two spaces, so it serves only as a check."""
    growth = sum((line[:1] == "+") - (line[:1] == "-") for hunk in patch for line in hunk.lines)
    for with_line_feed in (False, True):  # Text that is only taken out may take that with it.
        text = before
        for old, new, everywhere in swaps:
            if with_line_feed and not new and f"{old}\n" in text:
                old += "\n"
            if old not in text or (text and not old):
                return None
            text = text.replace(old, new, -1 if everywhere and old else 1)
        if _line_count(text) - _line_count(before) == growth:
            return text
    return None


def _line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n") and bool(text))


def _with_tabs(change: FileChange, swaps: list[_Swap]) -> FileChange:
    """Restores the tabs in a patch that comes without the file's text.

    Only the swapped strings tell how the file indents.
    """
    given = "".join(f"\n{old}\n{new}" for old, new, _ in swaps)
    if "\n\t" not in given:
        # One space, as in a block comment, is also found in files that indent with tabs.
        uses_spaces = "\n  " in given and "\t" not in given
        uses_spaces = uses_spaces and not _INDENTS_WITH_TABS.search(change.path)
        is_sure = uses_spaces or not any(_INDENT.search(hunk.lines) for hunk in change.hunks)
        return replace(change, is_exact=is_sure)
    hunks = tuple(
        replace(hunk, lines=_INDENT.sub(lambda found: "\t" * (len(found[0]) // 2), hunk.lines))
        for hunk in change.hunks
    )
    return replace(change, hunks=hunks, is_exact=False)


def tag(text: str, name: str) -> str:
    """What stands in the first such tag of Claude Code's own markup."""
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def task_ending(text: str) -> tuple[Status, End | None, int | None] | None:
    """How a background task ended, from its notification or its output, unless it goes on."""
    status = tag(text, "status")
    if status in ("", "running", "pending"):
        return None
    if status not in _TASK_STATUS:
        return Status.STOPPED, End.INTERRUPTED, None
    found = re.search(r"(?:<exit_code>|exit code )(-?\d{1,9})", text[:2000])
    code = int(found[1]) if found else None
    return Status.FAILED if code else _TASK_STATUS[status], None, code or None


def prompt_in(text: str, place: EventPlace) -> Prompt | None:
    """The prompt that opens `place`'s turn with this text, unless it starts no turn."""
    start = 0
    while injected := _INJECTED.match(text, start):
        start = injected.end()
    text = text[start:].strip()
    if text.startswith("<command-name>/goal<") and is_request(goal := tag(text, "command-args")):
        return Prompt(place.turn, *place, body=goal)
    if not text or text.startswith(_NOT_FOR_THE_MODEL):
        return None
    if text.startswith(NOTIFICATION):
        return Prompt(place.turn, *place, by="agent")
    if opening := _TEAMMATE.match(text):
        words = text[opening.end() :].partition("</teammate-message>")[0].strip()
        return Prompt(place.turn, *place, body=words, by="agent")
    if text.startswith("<command-message>"):
        text = f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    plan = _PLAN.match(text)
    return Prompt(place.turn, *place, body=text, title=plan[1] if plan else "")
