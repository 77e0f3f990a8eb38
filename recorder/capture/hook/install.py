"""Adds our hook to an agent, and takes it out again. The agent's `Hooks` know the files' shape."""

import codecs
import re
import shutil
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from recorder import system
from recorder.agents.kit.agent import Agent
from recorder.agents.kit.hooks import Command, Hooks, Original, Version
from recorder.capture.hook.receipts import Receipt, keep, receipt_for
from recorder.capture.hook.script import hook_command, script_path, script_text, write_hook
from recorder.errors import Problem
from recorder.files import private_folder, remove_drafts_of, write_atomically
from recorder.settings import Folders


class Change(NamedTuple):
    file: Path | None
    """None for an agent that needs no hook."""
    changed: bool
    backup: Path | None = None
    note: str = ""


def hooks_of(agent: Agent) -> Hooks | None:
    """Those that it takes on this system."""
    return (
        agent.hooks if agent.hooks and (agent.hooks.on_windows or not system.is_windows()) else None
    )


def install(folders: Folders, agent: Agent, home: Path) -> Change:
    if not (hooks := hooks_of(agent)):
        keep(folders, Receipt(agent.name, str(home)))
        return Change(None, changed=False)
    wanted, note = _wanted(folders, agent, hooks)
    texts = {file: _read(file) for file in hooks.files(home)}
    if _has_ours(hooks, texts) and receipt_for(folders, agent.name, home):
        was = _original(folders, agent, home)
    else:
        was = hooks.original(*next(iter(texts.items())))
    edited = {file: hooks.added(file, text, wanted, was) for file, text in texts.items()}
    write_hook(folders)
    keep(folders, Receipt(agent.name, str(home), *was))
    return _save_all(folders, agent, texts, dict(edited))._replace(note=note)


def uninstall(folders: Folders, agent: Agent, home: Path) -> Change:
    if not (hooks := hooks_of(agent)):
        return Change(None, changed=False)
    texts, was = {file: _read(file) for file in hooks.files(home)}, _original(folders, agent, home)
    edited = {file: text and hooks.removed(file, text, was) for file, text in texts.items()}
    return _save_all(folders, agent, texts, edited)


def hook_state(
    folders: Folders, agent: Agent, hooks: Hooks, home: Path
) -> Literal["missing", "outdated", "current"]:
    texts, was = {file: _read(file) for file in hooks.files(home)}, _original(folders, agent, home)
    if not _has_ours(hooks, texts):
        return "missing"
    wanted, script = _wanted(folders, agent, hooks)[0], script_path(folders)
    if any(hooks.added(file, text, wanted, was) != text for file, text in texts.items()):
        return "outdated"
    return (
        "current" if script.exists() and script.read_bytes() == script_text(folders) else "outdated"
    )


def _has_ours(hooks: Hooks, texts: dict[Path, str | None]) -> bool:
    was = Original(True, [])
    return any(text and hooks.removed(file, text, was) != text for file, text in texts.items())


def _original(folders: Folders, agent: Agent, home: Path) -> Original:
    receipt = receipt_for(folders, agent.name, home) or Receipt(agent.name, str(home))
    return Original(receipt.had_file, receipt.had_empty)


def _wanted(folders: Folders, agent: Agent, hooks: Hooks) -> tuple[dict[str, Command], str]:
    """The events that the installed release knows, and what the person should be told."""
    version, note = _version(agent.program) if hooks.since else None, hooks.note
    events = [e for e in hooks.events if (version or hooks.assumed) >= hooks.since.get(e, ())]
    if len(events) < len(hooks.events):
        cause = f"`{agent.program} --version` gave no answer"
        cause = "This version is an older one" if version else cause
        note = f"{cause}, so only the basic events are hooked. Install again after an upgrade."
    return {event: hook_command(folders, agent.name, event, hooks) for event in events}, note


def _version(program: str) -> Version | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [shutil.which(program) or program, "--version"]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        if not answer.returncode and (found := re.search(rb"(\d+)\.(\d+)\.(\d+)", answer.stdout)):
            return tuple(map(int, found.groups()))
    return None


def _read(file: Path) -> str | None:
    try:
        return file.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        remedy = "It was left untouched; correct it and try again."
        raise Problem(f"{file} is not UTF-8 text. {remedy}") from error


def _save_all(
    folders: Folders, agent: Agent, texts: dict[Path, str | None], edited: dict[Path, str | None]
) -> Change:
    change = Change(next(iter(texts)), changed=False)
    for file, before in texts.items():
        remove_drafts_of(file.resolve())
        if edited[file] != before:
            change = Change(file, True, _save(folders, agent, file, before, edited[file]))
    return change


def _save(
    folders: Folders, agent: Agent, file: Path, before: str | None, text: str | None
) -> Path | None:
    """Returns the backup."""
    target, backup, mode, encoding = file.resolve(), None, 0o600, "utf-8"
    if before is not None:
        data, mode = target.read_bytes(), stat.S_IMODE(target.stat().st_mode)
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else encoding
        backup = private_folder(folders.backups) / f"{agent.name}-{time.time_ns()}-{file.name}"
        write_atomically(backup, data)
    if _read(file) != before:
        raise Problem(f"{file} was changed by another program just now. Try again.")
    if text is None:
        target.unlink()
    else:
        private_folder(target.parent)
        write_atomically(target, text.encode(encoding), mode=mode)
    return backup
