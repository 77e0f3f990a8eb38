"""A timeline that grew event by event, against one that was built at once and one never cut."""

import random
from contextlib import closing

import pytest
from msgspec.structs import replace

from recorder.index.database import Index
from recorder.index.rows import IndexedSession
from recorder.index.segments import Segments
from recorder.model.events import Ask, Call, Ending, Message, Origin, Prompt, Reply, Result, Seen
from recorder.model.sessions import Project
from recorder.model.steps import Action, Status, Verb
from recorder.model.totals import Usage
from recorder.timeline import segments
from recorder.timeline.entries import key_of


@pytest.fixture
def index(tmp_path):
    with closing(Index.at(tmp_path / "index.db")) as opened, opened.writing():
        yield opened


def add(index, id, *batches):
    stored = Segments(IndexedSession(index, id), {})
    for events in batches:
        stored.add([(key_of(event), event) for event in events])
    sums, facts = stored.save()
    return sums.session(
        facts, id="", agent="", agent_session_id="", project=Project(), writes=()
    ), index.turns(id)


def any_event(chance):
    """Few keys and times, so that prompts move, tie, arrive late and lose their key."""
    kind = chance.choice(
        [Prompt, Call, Call, Call, Result, Result, Message, Reply, Ending, Seen, Ask]
    )
    prompts, others = [f"p{n}" for n in range(7)], [f"k{n}" for n in range(25)]
    key = chance.choice(prompts if kind is Prompt or chance.random() < 0.1 else others)
    at = float(chance.randint(1, 20))
    return kind(
        "" if chance.random() < 0.15 else key,
        chance.choice(list(Origin)),
        at,
        turn=chance.choice(["", chance.choice(prompts)]),
        order=at,
        edition=chance.randrange(2),
        label=chance.choice("ab"),
    )


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3))])
def test_events_in_any_order_and_batches_give_the_timeline_of_all_at_once(index, monkeypatch, seed):
    for name, tiny in ("SHORTEST", 1), ("ODDS", 1 + seed % 2), ("REACH", 2):
        monkeypatch.setattr(segments, name, tiny)
    chance = random.Random(seed)
    for id in map(str, range(25)):
        so_far = []
        for step in range(25):
            batches = [
                [any_event(chance) for _ in range(chance.randint(1, 2))]
                for _ in range(chance.randint(1, 2))
            ]
            so_far = [event for events in batches for event in events] + so_far
            assert add(index, id, *batches) == add(index, f"{id} {step}", so_far)


def long_turn(chance, rounds, *, ids):
    """Parallel calls with few labels, some asked about, as hooks and transcript tell them."""
    yield Prompt("p", Origin.FILE, 1, "p", order=1, label="Go")
    at = 1

    def fact(kind, key, origin, **fields):
        nonlocal at
        at += chance.choice([1, 1, 2, 30])
        return kind(key, origin, at, "p", order=at, **fields)

    for number in range(rounds):
        yield fact(Reply, f"r{number}", Origin.FILE, model="m", usage=Usage(1, 2), usd=0.25)
        calls = {
            f"c{number} {n}": {"label": chance.choice("ab"), "action": Action(Verb.RUN)}
            for n in range(chance.randint(1, 3))
        }
        for key, named in calls.items():
            yield fact(Call, key, Origin.FILE, **named)
        for key, named in calls.items():
            yield fact(Call, key if ids else "", Origin.HOOK, **named)
            if chance.random() < 0.3:
                yield fact(Ask, "", Origin.HOOK, **(named if ids else {}))
            yield fact(Result, key if ids else "", Origin.HOOK, **named)
        for key in calls:
            yield fact(Result, key, Origin.FILE, status=chance.choice([Status.DONE, Status.FAILED]))
    yield fact(Ending, "", Origin.FILE)


@pytest.mark.parametrize("ids", [True, False], ids=["hooks with ids", "hooks without"])
def test_cutting_a_long_turn_changes_nothing_in_it(index, monkeypatch, ids):
    events, known = list(long_turn(random.Random(1), 300, ids=ids)), {}
    for start in range(0, len(events), 7):
        grown = add(index, "grown", events[start : start + 7])
    index.turns("grown", known)
    assert len(known) > 15
    monkeypatch.setattr(segments, "SHORTEST", len(events))
    assert grown == add(index, "whole", events)


@pytest.mark.parametrize("origins", [Origin, [Origin.HOOK]], ids=["with a transcript", "without"])
@pytest.mark.parametrize("ids", [True, False], ids=["hooks with ids", "hooks without"])
def test_an_event_writes_only_the_segments_beside_it(index, ids, origins):
    events = [e for e in long_turn(random.Random(2), 1500, ids=ids) if e.origin in [*origins]]
    add(index, "long", events)
    early = next(event for event in events[500:] if type(event) is Call)
    late = Call("late", Origin.HOOK, 1e9, "p", order=1e9)
    for event in late, replace(early, edition=1), Prompt("next", Origin.FILE, 2e9, order=2e9):
        before, after = {}, {}
        index.turns("long", before)
        add(index, "long", [event])
        index.turns("long", after)
        assert len(before) > 20
        assert 1 <= len(after.keys() - before.keys()) <= 5


def test_calls_that_never_return_do_not_keep_a_turn_in_one_piece(index):
    known = {}
    add(index, "id", [Call(f"c{n}", Origin.HOOK, n, order=n) for n in range(1, 2000)])
    index.turns("id", known)
    assert max(map(len, known.values())) < 3 * segments.REACH


def test_a_request_whose_call_lies_before_a_cut_waits_only_until_the_agent_goes_on(index):
    def call(at, label):
        return Call(f"c{at}", Origin.HOOK, at, order=at, label=label, action=Action(Verb.RUN))

    add(index, "id", [call(at, f"step {at}") for at in range(1, 400)])
    ask = Ask("", Origin.HOOK, 400, order=400, label="step 1", action=Action(Verb.RUN))
    assert add(index, "id", [ask])[0].state is Status.NEEDS_YOU
    assert add(index, "id", [call(401, "next")])[0].state is Status.RUNNING
