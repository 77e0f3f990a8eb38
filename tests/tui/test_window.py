"""The sessions and the timeline."""

import os
import time

from recorder.system.settings import load_config
from tests.support import scene
from tests.support.claude import LONG_AGO, Transcript, red_to_green
from tests.support.window import (
    click_on,
    in_event_loop,
    no_longer_sees,
    screen_text,
    sees,
    until,
    window,
)
from tui.widgets.session_list import SessionList
from tui.widgets.shape_strip import ShapeStrip
from tui.widgets.timeline import Timeline

STEP = '{"at": "2026-11-01T10:00:00Z", "title": "Build", "status": "passed"}'


@in_event_loop
async def test_history_comes_in_and_steps_appear_as_their_hooks_fire(machine):
    session = red_to_green(machine)
    async with window(machine) as pilot:
        await sees(pilot, "1 failed, 2 passed")
        await sees(pilot, "Report title: Fix in shop: cart.py")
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
    async with window(machine, first_run=True) as pilot:
        await sees(pilot, "No sessions yet")
        await pilot.press(*"sSujnct", "space", "enter")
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


@in_event_loop
async def test_filters_combine_and_say_how_many_are_hidden(machine):
    red_to_green(machine, "Old and red")
    red_to_green(machine, "New and red", cwd="/work/[b]log", at=time.time() - 99)
    Transcript(machine, "New and green", at=time.time() - 999).pytest(3).answer()
    machine.run("record", "--session", "Nightly", stdin=STEP)
    async with window(machine) as pilot:
        listed = pilot.app.screen.query_one(SessionList)
        await sees(pilot, "4 sessions")
        for keys, titles in (
            ("f", ["New and red", "Old and red"]),
            ("d j j enter", ["New and red"]),
            ("f f", ["New and red", "New and green"]),
            ("escape a G enter", ["Nightly"]),
            ("f", []),
            ("escape p j enter", ["New and green", "Old and red"]),
        ):
            await pilot.press(*keys.split())
            await sees(pilot, f"{4 - len(titles)} hidden", "No session fits" * (not titles))
            assert [session.title for session in listed.sessions] == titles
        await pilot.press("escape")
        await click_on(pilot, "project")
        await click_on(pilot, "[b]log   ")
        await sees(pilot, "3 hidden", "› New and red")


@in_event_loop
async def test_keys_jump_to_failures_test_runs_and_turns_and_subagents_fold(machine):
    scene.discount(machine)
    async with window(machine) as pilot:
        await sees(pilot, "Read shop/invoice.py", "▇")
        timeline = pilot.app.screen.query_one(Timeline)
        rows = []
        for key in "n", "t", "t", "T", "right_square_bracket", "left_square_bracket":
            await pilot.press(key)
            rows.append(timeline.cursor)
        assert rows == [3, 8, 3, 8, 10, 0]
        await pilot.press("n", "j", "j", "space")
        await sees(pilot, "▸ ✓ Task Find other rounding", "2 steps")
        assert "invoice" not in screen_text(pilot.app)
        await click_on(pilot, "▸")
        await sees(pilot, "Read shop/invoice.py")
        await pilot.click(ShapeStrip, offset=(1 + screen_strip(pilot).index("▅"), 0))
        assert timeline.selected.tests.passed == 48


def screen_strip(pilot):
    return pilot.app.screen.query_one(ShapeStrip).render().plain


@in_event_loop
async def test_the_running_step_has_a_clock_that_ticks(machine):
    Transcript(machine, "Go", at=time.time() - 20).call("Bash", {"command": "make"})
    async with window(machine) as pilot:
        await sees(pilot, "▶ make", "› Go")
        [line] = [line for line in screen_text(pilot.app).splitlines() if "▶ make" in line[45:]]
        await no_longer_sees(pilot, line[50:])
        await sees(pilot, "▶ make")


@in_event_loop
async def test_a_key_copies_the_resume_command(machine):
    session = red_to_green(machine, cwd="/work/my shop")
    async with window(machine) as pilot:
        await sees(pilot, "git commit")
        await pilot.press("c")
        await sees(pilot, "Copied")
        assert pilot.app.clipboard == f"cd '/work/my shop' && claude --resume {session.id}"


@in_event_loop
async def test_the_palette_runs_commands_and_its_theme_is_remembered(machine):
    machine.configure("# Mine\n")
    async with window(machine) as pilot:
        for typed, shown, then in (
            ("show the keys", "Key: ?", "Next failure"),
            ("theme", "Choose a theme", "dracula"),
        ):
            await pilot.press("escape", "ctrl+p", *typed)
            await sees(pilot, shown)
            await no_longer_sees(pilot, "Clear the filters")
            await pilot.press("enter")
            await sees(pilot, then)
        await click_on(pilot, "dracula")
        await until(pilot, lambda: load_config(machine.folders).window.theme == "dracula")
    async with window(machine) as pilot:
        assert pilot.app.theme == "dracula"
    assert machine.folders.config_file.read_text().startswith("# Mine")


@in_event_loop
async def test_the_first_run_names_the_file_and_one_key_hooks_it(machine):
    red_to_green(machine)
    async with window(machine, first_run=True) as pilot:
        await sees(pilot, "Found Claude Code. 1 past session", "~/.claude/settings.json")
        assert not machine.settings.exists()
        await pilot.press("i")
        await sees(pilot, "Claude Code is hooked")
        assert "stepreel-hook" in machine.hook_command("Stop")
        assert "Welcome" not in screen_text(pilot.app)


@in_event_loop
async def test_an_offer_that_was_declined_is_shown_again_before_anything_is_changed(machine):
    async with window(machine, first_run=True) as pilot:
        await click_on(pilot, "Do not ask again")
        await until(pilot, lambda: not load_config(machine.folders).window.offer_hooks)
        await no_longer_sees(pilot, "Welcome")
        await pilot.press("i")
        await sees(pilot, "~/.claude/settings.json")
        assert not machine.settings.exists()


@in_event_loop
async def test_a_pause_and_a_forget_elsewhere_show_at_once(machine):
    red_to_green(machine)
    async with window(machine) as pilot:
        await sees(pilot, "git commit")
        machine.run("pause")
        await sees(pilot, "Recording is paused")
        machine.run("forget", "last", "--yes")
        await sees(pilot, "No sessions yet")
        assert "git commit" not in screen_text(pilot.app)


@in_event_loop
async def test_stats_are_grouped_four_ways_and_follow_the_filter(machine):
    red_to_green(machine)
    Transcript(machine, "Go", cwd="/work/blog", at=LONG_AGO - 86400).answer()
    async with window(machine) as pilot:
        await sees(pilot, "2 sessions")
        await pilot.press("dollar_sign")
        await sees(pilot, "2 sessions · worked 12 s · $0.03", "2026-11-01  ━", "█")
        for words in "blog  ━", "Claude Code  ━", "claude-sonnet-4-6  ━":
            await pilot.press("right")
            await sees(pilot, words)
        await click_on(pilot, "○\u00a0time")
        await sees(pilot, "11 s ┤")
        await pilot.press("escape", "f", "dollar_sign")
        await sees(pilot, "1 session · worked 11 s", "only: failed")


@in_event_loop
async def test_it_says_that_recording_is_broken_and_offers_to_restore(machine):
    session = red_to_green(machine)
    machine.run("install")
    session.path.unlink()
    (machine.folders.data / "stepreel-hook.sh").unlink()
    async with window(machine) as pilot:
        await sees(pilot, "Recording is broken", "Fix the discount")
        await pilot.press("c")
        await sees(pilot, "Its files are gone", "stepreel restore")
