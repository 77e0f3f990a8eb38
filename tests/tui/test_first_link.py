import pytest
from textual.events import Paste

from recorder.system.settings import load_config
from tests.support.claude import red_to_green
from tests.support.window import in_event_loop, sees, until, window


@pytest.fixture(autouse=True)
def session(machine):
    return red_to_green(machine)


@in_event_loop
async def test_with_gh_signed_in_it_is_three_keys_and_then_one(machine, github, session):
    machine.program("gh", f"echo {github.token}")
    async with window(machine, asks_where=True) as pilot:
        await sees(pilot, "Report title: Fix")
        for key, words in ("s", "signed in"), ("enter", "Goes to gist"), ("enter", github.url):
            await pilot.press(key)
            await sees(pilot, words)
        session.prompt("More").bash("make dist").answer()
        await sees(pilot, "make dist")
        await pilot.press("s")
        await until(pilot, lambda: len(github.gists) == 2)


@in_event_loop
async def test_signing_in_happens_in_the_window(machine, openvibe):
    async with window(machine, (80, 24), asks_where=True) as pilot:
        await sees(pilot, "pytest")
        await pilot.press("s")
        await sees(pilot, "needs a GitHub token")
        await pilot.press("k", "k", "enter")
        await sees(pilot, "ov_token")
        await pilot.press(*"wrong", "enter")
        await sees(pilot, "did not accept the token")
        await pilot.press("ctrl+u")
        pilot.app.post_message(Paste(f"ov_token={openvibe.issue()}"))
        await sees(pilot, "•" * 20)
        await pilot.press("enter")
        await sees(pilot, "Goes to 127.0.0.1")
        await pilot.press("enter")
        await until(pilot, lambda: openvibe.reports)
    assert load_config(machine.folders).share.destination == "openvibe"


@in_event_loop
async def test_this_machine_is_a_choice_too_and_escape_is_none(machine):
    async with window(machine, asks_where=True) as pilot:
        await sees(pilot, "Report title: Fix")
        for key, words in ("escape", "Nothing was uploaded"), ("enter", "/s/rps_"):
            await pilot.press("s")
            await sees(pilot, "Where should links go?")
            await pilot.press(key)
            await sees(pilot, words)
    assert load_config(machine.folders).share.destination == "local"


@in_event_loop
async def test_the_review_copies_markdown_and_saves_one_html_file(machine, monkeypatch):
    monkeypatch.setattr("pyperclip.copy", (copied := []).append)
    async with window(machine) as pilot:
        await sees(pilot, "Report title: Fix")
        await pilot.press("S")
        await sees(pilot, "Goes to")
        await pilot.press("m", "h", "h")
        await until(pilot, lambda: copied and len(list(machine.home.glob("stepreel-*.html"))) == 2)
    assert copied == [machine.run("report", "last", "--format", "md").stdout]
    page = machine.run("report", "last", "--format", "html").stdout
    assert min(machine.home.glob("stepreel-*.html")).read_text().strip() == page.strip()
