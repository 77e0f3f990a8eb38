"""A bad disk, clock or locale, and input at and past the stated limits."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import recorder
from recorder.model.steps import Status
from recorder.system.zstd import zstd
from recorder.vault.recording import MAX_LINE_BYTES
from tests.support import needs
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import wait_until
from tests.support.samples import sample_home


def test_a_read_only_folder_is_named_and_nothing_is_lost(machine):
    needs.root()
    session = red_to_green(machine)
    machine.sync()
    file = machine.spool(session.prompt("More").bash("ls").hook("Stop"))
    mount = f'{needs.program("mount")} --bind -o ro "$0" "$0" && exec "$@"'
    private = [needs.program("unshare"), "--mount", "sh", "-c", mount, machine.folders.data]
    failed = subprocess.run([*private, *machine.command("sync")], capture_output=True, text=True)
    assert (failed.returncode, failed.stderr.count("\n"), file.exists()) == (1, 1, True)
    assert "permissions" in failed.stderr or "Read-only" in failed.stderr
    machine.sync()
    assert len(machine.tools()) == 6


def test_a_clock_that_jumps_back_between_hooks_loses_and_reopens_nothing(machine):
    session, now = Transcript(machine, "Go", at=time.time() - 5), time.time()
    for id, event, at in (
        ("a", "PreToolUse", now),
        ("a", "PostToolUse", now - 3600),
        ("b", "PreToolUse", now - 3599),
        ("b", "PostToolUse", now - 3598),
    ):
        machine.spool(session.hook(event, tool_name="Bash", tool_use_id=id), at=at)
        machine.sync()
    steps = machine.tools()
    assert sorted((step.key, step.status) for step in steps) == [("a", "done"), ("b", "done")]
    assert min(step.seconds or 0 for step in steps) >= 0
    report = machine.report()
    assert report.started_at <= report.ended_at
    assert report.worked_seconds < 60


def test_a_line_of_15_mb_is_read_and_so_are_those_after_it(machine):
    Transcript(machine, "Go").bash("pytest", "x" * 15_000_000 + "\n3 passed in 1s").bash("ls")
    machine.sync()
    assert [step.tests and step.tests.passed for step in machine.tools()] == [3, None]


def peak_of_sync(machine):
    """In bytes. A child's peak starts at its parent's, so a small parent stands between."""
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", meter, *machine.command("sync")]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return int(done.stdout) * (1 if sys.platform == "darwin" else 1024), done.stderr


@pytest.mark.slow
def test_a_line_far_past_the_limit_is_kept_and_skipped_in_bounded_memory(machine):
    session = Transcript(machine, "Go")
    with session.path.open("ab") as file:
        file.writelines([b'{"type": "user", "x": "', *[b"x" * MAX_LINE_BYTES] * 9, b'"}\n'])
    session.bash("ls")
    peak, said = peak_of_sync(machine)
    session.path.unlink()
    assert "64 MiB" in said
    assert peak < 5 * MAX_LINE_BYTES
    assert [step.status for step in machine.tools()] == [Status.DONE]


@pytest.mark.parametrize(("depth", "steps"), [(500, 2), (200_000, 1)])
def test_nesting_is_read_or_skipped_with_a_message(machine, depth, steps):
    session = Transcript(machine, "Go").call("Tool", {"deep": "HERE"}).bash("ls")
    nest = "[" * depth + "]" * depth
    session.path.write_text(session.path.read_text().replace('"HERE"', nest))
    machine.spool(json.dumps(session.hook("Stop", deep="HERE")).replace('"HERE"', nest).encode())
    assert ("nested 500 levels" in machine.run("sync").stderr) == (steps == 1)
    assert len(machine.tools()) == steps


def test_a_file_that_unpacks_too_far_is_refused_by_that_limit(machine):
    machine.copy_in(sample_home("codex/basic"))
    [file] = machine.home.glob(".codex/sessions/**/*.jsonl")
    file.with_suffix(".jsonl.zst").write_bytes(zstd.compress(file.read_bytes() + b" " * 40_000_000))
    file.unlink()
    assert "(a .zst file may unpack to 200 times its size)" in machine.run("sync").stderr


def test_a_file_that_cannot_be_opened_blocks_no_other(machine):
    broken, _ = Transcript(machine, "Broken").answer(), red_to_green(machine)
    machine.sync()
    [id] = [session.id for session in machine.sessions() if session.title == "Broken"]
    log = machine.folders.vault / id / "log"
    log.unlink()
    log.mkdir()
    broken.prompt("More")
    Transcript(machine, "Third").answer()
    machine.run("sync", ok=False)
    assert "Third" in [session.title for session in machine.sessions()]


def test_no_command_depends_on_the_default_encoding(machine):
    red_to_green(machine, "修复折扣 naïve", cwd="/work/商店")
    machine.settings.write_text('{"note": "日本語"}', encoding="utf-8")
    machine.configure('# 日本語\n[share]\ntitle = "typed"\ndeny = ["秘密"]')
    machine.environment |= {
        "LANG": "C",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
    }
    for command in "install", "sync", "share last", "doctor", "export last out":
        assert "recorder/" not in machine.run(*command.split()).stderr
    for command in "list", "show last", "search na", "report last", "shares":
        assert "修复折扣 naïve" in machine.run(*command.split()).stdout
    assert "商店" in machine.run("stats").stdout
    assert "日本語" in machine.settings.read_text("utf-8")


def test_watch_ends_when_an_upgrade_has_rebuilt_the_index(machine):
    """Otherwise the old process and the new would rebuild each other's for ever."""
    copy = machine.home / "installed" / "recorder"
    shutil.copytree(Path(recorder.__file__).parent, copy)
    machine.environment["PYTHONPATH"] = str(copy.parent)
    red_to_green(machine)
    with machine.start("watch", "--quiet") as watch:
        wait_until(
            lambda: machine.json("list", "--json") and not machine.processes("app.background")
        )
        (copy / "index/VERSION").write_text("1000")
        assert len(machine.json("list", "--json")) == 1
        assert watch.wait(60) == 1
        assert "upgraded" in watch.stderr.read()
