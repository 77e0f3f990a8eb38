"""Gemini CLI's tools and their results, which read the same in hooks and chats."""

import re
from typing import Any

from msgspec.structs import replace

from recorder.agents.calls import Tools, hunks, invocation_of
from recorder.events import Invocation, Result
from recorder.model import Status, Verb

_TOOLS: Tools = {
    "run_shell_command": (Verb.RUN, "command"),
    "read_file": (Verb.READ, "file_path absolute_path"),
    "read_many_files": (Verb.READ, ""),
    "replace": (Verb.EDIT, "file_path"),
    "write_file": (Verb.WRITE, "file_path"),
    "grep_search": (Verb.SEARCH, "pattern"),
    "search_file_content": (Verb.SEARCH, "pattern"),
    "glob": (Verb.LIST, "pattern"),
    "list_directory": (Verb.LIST, "dir_path path"),
    "web_fetch": (Verb.FETCH, "url prompt"),
    "google_web_search": (Verb.WEB_SEARCH, "query"),
    "invoke_agent": (Verb.DELEGATE, "prompt"),
    "delegate_to_agent": (Verb.DELEGATE, "agent_name"),
    "codebase_investigator": (Verb.DELEGATE, "objective"),
    "ask_user": (Verb.ASK, ""),
    "exit_plan_mode": (Verb.PROPOSE, ""),
    "enter_plan_mode": (Verb.PLAN, ""),
    "write_todos": (Verb.PLAN, ""),
    "update_topic": (Verb.PLAN, "title"),
    "activate_skill": (Verb.LOAD, "name"),
    "read_background_output": (Verb.CHECK_TASK, ""),
}

_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_ECHO = re.compile(r"\ACommand: .*?\nDirectory: [^\n]*\n(?=Output: )", re.DOTALL)
_TRAILER = ("Exit Code: ", "Error: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_TRAILER_LINES = 6


def invocation(tool: str, given: Any) -> Invocation:
    return invocation_of(_TOOLS, tool, given)


def judged(result: Result, display: Any, *, is_error: bool) -> Result:
    """A failed command is a success to Gemini CLI. Only a line after its output says otherwise."""
    text, code = _WRAPPING.sub("", result.body), 0
    if result.invocation and result.invocation.verb is Verb.RUN:
        lines = _ECHO.sub("", text).removeprefix("Output: ").rsplit("\n", _TRAILER_LINES)
        seen: set[str] = set()
        while lines[1:] and lines[-1].startswith(_TRAILER):
            name, _, value = lines[-1].partition(": ")
            # Anything before the exit code, or a name for the second time, is the command's own.
            if name in seen or (name == "Error" and value != "(none)"):
                break
            seen.add(name)
            lines.pop()
            if name == "Exit Code" and re.fullmatch(r"-?\d{1,9}", value):
                code = int(value)
            is_error |= name == "Signal" and value not in ("(none)", "0")
        text = "\n".join(lines)
        is_error |= text.startswith("Command was automatically cancelled")
    if is_error or code:
        return replace(result, body=text, status=Status.FAILED, exit_code=code or None)
    diff = hunks(display.get("fileDiff")) if isinstance(display, dict) else ""
    return replace(result, body=text, diff=diff)
