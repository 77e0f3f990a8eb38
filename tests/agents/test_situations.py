"""Each cell of the table of situations in docs/agents.md is a test."""

from pathlib import Path

import pytest

from recorder.agents import PROGRAMS
from recorder.index.database import delete_index
from recorder.model.checks import Tests
from tests.support import situations


def holds_the_subagents_steps(machine, session):
    own = [step for step in machine.tools() if step.lane]
    assert own
    assert all(step.depth for step in own)
    assert (session.turns, session.gaps) == (1, ())


def has_failed_in_the_background(machine, session):
    assert (session.totals.tests, session.has_failing_tests) == (Tests(2, 1), True)


def has_one_changed_line(machine, session):
    [file] = machine.json("diff", "last", "--json")["files"]
    assert (Path(file["path"]).name, file["added"], file["removed"]) == ("cart.py", 1, 1)


def is_taken_back_and_still_costs(machine, session):
    steps = machine.tools()
    assert steps
    assert all(step.rewound for step in steps)
    assert (session.totals.tests, session.verdict) == (None, None)
    assert session.totals.priced_usd > 0


def costs_on_two_days(machine, session):
    with machine.archive() as archive:
        days = {
            int(one.at // 86400)
            for turn in archive.index.turns(session.id)
            for one in turn.outline.totals.spent
            if one.usd
        }
    assert len(days) == 2


def is_found_once(machine, session):
    has_one_changed_line(machine, session)
    agent = PROGRAMS[session.agent]
    assert [s.session_id for s in agent.sources(agent.home.path())] == [session.agent_session_id]
    assert session.turns == 1


def has_only_the_persons_words(machine, session):
    [prompt] = [step.label for step in machine.timeline()[1] if step.kind == "prompt"]
    assert "discount" in prompt
    assert "walrus" not in prompt + session.title


def is_done(machine, session):
    assert (session.state, session.end) == ("done", "answered")


def has_changed_nothing_in_the_shop(machine, session):
    assert (session.project.name, session.net.files, session.is_failing) == ("shop", 0, False)
    assert [finding.kind for finding in session.findings] == ["failing"]


COLUMNS = {
    "Subagent": (situations.subagent, holds_the_subagents_steps),
    "Background": (situations.background, has_failed_in_the_background),
    "Editing": (situations.editing, has_one_changed_line),
    "Undo": (situations.undo, is_taken_back_and_still_costs),
    "Resumed": (situations.resumed, costs_on_two_days),
    "Moved": (situations.moved, is_found_once),
    "Wrapped": (situations.wrapped, has_only_the_persons_words),
    "Ends by tool": (situations.ends_by_tool, is_done),
    "Own folders": (situations.own_folders, has_changed_nothing_in_the_shop),
}


def cells():
    manual = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")
    table = manual[manual.index("| Agent | Subagent |") :].partition("\n\n")[0]
    header, _, *rows = (
        [cell.strip() for cell in r.strip("|").split("|")] for r in table.split("\n")
    )
    names = {agent.title: name for name, agent in PROGRAMS.items()}
    return {
        (names[row[0]], column): cell
        for row in rows
        for column, cell in zip(header[1:], row[1:], strict=True)
    }


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("agent", PROGRAMS)
def test_the_table_is_true(machine, agent, column):
    arrange, check = COLUMNS[column]
    how = arrange(machine, agent)
    assert cells()[agent, column] in ([how] if how else ["No", "–"])
    if how:
        machine.sync()
        [session] = machine.sessions()
        check(machine, session)
        assert machine.not_understood() == 0
        live = machine.timeline()
        delete_index(machine.folders.index_file)
        machine.sync()
        assert machine.timeline() == live
