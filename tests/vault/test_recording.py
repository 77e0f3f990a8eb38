import os
import shutil
import subprocess
import time

import pytest

from recorder.index.database import delete_index
from recorder.vault.data_folder import FORMAT
from tests.support import needs
from tests.support.claude import Transcript, red_to_green
from tests.support.samples import Sample


def exported(machine, session="last"):
    folder = machine.home / f"export-{time.time_ns()}"
    machine.run("export", session, folder)
    return files_in(folder)


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def log_of(machine):
    [log] = machine.folders.vault.glob("*/log")
    return log


def test_a_session_outlives_its_transcript_and_exports_the_same_bytes(machine):
    machine.copy_in(Sample("claude-code/b-parallel-subagent").home)
    original = files_in(machine.claude)
    machine.run("sync")
    shown = machine.json("show", "last", "--json")
    shutil.rmtree(machine.claude)
    delete_index(machine.folders.index_file)
    assert machine.json("show", "last", "--json") == shown
    assert exported(machine) == original
    assert len(original) == 4


def test_an_append_stores_only_its_own_bytes(machine):
    session = Transcript(machine, "Go").bash("ls", os.urandom(1_500_000).hex())
    machine.sync()
    before = log_of(machine).read_bytes()
    session.bash("pwd")
    machine.sync()
    after = log_of(machine).read_bytes()
    assert after.startswith(before)
    assert len(after) - len(before) < 1000
    assert list(exported(machine).values()) == [session.path.read_bytes()]


@pytest.mark.parametrize("change", ["shortened", "rewritten", "replaced"])
def test_a_changed_file_loses_nothing_and_exports_as_its_newest_self(machine, change):
    session = Transcript(machine, "Go")
    start = session.path.read_bytes()
    session.bash("first")
    machine.sync()
    if change == "replaced":
        session.path.rename(machine.home / "old")
    session.path.write_bytes(start)
    session.bash("second", "" if change == "shortened" else "x" * 5000)
    if change == "shortened":
        session.path.write_bytes(session.path.read_bytes()[:-200])
    machine.sync()
    assert [step.label for step in machine.tools()] == ["first", "second"]
    assert list(exported(machine).values()) == [session.path.read_bytes()]


@pytest.mark.parametrize("damage", ["torn", "garbage after", "flipped", "no cursors"])
def test_a_damaged_log_is_read_past_and_mended_from_the_agents_file(machine, damage):
    session = Transcript(machine, "Go")
    for command in ("one", "two"):
        session.bash(command)
        machine.sync()
    log, data = log_of(machine), log_of(machine).read_bytes()
    middle = len(data) // 3
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    damaged = {"torn": data[:-9], "garbage after": data + data[:40], "flipped": flipped}
    log.write_bytes(damaged.get(damage, data))
    if damage in ("flipped", "no cursors"):
        log.with_name("cursors.json").write_text("{")
    session.bash("three")
    for _ in range(2):
        machine.sync()
        assert [step.label for step in machine.tools()] == ["one", "two", "three"]
        delete_index(machine.folders.index_file)
    assert list(exported(machine).values()) == [session.path.read_bytes()]


def test_a_lost_tail_is_copied_again_although_the_agents_file_has_not_changed(machine):
    session = red_to_green(machine)
    machine.sync()
    log_of(machine).write_bytes(log_of(machine).read_bytes()[:-9])
    machine.sync()
    assert list(exported(machine).values()) == [session.path.read_bytes()]


def test_a_payload_whose_spool_file_survived_a_crash_is_stored_once(machine):
    payload = Transcript(machine).hook("PreToolUse", tool_name="Read", tool_use_id="a")
    file = machine.spool(payload)
    shutil.copy2(file, machine.home / "copy")
    machine.sync()
    size = log_of(machine).stat().st_size
    shutil.copy2(machine.home / "copy", file)
    machine.sync()
    assert (log_of(machine).stat().st_size, file.exists()) == (size, False)


def test_a_payload_of_a_killed_hook_is_taken_in_later(machine):
    file = machine.spool(Transcript(machine).hook("PreToolUse", tool_name="Read", tool_use_id="a"))
    part = file.rename(f"{file}.part")
    assert machine.sync().sessions == 0
    os.utime(part, (time.time() - 120,) * 2)
    assert machine.sync().sessions == 1


@pytest.mark.parametrize("keep", [0, 4096])
@pytest.mark.parametrize("command", ["sync", "list", "show"])
def test_a_corrupt_index_is_rebuilt_with_a_message(machine, keep, command):
    red_to_green(machine)
    machine.sync()
    data = machine.folders.index_file.read_bytes()
    machine.folders.index_file.write_bytes(data[:keep] + b"\x07" * (len(data) - keep))
    assert "damaged" in machine.run(command, *["last"] * (command == "show")).stderr
    assert len(machine.tools()) == 5


def test_a_full_disk_is_named_and_the_spool_is_kept(machine):
    needs.root()
    session = Transcript(machine, "Go").bash("ls", os.urandom(100_000).hex())
    file = machine.spool(session.hook("Stop", last_assistant_message=os.urandom(50_000).hex()))
    machine.folders.vault.mkdir()
    mount = f'{needs.program("mount")} -t tmpfs -o size=16k none "$0" && exec "$@"'
    private = [needs.program("unshare"), "--mount", "sh", "-c", mount, machine.folders.vault]
    failed = subprocess.run([*private, *machine.command("sync")], capture_output=True, text=True)
    assert (failed.returncode, failed.stderr.count("\n"), file.exists()) == (1, 1, True)
    assert "No space left" in failed.stderr
    machine.sync()
    assert len(machine.tools()) == 1


@pytest.mark.parametrize("command", ["sync", "list", "install", "shares", "serve"])
def test_a_newer_data_folder_is_refused_untouched(machine, command):
    red_to_green(machine)
    machine.folders.format_file.write_text(f"{FORMAT + 1}\n")
    before = sorted(machine.home.rglob("*")), files_in(machine.home)
    assert str(machine.folders.data) in machine.run(command, ok=False).stderr
    assert (sorted(machine.home.rglob("*")), files_in(machine.home)) == before


def test_every_file_is_closed_to_others_under_any_umask(machine):
    red_to_green(machine)
    machine.settings.write_text("{}")
    before = os.umask(0)
    try:
        for command in (
            ["install"],
            ["sync"],
            ["share", "last"],
            ["export", "last", "stepreel data/x"],
        ):
            machine.run(*command)
    finally:
        os.umask(before)
    paths = [machine.folders.data, *machine.folders.data.rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    assert any(path.name.endswith("-wal") for path in paths)
