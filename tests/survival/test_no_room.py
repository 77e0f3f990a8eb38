"""On a full or read-only disk, what was recorded can still be read, and erased."""

import json
import os
import shlex
import subprocess

import pytest

from recorder.index.database import delete_index
from tests.support import needs
from tests.support.claude import Transcript, red_to_green

MOUNTS = {
    "read-only": 'mount --bind -o ro "$0" "$0"',
    "full": 'cp -a "$0" ~/aside && mount -t tmpfs -o size=8m,mode=700 none "$0" && '
    'cp -a ~/aside/. "$0" && { cat /dev/zero >"$0/filler"; chmod 600 "$0/filler"; } 2>/dev/null',
}


def run_on(machine, disk, *commands):
    """Each command's exit status, stdout and stderr."""
    needs.root()
    needs.program("mount")
    script = [MOUNTS[disk]]
    for number, command in enumerate(commands):
        line = (
            command if command.startswith("df") else shlex.join(machine.command(*command.split()))
        )
        script.append(f"{line} >~/{number}.out 2>~/{number}.err; echo $?")
    private = [needs.program("unshare"), "--mount", "sh", "-c", "\n".join(script)]
    done = subprocess.run([*private, machine.folders.data], capture_output=True, text=True)
    said = [
        [(machine.home / f"{n}.{x}").read_text() for x in ("out", "err")]
        for n in range(len(commands))
    ]
    assert "Traceback" not in str(said)
    return [(int(code), *both) for code, both in zip(done.stdout.split(), said, strict=True)]


@pytest.mark.parametrize(
    "index", ["closed", *(pytest.param(i, marks=pytest.mark.slow) for i in ("in use", "missing"))]
)
@pytest.mark.parametrize("disk", MOUNTS)
def test_the_history_can_be_read(machine, disk, index):
    session = red_to_green(machine)
    machine.sync()
    machine.run("share", "last")
    machine.run("serve", "--stop")
    content = session.path.read_bytes()
    session.path.unlink()
    commands = "list --json", "search --json discount", "export last out", "doctor", "sync"
    with machine.archive() as archive:
        Transcript(machine, "Second").answer()
        machine.sync()
        machine.spool(Transcript(machine, "Third").hook("Stop", text=os.urandom(9000).hex()))
        if index != "in use":
            archive.close()
        if index == "missing":
            delete_index(machine.folders.index_file)
        commands = [command.replace("last", session.id) for command in commands]
        listed, found, export, doctor, sync = run_on(machine, disk, *commands)
    assert (listed[0], len(json.loads(listed[1]))) == (0, 2)
    assert "Nothing new can be recorded" in listed[2]
    assert (found[0], len(json.loads(found[1]))) == (0, 1)
    assert (export[0], (machine.home / export[1].strip()).read_bytes()) == (0, content)
    assert all(line in doctor[1] for line in ("✓ Index: 2 sessions", "✓ Vault", "✓ Outbox")), doctor
    assert doctor[0] == sync[0] == 1


def test_forget_frees_space_on_a_full_disk(machine):
    red_to_green(machine, "Kept")
    session = Transcript(machine, "Large").bash("ls", os.urandom(500_000).hex()).answer()
    machine.sync()
    free = 'df -k --output=avail "$0" | tail -n 1'
    before, forget, after, listed = run_on(
        machine, "full", free, f"forget {session.id} --yes", free, "list --json"
    )
    assert (forget[0], int(before[1])) == (0, 0), forget
    assert int(after[1]) > 900
    assert [one["title"] for one in json.loads(listed[1])] == ["Kept"]
