"""Prints how often reviews of real sessions have each kind of finding.

Usage: python -m tests.benchmarks.reviews [--show KIND] CLONE...

Each CLONE is a repository that publishes its sessions. They are read in a scratch home folder.
With --show, it prints the findings of that kind, so that their precision can be judged.
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from recorder.app.review import review_of
from recorder.index.sessions import newest_first
from recorder.model.findings import FindingKind
from tests.benchmarks.published import lay_out
from tests.support.machine import Machine

ACCUSING = {FindingKind.TESTS_WEAKENED, FindingKind.UNSUPPORTED_CLAIM, FindingKind.DESTRUCTIVE}


def measure(machine, shown_kind):
    machine.sync()
    with machine.archive() as archive:
        sessions, having = newest_first(archive.index), Counter()
        for session in sessions:
            kinds = {finding.kind for finding in session.findings}
            having.update([*kinds, f"verdict {session.verdict}"])
            having.update({"any finding": bool(kinds), "any of the three": bool(kinds & ACCUSING)})
            for found in review_of(archive, session).findings if shown_kind in kinds else ():
                if found.finding.kind == shown_kind:
                    print(session.id[:8], found.statement, found.label, *found.lines, sep="\n    ")
    for name, number in sorted(having.items()):
        print(f"{name:24}{number:5} of {len(sessions)}  {number / len(sessions):.0%}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--show", choices=list(FindingKind))
    parser.add_argument("clones", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder, "home"))
        os.environ.clear()
        os.environ.update(machine.environment)
        for clone in arguments.clones:
            lay_out(clone, machine.home)
        measure(machine, arguments.show)


if __name__ == "__main__":
    main()
