"""The speed of the hook, the import and the command line."""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time

from recorder.index.database import delete_index
from tests.benchmarks.blame import answers
from tests.benchmarks.measuring import STEPREEL, Cost, cost, medians, peak_of_all, row
from tests.benchmarks.published import lay_out
from tests.support import needs, repeats
from tests.support.claude import Transcript
from tests.support.editing import Editor, repository

_OTHER_STORES = ".codex", ".gemini", ".local/share/opencode"
_PEER_ALONE = {
    "AGENTSVIEW_NO_DAEMON": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
}


def _peer_sync(machine):
    peer = shutil.which("agentsview", path=needs.OUTER_PATH) or sys.exit("Put agentsview on PATH.")
    return cost(machine, needs.program("unshare"), "-n", peer, "sync", **_PEER_ALONE)


def _size(*paths):
    return sum(f.stat().st_size for p in paths for f in [p, *p.rglob("*")] if f.is_file())


def start_afresh(machine):
    shutil.rmtree(machine.folders.vault)
    delete_index(machine.folders.index_file)
    return machine


def hook(bench):
    machine = bench.machine("hook")
    payload = json.dumps(Transcript(machine).hook("PreToolUse", tool_input="x" * 2000)).encode()
    command = machine.hook_command("PreToolUse")
    ours, python = medians(
        100,
        lambda: cost(machine, "/bin/sh", "-c", command, stdin=payload).wall,
        lambda: cost(machine, sys.executable, "-I", "-S", "-c", "pass").wall,
    )
    row("Hook, to a bare Python", ours / python, "×", f"{ours * 1e3:.1f} and {python * 1e3:.1f} ms")


def first_import(bench):
    def theirs():
        shutil.rmtree(machine.home / ".agentsview", ignore_errors=True)
        return _peer_sync(machine)

    def ours():
        start_afresh(machine)
        began, used = time.time(), cost(machine, STEPREEL, "sync")
        # A log's checkpoint is written once the log is on the disk.
        written = machine.folders.vault.glob("*/cursors.json")
        copied.append(max(file.stat().st_mtime for file in written) - began)
        return used

    for kind, machine in ("published", bench.published()), ("repeated", bench.history(200)):
        copied = []
        runs = [(ours(), theirs()) for _ in range(5)]
        mine, peer = (_median(side) for side in zip(*runs, strict=True))
        homes = machine.claude, *map(machine.home.joinpath, _OTHER_STORES)
        what = f"First import of {(source := _size(*homes)) / 1e6:.0f} MB, {kind}"
        for name, a, b in (
            ("time until all is in the vault", statistics.median(copied), peer.wall),
            ("wall time", mine.wall, peer.wall),
            ("CPU", mine.cpu, peer.cpu),
        ):
            row(f"{what}: {name} to agentsview's", a / b, "×", f"{a:.1f} and {b:.1f} s")
        peak = peak_of_all(start_afresh(machine), STEPREEL, "sync")
        row("Its memory, all processes", peak, " MiB", f"agentsview {peer.mebibytes:.0f} MiB")
        vault, index = _size(machine.folders.vault), _size(*machine.folders.data.glob("index.db*"))
        detail = f"vault {vault / 1e6:.0f} MB, index {index / 1e6:.0f} MB"
        row("Disk, of the source", 100 * (vault + index) / source, "%", detail)


def import_with_exclusions(bench):
    def imported(patterns):
        machine.configure(f"[capture]\nexclude = {json.dumps(patterns)}")
        shutil.rmtree(machine.folders.opt_outs, ignore_errors=True)
        return cost(start_afresh(machine), STEPREEL, "sync").wall

    machine = bench.published()
    screened, plain = imported(["~/clients/*", "diary", "**/payroll"]), imported([])
    detail = f"{screened:.0f} and {plain:.0f} s"
    row("First import with three patterns in `exclude`, to none", screened / plain, "×", detail)


def _median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def huge_outputs(bench):
    def fill(machine):
        session, numbers = Transcript(machine, "Go"), random.Random(1)
        for _ in range(2):
            lines = (f"line {numbers.random()} of the log\n" for _ in range(1_400_000))
            session.bash("make", "".join(lines)[:50_000_000])

        for clone in bench.clones:  # So that the helper is at work meanwhile.
            lay_out(clone, machine.home)

    peak = peak_of_all(start_afresh(bench.machine("huge", fill)), STEPREEL, "sync")
    row("Memory of all processes, with two tool outputs of 50 MB among them", peak, " MiB")


def nothing_new(bench):
    machine = bench.published()
    _peer_sync(machine)
    mine, peer = medians(
        15, lambda: cost(machine, STEPREEL, "sync").wall, lambda: _peer_sync(machine).wall
    )
    row(
        "`sync` with nothing new, to agentsview's", mine / peer, "×", f"{mine:.2f} and {peer:.2f} s"
    )


def commands(bench):
    machine = bench.published()
    # Finding the usual data folder takes a library, which STEPREEL_HOME would spare.
    usual = machine.home / ".local/share/stepreel"
    if not usual.exists():
        usual.parent.mkdir(parents=True, exist_ok=True)
        usual.symlink_to(machine.folders.data)
    sessions = sorted(machine.json("list", "--json"), key=lambda session: session["steps"])
    middle, longest = sessions[len(sessions) // 2], sessions[-1]
    for what, *arguments in (
        (f"`list` of {len(sessions)} sessions", "list"),
        ("`search` for a common word", "search", "error"),
        ("`search` for part of an identifier", "search", "pointsto"),
        (f"`report` of the median session, {middle['steps']} steps", "report", middle["id"]),
        (f"`report` of the longest, {longest['steps']:,} steps", "report", longest["id"]),
        ("`review` of the median session", "review", middle["id"]),
        ("`status`", "status"),
    ):
        _beside_version(what, machine, *arguments, STEPREEL_HOME="")
    within = "--project", middle["folder"]
    for what, *arguments in (
        ("`brief` of the median session", "brief", middle["id"]),
        ("`recall` of its title", "recall", *within, *middle["title"].split()[:3]),
        ("`recall` of a common error, in all projects", "recall", "--all-projects", "undefined"),
    ):
        assert "# " in machine.run(*arguments).stdout
        _beside_version(what, machine, *arguments, loads_redactor=True)


_LOADING = """
import sys, time, pathlib
from recorder.report.redact.scanner import token_scanner
start = time.perf_counter()
token_scanner(pathlib.Path(sys.argv[1]))
print((time.perf_counter() - start) * 1e3)
"""


def _beside_version(what, machine, *arguments, loads_redactor=False, **variables):
    def wall(*words):
        return lambda: cost(machine, STEPREEL, *words, **variables).wall * 1e3

    def loading():
        command = [sys.executable, "-c", _LOADING, machine.folders.rules]
        return float(subprocess.check_output(command, env=machine.environment))

    ours, version, load = medians(
        15, wall(*arguments), wall("--version"), loading if loads_redactor else float
    )
    detail = f"{ours - load:.0f} and {version:.0f} ms"
    detail += f", and {load:.0f} ms more to load the redactor" if load else ""
    row(f"{what}, to `--version`", (ours - load) / version, "×", detail)


def diff(bench):
    def fill(machine):
        texts = {f"f{f}.py": "".join(f"line {n} of {f}\n" for n in range(400)) for f in range(20)}
        session = Editor(machine, repository(machine.home / "shop", texts))
        for number in range(500):
            session.swap(f"f{number % 20}.py", f"line {number // 20 * 15} of", f"edit {number} of")

    machine = bench.machine("edits", fill)
    cost(machine, STEPREEL, "sync")
    assert machine.run("diff", "last").stdout.count("\n+edit ") == 500
    _beside_version("`diff` of 500 edits", machine, "diff", "last")


def append(bench):
    def one_more_line(machine):
        [file] = machine.claude.glob("projects/*/*.jsonl")
        session = Transcript(machine, at=time.time() + 30 * 86400)  # After the history's end.
        session.path = file
        session.call("Bash", {"command": "ls"})
        return cost(machine, STEPREEL, "sync").wall

    machines = [bench.history(size, single=True) for size in (50, 0.1)]
    large, small = medians(9, *(lambda m=machine: one_more_line(m) for machine in machines))
    row(
        "`sync` of one more line, 50 MB to a small session",
        large / small,
        "×",
        f"{large:.2f} and {small:.2f} s",
    )


def append_to_others(bench):
    def one_more_turn(session):
        session.add_turn()
        return cost(session.machine, STEPREEL, "sync").wall

    for agent in repeats.AGENTS:
        sessions = [bench.repeated(agent, size) for size in (50, 0)]
        large, small = medians(9, *(lambda s=session: one_more_turn(s) for session in sessions))
        detail = f"{large:.2f} and {small:.2f} s"
        row(f"The same for one more turn of `{agent}`", large / small, "×", detail)


def backlog(bench):
    def drained(steps, after_import):
        machine = bench.machine(f"backlog {steps} {after_import}")
        session, hooks = Transcript(machine, "Go"), []
        for number in range(steps):
            use = {"tool_name": "Bash", "tool_input": {"command": f"echo {number}"}}
            use["tool_use_id"] = session.call("Bash", use["tool_input"]).call_id
            hooks.append((session.hook("PreToolUse", **use), session.at + 0.1))
            hooks.append((session.hook("PostToolUse", **use), session.result().at - 0.1))
        if after_import:
            cost(machine, STEPREEL, "sync")
        for hook in hooks:
            machine.spool(*hook[:2])
        return cost(machine, STEPREEL, "sync").cpu

    for what, after_import in (
        ("A backlog of 40,000 hooks, to 4,000", False),
        ("The same once the transcript is in", True),
    ):
        large, small = (drained(steps, after_import) for steps in (20_000, 2_000))
        row(what, large / small, "×", f"{large:.1f} and {small:.1f} s of CPU")


def large_history(bench):
    """The repeated history, with the published sessions among it for `blame` to find."""

    def imported(machine):
        start = time.perf_counter()
        peak = peak_of_all(start_afresh(machine), STEPREEL, "sync")
        return time.perf_counter() - start, peak

    machine = bench.history(2000, synced=False)
    (seconds, peak), (short, least) = imported(machine), imported(bench.history(200, synced=False))
    detail = f"{seconds:.0f} and {short:.1f} s"
    row("Import of 2 GB, time to 200 MB's", seconds / short, "×", detail)
    row("Its memory, all processes", peak, " MiB", f"{least:.0f} MiB for 200 MB")
    lay_out(clone := bench.clones[-1], machine.home)
    cost(machine, STEPREEL, "sync")
    commits = [hash for hash, sessions in answers(clone) if sessions][:30]
    blaming = "/usr/bin/env", "-C", str(clone), STEPREEL, "blame", "--json"
    over = [
        (cost(machine, *blaming, hash).wall - cost(machine, STEPREEL, "--version").wall) * 1e3
        for hash in commits
    ]
    detail = f"median of {len(over)} commits; the slowest {max(over):.0f} ms"
    row("`blame` over 2 GB, over `--version`", statistics.median(over), " ms", detail)


ALL = (
    hook,
    first_import,
    import_with_exclusions,
    nothing_new,
    huge_outputs,
    commands,
    diff,
    append,
    append_to_others,
    backlog,
    large_history,
)
