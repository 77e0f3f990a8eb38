"""The vault sees every change to a file, and grows only by what is new."""

import json
import os
import random
import shutil

import pytest

from recorder.index.database import delete_index
from tests.support.claude import Transcript
from tests.support.samples import sample_home
from tests.vault.test_recording import exported, files_in, log_of


@pytest.mark.parametrize("then", ["nothing", "same time", "append", "append and a command"])
def test_an_edit_in_place_is_seen(machine, then):
    session = Transcript(machine, "Go").bash("first").bash("ls", "x" * 9000).answer()
    machine.sync()
    before, status = session.path.read_bytes(), session.path.stat()
    with session.path.open("r+b") as file:
        file.write(before.replace(b"first", b"FIRST"))
    if then == "same time":
        os.utime(session.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif then != "nothing":
        session.prompt("More")
    if then == "append and a command":
        machine.run("show", "last")
    machine.sync()
    assert list(exported(machine).values()) == [session.path.read_bytes()]
    machine.run("export", "last", "all", "--earlier")
    earlier = list(files_in(machine.home / "all" / "earlier" / "1").values())
    assert len(earlier) == 1
    assert earlier[0].startswith(before)


def test_a_copied_home_folder_adds_nothing_but_what_follows(machine):
    session = Transcript(machine, "Go").bash("ls", os.urandom(1_500_000).hex())
    machine.sync()
    size = log_of(machine).stat().st_size
    machine.claude.rename(machine.home / "old")
    shutil.copytree(machine.home / "old", machine.claude, copy_function=shutil.copyfile)
    machine.sync()
    assert log_of(machine).stat().st_size == size
    session.bash("pwd")
    machine.sync()
    assert log_of(machine).stat().st_size < size + 1000
    assert list(exported(machine).values()) == [session.path.read_bytes()]


def rewrite(machine, times):
    """Returns each text that Cline's document had."""
    machine.copy_in(sample_home("cline/basic"))
    [file] = machine.home.glob(".cline/**/*.messages.json")
    document, words, texts = json.loads(file.read_text()), random.Random(1), []
    for number in range(times):
        said = {"id": f"m{number}", "role": "assistant", "ts": document["messages"][-1]["ts"] + 1}
        document["messages"].append(said | {"content": words.randbytes(2000).hex()})
        document["updated_at"] = f"2026-11-02T09:{number // 60:02}:{number % 60:02}Z"
        file.write_text(json.dumps(document, indent=2))
        texts.append(file.read_bytes())
        machine.sync()
    return file, texts


def test_a_rewritten_document_costs_about_its_own_size_and_every_copy_comes_back(machine):
    file, texts = rewrite(machine, 40)
    assert log_of(machine).stat().st_size < 1.2 * len(texts[-1]) < sum(map(len, texts)) / 10
    shown = machine.json("show", "last", "--json")["timeline"]
    shutil.rmtree(machine.home / ".cline")
    delete_index(machine.folders.index_file)
    assert machine.json("show", "last", "--json")["timeline"] == shown
    paths = machine.run("export", "last", "all", "--earlier").stdout.splitlines()
    assert [(machine.home / p).read_bytes() for p in paths if p.endswith(file.name)] == texts


def test_damage_to_the_base_of_a_patch_is_owned_up_to_and_mended(machine):
    _, texts = rewrite(machine, 3)
    data = bytearray(log_of(machine).read_bytes())
    data[2000] ^= 1
    log_of(machine).write_bytes(data)
    assert f"{len(texts[-1]):,} of" in machine.run("export", "last", "out", ok=False).stderr
    assert "Vault" not in machine.problems("--mend")
    assert texts[-1] in exported(machine).values()
