"""What the inbox and its commands say of sessions that need the person."""

import time

import pytest

from recorder.app.inbox import Group, Inbox, group_of
from recorder.index.sessions import detail_of
from recorder.timeline.endings import closing_question
from tests.support.claude import Transcript
from tests.support.git import git

EDIT = {"file_path": "/work/shop/cart.py", "old_string": "a = 1", "new_string": "a = 2"}


def just_now(machine, prompt="Go", **options):
    return Transcript(machine, prompt, at=time.time() - 60, **options)


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("It is fixed. Shall I **push** it?", "Shall I push it?"),
        ("Which rate applies?\n\n1. The net one\n2. The gross one", "Which rate applies?"),
        ("Shall I go on? It takes an hour. Then we are done.", "Shall I go on?"),
        ("Shall I run this?\n\n```\nmake clean\n```", "Shall I run this?"),
        ("Which one?\n\n1. A\n   It is quick.\n2. B\n   It is safe.", "Which one?"),
        ("(Want me to push?)", "(Want me to push?)"),
        ("Please confirm that I may drop it.", "Please confirm that I may drop it."),
        ("## What was wrong?\n- the rate\n- the tax", ""),
        ("The pattern is now `a?`", ""),
        ("Why did it fail? The rate was wrong.", ""),
        ("Why?\n\nThe rate was wrong.\n- a.py\n- b.py", ""),
        ("Done. Is there anything else?", ""),
    ],
)
def test_an_answer_ends_on_a_question_or_not(answer, question):
    assert closing_question(answer) == question


def test_a_question_needs_an_answer_until_it_gets_one(machine):
    session = just_now(machine).answer("Two rates exist. Which one applies?")
    machine.sync()
    [asking] = machine.sessions()
    assert (asking.question, group_of(asking, ())) == ("Which one applies?", Group.ASKS)
    assert "? asks you" in machine.run("list").stdout
    session.prompt("The net one.").answer()
    machine.sync()
    assert group_of(machine.sessions()[0], ()) is Group.EARLIER


@pytest.mark.parametrize(
    ("said", "limit"),
    [
        ("You've hit your limit · resets 9pm (Europe/Madrid)", {"resets": "9pm (Europe/Madrid)"}),
        (
            "You've hit your usage limit. Upgrade, or try again at 6:04 AM.",
            {"resets": "at 6:04 AM"},
        ),
        ("You've hit your monthly spend limit · raise it in the settings", {"resets": None}),
        ("API Error: 500", None),
    ],
)
def test_a_usage_limit_is_told_with_its_reset(machine, said, limit):
    just_now(machine).reply({"type": "text", "text": said}, isApiErrorMessage=True)
    machine.sync()
    assert machine.json("list", "--json")[0]["usage_limit"] == limit


def test_a_request_to_edit_shows_its_change_and_a_denial_ends_it(machine):
    session = just_now(machine).call("Edit", EDIT)
    machine.spool(
        session.hook("PermissionRequest", tool_name="Edit", tool_input=EDIT), session.at + 1
    )
    machine.sync()
    assert machine.json("status", "--json")["needs_you"] == 1
    with machine.archive() as archive:
        detail = detail_of(archive.index, machine.sessions()[0].id, machine.tools()[0])
    assert detail == {"diff": "@@\n-a = 1\n+a = 2"}
    session.wait(20).result("The user doesn't want to proceed with this tool use.", error=True)
    assert machine.json("status", "--json")["needs_you"] == 0
    assert machine.json("stats", "--json")["total"]["waited_seconds"] == 21


@pytest.mark.parametrize(
    ("folder", "file", "is_clash"),
    [
        ("/work/shop", "cart.py", True),
        ("/work/shop", "tax.py", False),
        ("/work/fix", "cart.py", False),
    ],
)
def test_two_running_sessions_that_change_one_file_are_warned_of(machine, folder, file, is_clash):
    first = just_now(machine).edit("cart.py")
    just_now(machine, cwd=folder).edit(file)
    machine.sync()
    with machine.archive() as archive:
        inbox = Inbox(archive.index, machine.folders.seen)
        inbox.update(None)
        assert ("cart.py" in inbox.clash) == is_clash
        first.answer()
        machine.sync()
        inbox.update(None)
        assert inbox.clash == ""


def test_search_ranks_titles_then_requests_then_the_rest(machine):
    titled = Transcript(machine, "Fix the walrus.").answer()
    Transcript(machine, "Fix the cart.", at=titled.at + 99).answer().prompt(
        "And the walrus."
    ).answer()
    Transcript(machine, "Look at it.", at=titled.at + 999).bash("ls", "walrus.py").answer()
    machine.sync()
    titles = [row["title"] for row in machine.json("search", "walrus", "--json")]
    assert titles == ["Fix the walrus.", "Fix the cart.", "Look at it."]


def test_a_part_of_a_very_long_identifier_is_found(machine):
    Transcript(machine, "Go").bash("ls", "Abstract" * 20 + "WalrusFactory").answer()
    machine.sync()
    with machine.archive() as archive:
        archive.index.texts.list_words()
    assert len(machine.json("search", "walrusfactory", "--json")) == 1


def test_the_whole_conversation_is_printed(machine):
    long = "A long line. " * 60 + "\n\n- The end."
    Transcript(machine, "Explain it.").bash("ls").answer(long)
    machine.sync()
    said = machine.run("show", "last", "--conversation").stdout
    assert said.index("## You") < said.index("    ✓ ls") < said.index(long)


def test_blame_takes_a_range_and_falls_back_on_git(machine):
    (shop := machine.home / "shop").mkdir()
    lines = ["import math", "walrus_rate = compute_walrus_rate(region, season)"]
    (shop / "cart.py").write_text(f"{lines[0]}\n")
    git(shop, "init")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Start the cart")
    (shop / "cart.py").write_text("\n".join([*lines, ""]))
    just_now(machine, cwd=str(shop)).edit("cart.py", "", lines[1]).answer()
    machine.sync()
    assert len(machine.json("blame", "cart.py:1-2", "--json", cwd=shop)) == 1
    assert "Start the cart" in machine.run("blame", "cart.py:1", cwd=shop).stdout
    assert len(machine.json("blame", "cart.py:2-9", "--json", cwd=shop)) == 1
    assert "2 lines" in machine.run("blame", "cart.py:3-9", cwd=shop, ok=False).stderr
    assert "range" in machine.run("blame", "cart.py:2-1", cwd=shop, ok=False).stderr


def test_the_digest_has_one_line_for_each_piece_of_work(machine):
    Transcript(machine, "Fix the cart.").edit("cart.py").answer().prompt("Add the tax.").answer()
    machine.sync()
    assert [line[:16] for line in machine.run("digest").stdout.splitlines() if "- " in line] == [
        "- Fix the cart. "
    ]
    assert "Add the tax." in machine.run("digest", "--full").stdout
