"""The package as people install it. It downloads, so it runs only when named:

pytest tests/system/installed.py
"""

import subprocess

import httpx
import pytest

from tests.support import needs
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import SCRIPTS, wait_until
from tests.support.terminal import Terminal

TOOLS = {"uv": [f"{SCRIPTS}/uv", "tool"], "pipx": [f"{SCRIPTS}/pipx"]}


def outside(*command, **variables):
    """Installers keep the caller's variables, which say where packages come from."""
    environment = needs.OUTER_VARIABLES | {name: str(value) for name, value in variables.items()}
    subprocess.run(command, env=environment, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", TOOLS)
def test_it_works_outside_the_checkout_and_its_hook_outlasts_a_reinstall(machine, tool, source):
    package = f"git+{needs.ROOT.as_uri()}"
    if source == "wheel":
        outside(TOOLS["uv"][0], "build", "--out-dir", machine.home / "dist", needs.ROOT)
        [package] = machine.home.glob("dist/*.whl")
    tools = machine.home / "my tools"
    places = dict.fromkeys(["UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"], machine.bin)
    places |= {"UV_TOOL_DIR": tools, "PIPX_HOME": machine.home / "pipx", "PIPX_MAN_DIR": tools}

    def manage(*arguments):
        outside(*TOOLS[tool], *arguments, **places)

    manage("install", package)
    machine.launcher = machine.bin / "stepreel"
    machine.environment["PATH"] = f"{machine.bin}:/usr/bin:/bin"
    machine.run("install")

    def records(session):
        before = len(list(machine.folders.vault.iterdir()))
        machine.fire(session.hook("Stop"))
        wait_until(lambda: len(list(machine.folders.vault.iterdir())) > before)
        wait_until(lambda: not machine.processes("catch_up"))

    records(red_to_green(machine))
    assert "3 passing" in httpx.get(machine.run("share", "last").stdout.strip()).text
    terminal = Terminal(machine)
    for arguments in [], ["demo"]:
        terminal.run(*arguments)
        terminal.sees("1 failed, 2 passed")
        terminal.press("?")
        terminal.sees("Next failure")
        terminal.press("q")
        terminal.sees("s Share")
        terminal.press("q")
        terminal.sees("exit 0")
    machine.program("systemctl", "")
    machine.run("service", "install")

    manage("install", "--force", *["--reinstall"] * (tool == "uv"), package)
    records(Transcript(machine, "After the upgrade").answer())
    machine.run("doctor")
    manage("uninstall", "stepreel")
    done = machine.fire(Transcript(machine, "Gone").hook("Stop"))
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
    assert list(machine.folders.spool.iterdir()) == []
