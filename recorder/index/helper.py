"""A second process for a large import. It indexes whole sessions in memory, and writes no file.

There is only one, and it declines a very large session, so that the memory of both is bounded.
"""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from recorder.index.database import Index
from recorder.index.rows import IndexedSession, SessionRows, erase_rows
from recorder.index.update import index_whole
from recorder.index.version import index_version
from recorder.system import collect_garbage_seldom
from recorder.system.settings import Config
from recorder.vault.labels import Chunk
from recorder.vault.recording import Recording

_MAX_SESSION_BYTES = 48 << 20
_MAX_RECORD_BYTES = 4 << 20
_scratch_index = cache(Index.in_memory)


class IndexedApart(NamedTuple):
    version: bytes
    """That of the index that these rows are for."""
    rows: SessionRows


class Helper:
    def __init__(self) -> None:
        # Python would otherwise look for modules in the current folder, which may be anyone's.
        os.environ["PYTHONSAFEPATH"] = "1"
        # A fork would share our locks and our database connection.
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)

    def index(self, vault: Path, id: str, config: Config) -> Future[IndexedApart | None]:
        return self._pool.submit(_index, vault, id, config)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's process outlives a parent that is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _index(vault: Path, id: str, config: Config) -> IndexedApart | None:
    recording, total = Recording(vault, id), 0
    for label, record in recording.records():
        size = label.size if isinstance(label, Chunk) else len(record.data)
        if size > _MAX_RECORD_BYTES or (total := total + size) > _MAX_SESSION_BYTES:
            return None
    index = _scratch_index()
    try:
        index_whole(index, config.prices, recording)
        with index.writing():
            return IndexedApart(index_version(config), IndexedSession(index, id).all_rows())
    finally:
        erase_rows(index, id)
