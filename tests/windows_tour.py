"""Uses stepreel as a person would, on Windows or under Wine, in a scratch home folder.

It needs git and an installed stepreel, and no pytest. `tests/wine.sh` runs it.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import urlopen

HOME = Path(tempfile.mkdtemp(prefix="Ann Lee "))
SHOP = HOME / "shop"
CART = SHOP / "cart.py"
BEFORE, AFTER = b"rate = 1\n", b"rate = 2\n"


def run(*command, given="", ok=True):
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", cwd=SHOP)
    assert not ok or not done.returncode, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def stepreel(*arguments, **options):
    return run(sys.executable, "-m", "recorder.cli", *arguments, **options)


def wait_until(check):
    deadline = time.monotonic() + 90
    while not check():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(1)


class Agent:
    """It writes a transcript and fires the hook, as Claude Code does."""

    def __init__(self, prompt, *, is_hooked):
        self.id, self.is_hooked = str(uuid.uuid4()), is_hooked
        self.file = HOME / f".claude/projects/shop/{self.id}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.line("user", prompt)
        self.hook("UserPromptSubmit", "catch-up", prompt=prompt)

    def line(self, kind, content, **fields):
        line = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": str(SHOP)}
        line |= {"timestamp": datetime.now(UTC).isoformat(), "gitBranch": "main"}
        with self.file.open("a", encoding="utf-8", newline="\n") as file:
            print(json.dumps(line | {"message": {"content": content} | fields}), file=file)

    def hook(self, event, *more, **fields):
        if self.is_hooked:
            script = HOME / "Local/stepreel/stepreel-hook.py"
            payload = {"hook_event_name": event, "session_id": self.id, "cwd": str(SHOP)} | fields
            words = "claude-code", event, str(os.getpid()), *more
            assert not run(sys.executable, "-I", "-S", script, *words, given=json.dumps(payload))

    def bash(self, command, output="", effect=lambda: None):
        id, given = f"call{uuid.uuid4().hex}", {"command": command}
        call = {"tool_name": "Bash", "tool_input": given, "tool_use_id": id}
        self.line("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": given}])
        self.hook("PreToolUse", **call)
        effect()
        self.line("user", [{"type": "tool_result", "tool_use_id": id, "content": output}])
        self.hook("PostToolUse", **call, tool_response={"stdout": output})

    def answer(self):
        self.line("assistant", [{"type": "text", "text": "Done."}], stop_reason="end_turn")
        self.hook("Stop", "catch-up")


def imports():
    old = Agent("Run the tests of the café.", is_hooked=False)
    old.bash("pytest", "3 passed in 0.1s")
    old.answer()
    stepreel("sync")
    [listed] = json.loads(stepreel("list", "--json"))
    assert (listed["project"], listed["verdict"]) == ("shop", "passing"), listed
    return old


def records_live_with_snapshots():
    stepreel("install", "claude-code")
    agent = Agent("Raise the rate.", is_hooked=True)
    time.sleep(20)  # The background process starts slowly under Wine.
    agent.bash("pytest", "3 passed in 0.1s")
    time.sleep(4)
    agent.bash("python raise_rate.py", effect=lambda: CART.write_bytes(AFTER))
    time.sleep(4)
    agent.answer()
    wait_until(lambda: not any((HOME / "Local/stepreel/spool").iterdir()))
    wait_until(lambda: "+rate = 2" in stepreel("diff", agent.id))
    assert not json.loads(stepreel("diff", agent.id, "--json"))["reasons"]
    return agent


def reviews(agent):
    findings = json.loads(stepreel("review", agent.id, "--json"))["findings"]
    assert [finding["kind"] for finding in findings] == ["changed_since_tested"], findings
    assert agent.id in stepreel("blame", "CART.py:1", "--json")


def undoes(agent):
    agent.hook("SessionEnd", "catch-up")
    wait_until(lambda: not any((HOME / "Local/stepreel/spool").iterdir()))
    stepreel("undo", agent.id, "--yes")
    assert CART.read_bytes() == BEFORE


def restores(old):
    content = old.file.read_bytes()
    old.file.unlink()
    stepreel("restore", old.id)
    assert old.file.read_bytes() == content


def resumes_in_cmd(old):
    (HOME / "claude.cmd").write_text("@echo %CD% %*")
    command = json.loads(stepreel("show", old.id, "--json"))["resume"]
    path = {"PATH": f"{HOME};{os.environ['PATH']}"}
    done = subprocess.run(
        command, shell=True, input=b"", capture_output=True, env=os.environ | path
    )
    assert done.stdout.decode().strip() == f"{SHOP} --resume {old.id}", done


def replaces_a_file_that_is_open():
    from recorder.system.files import write_atomically

    threading.Timer(0.5, CART.open("rb").close).start()
    write_atomically(CART, AFTER)
    assert CART.read_bytes() == AFTER


def shares_locally(old):
    link = stepreel("share", old.id, "--to", "local", "--yes").strip()
    try:
        with urlopen(link) as page:
            assert "3 passed" in page.read().decode()
    finally:
        stepreel("serve", "--stop")


def main():
    for name in [n for n in os.environ if n.startswith(("XDG_", "CLAUDE_", "CODEX_", "STEPREEL_"))]:
        del os.environ[name]
    os.environ |= {"USERPROFILE": str(HOME), "HOME": str(HOME), "PYTHONUTF8": "1"}
    os.environ |= {"LOCALAPPDATA": str(HOME / "Local"), "APPDATA": str(HOME / "Roaming")}
    os.environ["STEPREEL_HOME"] = str(HOME / "Local/stepreel")
    SHOP.mkdir()
    CART.write_bytes(BEFORE)
    run("git", "init", "-b", "main")
    run("git", "add", ".")
    run("git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "-m", "Start")

    def step(part, *arguments):
        print(part.__name__.replace("_", " "), flush=True)
        return part(*arguments)

    old = step(imports)
    agent = step(records_live_with_snapshots)
    step(reviews, agent)
    step(undoes, agent)
    step(restores, old)
    step(resumes_in_cmd, old)
    step(replaces_a_file_that_is_open)
    step(shares_locally, old)
    print(f"All of it works on {sys.platform}.")


if __name__ == "__main__":
    main()
