"""The conversation, the diff, folding, and moving through a step's detail."""

import pytest

from recorder.model.reasons import Reason
from tests.support.claude import Transcript, red_to_green
from tests.support.editing import Editor, repository
from tests.support.live import Live
from tests.support.window import (
    click_on,
    in_event_loop,
    no_longer_sees,
    screen_text,
    sees,
    until,
    window,
)

NUMBERS = "".join(f"line {number}\n" for number in range(60))


@pytest.fixture
def copied(monkeypatch):
    texts = []
    monkeypatch.setattr("pyperclip.copy", texts.append)
    return texts


@in_event_loop
async def test_the_conversation_has_whole_texts_with_the_steps_folded_and_follows(machine, copied):
    session = Transcript(machine, "First line\nsecond line").read("cart.py").pytest(2, 1)
    session.answer("# Result\n\n" + "Words. " * 60 + "**The end.**")
    async with window(machine) as pilot:
        await sees(pilot, "First line")
        await pilot.press("v")
        await sees(
            pilot, "┃ second line", "Words. The", "end.", "▸ 2 steps: read 1, test 1  ✗ 1 failed"
        )
        assert "pytest" not in screen_text(pilot.app)
        await click_on(pilot, "2 steps:")
        await sees(pilot, "✗ pytest -q")
        await pilot.press("G")
        for turn in range(20):
            session.prompt(f"Question {turn}").answer(f"Answer {turn}.")
        await sees(pilot, "Answer 19.")
        await pilot.press("c", "g", "right_square_bracket")
        await sees(pilot, "Question 0")
        await until(pilot, lambda: copied == ["Answer 19."])
        assert "second line" not in "\n".join(screen_text(pilot.app).splitlines()[1:])


@in_event_loop
async def test_nothing_in_an_answer_acts(machine):
    hostile = "[@click=app.quit]x[/] <script>a</script> \x1b]8;;http://a\x07 &#8238;&#27;[2J"
    Transcript(machine, "Go").answer(f"{hostile} [here](http://example.com/x) ![alt](file:///y)")
    async with window(machine) as pilot:
        await sees(pilot, "Report title")
        await pilot.press("v")
        await sees(pilot, "[@click=app.quit]x[/] <script>a</script>", "here (http://example.com/x)")
        segments = [
            s for strip in pilot.app.screen._compositor.render_strips()[1:-2] for s in strip
        ]
        assert all(segment.text.isprintable() for segment in segments)
        assert not any(s.style and (s.style.link or "@click" in s.style.meta) for s in segments)


@in_event_loop
async def test_the_diff_is_live_by_turn_and_leads_to_the_step_and_the_editor(machine, monkeypatch):
    monkeypatch.setenv("EDITOR", f"{machine.program('edit', 'echo $* >~/edited')} --wait")
    shop = repository(machine.home / "shop", {"a.txt": NUMBERS})
    session = Editor(machine, shop, ago=60).swap("a.txt", "line 30\n", "thirty\n").answer()
    async with window(machine, (120, 40)) as pilot:
        await sees(pilot, "1 file +1 −1")
        await pilot.press("D")
        await sees(pilot, "-line 30", "31 +thirty", "the whole session")
        session.prompt("Add one").write("b.py", "x = '[b]\x1b'\n").answer()
        await sees(pilot, r"+x = '[b]\x1b'", "2 files changed (+2 −1 lines)")
        await pilot.press("left_square_bracket")
        await sees(pilot, "turn 2 of 2 › Add one", "1 file changed")
        await pilot.press("left_square_bracket")
        await sees(pilot, "turn 1 of 2", "+thirty")
        await pilot.press("g", "n", "e")
        assert (machine.home / "edited").read_text() == f"--wait +31 {shop}/a.txt\n"
        await pilot.press("enter")
        await sees(pilot, "Report title")
        await until(
            pilot, lambda: pilot.app.screen.query_one("#timeline").selected.label == "Edit a.txt"
        )


@in_event_loop
async def test_turns_fold_and_the_timeline_can_have_the_whole_width(machine):
    red_to_green(machine).prompt("Once more").bash("make dist").answer()
    async with window(machine, (80, 24)) as pilot:
        await sees(pilot, "make dist")
        await pilot.press("z")
        await no_longer_sees(pilot, "Earlier")
        await pilot.press("G", "space")
        await no_longer_sees(pilot, "make dist")
        await pilot.press("minus")
        await no_longer_sees(pilot, "pytest -q")
        await pilot.press("n")
        await sees(pilot, "pytest -q", "1 step")
        await pilot.press("h")
        await sees(pilot, "Earlier")


@in_event_loop
async def test_a_steps_detail_goes_on_to_the_next_and_copies_its_parts(machine, copied):
    Transcript(machine, "Go").bash("ls one", "first").bash("ls two", "second")
    async with window(machine) as pilot:
        await sees(pilot, "ls two")
        await pilot.press("enter")
        await sees(pilot, "second")
        await pilot.press("p")
        await sees(pilot, "first")
        for key, expected in ("y", ["ls one"]), ("o", ["ls one", "first"]):
            await pilot.press(key)
            await until(pilot, lambda expected=expected: copied == expected)
        await pilot.press("escape")
        await until(
            pilot, lambda: pilot.app._main.query_one("#timeline").selected.label == "ls one"
        )


@in_event_loop
async def test_search_takes_qualifiers_and_a_cost_leads_to_its_sessions(machine):
    for name, branch, replies in ("shop", "fix", 1), ("shop", "main", 3), ("blog", "fix", 2):
        session = Transcript(machine, f"In {name} on {branch}", cwd=f"/work/{name}")
        session.extra = {"gitBranch": branch}
        for _ in range(replies):
            session.edit(f"{name}.py")
        session.answer("A ReviewTokenStore")
    async with window(machine) as pilot:
        await sees(pilot, "3 sessions")
        await pilot.press("slash", *"viewtok branch:fix")
        await sees(pilot, "2 matches")
        await pilot.press(*" project:sh")
        await sees(pilot, "1 match ", "In shop on fix")
        await pilot.press("ctrl+u", *"file:blog.py", "enter")
        await sees(pilot, "untested  In blog on fix")
        await pilot.press("dollar_sign")
        await sees(pilot, "2026-11-02")
        await pilot.press("enter")
        await sees(pilot, "the dearest first")
        await pilot.press("enter")
        await sees(pilot, "untested  In shop on main")


@in_event_loop
async def test_the_diff_says_why_it_is_partial_and_undoes_a_file_after_asking(machine):
    shop = repository(machine.home / "shop", {"a.txt": NUMBERS})
    Live(machine, shop).turn("sed -i 's/line 30/thirty/' a.txt", "echo A=1 | tee z.env")
    async with window(machine, (120, 40)) as pilot:
        await sees(pilot, "2 files")
        await pilot.press("D")
        await sees(pilot, "+thirty")
        await pilot.press("U")
        await sees(pilot, "z.env:")
        await pilot.press("u")
        await sees(pilot, "in 1 file?", "change  a.txt")
        assert "thirty" in (shop / "a.txt").read_text()
        await pilot.press("down", "enter")
        await sees(pilot, "--restore 1")
        assert (shop / "a.txt").read_text() == NUMBERS
        await pilot.press("G")
        await sees(pilot, f"This file: {Reason.SECRET.words}")
