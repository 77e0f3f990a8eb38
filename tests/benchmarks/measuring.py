"""What the speed benchmarks share: scratch machines, clocks, and a terminal to watch."""

import fcntl
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from recorder.report.redact.scanner import token_scanner
from tests.benchmarks.published import lay_out
from tests.support import needs, repeats
from tests.support.machine import SCRIPTS, Machine

STEPREEL = str(Path(SCRIPTS, "stepreel"))


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


class Bench:
    def __init__(self, folder, clones):
        self._folder, self.clones = folder, clones
        self._machines = {}
        self._repeated = {}

    def machine(self, name, fill=None):
        """With the hook installed. It is made once, and `fill` gives it its history."""
        if name not in self._machines:
            machine = self._machines[name] = Machine(self._folder / name)
            token_scanner(self._folder / "rules")
            shutil.copytree(self._folder / "rules", machine.folders.rules)
            if fill:
                fill(machine)
            machine.run("pause")  # Or it would import what there is.
            machine.run("install")
            shutil.rmtree(machine.folders.opt_outs)
        return self._machines[name]

    def published(self):
        """Real sessions, each of them once, already recorded."""
        if not self.clones:
            sys.exit("Name some clones that hold published sessions.")
        machine = self.machine("published", lambda m: [lay_out(c, m.home) for c in self.clones])
        cost(machine, STEPREEL, "sync")
        return machine

    def history(self, megabytes, *, single=False, synced=True):
        def fill(machine):
            make = [sys.executable, needs.SHARED / "tools/make_history.py", machine.home]
            subprocess.run(
                [*make, f"--megabytes={megabytes}", *(["--single"] if single else [])], check=True
            )

        machine = self.machine(f"{megabytes}-{single}", fill)
        if synced:
            cost(machine, STEPREEL, "sync")
        return machine

    def repeated(self, agent, megabytes):
        """One session of another agent, already recorded."""
        name = f"{agent}-{megabytes}"
        if name not in self._repeated:
            self._repeated[name] = repeats.repeated(self.machine(name), agent)
            self._repeated[name].grow_to(megabytes)
            cost(self.machine(name), STEPREEL, "sync")
        return self._repeated[name]

    def close(self):
        for machine in self._machines.values():
            machine.end_processes()


# A child's peak memory starts at its parent's, so a small parent stands between.
_METER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(bool(status))
"""


def cost(machine, *command, stdin=b"", **variables):
    metered = [sys.executable, "-I", "-S", "-c", _METER, *command]
    environment = machine.environment | variables
    figures = subprocess.check_output(metered, env=environment, cwd=machine.home, input=stdin)
    return Cost(*map(float, figures.split()))


def peak_of_all(machine, *command):
    """In MiB, of the process and its children together."""
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    parent, peak = psutil.Popen(command, env=machine.environment, cwd=machine.home, **quiet), 0
    while parent.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (parent, *parent.children())))
        time.sleep(0.02)
    return peak / 2**20


def medians(rounds, *measures):
    """They take turns, so that a busy moment hits them alike."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def row(what, value, unit="×", detail=""):
    shown = f"{value:.2f}" if value < 20 else f"{value:.0f}"
    print(f"| {what} | {shown}{unit} | {detail} |", flush=True)


class Screen:
    """A program on a pseudo-terminal. A word is on screen once its bytes have come out."""

    def __init__(self, machine, command):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
        environment = machine.environment | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(command, env=environment, cwd=machine.home, **streams)
        os.close(slave)

    def shows(self, words, since=None):
        """Waits for the words, and gives the seconds since then or since the start."""
        seen, deadline = b"", time.monotonic() + 30
        while words.encode() not in seen:
            left = deadline - time.monotonic()
            assert left > 0, f"{words!r} never showed"
            if select.select([self._master], [], [], left)[0]:
                seen = seen[-200:] + os.read(self._master, 1 << 16)
        return time.perf_counter() - (since or self.started)

    def rest(self, seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if select.select([self._master], [], [], left)[0]:
                os.read(self._master, 1 << 16)

    def type(self, keys):
        os.write(self._master, keys.encode())
        return time.perf_counter()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)


@contextmanager
def on_screen(machine, *command):
    screen = Screen(machine, command or [STEPREEL])
    try:
        yield screen
    finally:
        screen.close()
