"""The registry of agents. Nothing outside this package knows an agent's format.

Each agent is the `AGENT` of the module with its name, and is built from the parts in `kit`.
"""

import base64
import ntpath
import re
import shlex
from functools import lru_cache

from msgspec.structs import replace

from recorder import system
from recorder.agents import (
    claude_code,
    cline,
    codex,
    copilot_chat,
    copilot_cli,
    cursor,
    gemini_cli,
    harness,
    kilo,
    opencode,
    pi,
    qwen_code,
)
from recorder.model.paths import from_root
from recorder.model.sessions import Project, Session
from recorder.model.text import powershell_word, shell_word

PROGRAMS = {
    agent.name: agent
    for agent in (
        claude_code.AGENT,
        cline.AGENT,
        codex.AGENT,
        copilot_chat.AGENT,
        copilot_cli.AGENT,
        cursor.AGENT,
        gemini_cli.AGENT,
        kilo.AGENT,
        opencode.AGENT,
        pi.AGENT,
        qwen_code.AGENT,
    )
}
"""The agents that keep files of their own."""
AGENTS = PROGRAMS | {harness.AGENT.name: harness.AGENT}

# One agent can work in another's folders, so every agent's patterns hold for every session.
_SCRATCH = re.compile(
    "|".join(
        [
            r"(?:/private)?/(?:tmp|var/folders|var/tmp|dev)/",
            r".*\$\{?(?i:te?mp)",
            r".*/AppData/Local/Temp/",
            *(agent.scratch for agent in PROGRAMS.values() if agent.scratch),
        ]
    )
)
_WORKTREES = [
    re.compile(pattern)
    for pattern in (
        *(agent.worktrees for agent in PROGRAMS.values() if agent.worktrees),
        r".*/(?:\.herdr/worktrees|conductor/workspaces)/(?P<project>[^/]+)/[^/]+",
        r".*/(?P<project>[^/.][^/]*)/\.(?:git/)?worktrees/[^/]+",
        r".*/(?P<project>[^/.][^/]*)[._-]worktrees/[^/]+",
    )
]


def is_in_worktree(path: str, project: Project) -> bool:
    """Whether it lies where tools keep the worktrees of this project."""
    found = (pattern.match(path.replace("\\", "/")) for pattern in _WORKTREES)
    return any(one["project"].rstrip("_") == project.name for one in found if one)


def agent_title(name: str) -> str:
    return AGENTS[name].title


def title_of(session: Session) -> str:
    return session.title or f"{agent_title(session.agent)} session"


def resume_command(session: Session) -> str | None:
    """What to type in a shell to go on with the session. Agents look for it by folder."""
    agent, folder = AGENTS[session.agent], session.project.folder
    if not agent.resume_with:
        return None
    command = shlex.join([agent.program, agent.resume_with, session.agent_session_id])
    if folder and system.is_windows():
        return _in_either_shell(folder, command)
    if folder.endswith("\n"):
        folder += "/"
    return f"cd {shell_word(folder)} && {command}" if folder else command


def _in_either_shell(folder: str, command: str) -> str:
    """cmd and PowerShell 5.1 share no way to quote or to join commands, so it starts one."""
    if re.fullmatch(r"[\w :\\/.()+-]+", folder):
        return f'cmd /c "pushd {ntpath.normpath(folder)} && {command}"'
    script = f"Set-Location -ErrorAction Stop -LiteralPath {powershell_word(folder)}; {command}"
    return f"powershell -EncodedCommand {base64.b64encode(script.encode('utf-16-le')).decode()}"


def with_worktree(project: Project) -> Project:
    """A worktree that is gone has no link to its repository. Where it lay still tells."""
    folder = project.folder.replace("\\", "/")
    for pattern in _WORKTREES if "work" in folder else ():
        if found := pattern.match(folder):
            if len(project.root) < found.end():  # A repository around it was taken for the root.
                return Project(root=project.folder, name=found["project"], folder=project.folder)
            if project.name == ntpath.basename(project.root):
                return replace(project, name=found["project"])
    return project


@lru_cache(maxsize=1024)
def is_scratch(path: str) -> bool:
    """Whether it is in a temporary folder, or among an agent's own plans and notes."""
    return bool(_SCRATCH.match(path.replace("\\", "/")))


def placed(path: str, project: Project) -> str:
    """The path from the project's root, or whole if it is outside. Empty for a scratch file."""
    place = from_root(path, project) or path
    if is_scratch(place):
        return ""
    # No patch may have a path in .git, so it counts as outside.
    return f"{project.root}/{place}" if place.startswith(".git/") else place
