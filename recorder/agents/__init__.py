"""The registry of agents. Nothing outside this package knows an agent's format.

Each agent is the `AGENT` of the module with its name, and is built from the parts in `kit`.
"""

import base64
import ntpath
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module

from msgspec.structs import replace

from recorder import system
from recorder.agents.kit.agent import Agent
from recorder.model.paths import from_root
from recorder.model.sessions import Project, Session
from recorder.model.text import powershell_word, shell_word


class _Registry(Mapping[str, Agent]):
    """It imports an agent when that is first needed, since a command needs few of them."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __getitem__(self, name: str) -> Agent:
        if name not in self._names:
            raise KeyError(name)
        return _declared(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@cache
def _declared(name: str) -> Agent:
    agent: Agent = import_module(f"{__name__}.{name.replace('-', '_')}").AGENT
    return agent


PROGRAMS = _Registry(
    *("claude-code", "cline", "codex", "copilot-chat", "copilot-cli", "cursor"),
    *("gemini-cli", "kilo", "opencode", "pi", "qwen-code"),
)
"""The agents that keep files of their own."""
AGENTS = _Registry(*PROGRAMS, "harness")


# One agent can work in another's folders, so every agent's patterns hold for every session.
@cache
def _scratch() -> re.Pattern[str]:
    patterns = (
        r"(?:/private)?/(?:tmp|var/folders|var/tmp|dev)/",
        r".*\$\{?(?i:te?mp)",
        r".*/AppData/Local/Temp/",
        *(agent.scratch for agent in PROGRAMS.values() if agent.scratch),
    )
    return re.compile("|".join(patterns))


@cache
def _worktrees() -> list[re.Pattern[str]]:
    patterns = (
        *(agent.worktrees for agent in PROGRAMS.values() if agent.worktrees),
        r".*/(?:\.herdr/worktrees|conductor/workspaces)/(?P<project>[^/]+)/[^/]+",
        r".*/(?P<project>[^/.][^/]*)/\.(?:git/)?worktrees/[^/]+",
        r".*/(?P<project>[^/.][^/]*)[._-]worktrees/[^/]+",
    )
    return list(map(re.compile, patterns))


def is_in_worktree(path: str, project: Project) -> bool:
    """Whether it lies where tools keep the worktrees of this project."""
    found = (pattern.match(path.replace("\\", "/")) for pattern in _worktrees())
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
    for pattern in _worktrees() if "work" in folder else ():
        if found := pattern.match(folder):
            if len(project.root) < found.end():  # A repository around it was taken for the root.
                return Project(root=project.folder, name=found["project"], folder=project.folder)
            if project.name == ntpath.basename(project.root):
                return replace(project, name=found["project"])
    return project


@lru_cache(maxsize=1024)
def is_scratch(path: str) -> bool:
    """Whether it is in a temporary folder, or among an agent's own plans and notes."""
    return bool(_scratch().match(path.replace("\\", "/")))


def placed(path: str, project: Project) -> str:
    """The path from the project's root, or whole if it is outside. Empty for a scratch file."""
    place = from_root(path, project) or path
    if is_scratch(place):
        return ""
    # No patch may have a path in .git, so it counts as outside.
    return f"{project.root}/{place}" if place.startswith(".git/") else place
