"""restore and merge."""

import os
import random
import shutil
import subprocess
import time

import pytest

from recorder.index.database import delete_index
from recorder.ingest.merge import merge
from recorder.vault.labels import Chunk
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import Machine
from tests.support.samples import NAMES, Sample, sample_home
from tests.vault.test_damage import flip
from tests.vault.test_pauses import Live
from tests.vault.test_recording import exported, files_in


@pytest.mark.parametrize(
    "name",
    ["claude-code/b-parallel-subagent", *(f"{a}/basic" for a in ("codex", "gemini-cli", "pi"))],
)
def test_restore_puts_back_what_a_clean_up_took(machine, name):
    machine.copy_in(sample_home(name))
    machine.sync()
    assert "restore" not in machine.run("show", "last").stdout
    files = {p: data for p, data in Sample(name).files.items() if p.suffix == ".jsonl"}
    for path in files:
        (machine.home / path).unlink()
    assert "stepreel restore" in machine.run("show", "last").stdout
    size = sum(len(data) for data in files_in(machine.folders.vault).values())
    machine.run("restore", "last")
    assert {path: (machine.home / path).read_bytes() for path in files} == files
    assert all(time.time() - (machine.home / path).stat().st_mtime < 600 for path in files)
    assert "stepreel restore" not in machine.run("show", "last").stdout
    assert machine.run("restore", "last").stdout == ""
    assert sum(len(data) for data in files_in(machine.folders.vault).values()) < size + 200


def test_restore_never_overwrites(machine):
    session = red_to_green(machine)
    machine.sync()
    session.path.write_text('{"type": "summary"}\n')
    assert str(session.path) in machine.run("restore", "last", ok=False).stderr
    assert session.path.read_text() == '{"type": "summary"}\n'


@pytest.mark.parametrize("agent", ["opencode", "cline"])
def test_a_store_that_cannot_be_written_safely_gets_export_instead(machine, agent):
    machine.copy_in(sample_home(f"{agent}/basic"))
    machine.sync()
    assert "stepreel export" not in machine.run("show", "last").stdout
    shutil.rmtree(machine.home / (".local" if agent == "opencode" else ".cline"))
    assert "stepreel export" in machine.run("restore", "last", ok=False).stderr
    assert "stepreel export" in machine.run("show", "last").stdout


@pytest.fixture
def laptop(tmp_path):
    made = Machine(tmp_path / "laptop")
    made.run("sync")
    return made


def there(laptop):
    laptop.run("sync")
    return laptop.folders.data


def test_merge_brings_every_agents_sessions_once_and_only_reads(machine, laptop):
    for name in (name for name in NAMES if name.endswith("/basic")):
        laptop.copy_in(sample_home(name))
        Sample(name).spool(laptop)
    laptop.run(
        "record",
        "--session",
        "n",
        stdin='{"at":"2026-11-02T09:00:00Z","title":"a","status":"passed"}',
    )
    folder = there(laptop)
    expected = {s.id: laptop.timeline(s.id)[1] for s in laptop.sessions()}
    before = files_in(folder)
    assert machine.merge(folder, "old") == {"new": len(expected)}
    assert {s.id: machine.timeline(s.id)[1] for s in machine.sessions()} == expected
    assert {session["machine"] for session in machine.json("list", "--json")} == {"old"}
    assert "@old" in machine.run("list").stdout
    vault = files_in(machine.folders.vault)
    assert machine.merge(folder) == {"same": len(expected)}
    assert (files_in(machine.folders.vault), files_in(folder)) == (vault, before)
    assert len(expected) > 8


def test_a_session_that_went_on_is_added_to_and_an_old_backup_takes_nothing_back(machine, laptop):
    session = Transcript(laptop, "Go").bash("one")
    old = shutil.copytree(there(laptop), machine.home / "old")
    machine.run("merge", old)
    session.bash("two")
    assert machine.merge(there(laptop)) == {"longer": 1}
    assert machine.merge(old) == {"same": 1}
    assert list(exported(machine).values()) == [session.path.read_bytes()]


def test_tombstones_and_exclusions_hold_both_ways(machine, laptop):
    here, away = Transcript(laptop, "Forgotten here"), Transcript(laptop, "Forgotten there")
    Transcript(laptop, "Excluded", cwd="/clients/acme").answer()
    Transcript(laptop, "Kept").answer()
    machine.run("merge", there(laptop))
    machine.run("forget", here.id, "--yes")
    laptop.run("forget", away.id, "--yes")
    machine.run("forget", next(s.id for s in machine.sessions() if s.title == "Excluded"), "--yes")
    Transcript(laptop, "Excluded too", cwd="/clients/acme").answer()
    machine.configure('[capture]\nexclude = ["/clients"]')
    outcomes = machine.merge(there(laptop))
    assert (outcomes["erased"], outcomes["excluded"]) == (1, 1)
    shutil.copytree(laptop.claude, machine.claude)
    machine.sync()
    assert [session.title for session in machine.sessions()] == ["Kept"]


@pytest.mark.parametrize("taken_in", [True, False])
def test_another_machines_process_is_not_taken_for_one_here(machine, laptop, taken_in):
    session = Transcript(laptop, "Go", at=time.time() - 9).call("Bash", {"command": "sleep 9"})
    laptop.run("sync")
    laptop.spool(session.hook("PreToolUse", tool_name="Read", tool_use_id="a"), pid=os.getpid())
    if taken_in:
        laptop.run("sync")
        assert laptop.sessions()[0].state == "running"
    machine.run("merge", laptop.folders.data)
    [merged] = machine.sessions()
    assert (merged.state, merged.presence.pid, len(machine.tools())) == ("stopped", None, 2)


def test_a_backup_of_this_machine_is_from_here_and_a_wrong_folder_is_refused(machine):
    red_to_green(machine)
    machine.sync()
    backup = shutil.copytree(machine.folders.data, machine.home / "backup")
    for folder in (machine.claude, machine.folders.vault):
        shutil.rmtree(folder)
    machine.folders.index_file.unlink()
    machine.run("merge", backup)
    assert [session["machine"] for session in machine.json("list", "--json")] == [None]
    machine.run("merge", machine.home, ok=False)
    machine.run("merge", machine.folders.data, ok=False)
    (backup / "format").write_text("9")
    assert "newer" in machine.run("merge", backup, ok=False).stderr


def restored(machine, session):
    session.path.unlink(missing_ok=True)
    return machine.run("restore", session.id).stderr, session.path.read_bytes()


def test_a_flipped_bit_in_a_backup_takes_nothing_from_a_healthy_session(machine):
    session = Transcript(machine, "Go")
    for _ in range(3):
        session.bash("ls", os.urandom(3000).hex())
        machine.sync()
    whole = session.path.read_bytes()
    session.path.unlink()
    log = next(shutil.copytree(machine.folders.data, machine.home / "backup").glob("vault/*/log"))
    flip(log, log.stat().st_size // 2)
    machine.run("merge", machine.home / "backup")
    assert list(exported(machine).values()) == [whole]


def test_a_folder_that_was_copied_halfway_gives_what_is_whole_and_the_rest_later(machine, laptop):
    cut, bare, _ = (Transcript(laptop, title).answer() for title in ("Cut", "Bare", "Whole"))
    laptop.run("sync")
    cut.bash("later", os.urandom(999).hex())
    half = shutil.copytree(there(laptop), machine.home / "half")
    ids = {session.title: session.id for session in laptop.sessions()}
    os.truncate(log := half / "vault" / ids["Cut"] / "log", log.stat().st_size - 9)
    (half / "vault" / ids["Bare"] / "log").unlink()
    (half / "marks" / "pauses").mkdir(parents=True)
    (half / "marks" / "pauses" / ids["Cut"]).touch()
    said = machine.run("merge", half, ok=False).stderr
    assert all(part in said for part in (ids["Bare"], f"marks/pauses/{ids['Cut']}", "again"))
    assert {session.title for session in machine.sessions()} == {"Cut", "Whole"}
    machine.run("merge", laptop.folders.data)
    for session in cut, bare:
        assert list(exported(machine, session.id).values()) == [session.path.read_bytes()]
    assert "Vault" not in machine.problems()


@pytest.mark.parametrize("folder", ["-work-shop", "-Users-kim-shop"])
def test_a_session_that_went_on_elsewhere_comes_back_at_its_fullest(machine, laptop, folder):
    session = Transcript(machine, "Go").bash("one")
    laptop.run("merge", there(machine))
    laptop.run("restore", "last")
    here, projects = session.path, laptop.claude / "projects"
    session.path = (projects / "-work-shop").rename(projects / folder) / here.name
    longer = session.bash("two").path.read_bytes()
    machine.run("merge", there(laptop))
    delete_index(machine.folders.index_file)
    machine.sync()
    session.path = here
    assert restored(machine, session)[1] == longer


def test_a_file_that_was_cut_and_then_deleted_comes_back_whole(machine):
    session = red_to_green(machine)
    whole = session.path.read_bytes()
    for size in len(whole), len(whole) // 2:
        os.truncate(session.path, size)
        machine.sync()
    machine.run("restore", "last", ok=False)
    assert restored(machine, session)[1] == whole


@pytest.mark.parametrize(
    "name",
    [
        "CLAUDE.md",
        "settings.json",
        "../.bashrc",
        "projects/-work-shop/memory/MEMORY.md",
        "projects/-work-shop/another-session.jsonl",
    ],
)
def test_restore_writes_only_the_sessions_own_files(machine, laptop, name):
    session = red_to_green(laptop)
    laptop.run("sync")
    with laptop.archive() as archive:
        recording = archive.recording(laptop.sessions()[0].id)
        recording.add(Chunk(name, 1, 0, 3, "7", ""), b"{}\n")
        recording.flush()
    machine.run("merge", laptop.folders.data, ok=".." not in name)
    said = machine.run("restore", "last").stderr
    assert [*files_in(machine.claude)] == [session.path.relative_to(laptop.claude)]
    assert not (machine.claude / name).exists()
    assert ".." in name or name in said


def test_a_hole_from_a_pause_is_told_with_what_the_agent_will_see(machine):
    session = Live(machine, "Go").answer()
    machine.run("pause")
    session.prompt("Meanwhile").answer()
    machine.run("resume")
    machine.sync()
    assert "Claude Code will see all but that part" in restored(machine, session)[0]
    session.prompt("On").answer()
    machine.sync()
    assert "it will see only what came after" in restored(machine, session)[0]
    session.path.unlink()
    assert "A pause left part of it out" in machine.run("show", "last").stdout


@pytest.mark.parametrize("name", ["two  spaces", "it's", "tab\there", "no\u00a0break"])
def test_the_printed_resume_command_works(machine, name):
    (folder := machine.home / name).mkdir()
    session = Transcript(machine, "Go", cwd=folder).answer()
    machine.sync()
    machine.program("claude", "pwd")
    command = restored(machine, session)[0].partition("Resume with: ")[2]
    done = subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True)
    assert done.stdout == f"{folder}\n"


@pytest.mark.parametrize("seed", range(4))
def test_any_half_made_copy_is_merged_as_far_as_it_goes_and_a_second_run_finishes(
    machine, laptop, seed
):
    for name in "claude-code/b-parallel-subagent", "opencode/basic", "gemini-cli/basic":
        laptop.copy_in(sample_home(name))
        Sample(name).spool(laptop)
    paused = Live(laptop, "Go")
    laptop.run("pause")
    paused.answer()
    laptop.run("resume")
    whole = there(laptop)
    laptop.spool(paused.hook("Stop"))
    chance, half = random.Random(seed), shutil.copytree(whole, machine.home / "half")
    for file in sorted(
        path for path in half.rglob("*") if path.is_file() and path.name != "format"
    ):
        if (fate := chance.random()) < 0.15:
            file.unlink()
        elif fate < 0.6:
            os.truncate(file, int(file.stat().st_size * chance.choice([0, chance.random()])))
    with machine.archive() as archive:
        merge(archive, half, "laptop")
    machine.run("merge", whole, "--machine", "laptop")
    laptop.run("sync")
    for session in laptop.sessions():
        given, had = (exported(side, session.id) for side in (machine, laptop))
        assert {name: sorted(data.splitlines()) for name, data in given.items()} == {
            name: sorted(data.splitlines()) for name, data in had.items()
        }
    assert "Vault" not in machine.problems()
