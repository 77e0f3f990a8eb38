"""What is recorded while nobody runs a command."""

import pytest

from recorder.capture import background
from recorder.errors import Problem
from recorder.store.vault import stored_sessions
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
    assert waiting.exists()
    assert not stored_sessions(machine.folders.vault)
