"""Slow work that gets a process of its own: importing history, compiling the redactor's rules."""

import os
import sys

import msgspec

from recorder.agents import PROGRAMS
from recorder.index.database import DRIFT
from recorder.ingest.archive import Archive
from recorder.ingest.background import importing, keep_hooks_current, run, sweep
from recorder.ingest.drift import drift_of
from recorder.report.redact.scanner import token_scanner
from recorder.system.folders import Folders


def import_in_background(folders: Folders) -> None:
    # An import that is under way may have listed the sessions before the newest began.
    with importing(folders, wait=True) as archive:
        sweep(archive)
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
