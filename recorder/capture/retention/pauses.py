"""Keeps what ran during a pause out of the vault, then and later."""

import posixpath
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from recorder.agents import AGENTS
from recorder.agents.kit.stores import Source
from recorder.capture.intake.sources import fingerprint, ref_of
from recorder.store.opt_outs import FileStates, Gap, OptOuts, Pause
from recorder.store.vault import Spans

_NOTHING = FileStates("", {})


def begin(opt_outs: OptOuts, sources: Iterable[Source]) -> None:
    opt_outs.begin_pause(Pause(time.time(), {_name(source): _states(source) for source in sources}))


def end(opt_outs: OptOuts, sources: Iterable[Source]) -> int:
    """Returns how many sessions ran meanwhile."""
    before, ran = opt_outs.pause().sessions, 0
    for source in sources:
        then, now = before.get(_name(source), _NOTHING), _states(source)
        if then.fingerprint != now.fingerprint:
            opt_outs.add_gaps(ref_of(source).id, list(_gaps(then, now)))
            ran += 1
    opt_outs.pause_file.unlink()
    return ran


def permitted(source: Source, gaps: list[Gap] | None) -> tuple[Source, dict[str, Spans]]:
    """The source without what may repeat a pause's work, and the bytes to blank in each file."""
    if gaps is None:
        return source, {}
    store = AGENTS[source.agent].store
    blanks: dict[str, Spans] = {}
    for name in source.files:
        own = [gap for gap in gaps if gap.file == posixpath.basename(name)]
        with suppress(FileNotFoundError):
            status = (source.home / name).stat()
            in_place = all(gap.inode == status.st_ino and gap.end <= status.st_size for gap in own)
            if in_place and store.kind_of(name).only_grows:
                blanks[name] = [(gap.start, gap.end) for gap in own]
    return source._replace(files=tuple(blanks), extract=None), blanks


def _gaps(then: FileStates, now: FileStates) -> Iterator[Gap]:
    for name, (inode, size) in now.files.items():
        old_inode, old_size = then.files.get(name, (inode, 0))
        start = old_size if old_inode == inode and old_size <= size else 0
        if start < size:
            yield Gap(name, inode, start, size)


def _name(source: Source) -> str:
    return f"{ref_of(source).id} {source.home.resolve()}"


def _states(source: Source) -> FileStates:
    files = {}
    for name in source.files:
        with suppress(FileNotFoundError):
            status = (source.home / name).stat()
            files[posixpath.basename(name)] = status.st_ino, status.st_size
    return FileStates(fingerprint(source).digest, files)
