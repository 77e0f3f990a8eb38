"""What Windows gets, as far as another system can try it."""

import json
import subprocess

import pytest

from recorder import system
from recorder.ingest.hook.install import install
from recorder.ingest.hook.script import interpreter, script_path
from recorder.system.folders import Folders
from tests.support.claude import Transcript
from tests.support.machine import wait_until


@pytest.fixture
def hooked(machine, monkeypatch):
    monkeypatch.setattr(system, "NAME", "win32")
    machine.program("git", "")  # With Git, Claude Code runs hooks in its bash.
    list(install(machine.folders, ["claude-code", "codex", "gemini-cli"]))
    return machine


@pytest.mark.parametrize("payload", [b"", b"\xff\x1a\r\n\x00", b"x" * 3_000_000], ids=len)
def test_the_python_hook_spools_any_bytes_in_silence(hooked, payload):
    assert "stepreel-hook.py" in hooked.hook_command("PreToolUse")
    done = hooked.fire(payload, "PreToolUse", CLAUDE_PID="42")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    [file] = hooked.folders.spool.iterdir()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (payload, 0o600)
    assert file.name.startswith("claude-code.PreToolUse.42.")


def test_the_python_hook_has_a_finished_turn_taken_in(hooked):
    hooked.fire(Transcript(hooked, "Go").bash("ls").answer().hook("Stop"))
    wait_until(lambda: hooked.sessions() and hooked.tools())
    assert not hooked.folders.log.exists()


def test_the_python_hook_is_silent_when_it_cannot_write_and_idle_when_paused(hooked):
    command = [*interpreter(), script_path(hooked.folders), "a", "b", "-"]
    hooked.run("pause")
    assert subprocess.run(command, input=b"{}").returncode == 0
    assert list(hooked.folders.spool.iterdir()) == []
    hooked.run("resume")
    hooked.folders.spool.rmdir()
    hooked.folders.spool.touch()
    done = subprocess.run(command, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("shell", ["bash", "powershell"])
def test_claude_code_is_told_which_shell_the_command_is_for(hooked, monkeypatch, shell):
    if shell == "powershell":
        monkeypatch.setenv("PATH", str(hooked.home))
        list(install(hooked.folders, ["claude-code"]))
    [hook] = json.loads(hooked.settings.read_text())["hooks"]["Stop"][0]["hooks"]
    assert (hook["shell"], "$null" in hook["command"]) == (shell, shell == "powershell")


def test_powershell_gets_its_own_quoting_and_codex_no_hook(hooked):
    folders = Folders.under(hooked.home / "O'Brien’s $data")
    list(install(folders, ["gemini-cli"]))
    settings = json.loads((hooked.home / ".gemini" / "settings.json").read_text())
    [group] = settings["hooks"]["BeforeTool"]
    command = group["hooks"][0]["command"]
    assert f"'{hooked.home}/O''Brien’’s $data/stepreel-hook.py' 'gemini-cli'" in command
    assert command.endswith("*> $null } catch { }; exit 0")
    assert not (hooked.home / ".codex").exists()


def test_windows_paths_in_a_transcript_are_named_only_inside_the_project(machine):
    session = Transcript(machine, "Go", cwd=r"C:\Users\ann\shop")
    for path in r"c:\users\ann\shop\src\cart.py", r"C:\Users\ann\tax.txt", r"\\nas\shop\a.py":
        session.tool("Edit", {"file_path": path})
    report = machine.report(names=True)
    assert [step.title for step in report.timeline] == ["Edit src/cart.py", "Edit files"]
    assert machine.sessions()[0].project.name == "shop"
