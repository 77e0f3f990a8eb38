"""Slow work that gets a process of its own: importing history, compiling the redactor's rules."""

import os
import sys
from contextlib import closing, suppress
from functools import partial

import msgspec

from recorder.capture.archive import Archive
from recorder.capture.background import log, run
from recorder.capture.intake.history import import_history
from recorder.files import lock_at
from recorder.report.redact.scanner import token_scanner
from recorder.settings import Folders
from recorder.store.index import IMPORT_PROGRESS


def import_in_background(folders: Folders) -> None:
    """Windows read its progress from the index."""
    with (
        suppress(TimeoutError),
        lock_at(folders.lock("import")).acquire(blocking=False),
        closing(Archive(folders, lambda message: None)) as archive,
    ):

        def advance(done: int, total: int) -> None:
            archive.index.set_note(IMPORT_PROGRESS, msgspec.json.encode([done, total]))

        if failures := archive.mending(partial(import_history, advance=advance)).failures:
            log(folders, f"{failures} files could not be imported. `stepreel sync` names them.")


def compile_rules(folders: Folders) -> None:
    token_scanner(folders.rules)


if __name__ == "__main__":
    if os.name == "posix":
        os.nice(10)
    run({"history": import_in_background, "rules": compile_rules}[sys.argv[1]], sys.argv[2:])
