"""search and stats."""

import re
import time
from itertools import product

import pytest

from recorder.index.search import search
from recorder.index.sessions import detail_of
from tests.support.claude import LONG_AGO, Transcript, red_to_green
from tests.support.machine import SCRIPTS


@pytest.mark.parametrize(
    ("query", "parts"),
    [
        ("LEDGER", ["prompt"]),
        ("--frozen", ["input"]),
        ("reconcil", ["answer"]),
        ("concile", ["answer"]),
        ("KeyError 'sku'", ["output"]),
        ('"error: no"', []),
        ('"no such"', ["output"]),
        ("such no", ["output"]),
        ("折扣", ["output"]),
        ("扣折", []),
        ("ÉCOLE", ["answer"]),
        ("=>", ["diff"]),
        ("ledger frozen", []),
        ("AND OR NOT *", []),
    ],
)
def test_a_query_finds_the_steps_that_have_all_of_it(machine, query, parts):
    session = Transcript(machine, "Mend the ledger")
    session.bash("uv sync --frozen", "\x1b[31mKeyError\x1b[0m: 'sku', no such 请修复折扣吧")
    session.tool("Edit", {"file_path": "a"}, details={"structuredPatch": [{"lines": ["+a => b"]}]})
    session.answer("Reconciled, for the école.")
    machine.sync()
    with machine.archive() as archive:
        assert [hit.part for hit in search(archive.index, query, each=9)] == parts


def test_search_prints_sessions_newest_first_with_the_matching_words(machine):
    for number in range(2):
        Transcript(machine, f"Task {number}", at=LONG_AGO + number * 99).bash("ls", "a -needle b")
    machine.sync()
    found = machine.json("search", "--json", "-needle")
    assert [(s["title"], s["matches"][0]["text"]) for s in found] == [
        ("Task 1", "a -needle b"),
        ("Task 0", "a -needle b"),
    ]
    assert machine.json("search", "needle", "--json")[0]["matches"][0]["text"] == "a -needle b"
    assert machine.json("search", "--json", "nothing") == []


def test_search_prints_a_screenful_and_says_when_there_is_more(machine):
    for number in range(22):
        session = Transcript(machine, f"Task {number}.", at=LONG_AGO + number * 99)
        session.bash("ls", "needle").bash("ls", "x " * 20_000).bash("ls", "needle too")
    machine.sync()
    for options, sessions in (
        ([], 20),
        (["--limit=2"], 2),
        (["--limit=22"], 22),
        (["--limit=0"], 22),
    ):
        done = machine.run("search", "needle", "--matches=2", *options)
        assert re.findall(r"Task (\d+)", done.stdout) == [str(21 - n) for n in range(sessions)]
        assert done.stdout.count("needle") == 2 * sessions
        assert ("`--limit 0`" in done.stderr) == (sessions < 22)
    assert len(machine.json("search", "needle", "--json")) == 22
    assert len(machine.json("search", "needle", "--json", "--limit=3")) == 3


def test_a_search_with_nothing_new_loads_no_slow_library(machine):
    red_to_green(machine, "needle")
    machine.run("install", "claude-code")
    machine.sync()
    machine.launcher = f"{SCRIPTS}/stepreel"
    loaded = machine.run("search", "needle", PYTHONVERBOSE="1").stderr
    modules = set(re.findall(r"^import '([\w.]+)'", loaded, re.MULTILINE))
    assert "recorder.index.database" in modules
    assert modules & {"filelock", "genai_prices", "httpx", "keyring", "textual"} == set()


def test_what_a_hook_and_the_transcript_both_say_is_found_once(machine):
    session = Transcript(machine, "Go", at=time.time()).bash("grep needle").answer("A needle.")
    use = {"tool_name": "Bash", "tool_input": {"command": "grep needle"}}
    machine.spool(session.hook("PreToolUse", tool_use_id=session.call_id, **use))
    machine.spool(session.hook("Stop", last_assistant_message="A needle."))
    machine.sync()
    [found] = machine.json("search", "--json", "--matches", "9", "needle")
    assert sorted(match["in"] for match in found["matches"]) == ["answer", "input"]


def test_stats_split_a_session_by_its_turns_days_and_say_what_is_unpriced(machine):
    red_to_green(machine).wait(86400).prompt("More").answer()
    Transcript(machine, "Go", cwd="/work/blog", model="home-made").answer()
    machine.sync()
    stats = machine.json("stats", "--json")
    assert [(row["day"], row["sessions"], row["priced_usd"]) for row in stats["by_day"]] == [
        ("2026-11-03", 1, 0.0045),
        ("2026-11-02", 2, 0.027),
    ]
    costs = [(row["model"], row["cost_usd"]) for row in stats["by_model"]]
    assert costs == [("claude-sonnet-4-6", 0.0315), ("home-made", None)]
    assert [row["worked_seconds"] for row in stats["by_project"]] == [12, 1]
    assert machine.json("stats", "--json")["total"]["cost_usd"] is None
    assert machine.json("stats", "--json", "--project", "shop")["total"]["cost_usd"] == 0.0315


@pytest.mark.parametrize("is_listed", [False, True])
def test_part_of_an_identifier_is_found_before_and_after_the_words_are_listed(machine, is_listed):
    Transcript(machine, "Old").read("a.ts", "class ReviewTokenStore {}")
    Transcript(machine, "Other").read("a.ts", "view tok")
    machine.sync()
    if is_listed:
        with machine.archive() as archive:
            archive.index.texts.list_words()
            assert len(archive.index.texts.candidates(["viewtok"])) == 1
    Transcript(machine, "New", at=time.time() - 9999).answer("PreviewTokenStore")
    machine.sync()
    for words in "TokenStore", "viewtok":
        assert [one["title"] for one in machine.json("search", "--json", words)] == ["New", "Old"]
    assert machine.json("search", "--json", "wt") == []


def test_any_stretch_of_a_line_is_found(machine):
    line = 'slog.Int("top-level", cmd.Flags().facade_id) // é'
    Transcript(machine, "Go").read("a.go", line)
    machine.sync()
    with machine.archive() as archive:
        archive.index.texts.list_words()
        for start, length in product(range(len(line)), (3, 4, 6, 11)):
            if len(part := line[start : start + length].strip()) >= 3 and '"' not in part:
                assert list(search(archive.index, f'"{part}"', each=1)), part


def test_a_session_that_changed_a_file_comes_first_and_filters_apply(machine):
    Transcript(machine, "Changed").edit("src/Cart.py")
    Transcript(machine, "Mentions", at=time.time() - 9999, cwd="/work/blog").read("cart.py")
    machine.sync()

    def titles(*words):
        return [one["title"] for one in machine.json("search", "--json", *words)]

    assert titles("cart.py") == titles("cart") == ["Changed", "Mentions"]
    assert titles("cart", "--project", "blog") == titles("cart", "--since", "1d") == ["Mentions"]
    assert titles("cart", "--file", "Cart.py") == ["Changed"]


def test_a_text_of_many_blocks_is_whole_in_its_step_and_found_once(machine):
    output = "".join(f"line {number} of the log\n" for number in range(150_000))
    Transcript(machine, "Go").bash("pytest", f"{output}1 failed, 2 passed in 0.1s", exit_code=1)
    machine.sync()
    session, [step] = machine.sessions()[0], machine.tools()
    with machine.archive() as archive:
        assert output in detail_of(archive.index, session.id, step)["output"]
        for words in '"line 99999 of"', "log":
            assert len(list(search(archive.index, words, each=999))) == 1
    assert step.tests.failed == 1
