"""What the vault has lost is said, until it is mended or forgotten."""

import os
import shutil

import pytest

from recorder.index.database import delete_index
from tests.support.claude import Transcript
from tests.support.machine import Machine
from tests.vault.test_recording import exported, log_of


def flip(log, place):
    data = bytearray(log.read_bytes())
    data[place] ^= 1
    log.write_bytes(data)


DAMAGE = {
    "first record": lambda log: flip(log, 30),
    "middle": lambda log: flip(log, log.stat().st_size // 2),
    "last record": lambda log: flip(log, -5),
    "cut": lambda log: log.write_bytes(log.read_bytes()[: log.stat().st_size // 2]),
    "emptied": lambda log: log.write_bytes(b""),
    "removed": lambda log: log.unlink(),
    "cut, no checkpoint": lambda log: (
        log.write_bytes(log.read_bytes()[:-9]),
        log.with_name("cursors.json").unlink(),
    ),
}
LOSSES = [name for name in DAMAGE if name != "first record"]


@pytest.fixture
def session(machine):
    machine.run("install")
    made = Transcript(machine, "Go")
    for command in ("one", "two", "three"):
        made.bash(command)
        machine.sync()
    made.content = made.path.read_bytes()
    return made


@pytest.mark.parametrize("damage", LOSSES)
def test_a_loss_is_named_until_the_session_is_forgotten(machine, session, damage):
    id = log_of(machine).parent.name
    DAMAGE[damage](log_of(machine))
    session.path.unlink()
    for attempt in range(2):
        assert "missing" in machine.run("export", session.id, f"out{attempt}", ok=False).stderr
        assert id in machine.run("doctor", "--mend", ok=False).stdout
        delete_index(machine.folders.index_file)
        machine.spool(session.hook("Stop"))
        machine.sync()
        assert id in machine.run("doctor", ok=False).stdout
    if damage in ("middle", "last record", "cut"):
        machine.run("restore", id, ok=False)
    machine.run("forget", id, "--yes")
    machine.run("doctor")


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("cure", ["the agent's file", "a backup"])
def test_it_is_mended(machine, session, damage, cure):
    backup = shutil.copytree(machine.folders.data, machine.home / "backup")
    DAMAGE[damage](log_of(machine))
    if cure == "a backup":
        session.path.unlink()
        machine.run("merge", backup)
    else:
        machine.run("doctor", "--mend")
    machine.run("doctor")
    delete_index(machine.folders.index_file)
    assert list(exported(machine).values()) == [session.content]
    assert len(machine.tools()) == 3


def test_an_older_backup_fills_a_hole_and_what_came_after_stays(machine, session):
    backup = shutil.copytree(machine.folders.data, machine.home / "backup")
    size = log_of(machine).stat().st_size
    content = session.bash("four").path.read_bytes()
    machine.sync()
    session.path.unlink()
    flip(log_of(machine), size - 5)
    machine.run("merge", backup)
    assert list(exported(machine).values()) == [content]


def test_a_lost_hook_payload_is_named(machine, session):
    machine.spool(session.hook("Stop"))
    machine.sync()
    session.path.unlink()
    flip(log_of(machine), -5)
    assert "1 hook payload" in machine.run("export", "last", "out", ok=False).stderr
    machine.run("doctor", "--mend", ok=False)
    machine.run("doctor", ok=False)


def test_a_damaged_folder_is_merged_as_damaged(machine, session):
    flip(log_of(machine), -5)
    session.path.unlink()
    other = machine.folders.data.rename(machine.home / "other")
    machine.run("merge", other, ok=False)
    assert "missing" in machine.run("export", "last", "out", ok=False).stderr


def test_a_hole_is_not_filled_from_a_copy_that_only_has_its_length(machine):
    session = Transcript(machine, "First")
    machine.sync()
    old, start = session.path.read_bytes(), log_of(machine).stat().st_size
    session.path.write_bytes(old.replace(b"First", b"Other"))
    machine.sync()
    middle = (start + log_of(machine).stat().st_size) // 2
    session.bash("ls", os.urandom(9000).hex())
    machine.sync()
    backup = shutil.copytree(machine.folders.data, machine.home / "backup")
    flip(next(backup.glob("vault/*/log")), middle)
    laptop = Machine(machine.home / "laptop")
    laptop.run("merge", backup, ok=False)
    assert "Resume" in laptop.run("restore", "last").stderr
    assert next(laptop.claude.rglob("*.jsonl")).read_bytes() == old
