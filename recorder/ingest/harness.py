"""Records the steps of any harness, in OpenVibe's two step contracts."""

import os
from collections.abc import Iterator
from io import BufferedIOBase
from typing import NamedTuple

from recorder.agents.harness import AGENT, REJECTED, STEPS
from recorder.agents.harness.contracts import MAX_LINE_BYTES, parse
from recorder.ingest.archive import Archive
from recorder.ingest.loop import IngestLoop
from recorder.system.errors import Problem
from recorder.vault.labels import SessionRef

MAX_NAME = 200

_READ_BYTES = 1 << 18


class Recorded(NamedTuple):
    id: str
    kept: int
    rejected: int


def record(archive: Archive, name: str, stream: BufferedIOBase) -> Recorded:
    """Each line is on the disk as soon as it has arrived. Bad ones are told, and kept apart."""
    if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise Problem(f"--session takes a name of 1 to {MAX_NAME} printable characters.")
    ref, number, kept, rejected = SessionRef(AGENT.name, name), 0, 0, 0
    ingest = IngestLoop(archive)
    for batch in _batches(stream):
        files: dict[str, list[bytes]] = {STEPS: [], REJECTED: []}
        for line in batch:
            number += 1
            try:
                if line.strip().removeprefix(b"\xef\xbb\xbf"):
                    parse(line)
                    files[STEPS].append(line)
            except Problem as problem:
                archive.tell(f"Line {number}: {problem}.")
                files[REJECTED].append(line)
        kept, rejected = kept + len(files[STEPS]), rejected + len(files[REJECTED])
        with archive.writing():
            ingest.take_lines(ref, os.getcwd(), files)
            archive.retry_after_rebuild(lambda _: ingest.run([ingest.reindex(ref.id)]))
    return Recorded(id=ref.id, kept=kept, rejected=rejected)


def _batches(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """The lines that have arrived so far. Of one that is too long, only the start is held."""
    rest = b""
    while data := stream.read1(_READ_BYTES):
        *lines, rest = (rest + data).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        if lines:
            yield lines
    if rest:
        yield [rest]
