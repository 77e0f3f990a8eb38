"""Live steps during the import of a long session."""

import time

import pytest

from recorder.actions.sessions import with_steps
from recorder.capture.intake import Intake
from recorder.capture.sources import address_of_source
from recorder.store.index import delete_index
from tests.support.claude import Transcript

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
        intake, seen = Intake(archive), []
        [source] = intake.all_sources()

        def between():
            session = archive.index.session(address_of_source(source).id)
            seen.append(session.totals.tool_calls if session else 0)

        intake.take(source, between)
        assert intake.failures == 0
        return seen, with_steps(archive, address_of_source(source).id)


def a_hook_waits(machine):
    payload = {"session_id": "live", "hook_event_name": "UserPromptSubmit", "prompt": "Now"}
    machine.spool(payload, at=time.time())


def test_indexing_pauses_after_each_batch_only_while_a_hook_waits(machine, long):
    seen, undisturbed = steps_at_each_pause(machine)
    assert not any(seen)
    assert undisturbed[1][1].tests.passed == 3

    delete_index(machine.folders.index)
    a_hook_waits(machine)
    seen, paused = steps_at_each_pause(machine)
    assert 0 < seen[0] < seen[1] < STEPS
    assert paused == undisturbed


def test_an_import_that_ends_in_a_pause_is_finished_by_the_next_sync(machine, long):
    a_hook_waits(machine)
    with machine.archive() as archive, archive.writing():
        intake = Intake(archive)

        def between():
            if archive.index.sessions():
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            intake.take(next(intake.all_sources()), between)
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
