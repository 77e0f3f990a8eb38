"""Each screen as text. After a change that is meant, delete the file and run this again."""

import re
import time
from pathlib import Path

import pytest

from tests.support import scene
from tests.support.window import in_event_loop, screen_text, until

SNAPSHOTS = Path(__file__).with_name("snapshots")
RANDOM = re.compile(r"(?<=rps_|usr_)\w+|(?<=stepreel-)[a-z]{20,}|(?<=127\.0\.0\.1:)\d+")


def snapshot(pilot):
    return RANDOM.sub(lambda found: "#" * len(found[0]), screen_text(pilot.app)) + "\n"


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@in_event_loop
async def test_each_screen_looks_as_it_did(machine, monkeypatch, size):
    monkeypatch.setattr(time, "time", lambda: scene.NOW)
    scene.record(machine)
    made = []
    for screen in scene.WAYS:
        file = SNAPSHOTS / f"{screen}-{size[0]}x{size[1]}.txt"
        async with scene.opened_at(machine, screen, size) as pilot:
            if file.exists():
                await until(pilot, lambda file=file: snapshot(pilot) == file.read_text("utf-8"))
            else:
                await pilot.pause(1)
                file.write_text(snapshot(pilot), "utf-8")
                made.append(file.name)
    assert not made, "Look at these new snapshots, and commit them."
