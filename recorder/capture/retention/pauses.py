"""Notes, when a pause ends, which sessions ran during it. `sieve` keeps that work out."""

import posixpath
import time
from collections.abc import Iterable
from contextlib import suppress

from recorder.agents import AGENTS
from recorder.agents.kit.stores import Source
from recorder.agents.kit.times import times_in
from recorder.capture.intake.sources import fingerprint, ref_of
from recorder.capture.retention.sieve import digest_of
from recorder.store.file_copy import opened
from recorder.store.opt_outs import FileStates, OptOuts, Pause, Paused

_NOTHING = FileStates("", {})
_FILE_CLOCK_LAG = 0.02


def begin(opt_outs: OptOuts, sources: Iterable[Source]) -> None:
    states = {_name(source): _states(source) for source in sources}
    opt_outs.begin_pause(Pause(time.time(), states))


def end(opt_outs: OptOuts, sources: Iterable[Source]) -> int:
    """Returns how many sessions ran meanwhile."""
    pause, ran, now = opt_outs.pause(), set(), time.time()
    for source in sources:
        then = pause.sessions.get(_name(source), _NOTHING)
        has_changed = then.fingerprint != fingerprint(source).digest
        if has_changed and (paused := _work_between(pause.at, now, source, then)):
            opt_outs.add_pauses(ref_of(source).id, [paused])
            ran.add(ref_of(source))
    opt_outs.pause_file.unlink()
    return len(ran)


def _work_between(start: float, end: float, source: Source, then: FileStates) -> Paused | None:
    """The records' own times decide. Only for a session without any does its file's time."""
    rows = source.extract.lines(()) if source.extract else ()
    times = [at for _, row in rows for at in times_in(row)]
    untimed: set[str] = set()
    files, was_written = [], False
    for name in source.files:
        path, kind = source.home / name, AGENTS[source.agent].store.kind_of(name)
        with suppress(FileNotFoundError), opened(source.home, name) as file:
            _, before = then.files.get(path.name, (0, 0))
            is_new = file.size != before and file.modified >= start - _FILE_CLOCK_LAG
            was_written |= is_new
            if not kind.reader:
                files += [path.name] * is_new
                continue
            place = 0 if before <= file.size and kind.form == "lines" else before
            as_written = kind if kind.grows else kind._replace(unpack=None)
            for line in as_written.readable_records(file.pieces()):
                place += len(line)
                times += (own := times_in(line))
                if is_new and not own and place > before and kind.form != "document":
                    untimed.add(digest_of(line))
    start = int(start * 1000) / 1000  # As records are rounded.
    if not (any(start <= at <= end for at in times) if times else was_written):
        return None
    return Paused(start, end, tuple(sorted(untimed)), tuple(files))


def _name(source: Source) -> str:
    return f"{ref_of(source).id} {source.home.resolve()}"


def _states(source: Source) -> FileStates:
    files = {}
    for name in source.files:
        with suppress(FileNotFoundError):
            status = (source.home / name).stat()
            files[posixpath.basename(name)] = status.st_ino, status.st_size
    return FileStates(fingerprint(source).digest, files)
