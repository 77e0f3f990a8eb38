"""Many processes at once."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from recorder.vault.labels import HookLabel
from tests.support.claude import Transcript
from tests.support.machine import wait_until
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

HOOKS = int(os.environ.get("STEPREEL_TESTS_HOOKS", 2000))
EACH = HOOKS // 4 - 1


def test_16_hooks_at_once_beside_two_syncs_and_a_window_lose_and_double_nothing(machine):
    machine.run("install")
    terminal = Terminal(machine)
    terminal.run()
    terminal.sees("No sessions")
    sessions = [Transcript(machine, f"Task {number}") for number in range(4)]
    calls = [
        session.hook("PostToolUse", tool_name="Read", tool_use_id=f"call-{number}")
        for number in range(EACH)
        for session in sessions
    ]
    with ThreadPoolExecutor(16) as pool:
        fired = pool.map(machine.fire, [*calls, *(session.hook("Stop") for session in sessions)])
        while next(fired, None):
            syncs = [machine.start("sync") for _ in range(2)]
            assert [sync.wait() for sync in syncs] == [0, 0]
            for _ in zip(range(500), fired, strict=False):
                pass
    terminal.sees(f"{EACH:,} steps")
    wait_until(lambda: not machine.processes("catch_up"))
    assert [session.totals.tool_calls for session in machine.sessions()] == [EACH] * 4
    with machine.archive() as archive:
        records = (r for s in machine.sessions() for r in archive.recording(s.id).records())
        payloads = [record.data for label, record in records if isinstance(label, HookLabel)]
    assert len(payloads) == len(set(payloads)) == HOOKS
    assert not machine.folders.log.exists()


def test_catch_ups_do_not_wait_for_one_another(machine):
    machine.run("install")
    session = Transcript(machine, "Go")
    with FileLock(machine.folders.lock("catch-up")):
        for _ in range(6):
            machine.fire(session.hook("Stop"))
        wait_until(lambda: not machine.processes("catch_up"))
        assert len(list(machine.folders.spool.iterdir())) == 6
