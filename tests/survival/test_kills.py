"""kill -9 at seeded random moments. Only kills that came in time count."""

import os
import random
import shutil
import signal

import pytest

from recorder.index.database import delete_index
from recorder.index.search import search
from recorder.share.links import all_shares
from recorder.vault.data_folder import FORMAT
from tests.support.claude import Transcript, red_to_green
from tests.support.forking import killer
from tests.vault.test_formats import FORMATS

pytestmark = pytest.mark.slow

KILLED = -signal.SIGKILL
KILLS = int(os.environ.get("STEPREEL_TESTS_KILLS", 100))


def everything(machine):
    with machine.archive() as archive:
        stored = {
            session.id: sorted(record.data for _, record in archive.recording(session.id).records())
            for session in machine.sessions()
        }
        hits = sorted(search(archive.index, "needle", each=99), key=repr)
    stored = {id: [data for data in pieces if data] for id, pieces in stored.items()}
    return [machine.timeline(id) for id in stored], stored, hits


@pytest.mark.parametrize(("sessions", "share"), [(6, 0.8), (20, 0.2)])
def test_sync_that_is_killed_again_and_again_ends_as_an_undisturbed_one(machine, sessions, share):
    moments, payloads = random.Random(1), []
    for number in range(sessions):
        session = red_to_green(machine, f"Task {number}")
        for _ in range(1 + 8 * (number == 0)):
            session.prompt("More").bash("ls", f"needle {moments.randbytes(100_000).hex()}").answer()
        use = {"tool_name": "Read", "tool_use_id": "late", "tool_input": {"file_path": "needle"}}
        payloads += [(session.hook(event, **use), session.at) for event in ("PreToolUse", "Stop")]

    def start_afresh():
        shutil.rmtree(machine.folders.vault, ignore_errors=True)
        delete_index(machine.folders.index_file)
        for payload, at in payloads[:12]:
            machine.spool(payload, at=at)

    with killer(machine) as run:
        start_afresh()
        _, takes = run(None, "sync")
        undisturbed, kills = everything(machine), 0
        while kills < KILLS * share:
            start_afresh()
            for _ in range(4):
                kills += run(moments.uniform(0, takes * 0.6), "sync")[0] == KILLED
            assert run(None, "sync")[0] == 0
            assert everything(machine) == undisturbed
            assert list(machine.folders.spool.iterdir()) == []


def test_a_migration_or_a_merge_that_is_killed_loses_and_doubles_nothing(machine):
    moments, released = random.Random(4), FORMATS / "1" / "data"
    with killer(machine) as run:
        for command in ("sync",), ("merge", str(released)):

            def start_afresh(command=command):
                for folder in (machine.folders.vault, machine.folders.opt_outs):
                    shutil.rmtree(folder, ignore_errors=True)
                delete_index(machine.folders.index_file)
                if command == ("sync",):
                    shutil.copytree(released, machine.folders.data, dirs_exist_ok=True)

            start_afresh()
            _, takes = run(None, *command)
            undisturbed, kills = everything(machine), 0
            while kills < 15:
                start_afresh()
                for _ in range(3):
                    kills += run(moments.uniform(0, takes), *command)[0] == KILLED
                assert run(None, *command)[0] == 0
                assert everything(machine)[1:] == undisturbed[1:]
                assert machine.folders.format_file.read_text() == f"{FORMAT}\n"
            assert len(undisturbed[1]) == 3


def test_install_that_is_killed_50_times_leaves_the_settings_whole(machine):
    moments, kills = random.Random(2), 0
    original = (
        b'{\n  "model": "opus",\n  "hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}\n}\n'
    )
    machine.claude.mkdir()
    machine.settings.write_bytes(original)
    with killer(machine) as run:
        _, takes = run(None, "install")
        installed = machine.settings.read_bytes()
        while kills < 50:
            assert run(None, "uninstall")[0] == 0
            assert machine.settings.read_bytes() == original
            kills += run(moments.uniform(0, takes), "install")[0] == KILLED
            assert machine.settings.read_bytes() in (original, installed)
            assert run(None, "install")[0] == 0
            assert machine.settings.read_bytes() == installed
            assert list(machine.claude.iterdir()) == [machine.settings]


def test_a_share_that_is_killed_50_times_makes_one_private_report_each(machine, openvibe):
    machine.environment["OPENVIBE_TOKEN"] = openvibe.issue()
    moments, kills, rounds = random.Random(3), 0, 2
    command = "share", "last", "--to", "openvibe", "--visibility", "private", "--yes"
    session = Transcript(machine, "Go").answer()
    machine.sync()
    with killer(machine) as run:
        run(None, *command)  # The first is slower than the rest.
        session.prompt("More").answer()
        machine.sync()
        _, takes = run(None, *command)
        while kills < 50:
            session.prompt("More").bash("ls").answer()
            machine.sync()
            rounds += 1
            for _ in range(3):
                kills += run(moments.uniform(0, takes), *command)[0] == KILLED
            assert run(None, *command)[0] == 0
            assert [r["audience"] for r in openvibe.reports.values()] == ["private"] * rounds
    assert "public" not in openvibe.audiences
    assert [share.stage for share in all_shares(machine.folders)] == ["done"] * rounds
