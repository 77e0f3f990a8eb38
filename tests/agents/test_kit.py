"""The parts that agents are declared with, as far as no sample reaches them."""

import json
import os
import subprocess

import pytest
from msgspec.structs import replace

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.diffs import hunks_in, whole_file
from recorder.agents.kit.files import Files, lines
from recorder.agents.kit.hooks import OwnFile, plugin
from recorder.agents.kit.patches import changes_in_patch
from recorder.ingest import spool
from recorder.ingest.hook.agent_settings import hook_state, install, uninstall
from recorder.ingest.hook.script import script_path
from recorder.model.events import NO_NEWLINE, FileChange, RecordedHunk
from recorder.system.decoding import Unreadable, decode
from recorder.system.errors import Problem
from recorder.vault.data_folder import open_data_folder
from tests.support import needs
from tests.support.machine import wait_until

SCRIPTS = OwnFile(
    file="hooks/{event}.sh",
    events=("Start", "Stop"),
    catch_up_on=(),
    content=lambda commands: "".join(command.shell for command in commands.values()),
    read=lambda hook: (),
)
PLUGIN = replace(
    SCRIPTS, file="plugin.mjs", content=plugin('record("Stop", { said: "it\'s $(true)" })\n')
)


@pytest.fixture
def home(machine):
    open_data_folder(machine.folders)
    return machine.home / "agent"


def agent(hooks):
    return Agent(name="made-up", title="Made up", store=Files(), hooks=hooks)


def test_a_script_for_each_event_fills_the_spool_and_is_removed_again(machine, home):
    def state():
        return hook_state(machine.folders, agent(SCRIPTS), home)

    assert state() == "missing"
    assert install(machine.folders, agent(SCRIPTS), home).changed
    assert not install(machine.folders, agent(SCRIPTS), home).changed
    assert state() == "current"
    subprocess.run(["/bin/sh", home / "hooks/Stop.sh"], input=b"{}", check=True)
    [fired] = spool.deliveries(machine.folders.spool)
    assert (fired.agent, fired.event, fired.pid) == ("made-up", "Stop", os.getpid())
    (home / "hooks/Start.sh").unlink()
    assert state() == "outdated"
    uninstall(machine.folders, agent(SCRIPTS), home)
    assert not list(home.glob("hooks/*"))


def test_another_tools_file_of_the_same_name_is_left_alone(machine, home):
    (home / "hooks").mkdir(parents=True)
    (home / "hooks/Stop.sh").write_text("say done")
    with pytest.raises(Problem, match="another tool's"):
        install(machine.folders, agent(SCRIPTS), home)
    assert not uninstall(machine.folders, agent(SCRIPTS), home).changed
    assert [file.read_text() for file in home.glob("hooks/*")] == ["say done"]


def test_a_plugin_fills_the_spool_and_stays_silent_when_stepreel_is_gone(machine, home):
    def run():
        done = subprocess.run([needs.program("node"), home / "plugin.mjs"], capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    install(machine.folders, agent(PLUGIN), home)
    run()
    [fired] = wait_until(lambda: spool.deliveries(machine.folders.spool))
    assert (fired.event, json.loads(fired.path.read_bytes())["said"]) == ("Stop", "it's $(true)")
    assert fired.pid not in (None, os.getpid())
    script_path(machine.folders).unlink()
    run()


def test_a_link_is_followed_to_a_project_but_not_inside_it(tmp_path):
    for name in ("disk/own.jsonl", "disk/own/note.txt", "private/key.jsonl"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "home/logs").mkdir(parents=True)
    (tmp_path / "home/logs/shop").symlink_to(tmp_path / "disk")
    for link in ("disk/other", "disk/own/deeper"):
        (tmp_path / link).symlink_to(tmp_path / "private")
    (tmp_path / "disk/other.jsonl").symlink_to(tmp_path / "private/key.jsonl")
    store = Files(lines("logs/*/{id}.jsonl", None), lines("logs/*/{id}/**", None))
    for only in ("", "own"):
        [source] = store.sources(tmp_path / "home", only)
        assert source.files == ("logs/shop/own.jsonl", "logs/shop/own/note.txt")
    assert not list(store.sources(tmp_path / "home", "other"))


def test_a_diff_keeps_its_line_numbers_line_ends_and_look_alike_lines():
    diff = "--- a\n+++ b\n@@ -3,2 +3 @@ def f():\n--- x\r\n y\n@@ -9 +8,2 @@\n+@@ z" + NO_NEWLINE
    assert hunks_in(diff) == (
        RecordedHunk("--- x\r\n y", 3, 3),
        RecordedHunk("+@@ z" + NO_NEWLINE, 9, 8),
    )
    assert whole_file("a", "add", "x\r\n\fy").hunks == (
        RecordedHunk("+x\r\n+\fy" + NO_NEWLINE, 0, 1),
    )
    assert whole_file("a", "delete", "x\n") == FileChange(
        "a", "delete", (RecordedHunk("-x", 1, 0),), "x\n", after=""
    )
    assert whole_file("a", "add", "") == FileChange("a", "add", (), "", after="")


def test_a_codex_patch_gives_one_change_for_each_file():
    patch = (
        "*** Begin Patch\n*** Add File: new.py\n+a\n*** Delete File: old.py\n"
        "*** Update File: x.py\n*** Move to: y.py\n@@ def f():\n-b\n+c\n@@\n+d\n*** End of File\n"
        "*** End Patch\n"
    )
    assert list(changes_in_patch(patch, "/shop")) == [
        FileChange("/shop/new.py", "add", (RecordedHunk("+a"),), ""),
        FileChange("/shop/old.py", "delete"),
        FileChange(
            "/shop/x.py",
            "update",
            (RecordedHunk("-b\n+c"), RecordedHunk("+d")),
            moved_to="/shop/y.py",
        ),
    ]


def test_text_that_was_cut_inside_a_character_does_not_cost_the_record():
    record = b'\xef\xbb\xbf["\\ud83d\\ude00 \\ud83d", "\\\\ud83d", "\xe2\x82"]'
    assert decode(record, list[str]) == ["😀 \ufffd", "\\ud83d", "\ufffd"]
    with pytest.raises(Unreadable):
        decode(record, list[str], strict=True)
