"""The real program in a real terminal."""

import re
import shlex
import shutil
import subprocess

import httpx
import pytest

from tests.support import needs
from tests.support.claude import red_to_green
from tests.support.machine import wait_until


class Terminal:
    def __init__(self, machine):
        self._tmux = [needs.program("tmux"), "-u", "-f", "/dev/null", "-S", "tmux.sock"]
        self._machine = machine

    def tmux(self, *arguments):
        command = [*self._tmux, *arguments]
        return subprocess.check_output(command, env=self._machine.environment, encoding="utf-8")

    def run(self, *arguments):
        script = f"{shlex.join(self._machine.command(*arguments))}; echo exit $?; read _"
        self.tmux("new-session", "-d", "-x", "100", "-y", "30", "sh", "-c", script)

    def sees(self, pattern):
        return wait_until(lambda: re.search(pattern, self.tmux("capture-pane", "-p", "-S", "-")))[0]

    def press(self, *keys):
        self.tmux("send-keys", *keys)


@pytest.fixture
def terminal(machine):
    return Terminal(machine)


def test_the_demo_plays_shares_and_leaves_nothing_behind(machine, terminal):
    red_to_green(machine, "Real history")
    terminal.run("demo")
    for words in ("SAMPLE SESSION", "1 failed, 2 passed", "✓ done", "1 session"):
        terminal.sees(words)
    terminal.press("s")
    link = terminal.sees(r"http://127\.0\.0\.1:\d+/s/rps_\w+")
    assert "Tests went from 1 failing to 3 passing" in httpx.get(link).text
    terminal.press("q")
    terminal.sees("exit 0")
    wait_until(lambda: not machine.processes("recorder."))
    shutil.rmtree(machine.folders.cache)
    assert [*machine.home.glob("tmp/stepreel*"), *machine.folders.data.iterdir()] == []


@pytest.mark.parametrize(("answer", "reports"), [("n", 0), ("y", 1)])
def test_a_first_share_shows_the_report_and_the_host_and_asks(
    machine, terminal, openvibe, answer, reports
):
    machine.environment["OPENVIBE_TOKEN"] = openvibe.issue()
    red_to_green(machine)
    machine.sync()
    terminal.run("share", "last", "--to", "openvibe")
    terminal.sees(rf'(?s)"source": "node".*Upload this to 127.0.0.1:{openvibe.port} as unlisted')
    terminal.press(answer, "Enter")
    terminal.sees(f"exit {1 - reports}")
    assert len(openvibe.reports) == reports


def test_login_does_not_echo_the_token(terminal, openvibe):
    token = openvibe.issue()
    terminal.run("login")
    terminal.sees("Token .hidden.")
    terminal.press(token, "Enter")
    assert token[:20] not in terminal.sees(r"(?s).*exit 0")
