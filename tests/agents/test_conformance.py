"""Every agent keeps the same promises, on every sample in tests/samples."""

import random
import shutil
from itertools import pairwise

import pytest

from recorder.agents import AGENTS, PROGRAMS
from recorder.index.database import delete_index
from recorder.index.replay import ReaderCheckpoint, Replay
from recorder.index.sessions import detail_of
from recorder.ingest.hook.agent_settings import hooks_of
from recorder.model.checks import Tests
from recorder.model.events import Result
from recorder.model.totals import Usage
from tests.support.samples import NAMES, Sample

STATUS = {"ok": "done", "failed": "failed", "denied": "stopped", "interrupted": "stopped"}
HOOKED = [name for name in NAMES if Sample(name).hooks]
BASIC = [name for name in NAMES if name.endswith("basic")]
"""The same task for each agent: read, fail the tests, edit, pass them, commit."""


def timelines(machine):
    return [machine.timeline(s.id) for s in sorted(machine.sessions(), key=lambda s: s.started_at)]


def steps_of(machine, kind):
    steps = (step for _, own in timelines(machine) for step in own if step.kind == kind)
    return sorted(steps, key=lambda step: step.at)


def check(machine, truth):
    sessions, calls = [session for session, _ in timelines(machine)], steps_of(machine, "tool")
    assert len(sessions) == truth["sessions"]
    assert [(call.status, bool(call.depth), call.key) for call in calls] == [
        (STATUS[told["outcome"]], told["by"] != "main", told.get("id", call.key))
        for told, call in zip(truth["calls"], calls, strict=True)
    ]
    assert [call.tests for call in calls if call.tests] == [Tests(**t) for t in truth["test_runs"]]
    assert [step.label for step in steps_of(machine, "prompt")] == truth["prompts"]
    used = sum((usage for session in sessions for _, usage in session.totals.usage), Usage())
    assert used == Usage(**truth["tokens"])
    if "commits" in truth:
        assert [commit for session in sessions for commit in session.commits] == truth["commits"]
    last = sessions[-1]
    assert (last.end, last.project.name, last.state.is_open) == (truth["end"], "shop", False)
    assert not machine.told


def test_every_agent_has_the_basic_sample():
    runnable = {
        name: agent for name, agent in PROGRAMS.items() if name not in ("cursor", "copilot-chat")
    }
    assert {Sample(name).agent for name in BASIC} == set(runnable)
    assert [agent.name for agent in AGENTS.values()] == list(AGENTS)
    hooked = {name for name, agent in runnable.items() if agent.hooks}
    assert {Sample(name).agent for name in HOOKED} == hooked


@pytest.mark.parametrize("name", NAMES)
def test_the_files_alone_give_what_happened_and_are_left_as_they_were(machine, name):
    sample = Sample(name)
    machine.copy_in(sample.home)
    agent = PROGRAMS[sample.agent]
    before = sorted(agent.home.path().rglob("*"))
    machine.sync()
    check(machine, sample.truth)
    assert sorted(agent.home.path().rglob("*")) == before
    assert {path: (machine.home / path).read_bytes() for path in sample.files} == sample.files


@pytest.mark.parametrize("name", NAMES)
def test_a_session_is_found_by_its_id_and_by_each_of_its_files(machine, name):
    machine.copy_in(Sample(name).home)
    agent = PROGRAMS[Sample(name).agent]
    home = agent.home.path()
    sources = list(agent.sources(home))
    assert len(sources) == Sample(name).truth["sessions"]
    for source in sources:
        [alone] = agent.sources(home, source.session_id)
        assert (alone.session_id, alone.files) == (source.session_id, source.files)
        if source.extract:
            continue
        for file in source.files:
            assert list(agent.store.sessions_of(home, home / file)) == [source.session_id]
    assert not list(agent.sources(home, "no-such-session"))


@pytest.mark.parametrize("name", HOOKED)
def test_hooks_show_each_call_at_once_and_change_nothing_that_the_files_say(machine, name):
    sample = Sample(name)
    machine.sync()
    sample.spool(machine)
    machine.sync()
    unhooked = sample.truth.get("calls_without_a_hook", 0)
    assert len(steps_of(machine, "tool")) == len(sample.truth["calls"]) - unhooked
    machine.copy_in(sample.home)
    machine.sync()
    check(machine, sample.truth)


@pytest.mark.parametrize("name", [name for name in HOOKED if name.startswith("claude-code")])
def test_hooks_that_lost_their_times_change_nothing_either(machine, name):
    sample = Sample(name)
    machine.copy_in(sample.home)
    machine.sync()
    sample.spool(machine, on_time=False)
    machine.sync()
    check(machine, sample.truth)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
@pytest.mark.parametrize("name", NAMES)
def test_any_interleaving_chunking_or_repeat_gives_the_same_as_a_rebuild(machine, name, seed):
    sample, chance = Sample(name), random.Random(f"{name} {seed}")
    machine.copy_in(sample.home)
    machine.sync()
    sample.spool(machine)
    machine.sync()
    at_once = timelines(machine)
    shutil.rmtree(machine.folders.vault)
    delete_index(machine.folders.index_file)

    hooks = sample.hooks + chance.sample(sample.hooks, min(len(sample.hooks), 3))
    queues = [[(None, hook) for hook in chance.sample(hooks, len(hooks))]]
    for path, data in sample.files.items():
        if path.suffix == ".jsonl":
            (machine.home / path).unlink()
            cuts = [0, *sorted(chance.sample(range(len(data)), 5)), len(data)]
            queues.append([(path, data[a:b]) for a, b in pairwise(cuts)])
    while queues := [queue for queue in queues if queue]:
        path, piece = chance.choice(queues).pop(0)
        if path:
            with (machine.home / path).open("ab") as file:
                file.write(piece)
        else:
            machine.spool(*piece[:2], agent=sample.agent, event=piece[2])
        if chance.random() < 0.3:
            assert machine.sync().failures == 0
    machine.sync()
    assert timelines(machine) == at_once
    delete_index(machine.folders.index_file)
    shutil.rmtree(PROGRAMS[sample.agent].home.path())
    machine.sync()
    assert timelines(machine) == at_once


@pytest.mark.parametrize("name", BASIC)
def test_the_same_work_gives_the_same_report_whichever_agent_did_it(machine, name):
    machine.copy_in(Sample(name).home)
    report = machine.report(names=True)
    *steps, commit = report.timeline
    # One recording keeps the file in a package.
    assert [(s.title.replace("shop/", ""), s.status, s.detail) for s in steps] == [
        ("Read cart.py", "passed", None),
        ("Run pytest", "failed", "exit 1"),
        ("Edit cart.py", "passed", "+1 −1 lines"),
        ("Run pytest", "passed", "tests green again"),
    ]
    assert (commit.title, commit.status) == ("Commit with git", "passed")
    assert "discount" in commit.detail
    assert report.outcome == "done"
    totals = machine.timeline()[0].totals
    assert totals.priced_usd > 0
    # Cline drops its reasoning tokens.
    assert report.cost_usd == (None if name == "cline/basic" else round(totals.priced_usd, 4))
    [listed] = machine.json("list", "--json")
    assert listed["resume"].endswith(listed["agent_session_id"])
    assert len(listed["commits"]) == 1


@pytest.mark.parametrize("name", BASIC)
def test_an_edit_is_a_change_to_one_file_in_one_form(machine, name):
    machine.copy_in(Sample(name).home)
    machine.sync()
    session, steps = machine.timeline()
    with machine.archive() as archive:
        replay = Replay(archive.recording(session.id), AGENTS[session.agent], ReaderCheckpoint())
        results = [e for *_, events in replay.further() for e in events if isinstance(e, Result)]
        [edit] = [step for step in steps if step.action and step.action.changes]
        shown = detail_of(archive.index, session.id, edit)["diff"]
    [[change]] = {result.changes for result in results if result.changes}
    [hunk] = change.hunks
    assert (change.path.rpartition("/")[2], change.kind) == ("cart.py", "update")
    header = "@@" if name == "cline/basic" else f"@@ line {hunk.new_start} @@"
    assert shown == f"{header}\n{hunk.lines}"
    old = [line[1:] for line in hunk.lines.split("\n") if line[0] != "+"]
    assert old[-1].startswith("    return ")
    if change.before is not None:
        assert change.before.splitlines()[hunk.old_start - 1 :] == old


@pytest.mark.parametrize("name", BASIC)
def test_no_other_file_in_the_agents_folders_reaches_the_vault(machine, name):
    sample = Sample(name)
    machine.copy_in(sample.home)
    for folder in {up for path in sample.files for up in path.parents}:
        for decoy in ("auth.json", ".credentials.json", ".env"):
            (machine.home / folder / decoy).write_text('{"token": "decoy"}')
    machine.sync()
    with machine.archive() as archive:
        ids = [folder.name for folder in machine.folders.vault.iterdir()]
        kept = b"".join(record.data for id in ids for _, record in archive.recording(id).records())
    assert b"cart.py" in kept
    assert b"decoy" not in kept


@pytest.mark.parametrize("name", [name for name, agent in PROGRAMS.items() if hooks_of(agent)])
def test_uninstall_undoes_install(machine, name):
    def outside():
        files = (path for path in machine.home.rglob("*") if path.is_file())
        return {f: f.read_bytes() for f in files if not f.is_relative_to(machine.folders.data)}

    machine.program("opencode", "echo 2.2.5")
    before = outside()
    assert "hooked in" in machine.run("install", name).stderr
    assert outside() != before
    assert "already hooked" in machine.run("install", name).stderr
    machine.run("uninstall", name)
    assert outside() == before
