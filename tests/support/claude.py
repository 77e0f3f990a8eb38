"""Writes made-up Claude Code sessions."""

import json
import uuid
from datetime import UTC, datetime

LONG_AGO = datetime(2026, 11, 2, 9, tzinfo=UTC).timestamp()
MODEL = "claude-sonnet-4-6"


class Transcript:
    """Each call appends to the file, a second after the last."""

    def __init__(self, machine, prompt=None, *, cwd="/work/shop", at=LONG_AGO, model=MODEL):
        self.id = str(uuid.uuid4())
        self.cwd, self.at, self.model = str(cwd), at, model
        self.path = machine.claude / "projects" / "-work-shop" / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.turn, self.extra = None, {}
        if prompt is not None:
            self.prompt(prompt)

    def line(self, kind, **fields):
        self.at += 1
        stamp = datetime.fromtimestamp(self.at, UTC).isoformat()
        line = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": stamp}
        fields |= self.extra
        with self.path.open("a") as file:
            print(json.dumps(line | {"sessionId": self.id, "cwd": self.cwd} | fields), file=file)
        return self

    def wait(self, seconds):
        self.at += seconds
        return self

    def user(self, content, **fields):
        return self.line("user", message={"content": content}, **fields)

    def prompt(self, text):
        self.turn = str(uuid.uuid4())
        return self.user(text, promptId=self.turn)

    def reply(self, block, stop_reason="tool_use", id=None, usage=None, **fields):
        message = {
            "id": id or f"msg_{uuid.uuid4().hex}",
            "model": self.model,
            "content": [block],
            "stop_reason": stop_reason,
            "usage": usage or {"input_tokens": 1000, "output_tokens": 100},
        }
        return self.line("assistant", message=message, **fields)

    def answer(self, text="Done.", **options):
        return self.reply({"type": "text", "text": text}, "end_turn", **options)

    def call(self, name, given, **fields):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        block = {"type": "tool_use", "id": self.call_id, "name": name, "input": given}
        return self.reply(block, **fields)

    def result(self, output="", *, error=False, details=None, **fields):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": output}
        return self.user([block | {"is_error": error}], toolUseResult=details, **fields)

    def tool(self, name, given, output="", **options):
        return self.call(name, given).result(output, **options)

    def bash(self, command, output="", exit_code=0, **options):
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, text, error=bool(exit_code), **options)

    def read(self, path, content=""):
        return self.tool("Read", {"file_path": self._full(path)}, content)

    def edit(self, path, old="old", new="new"):
        patch = {"structuredPatch": [{"lines": [f"-{old}", f"+{new}"]}]}
        given = {"file_path": self._full(path), "old_string": old, "new_string": new}
        return self.tool("Edit", given, details=patch)

    def pytest(self, passed, failed=0):
        summary = f"{f'{failed} failed, ' if failed else ''}{passed} passed in 0.10s"
        return self.bash("pytest -q", summary, exit_code=int(failed > 0))

    def hook(self, event, **fields):
        payload = {"session_id": self.id, "transcript_path": str(self.path), "cwd": self.cwd}
        turn = {"prompt_id": self.turn} if self.turn else {}
        return payload | turn | {"hook_event_name": event} | fields

    def _full(self, path):
        return path if path.startswith("/") else f"{self.cwd}/{path}"


def red_to_green(machine, prompt="Fix the discount. Then commit.", **options):
    session = Transcript(machine, prompt, **options).read("cart.py").pytest(2, 1).edit("cart.py")
    return session.pytest(3).bash("git commit -am fix").answer()
