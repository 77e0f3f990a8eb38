"""What a command takes in before it answers."""

import time

import pytest

from tests.support.claude import red_to_green
from tests.support.repeats import repeated


def test_sync_loads_no_uploader_while_every_share_is_done(machine):
    red_to_green(machine)
    machine.sync()
    machine.run("share", "last")
    imports = machine.run("sync", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "recorder.app.retry" in imports
    assert "recorder.share.outbox" not in imports


@pytest.mark.parametrize("agent", ["codex", "opencode"])
def test_a_new_turn_is_seen_although_no_hook_told_of_it(machine, agent):
    session = repeated(machine, agent)
    machine.run("install")
    machine.sync()
    session.add_turn()
    assert [session["steps"] for session in machine.json("list", "--json")] == [10]


@pytest.mark.parametrize("is_folder_there", [False, True])
def test_a_first_session_of_a_new_day_is_seen_at_once(machine, is_folder_there):
    old = repeated(machine, "codex").file
    machine.run("install")
    day = machine.home / ".codex/sessions/2099/01/01"
    if is_folder_there:
        day.mkdir(parents=True)
    machine.sync()
    day.mkdir(parents=True, exist_ok=True)
    id, other = old.stem[-36:], f"{old.stem[-36:-4]}0000"
    (day / old.name.replace(id, other)).write_text(old.read_text().replace(id, other))
    assert len(machine.json("list", "--json")) == 2


def test_a_command_with_nothing_to_take_in_does_not_wait_for_a_writer(machine):
    red_to_green(machine, at=time.time() - 86400)
    machine.run("install")
    with machine.archive() as archive, archive.writing(), archive.index.writing():
        assert len(machine.json("list", "--json")) == 1
