"""The speed of the window, as seen from its terminal."""

import os
import random
import shutil
import statistics
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil

from recorder.agents import PROGRAMS
from tests.agents.test_cursor import write_turn
from tests.benchmarks.measuring import STEPREEL, cost, medians, on_screen, p95, row
from tests.benchmarks.recording import start_afresh
from tests.support import repeats, samples
from tests.support.claude import LONG_AGO, Transcript
from tests.support.editors import chat_request, write_chat
from tests.support.machine import wait_until

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""


def _settle(machine, screen):
    """Until the history is in, and the header has its title from the redactor."""
    screen.shows("Report title")
    screen.rest(5)
    wait_until(lambda: screen.rest(0.2) or not machine.processes("recorder.app.background"))


def _delays(machine, screen, session, go_on):
    delays, pauses = [], random.Random(1)
    while go_on(len(delays)):
        word = f"step{len(delays)}x"
        use = {"tool_name": "Bash", "tool_input": {"command": word}, "tool_use_id": word}
        start = time.perf_counter()
        machine.fire(session.hook("PreToolUse", **use), CLAUDE_PID=str(os.getpid()))
        delays.append(screen.shows(word, start) * 1e3)
        machine.fire(session.hook("PostToolUse", **use), CLAUDE_PID=str(os.getpid()))
        screen.rest(pauses.uniform(0.05, 0.25))
    return p95(delays), f"median {statistics.median(delays):.0f} ms of {len(delays)} steps"


def hook_to_screen(bench):
    machine = bench.published()
    for what, is_busy in ("Hook to step on screen, p95", False), ("The same in an import", True):
        session = Transcript(machine, f"Live {is_busy}", at=time.time())
        start_afresh(machine) if is_busy else cost(machine, STEPREEL, "sync")
        with on_screen(machine) as screen:
            if is_busy:
                screen.shows(f"Live {is_busy}")
                delay, detail = _delays(
                    machine, screen, session, lambda _: machine.processes("history")
                )
            else:
                _settle(machine, screen)
                delay, detail = _delays(machine, screen, session, lambda done: done < 60)
        session.path.unlink()
        row(what, delay, " ms", detail)
    start_afresh(machine)


def _long_turn(bench, steps):
    def fill(machine):
        sessions.append(session := Transcript(machine, "Go", at=time.time() - 2 * steps - 60))
        for number in range(steps // 5):
            session.read(f"a{number}.py").edit(f"a{number}.py").bash(f"echo {number}")
            session.bash(f"pytest tests/test_{number}.py", "3 passed in 0.1s").bash("ls")

    sessions = []
    machine = bench.machine(f"turn of {steps}", fill)
    cost(machine, STEPREEL, "sync")
    return machine, sessions[0]


def long_turn(bench):
    def one_more_step(machine, session, process):
        """The CPU that `watch` spends on both hooks and both lines of one step."""
        before = _cpu_seconds(process)
        session.at = time.time()
        session.call("Bash", {"command": "ls"})
        use = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": session.call_id}
        for event in ("PreToolUse", "PostToolUse"):
            machine.spool(session.hook(event, **use), pid=os.getpid())
            wait_until(lambda: not any(machine.folders.spool.iterdir()))
        session.result()
        time.sleep(0.7)
        return (_cpu_seconds(process) - before) * 1e3

    turns = [_long_turn(bench, steps) for steps in (20_000, 300)]
    with ExitStack() as stack:
        watches = [stack.enter_context(on_screen(m, STEPREEL, "watch", "-q")) for m, _ in turns]
        time.sleep(5)
        pairs = zip(turns, watches, strict=True)
        long, short = medians(41, *(partial(one_more_step, *t, w.process) for t, w in pairs))
    what = "One more step in `watch`, a turn of 20,000 to one of 300"
    row(what, long / short, "×", f"{long:.0f} and {short:.0f} ms of CPU")
    machine, session = turns[0]
    with on_screen(machine) as screen:
        _settle(machine, screen)
        delay, detail = _delays(machine, screen, session, lambda done: done < 60)
    row("Hook to step on screen in that turn, p95", delay, " ms", detail)


def _cpu_seconds(process):
    """Of all its threads, and finer than psutil's."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def first_paint(bench):
    def many_sessions(machine):
        for number in range(10_000):
            Transcript(machine, f"Task {number}.", at=LONG_AGO + number).bash("ls").answer("Last")

    def many_steps(machine):
        session = Transcript(machine)
        for number in range(50_000):
            (session if number % 25 else session.prompt(f"Turn {number}")).bash(f"echo {number}")
        session.answer("Last")

    def painted(machine, words, *command):
        with on_screen(machine, *command) as screen:
            seconds = screen.shows(words)
        machine.end_processes()
        return seconds

    for what, fill in ("10,000 sessions", many_sessions), ("50,000 steps", many_steps):
        machine = bench.machine(fill.__name__, fill)
        cost(machine, STEPREEL, "sync")
        ours, empty = medians(
            61,  # One start varies by a fifth, which is more than the room under the target.
            lambda machine=machine: painted(machine, "Last"),
            lambda machine=machine: painted(machine, "painted", sys.executable, "-c", _EMPTY_APP),
        )
        detail = f"{ours:.2f} and {empty:.2f} s, until the last step shows"
        row(f"First paint of {what}, to an empty app's", ours / empty, "×", detail)


def first_run(bench):
    def seconds():
        with on_screen(start_afresh(machine)) as screen:
            shown = screen.shows("Earlier")
        machine.end_processes()
        return shown

    machine = bench.published()
    shown = statistics.median(seconds() for _ in range(5))
    row("From the first start to the first imported sessions on screen", shown, " s")


def search_as_typed(bench):
    machine, delays = bench.published(), []
    with on_screen(machine) as screen:
        _settle(machine, screen)
        screen.type("/")
        screen.shows("Search all")
        for words in ("error", "the file", "import", "traceback", "def main", "t") * 4:
            screen.type("\x15")
            screen.rest(0.2)
            screen.type(f"{words}☃")  # Nothing matches, until the last character goes.
            screen.rest(0.8)
            delays.append(screen.shows(" ago", screen.type("\x7f")) * 1e3)
    row(
        "Search in the window, p95",
        p95(delays),
        " ms",
        f"median {statistics.median(delays):.0f} ms",
    )


def _at_rest(screen, seconds):
    process = psutil.Process(screen.process.pid)
    before = sum(process.cpu_times()[:2])
    screen.rest(seconds)
    busy = (sum(process.cpu_times()[:2]) - before) / seconds * 100
    return busy, process.memory_info().rss / 2**20


def _with_all_agents(bench):
    def fill(machine):
        for name in samples.NAMES:
            shutil.copytree(samples.sample_home(name), machine.home, dirs_exist_ok=True)
        write_turn(machine, "Cursor has no sample")
        write_chat(machine, chat_request("r1", "Nor has Copilot Chat"))

    machine = bench.machine("all agents", fill)
    cost(machine, STEPREEL, "sync")
    assert {session["agent"] for session in machine.json("list", "--json")} == set(PROGRAMS)
    return machine


def idle(bench):
    machine = bench.published()
    for what, owner, command, words in (
        ("`watch` with all agents", _with_all_agents(bench), [STEPREEL, "watch"], "Watching"),
        ("window", machine, [], "Report title"),
    ):
        with on_screen(owner, *command) as screen:
            screen.shows(words)
            screen.rest(8)
            busy, memory = _at_rest(screen, 20)
        row(f"Idle {what}", busy, "% of a core")
        row("Its memory", memory, " MiB")


def idle_beside_a_live_session(bench):
    for agent in repeats.AGENTS:
        session = bench.repeated(agent, 50)
        with on_screen(session.machine, STEPREEL, "watch") as screen:
            screen.shows("Watching")
            screen.rest(8)
            session.add_turn()  # Now it is live, and is polled.
            screen.rest(15)
            busy, _ = _at_rest(screen, 70)  # Long enough for one search that nothing prompted.
        row(f"Idle `watch` beside a live 50 MB session of {agent}", busy, "% of a core")


def share(bench):
    machine = bench.history(5, single=True)
    shutil.rmtree(machine.folders.rules)  # As just after installing.
    with on_screen(machine) as screen:
        screen.shows("Report title")
        start = screen.type("s")
        screen.shows("Where should links go?")
        screen.type("\r")
        first, later = screen.shows("/s/rps_", start), []
        for _ in range(7):
            screen.rest(0.5)
            screen.shows("Take this link back?", screen.type("u"))
            screen.shows("Deleted", screen.type("y"))
            screen.rest(0.5)
            later.append(screen.shows("Unlisted", screen.type("s")))
    row("`s` to link, 5 MB session", statistics.median(later), " s", "a new link each time")
    row("The first `s` after installing", first, " s", "it compiles the redactor's rules")


ALL = (
    hook_to_screen,
    long_turn,
    first_paint,
    first_run,
    search_as_typed,
    idle,
    idle_beside_a_live_session,
    share,
)
