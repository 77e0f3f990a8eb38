"""What every kind of hook has, and the two kinds that are a file of our own."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from recorder.agents.kit.folders import Folder, start_of
from recorder.agents.kit.stores import SESSION_ID
from recorder.model.events import Event
from recorder.system.decoding import decode
from recorder.system.errors import Problem
from recorder.system.folders import SCRIPT_STEM

PID = "@PID@"
"""Stands for the agent's process id among a hook's arguments."""

Version = tuple[int, ...]


class Hook(NamedTuple):
    """One firing."""

    event: str
    at: float
    pid: int | None
    payload: bytes


class Sender(msgspec.Struct):
    """The session that a payload belongs to."""

    session_id: str
    cwd: Any = None

    @property
    def folder(self) -> str:
        return self.cwd if isinstance(self.cwd, str) else ""

    @property
    def is_valid(self) -> bool:
        return bool(SESSION_ID.fullmatch(self.session_id))


class HookCommand(NamedTuple):
    """The two ways to run our script for one event."""

    shell: str
    language: str
    """`bash` or `powershell` on Windows, and otherwise empty."""
    arguments: list[str]


class Original(NamedTuple):
    """How a file was before the hook, so that uninstalling gives it back."""

    existed: bool
    empty: list[list[str]]
    """The containers in it that held nothing."""


class Hooks(msgspec.Struct, frozen=True, kw_only=True):
    file: str
    """It is empty for an agent that runs the hooks that are installed for others."""
    folder: Folder | None = None
    """Where `file` is, if not in the agent's home."""
    events: tuple[str, ...]
    catch_up_on: tuple[str, ...]
    """The events after which the hook starts a catch-up."""
    since: dict[str, Version] = {}
    """The first release that knows an event, where an unknown one does harm."""
    assumed: Version = ()
    """The release to reckon with if the program does not tell its own."""
    releases: Callable[[Path], dict[str, Version]] | None = None
    """The releases that lately wrote to a home, by front end. The command line's name is ""."""
    read: Callable[[Hook], Iterable[Event]]
    sender: Callable[[bytes], Sender | None] = lambda payload: decode(payload, Sender)
    claims: Callable[[bytes], bool] = lambda payload: False
    """Whether a payload that came through another agent's hook is this one's."""
    note: str = ""
    pid_variable: str = "PPID"
    any_shell: bool = False
    """The command is run by the person's own shell, which need not be a POSIX one."""
    on_windows: Literal["powershell", "git bash"] | None = "powershell"
    """What runs the command there. Without Git it is PowerShell, and None means no hook."""

    def files(self, home: Path) -> list[Path]:
        folder = self.folder.path() if self.folder else home
        return list({folder / self.file.format(event=event): None for event in self.events})

    def original(self, file: Path, text: str | None) -> Original:
        return Original(text is not None, [])

    def added(
        self, file: Path, text: str | None, wanted: dict[str, HookCommand], was: Original
    ) -> str:
        """The file's text with just these hooks of ours. It is None if there is no file."""
        raise NotImplementedError

    def removed(self, file: Path, text: str, was: Original) -> str | None:
        """The file's text without our hooks, or None if the file should go."""
        raise NotImplementedError


class OwnFile(Hooks, frozen=True, kw_only=True):
    """A file that holds only our hooks. With `{event}` in its name there is one for each event."""

    content: Callable[[dict[str, HookCommand]], str]
    spare_suffix: str = ""
    """It is used where another tool has taken the name."""

    def files(self, home: Path) -> list[Path]:
        def chosen(file: Path) -> Path:
            spare = file.with_suffix(self.spare_suffix or file.suffix)
            is_taken = file.exists() and not _is_ours(file)
            return spare if is_taken or _is_ours(spare) else file

        return list(map(chosen, super().files(home)))

    def added(
        self, file: Path, text: str | None, wanted: dict[str, HookCommand], was: Original
    ) -> str:
        if text and SCRIPT_STEM not in text:
            raise Problem(f"{file} is another tool's, so it was left untouched. Move it away.")
        own = {e: c for e, c in wanted.items() if "{event}" not in self.file or e == file.stem}
        return self.content(own)

    def removed(self, file: Path, text: str, was: Original) -> str | None:
        return None if SCRIPT_STEM in text else text


def _is_ours(file: Path) -> bool:
    return SCRIPT_STEM.encode() in start_of(file, 1 << 20)


# A plugin runs inside the agent, so it must never wait, print or throw.
_PRELUDE = """\
// Written by `stepreel install`, and removed by `stepreel uninstall`.
import { spawn } from "node:child_process"

const commands = %s

function record(event, payload) {
  try {
    const [program, ...words] = commands[event].map((w) => (w === "%s" ? `${process.pid}` : w))
    const input = `${JSON.stringify({ at: Date.now(), ...payload })}\\n`
    const hook = spawn(program, words, { stdio: ["pipe", "ignore", "ignore"], windowsHide: true })
    hook.on("error", () => {}).unref()
    hook.stdin.on("error", () => {}).end(input)
  } catch {}
}

"""


def plugin(source: str) -> Callable[[dict[str, HookCommand]], str]:
    """The `content` of a JavaScript module, whose source calls `record(event, payload)`."""

    def content(commands: dict[str, HookCommand]) -> str:
        arguments = {event: command.arguments for event, command in commands.items()}
        return _PRELUDE % (json.dumps(arguments), PID) + source

    return content
