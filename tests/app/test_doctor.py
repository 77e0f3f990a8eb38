import time

import pytest

from recorder.ingest import background
from recorder.ingest.hook.script import script_path, write_hook
from tests.support.claude import Transcript, red_to_green
from tests.support.servers import html


@pytest.fixture
def session(machine):
    made = red_to_green(machine)
    machine.run("install")
    machine.sync()
    return made


def test_a_healthy_set_up_is_described(machine, session):
    machine.spool(session.line("new-kind").hook("Stop"), at=time.time() - 7300)
    Transcript(machine).line("new-kind")
    machine.sync()
    said = machine.run("doctor").stdout
    for words in (
        "hooked; the hook last fired 2 h ago",
        "2 records kept but not understood; 1 transcript with no steps",
        "Codex: not found",
        "with nothing missing",
        "0 payloads waiting",
        "Keyring: none",
    ):
        assert words in said


def flip_a_byte(machine, session):
    [log] = machine.folders.vault.glob("*/log")
    data = bytearray(log.read_bytes())
    data[-40] ^= 1
    log.write_bytes(data)


TROUBLES = {
    "not hooked": (lambda machine, _: machine.run("uninstall"), "install claude-code"),
    "out of date": (
        lambda machine, _: script_path(machine.folders).write_text("exit 0"),
        "install claude-code",
    ),
    "open to other": (lambda machine, _: machine.folders.vault.chmod(0o755), "doctor --mend"),
    "damaged": (flip_a_byte, "doctor --mend"),
    "paused": (lambda machine, _: machine.run("pause"), "resume"),
    "1 payload waiting": (lambda m, session: m.spool(session.hook("Stop"), at=session.at), "sync"),
}


@pytest.mark.parametrize("words", TROUBLES)
def test_each_problem_comes_with_a_remedy_that_works(machine, session, words):
    cause, remedy = TROUBLES[words]
    cause(machine, session)
    lines = machine.run("doctor", ok=False).stdout.splitlines()
    [place] = [number for number, line in enumerate(lines) if line.startswith("✗")]
    assert words in lines[place]
    assert f"`stepreel {remedy}`" in lines[place + 1]
    machine.run(*remedy.split())
    machine.run("doctor")


@pytest.mark.parametrize("system_name", ["linux", "win32"])
@pytest.mark.parametrize("gone", ["python", "launcher"])
def test_a_hook_that_starts_what_is_gone_is_told_of(
    machine, session, monkeypatch, gone, system_name
):
    assert machine.run("list").stderr == ""
    removed = machine.home / "old python's" / "stepreel"
    removed.parent.mkdir()
    removed.touch()
    script_path(machine.folders).unlink()
    with monkeypatch.context() as patch:
        patch.setattr("recorder.system.NAME", system_name)
        if gone == "python":
            patch.setattr("sys.executable", str(removed))
        else:
            patch.setattr("sysconfig.get_path", lambda name: str(removed.parent))
        write_hook(machine.folders)
    assert machine.run("list").stderr == ""
    removed.unlink()
    assert str(removed) in machine.run("list").stderr
    assert "Recording" in machine.problems()
    if system_name == "linux":
        machine.run("install")
        assert machine.run("list").stderr == ""


def test_a_catch_up_that_never_came_is_told_of(machine, session):
    machine.spool(session.hook("PreToolUse"), at=time.time() - 900, event="PreToolUse")
    assert machine.run("list").stderr == ""
    machine.spool(session.hook("Stop"), at=time.time() - 900, event="Stop")
    assert "Spool" in machine.problems()
    assert "stepreel doctor" in machine.run("list").stderr


def test_it_asks_the_destination_only_when_told_to(machine, session, openvibe):
    machine.configure('[share]\ndestination = "openvibe"')
    assert "stepreel login" in machine.run("doctor", ok=False).stdout
    machine.environment["OPENVIBE_TOKEN"] = openvibe.issue(days=0.01)  # It is due for a refresh.
    machine.run("doctor")
    assert openvibe.requests == []
    machine.run("doctor", "--online")
    openvibe.fail("POST", html(503))
    machine.run("share", "last", "--yes", OPENVIBE_TOKEN=openvibe.issue(), ok=False)
    assert "Outbox" in machine.problems()


def test_the_log_is_bounded_and_quotes_no_unforeseen_error(machine, session, monkeypatch):
    def fail(folders):
        raise KeyError("words of a transcript")

    monkeypatch.setattr(background, "collect_garbage_seldom", lambda: None)
    for _ in range(3000):
        background.log(machine.folders, "x" * 300)
    background.run(fail, machine.folders.arguments)
    logs = [file.read_text() for file in machine.folders.data.glob("errors.*")]
    assert "KeyError at test_doctor.py" in machine.folders.log.read_text()
    assert "transcript" not in "".join(logs)
    assert len("".join(logs)) < 2.01 * background.MAX_LOG_BYTES
