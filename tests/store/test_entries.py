import random
from contextlib import closing
from functools import reduce

import pytest

from recorder.events import Call, Ending, Message, Origin, Prompt, Reply, Result, Seen
from recorder.store.entries import Entries
from recorder.store.index import Index
from recorder.timeline.entries import key_of, merge
from recorder.timeline.groups import group
from recorder.timeline.prices import Prices
from recorder.timeline.turns import build_turns


def any_event(chance):
    """Few keys and times, so that prompts move, tie, arrive late and lose their key."""
    kind = chance.choice([Prompt, Prompt, Call, Call, Result, Message, Reply, Ending, Seen])
    prompts, others = [f"p{n}" for n in range(7)], [f"k{n}" for n in range(12)]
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


@pytest.mark.parametrize("seed", range(4))
def test_events_in_any_order_and_batches_give_the_turns_of_all_at_once(tmp_path, seed):
    chance = random.Random(seed)
    with closing(Index(tmp_path / "index.db")) as index, index.writing():
        prices = Prices({}, index)
        for id in map(str, range(60)):
            by_key = {}
            for _ in range(20):
                rows = index.of(id)
                entries = Entries(rows)
                for _ in range(chance.randint(1, 2)):
                    events = [any_event(chance) for _ in range(chance.randint(1, 2))]
                    entries.add([(key_of(event), event) for event in events])
                    for event in events:
                        by_key.setdefault(key_of(event), []).insert(0, event)
                if (groups := entries.save()) is not None:
                    rows.replace_turns(entries.held_from, build_turns(groups, prices))
                whole, _ = group({key: reduce(merge, told, ()) for key, told in by_key.items()})
                assert index.turns(id) == build_turns(whole, prices)


def test_a_step_in_the_last_turn_leaves_the_earlier_turns_alone(tmp_path):
    prompts = [Prompt(f"p{at}", Origin.FILE, at, order=at) for at in (10, 20, 30)]
    with closing(Index(tmp_path / "index.db")) as index, index.writing():
        for events in prompts, [Call("c", Origin.HOOK, 31, "p30", order=31)]:
            entries = Entries(index.of("id"))
            entries.add([(event.key, event) for event in events])
            groups = entries.save()
    assert [list(found.members) for found in groups] == [["p30", "c"]]
