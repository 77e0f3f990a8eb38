import asyncio
import functools
import os
import time

import httpx
import pytest

from recorder.actions import sharing
from recorder.share import destinations
from tests.support.claude import LONG_AGO, Transcript, red_to_green
from tests.support.servers import html
from tui.app import Stepreel
from tui.widgets.session_list import SessionList
from tui.widgets.timeline import Timeline


def in_event_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def sees(pilot, words):
    deadline = time.monotonic() + 60
    while words not in screen_text(pilot.app):
        assert time.monotonic() < deadline, screen_text(pilot.app)
        await pilot.pause(0.03)


def window(machine, size=(120, 30)):
    return Stepreel(machine.folders).run_test(size=size)


@pytest.fixture
def outside(machine, openvibe, monkeypatch):
    monkeypatch.setitem(destinations.ADDRESSES, "openvibe", openvibe.url)
    monkeypatch.setenv("OPENVIBE_TOKEN", openvibe.issue())
    red_to_green(machine)
    return openvibe


@in_event_loop
async def test_history_comes_in_and_steps_appear_as_their_hooks_fire(machine):
    machine.run("install")
    session = red_to_green(machine)
    async with window(machine) as pilot:
        await sees(pilot, "1 failed, 2 passed")
        await sees(pilot, "Report title: Fix the discount.")
        session.turn = "next"
        use = {"tool_name": "Bash", "tool_input": {"command": "make all"}}
        pid = {"CLAUDE_PID": str(os.getpid())}
        machine.fire(session.hook("UserPromptSubmit", prompt="Build it"), **pid)
        machine.fire(session.hook("PreToolUse", tool_use_id="a", **use), **pid)
        await sees(pilot, "▶ make all")
        machine.fire(session.hook("PermissionRequest", **use), **pid)
        await sees(pilot, "! needs you")
        machine.fire(session.hook("PostToolUse", tool_use_id="a", **use), **pid)
        await sees(pilot, "✓ make all")


@in_event_loop
async def test_an_agent_without_hooks_is_followed_from_its_files(machine):
    async with window(machine) as pilot:
        await sees(pilot, "No sessions yet")
        await pilot.press("s", "S", "u", "j")
        session = Transcript(machine, "Go", at=time.time())
        await sees(pilot, "› Go")
        session.bash("[/b] [red \x1b]0;x\x07 ls")
        await sees(pilot, "✓ [/b] [red ls")


@in_event_loop
async def test_the_selection_stays_on_its_session_when_the_list_is_sorted_again(machine):
    sessions = [red_to_green(machine, f"Task {n}", at=LONG_AGO - 999 * n) for n in range(3)]
    machine.sync()
    async with window(machine) as pilot:
        await sees(pilot, "› Task 0")
        await pilot.press("down")
        await sees(pilot, "› Task 1")
        sessions[2].wait(9999).prompt("Again").answer()
        listed = pilot.app.screen.query_one(SessionList)
        while listed.sessions[0].title != "Task 2":
            await sees(pilot, "› Task 1")
            await pilot.pause(0.03)
        assert (listed.selected.title, listed.cursor) == ("Task 1", 2)
        await pilot.click(SessionList, offset=(4, 1))
        await sees(pilot, "› Again")


@in_event_loop
async def test_the_timeline_follows_the_end_until_the_person_moves(machine):
    session = Transcript(machine, "Go")
    for number in range(60):
        session.bash(f"step {number}")
    async with window(machine, (80, 24)) as pilot:
        await sees(pilot, "step 59")
        session.bash("step 60")
        await sees(pilot, "step 60")
        await pilot.press("right", "home")
        session.bash("step 61")
        await sees(pilot, "62 steps")
        assert pilot.app.screen.query_one(Timeline).scroll_y == 0
        await pilot.press("end")
        session.bash("step 62")
        await sees(pilot, "step 62")


@pytest.mark.parametrize("by", ["key", "click"])
@in_event_loop
async def test_one_key_or_click_shares_and_another_takes_it_back(machine, by):
    red_to_green(machine)
    async with window(machine, (80, 24)) as pilot:
        await sees(pilot, "git commit")
        await (pilot.press("s") if by == "key" else pilot.click("#share"))
        await sees(pilot, "Unlisted. Copied")
        link = pilot.app.clipboard
        assert link in screen_text(pilot.app)
        assert "Fix the discount." in httpx.get(link).text
        await pilot.press("u")
        await sees(pilot, "Deleted")
        assert httpx.get(link).status_code == 404


@pytest.mark.parametrize(
    ("keys", "visibility"), [("", "unlisted"), ("v", "public"), ("vv", "private")]
)
@in_event_loop
async def test_review_shows_the_report_first_and_offers_each_visibility(machine, keys, visibility):
    red_to_green(machine)
    async with window(machine, (120, 150)) as pilot:
        await sees(pilot, "git commit")
        await pilot.press("S")
        await sees(pilot, '"source": "node"')
        for key in keys:
            await pilot.press(key)
        await sees(pilot, f'"visibility": "{visibility}"')
        assert sharing.all_shares(machine.folders) == []
        await pilot.press("enter")
        await sees(pilot, f"{visibility.capitalize()}. Copied")
    assert sharing.all_shares(machine.folders)[0].standing == visibility


@in_event_loop
async def test_the_first_share_to_an_outside_host_is_shown_and_later_ones_are_one_key(
    machine, outside
):
    machine.configure('[share]\ndestination = "openvibe"')
    async with window(machine) as pilot:
        await sees(pilot, "git commit")
        for key, result in (("escape", "Nothing was uploaded"), ("enter", "Copied")):
            await pilot.press("s")
            await sees(pilot, f"Goes to {outside.url.removeprefix('http://')}.")
            assert outside.requests == []
            await pilot.press(key)
            await sees(pilot, result)
        await pilot.press("u")
        await sees(pilot, "Made private")
        await pilot.press("s")
        await sees(pilot, "Copied")
    assert [report["audience"] for report in outside.reports.values()] == ["private", "link"]


@in_event_loop
async def test_a_failed_upload_says_why_and_the_window_sends_it_later(machine, outside):
    outside.fail("POST", html(503))
    async with window(machine) as pilot:
        await sees(pilot, "git commit")
        await pilot.press("w")
        await sees(pilot, "Anyone with the link")
        await pilot.press("enter")
        await sees(pilot, "server error (HTTP 503)")
        outside.interfere = None
        await sees(pilot, "Shared as unlisted")
    assert len(outside.reports) == 1
