"""A long OpenCode session, of which each look reads only the rows that may have changed."""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from recorder.agents.opencode import AGENT
from recorder.index.database import delete_index
from recorder.vault import log
from tests.support.repeats import repeated

TURNS = 80
ROWS_A_TURN = 29


def change(session, statement, *values):
    with closing(sqlite3.connect(session.file)) as theirs, theirs:
        assert theirs.execute(statement, values).rowcount


def set_first_green_run(session, status, later):
    change(
        session,
        "UPDATE part SET time_updated = time_updated + ?,"
        " data = json_set(data, '$.state.status', ?)"
        " WHERE rowid = (SELECT min(rowid) FROM part WHERE data LIKE '%3 passed%')",
        later,
        status,
    )


def rows_kept(machine):
    with machine.archive() as archive:
        content = archive.recording(machine.sessions()[0].id).content("rows.jsonl")
        return [json.loads(line)["row"] for line in b"".join(content).splitlines()]


def as_if_read_whole(machine):
    shutil.rmtree(machine.folders.vault)
    delete_index(machine.folders.index_file)
    machine.sync()
    return machine.timeline()


@pytest.fixture
def session(machine):
    """It was recorded in four parts, and has long been at rest. One early step never ended."""
    session = repeated(machine, "opencode")
    set_first_green_run(session, "running", 0)
    change(session, "UPDATE session SET time_updated = 1000")
    while session.turns < TURNS:
        session.add_turn()
        if session.turns % 20 == 0:
            for table in ("message", "part"):
                change(session, f"UPDATE {table} SET time_updated = 1000")
            machine.sync()
    assert len(machine.tools()) == 5 * TURNS
    return session


def test_a_new_turn_has_only_the_last_rows_looked_at(machine, session):
    asked = []
    session.add_turn()
    (source,) = AGENT.sources(session.file.parent)
    with machine.archive() as archive:
        id = machine.sessions()[0].id
        stamps = archive.index.stamps(id, archive.recording(id).size)

        class Watched:
            def __contains__(self, stamp):
                asked.append(stamp)
                return stamp in stamps

        assert len(list(source.extract.lines(Watched()))) == ROWS_A_TURN
    assert len(asked) < TURNS * ROWS_A_TURN / 3


@pytest.mark.parametrize("later", [5, -5], ids=["later", "after the clock went back"])
def test_an_old_row_that_is_rewritten_is_copied_and_no_other(machine, session, later):
    before = rows_kept(machine)
    assert not machine.tools()[3].tests
    set_first_green_run(session, "completed", later)
    machine.sync()
    assert machine.tools()[3].tests.passed == 3
    assert rows_kept(machine)[:-1] == before


def test_no_row_is_copied_twice_or_missed_whatever_befalls_the_database_and_the_index(
    machine, session
):
    def renumber():
        change(session, "UPDATE part SET rowid = rowid + (SELECT max(rowid) + 7 FROM part)")

    def tear():
        (file,) = machine.folders.vault.glob("*/log")
        os.truncate(file, file.stat().st_size - 9)

    chance = random.Random(7)
    mishaps = [renumber, tear, lambda: delete_index(machine.folders.index_file), lambda: None] * 3
    for mishap in chance.sample(mishaps, len(mishaps)):
        mishap()
        session.add_turn()
        machine.sync()
    ids = [row["id"] for row in rows_kept(machine)]
    assert len(ids) == len(set(ids)) == 1 + session.turns * ROWS_A_TURN
    assert machine.timeline() == as_if_read_whole(machine)


def test_rows_that_were_lost_in_the_middle_of_the_vault_are_mended(machine, session):
    before = machine.timeline()
    machine.run("install")
    (file,) = machine.folders.vault.glob("*/log")
    data = bytearray(file.read_bytes())
    data[list(log.read(file))[2].end - 5] ^= 1
    file.write_bytes(data)
    assert "Vault" in machine.problems()
    assert machine.problems("--mend") == set()
    assert len(rows_kept(machine)) == 1 + TURNS * ROWS_A_TURN
    delete_index(machine.folders.index_file)
    machine.sync()
    assert machine.timeline() == before
