"""What is recorded while nobody runs a command."""

import sys

import pytest

from recorder.ingest import background
from recorder.system.errors import Problem
from recorder.vault.recording import stored_sessions
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import wait_until
from tests.support.samples import sample_home

EXCLUDE = '[capture]\nexclude = ["diary"]\n'


@pytest.fixture(autouse=True)
def no_pauses(machine, monkeypatch):
    monkeypatch.setattr(background, "PAUSES", ())
    machine.sync()


def test_install_alone_saves_the_history(machine):
    red_to_green(machine)
    machine.run("install")
    wait_until(machine.sessions)
    assert len(machine.tools()) == 5


def test_a_catch_up_also_saves_sessions_that_fired_no_hook(machine):
    machine.copy_in(sample_home("kilo/basic"))
    Transcript(machine).line("new-kind")
    machine.spool(red_to_green(machine).hook("Stop"))
    background.catch_up(machine.folders)
    assert sorted(session.agent for session in machine.sessions()) == ["claude-code", "kilo"]
    assert not machine.folders.log.exists()


@pytest.mark.parametrize(
    "fault",
    [
        '[window]\nthem = "nord"\n',
        "[window]\ntheme = nord\n",
        '[share]\n# Not for capture.\ndeny = ["open\n',
        '[prices."mine"]\ninput = "two"\n',
    ],
)
@pytest.mark.parametrize("layout", ["{0}{1}", "{1}{0}"])
def test_a_fault_elsewhere_in_the_config_stops_neither_capture_nor_exclusion(
    machine, fault, layout
):
    machine.configure(layout.format(EXCLUDE, fault))
    for folder in ("/work/shop", "/work/diary"):
        machine.spool(red_to_green(machine, cwd=folder).hook("Stop"))
    background.catch_up(machine.folders)
    assert len(stored_sessions(machine.folders.vault)) == 1
    machine.configure(EXCLUDE)
    for file in machine.claude.glob("projects/*/*"):
        file.unlink()
    machine.sync()
    assert [session.project.name for session in machine.sessions()] == ["shop"]


def test_sync_records_past_a_typo_and_then_names_it(machine):
    machine.configure('[window]\nthem = "nord"\n')
    red_to_green(machine)
    assert "`them`" in machine.run("sync", ok=False).stderr
    assert len(stored_sessions(machine.folders.vault)) == 1
    assert "Config" in machine.problems()
    assert "`them`" in machine.run("share", "last", ok=False).stderr


@pytest.mark.parametrize("is_running", [False, True])
def test_watch_records_past_a_typo_and_names_it(machine, is_running):
    typo = '[window]\nthem = "nord"\n'
    machine.sync()
    machine.configure("" if is_running else typo)
    with machine.start("watch", "-q") as watch:
        machine.spool(red_to_green(machine).hook("Stop"))
        wait_until(lambda: stored_sessions(machine.folders.vault))
        machine.configure(typo)
        machine.spool(red_to_green(machine).hook("Stop"))
        wait_until(lambda: len(stored_sessions(machine.folders.vault)) == 2)
        watch.terminate()
        assert is_running or "`them`" in watch.stderr.read()


@pytest.mark.parametrize(
    "config",
    [
        '[captur]\nexclude = ["diary"]',
        '[capture]\nexlude = ["diary"]',
        '[capture]\nexclude = ["diary"',
        '[window]\nexclude = ["diary"]',
        '[window]\ncapture]\nexlude = ["diary"]',
        None,
    ],
)
def test_whatever_may_hide_an_exclusion_holds_capture_and_keeps_the_spool(machine, config):
    if config:
        machine.configure(config)
    else:
        machine.folders.config_file.symlink_to(machine.home / "unmounted" / "config.toml")
    waiting = machine.spool(red_to_green(machine, cwd="/work/diary").hook("Stop"))
    with pytest.raises(Problem, match=r"config\.toml"):
        background.catch_up(machine.folders)
    assert "config.toml" in machine.run("sync", ok=False).stderr
    assert machine.run("status", ok=False).stdout == "not recording\n"
    assert waiting.exists()
    assert not stored_sessions(machine.folders.vault)


def test_the_status_bar_says_when_recording_is_paused(machine):
    machine.run("pause")
    assert machine.run("status").stdout == "paused\n"
    machine.run("resume")
    assert machine.run("status").stdout == "idle\n"


@pytest.mark.parametrize("is_script_gone", [False, True])
def test_the_status_bar_says_when_the_hook_cannot_record(machine, is_script_gone):
    machine.run("install")
    assert machine.run("status").stdout == "idle\n"
    script = machine.folders.data / "stepreel-hook.sh"
    script.write_text(script.read_text().replace(sys.executable, "/removed/python"))
    if is_script_gone:
        script.unlink()
    done = machine.run("status", ok=False)
    assert done.stdout == "not recording\n"
    assert "stepreel install" in done.stderr
    assert machine.json("status", "--json", ok=False)["running"] == 0
    machine.run("uninstall")
    assert machine.run("status").stdout == "idle\n"
