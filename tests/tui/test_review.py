"""The review in the window."""

import pytest

from tests.app.test_review import on, skips
from tests.support.editing import git, repository
from tests.support.window import in_event_loop, no_longer_sees, screen_text, sees, until, window
from tests.timeline.test_findings import CART, FIX, GREEN, TESTS


@pytest.fixture
def shop(machine, tmp_path):
    folder = repository(tmp_path / "shop", {"cart.py": CART, "test_cart.py": TESTS})
    git(folder, "checkout", "-qb", "fix")
    on(machine, folder, "An earlier fix", ago=9000).swap(*FIX).bash(*GREEN).answer()
    skips(machine, folder)
    return folder


async def at_step(pilot, label):
    await no_longer_sees(pilot, "Review: ")
    timeline = pilot.app._main.query_one("#timeline")
    await until(pilot, lambda: timeline.selected.label.startswith(label))


@in_event_loop
async def test_a_finding_leads_to_its_hunk_or_its_step(machine, shop):
    async with window(machine) as pilot:
        await sees(pilot, "⚑4 ✗1")
        await pilot.press("r")
        await sees(pilot, "4 findings to read", "1 test was skipped to get here")
        await pilot.press("j", "enter")
        await sees(pilot, "Changes: ", "+@pytest.mark.skip")
        await pilot.press("enter")
        await at_step(pilot, "Edit test_cart.py")
        await pilot.press("r")
        await sees(pilot, "4 findings to read")
        await pilot.press("j", "j", "j", "enter")
        await at_step(pilot, "git commit")


@in_event_loop
async def test_a_tick_lasts_until_the_files_diff_changes(machine, shop):
    async with window(machine, (120, 50)) as pilot:
        await sees(pilot, "⚑4")
        await pilot.press("r")
        await sees(pilot, "[ ] test_cart.py", "0 read")
        await pilot.press("G", "space")
        await sees(pilot, "[x] test_cart.py", "1 read")
        await pilot.press("b")
        await sees(pilot, "shop ⎇ fix · 2 sessions", "[ ] cart.py", "[x] test_cart.py")
    on(machine, shop, "One more", ago=60).swap("test_cart.py", "== 1\n", "== 2\n").answer()
    machine.sync()
    async with window(machine, (120, 50)) as pilot:
        await sees(pilot, "One more")
        await pilot.press("r", "b")
        await sees(pilot, "3 sessions", "[ ] test_cart.py")


@in_event_loop
async def test_one_key_copies_the_text_for_a_pull_request(machine, shop):
    async with window(machine) as pilot:
        await sees(pilot, "⚑4")
        await pilot.press("r")
        await sees(pilot, "4 findings to read")
        await pilot.press("c")
        await sees(pilot, "redacted text for a pull request")
        assert pilot.app.clipboard == machine.run("review", "last", "--format", "md").stdout


@in_event_loop
async def test_the_sessions_can_be_filtered_by_verdict(machine, shop):
    async with window(machine) as pilot:
        await sees(pilot, "2 sessions")
        await pilot.press("V")
        await sees(pilot, "Filter by verdict")
        await pilot.press("j", "j", "j", "enter")
        await sees(pilot, "1 hidden", "An earlier fix")
        await no_longer_sees(pilot, "Globex")
        assert "passing" in screen_text(pilot.app)
