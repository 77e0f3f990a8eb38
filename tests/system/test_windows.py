"""What Windows gets, as far as another system can try it."""

import json
import subprocess

import pytest

from recorder import system
from recorder.agents import PROGRAMS, resume_command
from recorder.ingest.hook.install import install
from recorder.ingest.hook.script import hook_command, interpreter, script_path
from recorder.system.desktop import editor_command, notify_desktop
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from tests.support import needs
from tests.support.claude import Transcript
from tests.support.editors import write_cursor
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


def in_powershell(command, **options):
    return subprocess.run(
        [needs.program("pwsh"), "-NoProfile", "-Command", command],
        capture_output=True,
        text=True,
        **options,
    )


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["gemini-cli", "cursor"])
def test_a_real_powershell_runs_the_hook_in_silence(hooked, agent):
    folders = Folders.under(hooked.home / "O'Brien’s $data")
    list(install(folders, [agent]))
    command = hook_command(folders, agent, "Event", PROGRAMS[agent].hooks).shell
    # Cursor pipes the payload in. Others give it to PowerShell itself.
    done = in_powershell(f"'{{}}' | {command}" if agent == "cursor" else command, input="{}\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [file.read_text() for file in folders.spool.iterdir()] == ["{}\n"]


@pytest.mark.slow
def test_a_real_powershell_resumes_in_a_folder_of_any_name(hooked):
    folder = hooked.home / "it's $here & 100% [ours]"
    folder.mkdir()
    session = Transcript(hooked, "Go", cwd=str(folder)).answer()
    hooked.sync()
    hooked.program("claude", 'echo "$PWD $*"')
    hooked.program("powershell", f'exec {needs.program("pwsh")} -NoProfile "$@"')
    done = in_powershell(resume_command(hooked.sessions()[0]), input="")
    assert done.stdout == f"{folder} --resume {session.id}\n"


def test_resuming_in_a_plain_folder_reads_as_it_is(hooked):
    session = Transcript(hooked, "Go", cwd=r"C:\Users\Ann Lee\shop").answer()
    hooked.sync()
    wanted = rf'cmd /c "pushd C:\Users\Ann Lee\shop && claude --resume {session.id}"'
    assert resume_command(hooked.sessions()[0]) == wanted


@pytest.mark.parametrize(
    ("editor", "words"),
    [
        (r"C:\Windows\notepad.exe", [r"C:\Windows\notepad.exe", "FILE"]),
        (
            r'"C:\Program Files\Code.exe" --wait',
            [r"C:\Program Files\Code.exe", "--wait", "-g", "FILE:1"],
        ),
    ],
)
def test_an_editor_keeps_its_backslashes(hooked, monkeypatch, editor, words):
    monkeypatch.setenv("EDITOR", editor)
    file = str(hooked.settings)
    assert [w.replace(file, "FILE") for w in editor_command(hooked.settings, 1, "{")] == words


def test_a_batch_file_is_given_no_name_that_it_would_run(hooked, monkeypatch):
    monkeypatch.setenv("EDITOR", "code.cmd")
    (file := hooked.home / "a&calc.py").touch()
    with pytest.raises(Problem, match="for a command"):
        editor_command(file, 1, "")


def test_a_notification_does_not_hide_the_terminal(hooked):
    hooked.program("powershell", f'echo "$*" > {hooked.home}/said')
    notify_desktop("Done")
    assert "WindowStyle" not in (hooked.home / "said").read_text()


@pytest.mark.parametrize("spelling", ["c:\\Users\\ann\\my shop", "/c:/Users/ann/my shop"])
def test_an_imported_session_of_cursor_has_its_project(machine, spelling):
    file = write_cursor(machine, "Go", ("Read", {"path": f"{spelling}/cart.py"}))
    file.parents[2].rename(file.parents[3] / "c-Users-ann-my-shop")
    machine.sync()
    assert machine.sessions()[0].project.name == "my shop"
