"""Codex, Gemini CLI and OpenCode against what happened in the recorded and public samples."""

import json
import random
from datetime import datetime

import pytest

from recorder.model import End, Status, Usage
from tests.support.needs import shared

SCENARIOS = {
    "codex": "api-error basic basic-direct compressed fork interrupt legacy-0.130 legacy-0.45 "
    "long-command parallel subagent tui-denied",
    "gemini-cli": "api-error basic interrupt legacy-0.27 legacy-upgraded subagent tool-errors "
    "tui-denied",
    "opencode": "api-error basic denied legacy-1.1 subagent",
}
ALL = [f"{agent}/{name}" for agent, names in SCENARIOS.items() for name in names.split()]
HOOKED = [name for name in ALL if not name.startswith("opencode") and "0.45" not in name]
STATUS = {"ok": "done", "failed": "failed", "denied": "stopped", "interrupted": "stopped"}
ENDS = {
    "completed": End.ANSWERED,
    "api_error": End.API_ERROR,
    "interrupted": End.INTERRUPTED,
    "permission_denied": End.DENIED,
}
# A refusal is more exact than "interrupted", and Gemini CLI records neither errors nor SIGINT.
OTHER_ENDS = {
    "codex/tui-denied": End.DENIED,
    "gemini-cli/tui-denied": End.DENIED,
    "gemini-cli/api-error": End.DIED,
    "gemini-cli/interrupt": End.DIED,
}
# It ran on 2026-08-17 at $5, $0.50 and $30. The label has the prices that began on 2026-08-21.
DATED_COSTS = {"01a011e2-21e4-71f2-a354-0495db06869c": (11716 * 5 + 11008 * 0.5 + 177 * 30) / 1e6}


def truth_of(name):
    return json.loads((shared(f"samples/recorded/{name}") / "truth.json").read_text())


def hooks_of(name):
    """Codex's payloads have no time, so each gets that of the line that it is about."""
    folder = shared(f"samples/recorded/{name}")
    lines = [line for file in folder.rglob("rollout-*.jsonl") for line in file.open()]
    at = min(map(time_of, lines), default=1798218178.0)
    for payload in (folder / "hooks.jsonl").read_bytes().splitlines():
        fields = json.loads(payload)
        mark = fields.get("tool_use_id") or fields.get("turn_id") or fields["session_id"]
        times = [time_of(line) for line in lines if mark in line] or [at]
        is_late = fields["hook_event_name"] in ("PostToolUse", "Stop", "Interrupt", "SessionEnd")
        at = max(at + 0.0001, max(times) if is_late else min(times) - 0.01)
        yield payload, at


def time_of(line):
    return datetime.fromisoformat(json.loads(line)["timestamp"]).timestamp()


def timelines(machine):
    ids = [session.id for session in sorted(machine.sessions(), key=lambda s: s.started_at)]
    return [machine.timeline(id) for id in ids]


def check(machine, name):
    truth, found = truth_of(name), timelines(machine)
    steps = [step for _, own in found for step in own]
    calls = sorted((step for step in steps if step.kind == "tool"), key=lambda step: step.at)
    expected = [(STATUS[c["outcome"]], c["by"] != "main") for c in truth["tool_calls"]]
    if name == "gemini-cli/tool-errors":  # A background command's exit is recorded nowhere.
        expected[-1] = "done", False
    assert [(call.status, bool(call.depth)) for call in calls] == expected
    tests = [{"passed": c.tests.passed, "failed": c.tests.failed} for c in calls if c.tests]
    assert tests == truth["test_runs"]
    assert [step.label for step in steps if step.kind == "prompt"] == truth["prompts"]
    used = sum((usage for session, _ in found for _, usage in session.totals.usage), Usage())
    tokens = truth["tokens_recoverable_from_transcript"]
    output = tokens["output"] + (tokens["reasoning"] if name.startswith("gemini") else 0)
    assert used == Usage(tokens["input"] - tokens["cached"], output, tokens["cached"])
    last = found[-1][0]
    assert last.end is OTHER_ENDS.get(name, ENDS[truth["ended"]])
    assert (last.project.name, last.state.is_open) == ("shop", False)
    assert not machine.told


@pytest.mark.parametrize("name", ALL)
def test_the_files_alone_give_what_happened(machine, name):
    machine.copy_in(shared(f"samples/recorded/{name}/home"))
    machine.sync()
    check(machine, name)


@pytest.mark.parametrize("name", HOOKED)
def test_hooks_change_nothing_that_the_files_say(machine, name):
    machine.sync()
    for payload, at in hooks_of(name):
        machine.spool(payload, at, agent=name.partition("/")[0])
    machine.sync()
    from_hooks = [step for _, steps in timelines(machine) for step in steps if step.kind == "tool"]
    started = [json.loads(payload)["hook_event_name"] for payload, _ in hooks_of(name)]
    assert len(from_hooks) == started.count("PreToolUse") + started.count("BeforeTool")
    machine.copy_in(shared(f"samples/recorded/{name}/home"))
    machine.sync()
    check(machine, name)


@pytest.mark.parametrize("name", [name for name in HOOKED if "compressed" not in name])
def test_a_file_cut_at_any_byte_and_continued_reads_like_a_whole_one(machine, name):
    home, chance = shared(f"samples/recorded/{name}/home"), random.Random(name)
    machine.copy_in(home)
    files = {machine.home / f.relative_to(home): f.read_bytes() for f in home.rglob("*.json*")}
    for path in files:
        path.write_bytes(b"")
    for share in [*sorted(chance.random() for _ in range(6)), 1]:
        for path, content in files.items():
            with path.open("ab") as file:
                file.write(content[file.tell() : round(len(content) * share)])
        machine.sync()
    machine.told.clear()
    check(machine, name)
    grown = timelines(machine)
    machine.folders.index.unlink()
    machine.sync()
    assert timelines(machine) == grown


def test_the_same_work_gives_the_same_report_whichever_agent_did_it(machine):
    for name in ("claude-code/a-basic", "codex/basic", "gemini-cli/basic", "opencode/basic"):
        machine.copy_in(shared(f"samples/recorded/{name}/home"))
    machine.sync()
    reports = [machine.report(session.id) for session in machine.sessions()]
    assert len(reports) == 4
    for report in reports:
        # One recording keeps the file in a package.
        assert [(s.title.replace("shop/", ""), s.status, s.detail) for s in report.timeline] == [
            ("Read cart.py", "passed", None),
            ("Run pytest", "failed", "exit 1"),
            ("Edit cart.py", "passed", "+1 −1 lines"),
            ("Run pytest", "passed", "tests green again"),
            ("Commit with git", "passed", None),
        ]
        assert report.outcome == "done"
        assert report.cost_usd > 0


def test_the_public_sessions_agree_with_their_labels(machine):
    machine.copy_in(shared("samples/public/home"))
    machine.sync()
    for expected in json.loads(shared("samples/public/expected.json").read_text()):
        if expected["agent"] != "claude-code":
            session, _ = machine.timeline(expected["session_id"])
            totals, last = session.totals, expected["last_tests"]
            assert (totals.tool_calls, totals.test_runs, sorted(totals.models)) == (
                expected["tool_calls"],
                expected["test_runs"],
                expected["models"],
            ), expected["session_id"]
            assert totals.tests_failed == expected["had_failing_tests"]
            assert (totals.tests and (totals.tests.passed, totals.tests.failed)) == (
                last and (last["passed"], last["failed"])
            )
            cost = DATED_COSTS.get(expected["session_id"], expected["cost_usd_ccusage"])
            assert totals.priced_usd == pytest.approx(cost), session.id
            assert session.state is not Status.RUNNING
