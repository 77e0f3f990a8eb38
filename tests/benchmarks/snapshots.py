"""What a look at a work tree costs, and how a diff's cost grows with its file.

Usage: python -m tests.benchmarks.snapshots
"""

import os
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from recorder.changes.contents import Keeper
from recorder.changes.edits import edit_of
from recorder.changes.git import Repository
from recorder.changes.net import diff_of
from recorder.changes.tree_status import TreeStatus
from recorder.changes.work_tree import Tree, look_at
from recorder.ingest.loop import IngestLoop
from recorder.ingest.snapshots import Snapshots
from recorder.model.events import FileChange
from recorder.timeline.file_history import FileHistory
from recorder.vault.labels import Content, Snapshot
from tests.support.editing import git, repository
from tests.support.live import Live
from tests.support.machine import Machine

ROUNDS = 21
STATUS = "git --no-optional-locks status --porcelain=v2 -z -uall".split()


def milliseconds(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def looks(folder, size):
    """Six files are dirty, and each step changes one more."""
    names = [f"p{number // 100}/f{number}.py" for number in range(size)]
    shop = repository(folder / "shop", {name: f"# {name}\n" * 25 for name in names})
    time.sleep(1)
    git(shop, "update-index", "--really-refresh")
    for name in names[:6]:
        (shop / name).write_text("dirty\n")
    machine = Machine(folder / "home")
    live, rows = Live(machine, shop).prompt(), []
    keeper = Keeper(lambda id: False, lambda id: None, 0, lambda path: False, lambda at: False)
    tree_status = TreeStatus(Repository(shop))
    trees = [look_at(tree_status, Tree(), keeper).tree]
    with machine.archive() as archive:
        snapshots = Snapshots(archive, print)
        for name in names[100 : 100 + ROUNDS]:
            live.run(f"sed -i 1d {name}", look=False)
            IngestLoop(archive).run()
            time.sleep(0.05)
            rows.append(
                (
                    milliseconds(lambda: subprocess.run(STATUS, cwd=shop, capture_output=True)),
                    milliseconds(
                        lambda: trees.append(look_at(tree_status, trees[-1], keeper).tree)
                    ),
                    milliseconds(snapshots.take_due),
                )
            )
            time.sleep(0.05)
        records = archive.recording(live.id).records()
        kept = sum(r.end - r.start for label, r in records if isinstance(label, Content | Snapshot))
    assert (live.changes().net.files, live.changes().net.partial) == (ROUNDS, False)
    status, look, whole = map(statistics.median, zip(*rows, strict=True))
    print(
        f"| {size:,} | {status:.0f} ms | {look:.0f} ms, {look / status:.2f}× "
        f"| {whole:.0f} ms, {whole / status:.2f}× | {kept / 1000:.0f} kB |"
    )


def replace_all(size):
    before = "call(old)\n}\n" * (size // 2)
    change = FileChange("a", "update", before=before, after=before.replace("old", "new"))
    return milliseconds(lambda: diff_of("a", FileHistory("a", [1]), lambda _: edit_of(change)))


def main():
    print(
        "| Files | `git status` | A look | With storing and indexing | Kept |\n" + "|--:" * 5 + "|"
    )
    for size in 10_000, 100_000:
        with TemporaryDirectory() as folder:
            os.environ["HOME"] = f"{folder}/home"
            looks(Path(folder), size)
    replace_all(2000)  # It imports libgit2.
    for size in 20_000, 200_000:
        print(f"A `replace_all` in {size:,} repetitive lines: {replace_all(size):.0f} ms")


if __name__ == "__main__":
    main()
