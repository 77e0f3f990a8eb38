"""An agent that changes under us is noticed."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.claude import Transcript, red_to_green
from tests.support.samples import NAMES, Sample, sample_home
from tests.support.window import in_event_loop, screen_text, sees, until, window


def unknown_records(machine):
    session = red_to_green(machine)
    for _ in range(30):
        session.line("new-kind")


def records_that_say_nothing(machine):
    session = Transcript(machine)
    for _ in range(120):
        session.line("system", subtype="new-kind")


def files_in_a_new_place(machine):
    old = red_to_green(machine).path
    os.utime(old, (0, 0))
    for number in range(3):
        (old.parent / f"{number}.db").write_bytes(bytes(4096))


def changed_database(script):
    def change(machine):
        machine.copy_in(sample_home("opencode/basic"))
        with closing(sqlite3.connect(machine.home / ".local/share/opencode/opencode.db")) as theirs:
            theirs.executescript(script)

    return change


def silent_hook(machine):
    machine.run("install", "claude-code")
    red_to_green(machine, at=time.time())


CHANGES = {
    "records are not understood": unknown_records,
    "records gave no session": records_that_say_nothing,
    "such as projects/-work-shop/2.db": files_in_a_new_place,
    "such as table message_v3": changed_database(
        "CREATE TABLE message_v3 AS SELECT id, session_id, time_updated + 9e6 AS time_updated "
        "FROM message"
    ),
    "its store cannot be read": changed_database("ALTER TABLE session RENAME TO thread"),
    "the hook has not fired": silent_hook,
}


@pytest.mark.parametrize("words", CHANGES)
def test_doctor_fails_and_names_the_change(machine, words):
    machine.run("install", "claude-code")
    CHANGES[words](machine)
    machine.sync()
    [failed] = [x for x in machine.run("doctor", ok=False).stdout.splitlines() if x[:1] == "✗"]
    assert words in failed


@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith(("basic", "upgraded"))])
def test_todays_agents_raise_no_alarm(machine, name):
    machine.copy_in(Sample(name).home)
    machine.run("install")
    machine.sync()
    assert machine.problems() == set()


def test_a_hook_that_fires_ends_the_alarm(machine):
    silent_hook(machine)
    machine.sync()
    machine.run("doctor", ok=False)
    machine.spool(Transcript(machine).hook("Stop"))
    machine.sync()
    machine.run("doctor")


@in_event_loop
async def test_the_window_says_it_once(machine):
    unknown_records(machine)
    async with window(machine) as pilot:
        await sees(pilot, "30 of its last")
    async with window(machine) as pilot:
        await sees(pilot, "Fix the discount")
        await until(pilot, lambda: not machine.processes("app.background"))
        await pilot.pause(1.5)
        assert "30 of its last" not in screen_text(pilot.app)
