"""Keeps what ran during a pause out of the vault, then and later."""

import posixpath
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from recorder.agents import AGENTS
from recorder.agents.base import Source
from recorder.capture.sources import address_of_source, signature
from recorder.store.marks import Gap, Marks, Pause, Standing
from recorder.store.vault import Spans

_NOTHING = Standing("", {})


def begin(marks: Marks, sources: Iterable[Source]) -> None:
    marks.begin_pause(Pause(time.time(), {_name(source): _standing(source) for source in sources}))


def end(marks: Marks, sources: Iterable[Source]) -> int:
    """Returns how many sessions ran meanwhile."""
    before, ran = marks.pause().sessions, 0
    for source in sources:
        then, now = before.get(_name(source), _NOTHING), _standing(source)
        if then.signature != now.signature:
            marks.add_gaps(address_of_source(source).id, list(_gaps(then, now)))
            ran += 1
    marks.pause_file.unlink()
    return ran


def permitted(source: Source, gaps: list[Gap] | None) -> tuple[Source, dict[str, Spans]]:
    """The source without what may repeat a pause's work, and the bytes to blank in each file."""
    if gaps is None:
        return source, {}
    agent = AGENTS[source.agent]
    blanks: dict[str, Spans] = {}
    for name in source.files if agent.only_appends else ():
        own = [gap for gap in gaps if gap.file == posixpath.basename(name)]
        with suppress(FileNotFoundError):
            status = (source.home / name).stat()
            in_place = all(gap.inode == status.st_ino and gap.end <= status.st_size for gap in own)
            if in_place and not agent.unpacker(name):
                blanks[name] = [(gap.start, gap.end) for gap in own]
    return source._replace(files=tuple(blanks), extract=None), blanks


def _gaps(then: Standing, now: Standing) -> Iterator[Gap]:
    for name, (inode, size) in now.files.items():
        old_inode, old_size = then.files.get(name, (inode, 0))
        start = old_size if old_inode == inode and old_size <= size else 0
        if start < size:
            yield Gap(name, inode, start, size)


def _name(source: Source) -> str:
    return f"{address_of_source(source).id} {source.home.resolve()}"


def _standing(source: Source) -> Standing:
    files = {}
    for name in source.files:
        with suppress(FileNotFoundError):
            status = (source.home / name).stat()
            files[posixpath.basename(name)] = status.st_ino, status.st_size
    return Standing(signature(source)[1], files)
