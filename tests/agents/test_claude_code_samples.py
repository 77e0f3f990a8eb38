"""What only Claude Code's recorded sessions show."""

import pytest

from tests.support.samples import Sample


def load(machine, name, *, files=True, hooks=False):
    sample = Sample(f"claude-code/{name}")
    if files:
        machine.copy_in(sample.home)
    machine.sync()
    if hooks:
        sample.spool(machine)
        machine.sync()
    return [machine.timeline(s.id) for s in sorted(machine.sessions(), key=lambda s: s.started_at)]


@pytest.mark.parametrize(
    ("name", "dollars"),
    [
        ("a-basic", [0.14122425]),
        ("b-parallel-subagent", [0.21189825]),
        ("d1-resume-fork", [0.1216476, 0.1308435 - 0.1216476]),
        ("e-api-error", [0.095484, 0, 0]),
    ],
)
def test_cost_is_the_programs_own_figure(machine, name, dollars):
    timelines = load(machine, name)
    assert [session.totals.priced_usd for session, _ in timelines] == pytest.approx(dollars)


def test_a_fork_without_its_parent_still_counts_only_its_own_work(machine):
    machine.copy_in(Sample("claude-code/d1-resume-fork").home)
    next(machine.claude.rglob("a3268203-*.jsonl")).unlink()
    report = machine.report()
    assert (report.cost_usd, report.timeline, report.worked_seconds) == (0.0092, [], 0)
    assert machine.own_words().request == "Try another approach."
    assert [step.kind for step in machine.timeline()[1]] == ["inherited", "prompt", "message"]


@pytest.mark.parametrize(("files", "hooks"), [(True, False), (True, True), (False, True)])
def test_denial_and_escape_are_told_apart_and_waiting_is_not_work(machine, files, hooks):
    [(session, steps)] = load(machine, "c-permissions-interrupt", files=files, hooks=hooks)
    tools = [step for step in steps if step.action]
    assert [step.action.stopped for step in tools] == [None, "denied", "interrupted"]
    assert tools[0].seconds < 1  # It was approved after 8 s.
    assert 1 < session.totals.worked_seconds < 7
