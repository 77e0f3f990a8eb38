"""What the keys do that lead to a session's agent."""

import os
from typing import Any

from textual.app import App

from recorder.agents import agent_title
from recorder.app.sessions import way_to_resume
from recorder.model.sessions import Session
from recorder.model.text import printable
from recorder.system import tmux
from recorder.system.errors import Problem
from recorder.system.processes import is_alive, local_pid
from tui.desktop import clipboard
from tui.desktop.terminal import run_in_terminal
from tui.screens.picker import Picker
from tui.widgets.options import Option
from tui.workers import Workers, in_thread


async def reach(app: App[Any], workers: Workers, session: Session) -> None:
    if pane := await in_thread(lambda: tmux.pane_of(session)):
        await in_thread(pane.choose)
        if not pane.is_beside_us:
            run_in_terminal(app, pane.attaching)
        return
    command, note = await _command(workers, session)
    options = [Option("copy", "Copy the command that resumes it")]
    if os.name == "posix":
        options.insert(0, Option("here", "Resume it in this terminal"))
        if tmux.is_in_tmux():
            options.insert(0, Option("tmux", "Resume it in a new tmux window"))
    heading, start = note or f"{agent_title(session.agent)} has ended", 0
    presence = session.presence
    if session.state.is_open or (local_pid(presence) and is_alive(presence)):
        # A second process would fork the session, so a quick Enter must not start one.
        heading, start = (
            f"{agent_title(session.agent)} still runs, but in no tmux pane",
            len(options) - 1,
        )
    match await app.push_screen_wait(Picker(heading, options, start)):
        case "tmux":
            await in_thread(lambda: tmux.open_tmux_window(command))
        case "here":
            run_in_terminal(app, ["/bin/sh", "-c", command])
        case "copy":
            await copy_command(app, workers, session)


async def copy_command(app: App[Any], workers: Workers, session: Session) -> None:
    command, note = await _command(workers, session)
    app.notify(f"{note} {command}", title=await clipboard.copy(app, command))


async def _command(workers: Workers, session: Session) -> tuple[str, str]:
    command, note = await workers.run(lambda archive: way_to_resume(archive, session))
    if not command or command != printable(command):
        raise Problem(note or "This session has no command that resumes it.")
    return command, note
