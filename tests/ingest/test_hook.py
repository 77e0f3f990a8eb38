import os
import shlex
import shutil
import subprocess
import time

import pytest

from recorder.ingest.hook.script import script_path
from recorder.system.folders import Folders
from tests.support import needs
from tests.support.claude import Transcript
from tests.support.machine import wait_until

LARGE = os.urandom(400_000)


@pytest.fixture(autouse=True)
def installed(machine):
    machine.run("install")


def fire_strictly(machine, payload, prefix=()):
    """Unlike `subprocess.run`, this fails if the hook does not take all of its input."""
    command = [*prefix, "/bin/sh", "-c", machine.hook_command("PreToolUse")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=machine.environment, **pipes) as hook:
        hook.stdin.write(payload)
        hook.stdin.close()
        assert (hook.stdout.read(), hook.stderr.read(), hook.wait()) == (b"", b"", 0)


@pytest.mark.parametrize("payload", [b"", b"{", b"$(exit 2)\0\xff", LARGE], ids=range(4))
def test_any_input_is_spooled_as_it_is_and_in_silence(machine, payload):
    fire_strictly(machine, payload)
    [file] = machine.folders.spool.iterdir()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (payload, 0o600)


def test_it_is_silent_with_our_folder_deleted(machine):
    shutil.rmtree(machine.folders.data)
    fire_strictly(machine, LARGE)
    assert not machine.folders.data.exists()


def test_it_stops_spooling_once_stepreel_is_gone(machine):
    script = script_path(machine.folders).read_text()
    launcher = shutil.which("stepreel")
    assert launcher in script
    script_path(machine.folders).write_text(script.replace(launcher, "/gone/stepreel"))
    fire_strictly(machine, LARGE)
    assert list(machine.folders.spool.iterdir()) == []


@pytest.mark.parametrize("options", ["size=4k", "nr_inodes=1", "ro"])
def test_it_is_silent_on_a_full_or_read_only_disk(machine, options):
    needs.root()
    mount = f'{needs.program("mount")} -t tmpfs -o {options} none "$0" && exec "$@"'
    private = [needs.program("unshare"), "--mount", "sh", "-c", mount, str(machine.folders.spool)]
    fire_strictly(machine, LARGE, private)


def test_it_works_from_a_path_that_a_shell_would_misread(machine):
    machine.folders = Folders.under(machine.home / 'it\'s $(a) "b" `c` é@SPOOL@')
    machine.environment["STEPREEL_HOME"] = str(machine.folders.data)
    machine.run("install")
    fire_strictly(machine, b"{}")
    assert len(list(machine.folders.spool.iterdir())) == 1


def test_a_repeated_pid_overwrites_nothing(machine):
    once = f"(set -- a b 1; . {shlex.quote(str(script_path(machine.folders)))})"
    subprocess.run(f"echo one | {once}; echo two | {once}", shell=True, check=True)
    assert sorted(file.read_text() for file in machine.folders.spool.iterdir()) == [
        "one\n",
        "two\n",
    ]


def test_a_finished_turn_reaches_the_vault_by_itself(machine):
    session = Transcript(machine, "Go", at=time.time() - 10).bash("ls")
    machine.fire(session.hook("Stop"))
    wait_until(machine.sessions)
    session.answer("Written after the hook.")
    wait_until(lambda: not machine.processes("catch_up"))
    session.path.unlink()
    assert machine.timeline()[1][-1].label == "Written after the hook."
    assert list(machine.folders.spool.iterdir()) == []
