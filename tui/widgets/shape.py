"""The shape of a whole session over time, in a given number of cells."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from recorder.model.steps import Status, Step

_LONG_SECONDS = 120
"""After this much silence an agent counts as waiting, unless a tool is known to have run."""

_WAITING_SHARE = 0.3
"""Waits are squeezed to this share of the strip, or a night's break would hide the day's work."""


class Mood(IntEnum):
    """Where several fall into one cell, the highest shows."""

    WAITING = 0
    WORKING = 1
    TESTS_PASSED = 2
    NEEDS_YOU = 3
    FAILED = 4


class Cell(NamedTuple):
    mood: Mood
    step: Step


def shape(steps: Sequence[Step], width: int) -> list[Cell]:
    if width <= 0:
        return []
    spans = _spans(sorted(steps, key=lambda step: step.at))
    work = sum(seconds for seconds, mood, _ in spans if mood is not Mood.WAITING)
    waits = [seconds for seconds, mood, _ in spans if mood is Mood.WAITING]
    longest = work * _WAITING_SHARE / (1 - _WAITING_SHARE) / max(len(waits), 1)
    total = work + sum(min(seconds, longest) for seconds in waits)
    cells: list[Cell] = []
    start = 0.0
    for seconds, mood, step in spans:
        end = start + (min(seconds, longest) if mood is Mood.WAITING else seconds) / total * width
        first, start = min(round(start), width - 1), end
        if first < len(cells) and mood > cells[first].mood:
            cells[first] = Cell(mood, step)
        if missing := max(min(max(round(end), first + 1), width) - len(cells), 0):
            cells += [Cell(mood, step)] * missing
    return cells


def _spans(steps: list[Step]) -> list[tuple[float, Mood, Step]]:
    spans = []
    for step, after in zip(steps, [*steps[1:], None], strict=False):
        gap = after.at - step.at if after else step.seconds or 0
        idle = gap - (step.seconds or 0)
        if not after or not (after.kind == "prompt" or idle > _LONG_SECONDS):
            idle = 0
        spans.append((max(gap - max(idle, 0), 1), _mood(step), step))
        if idle > 0:
            spans.append((idle, Mood.WAITING, step))
    return spans


def _mood(step: Step) -> Mood:
    if step.status is Status.FAILED:
        return Mood.FAILED
    if step.status is Status.NEEDS_YOU:
        return Mood.NEEDS_YOU
    return Mood.TESTS_PASSED if step.tests else Mood.WORKING
