"""Codex's tools and their output, which read the same in hooks, direct calls and scripts."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from recorder.agents.kit.diffs import hunks_in, whole_file
from recorder.agents.kit.patches import PATCH, PATCHED_FILE, patch_invocation
from recorder.agents.kit.records import Duration, ExitCode, text_in
from recorder.agents.kit.tools import Tool, invocation_of
from recorder.model.events import FileChange, Invocation, Result
from recorder.model.steps import End, Status, Verb
from recorder.system.decoding import Unreadable, decode

POLL = "write_stdin"
SHELLS = frozenset({"Bash", "exec_command", "shell", "shell_command", "container.exec"})

_TOOLS = {
    POLL: Tool(Verb.CHECK_TASK),
    "wait": Tool(Verb.CHECK_TASK),
    "read_file": Tool(Verb.READ, "file_path path"),
    "view_image": Tool(Verb.READ, "path"),
    "list_dir": Tool(Verb.LIST, "dir_path"),
    "grep_files": Tool(Verb.SEARCH, "pattern"),
    "web_search": Tool(Verb.WEB_SEARCH, "query url"),
    "update_plan": Tool(Verb.PLAN, plan="plan"),
    "request_user_input": Tool(Verb.ASK),
    "tool_search": Tool(Verb.LOAD, "query"),
    "spawn_agent": Tool(Verb.DELEGATE, "task_name message"),
    "wait_agent": Tool(Verb.CHECK_TASK),
    "close_agent": Tool(Verb.STOP_TASK),
}

_READS_ONE_FILE = re.compile(
    r"(?:cat|nl -ba|head -n ?\d+|sed -n '[\d,]+p') (\w[\w./@+-]*)(?: \| sed -n '[\d,]+p')?"
)
_HEADER = re.compile(r"(?:[A-Z][^\n]{0,120}\n){1,6}?Output:\n?")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,18})$", re.MULTILINE)
_SANDBOX_EXIT = re.compile(r"failed in sandbox.{0,400}?exit code: (-?\d{1,9})", re.DOTALL)
_REJECTED = re.compile(r"(?:Script error:\n)?(?:exec command |patch )?rejected by user")
_FAILED = re.compile(
    r"apply_patch verification failed|failed in sandbox|execution error|unsupported call"
    r"|failed to parse function arguments|patch rejected|\w+ failed: |approval policy is "
)


class _Metadata(msgspec.Struct):
    exit_code: ExitCode | None = None
    duration_seconds: Duration = None


class _Structured(msgspec.Struct):
    output: str
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    exit_code: ExitCode | None = None
    session_id: int | None = None


def invocation(tool: str, given: Any, folder: str = "") -> Invocation:
    """`folder` is where a command runs, unless it names another."""
    tool = tool.removeprefix("collaboration")
    if tool == PATCH:
        return patch_invocation(text_in(given), folder)
    if tool not in SHELLS:
        return invocation_of(_TOOLS, tool, given)
    given = given if isinstance(given, dict) else {}
    command = command_line(given.get("cmd") or given.get("command"))
    if isinstance(given.get("workdir"), str):
        folder = posixpath.join(folder, given["workdir"])
    if command.startswith(PATCH) and PATCHED_FILE.search(command):
        return patch_invocation(command, folder)
    # Codex reads files through the shell.
    reads = _READS_ONE_FILE.fullmatch(command) if folder else None
    return Invocation(
        tool="Bash",
        verb=Verb.RUN,
        subject=command,
        paths=(f"{folder}/{reads[1]}",) if reads else (),
        folder=folder,
    )


def command_line(command: Any) -> str:
    """The line that the model wrote, without the shell that Codex put around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = list(map(str, command))
    if len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command", "/c"):
        return words[-1]
    return shlex.join(words)


def changes_in_item(changes: dict[str, dict[str, Any]]) -> Iterator[FileChange]:
    for path, change in changes.items():
        if (kind := change.get("type")) in ("add", "delete"):
            yield whole_file(path, "add" if kind == "add" else "delete", change.get("content"))
        else:
            hunks = hunks_in(text_in(change.get("unified_diff")).partition("\n\nMoved to: ")[0])
            yield FileChange(
                path=path, kind="update", hunks=hunks, moved_to=text_in(change.get("move_path"))
            )


def judged(result: Result) -> tuple[Result, str]:
    """The result with what its text says about how it went, and its process if that goes on."""
    text, code, process = result.body, None, ""
    if text.startswith("aborted"):
        return replace(result, status=Status.STOPPED, stopped=End.INTERRUPTED), ""
    if _REJECTED.match(text):
        return replace(result, status=Status.STOPPED, stopped=End.DENIED), ""
    if text.startswith("{"):
        with suppress(Unreadable):
            parts = decode(text.encode(), _Structured)
            text, process = parts.output, str(parts.session_id or "")
            code = parts.metadata.exit_code if parts.exit_code is None else parts.exit_code
            result = replace(result, seconds=parts.metadata.duration_seconds)
    elif header := _HEADER.match(text):
        exited, running = _EXIT.search(header[0]), _RUNNING.search(header[0])
        if exited or running:
            text = text[header.end() :]
            code, process = int(exited[1]) if exited else None, running[1] if running else ""
    elif _FAILED.match(text):
        exited = _SANDBOX_EXIT.match(text)
        return replace(
            result, status=Status.FAILED, exit_code=int(exited[1]) if exited else None
        ), ""
    if process and code is None:
        return replace(result, body=text, status=Status.WAITING), process
    status = Status.FAILED if code else result.status
    return replace(result, body=text, status=status, exit_code=code or None), ""
