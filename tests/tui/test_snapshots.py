"""Each screen as a picture. After a change that is meant, delete the file and run this again."""

import re
import time
from pathlib import Path

import pytest

from tests.support import scene
from tests.support.window import in_event_loop, picture, until

SNAPSHOTS = Path(__file__).with_name("snapshots")
RANDOM = re.compile(r"(?<=rps_|usr_)\w+|(?<=stepreel-)[a-z]{20,}|(?<=127\.0\.0\.1:)\d+")


def snapshot(pilot):
    same_ids = re.sub(r"terminal-\d+", "t", picture(pilot.app))
    return RANDOM.sub(lambda found: "#" * len(found[0]), same_ids)


@pytest.mark.parametrize(
    ("size", "theme"),
    [((80, 24), "dark"), pytest.param((140, 40), "light", marks=pytest.mark.slow)],
    ids=["narrow and dark", "wide and light"],
)
@in_event_loop
async def test_each_screen_looks_as_it_did(machine, monkeypatch, tmp_path, size, theme):
    monkeypatch.setattr(time, "time", lambda: scene.NOW)
    scene.record(machine)
    machine.configure(f'[window]\ntheme = "textual-{theme}"')
    made = []
    for screen in scene.WAYS:
        file = SNAPSHOTS / f"{screen}-{size[0]}x{size[1]}.svg"
        async with scene.opened_at(machine, screen, size) as pilot:
            if not file.exists():
                await pilot.pause(1)
                file.write_text(snapshot(pilot), "utf-8")
                made.append(file.name)
                continue
            try:
                await until(pilot, lambda file=file: snapshot(pilot) == file.read_text("utf-8"))
            except AssertionError:
                (tmp_path / file.name).write_text(snapshot(pilot), "utf-8")
                pytest.fail(f"Compare {file} with {tmp_path / file.name}.")
    assert not made, "Look at these new snapshots, and commit them."
