"""Gemini CLI's tools, results and prompts, which read the same in hooks and chats."""

import re
from typing import Any

from msgspec.structs import replace

from recorder.agents.kit.diffs import shown
from recorder.agents.kit.tools import Tool
from recorder.model.events import Result, output_of_task
from recorder.model.steps import Status, Verb

TOOLS = {
    "run_shell_command": Tool(Verb.RUN, "command", folder="dir_path"),
    "read_file": Tool(Verb.READ, "file_path absolute_path"),
    "read_many_files": Tool(Verb.READ),
    "replace": Tool(Verb.EDIT, "file_path"),
    "write_file": Tool(Verb.WRITE, "file_path"),
    "grep_search": Tool(Verb.SEARCH, "pattern"),
    "search_file_content": Tool(Verb.SEARCH, "pattern"),
    "glob": Tool(Verb.LIST, "pattern"),
    "list_directory": Tool(Verb.LIST, "dir_path path"),
    "web_fetch": Tool(Verb.FETCH, "url prompt"),
    "google_web_search": Tool(Verb.WEB_SEARCH, "query"),
    "invoke_agent": Tool(Verb.DELEGATE, "prompt"),
    "delegate_to_agent": Tool(Verb.DELEGATE, "agent_name"),
    "codebase_investigator": Tool(Verb.DELEGATE, "objective"),
    "ask_user": Tool(Verb.ASK),
    "exit_plan_mode": Tool(Verb.PROPOSE),
    "enter_plan_mode": Tool(Verb.PLAN),
    "write_todos": Tool(Verb.PLAN, plan="todos"),
    "update_topic": Tool(Verb.PLAN, "title"),
    "activate_skill": Tool(Verb.LOAD, "name"),
    "read_background_output": Tool(Verb.CHECK_TASK, "pid"),
    "complete_task": Tool(Verb.PLAN),
    "save_memory": Tool(Verb.PLAN),
}

_WRAPPING = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_ECHO = re.compile(r"\ACommand: .*?\nDirectory: [^\n]*\n(?=Output: )", re.DOTALL)
_TRAILER = ("Exit Code: ", "Error: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_TRAILER_LINES = 6

_IN_BACKGROUND = re.compile(r"Command (?:is running in|moved to) background\W+PID: (\d{1,9})")

_INJECTED = re.compile(r"<(session_context|system_note|hook_context)>.*?(?:</\1>|\Z)", re.DOTALL)
_REFERENCED = "--- Content from referenced files ---"


def typed(text: str) -> str:
    return _INJECTED.sub("", text).partition(_REFERENCED)[0].strip()


def outcome(result: Result, display: Any, *, is_error: bool) -> Result:
    """A failed command is a success to Gemini CLI. Only a line after its output says otherwise."""
    text, code = _WRAPPING.sub("", result.body), 0
    if result.invocation and result.invocation.verb is Verb.RUN:
        if started := _IN_BACKGROUND.match(text):  # It never says when that ends, or how.
            return replace(result, body=text, output_file=output_of_task(started[1]))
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
    path = result.invocation.subject if result.invocation else ""
    return replace(result, body=text, changes=shown(path, display))
