"""forget and retention."""

import json
import os
import time

from recorder.app.control import sync
from recorder.app.reports import save_edits
from recorder.index.database import delete_index
from recorder.report.edits import Edits
from recorder.system.zstd import zstd
from tests.support.claude import Transcript, red_to_green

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
    delete_index(machine.folders.index_file)
    machine.run("sync")
    assert (titles(machine), traces_of("qzebra", machine)) == (["Kept"], [])
    assert len(machine.json("search", "--json", "pytest")) == 1


def test_a_link_outlives_forget_and_can_still_be_taken_back(machine):
    session = red_to_green(machine)
    machine.sync()
    machine.run("share", "last")
    assert "1 share" in machine.run("forget", "last", "--yes").stderr
    assert "Deleted" in machine.run("unshare", session.id).stdout


def test_retention_is_off_until_it_is_set_and_then_erases_the_old(machine):
    old = Transcript(machine, "Old qqzebra", at=time.time() - 40 * 86400).answer()
    os.utime(old.path, (old.at, old.at))
    Transcript(machine, "New", at=time.time() - 20 * 86400).answer()
    machine.sync()
    assert titles(machine) == ["New", "Old qqzebra"]
    machine.configure("[capture]\nkeep_days = 30")
    [id] = [session.id for session in machine.sessions() if "Old" in session.title]
    machine.sync()
    assert "keep_days" in (said := machine.run("list").stderr)
    assert id[:8] in said
    assert "erased" not in machine.run("list").stderr
    assert machine.sync().sessions == 0
    assert (titles(machine), traces_of("qzebra", machine)) == (["New"], [])


def test_retention_does_not_follow_a_clock_that_leapt(machine, monkeypatch):
    machine.configure("[capture]\nkeep_days = 30")
    Transcript(machine, "Recent", at=time.time() - 86400).answer()
    machine.sync()
    leapt = time.time() + 400 * 86400
    monkeypatch.setattr(time, "time", lambda: leapt)
    Transcript(machine, "In the future", at=leapt).answer()
    for _ in range(3):
        leapt += 3600
        machine.sync()
    assert len(machine.sessions()) == 2
    assert "--trust-clock" in machine.told[-1]
    with machine.archive() as archive:
        sync(archive, lambda *_: None, trust_clock=True)
    assert [session.title for session in machine.sessions()] == ["In the future"]


def test_retention_follows_a_clock_that_goes_on_day_by_day(machine, monkeypatch):
    machine.configure("[capture]\nkeep_days = 3")
    Transcript(machine, "Recent", at=time.time()).answer()
    start, counts = time.time(), []
    for hours in range(0, 100, 20):
        monkeypatch.setattr(time, "time", lambda hours=hours: start + hours * 3600)
        machine.sync()
        counts.append(len(machine.sessions()))
    assert counts == [1, 1, 1, 1, 0]


def test_payloads_of_no_session_obey_exclude_keep_days_and_forget(machine):
    session = Transcript(machine, "Go").answer()
    cut_short = json.dumps(session.hook("Stop", said="qqforgotten" * 2)).encode()[:-5]
    machine.spool(cut_short)
    machine.spool({"cwd": "/work/blog", "said": "qqold"}, at=time.time() - 90 * 86400)
    machine.spool({"cwd": "/work/blog", "said": "qqkept"}, agent="unknown")
    machine.sync()
    assert all(traces_of(word, machine) for word in ("qqforgotten", "qqold", "qqkept"))
    machine.run("forget", session.id, "--yes")
    machine.configure('[capture]\nkeep_days = 80\nexclude = ["/clients"]')
    machine.spool(cut_short)
    machine.spool(b'{"cwd": "/clients/acme/api", "said": "qqexcluded')
    machine.spool(b"qqexcluded, for all we know")
    machine.sync()
    words = "qqforgotten", "qqold", "qqexcluded", "qqkept"
    assert [word for word in words if traces_of(word, machine)] == ["qqkept"]


def test_uninstall_leaves_the_data_and_says_where(machine):
    red_to_green(machine)
    machine.run("install")
    machine.sync()
    assert str(machine.folders.data) in machine.run("uninstall").stderr
    assert len(titles(machine)) == 1


def test_a_longer_keep_days_imports_again_what_the_agent_still_has(machine):
    session = Transcript(machine, "Old", at=time.time() - 60 * 86400).answer()
    os.utime(session.path, (session.at, session.at))
    for days, expected in (
        (365, ["Old"]),
        (30, []),
        (40, []),
        (365, ["Old"]),
        (30, []),
        (0, ["Old"]),
    ):
        machine.configure(f"[capture]\nkeep_days = {days}" if days else "")
        machine.sync()
        assert titles(machine) == expected
