"""A made-up Claude Code session that really edits a folder, and records it as the agent does."""

import difflib
import re
import subprocess
import time

from tests.support import needs
from tests.support.claude import Transcript


def git(folder, *arguments, stdin=None, at=None):
    who = "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "init.defaultBranch=main"
    when = {
        f"GIT_{role}_DATE": f"{int(at or time.time())} +0000" for role in ("AUTHOR", "COMMITTER")
    }
    command = [needs.program("git"), "-c", "gc.auto=0", *who, *arguments]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=when)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def repository(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    git(folder, "init", "-q")
    commit(folder, "Start", at=time.time() - 30 * 86400)
    return folder


def commit(folder, subject, at=None):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", subject, at=at)
    return git(folder, "rev-parse", "HEAD")


def files_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def hunks_of(before, after):
    sides = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    hunks = []
    for line in list(difflib.unified_diff(*sides, lineterm=""))[2:]:
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            hunks.append({"oldStart": int(header[1]), "newStart": int(header[2]), "lines": []})
        else:
            hunks[-1]["lines"].append(re.sub(r"(?<=^.)\t+", lambda tabs: "  " * len(tabs[0]), line))
    return hunks


class Editor(Transcript):
    has_texts = True
    """Without, it records only patches, as most agents do."""

    def __init__(self, machine, folder, prompt="Change it", ago=3600):
        self.folder = folder
        super().__init__(machine, prompt, cwd=folder, at=time.time() - ago)

    def text(self, name):
        return (self.folder / name).read_bytes().decode()

    def swap(self, name, old, new):
        before = self.text(name)
        assert old in before
        return self._record(
            "Edit", name, before, before.replace(old, new, 1), oldString=old, newString=new
        )

    def write(self, name, content):
        before = self.text(name) if (self.folder / name).exists() else None
        kind = "create" if before is None else "update"
        return self._record("Write", name, before, content, type=kind, content=content)

    def run(self, command):
        subprocess.run(command, shell=True, cwd=self.folder, check=True)
        return self.bash(command)

    def _record(self, tool, name, before, after, **details):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(after.encode())
        details["originalFile"] = before if self.has_texts else None
        details["structuredPatch"] = [] if before is None else hunks_of(before, after)
        return self.tool(tool, {"file_path": str(path)}, details=details)
