"""Published sessions, against their model-made labels."""

import json
import time

import pytest

from recorder.model.steps import Status
from tests.support.needs import shared

# It ran on 2026-08-17 at $5, $0.50 and $30. The label has the prices that began on 2026-08-21.
DATED_COSTS = {"01a011e2-21e4-71f2-a354-0495db06869c": (11716 * 5 + 11008 * 0.5 + 177 * 30) / 1e6}


def test_claude_codes_sessions_agree_with_their_labels(machine):
    machine.copy_in(shared("samples/public/home"))
    machine.sync()
    labels = json.loads(shared("samples/public/expected.json").read_text())
    for label in (label for label in labels if label["agent"] == "claude-code"):
        session, steps = machine.timeline(label["session_id"])
        totals, counts = session.totals, [step.tests for step in steps if step.tests]
        assert session.ended_at < time.time()
        assert totals.priced_usd == pytest.approx(label["cost_usd_ccusage"], abs=1e-6), label
        assert {
            "tool_calls": totals.tool_calls,
            "models": sorted(totals.models),
            "test_runs": totals.test_runs,
            "had_failing_tests": totals.tests_failed,
            "last_tests": {"passed": counts[-1].passed, "failed": counts[-1].failed}
            if counts
            else None,
        }.items() <= label.items()


def test_the_other_agents_sessions_agree_with_their_labels(machine):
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
