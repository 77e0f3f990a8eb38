"""A person's machine in a scratch folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from recorder.app import sessions
from recorder.app.reports import ReportBuilder, saved_edits
from recorder.index.sessions import newest_first, with_steps
from recorder.ingest.archive import Archive
from recorder.ingest.history import import_history
from recorder.ingest.merge import merge
from recorder.share.links import all_shares
from recorder.system.folders import Folders
from recorder.timeline.shown import nested
from tests.support import needs

SCRIPTS = sysconfig.get_path("scripts")


def wait_until(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class _Started(subprocess.Popen):
    def __exit__(self, failure, *details):
        if failure:  # Or a test that fails would wait for it for ever.
            self.kill()
        return super().__exit__(failure, *details)


class Machine:
    forks = None
    """It gives the process that commands are forked from."""

    def __init__(self, home):
        self.home = home
        self.bin = home / "bin"
        self.claude = home / ".claude"
        self.settings = self.claude / "settings.json"
        self.folders = Folders.under(home / "stepreel data")
        self.stand_ins = {}
        self.told = []
        self.launcher = None
        """An installed copy to run in place of the checkout."""
        self._spooled = 0
        self._older_pids = set(psutil.pids())
        for folder in (self.bin, home / "tmp"):
            folder.mkdir(parents=True)
        self.environment = {
            "HOME": str(home),
            "STEPREEL_HOME": str(self.folders.data),
            "PATH": os.pathsep.join([str(self.bin), SCRIPTS, "/usr/bin", "/bin"]),
            "TMPDIR": str(home / "tmp"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }
        if os.name == "nt":
            system = {name: os.environ[name] for name in ("SYSTEMROOT", "PATHEXT")}
            self.environment |= system | {"USERPROFILE": str(home), "PATH": needs.OUTER_PATH}
        # No test may start an agent, `gh` or a browser that the real machine happens to have.
        self.program("claude", "echo '2.1.358 (Claude Code)'")
        self.program("gh", "exit 1")
        self.environment["BROWSER"] = str(self.program("browser", 'echo "$1" >"$HOME/opened"'))

    def program(self, name, script):
        path = self.bin / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def command(self, *arguments):
        if self.launcher:
            return [str(self.launcher), *map(str, arguments)]
        launch = Path(__file__).with_name("launch.py")
        return [sys.executable, "-P", str(launch), json.dumps(self.stand_ins), *map(str, arguments)]

    def run(self, *arguments, ok=True, stdin="", cwd=None, **variables):
        command, environment = self.command(*arguments), self.environment | variables
        # Only a new interpreter obeys its own variables.
        is_plain = not self.launcher and sum("PYTHON" in name for name in environment) == 1
        if is_plain and Machine.forks and (forks := Machine.forks()).lock.acquire(blocking=False):
            try:
                done, _ = forks.run(command[3:], environment, cwd or self.home, stdin)
            finally:
                forks.lock.release()
        else:
            options = {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
            place = {"env": environment, "cwd": cwd or self.home}
            done = subprocess.run(command, input=stdin, timeout=120, **place, **options)
        if arguments[:1] == ("install",):  # Its import would race with the rest of the test.
            wait_until(lambda: not self.processes("background history"))
        assert "Traceback" not in done.stderr, done.stderr
        assert ok in (None, done.returncode == 0), done.stdout + done.stderr
        return done

    def start(self, *arguments, **variables):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        environment = self.environment | variables
        return _Started(self.command(*arguments), env=environment, text=True, **pipes)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, **options).stdout)

    def configure(self, text):
        self.folders.config_file.write_text(text, encoding="utf-8")

    def copy_in(self, home):
        shutil.copytree(home, self.home, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder in (self.home, *self.home.glob(".*/**/")):
            folder.chmod(0o700)

    def archive(self):
        return closing(Archive(self.folders, self.told.append))

    def sync(self):
        with self.archive() as archive:
            return import_history(archive)

    def merge(self, folder, name=None):
        """How many sessions had each outcome."""
        with self.archive() as archive:
            merged = merge(archive, folder, name)
        assert (merged.failures, merged.not_whole, merged.unsafe) == (0, [], [])
        return merged.outcomes

    def problems(self, *options):
        """The subjects that `doctor` finds fault with."""
        done = self.run("doctor", *options, ok=None)
        subjects = set(re.findall(r"(?m)^✗ ([^:]+):", done.stdout))
        assert done.returncode == (1 if subjects else 0), done.stderr
        return subjects

    def not_understood(self):
        """How many records were kept, but gave no events."""
        with self.archive() as archive:
            query = "SELECT total(not_understood) FROM sessions"
            return archive.index.database.execute(query).fetchone()[0]

    def share_state(self):
        """The newest share's stage and confirmed audience, and whether it may have arrived."""
        share = all_shares(self.folders)[0]
        return share.stage, share.standing, bool(share.tried_at)

    def sessions(self):
        with self.archive() as archive:
            return newest_first(archive.index)

    def timeline(self, name="last"):
        with self.archive() as archive:
            session, steps = with_steps(archive.index, sessions.find(archive, name).id)
        return session, nested(steps)

    def tools(self, name="last"):
        return [step for step in self.timeline(name)[1] if step.kind == "tool"]

    def draft(self, name="last", names=False, **options):
        self.sync()
        with self.archive() as archive:
            id = sessions.find(archive, name).id
            builder = ReportBuilder(archive, id, with_names=names)
            return builder.draft(saved_edits(self.folders, id, **options))

    def own_words(self, name="last"):
        self.sync()
        with self.archive() as archive:
            return ReportBuilder(archive, sessions.find(archive, name).id).own_words()

    def report(self, name="last", **options):
        return self.draft(name, **options).report

    def spool(self, payload, at=None, pid="", agent="claude-code", event="Event"):
        """What the hook leaves, at a time of the test's choosing."""
        self._spooled += 1
        self.folders.spool.mkdir(exist_ok=True)
        file = self.folders.spool / f"{agent}.{event}.{pid}.{self._spooled}-0"
        draft = self.home / "tmp" / file.name
        draft.write_bytes(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
        draft.chmod(0o600)
        if at:
            os.utime(draft, (at, at))
        return draft.rename(file)

    def hook_command(self, event):
        return json.loads(self.settings.read_text())["hooks"][event][-1]["hooks"][0]["command"]

    def fire(self, payload, event=None, **variables):
        """Run the installed command as Claude Code does."""
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode() + b"\n"
        command = self.hook_command(event or payload["hook_event_name"])
        environment = self.environment | variables
        shell = [needs.program("bash") if os.name == "nt" else "/bin/sh", "-c", command]
        return subprocess.run(shell, input=data, env=environment, capture_output=True)

    def processes(self, module=""):
        """Those that were started for this machine: they have its home folder."""
        found = []
        for pid in set(psutil.pids()) - self._older_pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                is_ours = process.environ().get("HOME") == str(self.home)
                if is_ours and module in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def end_processes(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
