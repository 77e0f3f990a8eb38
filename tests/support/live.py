"""A made-up Claude Code session that works in a real repository now, and is known by its hooks."""

import os
import shutil
import stat
import subprocess
import time
import uuid

from recorder.changes.patch import patch_of
from recorder.index.changes import changes_of
from recorder.ingest.loop import IngestLoop
from recorder.ingest.snapshots import Snapshots
from recorder.vault.labels import SessionRef
from tests.support.editing import git, hunks_of

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "A"), ("EMAIL", "a@example.com"))
}


def tick():
    """Waits until the clock of files' times has surely moved on."""
    time.sleep(0.025)


def shell(folder, command):
    environment = IDENTITY | {"PATH": os.environ["PATH"], "GIT_EDITOR": "true"}
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=environment, capture_output=True)
    return done.returncode


def by_hand(folder, command):
    tick()
    assert shell(folder, command) == 0, command
    tick()


def look(machine):
    with machine.archive() as archive:
        IngestLoop(archive).run()
        Snapshots(archive, machine.told.append).take_due()
    tick()


def tree_of(folder):
    """Each file's bytes and whether it can be run, or a link's target."""
    found = {}
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for name in (*files, *folders):
            path = os.path.join(place, name)
            mode, key = os.lstat(path).st_mode, os.path.relpath(path, folder)
            if stat.S_ISLNK(mode):
                found[key] = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[key] = file.read(), bool(mode & stat.S_IXUSR)
    return found


def applied(tree, patch, scratch):
    """The tree after `git apply`."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    for name, file in tree.items():
        (path := scratch / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(file, str):
            path.symlink_to(file)
        else:
            path.write_bytes(file[0])
            path.chmod(0o755 if file[1] else 0o644)
    if patch:
        git(scratch, "apply", "--whitespace=nowarn", stdin=patch.encode())
    return tree_of(scratch)


def patch_for(files):
    return "".join(line for file in files for line in patch_of(file.diff))


class Live:
    """With `look=False`, nobody looks after that hook."""

    def __init__(self, machine, folder):
        self.machine, self.folder = machine, folder
        self.session_id, self._turn = str(uuid.uuid4()), None
        self.id = SessionRef("claude-code", self.session_id).id
        machine.sync()

    def payload(self, event, **fields):
        about = {"session_id": self.session_id, "cwd": str(self.folder), "prompt_id": self._turn}
        return about | {"hook_event_name": event} | fields

    def hook(self, event, looks=False, **fields):
        self.machine.spool(self.payload(event, **fields), pid=os.getpid(), event=event)
        if looks:
            look(self.machine)
        return self

    def prompt(self, text="Change it", look=True):
        self._turn = str(uuid.uuid4())
        return self.hook("UserPromptSubmit", look, prompt=text)

    def begin(self, tool, given):
        self.key = f"toolu_{uuid.uuid4().hex}"
        self._use = {"tool_name": tool, "tool_input": given, "tool_use_id": self.key}
        self.hook("PreToolUse", **self._use)
        time.sleep(0.012)  # No real tool is done within one tick of the clock.
        return self

    def end(self, look=True, **response):
        return self.hook("PostToolUse", look, tool_response=response, **self._use)

    def run(self, command, look=True, output=""):
        self.begin("Bash", {"command": command})
        if code := shell(self.folder, command):
            return self.hook("PostToolUseFailure", look, error=f"Exit code {code}", **self._use)
        return self.end(look, stdout=output)

    def edit(self, name, old, new, look=True):
        path = self.folder / name
        self.begin("Edit", {"file_path": str(path), "old_string": old, "new_string": new})
        before = path.read_bytes().decode()
        path.write_bytes((after := before.replace(old, new, 1)).encode())
        patch = hunks_of(before, after)
        return self.end(
            look, originalFile=before, oldString=old, newString=new, structuredPatch=patch
        )

    def stop(self, look=True):
        return self.hook("Stop", look, last_assistant_message="Done.")

    def turn(self, *commands):
        self.prompt()
        for command in commands:
            self.run(command)
        return self.stop()

    def changes(self, turn=None):
        with self.machine.archive() as archive:
            session, changes = changes_of(archive.index, self.id, turn)
        assert turn or session.net == changes.net
        return changes

    def reasons(self, turn=None):
        """By path, why it is partial. Without a path, why more files may have changed."""
        changes = self.changes(turn)
        found = {file.diff.path: [one.reason for one in file.caveats] for file in changes.files}
        return found | ({"": [gap.reason for gap in changes.gaps]} if changes.gaps else {})

    def lines(self, turn=None):
        hunks = (hunk for file in self.changes(turn).files for hunk in file.diff.hunks)
        return [s.sign + s.text.strip() for hunk in hunks for s in hunk.lines if s.sign != " "]
