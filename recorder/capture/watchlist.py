"""Decides when a live session's files are searched for again, since that can take long.

A search is due when something stirred the session, or when a file that it had last time differs.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from recorder.agents.base import Source
from recorder.capture.sources import Address

_LIVE_SECONDS = 15 * 60
_TRUST_SECONDS = 10, 60
"""Between these, by its cost, a quiet session is searched anyway: a file's time can be coarse."""

_TRUST_PER_SECOND_SPENT = 1000
_REST_PER_SECOND_SPENT = 9
"""So an agent that writes without a stop has a tenth of a core spent on searches."""

_CHEAP_SECONDS = 0.02
"""Such a search earns no rest, since a write during a rest can wait for the next poll."""

Mark = tuple[int, int, int] | None


def mark_of(file: Path) -> Mark:
    """Without the time of the last change of owner, which root causes by reading a database."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass
class _Watched:
    until: float = 0
    trusted_until: float = 0
    marks: dict[Path, Mark] = field(default_factory=dict)


class Watchlist:
    def __init__(self) -> None:
        self._watched: dict[Address, _Watched] = {}
        self._resting_until: dict[str, float] = {}

    def keep(self, address: Address) -> None:
        self._watched.setdefault(address, _Watched()).until = time.monotonic() + _LIVE_SECONDS

    def stir(self, address: Address) -> None:
        self.keep(address)
        self._watched[address].trusted_until = 0

    def drop(self, address: Address) -> None:
        self._watched.pop(address, None)

    def due(self, find: Callable[[Address], list[Source]]) -> Iterator[list[Source]]:
        """The sources of each session that may have changed."""
        now, spent = time.monotonic(), defaultdict[str, float](float)
        self._watched = {a: watched for a, watched in self._watched.items() if now < watched.until}
        for address, watched in list(self._watched.items()):
            if now < self._resting_until.get(address.agent, 0):
                continue
            # They are marked before the search, so a write during it is seen next time.
            marks = {file: mark_of(file) for file in watched.marks}
            if marks == watched.marks and now < watched.trusted_until:
                continue
            start = time.thread_time()
            sources = find(address)
            cost = time.thread_time() - start
            spent[address.agent] += cost
            least, most = _TRUST_SECONDS
            watched.trusted_until = now + min(max(cost * _TRUST_PER_SECOND_SPENT, least), most)
            watched.marks = {file: marks.get(file) for s in sources for file in _files(s)}
            yield sources
        for agent, cost in spent.items():
            if cost > _CHEAP_SECONDS:
                self._resting_until[agent] = time.monotonic() + cost * _REST_PER_SECOND_SPENT


def _files(source: Source) -> Iterator[Path]:
    names = source.files + (source.extract.kept_in if source.extract else ())
    return map(source.home.joinpath, names)
