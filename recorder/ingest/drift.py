"""Notices that an agent has changed under us, so that its sessions would go unrecorded."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.stores import Source, fingerprint
from recorder.index.database import ReadCounts
from recorder.ingest import spool
from recorder.ingest.archive import Archive
from recorder.ingest.hook.agent_settings import hooks_of
from recorder.ingest.hook.receipts import receipt_for
from recorder.model.text import count
from recorder.system.errors import Problem
from recorder.vault.labels import ref_of

_LATEST = 5
_MIN_NOT_UNDERSTOOD, _MIN_NOT_UNDERSTOOD_SHARE = 10, 0.2
_UPGRADE = "The files are kept. Upgrade stepreel, and it reads them again."


class Drift(NamedTuple):
    kind: Literal["schema", "store", "hook", "records", "empty"]
    state: str
    remedy: str


def drift_of(archive: Archive, agent: Agent) -> Iterator[Drift]:
    counts = archive.index.read_counts(agent.name)
    for home in archive.homes(agent.name):
        try:
            sources = sorted(agent.sources(home), key=lambda s: fingerprint(s).modified)
            unknown_files = agent.store.unknown_files(home)
        except Problem as problem:
            yield Drift(kind="schema", state="its store cannot be read", remedy=str(problem))
            continue
        if unknown_files:
            state = f"its newest data is in a form that is not known, such as {unknown_files[-1]}"
            yield Drift(
                kind="store", state=state, remedy="That is not being recorded. Upgrade stepreel."
            )
        latest = [ref_of(source).id for source in sources[-_LATEST:]]
        yield from _unread([counts[id] for id in dict.fromkeys(latest) if id in counts])
        if _is_hook_silent(archive, agent, home, list(counts.values()), sources):
            remedy = agent.hooks.note if agent.hooks else ""
            remedy = remedy or f"Restart {agent.title}, and check that its settings allow hooks."
            yield Drift(
                kind="hook",
                state="it has run, and the hook has not fired since it was installed",
                remedy=remedy,
            )


def _unread(latest: list[ReadCounts]) -> Iterator[Drift]:
    empty = sum(one.records for one in takewhile(lambda one: not one.has_steps, reversed(latest)))
    not_understood = sum(one.not_understood for one in latest)
    records = sum(one.records for one in latest)
    if not_understood >= max(_MIN_NOT_UNDERSTOOD, records * _MIN_NOT_UNDERSTOOD_SHARE):
        yield Drift(
            kind="records",
            state=f"{not_understood:,} of its last {count(records, 'record')} are not understood",
            remedy=_UPGRADE,
        )
    elif empty >= 10 * _MIN_NOT_UNDERSTOOD:
        yield Drift(
            kind="empty",
            state=f"its last {count(empty, 'record')} gave no session",
            remedy=_UPGRADE,
        )


def _is_hook_silent(
    archive: Archive, agent: Agent, home: Path, counts: list[ReadCounts], sources: list[Source]
) -> bool:
    receipt = receipt_for(archive.folders, agent.name, home)
    if not (receipt and receipt.events and hooks_of(agent)):
        return False
    waiting = (delivery.agent for delivery in spool.deliveries(archive.folders.spool))
    if agent.name in waiting or any(one.hooked_at >= receipt.hooked_at - 1 for one in counts):
        return False
    since = archive.index.seen_since(receipt.hooked_at)
    begun = {s.id for s in since if s.agent == agent.name and s.started_at > receipt.hooked_at}
    return any(ref_of(source).id in begun and agent.fires_hooks(source) for source in sources)
