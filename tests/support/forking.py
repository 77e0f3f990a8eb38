"""Runs stepreel in real processes that are forked from one which has imported everything.

A new Python spends most of its life importing. This spares the tests that time, and makes every
kill land in the command's own work.
"""

import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")


class Forks:
    def __init__(self, home, rules):
        command = [sys.executable, "-P", __file__, rules]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = {"HOME": str(home), "LANG": "C.UTF-8"}
        self._parent = subprocess.Popen(command, env=environment, **pipes)
        self._folder = home
        self.lock = threading.Lock()

    def close(self):
        self._parent.communicate()

    def run(self, arguments, environment, cwd, stdin="", kill_after=None):
        """Returns the finished process, and how long it took."""
        (self._folder / "stdin").write_text(stdin, "utf-8", "replace")
        asked = arguments, environment, str(cwd), kill_after
        print(json.dumps(asked), file=self._parent.stdin, flush=True)
        code, seconds = json.loads(self._parent.stdout.readline())
        said = ((self._folder / name).read_text("utf-8", "replace") for name in _STREAMS[1:])
        return subprocess.CompletedProcess(arguments, code, *said), seconds


@contextmanager
def killer(machine):
    """Gives `run(seconds, *arguments)`, which returns the exit code and how long it took."""

    def run(seconds, *arguments):
        words = [json.dumps(machine.stand_ins), *arguments]
        done, took = forks.run(words, machine.environment, machine.home, kill_after=seconds)
        return done.returncode, took

    with tempfile.TemporaryDirectory() as folder:
        forks = Forks(Path(folder), machine.folders.rules)
        yield run
        forks.close()


def _import_at_once(start_detached):
    """`install` starts an import, which every test waits for. A new interpreter would be slow."""

    def start(module, *arguments):
        if arguments[:1] != ("history",):
            return start_detached(module, *arguments)
        return background.run(import_in_background, arguments[1:])

    return start


def _be_stepreel(arguments, environment, cwd):
    for number, name in enumerate(_STREAMS):
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC if number else os.O_RDONLY
        os.dup2(os.open(Path.home() / name, flags, 0o600), number)
    sys.stdin = open(0, encoding="utf-8")  # noqa: SIM115
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    time.tzset()
    tempfile.tempdir, sys.argv[1:], code = None, arguments, 1
    signal.alarm(120)
    try:
        launch()
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2]))
    import recorder
    from recorder.app.background import import_in_background
    from recorder.ingest import background
    from recorder.ingest.hook import install
    from recorder.report.redact.scanner import token_scanner
    from recorder.timeline.prices import load_price_list
    from tests.support.launch import launch

    ours = [module.name for module in pkgutil.walk_packages(recorder.__path__, "recorder.")]
    for name in (*ours, "filelock", "httpcore", "jinja2", "keyring", "rich.table", "tomlkit"):
        if not name.endswith("__main__"):
            __import__(name)
    token_scanner(Path(sys.argv[1]))
    load_price_list()
    install.start_detached = _import_at_once(install.start_detached)
    for line in sys.stdin:
        *asked, kill_after = json.loads(line)
        start = time.monotonic()
        if not (child := os.fork()):
            _be_stepreel(*asked)
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(json.dumps([status, time.monotonic() - start]), flush=True)
