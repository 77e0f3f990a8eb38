"""Checks the set-up. Each problem comes with its remedy."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from recorder import system
from recorder.actions import damage, sharing
from recorder.actions.hooks import is_installed
from recorder.actions.projects import reach_of_patterns
from recorder.actions.sessions import catch_up
from recorder.agents import PROGRAMS
from recorder.agents.kit.agent import Agent
from recorder.capture.archive import Archive, Tell
from recorder.capture.drift import Readings, drift_of, readings_by_agent
from recorder.capture.hook import health, spool
from recorder.capture.hook.install import hook_state
from recorder.capture.intake.history import complete_index
from recorder.capture.intake.loop import Intake
from recorder.errors import EXPECTED, explain
from recorder.folders import Folders
from recorder.settings import config_fault
from recorder.share.keychain import keyring_name
from recorder.share.outbox import Outbox
from recorder.store.vault import stored_sessions
from recorder.text import age, count, listed

_STALE_SECONDS = 3600
"""The spool is emptied when a turn ends, and few turns are longer than this."""

_LOW_BYTES = 100 << 20
_NAMED = 50


class Finding(NamedTuple):
    state: str
    remedy: str = ""
    """Only a problem has one."""
    details: tuple[str, ...] = ()


def examine(
    folders: Folders, tell: Tell, *, online: bool, mend: bool
) -> Iterator[tuple[str, Finding]]:
    """Each subject with how it stands. Without `online`, nothing here touches the network."""
    with closing(Archive(folders, tell)) as archive:
        readings = cache(partial(readings_by_agent, archive))
        checks: dict[str, Callable[[], Finding]] = {
            "Config": partial(_config, folders),
            "Patterns": partial(_patterns, archive),
            "Index": partial(_index, archive, mend),
            **{a.title: partial(_agent, archive, a, readings) for a in PROGRAMS.values()},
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
                yield subject, archive.mending(partial(_current, check))
            except EXPECTED as error:
                yield subject, Finding("not in order", explain(error))


def _current(check: Callable[[], Finding], archive: Archive) -> Finding:
    if not archive.is_complete:
        catch_up(archive)
    return check()


def _config(folders: Folders) -> Finding:
    return Finding("not valid", fault) if (fault := config_fault(folders)) else Finding("valid")


def _patterns(archive: Archive) -> Finding:
    if config_fault(archive.folders):
        return Finding("not looked at")
    reach, unplaced = reach_of_patterns(archive)
    details = []
    for key, pattern, projects in reach:
        more = [f"{len(projects) - _NAMED:,} more"] if len(projects) > _NAMED else []
        matched = listed(projects[:_NAMED] + more) if projects else "no project so far"
        details.append(f'{key} "{pattern}" matches {matched}')
    if unplaced:
        details.append(f"{count(unplaced, 'session')} kept out, since the folder is not known")
    idle = sum(not one.projects for one in reach)
    state = f"{len(reach):,}, of which {idle:,} without a match" if idle else f"{len(reach):,}"
    return Finding(state if reach else "none", details=tuple(details))


def _index(archive: Archive, mend: bool) -> Finding:
    if not archive.index.is_sound():
        if not mend:
            return Finding("damaged", "`stepreel doctor --mend` rebuilds it from the vault.")
        archive.close()
        archive.start_index_afresh()
        complete_index(archive, Intake(archive))
    return Finding(count(len(archive.index.sessions()), "session"))


def _agent(archive: Archive, agent: Agent, readings: Callable[[], dict[str, Readings]]) -> Finding:
    usual = agent.home.path()
    homes = [
        h
        for h in archive.homes(agent.name)
        if h.is_dir() or (h == usual and is_installed(agent, h))
    ]
    if not homes:
        return Finding("not found")
    facts, remedy, own = [], "", readings()[agent.name]
    for home in homes:
        state, lack, _ = _hooking(archive.folders, agent, home)
        facts.append(f"found at {home}, {state}")
        remedy = remedy or lack
    waiting = spool.deliveries(archive.folders.spool)
    fired = [d.written_ns / 1e9 for d in waiting if d.agent == agent.name]
    if last := max([*fired, *(reading.hooked_at for reading in own.values())], default=0):
        facts.append(f"the hook last fired {age(time.time() - last)}")
    elif any(hook_state(archive.folders, agent, home) in ("current", "outdated") for home in homes):
        facts.append("the hook has never fired")
    strange = sum(reading.unknown + reading.unreadable for reading in own.values())
    facts += [count(len(own), "session"), f"{count(strange, 'record')} kept but not understood"]
    ids = (ref.id for ref, reading in own.items() if reading.streams)
    if empty := sum(not archive.index.session(id) for id in ids):
        facts.append(f"{count(empty, 'transcript')} with no steps")
    for drift in drift_of(archive, agent, own):
        facts.append(drift.state)
        remedy = drift.remedy if drift.kind != "hook" else remedy or drift.remedy
    return Finding("; ".join(facts), remedy)


def _hooking(folders: Folders, agent: Agent, home: Path) -> Finding:
    if home in (folder.path() for folder in agent.other_homes if folder.is_set):
        return Finding("more sessions")
    remedy = f"Run `stepreel install {agent.name}`."
    return {
        "needless": Finding("needs no hook"),
        "missing": Finding("not hooked", remedy),
        "outdated": Finding("hooked, but the hook is out of date", remedy),
        "current": Finding("hooked"),
    }[hook_state(folders, agent, home)]


def _recording(archive: Archive) -> Finding:
    if archive.hindrance:
        return Finding("nothing new can be recorded", explain(archive.hindrance))
    if cause := health.breakage(archive.folders):
        return Finding(f"broken, since {cause}", "Run `stepreel install`.")
    if not archive.opt_outs.is_paused:
        return Finding("on")
    return Finding(
        f"paused {age(time.time() - archive.opt_outs.pause().at)}", "Run `stepreel resume`."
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
    broken = [
        id for id in damage.damaged_sessions(archive) if not (mend and damage.mend(archive, id))
    ]
    if not broken:
        sessions = stored_sessions(archive.folders.vault)
        return Finding(f"{count(len(sessions), 'session')}, with nothing missing")
    remedy = (
        "`stepreel doctor --mend` copies them again, if the agent still has them. "
        "Otherwise `stepreel merge` a backup, or `stepreel forget` them."
    )
    return Finding(f"{count(len(broken), 'session')} damaged: {', '.join(broken[:50])}", remedy)


def _spool(folders: Folders) -> Finding:
    waiting = spool.deliveries(folders.spool)
    state = f"{count(len(waiting), 'payload')} waiting"
    if waiting and (old := time.time() - waiting[0].written_ns / 1e9) > _STALE_SECONDS:
        return Finding(f"{state}, the first from {age(old)}", "Run `stepreel sync`.")
    if cause := health.backlog(folders):
        return Finding(f"{state}: {cause}", f"Run `stepreel sync`. {folders.log} may say why.")
    return Finding(state)


def _outbox(folders: Folders) -> Finding:
    queued = [share for share in sharing.all_shares(folders) if share.stage == "queued"]
    remedy = "`stepreel shares` says why, and `stepreel sync` tries again." if queued else ""
    return Finding(f"{count(len(queued), 'share')} queued", remedy)


def _keyring(folders: Folders) -> Finding:
    return Finding(keyring_name() or f"none, so tokens go to {folders.tokens} (mode 0600)")


def _destination(folders: Folders, online: bool) -> Finding:
    destination = sharing.default_destination(folders)
    if not destination.needs_token:
        return Finding(f"{destination.title}, where a link {destination.reach}")
    with closing(Outbox(folders)) as outbox:
        outbox.accounts.account_at(destination, named=False)
        if online:
            outbox.accounts.check_kept(destination)
    tried = "that works" if online else "(--online tries it)"
    return Finding(f"{destination.title}, with a token {tried}")


def _log(folders: Folders) -> Finding:
    if not folders.log.exists():
        return Finding("no background errors")
    return Finding(f"last written {age(time.time() - folders.log.stat().st_mtime)}: {folders.log}")
