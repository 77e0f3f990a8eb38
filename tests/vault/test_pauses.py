"""A pause keeps out what happened during it, and nothing else."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from recorder.index.database import delete_index
from recorder.system.folders import Folders
from recorder.system.zstd import zstd
from recorder.vault.opt_outs import OptOuts, Paused
from tests.app.test_control import titles, traces_of
from tests.support.claude import Transcript
from tests.support.samples import sample_home
from tests.vault.test_recording import exported


class Live(Transcript):
    def line(self, kind, **fields):
        self.at = time.time() - 1
        return super().line(kind, **fields)


def now():
    return datetime.now(UTC).isoformat()


def copy_home(machine, folder):
    (machine.home / folder).rename(machine.home / "old")
    shutil.copytree(machine.home / "old", machine.home / folder, copy_function=shutil.copyfile)
    shutil.rmtree(machine.home / "old")


def test_what_ran_during_a_pause_is_never_imported(machine):
    machine.run("install")
    session = Live(machine, "Go").bash("before").answer()
    machine.run("pause")
    session.prompt("qqzebra").bash("qqzebra", "qqzebra").answer()
    with session.path.open("a") as file:
        print(json.dumps({"type": "last-prompt", "lastPrompt": "qqzebra"}), file=file)
    (results := session.path.with_suffix("") / "tool-results").mkdir(parents=True)
    (results / "a.txt").write_text("qqzebra")
    Live(machine, "All qqzebra").answer()
    machine.fire(session.hook("UserPromptSubmit", prompt="qqzebra"))
    assert "paused" in machine.run("sync").stderr
    assert "paused" in machine.run("record", "--session", "x", stdin="qqzebra\n", ok=False).stderr
    assert "2 sessions" in machine.run("resume").stderr
    expected = ["before"]
    for change in (lambda: None, lambda: copy_home(machine, ".claude")):
        change()
        expected.append(f"after {len(expected)}")
        session.prompt("On").bash(expected[-1]).answer()
        machine.sync()
        assert [step.label for step in machine.tools()] == expected
        assert (titles(machine), traces_of("qzebra", machine)) == (["Go"], [])
        delete_index(machine.folders.index_file)


@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "opencode", "cline", "pi"])
def test_a_home_that_is_copied_or_touched_during_a_pause_is_recorded(machine, agent):
    machine.run("pause")
    machine.copy_in(sample_home(f"{agent}/basic"))
    assert "meanwhile" not in machine.run("resume").stderr
    machine.sync()
    assert len(machine.tools()) == 5


def gemini(machine):
    file = max(machine.home.glob(".gemini/**/chats/*.jsonl"))
    said = []

    def say(words):
        said.append({"id": words, "timestamp": now(), "type": "user", "content": words})
        # It also restates what it has, without the times.
        patch = {"$patch": [{"id": one["id"], "content": one["content"]} for one in said]}
        with file.open("a") as chat:
            for line in (said[-1], patch):
                print(json.dumps(line, separators=(",", ":")), file=chat)

    return say


def cline(machine):
    [file] = machine.home.glob(".cline/**/*.messages.json")

    def say(words):
        document = json.loads(file.read_text())
        message = {"id": words, "role": "user", "ts": int(time.time() * 1000)}
        document["messages"].append(message | {"content": f"<user_input>{words}</user_input>"})
        file.write_text(json.dumps(document))

    return say


def opencode(machine):
    [file] = machine.home.glob(".local/share/opencode/*.db")

    def say(words):
        at = int(time.time() * 1000)
        with closing(sqlite3.connect(file)) as database, database:
            [(id,)] = database.execute("SELECT id FROM session")
            data = json.dumps({"role": "user", "time": {"created": at}})
            columns = "id, session_id, time_created, time_updated, data"
            insert = f"INSERT INTO message ({columns}) VALUES (?, ?, ?, ?, ?)"
            database.execute(insert, (words, id, at, at, data))
            data = json.dumps({"type": "text", "text": words})
            insert = f"INSERT INTO part ({columns}, message_id) VALUES (?, ?, ?, ?, ?, ?)"
            database.execute(insert, (f"p{words}", id, at, at, data, words))

    return say


def codex(machine):
    [file] = machine.home.glob(".codex/sessions/**/*.jsonl")

    def say(words):
        payload = {"type": "user_message", "message": words}
        with file.open("a") as rollout:
            line = {"timestamp": now(), "type": "event_msg", "payload": payload}
            print(json.dumps(line), file=rollout)
        if words == "afterwards":
            file.with_suffix(".jsonl.zst").write_bytes(zstd.compress(file.read_bytes()))
            file.unlink()

    return say


@pytest.mark.parametrize(
    ("agent", "writer"),
    [("gemini-cli", gemini), ("cline", cline), ("opencode", opencode), ("codex", codex)],
)
def test_a_session_that_spans_a_pause_goes_on_without_it(machine, agent, writer):
    machine.copy_in(sample_home(f"{agent}/basic"))
    say = writer(machine)
    machine.run("pause")
    say("qqzebra")
    assert "1 session" in machine.run("resume").stderr
    say("afterwards")
    machine.sync()
    assert (len(machine.tools()), traces_of("qzebra", machine)) == (5, [])
    assert traces_of("afterwards", machine)
    assert agent == "codex" or machine.timeline()[1][-1].label == "afterwards"


def test_a_transcript_without_times_is_judged_by_when_it_grew(machine):
    file = machine.home / ".cursor/projects/shop/agent-transcripts/abc/abc.jsonl"
    file.parent.mkdir(parents=True)

    def say(words):
        content = [{"type": "text", "text": f"<user_query>{words}</user_query>"}]
        with file.open("a") as transcript:
            print(json.dumps({"role": "user", "message": {"content": content}}), file=transcript)

    for words, command in ("before", "pause"), ("qqzebra", "resume"), ("afterwards", "sync"):
        say(words)
        machine.run(command)
    assert [s.label for s in machine.timeline()[1] if s.kind == "prompt"] == [
        "before",
        "afterwards",
    ]


def test_a_pause_that_is_over_takes_nothing_from_what_is_written_later(machine):
    def note(**fields):
        with session.path.open("a") as file:
            print(json.dumps(fields), file=file)

    session = Live(machine, "Go").answer()
    machine.run("pause")
    session.prompt("qqzebra")
    note(type="permission-mode", permissionMode="plan")
    note(type="last-prompt", lastPrompt="qqzebra")
    machine.run("resume")
    start = session.path.stat().st_size
    session.answer()
    note(type="permission-mode", permissionMode="plan")
    later = session.path.read_bytes()[start:]
    note(type="last-prompt", lastPrompt="qqzebra")
    machine.sync()
    [copy] = exported(machine).values()
    assert (copy.endswith(later), copy.count(b"permission-mode")) == (True, 1)
    assert traces_of("qzebra", machine) == []


def test_a_later_patch_of_gemini_is_kept_unless_it_restates_the_pause(machine):
    machine.copy_in(sample_home("gemini-cli/basic"))
    say = gemini(machine)
    machine.run("pause")
    say("qqzebra")
    machine.run("resume")
    gemini(machine)("afterwards")
    machine.sync()
    [copy] = exported(machine).values()
    assert copy.endswith(b'{"$patch":[{"id":"afterwards","content":"afterwards"}]}\n')


def test_words_without_a_time_that_were_said_in_a_pause_can_be_said_again(machine):
    file = machine.home / ".cursor/projects/shop/agent-transcripts/abc/abc.jsonl"
    file.parent.mkdir(parents=True)
    for words, command in (
        ("go on", "pause"),
        ("push", "resume"),
        ("test", "sync"),
        ("push", "sync"),
    ):
        content = [{"type": "text", "text": f"<user_query>{words}</user_query>"}]
        with file.open("a") as transcript:
            print(json.dumps({"role": "user", "message": {"content": content}}), file=transcript)
        machine.run(command)
    machine.sync()
    file.write_bytes(file.read_bytes() + b"\n")
    machine.sync()
    assert [s.label for s in machine.timeline()[1]] == ["go on", "test", "push"]


def test_another_machines_pause_takes_nothing_from_what_was_recorded_here(machine):
    session = Live(machine, "Go").answer()
    start = time.time()
    session.prompt("Recorded").answer()
    machine.sync()
    OptOuts(machine.folders.opt_outs).add_pauses(
        machine.sessions()[0].id, [Paused(start, time.time())]
    )
    time.sleep(0.002)
    session.prompt("On")
    machine.sync()
    assert list(exported(machine).values()) == [session.path.read_bytes()]


@pytest.mark.parametrize("comes_by", ["upgrade", "merge"])
@pytest.mark.parametrize("since", ["untouched", "rewritten", "away", "a damaged note"])
def test_a_pause_that_format_1_noted_is_migrated_and_still_holds(machine, since, comes_by):
    session = Live(machine, "Go").bash("before")
    machine.sync()
    [id] = [found.id for found in machine.sessions()]
    if since == "untouched":  # Only the bytes tell that this was not paused.
        session.bash("not yet copied")
    start = session.path.stat().st_size
    session.prompt("qqzebra").bash("qqzebra")
    with session.path.open("a") as file:
        print(json.dumps({"type": "last-prompt", "lastPrompt": "qqzebra"}), file=file)
    gap = {
        "file": session.path.name,
        "inode": 1,
        "start": start,
        "end": session.path.stat().st_size,
    }
    old = machine.folders if comes_by == "upgrade" else Folders.under(machine.home / "old")
    (gaps := old.opt_outs / "gaps").mkdir(parents=True)
    old.vault.mkdir(exist_ok=True)
    old.format_file.write_text("1\n")
    (gaps / id).write_text("[{" if since == "a damaged note" else json.dumps([gap]))
    os.utime(gaps / id, (time.time(),) * 2)
    content = session.prompt("On").bash("after").path.read_bytes()
    if since == "away":
        session.path.unlink()
    elif since == "rewritten":
        session.path.write_bytes(content := b" " + content)
    machine.run(*(["list"] if comes_by == "upgrade" else ["merge", old.data]))
    session.path.write_bytes(content)
    machine.sync()
    kept = ["before", "not yet copied", "after"] if since == "untouched" else ["before", "after"]
    assert [step.label for step in machine.tools()] == kept
    assert traces_of("qzebra", machine) == []
    assert not (machine.folders.opt_outs / "gaps").exists()
    assert gaps.exists() == (comes_by == "merge")
