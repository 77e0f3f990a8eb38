"""Several agents at once: the groups, what was seen, `status`, and the way to each agent."""

import json
import os
import shlex
import subprocess
import time

import pytest

from recorder.system.processes import local_pid
from tests.support import needs
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import wait_until
from tests.support.terminal import Terminal
from tests.support.window import in_event_loop, no_longer_sees, screen_text, sees, until, window

COMMAND = {"tool_name": "Bash", "tool_input": {"command": "terraform apply"}}


def recent(machine, prompt, branch="main", **options):
    session = Transcript(machine, prompt, at=time.time() - 60, **options)
    session.extra = {"gitBranch": branch}
    return session


def asking(machine, prompt="Deploy it", pid=None, **options):
    session = recent(machine, prompt, **options).call("Bash", COMMAND["tool_input"])
    machine.spool(session.hook("PermissionRequest", **COMMAND), pid=pid or os.getpid())
    return session


def three_agents(machine):
    machine.run("install")
    red_to_green(machine, "Old work")
    recent(machine, "Finished work", "done").edit("cart.py").pytest(3).answer()
    todos = [{"status": state} for state in ("completed", "in_progress", "pending")]
    running = recent(machine, "Running work", "busy").tool("TodoWrite", {"todos": todos})
    running.call("Bash", {"command": "make all"})
    asking(machine, cwd="/work/infra")
    machine.sync()


def in_order(pilot, *words):
    left = "\n".join(line[:46] for line in screen_text(pilot.app).splitlines())
    places = [left.find(one) for one in words]
    return -1 not in places and places == sorted(places)


@in_event_loop
async def test_the_list_is_an_inbox_and_remembers_what_was_seen(machine):
    three_agents(machine)
    assert machine.json("status", "--json") == {"needs_you": 1, "running": 1, "unseen": 1}
    assert machine.run("status").stdout == "1 needs you · 1 running · 1 unseen\n"
    rows = "Needs you", "! terraform apply", "Running", "shop ⎇ busy", "▶ make all", "plan 1/3"
    async with window(machine) as pilot:
        unseen = "not yet seen", "Finished work", "✓3 +1 −1"
        await until(pilot, lambda: in_order(pilot, *rows, *unseen, "Earlier", "Old work"))
        await sees(pilot, "needs your permission: terraform apply (infra ⎇ main)")
        await pilot.press("j", "j")
        await until(pilot, lambda: machine.json("status", "--json")["unseen"] == 0)
        assert in_order(pilot, "not yet seen", "Finished work", "Earlier")
        await pilot.press("j")
        await no_longer_sees(pilot, "not yet seen")
    async with window(machine) as pilot:
        await until(pilot, lambda: in_order(pilot, "Earlier", "Finished work", "Old work"))


@in_event_loop
async def test_a_session_that_ends_under_the_cursor_is_not_seen_by_an_empty_chair(machine):
    session = recent(machine, "Go").call("Bash", {"command": "make"})
    async with window(machine) as pilot:
        await sees(pilot, "▶ make")
        session.result().answer()
        await sees(pilot, "not yet seen")
        await pilot.pause(0.8)
    assert machine.json("status", "--json")["unseen"] == 1
    machine.run("show", "last")
    assert machine.run("status").stdout == "idle\n"


@in_event_loop
async def test_no_filter_hides_a_question_and_no_notice_covers_a_row(machine):
    red_to_green(machine, "Old work")
    question = {"questions": [{"question": "Which region?", "options": []}]}
    recent(machine, "Deploy it", cwd="/work/infra").call("AskUserQuestion", question)
    async with window(machine, (80, 24)) as pilot:
        await sees(pilot, "has a question: Ask Which region?", "Old work")
        await pilot.press("f")
        await sees(pilot, "Needs you", "Deploy it", "Old work", "failed")
        notices, panes = (pilot.app.screen.query_one(name) for name in ("NoticeBar", "#panes"))
        assert notices.region.height
        assert not notices.region.overlaps(panes.region)


@in_event_loop
async def test_on_the_first_run_the_cursor_ends_on_the_newest(machine):
    for day in range(30):  # They are imported by their files' times, which are the other way round.
        session = Transcript(machine, f"Day {day}", at=time.time() - (day + 30) * 86400).answer()
        os.utime(session.path, (1e9 + day,) * 2)
    async with window(machine, first_run=True) as pilot:
        await sees(pilot, "30 sessions", "done  Day 0")


@in_event_loop
async def test_a_crowded_row_leaves_a_figure_out_and_cuts_none(machine):
    session = recent(machine, "Crowded").edit("cart.py", "a\n" * 12_000, "b\n" * 13_000)
    session.bash("git push -f").answer()
    machine.sync()
    async with window(machine, size=(100, 30)) as pilot:
        await sees(pilot, "untested")
        [row] = [line for line in screen_text(pilot.app).splitlines() if "⚑2 untested" in line]
        assert "…" not in row.partition("│")[0].partition("untested")[2]


def test_status_creates_nothing_and_loads_little(machine):
    assert machine.run("status").stdout == "idle\n"
    assert not machine.folders.format_file.exists()
    three_agents(machine)
    done = subprocess.run(
        ["stepreel", "status"],
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("1 needs you")
    assert "recorder.agents" not in done.stderr


@pytest.mark.parametrize("options", [["--mount-proc"], []])
def test_an_agent_in_a_container_is_not_taken_for_dead(machine, monkeypatch, options):
    needs.root()
    machine.run("install")
    session = recent(machine, "Go").call("Bash", COMMAND["tool_input"])
    script = f"CLAUDE_PID=3999999 sh -c {shlex.quote(machine.hook_command('PermissionRequest'))}; :"
    inside = [needs.program("unshare"), "--pid", "--fork", *options, "sh", "-c", script]
    subprocess.run(inside, input=json.dumps(session.hook("PermissionRequest", **COMMAND)).encode())
    assert machine.json("status", "--json")["needs_you"] == 1
    [found] = machine.sessions()
    assert (bool(found.presence.pid), local_pid(found.presence)) == (True, None)
    now, up = time.time(), time.clock_gettime(time.CLOCK_BOOTTIME)
    for hours, state in (2, "needs_you"), (30, "stopped"):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        monkeypatch.setattr(time, "clock_gettime", lambda _, hours=hours: up + hours * 3600)
        assert machine.sessions()[0].state == state


def test_one_key_goes_to_the_agents_pane_and_else_resumes_it(machine):
    machine.run("install")
    machine.program("claude", 'echo "resumed $*"; read _')
    ended = recent(machine, "Ended", cwd=machine.home).answer()
    terminal = Terminal(machine)
    terminal.run()
    terminal.tmux("new-window", "-d", "-n", "agent", "sh -c 'echo $$ >~/pid; sleep 600'")
    pid = wait_until(lambda: (machine.home / "pid").exists() and (machine.home / "pid").read_text())
    asking(machine, pid=int(pid))
    terminal.sees("(?s)Needs you.*Ended")
    terminal.press("g", "o")
    wait_until(lambda: terminal.tmux("display", "-p", "#{window_name}").strip() == "agent")
    terminal.tmux("select-window", "-t", ":0")
    terminal.press("j")
    terminal.sees("done  Ended")
    terminal.press("o")
    terminal.sees("in a new tmux window")
    terminal.press("j", "Enter")
    terminal.sees(f"resumed --resume {ended.id}")
    terminal.press("Enter")
    terminal.sees("Needs you")
    terminal.press("o")
    terminal.sees("in a new tmux window")
    terminal.press("Enter")
    wait_until(lambda: len(terminal.tmux("list-windows").splitlines()) == 3)
    terminal.sees(f"resumed --resume {ended.id}")
