"""Checks the set-up. Each problem comes with its remedy."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from recorder import system
from recorder.actions import sharing
from recorder.actions.sessions import complete_index
from recorder.agents import PROGRAMS
from recorder.agents.base import Agent
from recorder.capture import spool
from recorder.capture.archive import Archive, Tell
from recorder.capture.hook_script import script_path, script_text
from recorder.capture.install import hooked_events
from recorder.capture.intake import Intake
from recorder.capture.reading import Progress
from recorder.capture.sources import Address
from recorder.errors import Problem, explain
from recorder.settings import Folders
from recorder.share.destinations import LOCAL, host_of
from recorder.share.keychain import keyring_name
from recorder.share.outbox import Outbox
from recorder.store.vault import stored_sessions
from recorder.text import age, count

_STALE_SECONDS = 3600
"""The spool is emptied when a turn ends, and few turns are longer than this."""

_LOW_BYTES = 100 << 20


class Finding(NamedTuple):
    state: str
    remedy: str = ""
    """Only a problem has one."""


def examine(
    folders: Folders, tell: Tell, *, online: bool, mend: bool
) -> Iterator[tuple[str, Finding]]:
    """Each subject with how it stands. Without `online`, nothing here touches the network."""
    with closing(Archive(folders, tell)) as archive:
        checks: dict[str, Callable[[], Finding]] = {
            "Index": lambda: archive.mending(partial(_index, mend=mend)),
            **{agent.title: partial(_agent, archive, agent) for agent in PROGRAMS.values()},
            "Recording": partial(_recording, archive),
            "Permissions": partial(_permissions, folders, mend),
            "Disk": partial(_disk, folders),
            "Vault": partial(_vault, archive, mend),
            "Spool": partial(_spool, folders),
            "Outbox": partial(_outbox, folders),
            "Keyring": partial(_keyring, folders),
            "Destination": partial(_destination, folders, online),
            "Log": partial(_log, folders),
        }
        for subject, check in checks.items():
            try:
                yield subject, check()
            except (Problem, OSError, sqlite3.Error) as error:
                yield subject, Finding("not in order", explain(error))


def _index(archive: Archive, mend: bool) -> Finding:
    if not archive.index.is_sound():
        if not mend:
            return Finding("damaged", "`stepreel doctor --mend` rebuilds it from the vault.")
        archive.close()
        archive.start_index_afresh()
    if not archive.is_complete:
        complete_index(archive)
    return Finding(count(len(archive.index.sessions()), "session"))


def _agent(archive: Archive, agent: Agent) -> Finding:
    readings = (msgspec.msgpack.decode(r, type=Progress) for r in archive.index.readings() if r)
    own = [r for r in readings if r.identity and r.identity.agent == agent.name]
    homes = [home for home in archive.homes(agent.name) if agent.is_installed(home)]
    if not homes:
        return Finding("not found")
    facts, remedy = [], ""
    for home in homes:
        state, lack = _hooking(archive.folders, agent, home)
        facts.append(f"found at {home}, {state}")
        remedy = remedy or lack
    waiting = spool.deliveries(archive.folders.spool)
    fired = [d.written_ns / 1e9 for d in waiting if d.agent == agent.name]
    if last := max([*fired, *(reading.hooked_at for reading in own)], default=0):
        facts.append(f"the hook last fired {age(time.time() - last)}")
    elif agent.hook_settings(homes[0]):
        facts.append("the hook has never fired")
    strange = sum(reading.unknown + reading.unreadable for reading in own)
    facts += [count(len(own), "session"), f"{count(strange, 'record')} kept but not understood"]
    ids = (
        Address(agent.name, r.identity.agent_session_id).id for r in own if r.identity and r.streams
    )
    if empty := sum(not archive.index.session(id) for id in ids):
        facts.append(f"{count(empty, 'transcript')} with no steps")
    return Finding("; ".join(facts), remedy)


def _hooking(folders: Folders, agent: Agent, home: Path) -> Finding:
    if not (settings := agent.hook_settings(home)):
        return Finding("needs no hook")
    remedy = f"Run `stepreel install {agent.name}`."
    if not (events := hooked_events(folders, agent, settings)):
        return Finding("not hooked", remedy)
    script = script_path(folders)
    is_current = script.exists() and script.read_bytes() == script_text(folders)
    if not is_current or not events.issuperset(settings.events):
        return Finding("hooked, but the hook is out of date", remedy)
    return Finding("hooked")


def _recording(archive: Archive) -> Finding:
    if not archive.marks.is_paused:
        return Finding("on")
    return Finding(
        f"paused {age(time.time() - archive.marks.pause().at)}", "Run `stepreel resume`."
    )


def _statuses(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for path in [folder, *folder.rglob("*")]:
        with suppress(FileNotFoundError):
            yield path, path.lstat()


def _permissions(folders: Folders, mend: bool) -> Finding:
    if system.is_windows():
        return Finding(f"{folders.data} has the access rules of the folder above it")
    # The person's config and the redactor's rules hold nothing that was recorded.
    opened = [
        (path, status.st_mode)
        for path, status in _statuses(folders.data)
        if status.st_mode & 0o077 and not path.is_symlink()
        if path != folders.config_file and not path.is_relative_to(folders.rules)
    ]
    if opened and not mend:
        state = f"{count(len(opened), 'path')} open to other users, such as {opened[0][0]}"
        return Finding(state, "`stepreel doctor --mend` closes them.")
    for path, mode in opened:
        path.chmod(mode & 0o700)
    if not all(os.access(path, os.W_OK) for path in (folders.data, folders.spool, folders.vault)):
        return Finding(f"{folders.data} cannot be written", "Give your user write access to it.")
    return Finding(f"{folders.data} is closed to other users")


def _disk(folders: Folders) -> Finding:
    used = sum(status.st_size for _, status in _statuses(folders.data))
    free = shutil.disk_usage(folders.data).free
    remedy = "Free some space, or set capture.keep_days." if free < _LOW_BYTES else ""
    return Finding(f"{used / 1e6:,.1f} MB used, {free / 1e6:,.0f} MB free", remedy)


def _vault(archive: Archive, mend: bool) -> Finding:
    sessions, broken, passed_over = stored_sessions(archive.folders.vault), [], 0
    for id in sessions:
        files, size = archive.recording(id).damage()
        passed_over += size
        if files and (not mend or _copy_again(archive, id)):
            broken.append(id)
    if not broken:
        torn = f", apart from {count(passed_over, 'byte')} of torn records" if passed_over else ""
        return Finding(f"{count(len(sessions), 'session')}, every checksum right{torn}")
    remedy = "`stepreel doctor --mend` copies them again, if the agent still has them."
    if mend:
        remedy = f"Restore those folders of {archive.folders.vault} from a backup, or forget them."
    return Finding(f"files are damaged in {', '.join(broken[:10])}", remedy)


def _copy_again(archive: Archive, id: str) -> list[str]:
    """Returns the files that are still damaged."""
    with archive.writing():
        recording = archive.recording(id)
        lost, _ = recording.damage()
        recording.save_checkpoint()
        size = recording.size
        archive.index.set_signature(id, "")
        if identity := recording.identity:
            Intake(archive).refresh([Address(identity.agent, identity.agent_session_id)])
        copied = archive.recording(id)
        return lost if copied.size == size else copied.damage()[0]


def _spool(folders: Folders) -> Finding:
    waiting = spool.deliveries(folders.spool)
    state = f"{count(len(waiting), 'payload')} waiting"
    if waiting and (old := time.time() - waiting[0].written_ns / 1e9) > _STALE_SECONDS:
        return Finding(f"{state}, the first from {age(old)}", "Run `stepreel sync`.")
    return Finding(state)


def _outbox(folders: Folders) -> Finding:
    queued = [share for share in sharing.all_shares(folders) if share.stage == "queued"]
    remedy = "`stepreel shares` says why, and `stepreel sync` tries again." if queued else ""
    return Finding(f"{count(len(queued), 'share')} queued", remedy)


def _keyring(folders: Folders) -> Finding:
    return Finding(keyring_name() or f"none, so tokens go to {folders.tokens} (mode 0600)")


def _destination(folders: Folders, online: bool) -> Finding:
    destination = sharing.default_destination(folders)
    if destination == LOCAL:
        return Finding("the local host, whose links open on this machine only")
    with closing(Outbox(folders)) as outbox:
        outbox.accounts.account_at(destination, named=False)
        if online:
            outbox.accounts.check_kept(destination)
    tried = "that works" if online else "(--online tries it)"
    return Finding(f"{host_of(destination)}, with a token {tried}")


def _log(folders: Folders) -> Finding:
    if not folders.log.exists():
        return Finding("no background errors")
    return Finding(f"last written {age(time.time() - folders.log.stat().st_mtime)}: {folders.log}")
