"""Sharing from the window: one key, the review with its edits, and the list of links."""

import subprocess
import sys
import threading

import httpx
import pytest

from recorder.share.links import all_shares
from tests.support import needs, scene
from tests.support.claude import LONG_AGO, Transcript, red_to_green
from tests.support.servers import html
from tests.support.window import (
    click_on,
    in_event_loop,
    no_longer_sees,
    screen_text,
    sees,
    until,
    window,
)


@pytest.fixture
def outside(machine, openvibe, monkeypatch):
    monkeypatch.setenv("OPENVIBE_TOKEN", openvibe.issue())
    red_to_green(machine)
    return openvibe


@pytest.mark.parametrize("by", ["key", "click"])
@in_event_loop
async def test_one_key_or_click_shares_and_another_takes_it_back(machine, by):
    red_to_green(machine)
    async with window(machine, (80, 24 if by == "key" else 30)) as pilot:
        await sees(pilot, "git commit")
        await (pilot.press("s") if by == "key" else pilot.click("#share"))
        await sees(pilot, "Unlisted. Copied")
        link = pilot.app.clipboard
        assert link in screen_text(pilot.app)
        assert "Fix in shop: cart.py" in httpx.get(link).text
        await pilot.press("u")
        await sees(pilot, "Take this link back?", link)
        await pilot.press("n")
        await no_longer_sees(pilot, "Take this link back?")
        assert httpx.get(link).status_code == 200
        await pilot.press("u")
        await sees(pilot, "Take this link back?")
        await pilot.press("y")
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
        assert all_shares(machine.folders) == []
        await pilot.press("enter")
        await sees(pilot, f"{visibility.capitalize()}. Copied")
    assert all_shares(machine.folders)[0].standing == visibility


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
        await sees(pilot, "Take this link back?", "OpenVibe's staff")
        await pilot.press("y")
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


@in_event_loop
async def test_a_slow_upload_does_not_block_the_screen(machine, outside):
    machine.run("sync")
    answer = threading.Event()
    outside.interfere = lambda request, handle: answer.wait(60) and None
    async with window(machine) as pilot:
        await sees(pilot, "git commit")
        await pilot.press("w")
        await sees(pilot, "Anyone with the link")
        await pilot.press("enter")
        await sees(pilot, "Uploading…")
        await pilot.press("question_mark")
        await sees(pilot, "Next failure")
        await pilot.press("escape")
        answer.set()
        await sees(pilot, "Copied")


@in_event_loop
async def test_edits_are_redacted_and_remembered_and_apply_on_the_command_line(machine):
    scene.discount(machine)
    async with window(machine, (140, 50), is_open=False) as pilot:
        await sees(pilot, "gh pr create")
        await pilot.press("S")
        await sees(pilot, "Goes to")
        await pilot.press(
            "e", *"For a@b.example", "tab", "f7", *"Ours.", "tab", *"ftp://x", "enter"
        )
        await sees(pilot, "must be a plain https")
        await pilot.press("ctrl+u", *"https://a.example/b", "tab", "space", "enter")
        await sees(pilot, "Ours. In the agent's words", "Withheld: e-mail address (1)")
        await pilot.press("o")
        await click_on(pilot, "file  shop/cart.py")
        await click_on(pilot, "ruff check")
        await pilot.press("escape")
        await no_longer_sees(pilot, "cart.py")
        await sees(pilot, "Goes to")
        await click_on(pilot, "Upload  ")
        await sees(pilot, "Copied", "Report title: For [redacted]")
        link = pilot.app.clipboard
    report = machine.json("report", "last")
    assert report["task"]["title"] == "For [redacted]"
    assert report["summary"] == "Ours. In the agent's words: “The pull request is open.”"
    assert "https://a.example/b" in [output["url"] for output in report["outputs"]]
    assert len(report["timeline"]) == 10
    assert not [word for word in ("cart.py", "ruff", "a@b") if word in str(report)]
    assert machine.run("share", "last").stdout.strip() == link


@in_event_loop
async def test_own_words_are_offered_and_go_in_only_with_their_key(machine):
    session = Transcript(machine, "Hi!").answer().prompt("Fix the rounding for\nZorblax. Soon.")
    session.line("ai-title", aiTitle="Round half up").edit("cart.py").answer()
    async with window(machine, (80, 30)) as pilot:
        await sees(pilot, "Report title: Fix in shop")
        await pilot.press("S")
        request = "Title from you: Fix the rounding for Zorblax."
        await sees(pilot, "Goes to", f"[ ] {request}", "[ ] Title from the agent: Round half up")
        for key, title in (
            ("1", "Fix the rounding for Zorblax."),
            ("2", "Round half up"),
            ("2", "Fix in shop: cart.py"),
        ):
            await pilot.press(key)
            await until(pilot, lambda title=title: machine.report().task.title == title)


@in_event_loop
async def test_one_key_opens_a_projects_names_and_is_remembered(machine):
    Transcript(machine, "Go on with it", cwd="/work/zorblax").edit("notes/quux.md").answer()
    async with window(machine, is_open=False) as pilot:
        await sees(pilot, "Report title: Docs: a Markdown file")
        await pilot.press("S")
        await sees(pilot, "Goes to", "May the names of zorblax")
        await pilot.press("n")
        await sees(pilot, "Docs in zorblax: quux.md", "Goes to")
        assert 'open_projects = ["/work/zorblax"]' in machine.folders.config_file.read_text()
        assert machine.report().timeline[0].title == "Edit notes/quux.md"
        await pilot.press("n")
        await no_longer_sees(pilot, "Docs in zorblax")
    assert "zorblax" not in str(machine.report())


@in_event_loop
async def test_a_failing_session_has_no_tick_and_f_finds_it(machine):
    red_to_green(machine, "Mend the cart")
    Transcript(machine, "Break the cart", at=LONG_AGO + 99).pytest(3).edit("a.py").pytest(
        2, 1
    ).answer()
    async with window(machine) as pilot:
        await sees(pilot, "✗ Break the cart", "✗ failing", "tests failing (1 failed, 2 passed)")
        await pilot.press("f")
        await sees(pilot, "✓ Mend the cart")
        await pilot.press("f")
        await no_longer_sees(pilot, "Mend the cart")


@in_event_loop
async def test_strict_is_remembered_and_a_destination_without_a_token_cannot_be_approved(machine):
    red_to_green(machine)
    async with window(machine) as pilot:
        await sees(pilot, "git commit")
        await pilot.press("S")
        await sees(pilot, "Goes to")
        await pilot.press("x", "d")
        await sees(pilot, "stepreel login", "Fix: a file")
        await pilot.press("enter", "escape")
        await sees(pilot, "Report title: Fix: a file")
    assert all_shares(machine.folders) == []
    assert machine.report().task.title == "Fix: a file (+1 −1 lines)"


@in_event_loop
async def test_the_list_of_links_copies_opens_changes_and_takes_back(machine):
    red_to_green(machine)
    machine.sync()
    link = machine.run("share", "last").stdout.strip()
    async with window(machine) as pilot:
        await pilot.press("L")
        await sees(pilot, link)
        await pilot.press("c")
        await until(pilot, lambda: pilot.app.clipboard == link)
        await pilot.press("o")
        await sees(pilot, f"Opened {link}")
        assert (machine.home / "opened").read_text().strip() == link
        for answer, standing in ("No, leave", "unlisted"), ("Yes, make", "public"):
            await pilot.press("v")
            await click_on(pilot, "search engines")
            await click_on(pilot, answer)
            await sees(pilot, f"host · {standing}")
        await pilot.press("u")
        await sees(pilot, "Take this link back?")
        await pilot.press("enter")
        await sees(pilot, "Deleted from")
    assert httpx.get(link).status_code == 404


@in_event_loop
async def test_four_keys_send_a_colleague_the_session_whose_tests_broke(machine, outside):
    make = [sys.executable, needs.shared("tools/make_history.py"), "--megabytes", "12", "big"]
    subprocess.run(make, check=True)
    (machine.claude / "projects").rename(machine.home / "small")
    (machine.home / "big" / ".claude" / "projects").rename(machine.claude / "projects")
    machine.sync()
    [broke, *_] = [session for session in machine.sessions() if session.totals.tests_failed]
    async with window(machine) as pilot:
        await sees(pilot, "Report title")
        await pilot.press("f", "g")
        await sees(pilot, f"${broke.totals.priced_usd:.2f} at list price")
        await pilot.press("w")
        await sees(pilot, "Anyone with the link")
        await pilot.press("enter")
        await sees(pilot, "Copied")
        [share] = all_shares(machine.folders)
        assert (share.session, share.url) == (broke.id, pilot.app.clipboard)


@pytest.mark.parametrize("asks_where", [False, True])
@pytest.mark.parametrize(
    ("keys", "title"), [("", "Fix: a Python file"), ("n", "Fix in shop: cart.py")]
)
@in_event_loop
async def test_the_first_share_of_a_project_asks_about_its_names(machine, asks_where, keys, title):
    red_to_green(machine)
    async with window(machine, (80, 24), asks_where=asks_where, is_open=False) as pilot:
        await sees(pilot, "git commit")
        for answer, result in (["escape"], "Nothing was uploaded"), ([*keys, "enter"], "Copied"):
            await pilot.press("s")
            await sees(pilot, "May the names of shop", "Fix in shop: cart.py", "kept out")
            assert ("This machine only" in screen_text(pilot.app)) == asks_where
            assert all_shares(machine.folders) == []
            await pilot.press(*answer)
            await sees(pilot, result)
        link = pilot.app.clipboard
        assert f">{title}" in httpx.get(link).text
        Transcript(machine, "More", at=LONG_AGO + 99).edit("till.py").answer()
        machine.sync()
        await sees(pilot, "2 sessions")
        await pilot.press("g", "s")
        await until(pilot, lambda: pilot.app.clipboard != link)


@in_event_loop
async def test_the_review_of_a_first_share_asks_about_names_too(machine, outside):
    machine.configure('[share]\ndestination = "openvibe"')
    async with window(machine, is_open=False) as pilot:
        await sees(pilot, "git commit")
        await pilot.press("s")
        await sees(pilot, "Goes to", "May the names of shop")
        await pilot.press("enter")
        await sees(pilot, "Copied")
        await pilot.press("S")
        await sees(pilot, "Goes to", "Title from you")
        assert "May the names" not in screen_text(pilot.app)
    assert "cart" not in str(outside.reports)


@in_event_loop
async def test_a_low_window_has_rows_about_sharing_only_once_there_is_a_share(machine):
    red_to_green(machine)
    async with window(machine, (80, 24)) as pilot:
        await sees(pilot, "pytest")
        assert "Report title" not in screen_text(pilot.app)
        assert not pilot.app.screen.query_one("ShareBar").display
        await pilot.press("s")
        await sees(pilot, "http://127.0.0.1")
