"""Work that runs with nobody watching: the catch-up, and the log that its errors go to."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.history import import_history
from recorder.ingest.hook.agent_settings import follow_upgrades
from recorder.ingest.loop import IngestLoop
from recorder.system import collect_garbage_seldom
from recorder.system.errors import EXPECTED, Problem, explain
from recorder.system.files import lock_at, open_private
from recorder.system.folders import Folders
from recorder.vault.data_folder import is_ours

PAUSES = (0.3, 0.7, 1.5)
"""Agents write their transcript after the hook has run, so it is read again after each."""

MAX_LOG_BYTES = 256 * 1024


def run(job: Callable[[Folders], None], arguments: list[str]) -> None:
    collect_garbage_seldom()
    folders = Folders(*map(Path, arguments))
    if not is_ours(folders):
        return
    try:
        job(folders)
    except EXPECTED as error:
        log(folders, explain(error))
    except Exception as error:
        # Its message could quote a transcript, so only its type and place are kept.
        place = traceback.extract_tb(error.__traceback__)[-1]
        log(folders, f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}")


def log(folders: Folders, message: str) -> None:
    with suppress(OSError):
        if folders.log.exists() and folders.log.stat().st_size > MAX_LOG_BYTES:
            folders.log.replace(folders.log.with_suffix(".old"))
        with open_private(folders.log) as file:
            file.write(f"{datetime.now(UTC):%FT%TZ} {message}\n".encode(errors="replace"))


def _is_due(archive: Archive, chore: str) -> bool:
    """True once in each hour."""
    hour = b"%d" % (time.time() // 3600)
    if is_due := archive.index.note(chore) != hour:
        archive.index.set_note(chore, hour)
    return is_due


def keep_hooks_current(archive: Archive) -> None:
    """It acts at most once an hour, since it starts the agents' programs."""
    if _is_due(archive, "hooks checked"):
        try:
            follow_upgrades(archive.folders)
        except Problem as problem:
            log(archive.folders, str(problem))


@contextmanager
def importing(folders: Folders, *, wait: bool) -> Iterator[Archive]:
    """Be the one importer. Without `wait`, raises TimeoutError if there is another."""
    with (
        lock_at(folders.lock("import")).acquire(blocking=wait),
        closing(Archive(folders, lambda message: None)) as archive,
    ):
        yield archive


def sweep(archive: Archive) -> None:
    """Import what is new in every agent's store."""
    if failures := archive.retry_after_rebuild(import_history).failures:
        log(archive.folders, f"{failures} files could not be imported. `stepreel sync` names them.")


def catch_up(folders: Folders) -> None:
    """One runs at a time. Hooks that fire meanwhile leave their work to it."""
    only_one = lock_at(folders.lock("catch-up"))
    while True:
        try:
            only_one.acquire(blocking=False)
        except TimeoutError:
            return
        try:
            with closing(Archive(folders, partial(log, folders))) as archive:
                if not archive.retry_after_rebuild(_take_in_until_quiet):
                    return
        finally:
            only_one.release()
        if not spool.deliveries(folders.spool):
            return


def _take_in_until_quiet(archive: Archive) -> bool:
    """False if there is no use in going on."""
    ingest, pauses = IngestLoop(archive), [0, *PAUSES]
    while pauses:
        time.sleep(pauses.pop(0))
        if not is_ours(archive.folders):
            return False
        before = ingest.deliveries
        ingest.run()
        if ingest.deliveries > before:
            pauses = list(PAUSES)
    if _is_due(archive, "swept"):  # Sessions that fire no hook must be saved too. It also tidies.
        with suppress(TimeoutError), importing(archive.folders, wait=False) as quiet:
            sweep(quiet)
    keep_hooks_current(archive)
    # What failed is still in the spool, and would be news for ever.
    return not ingest.finder.failures
