"""The index is rebuilt when what it would hold changes, or when it is damaged, and only then."""

import hashlib
import json
import random
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import UUID

import msgspec
import pytest
from genai_prices.types import ModelInfo

import recorder
from recorder.index.blobs import unpack
from recorder.index.replay import ReaderCheckpoint
from recorder.index.version import VERSION
from recorder.system.settings import Price
from recorder.timeline import prices
from tests.support import needs, scene
from tests.support.claude import Transcript, red_to_green
from tests.support.samples import NAMES, Sample

DIGESTS = Path(__file__).with_name("digests.json")
"""What this version of the index holds for each input. A new input needs no new version."""

OF_CHANGES = "edits", "files", "file_states", "products", "costs"
COMPRESSED = {"entries", "steps", "block", "edit", "state"}
# These depend on inodes, on the compressor's release, or on which session came first.
UNSTEADY = {"read_to", "fingerprint", "transcript", "revision", "number", "session", "segment"}


def contents(database):
    """The rows, in no order."""
    yield from database.execute("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'words_%'")
    for table in ("sessions", "segments", "places", "unplaced", "prompts", "texts", *OF_CHANGES):
        rows = database.execute(f"SELECT * FROM {table}")
        names = [column[0] for column in rows.description]
        for row in rows:
            yield [
                opened(*cell) for cell in zip(names, row, strict=True) if cell[0] not in UNSTEADY
            ]


def opened(name, value):
    if name == "checkpoint":
        return unpack(value, ReaderCheckpoint).streams
    is_packed = isinstance(value, bytes) and name != "keys"
    return unpack(value, object, compressed=name in COMPRESSED) if is_packed else value


def test_a_change_to_what_the_index_holds_comes_with_a_new_version(machine, monkeypatch):
    # The price list's release is part of the index's version already, so it must not show here.
    listed = ModelInfo("any", None, prices=prices._own_rates(Price(3, 15, 0.3, 4, 6)).prices)
    monkeypatch.setattr(prices, "_listed_model", lambda name: listed)
    # Its cache would mix these prices with those of other tests.
    monkeypatch.setattr(prices, "_listed_rates", prices._listed_rates.__wrapped__)
    numbers = iter(range(10**6))
    monkeypatch.setattr("uuid.uuid4", lambda: UUID(int=next(numbers)))
    machine.sync()
    digests = {}

    def add(name):
        nonlocal numbers
        numbers = iter(range(10**6))
        machine.sync()
        with closing(sqlite3.connect(machine.folders.index_file)) as database:
            text = b"".join(
                sorted(msgspec.json.encode(r, order="sorted") for r in contents(database))
            )
        # Pythons differ in the last digits of a sum.
        text = re.sub(rb"\d+\.\d+", lambda found: b"%.6f" % float(found[0]), text)
        digests[name] = hashlib.sha256(text).hexdigest()[:16]
        for folder in (*machine.home.glob(".*"), machine.folders.vault):
            shutil.rmtree(folder)
        machine.folders.index_file.unlink()

    for name in NAMES:
        machine.copy_in(Sample(name).home)
        Sample(name).spool(machine)
        add(name)
    scene.discount(machine)
    add("scene")
    for line in (needs.ROOT / "tests/timeline/runners.jsonl").read_text("utf-8").splitlines():
        run = json.loads(line)
        session = Transcript(machine, "Run it").edit("a.py")
        session.bash(run["command"], run["output"], run["exit_code"])
        add(f"runner {hashlib.sha256(line.encode()).hexdigest()[:8]}")

    known = json.loads(DIGESTS.read_text())
    if known["version"] == VERSION:
        changed = [name for name, old in known["digests"].items() if digests.get(name, old) != old]
        assert changed == [], "The index holds something else now. Raise index/VERSION."
    if known != (now := {"version": VERSION, "digests": digests}):
        DIGESTS.write_text(json.dumps(now, indent=1) + "\n")
        pytest.fail(f"{DIGESTS.name} has been brought up to date. Commit it.")


def test_a_mistake_in_our_own_query_is_no_reason_to_rebuild(machine):
    red_to_green(machine)
    machine.sync()
    with machine.archive() as archive:
        archive.index.set_note("witness", b"")
        for query in "SELECT colour FROM sessions", "INSERT INTO notes SELECT * FROM notes":
            with pytest.raises(sqlite3.DatabaseError):
                archive.retry_after_rebuild(
                    lambda own, query=query: own.index.database.execute(query)
                )
        assert archive.index.note("witness") == b""


def test_a_changed_comment_costs_no_rebuild_and_a_new_version_does(machine):
    copy = machine.home / "installed" / "recorder"
    shutil.copytree(Path(recorder.__file__).parent, copy)
    red_to_green(machine)
    machine.sync()
    with machine.archive() as archive:
        archive.index.set_note("witness", b"")

    def is_kept():
        assert len(machine.json("list", "--json", PYTHONPATH=str(copy.parent))) == 1
        with closing(sqlite3.connect(machine.folders.index_file)) as database:
            return bool(database.execute("SELECT 1 FROM notes WHERE name = 'witness'").fetchone())

    with (copy / "agents/claude_code/transcript.py").open("a") as source:
        source.write("# A remark.\n")
    assert is_kept()
    (copy / "index/VERSION").write_text("1000")
    assert not is_kept()


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("notes", "value"),
        ("sessions", "summary"),
        ("sessions", "checkpoint"),
        ("segments", "entries"),
        ("segments", "subtotal"),
        ("segments", "steps"),
        ("prompts", "prompts"),
        ("texts", "block"),
        ("places", None),
    ],
)
def test_any_damage_to_the_index_leads_to_a_rebuild(machine, table, column):
    session = red_to_green(machine, "First").prompt("Second").answer().prompt("Third").answer()
    machine.sync()
    with closing(sqlite3.connect(machine.folders.index_file)) as database, database:
        if column:

            def flipped(blob):
                place = random.Random(blob).randrange(len(blob))
                return blob[:place] + bytes([blob[place] ^ 1]) + blob[place + 1 :]

            database.create_function("flipped", 1, flipped)
            database.execute(f"UPDATE {table} SET {column} = flipped({column})")
        else:
            database.execute(f"DROP TABLE {table}")
    session.bash("echo needle")
    done = [machine.run(*words.split()) for words in ("list", "sync", "show last", "search cart")]
    assert "".join(run.stderr for run in done).count("being rebuilt") == 1
    assert "git commit" in done[2].stdout
    assert "echo needle" in done[2].stdout
    assert "cart.py" in done[3].stdout
