"""A session at its usage limit says so, and goes to another agent."""

import time

from tests.support.claude import Transcript
from tests.support.window import in_event_loop, sees, window


@in_event_loop
async def test_a_session_at_its_limit_is_handed_to_an_installed_agent(machine):
    session = Transcript(machine, "Fix the cart.", at=time.time() - 60).edit("cart.py")
    session.reply(
        {"type": "text", "text": "You've hit your limit · resets 9pm"}, isApiErrorMessage=True
    )
    machine.program("codex", "")
    async with window(machine) as pilot:
        await sees(pilot, "Usage limit, resets 9pm. H hands it")
        await pilot.press("H")
        await sees(pilot, "Hand it to", "Codex")
        await pilot.press("G", "enter")
        await sees(pilot, "> Fix the cart.")
        await pilot.press("escape")
        await sees(pilot, "Hand it to")
        await pilot.press("enter")
        await sees(pilot, "stepreel brief")
        assert pilot.app.clipboard.startswith('cd /work/shop/ && codex "$(stepreel brief ')
