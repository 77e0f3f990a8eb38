"""Checks the set-up. Each problem comes with its remedy."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from recorder import system
from recorder.agents import PROGRAMS
from recorder.agents.kit.agent import Agent
from recorder.app.patterns import reach_of_patterns
from recorder.ingest import spool
from recorder.ingest.archive import Archive, Tell
from recorder.ingest.drift import drift_of
from recorder.ingest.history import complete_index
from recorder.ingest.hook import health
from recorder.ingest.hook.agent_settings import hook_state
from recorder.ingest.hook.install import is_installed
from recorder.ingest.loop import IngestLoop
from recorder.ingest.recent import take_in_recent
from recorder.ingest.repair import damaged_sessions, repair
from recorder.model.text import age, count, listed, one_line, some_of
from recorder.share import links
from recorder.share.keychain import keyring_name
from recorder.share.outbox import Outbox
from recorder.system.errors import EXPECTED, explain
from recorder.system.folders import Folders
from recorder.system.settings import config_fault
from recorder.vault.recording import stored_sessions

_STALE_SECONDS = 3600
"""The spool is emptied when a turn ends, and few turns are longer than this."""

_LOW_BYTES = 100 << 20
_NAMED = 50
_SHOWN_UNKNOWN = 4
_HOOK_STATES = {
    "other home": "more sessions",
    "needless": "needs no hook",
    "missing": "not hooked",
    "outdated": "hooked, but the hook is out of date",
    "current": "hooked",
}


class Diagnosis(NamedTuple):
    state: str
    remedy: str = ""
    """Only a problem has one."""
    details: tuple[str, ...] = ()


def examine(
    folders: Folders, tell: Tell, *, online: bool, mend: bool
) -> Iterator[tuple[str, Diagnosis]]:
    """Each subject with how it stands. Without `online`, nothing here touches the network."""
    with closing(Archive(folders, tell)) as archive:
        checks: dict[str, Callable[[], Diagnosis]] = {
            "Config": partial(_config, folders),
            "Patterns": partial(_patterns, archive),
            "Index": partial(_index, archive, mend),
            **{a.title: partial(_agent, archive, a) for a in PROGRAMS.values()},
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
                yield subject, archive.retry_after_rebuild(partial(_current, check))
            except EXPECTED as error:
                yield subject, Diagnosis("not in order", explain(error))


def _current(check: Callable[[], Diagnosis], archive: Archive) -> Diagnosis:
    if not archive.is_complete:
        take_in_recent(archive)
    return check()


def _config(folders: Folders) -> Diagnosis:
    return Diagnosis("not valid", fault) if (fault := config_fault(folders)) else Diagnosis("valid")


def _patterns(archive: Archive) -> Diagnosis:
    if config_fault(archive.folders):
        return Diagnosis("not looked at")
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
    return Diagnosis(state if reach else "none", details=tuple(details))


def _index(archive: Archive, mend: bool) -> Diagnosis:
    if not archive.index.is_sound():
        if not mend:
            return Diagnosis("damaged", "`stepreel doctor --mend` rebuilds it from the vault.")
        archive.close()
        archive.start_index_afresh()
        complete_index(archive, IngestLoop(archive))
    return Diagnosis(count(len(archive.index.sessions()), "session"))


def _agent(archive: Archive, agent: Agent) -> Diagnosis:
    usual = agent.home.path()
    homes = [
        h
        for h in archive.homes(agent.name)
        if h.is_dir() or (h == usual and is_installed(agent, h))
    ]
    if not homes:
        return Diagnosis("not found")
    facts, remedy, counts = [], "", archive.index.read_counts(agent.name).values()
    states = {home: _hook_state(archive.folders, agent, home) for home in homes}
    for home, state in states.items():
        facts.append(f"found at {home}, {_HOOK_STATES[state]}")
        if state in ("missing", "outdated"):
            remedy = f"Run `stepreel install {agent.name}`."
    waiting = spool.deliveries(archive.folders.spool)
    fired = [d.written_ns / 1e9 for d in waiting if d.agent == agent.name]
    if last := max([*fired, *(one.hooked_at for one in counts)], default=0):
        facts.append(f"the hook last fired {age(time.time() - last)}")
    elif any(state in ("current", "outdated") for state in states.values()):
        facts.append("the hook has never fired")
    not_understood = count(sum(one.not_understood for one in counts), "record")
    facts += [count(len(counts), "session"), f"{not_understood} kept but not understood"]
    if empty := sum(one.has_transcript and not one.has_steps for one in counts):
        facts.append(f"{count(empty, 'transcript')} with no steps")
    own = archive.index.sessions("agent = :agent", {"agent": agent.name})
    if unknown := Counter(name for one in own for name in one.not_understood):
        names = one_line(some_of([name for name, _ in unknown.most_common()], _SHOWN_UNKNOWN))
        facts.append(f"diffs are partial for tools and files that are not known: {names}")
    for drift in drift_of(archive, agent):
        facts.append(drift.state)
        remedy = drift.remedy if drift.kind != "hook" else remedy or drift.remedy
    return Diagnosis("; ".join(facts), remedy)


def _hook_state(folders: Folders, agent: Agent, home: Path) -> str:
    if home in (folder.path() for folder in agent.other_homes if folder.is_set):
        return "other home"
    return hook_state(folders, agent, home)


def _recording(archive: Archive) -> Diagnosis:
    if archive.write_error:
        return Diagnosis("nothing new can be recorded", explain(archive.write_error))
    if cause := health.why_broken(archive.folders):
        return Diagnosis(f"broken, since {cause}", "Run `stepreel install`.")
    if not archive.opt_outs.is_paused:
        return Diagnosis("on")
    return Diagnosis(
        f"paused {age(time.time() - archive.opt_outs.pause().at)}", "Run `stepreel resume`."
    )


def _statuses(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for path in [folder, *folder.rglob("*")]:
        with suppress(FileNotFoundError):
            yield path, path.lstat()


def _permissions(folders: Folders, mend: bool) -> Diagnosis:
    if system.is_windows():
        return Diagnosis(f"{folders.data} has the access rules of the folder above it")
    # The person's config and the redactor's rules hold nothing that was recorded.
    opened = [
        (path, status.st_mode)
        for path, status in _statuses(folders.data)
        if status.st_mode & 0o077 and not path.is_symlink()
        if path != folders.config_file and not path.is_relative_to(folders.rules)
    ]
    if opened and not mend:
        state = f"{count(len(opened), 'path')} open to other users, such as {opened[0][0]}"
        return Diagnosis(state, "`stepreel doctor --mend` closes them.")
    for path, mode in opened:
        path.chmod(mode & 0o700)
    if not all(os.access(path, os.W_OK) for path in (folders.data, folders.spool, folders.vault)):
        return Diagnosis(f"{folders.data} cannot be written", "Give your user write access to it.")
    return Diagnosis(f"{folders.data} is closed to other users")


def _disk(folders: Folders) -> Diagnosis:
    used = sum(status.st_size for _, status in _statuses(folders.data))
    free = shutil.disk_usage(folders.data).free
    remedy = "Free some space, or set capture.keep_days." if free < _LOW_BYTES else ""
    return Diagnosis(f"{used / 1e6:,.1f} MB used, {free / 1e6:,.0f} MB free", remedy)


def _vault(archive: Archive, mend: bool) -> Diagnosis:
    broken = [id for id in damaged_sessions(archive) if not (mend and repair(archive, id))]
    if not broken:
        sessions = stored_sessions(archive.folders.vault)
        return Diagnosis(f"{count(len(sessions), 'session')}, with nothing missing")
    remedy = (
        "`stepreel doctor --mend` copies them again, if the agent still has them. "
        "Otherwise `stepreel merge` a backup, or `stepreel forget` them."
    )
    return Diagnosis(f"{count(len(broken), 'session')} damaged: {', '.join(broken[:50])}", remedy)


def _spool(folders: Folders) -> Diagnosis:
    waiting = spool.deliveries(folders.spool)
    state = f"{count(len(waiting), 'payload')} waiting"
    if waiting and (old := time.time() - waiting[0].written_ns / 1e9) > _STALE_SECONDS:
        return Diagnosis(f"{state}, the first from {age(old)}", "Run `stepreel sync`.")
    if cause := health.backlog(folders):
        return Diagnosis(f"{state}: {cause}", f"Run `stepreel sync`. {folders.log} may say why.")
    return Diagnosis(state)


def _outbox(folders: Folders) -> Diagnosis:
    queued = [share for share in links.all_shares(folders) if share.stage == "queued"]
    remedy = "`stepreel shares` says why, and `stepreel sync` tries again." if queued else ""
    return Diagnosis(f"{count(len(queued), 'share')} queued", remedy)


def _keyring(folders: Folders) -> Diagnosis:
    return Diagnosis(keyring_name() or f"none, so tokens go to {folders.tokens} (mode 0600)")


def _destination(folders: Folders, online: bool) -> Diagnosis:
    destination = links.default_destination(folders)
    if not destination.needs_token:
        return Diagnosis(f"{destination.title}, where a link {destination.reach}")
    with closing(Outbox(folders)) as outbox:
        outbox.accounts.account_at(destination, named=False)
        if online:
            outbox.accounts.check_kept(destination)
    tried = "that works" if online else "(--online tries it)"
    return Diagnosis(f"{destination.title}, with a token {tried}")


def _log(folders: Folders) -> Diagnosis:
    if not folders.log.exists():
        return Diagnosis("no background errors")
    return Diagnosis(
        f"last written {age(time.time() - folders.log.stat().st_mtime)}: {folders.log}"
    )
