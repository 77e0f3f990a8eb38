"""GitHub Copilot CLI. The Copilot app and VS Code write the same files."""

import os

from recorder.agents import copilot_chat
from recorder.agents.copilot_cli.events import Events, Workspace, start_folder, workspace_fields
from recorder.agents.copilot_cli.hooks import claims, hook_file, read_hook, sender
from recorder.agents.kit.agent import Agent
from recorder.agents.kit.files import Files, all_in, document, lines
from recorder.agents.kit.folders import Folder
from recorder.agents.kit.hooks import OwnFile

_CATCH_UP_ON = ("SessionStart", "Stop", "SessionEnd")


def _owner(path: str, id: str) -> str:
    """A folder is a session's only if it holds its events."""
    folder, is_inside, name = path.rpartition(f"/{id}/")
    is_session = name == "workspace.yaml" or os.path.exists(f"{folder}/{id}/events.jsonl")
    return id if is_session or not is_inside else ""


AGENT = Agent(
    name="copilot-cli",
    title="Copilot CLI",
    program="copilot",
    start_with=("-i",),
    resume_with="--resume",
    restorable=True,
    now_filed_under=lambda id: (copilot_chat.AGENT.name, id),
    home=Folder("~/.copilot", moved_by="COPILOT_HOME"),
    scratch=r".*/\.copilot/session-state/",
    worktrees=r".*/copilot-worktrees/(?P<project>[^/]+)/[^/]+",
    store=Files(
        lines("session-state/{id}/events.jsonl", Events),
        lines("session-state/{id}.jsonl", Events),
        document("session-state/{id}/workspace.yaml", Workspace, workspace_fields),
        lines("session-state/{id}/*/**", None),  # Its notes may be JSON lines too.
        *all_in("session-state/{id}", depth=""),
        owner=_owner,
    ),
    start_folder=start_folder,
    hooks=OwnFile(
        file="hooks/stepreel.json",
        # Never PreToolUse: if that one cannot run, every tool is denied.
        events=(*_CATCH_UP_ON, "UserPromptSubmit", "PostToolUse", "Notification"),
        catch_up_on=_CATCH_UP_ON,
        content=hook_file,
        read=read_hook,
        sender=sender,
        claims=claims,
    ),
)
