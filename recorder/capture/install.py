"""Adds our hook to an agent's settings, and takes it out again."""

import codecs
import json
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from recorder.agents.base import Agent, HookSettings
from recorder.capture import json_edit
from recorder.capture.hook_script import SCRIPT_STEM, hook_command, write_hook
from recorder.capture.receipts import Receipt, keep, receipt_for
from recorder.errors import Problem
from recorder.files import private_folder, remove_drafts_of, write_atomically
from recorder.settings import Folders

_PLACEHOLDER: dict[str, list[Any]] = {"hooks": []}
"""What is left of our group where removing it would move those after it."""


class Change(NamedTuple):
    file: Path | None
    """None for an agent that needs no hook."""
    changed: bool
    backup: Path | None = None
    note: str = ""


def install(folders: Folders, agent: Agent, home: Path) -> Change:
    if not (settings := agent.hook_settings(home)):
        keep(folders, Receipt(agent.name, str(home)))
        return Change(None, changed=False)
    before = _read(settings.file)
    text = _text(settings, before)
    wanted = {event: _handler(folders, agent, event, settings) for event in settings.events}
    ours = list(_ours(text))
    write_hook(folders)
    known = receipt_for(folders, agent.name, home)
    if not (ours and known):
        known = Receipt(agent.name, str(home), before is not None, _empty(text))
        keep(folders, known)

    # Handlers that are right stay where they are, since the order of hooks is the person's.
    stale = [route for route, found in ours if found != wanted.get(route[1])]
    text = _without(text, stale, known, settings)
    present = {route[1] for route, _ in _ours(text)}
    for event, handler in wanted.items():
        if event not in present:
            text = _with(text, event, handler, settings)
    return _save(folders, agent, settings.file, before, text)._replace(note=settings.note)


def uninstall(folders: Folders, agent: Agent, home: Path) -> Change:
    if not (settings := agent.hook_settings(home)):
        return Change(None, changed=False)
    file = settings.file
    before = _read(file)
    text = _text(settings, before)
    routes = [route for route, _ in _ours(text)]
    if not routes:
        return Change(file, changed=False)
    receipt = receipt_for(folders, agent.name, home) or Receipt(agent.name, str(home))
    text = _without(text, routes, receipt, settings)
    change = _save(folders, agent, file, before, text)
    if not receipt.had_file and "".join(text.split()) == "{}":
        file.resolve().unlink()
    return change


def hooked_events(folders: Folders, agent: Agent, settings: HookSettings) -> set[str]:
    """Those whose hook is just as `install` would write it now."""
    return {
        route[1]
        for route, found in _ours(_text(settings, _read(settings.file)))
        if found == _handler(folders, agent, route[1], settings)
    }


def _handler(folders: Folders, agent: Agent, event: str, settings: HookSettings) -> dict[str, Any]:
    command = hook_command(folders, agent.name, event, settings)
    return {"type": "command", "command": command, "timeout": settings.timeout}


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _text(place: HookSettings, data: bytes | None) -> str:
    """The settings, once it is sure that hooks can be added to them."""
    file, remedy = place.file, "It was left untouched; correct it and try again."
    try:
        text = (data or b"").decode("utf-8-sig")
        text = text if text.strip() else "{}\n"
        bare = json_edit.without_comments(text) if place.has_comments else text
        settings = json.loads(bare, parse_constant=_refuse)
    except UnicodeDecodeError as error:
        raise Problem(f"{file} is not UTF-8 text. {remedy}") from error
    except (ValueError, RecursionError) as error:
        raise Problem(f"{file} is not valid JSON: {error}. {remedy}") from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise Problem(f'{file} must be a JSON object, and so must its "hooks". {remedy}')
    return text


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


def _ours(text: str) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """The route to each of our handlers, whichever data folder it was installed for."""
    for event, groups in json_edit.parse(text).get("hooks", {}).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for place, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict) and f"/{SCRIPT_STEM}." in str(handler.get("command")):
                    yield ["hooks", event, number, "hooks", place], handler


def _empty(text: str) -> list[list[str]]:
    hooks = json_edit.parse(text).get("hooks")
    if hooks == {}:
        return [["hooks"]]
    return [["hooks", event] for event, groups in (hooks or {}).items() if groups == []]


def _with(text: str, event: str, handler: dict[str, Any], settings: HookSettings) -> str:
    group = {"hooks": [handler]}
    hooks = json_edit.parse(text).get("hooks")
    if hooks is None:
        return json_edit.append(text, [], {event: [group]}, key="hooks")
    if event not in hooks:
        return json_edit.append(text, ["hooks"], [group], key=event)
    if not isinstance(hooks[event], list):
        raise Problem(f'"hooks.{event}" in the settings must be a list. Nothing was changed.')
    if settings.by_position and _PLACEHOLDER in hooks[event]:
        route = "hooks", event, hooks[event].index(_PLACEHOLDER), "hooks"
        return json_edit.append(text, route, handler)
    return json_edit.append(text, ["hooks", event], group)


def _without(text: str, routes: list[list[Any]], receipt: Receipt, settings: HookSettings) -> str:
    """Remove each handler, and with it the containers that held nothing else."""
    for route in reversed(routes):
        hooks = json_edit.parse(text)["hooks"]
        groups = hooks[route[1]]
        containers = [groups[route[2]]["hooks"], groups, hooks]
        for container, outer in zip(containers, (route[:3], route[:2], route[:1]), strict=True):
            holds_a_place = settings.by_position and outer[2:] and outer[2] < len(groups) - 1
            if len(container) > 1 or outer in receipt.had_empty or holds_a_place:
                break
            route = outer
        text = json_edit.remove(text, route)
    return text


def _save(folders: Folders, agent: Agent, file: Path, before: bytes | None, text: str) -> Change:
    data = text.encode("utf-8-sig" if (before or b"").startswith(codecs.BOM_UTF8) else "utf-8")
    remove_drafts_of(file.resolve())
    if data == before:
        return Change(file, changed=False)
    target, backup, mode = file.resolve(), None, 0o600
    if before is not None:
        mode = stat.S_IMODE(target.stat().st_mode)
        backup = private_folder(folders.backups) / f"{agent.name}-{time.time_ns()}-{file.name}"
        write_atomically(backup, before)
    if _read(file) != before:
        raise Problem(f"{file} was changed by another program just now. Try again.")
    private_folder(target.parent)
    write_atomically(target, data, mode=mode)
    return Change(file, changed=True, backup=backup)
