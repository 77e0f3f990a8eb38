"""A session that needs the person."""

import subprocess
import time

import pytest

from tests.support.claude import Transcript, red_to_green
from tests.support.machine import wait_until
from tests.support.window import in_event_loop, no_longer_sees, screen_text, sees, until, window
from tui.app import Stepreel
from tui.widgets.session_list import SessionList

USE = {"tool_name": "Bash", "tool_input": {"command": "make secret-plans"}}


@pytest.fixture
def bells(monkeypatch):
    rung = []
    monkeypatch.setattr(Stepreel, "bell", lambda app: rung.append(app))
    return rung


@pytest.fixture
def desktop(machine):
    machine.program("notify-send", 'echo "$@" >>"$HOME/desktop"')
    file = machine.home / "desktop"
    file.touch()
    return lambda: file.read_text().splitlines()


@pytest.fixture
def agent():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def ask(machine, agent):
    session = Transcript(machine, "Private words", at=time.time() - 30)
    machine.spool(session.hook("PreToolUse", tool_use_id="a", **USE), pid=agent.pid)
    machine.spool(session.hook("PermissionRequest", **USE), pid=agent.pid)
    return session


@pytest.mark.parametrize("cleared_by", ["approval", "escape", "death"])
@in_event_loop
async def test_a_permission_comes_first_rings_once_and_clears(
    machine, agent, bells, desktop, cleared_by
):
    red_to_green(machine, "Newer", at=time.time() + 3600)
    machine.sync()
    async with window(machine) as pilot:
        await until(pilot, lambda: bells)  # That one has finished.
        session = ask(machine, agent)
        await sees(pilot, "Claude Code needs your permission")
        listed = pilot.app.screen.query_one(SessionList)
        await until(pilot, lambda: listed.sessions[0].title == "Private words")
        if cleared_by == "approval":
            machine.spool(session.hook("PostToolUse", tool_use_id="a", **USE), pid=agent.pid)
        elif cleared_by == "escape":
            session.at = time.time()
            session.user("[Request interrupted by user for tool use]", promptId=session.turn)
        else:
            agent.kill()
        await until(pilot, lambda: not pilot.app.screen.query_one(SessionList).sessions[0].asks)
        await pilot.pause()
        assert "Claude Code needs your permission" not in [
            t.title for t in pilot.app._notifications
        ]
        await no_longer_sees(pilot, "permission")
    assert (len(bells), desktop()) == (2, [])


@in_event_loop
async def test_a_question_and_a_finish_are_told_apart_and_the_desktop_gets_no_content(
    machine, bells, desktop
):
    machine.configure("[window]\ndesktop_notifications = true\nbell = false")
    red_to_green(machine, "History")
    async with window(machine) as pilot:
        await sees(pilot, "History")
        session = Transcript(machine, "Private words", at=time.time())
        session.call("AskUserQuestion", {"questions": [{"question": "Which?"}]})
        await sees(pilot, "Claude Code has a question")
        session.result("This").answer()
        await sees(pilot, "Claude Code has finished")
        await until(pilot, lambda: len(desktop()) == 2)
        assert "has a question" not in screen_text(pilot.app)
    said = [line.removeprefix("--app-name=stepreel -- stepreel ") for line in desktop()]
    assert (said, bells) == (["Claude Code has a question", "Claude Code has finished"], [])


def test_watch_notifies_without_a_window(machine, agent, desktop):
    with machine.start("watch") as watch:
        ask(machine, agent)
        assert wait_until(desktop)[0].endswith("Claude Code needs your permission")
        watch.terminate()
        assert "Private" not in watch.stderr.read()
