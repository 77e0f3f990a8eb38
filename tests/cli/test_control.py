"""forget, pause and retention."""

import os
import shutil
import time

import pytest

from recorder.actions.reporting import save_edits
from recorder.report.edits import Edits
from recorder.store.index import delete_index
from recorder.zstd import zstd
from tests.support.claude import Transcript, red_to_green
from tests.support.samples import sample_home

_FRAME = zstd.compress(b"")[:4]


def traces_of(word, machine):
    """The files that hold it, as it is or inside any compressed frame."""
    found = []
    for file in machine.folders.data.rglob("*"):
        if file.is_file() and not file.is_relative_to(machine.folders.cache):
            data = file.read_bytes()
            for frame in data.split(_FRAME)[1:]:
                try:
                    data += zstd.ZstdDecompressor().decompress(_FRAME + frame)
                except zstd.ZstdError:
                    continue
            found += [file.name] * (word.encode() in data)
    return found


def titles(machine):
    return [session["title"] for session in machine.json("list", "--json")]


def test_forget_leaves_none_of_the_text_and_the_session_stays_out(machine):
    red_to_green(machine, "Kept")
    session = (
        Transcript(machine, "Mend qqzebra", at=time.time()).bash("ls qqzebra", "qqzebra").answer()
    )
    with machine.archive():  # Like a window, this keeps the write-ahead log in being.
        machine.sync()
        save_edits(machine.folders, machine.sessions()[0].id, Edits(title="qqzebra"))
        machine.spool(session.hook("Stop", last_assistant_message="qqzebra"))
        assert len(traces_of("qzebra", machine)) >= 4
        assert "--yes" in machine.run("forget", "last", ok=False).stderr
        said = machine.run("forget", session.id, "--yes").stderr
        assert traces_of("qzebra", machine) == []
    assert all(words in said for words in ("tombstone", "no shares", "fork"))
    machine.spool(session.prompt("qqzebra again").hook("Stop"))
    delete_index(machine.folders.index)
    machine.run("sync")
    assert (titles(machine), traces_of("qzebra", machine)) == (["Kept"], [])
    assert len(machine.json("search", "--json", "pytest")) == 1


def test_a_link_outlives_forget_and_can_still_be_taken_back(machine):
    session = red_to_green(machine)
    machine.sync()
    machine.run("share", "last")
    assert "1 share" in machine.run("forget", "last", "--yes").stderr
    assert "Deleted" in machine.run("unshare", session.id).stdout


def test_what_ran_during_a_pause_is_never_imported(machine):
    machine.run("install")
    session = Transcript(machine, "Go").bash("before").answer()
    machine.sync()
    machine.run("pause")
    session.prompt("qqzebra").bash("qqzebra", "qqzebra").answer()
    Transcript(machine, "All qqzebra").answer()
    machine.fire(session.hook("UserPromptSubmit", prompt="qqzebra"))
    assert "paused" in machine.run("sync").stderr
    assert "paused" in machine.run("record", "--session", "x", stdin="qqzebra\n", ok=False).stderr
    assert "2 sessions" in machine.run("resume").stderr
    session.prompt("On").bash("after").answer()
    for _ in range(2):
        machine.sync()
        assert [step.label for step in machine.tools()] == ["before", "after"]
        assert (titles(machine), traces_of("qzebra", machine)) == (["Go"], [])
        delete_index(machine.folders.index)
    shutil.copy(session.path, "copy")
    os.replace("copy", session.path)
    machine.sync()
    assert traces_of("qzebra", machine) == []


@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "opencode"])
def test_a_pause_keeps_every_agents_session_out(machine, agent):
    machine.run("pause")
    machine.copy_in(sample_home(f"{agent}/basic"))
    assert "1 session" in machine.run("resume").stderr
    machine.sync()
    assert (titles(machine), traces_of("pytest", machine)) == ([], [])


def test_retention_is_off_until_it_is_set_and_then_erases_the_old(machine):
    old = Transcript(machine, "Old qqzebra", at=time.time() - 40 * 86400).answer()
    os.utime(old.path, (old.at, old.at))
    Transcript(machine, "New", at=time.time() - 20 * 86400).answer()
    machine.sync()
    assert titles(machine) == ["New", "Old qqzebra"]
    machine.configure("[capture]\nkeep_days = 30")
    machine.sync()
    assert machine.sync().sessions == 0
    assert (titles(machine), traces_of("qzebra", machine)) == (["New"], [])


def test_uninstall_leaves_the_data_and_says_where(machine):
    red_to_green(machine)
    machine.run("install")
    machine.sync()
    assert str(machine.folders.data) in machine.run("uninstall").stderr
    assert len(titles(machine)) == 1
