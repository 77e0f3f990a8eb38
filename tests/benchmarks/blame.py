"""How often blame names the session that a project's own records give for a commit.

    python -m tests.benchmarks.blame CLONE...

The clones are of projects that use Entire. Its trailers are only the answer key. A commit counts if
the transcript of one of its sessions is there, from an agent that `published` lays out.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir, closing
from pathlib import Path

from recorder.app.blame import blame
from recorder.changes.git import Repository
from recorder.index.edits import edits_to
from recorder.ingest.archive import Archive
from recorder.ingest.history import import_history
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from tests.benchmarks.published import BRANCH, agents_id, lay_out


def answers(repository):
    def git(*arguments):
        command = ["git", "-C", repository, *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    notes = re.findall(r".*/\d+/metadata.json", git("ls-tree", "-r", "--name-only", BRANCH))
    form = "--format=%H %(trailers:key=Entire-Checkpoint,valueonly,separator=%x20)"
    for hash, *checkpoints in map(str.split, git("log", "--all", form).splitlines()):
        own = [note for note in notes if note[:13].replace("/", "") in checkpoints]
        yield (
            hash,
            {agents_id(json.loads(git("show", f"{BRANCH}:{note}") or "{}")) for note in own},
        )


def judge(index, hash, right):
    try:
        found = blame(index, hash)
    except Problem:
        return "not in the clone"
    if found and found[0].session.agent_session_id in right:
        return "right"
    if found:
        is_proven = any(
            "made commit" in words or "git commit" in words for words in found[0].evidence
        )
        return "another, whose transcript shows it making the commit" if is_proven else "wrong"
    names = {Path(path).name for path in Repository(Path.cwd()).commit(hash).lines}
    editors = {edit.session for name in names for edit in edits_to(index.database, name)}
    has_edits = any(index.session(id).agent_session_id in right for id in editors)
    return "none" if has_edits else "none, and the key's transcripts edit none of its files"


def main(repositories):
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        for repository in repositories:
            lay_out(repository, Path(home))
        with closing(Archive(Folders.under(Path(home, "data")), lambda _: None)) as archive:
            import_history(archive)
            known = {session.agent_session_id for session in archive.index.sessions()}
            verdicts = defaultdict(list)
            for repository in repositories:
                with chdir(repository):
                    for hash, right in answers(repository):
                        if right & known:
                            verdicts[judge(archive.index, hash, right)].append(hash[:9])
    for verdict, hashes in sorted(verdicts.items(), key=lambda pair: -len(pair[1])):
        print(f"{len(hashes):4} {verdict}", *([] if verdict == "right" else hashes[:30]))


if __name__ == "__main__":
    main([os.path.abspath(path) for path in sys.argv[1:]])
