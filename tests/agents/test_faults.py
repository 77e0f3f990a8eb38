"""Faults that people met in similar tools. Each folder of `faults/` is a home.

Those that `situations` marks with `RAN` are recordings. The others are model-written.
"""

import json
import os
import re
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from recorder.agents.claude_code import forks
from recorder.model.sessions import Project
from tests.support.claude import Transcript
from tests.support.samples import sample_home
from tests.support.situations import main_file, rewrite, sql

FAULTS = Path(__file__).with_name("faults")
FIX = "Fix the cart total."
RED = {"verdict": "failing", "tests": {"passed": 2, "failed": 1}}
NO_CHANGE = {"files": 0, "added": 0, "removed": 0, "partial": False}
ONE_LINE = {"files": 1, "added": 1, "removed": 1, "partial": False}
UNPLACED = ONE_LINE | {"partial": True}
LISTED = {
    "cline-apply-patch": [{"changes": UNPLACED}],
    "cline-extension-task": [{"project": "shop", "state": "done", "cost_usd": 0.03}],
    "cline-subagent": [RED | {"changes": UNPLACED}],
    "copilot-app-worktree": [{"project": "blog"}, {"project": "shop"}, {"project": "shop"}],
    "copilot-autopilot": [{"state": "done"}],
    "copilot-background-tests": [RED],
    "copilot-resumed-next-day": [{"cost_usd": 0.36}],
    "cursor-subagent": [{"changes": UNPLACED}],
    "kilo-subagent-cost": [{"cost_usd": 0.006}],
    "opencode-2-undo": [{"verdict": None, "changes": NO_CHANGE, "cost_usd": 0.0087}],
    "pi-subagent-run": [RED | {"changes": ONE_LINE, "cost_usd": 0.15}],
    "qwen-archived": [{"title": "Explain the walrus discount."}],
    "advisor-cost": [{"cost_usd": 0.67}],
    "claude-fork-double-count": [{"steps": 1, "cost_usd": 0.09}, {"steps": 2, "cost_usd": 0.135}],
    "codex-attachment-title": [{"title": "Align the checkout button."}],
    "codex-edit-splits-session": [
        {"steps": 2, "agent_session_id": "01a230d5-1280-7a38-8300-09ca614ee4ac"}
    ],
    "codex-fast-cost": [{"cost_usd": 0.2}],
    "codex-goal": [{"title": "Make every walrus test pass"}],
    "daily-cost-midnight": [{"cost_usd": 0.16}],
    "gateway-model-prefix": [{"cost_usd": 0.04}, {"cost_usd": 0.045}],
    "monitor-shown-done": [{"steps": 1}],
    "opencode-channel-db": [{"steps": 5}],
    "plan-title": [{"title": "Round cart totals to cents"}],
    "removed-worktree-project": [{"project": "shop"}, {"project": "shop"}],
    "renamed-sessions": [{"title": "walrus-invoices"}, {"title": "walrus-billing"}],
    "rewind-unmarked": [
        {"tests": {"passed": 3, "failed": 0}, "had_failing_tests": False, "cost_usd": 0.225}
    ],
    "teammate-as-person": [
        {"title": "Set up a team to review the cart."},
        {"title": "Review the cart module for rounding faults."},
    ],
    "two-records-one-line": [{"steps": 1, "tests": {"passed": 0, "failed": 1}}],
    "workflow-agents-misplaced": [{"steps": 3}],
}


def load(machine, case):
    machine.copy_in(FAULTS / case)
    machine.sync()


@pytest.mark.parametrize("case", sorted(folder.name for folder in FAULTS.iterdir()))
def test_the_list_is_right_and_stays_so_from_the_vault_alone(machine, case):
    load(machine, case)
    listed = machine.json("list", "--json")
    assert [{key: row[key] for key in LISTED[case][0]} for row in listed] == LISTED[case]
    assert not machine.told
    for folder in machine.home.glob(".*"):
        shutil.rmtree(folder)
    machine.folders.index_file.unlink()
    machine.sync()
    assert machine.json("list", "--json") == listed


def test_cost_falls_on_the_local_day_of_each_reply(machine):
    load(machine, "daily-cost-midnight")
    days = machine.json("stats", "--json", TZ="Asia/Shanghai")["by_day"]
    assert {d["day"]: d["cost_usd"] for d in days} == {"2026-12-01": 0.04, "2026-12-02": 0.12}


@pytest.mark.parametrize(
    ("case", "found"), [("renamed-sessions", 2), ("codex-goal", 1), ("cursor-subagent", 1)]
)
def test_search_finds_titles_and_goals(machine, case, found):
    load(machine, case)
    assert len(machine.json("search", "walrus", "--json")) == found


def test_a_later_renaming_in_codex_is_taken_in(machine):
    load(machine, "renamed-sessions")
    names = machine.home / ".codex/session_index.jsonl"
    names.write_text(names.read_text() + names.read_text().replace("walrus", "narwhal"))
    machine.sync()
    assert machine.sessions()[0].title == "narwhal-invoices"


def test_a_later_renaming_in_cline_is_taken_in(machine):
    machine.copy_in(sample_home("cline/basic"))
    file = min(machine.home.glob(".cline/**/*.json"))
    about = json.loads(file.read_text())
    for title in ("Walrus", "Narwhal", "Walrus again"):
        file.write_text(json.dumps(about | {"metadata": {"title": title}}))
        machine.sync()
        assert machine.sessions()[0].title == title


def test_a_worktree_that_lay_inside_its_repository_is_the_root_of_its_paths(machine):
    (machine.home / "shop/.git").mkdir(parents=True)
    Transcript(machine, FIX, cwd=machine.home / "shop/.claude/worktrees/x").edit("cart.py")
    machine.sync()
    assert (machine.sessions()[0].project.name, machine.tools()[0].label) == (
        "shop",
        "Edit cart.py",
    )


def test_a_teammates_message_is_not_the_persons_prompt(machine):
    load(machine, "teammate-as-person")
    steps = [step for s in machine.sessions() for step in machine.timeline(s.id)[1]]
    assert [s.label for s in steps if s.kind == "prompt"] == ["Set up a team to review the cart."]


def test_workflow_agents_are_under_the_step_that_started_them(machine):
    load(machine, "workflow-agents-misplaced")
    steps = [(step.label, step.depth) for step in machine.timeline()[1][1:4]]
    assert steps == [("Workflow", 0), ("cat cart.py", 1), ("cat cart.py", 1)]


def test_a_session_that_waits_on_a_monitor_is_waiting(machine):
    machine.copy_in(FAULTS / "monitor-shown-done")
    [file] = machine.claude.glob("projects/*/*.jsonl")
    minute = datetime.fromtimestamp(time.time() - 60, UTC).isoformat()[:16]
    file.write_text(re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d", minute, file.read_text()))
    machine.spool({"session_id": file.stem, "hook_event_name": "Stop"}, pid=os.getpid())
    machine.sync()
    assert machine.json("list", "--json")[0]["state"] == "waiting"


def test_only_the_abandoned_turn_is_marked(machine):
    load(machine, "rewind-unmarked")
    marked = [
        line[10:] for line in machine.run("show", "last").stdout.splitlines() if "rew" in line
    ]
    assert marked == [
        "› Rewrite it with floats.  (turn 2, rewound)",
        "✗ pytest  (rewound, 1 s)",
        "  Done.  (rewound)",
    ]


@pytest.mark.parametrize("starts_again", [False, True])
def test_copilots_totals_fall_on_their_days_whether_they_go_on_or_start_again(
    machine, starts_again
):
    machine.copy_in(FAULTS / "copilot-resumed-next-day")
    if starts_again:
        totals = (
            '"inputTokens":110000,"outputTokens":2000',
            '"inputTokens":15000,"outputTokens":1000',
        )
        rewrite(main_file(machine), lambda text: text.replace(*totals))
    machine.sync()
    days = machine.json("stats", "--json", TZ="UTC")["by_day"]
    assert {day["day"]: day["cost_usd"] for day in days} == {"2026-12-01": 0.3, "2026-12-02": 0.06}


@pytest.mark.parametrize("is_redone", [True, False])
def test_an_undo_in_opencode_lasts_unless_it_is_redone(machine, is_redone):
    load(machine, "opencode-2-undo")
    file = machine.home / ".local/share/opencode/opencode.db"
    if not is_redone:  # The next prompt deletes what was undone.
        sql(file, "DELETE FROM session_message")
    sql(file, "UPDATE session_v2 SET revert = NULL, time_updated = time_updated + 9000")
    machine.sync()
    [session] = machine.sessions()
    assert (session.net.files, session.is_failing) == (int(is_redone), is_redone)


def test_a_fork_is_known_whether_it_comes_before_or_after_its_parent_is_taken_in(machine):
    machine.copy_in(FAULTS / "claude-fork-double-count")
    fork = next(machine.claude.glob("projects/*/30ed*.jsonl"))
    content = fork.read_bytes()
    fork.unlink()
    machine.sync()
    fork.write_bytes(content)
    machine.sync()
    assert machine.json("stats", "--json")["total"]["cost_usd"] == 0.225


def test_the_search_for_forks_lists_a_folder_once_and_not_once_for_each_session(
    machine, monkeypatch
):
    folder = {Transcript(machine, FIX).answer().path.parent for _ in range(20)}.pop()
    os.utime(folder, (1, 1))
    listed, entries = [], forks.entries
    monkeypatch.setattr(forks, "entries", lambda folder: listed.append(folder) or entries(folder))
    assert machine.sync().sessions == 20
    assert listed == [folder]


def test_a_transcript_that_repeats_its_lines_is_as_one_that_does_not(machine):
    session = Transcript(machine, FIX).pytest(2, 1).answer().prompt("Now add a test.").answer()
    machine.sync()
    once = machine.timeline()
    session.path.write_text(session.path.read_text() * 2)
    machine.sync()
    assert machine.timeline() == once
    session.prompt("And a third.").answer()
    machine.sync()
    assert [s.label for s in machine.timeline()[1]][len(once[1]) :] == ["And a third.", "Done."]


GOAL = "<command-name>/goal</command-name><command-args>{}</command-args>"
COMMAND = (
    "<command-message></command-message>"
    "<command-name>/{}</command-name><command-args>{}</command-args>"
)


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["Hi there!", "ok", FIX], FIX),
        ([COMMAND.format("review", "the cart"), FIX], "/review the cart"),
        ([COMMAND.format("init", ""), FIX], FIX),
        ([GOAL.format("clear"), GOAL.format("all tests pass"), FIX], "all tests pass"),
        (["hello"], "hello"),
        (["修复购物车", FIX], "修复购物车"),
    ],
)
def test_the_title_is_the_first_real_request(machine, prompts, title):
    session = Transcript(machine)
    for prompt in prompts:
        session.prompt(prompt).answer()
    machine.sync()
    assert machine.sessions()[0].title == title


def test_the_persons_name_for_a_session_outranks_the_agents(machine):
    session = Transcript(machine, FIX).answer().line("ai-title", aiTitle="Cart totals")
    machine.sync()
    assert machine.sessions()[0].title == "Cart totals"
    session.line("custom-title", customTitle="Mine").line("ai-title", aiTitle="Later")
    machine.sync()
    assert machine.sessions()[0].title == "Mine"


@pytest.mark.parametrize(
    "folder",
    [
        "/w/shop/.claude/worktrees/calm-otter/src",
        "/w/shop/.worktrees/me/fix",
        "/w/shop-worktrees/fix",
        "/h/.codex/worktrees/1a2b/shop",
        "/h/.cursor/worktrees/shop/abc",
        "C:\\w\\shop.worktrees\\fix",
    ],
)
def test_where_a_removed_worktree_lay_names_its_project(machine, folder):
    Transcript(machine, FIX, cwd=folder).answer()
    machine.sync()
    assert machine.sessions()[0].project == Project(folder, "shop", folder)


def test_gemini_clis_sandbox_folder_is_read(machine):
    shutil.copytree(sample_home("gemini-cli/basic") / ".gemini", machine.home / ".cache/.gemini")
    machine.sync()
    assert len(machine.tools()) == 5
