"""Live steps during the import of a long session."""

import sys
import time

import pytest

from recorder.app.control import forget
from recorder.index.database import delete_index
from recorder.index.sessions import with_steps
from recorder.ingest.history import import_history
from recorder.ingest.loop import IngestLoop
from recorder.vault.labels import SessionRef, ref_of
from tests.support.claude import Transcript, red_to_green

STEPS = 30


@pytest.fixture
def long(machine):
    """Three batches. The first step's output is in a side file, which is copied after them."""
    session = Transcript(machine, "Long")
    spilled = session.path.with_suffix("") / "tool-results" / "out.txt"
    spilled.parent.mkdir(parents=True)
    spilled.write_text("3 passed in 0.1s")
    session.bash("pytest", "<persisted-output>", details={"persistedOutputPath": str(spilled)})
    for number in range(1, STEPS):
        session.prompt(f"Turn {number}").bash("cat log", "x" * 100_000)
    return session.answer()


def steps_at_each_pause(machine):
    with machine.archive() as archive, archive.writing():
        ingest, seen = IngestLoop(archive), []
        [source] = ingest.finder.all_sources()
        for _ in ingest.take(source):
            session = archive.index.session(ref_of(source).id)
            seen.append(session.totals.tool_calls if session else 0)
        assert ingest.finder.failures == 0
        return seen, with_steps(archive.index, ref_of(source).id)


def a_hook_waits(machine):
    payload = {"session_id": "live", "hook_event_name": "UserPromptSubmit", "prompt": "Now"}
    machine.spool(payload, at=time.time())


def test_indexing_pauses_after_each_batch_only_while_a_hook_waits(machine, long):
    seen, undisturbed = steps_at_each_pause(machine)
    assert not any(seen)
    assert undisturbed[1][1].tests.passed == 3

    delete_index(machine.folders.index_file)
    a_hook_waits(machine)
    seen, paused = steps_at_each_pause(machine)
    assert 0 < seen[0] < seen[1] < STEPS
    assert paused == undisturbed


def test_an_import_that_ends_in_a_pause_is_finished_by_the_next_sync(machine, long):
    a_hook_waits(machine)
    with machine.archive() as archive, archive.writing():
        ingest = IngestLoop(archive)
        for _ in ingest.take(next(ingest.finder.all_sources())):
            if archive.index.sessions():
                break
        assert archive.index.sessions()[0].totals.tool_calls < STEPS
    long.path.unlink()
    machine.sync()
    assert len(machine.tools(long.id)) == STEPS


def test_a_session_that_is_read_again_never_shows_fewer_steps(machine, long):
    machine.sync()
    (long.path.with_suffix("") / "tool-results" / "out.txt").write_text("4 passed in 0.1s")
    a_hook_waits(machine)
    seen, (_, steps) = steps_at_each_pause(machine)
    assert set(seen) <= {STEPS}
    assert steps[1].tests.passed == 4


def test_a_hook_that_comes_during_a_long_import_goes_first(machine, long):
    with machine.archive() as archive:
        ingest, seen = IngestLoop(archive), []

        def job():
            for _ in ingest.take(next(ingest.finder.all_sources())):
                seen.append([session.title for session in archive.index.sessions()])
                a_hook_waits(machine)
                yield

        ingest.run([job()])
    assert seen[:2] == [[], ["Now"]]
    assert len(machine.tools(long.id)) == STEPS


def test_a_backlog_that_is_cut_short_is_finished_by_the_next_command(machine, monkeypatch):
    session = Transcript(machine)
    machine.sync()
    for number in range(450):
        machine.spool(session.hook("PreToolUse", tool_name="Read", tool_use_id=f"c{number}"))
    with monkeypatch.context() as patched:
        patched.setattr(IngestLoop, "reindex", lambda *_, **__: sys.exit())
        with pytest.raises(SystemExit):
            machine.sync()
    assert len(list(machine.folders.spool.iterdir())) == 1
    [listed] = machine.json("list", "--json")
    assert listed["steps"] == 450
    with machine.archive() as archive:
        assert sum(bool(r.data) for _, r in archive.recording(listed["id"]).records()) == 450


def test_a_session_that_is_forgotten_during_an_import_stays_out(machine):
    ids = {SessionRef("claude-code", red_to_green(machine).id).id for _ in range(3)}
    gone = []

    def advance(progress):
        if progress.copied == 1 and not gone:
            gone.extend(id for id in ids if (machine.folders.vault / id).exists())
            forget(archive, gone[0])

    with machine.archive() as archive:
        import_history(archive, advance)
    assert {session.id for session in machine.sessions()} == ids - set(gone)
