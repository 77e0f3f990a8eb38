"""The real program in a real terminal."""

import re
import shutil

import httpx
import pytest

from tests.support.claude import Transcript, red_to_green
from tests.support.machine import wait_until
from tests.support.terminal import Terminal


@pytest.fixture
def terminal(machine):
    return Terminal(machine)


def test_the_demo_plays_shares_and_leaves_nothing_behind(machine, terminal):
    red_to_green(machine, "Real history")
    terminal.run("demo")
    asks, red, green = "! git push", "✗ Upgrade the markdown", r"✓7 \+14 −1"
    for words in ("SAMPLE SESSIONS", "1 failed, 2 passed", "3 sessions", asks, red, green):
        terminal.sees(words)
    terminal.press("g", "s")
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
    terminal.sees("Put the names in")
    terminal.press("Enter")
    terminal.sees(rf'(?s)"source": "node".*Upload this to 127.0.0.1:{openvibe.port} as unlisted')
    terminal.press(answer, "Enter")
    terminal.sees(f"exit {1 - reports}")
    assert len(openvibe.reports) == reports


@pytest.mark.parametrize(
    ("keys", "title"), [("", "Fix: a Python file"), ("y", "Fix in shop: cart.py")]
)
def test_a_terminal_asks_once_for_each_project_about_its_names(machine, terminal, keys, title):
    red_to_green(machine)
    machine.sync()
    assert "Fix: a Python file" in machine.run("share", "last").stderr
    terminal.run("share", "last")
    terminal.sees(r"(?s)With names: +Fix in shop: cart.py.*Files: cart.py.*Put the names in")
    terminal.press(*keys, "Enter")
    terminal.sees(f"(?s)Session \\w+: {title}.*exit 0")
    terminal.run("share", "last")
    assert "Put the names" not in terminal.sees(f"(?s).*Session \\w+: {title}.*exit 0")


def test_yes_keeps_the_names_out_and_answers_nothing(machine, terminal):
    red_to_green(machine)
    machine.sync()
    terminal.run("share", "last", "--yes")
    terminal.sees("(?s)Fix: a Python file.*exit 0")
    terminal.run("share", "last")
    terminal.sees("Put the names in")


def test_login_does_not_echo_the_token(terminal, openvibe):
    token = openvibe.issue()
    terminal.run("login")
    terminal.sees("Token .hidden.")
    terminal.press(token, "Enter")
    assert token[:20] not in terminal.sees(r"(?s).*exit 0")


def test_two_windows_stay_live_and_words_typed_at_once_are_a_query(machine, terminal):
    machine.run("install")
    session = red_to_green(machine)
    for _ in range(2):
        terminal.run()
    for number in range(4):
        use = {"tool_name": "Bash", "tool_input": {"command": f"squash {number}"}}
        machine.fire(session.hook("PostToolUse", tool_use_id=f"call-{number}", **use))
        for target in "01":
            terminal.sees(f"✓ squash {number}", target)
    terminal.press("/squash 2", "Enter")
    terminal.sees("▌.*squash 2 .*\n.*✓ squash 3")
    assert not machine.folders.shares.exists()


def test_no_color_sends_none_and_no_sequence_of_a_transcript_arrives(machine, terminal):
    machine.environment["NO_COLOR"] = "1"
    Transcript(machine, "Go \x1b]2;owned\x07").pytest(1, 1).bash(
        "ls \x1b[31m", "\x1b]2;owned\x07ok"
    )
    terminal.run()
    for key, words in ("g", "✗ pytest"), ("Enter", "Output"):
        terminal.press(key)
        terminal.sees(words)
        codes = re.findall(r"\x1b\[([\d;]*)m", terminal.tmux("capture-pane", "-p", "-e"))
        assert {int(code) for run in codes for code in run.split(";")} <= {*range(30), 39, 49}
    assert "owned" not in terminal.tmux("display-message", "-p", "#{pane_title}")
