"""The units in packaging/, and the command that installs them."""

import os
import plistlib
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from recorder import system
from recorder.ingest import service
from tests.support import needs
from tests.support.claude import red_to_green
from tests.support.machine import SCRIPTS, wait_until

PACKAGING = needs.ROOT / "packaging"


@pytest.fixture
def asked(machine):
    """What the service managers were told. None of the machine's own is ever reached."""
    for name in "systemctl", "launchctl", "schtasks":
        machine.program(name, 'echo "$@" >>"$HOME/asked"')
    return lambda: (machine.home / "asked").read_text()


def verify(unit):
    done = subprocess.run([needs.program("systemd-analyze"), "verify", unit], capture_output=True)
    assert (done.returncode, unit.name.encode() in done.stderr) == (0, False), done.stderr


def test_the_user_unit_is_valid_and_its_command_follows_the_agents(machine, asked):
    machine.run("service", "install", OPENVIBE_TOKEN="must-stay-out", OPENCODE_DB="work.db")
    unit = machine.home / ".config/systemd/user/stepreel-watch.service"
    verify(unit)
    assert "--user enable --now stepreel-watch.service" in asked()
    assert f'"STEPREEL_HOME={machine.folders.data}"' in unit.read_text()
    assert '"OPENCODE_DB=work.db"' in unit.read_text()
    assert "must-stay-out" not in unit.read_text()
    red_to_green(machine)
    [line] = [line for line in unit.read_text().splitlines() if line.startswith("ExecStart=")]
    with subprocess.Popen(shlex.split(line.removeprefix("ExecStart="))) as watch:
        wait_until(machine.sessions)
        watch.terminate()
    machine.run("service", "remove")
    assert (unit.exists(), "disable --now" in asked()) == (False, True)


def test_a_service_manager_that_refuses_is_quoted(machine):
    machine.program("systemctl", "echo Failed to connect to bus >&2; exit 1")
    assert "Failed to connect to bus" in machine.run("service", "install", ok=False).stderr


def test_the_launchd_agent_parses(machine, asked, monkeypatch):
    monkeypatch.setattr(system, "NAME", "darwin")
    service.install(machine.folders)
    [file] = machine.home.glob("Library/LaunchAgents/*")
    agent = plistlib.loads(file.read_bytes())
    assert (agent["Label"], agent["ProgramArguments"][-1]) == (file.stem, "watch")
    assert agent["EnvironmentVariables"]["PATH"] == os.environ["PATH"]
    service.remove(machine.folders)
    assert [line.split()[0] for line in asked().splitlines()] == ["bootstrap", "bootout"]


def test_the_windows_task_parses(machine, asked, monkeypatch):
    monkeypatch.setattr(system, "NAME", "win32")
    monkeypatch.setenv("LOGNAME", "R&D <1>")
    service.install(machine.folders)
    task = ElementTree.parse(machine.folders.data / "stepreel-watch.xml")
    assert {user.text for user in task.iterfind(".//{*}UserId")} == {"R&D <1>"}
    assert task.findtext(".//{*}Arguments").endswith("recorder.cli watch")
    assert "/Create /TN stepreel watch /XML" in asked()


def test_the_hosts_unit_is_valid(machine):
    unit = Path(shutil.copy(PACKAGING / "host" / "stepreel-host.service", machine.home))
    unit.write_text(unit.read_text().replace("/opt/stepreel/bin", SCRIPTS))
    verify(unit)


def test_the_workflow_is_valid():
    workflow = needs.ROOT / ".github" / "workflows" / "test.yml"
    done = subprocess.run([needs.program("actionlint"), workflow], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
