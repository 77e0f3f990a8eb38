"""Claude Code's tools and their results, which read the same in hooks and transcripts."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.calls import Tools, invocation_of, whole_file
from recorder.agents.records import Unreadable, decode
from recorder.events import Invocation, Result
from recorder.model import End, PlanChange, Status, Verb

_TOOLS: Tools = {
    "Bash": (Verb.RUN, "command"),
    "PowerShell": (Verb.RUN, "command"),
    "Read": (Verb.READ, "file_path"),
    "NotebookRead": (Verb.READ, "notebook_path"),
    "Edit": (Verb.EDIT, "file_path"),
    "MultiEdit": (Verb.EDIT, "file_path"),
    "NotebookEdit": (Verb.EDIT, "notebook_path"),
    "Write": (Verb.WRITE, "file_path"),
    "Grep": (Verb.SEARCH, "pattern"),
    "LSP": (Verb.SEARCH, "operation"),
    "Glob": (Verb.LIST, "pattern"),
    "LS": (Verb.LIST, "path"),
    "WebFetch": (Verb.FETCH, "url"),
    "WebSearch": (Verb.WEB_SEARCH, "query"),
    "Agent": (Verb.DELEGATE, "description"),
    "Task": (Verb.DELEGATE, "description"),
    "AskUserQuestion": (Verb.ASK, ""),
    "ExitPlanMode": (Verb.PROPOSE, ""),
    "exit_plan_mode": (Verb.PROPOSE, ""),
    "EnterPlanMode": (Verb.PLAN, ""),
    "TodoWrite": (Verb.PLAN, ""),
    "TodoRead": (Verb.PLAN, ""),
    "TaskCreate": (Verb.PLAN, "subject"),
    "TaskUpdate": (Verb.PLAN, "status"),
    "TaskGet": (Verb.PLAN, "taskId"),
    "TaskList": (Verb.PLAN, ""),
    "ToolSearch": (Verb.LOAD, "query"),
    "Skill": (Verb.LOAD, "skill"),
    "SlashCommand": (Verb.LOAD, "command"),
    "TaskOutput": (Verb.CHECK_TASK, "task_id"),
    "BashOutput": (Verb.CHECK_TASK, "bash_id"),
    "Monitor": (Verb.CHECK_TASK, "description"),
    "TaskStop": (Verb.STOP_TASK, "task_id"),
    "KillShell": (Verb.STOP_TASK, "shell_id"),
    "KillBash": (Verb.STOP_TASK, "shell_id"),
    "EnterWorktree": (Verb.BRANCH, "name"),
    "ExitWorktree": (Verb.BRANCH, ""),
}

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b")
_REFUSED = re.compile(
    r"The user doesn't want to (?:proceed|take this action)"
    r"|(?:<tool_use_error>)?Permission (?:to use|for this) (?s:.{0,2000}?)(?:has been|was) denied"
    r"|Claude requested permissions? to "
)
_TASK_STATUS = {"completed": Status.DONE, "failed": Status.FAILED}

INTERRUPTED = "[Request interrupted by user"


class _Hunk(msgspec.Struct, rename="camel"):
    new_start: int = 1
    lines: list[str] = []


class Details(msgspec.Struct, rename="camel"):
    """The parts that we use of a tool's structured result."""

    stdout: str | None = None
    stderr: str | None = None
    interrupted: bool | None = None
    type: Any = None
    content: Any = None
    status: Any = None
    agent_id: str | None = None
    background_task_id: str | None = None
    persisted_output_path: str | None = None
    structured_patch: list[_Hunk] | None = None


def details_of(raw: msgspec.Raw) -> Details:
    if bytes(memoryview(raw)[:1]) == b"{":
        with suppress(Unreadable):  # Other people's tools use these names for other things.
            return decode(raw, Details)
    return Details()


def invocation(tool: str, given: Any, folder: str | None) -> Invocation:
    found = invocation_of(_TOOLS, tool, given, folder or "")
    if tool == "TaskCreate":
        return replace(found, plan=PlanChange(adds=1))
    if tool == "TaskUpdate" and found.subject in ("completed", "deleted"):
        return replace(found, plan=PlanChange(closes=str(given.get("taskId"))))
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
    if details.background_task_id or details.status == "async_launched":
        return replace(result, status=Status.WAITING)
    return replace(result, diff=_diff(details))


def reads_as_error(text: str) -> bool:
    """For the one hook that gives a result's text without saying whether it is an error."""
    return bool(
        text.startswith("<tool_use_error>") or _EXIT_CODE.match(text) or _REFUSED.match(text)
    )


def _diff(details: Details) -> str:
    if details.type == "create" and isinstance(details.content, str):
        return whole_file(details.content)
    return "\n".join(
        "\n".join([f"@@ line {hunk.new_start} @@", *hunk.lines])
        for hunk in details.structured_patch or ()
    )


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
