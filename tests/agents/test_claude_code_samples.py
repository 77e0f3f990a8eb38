"""The recorded and the public sessions, against what is known to have happened in them."""

import json
import shutil
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict

from recorder import model
from recorder.capture.archive import Archive
from recorder.capture.history import import_history
from recorder.store.index import delete_index
from tests.support.claude import SCENARIOS, Scenario
from tests.support.machine import Machine
from tests.support.needs import shared

STATUS = {
    "ok": "done",
    "error": "failed",
    "denied": "stopped",
    "approved,": "stopped",
    "never": "stopped",
}
ENDINGS = {"e-api-error": "failed", "f-kill9": "stopped"}
GONE = 999_999_999


def load(machine, scenario, sources):
    if sources != "hooks":
        machine.copy_in(scenario.home)
    for payload, at in scenario.hooks if sources != "transcript" else ():
        machine.spool(payload, None if sources == "both, replayed later" else at, GONE)
    machine.sync()
    ids = scenario.truth["session_ids"]
    assert sorted(session.agent_session_id for session in machine.sessions()) == sorted(ids)
    return [machine.timeline(id) for id in ids]


def steps_of(timelines, kind):
    return [step for _, steps in timelines for step in steps if step.kind == kind]


@pytest.mark.parametrize("sources", ["transcript", "both", "both, replayed later", "hooks"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_recorded_scenario_agrees_with_its_truth(machine, name, sources):
    scenario = Scenario(name)
    truth, timelines = scenario.truth, load(machine, scenario, sources)

    expected = [
        (call["id"], STATUS[call["outcome"].split()[0].rstrip(":")], int(call["by"] == "subagent"))
        for call in truth["tool_calls"]
    ]
    tools = steps_of(timelines, "tool")
    found = [(step.key, step.status, step.depth) for step in tools]
    # Hooks of parallel calls arrive in any order.
    assert sorted(found) == sorted(expected) if sources == "hooks" else found == expected
    assert sorted(step.label for step in steps_of(timelines, "prompt")) == sorted(truth["prompts"])
    runs = [model.Tests(run["passed"], run["failed"]) for run in truth["tests"]]
    assert [step.tests for step in tools if step.tests] == runs
    if sources == "hooks":
        return

    assert {session.state for session, _ in timelines} == {ENDINGS.get(name, "done")}
    assert all(session.totals.worked_seconds < 10 for session, _ in timelines)
    usage = {}
    for session, _ in timelines:
        for name, used in session.totals.usage:
            usage[name] = usage.get(name, model.Usage()) + used
    assert usage == {
        name: model.Usage(**{kind: n for kind, n in served.items() if kind != "requests"})
        for name, served in truth["tokens_by_model"]["conversation"].items()
    }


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
    timelines = load(machine, Scenario(name), "transcript")
    assert [session.totals.priced_usd for session, _ in timelines] == pytest.approx(dollars)


def test_a_fork_without_its_parent_still_counts_only_its_own_work(machine):
    scenario = Scenario("d1-resume-fork")
    machine.copy_in(scenario.home)
    next(machine.claude.rglob(f"{scenario.truth['session_ids'][0]}.jsonl")).unlink()
    report = machine.report()
    assert (report.cost_usd, report.timeline, report.worked_seconds) == (0.0092, [], 0)
    assert machine.own_words().request == "Try another approach."
    assert [step.kind for step in machine.timeline()[1]] == ["inherited", "prompt", "message"]


@pytest.mark.parametrize("sources", ["transcript", "both", "hooks"])
def test_denial_and_escape_are_told_apart_and_waiting_is_not_work(machine, sources):
    [(session, steps)] = load(machine, Scenario("c-permissions-interrupt"), sources)
    tools = [step for step in steps if step.action]
    assert [step.action.stopped for step in tools] == [None, "denied", "interrupted"]
    assert tools[0].seconds < 1  # It was approved after 8 s.
    assert 1 < session.totals.worked_seconds < 7


@pytest.mark.parametrize("name", SCENARIOS)
@settings(max_examples=12)
@given(random=st.randoms(use_true_random=False))
def test_any_interleaving_chunking_or_repeat_equals_a_rebuild(name, random):
    scenario = Scenario(name)
    files = {
        path.relative_to(scenario.home): path.read_bytes()
        for path in sorted(scenario.home.rglob("*"))
        if path.is_file()
    }
    with tempfile.TemporaryDirectory() as folder:
        whole, pieces = Machine(Path(folder, "whole")), Machine(Path(folder, "pieces"))
        for machine in (whole, pieces):
            machine.folders.data.mkdir()
        whole.copy_in(scenario.home)
        for payload, at in scenario.hooks:
            whole.spool(payload, at)

        hooks = scenario.hooks + random.sample(scenario.hooks, 3)
        random.shuffle(hooks)
        queues = [[("hook", hook) for hook in hooks]]
        for path, data in files.items():
            cuts = [0, *sorted(random.sample(range(len(data)), 5)), len(data)]
            queues.append([(path, data[a:b]) for a, b in pairwise(cuts)])
        while queues := [queue for queue in queues if queue]:
            path, piece = random.choice(queues).pop(0)
            if path == "hook":
                pieces.spool(*piece)
            else:
                (pieces.home / path).parent.mkdir(parents=True, exist_ok=True)
                with (pieces.home / path).open("ab") as file:
                    file.write(piece)
            if random.random() < 0.3:
                _synced(pieces)
        live = _synced(pieces)
        assert live == _synced(whole)
        delete_index(pieces.folders.index)
        shutil.rmtree(pieces.claude)
        assert live == _synced(pieces)


def _synced(machine):
    archive = Archive(machine.folders, machine.told.append, {"claude-code": [machine.claude]})
    assert import_history(archive, lambda done, total: None).failures == 0
    sessions = {s.id: (s, archive.index.turns(s.id)) for s in archive.index.sessions()}
    archive.close()
    return sessions


def test_the_public_sessions_agree_with_their_labels(machine):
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
            "last_tests": asdict(counts[-1]) if counts else None,
        }.items() <= label.items()
