"""A made-up session for the demo, told as Claude Code would: hook payloads and transcript lines."""

import json
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_MODEL = "claude-sonnet-4-6"
_BUG, _FIX = "    return total - percent", "    return total * (100 - percent) / 100"
_RED = "Exit code 1\nFAILED tests/test_cart.py::test_discount\n1 failed, 2 passed in 0.04s"


class Sample:
    def __init__(
        self,
        home: Path,
        project: Path,
        fire: Callable[[str, bytes], None],
        wait: Callable[[float], None],
    ) -> None:
        """`fire` runs the hook of an event with a payload."""
        self._project = project
        self._fire = fire
        self._wait = wait
        self._session = str(uuid.uuid4())
        self._prompt = str(uuid.uuid4())
        self._transcript = home / "projects" / "sample" / f"{self._session}.jsonl"
        self._replies = 0

    def play(self) -> None:
        cart = {"file_path": str(self._project / "shop" / "cart.py")}
        prompt = "The discount test is failing. Fix it and commit."
        answer = "Fixed the discount in shop/cart.py. All 3 tests pass, and it is committed."
        self._hook("SessionStart", source="startup")
        self._hook("UserPromptSubmit", prompt=prompt)
        self._line("user", {"content": prompt}, promptId=self._prompt)
        self._say("I'll run the tests to see how it fails.")
        self._tool("Bash", {"command": "pytest -q"}, _RED, seconds=0.9, failed=True)
        self._tool("Grep", {"pattern": "def discount"}, "shop/cart.py")
        self._tool("Read", cart, f"def discount(total, percent):\n{_BUG}")
        self._say("The discount is subtracted as an amount, not as a percentage.")
        patch = {"structuredPatch": [{"lines": [f"-{_BUG}", f"+{_FIX}"]}]}
        self._tool("Edit", cart | {"old_string": _BUG, "new_string": _FIX}, "Done.", details=patch)
        self._tool("Bash", {"command": "pytest -q"}, "3 passed in 0.03s", seconds=0.9)
        commit = {"command": 'git commit -am "Apply the discount as a percentage"'}
        self._tool("Bash", commit, "1 file changed", asks=True)
        self._say(answer, stop_reason="end_turn")
        self._hook("Stop", last_assistant_message=answer)
        self._hook("SessionEnd", reason="other")

    def _say(self, text: str, stop_reason: str = "tool_use") -> None:
        self._reply({"type": "text", "text": text}, stop_reason)

    def _tool(
        self,
        name: str,
        given: dict[str, str],
        output: str,
        *,
        seconds: float = 0.1,
        failed: bool = False,
        asks: bool = False,
        details: dict[str, Any] | None = None,
    ) -> None:
        id = f"toolu_{uuid.uuid4().hex}"
        use: dict[str, Any] = {"tool_name": name, "tool_input": given}
        self._reply({"type": "tool_use", "id": id, "name": name, "input": given}, "tool_use")
        self._hook("PreToolUse", tool_use_id=id, **use)
        if asks:
            self._hook("PermissionRequest", **use)
            self._wait(1.2)
        self._wait(seconds)
        details = details or {"stdout": output}
        use |= {"error": output} if failed else {"tool_response": details}
        event = "PostToolUseFailure" if failed else "PostToolUse"
        self._hook(event, tool_use_id=id, duration_ms=seconds * 1000, **use)
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        self._line("user", {"content": [result]}, toolUseResult=details)

    def _reply(self, block: dict[str, Any], stop_reason: str) -> None:
        self._wait(0.3)
        usage = {
            "input_tokens": 5,
            "output_tokens": 120,
            "cache_read_input_tokens": 16_000 + 400 * self._replies if self._replies else 0,
            "cache_creation_input_tokens": 400 if self._replies else 16_400,
        }
        self._replies += 1
        message = {"id": f"msg_{self._replies}", "model": _MODEL, "stop_reason": stop_reason}
        self._line("assistant", message | {"content": [block], "usage": usage})

    def _line(self, kind: str, message: dict[str, Any], **more: Any) -> None:
        line = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": datetime.now(UTC).isoformat()}
        line |= {"sessionId": self._session, "cwd": str(self._project)}
        self._transcript.parent.mkdir(parents=True, exist_ok=True)
        with self._transcript.open("a", encoding="utf-8") as transcript:
            print(json.dumps(line | more | {"message": message}), file=transcript)

    def _hook(self, event: str, **more: Any) -> None:
        payload = {"session_id": self._session, "prompt_id": self._prompt, "hook_event_name": event}
        payload |= {"transcript_path": str(self._transcript), "cwd": str(self._project)}
        self._fire(event, json.dumps(payload | more).encode() + b"\n")
