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

from msgspec.structs import replace

from recorder import system
from recorder.agents import PROGRAMS
from recorder.agents.kit.agent import Agent
from recorder.agents.kit.hooks import HookCommand, Hooks, Original, Version
from recorder.ingest.hook.receipts import Receipt, keep, receipt_for, receipts
from recorder.ingest.hook.script import hook_command, script_path, script_text, write_hook
from recorder.system.errors import Problem
from recorder.system.files import private_folder, remove_drafts_of, write_atomically
from recorder.system.folders import Folders


class Change(NamedTuple):
    file: Path | None
    """None for an agent that needs no hook."""
    changed: bool
    backup: Path | None = None
    note: str = ""


def hooks_of(agent: Agent) -> Hooks | None:
    """Gives the hooks that the agent takes on this system."""
    hooks = agent.hooks
    return hooks if hooks and hooks.file and (hooks.on_windows or not system.is_windows()) else None


def install(folders: Folders, agent: Agent, home: Path) -> Change:
    hooks = hooks_of(agent)
    wanted, note = _wanted(folders, agent, hooks, home) if hooks else ({}, "")
    if not (hooks and wanted):
        uninstall(folders, agent, home)  # A later release may have had one.
        keep(folders, Receipt(agent.name, str(home), events=[]))
        return Change(None, changed=False)
    texts, known = {f: _read(f) for f in hooks.files(home)}, receipt_for(folders, agent.name, home)
    if known and _has_ours(hooks, texts):
        was = _original(folders, agent, home)
    else:
        was = hooks.original(*next(iter(texts.items())))
    edited = {file: hooks.added(file, text, wanted, was) for file, text in texts.items()}
    write_hook(folders)
    hooked_at = known.hooked_at if known and known.hooked_at and edited == texts else time.time()
    files = sorted({*map(str, texts), *(known.files if known else ())})
    receipt = Receipt(
        agent=agent.name,
        home=str(home),
        had_file=was.existed,
        had_empty=was.empty,
        events=list(wanted),
        hooked_at=hooked_at,
        files=files,
    )
    keep(folders, receipt)
    return _save_all(folders, agent, texts, dict(edited))._replace(note=note)


def follow_upgrades(folders: Folders) -> None:
    """Where the agent's release now knows other events than were hooked, hook those."""
    for receipt in receipts(folders):
        agent, home = PROGRAMS.get(receipt.agent), Path(receipt.home)
        if not (agent and (hooks := hooks_of(agent)) and hooks.releases and hooks.releases(home)):
            continue
        # A hook that the person took out, or that is another data folder's, is not ours to touch.
        script = script_path(folders).as_posix()
        is_ours = receipt.events == [] or any(script in (_read(f) or "") for f in hooks.files(home))
        if is_ours and list(_wanted(folders, agent, hooks, home)[0]) != receipt.events:
            install(folders, agent, home)


def file_to_change(folders: Folders, agent: Agent, home: Path) -> Path | None:
    hooks = hooks_of(agent)
    return hooks.files(home)[0] if hooks and _wanted(folders, agent, hooks, home)[0] else None


def uninstall(folders: Folders, agent: Agent, home: Path) -> Change:
    if not (hooks := hooks_of(agent)):
        return Change(None, changed=False)
    receipt = receipt_for(folders, agent.name, home)
    files = [*hooks.files(home), *map(Path, receipt.files if receipt else ())]
    texts, was = {file: _read(file) for file in files}, _original(folders, agent, home)
    edited = {file: text and hooks.removed(file, text, was) for file, text in texts.items()}
    change = _save_all(folders, agent, texts, edited)
    if receipt:
        keep(folders, replace(receipt, events=None))
    return change


def hook_state(
    folders: Folders, agent: Agent, home: Path
) -> Literal["needless", "missing", "outdated", "current"]:
    if not ((hooks := hooks_of(agent)) and (wanted := _wanted(folders, agent, hooks, home)[0])):
        return "needless"
    texts, was = {file: _read(file) for file in hooks.files(home)}, _original(folders, agent, home)
    if not _has_ours(hooks, texts):
        return "missing"
    script = script_path(folders)
    if not script.exists() or script.read_bytes() != script_text(folders):
        return "outdated"
    is_same = all(hooks.added(file, text, wanted, was) == text for file, text in texts.items())
    return "current" if is_same else "outdated"


def _has_ours(hooks: Hooks, texts: dict[Path, str | None]) -> bool:
    was = Original(True, [])
    return any(text and hooks.removed(file, text, was) != text for file, text in texts.items())


def _original(folders: Folders, agent: Agent, home: Path) -> Original:
    receipt = receipt_for(folders, agent.name, home) or Receipt(agent.name, str(home))
    return Original(receipt.had_file, receipt.had_empty)


def _wanted(
    folders: Folders, agent: Agent, hooks: Hooks, home: Path
) -> tuple[dict[str, HookCommand], str]:
    """The events that every release in use knows, and what the person should be told."""
    releases, note = hooks.releases(home) if hooks.releases else {}, hooks.note
    if hooks.since and (answered := _version(agent.program)):
        releases |= {"": answered}
    version = min(releases.values(), default=None)
    events = [e for e in hooks.events if (version or hooks.assumed) >= hooks.since.get(e, ())]
    if len(events) < len(hooks.events):
        cause = "Its release is an older one" if version else "Its release is not known yet"
        note = f"{cause}, so only some events are hooked. More are added after an upgrade."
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
            change = Change(
                file=file, changed=True, backup=_save(folders, agent, file, before, edited[file])
            )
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
