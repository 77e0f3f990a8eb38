"""Prints how reports fare on real sessions.

Usage: python -m tests.benchmarks.reports [--no-samples] [--titles] [CLONE...]

Each CLONE is a repository that publishes its sessions. They are read in a scratch home folder.
"""

import os
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from recorder.app.reports import ReportBuilder
from recorder.index.sessions import newest_first
from recorder.model.file_kinds import is_code
from recorder.model.steps import Verb
from recorder.report.commits import commits_in
from recorder.report.edits import Edits
from recorder.report.work import work_of
from recorder.timeline.file_history import changed_files
from tests.benchmarks.published import lay_out
from tests.support.machine import Machine
from tests.support.needs import shared


def guesses(builder):
    """If its main commit has a prefix: whether the kind is the same without the commits."""
    given = builder._input
    if not (commits := commits_in(given.uses)) or not commits[0].work:
        return []
    chapters = [
        replace(chapter, uses=tuple(replace(use, subjects=()) for use in chapter.uses))
        for chapter in given.chapters
    ]
    return [work_of(chapters, given.net) is commits[0].work]


def measure(machine, show_titles):
    shares, titles = defaultdict(list), defaultdict(list)
    machine.sync()
    with machine.archive() as archive:
        for session in newest_first(archive.index):
            builder = ReportBuilder(archive, session.id, with_names=True)
            report, steps = builder.draft(Edits()).report, builder.steps
            calls = [step for step in steps if step.action]
            rows = [row.title for row in report.timeline if not row.title.startswith("Request")]
            shares["rows that are an unnamed command"] += [
                row.startswith(("Run a command", "Run commands")) for row in rows
            ]
            shares["steps that are one, before folding"] += [
                step.action.verb is Verb.RUN and not step.action.program for step in calls
            ]
            if not (changes := [step for step in calls if changed_files(step)]):
                continue
            shares["sessions that change files and are called failed"].append(session.is_failing)
            code = {path for step in changes for path in step.action.paths if is_code(path)}
            names = builder.names(Edits())
            shares["changed code files that are named"] += [names.file(p) == p for p in code]
            if code:
                closed = ReportBuilder(archive, session.id).draft(Edits()).report
                titles["with names", session.project.name].append(report.task.title)
                titles["without", session.project.name].append(closed.task.title)
                shares["kinds that match the commit's prefix when it is hidden"] += guesses(builder)
            if show_titles:
                print(f"{report.outcome:8}{report.task.title}")
    for (mode, _), own in titles.items():
        name = f"distinct titles {mode}, within a project, of sessions that change code"
        shares[name] += [own.count(title) == 1 for title in own]
    print(f"{len(machine.sessions())} sessions")
    for name, found in shares.items():
        print(f"{sum(found):6,} of {len(found):6,}  {sum(found) / max(len(found), 1):6.1%}  {name}")


def main(arguments):
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder, "home"))
        os.environ.clear()
        os.environ.update(machine.environment)
        if "--no-samples" not in arguments:
            machine.copy_in(shared("samples/public/home"))
        for clone in arguments:
            if not clone.startswith("--"):
                lay_out(clone, machine.home)
        measure(machine, "--titles" in arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
