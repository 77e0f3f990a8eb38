"""Slow work that gets a process of its own: importing history, compiling the redactor's rules."""

import os
import sys
from contextlib import closing, suppress
from functools import partial

import msgspec

from recorder.agents import PROGRAMS
from recorder.capture.archive import Archive
from recorder.capture.background import keep_hooks_current, log, run
from recorder.capture.drift import drift_of
from recorder.capture.intake.history import import_history
from recorder.files import lock_at
from recorder.report.redact.scanner import token_scanner
from recorder.settings import Folders
from recorder.store.index import DRIFT, IMPORT_PROGRESS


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
        keep_hooks_current(archive)
        _note_drift(archive)


def _note_drift(archive: Archive) -> None:
    """Windows and `watch` read it from the index."""
    found = {
        f"{agent.name} {drift.kind}": f"{agent.title}: {drift.state}. {drift.remedy}"
        for agent in PROGRAMS.values()
        for drift in drift_of(archive, agent)
    }
    archive.index.set_note(DRIFT, msgspec.json.encode(found))


def compile_rules(folders: Folders) -> None:
    token_scanner(folders.rules)


if __name__ == "__main__":
    if os.name == "posix":
        os.nice(10)
    run({"history": import_in_background, "rules": compile_rules}[sys.argv[1]], sys.argv[2:])
