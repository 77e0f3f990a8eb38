"""Runs blocking work without holding up the screen, or quitting."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar

from recorder.ingest.archive import Archive, Homes, Tell
from recorder.system.errors import EXPECTED, Problem, explain
from recorder.system.folders import Folders

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Every failure that is to be expected comes back as a Problem.

    asyncio's own threads are waited for at exit, which would make `q` wait for the network.
    """
    answer: Future[T] = Future()

    def run() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(work())
            except EXPECTED as error:
                answer.set_exception(
                    error if isinstance(error, Problem) else Problem(explain(error))
                )
            except Exception as error:
                answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(answer)


class Workers:
    """Gives each piece of work the data folder, opened for its own thread."""

    def __init__(self, folders: Folders, homes: Homes, tell: Tell) -> None:
        self.folders = folders
        self._homes = homes
        self._tell = tell

    async def run(self, work: Callable[[Archive], T]) -> T:
        def opened() -> T:
            with closing(Archive(self.folders, self._tell, self._homes)) as archive:
                return archive.retry_after_rebuild(work)

        return await in_thread(opened)
