"""What recording a live session costs, with snapshots, and how that and a review grow."""

import os
import statistics
import subprocess
import time
import uuid
from contextlib import suppress

import psutil

from tests.benchmarks.measuring import STEPREEL, cost, on_screen, p95, row
from tests.benchmarks.recording import start_afresh
from tests.support.claude import Transcript
from tests.support.editing import Editor, git, repository
from tests.support.machine import wait_until

_STEPS, _SECONDS_APART = 45, 2


def _tree(machine, size):
    names = [f"p{number // 100}/f{number}.py" for number in range(size)]
    shop = repository(machine.home / "shop", {name: f"# {name}\n" * 25 for name in names})
    time.sleep(1)
    git(shop, "update-index", "--really-refresh")
    return shop, names


class _Agent:
    """It fires the installed hooks and writes a transcript, as Claude Code does."""

    def __init__(self, machine, shop):
        self._machine, self._shop = machine, shop
        self.process = subprocess.Popen(["sleep", "1000"], env={})
        self.session = Transcript(machine, cwd=shop, at=time.time())
        self.fire("SessionStart")
        time.sleep(2)
        self.session.at = time.time() - 1  # Each line adds a second.
        self.session.prompt("Go")
        self.fire("UserPromptSubmit", prompt="Go")

    def fire(self, event, **fields):
        self._machine.fire(self.session.hook(event, **fields), CLAUDE_PID=str(self.process.pid))

    def begin(self, command):
        given, id = {"command": command}, f"toolu_{uuid.uuid4().hex}"
        self._use = {"tool_name": "Bash", "tool_input": given, "tool_use_id": id}
        self.fire("PreToolUse", **self._use)

    def end(self, name):
        """The agent writes its transcript after the hook."""
        given, id = self._use["tool_input"], self._use["tool_use_id"]
        self.session.at, self.session.call_id = time.time() - 1, id
        self.session.reply({"type": "tool_use", "id": id, "name": "Bash", "input": given})
        time.sleep(0.03)
        (self._shop / name).write_text(f"{uuid.uuid4()}\n")
        time.sleep(0.03)
        self.fire("PostToolUse", tool_response={"stdout": ""}, **self._use)
        self.session.at = time.time() - 1
        self.session.result()

    def close(self):
        self.session.at = time.time() - 1
        self.session.answer()
        self.fire("Stop")
        self.fire("SessionEnd")
        self.process.kill()
        self.process.wait()


def _recorded(bench, size):
    """The share of a core and the MiB of all its processes, and how long the last one stayed."""
    machine = bench.machine(f"live in {size}")
    shop, names = _tree(machine, size)
    cost(machine, STEPREEL, "sync")
    agent, used, peak = _Agent(machine, shop), {}, 0

    def look():
        processes = machine.processes("recorder.")
        with suppress(psutil.Error):
            used.update({one.pid: sum(one.cpu_times()[:4]) for one in processes})  # With git's.
            return sum(one.memory_info().rss for one in processes)
        return 0

    time.sleep(6)
    look()
    before, start = sum(used.values()), time.monotonic()
    for number, name in enumerate(names[:_STEPS], 1):
        agent.begin(f"./rewrite {name}")
        agent.end(name)
        time.sleep(max(start + number * _SECONDS_APART - time.monotonic(), 0))
        peak = max(peak, look())
    share = (sum(used.values()) - before) / (time.monotonic() - start)
    agent.close()
    start = time.monotonic()
    wait_until(lambda: not machine.processes("recorder."))
    stayed = time.monotonic() - start
    [session] = machine.json("list", "--json")
    assert (session["changes"]["files"], session["changes"]["partial"]) == (_STEPS, False)
    return 100 * share, peak / 2**20, stayed


def live_recording(bench):
    for size in 10_000, 100_000:
        share, memory, stayed = _recorded(bench, size)
        what = f"Recording a step every {_SECONDS_APART} s in {size:,} files, without a window"
        detail = f"{memory:.0f} MiB. Nothing runs {stayed:.0f} s after the agent has closed"
        row(what, share, "% of a core", detail)


def hook_to_screen_with_snapshots(bench):
    machine = bench.machine("window with snapshots")
    shop, names = _tree(machine, 10_000)
    agent, delays = _Agent(machine, shop), []
    with on_screen(machine) as screen:
        screen.shows("Go")
        screen.rest(6)
        for number, name in enumerate(names[:60]):
            start = time.perf_counter()
            agent.begin(word := f"step{number}x")
            delays.append(screen.shows(word, start) * 1e3)
            agent.end(name)
            screen.rest(0.05 + number % 5 * 0.05)
    agent.close()
    assert machine.json("list", "--json")[0]["changes"]["files"] == len(delays)
    detail = f"median {statistics.median(delays):.0f} ms of {len(delays)} steps"
    row("Hook to step on screen with snapshots of 10,000 files, p95", p95(delays), " ms", detail)


def _grown(what, large, small):
    detail = (
        f"{large.wall:.2f} and {small.wall:.2f} s, "
        f"in {large.mebibytes:.0f} and {small.mebibytes:.0f} MiB"
    )
    row(what, large.wall / small.wall, "×", detail)


def _work(editor, rounds, name):
    for number in range(rounds):
        editor.swap(name, "rate = ", f"step_{number} = 1\nrate = ").pytest(2, 1)
        editor.swap(name, f"step_{number} = 1", f"step_{number} = 2").pytest(3).bash("git status")
        if number % 5 == 4:
            editor.answer().prompt(f"Go on with part {number}.")
    editor.answer()


def long_session(bench):
    def costs(rounds):
        machine = bench.machine(f"session of {rounds}")
        files = {f"m{number}.py": "rate = 1\n" for number in range(rounds // 20)}
        editor = Editor(machine, repository(machine.home / "shop", files), ago=10 * 86400)
        for name in files:
            _work(editor, 20, name)
        cost(machine, STEPREEL, "sync")
        imported = cost(start_afresh(machine), STEPREEL, "sync")
        return imported, *(cost(machine, STEPREEL, one, "last") for one in commands)

    commands = "review", "report", "brief"
    for what, large, small in zip(("sync", *commands), costs(4000), costs(400), strict=True):
        _grown(f"`{what}` for a session of 20,000 steps, to one of 2,000", large, small)


def long_branch(bench):
    def reviewed(sessions):
        machine = bench.machine(f"branch of {sessions}")
        shop = repository(
            machine.home / "shop", {f"m{n}.py": "rate = 1\n" for n in range(sessions)}
        )
        for number in range(sessions):
            editor = Editor(machine, shop, None, ago=(sessions - number) * 3600 + 86400)
            editor.extra = {"gitBranch": "main"}
            _work(editor.prompt(f"Task {number}."), 10, f"m{number}.py")
        cost(machine, STEPREEL, "sync")
        assert len(machine.json("review", "--json", cwd=shop)["sessions"]) == sessions
        return cost(machine, "/usr/bin/env", "-C", os.fspath(shop), STEPREEL, "review")

    _grown("`review` of a branch of 200 sessions, to one of 20", reviewed(200), reviewed(20))


ALL = live_recording, hook_to_screen_with_snapshots, long_session, long_branch
