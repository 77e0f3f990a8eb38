"""The whole road, with no tool but Python and a shell. The workflow runs it on three systems."""

import httpx

from tests.support.claude import red_to_green
from tests.support.machine import wait_until
from tests.support.window import in_event_loop, sees, window


@in_event_loop
async def test_a_hooked_session_is_recorded_shown_shared_and_forgotten(machine):
    machine.run("install", "claude-code")
    session = red_to_green(machine)
    done = machine.fire(session.hook("Stop"))
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    wait_until(machine.sessions)
    async with window(machine) as pilot:
        await sees(pilot, "1 failed, 2 passed", "Report title: Fix in shop: cart.py")
    link = machine.run("share", "last").stdout.strip()
    assert "Tests went from 1 failing to 3 passing" in httpx.get(link).text
    machine.run("unshare", link)
    machine.run("serve", "--stop")
    machine.run("forget", "last", "--yes")
    machine.run("uninstall")
    assert (machine.sessions(), machine.settings.exists()) == ([], False)
