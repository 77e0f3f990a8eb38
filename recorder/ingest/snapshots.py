"""Takes snapshots of the work trees that sessions are at work in, and stores them."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import msgspec

from recorder.changes.attribution import Attribution, Writer, writers_in
from recorder.changes.edits import Splice, signed_lines, size_of
from recorder.changes.git import Repository
from recorder.changes.tree_status import CannotTell, TreeStatus
from recorder.changes.work_tree import Change, Looked, Tree, look_at, writes_since
from recorder.index.sessions import as_of_now
from recorder.index.update import index_whole
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.filter import Exclusions
from recorder.ingest.last_snapshot import (
    Progress,
    has_work_tree,
    keeper_for,
    progress_of,
    takes_snapshots,
)
from recorder.model.findings import DiskChange
from recorder.model.sessions import SILENCE_SECONDS, Presence, Session, Turn
from recorder.model.steps import Lines, Step
from recorder.system.errors import Problem
from recorder.system.files import lock_at, write_atomically
from recorder.system.processes import is_alive
from recorder.timeline.checks.tree import is_source
from recorder.vault.labels import Content, Snapshot
from recorder.vault.recording import Recording
from recorder.vault.snapshots import Findings, StepChanges, Version

if TYPE_CHECKING:
    from filelock import BaseFileLock


_IDLE_SECONDS = 12 * 3600
"""An agent that is left open for this long no longer counts as active."""
_REVISED_SECONDS = 120
"""A step is judged again for this long after its end, since agents record some steps late."""
_MAX_LOOKS = 500
_BREAK_SECONDS = 15 * 60
_REST_SECONDS = 60
"""A tree that git could not read is left alone for this long."""


class _Steps(NamedTuple):
    began: float
    """When the session's latest turn began. A first look says nothing of earlier ones."""
    own: list[Writer]
    others: list[Writer]


class Snapshots:
    """Only the holder of `lock` looks, so a window and a background process never both do."""

    def __init__(self, archive: Archive, tell: Callable[[str], None]) -> None:
        self._archive, self._tell = archive, tell
        self._revision = 0
        self._trees: dict[str, TreeStatus] = {}
        self._resting_until: dict[str, float] = {}
        self._steps: dict[str, dict[int, tuple[Step, ...]]] = defaultdict(dict)

    @cached_property
    def lock(self) -> "BaseFileLock":
        return lock_at(self._archive.folders.lock("snapshots"))

    def is_any_active(self) -> bool:
        """Whether an agent is open in a work tree, even if nothing was asked of it yet."""
        if not self._is_on:
            return False
        recent = self._archive.index.seen_since(time.time() - _IDLE_SECONDS)
        return any(is_alive(s.presence) for s in recent if takes_snapshots(s)) or bool(
            self._opened()
        )

    def _opened(self) -> dict[str, str]:
        """By id, the roots of the live sessions that have no step yet."""
        roots, archive = {}, self._archive
        for id in archive.index.opened_since(time.time() - _IDLE_SECONDS):
            identity = (recording := archive.recording(id)).identity
            if (
                identity
                and not (identity.machine or identity.stop)
                and has_work_tree(identity.project)
            ):
                hooks = [label for label, _ in recording.hooks()]
                if any(is_alive(Presence(h.at, h.pid, space=h.space)) for h in hooks[-1:]):
                    roots[id] = identity.project.root
        return roots

    def take_due(self) -> None:
        """Looks wherever a session or turn has begun, or a turn or a step that can write ended."""
        if (revision := self._archive.index.revision) == self._revision or not self._is_on:
            return
        try:
            self.lock.acquire(blocking=False)
        except TimeoutError:
            return
        try:
            self._take_all_due()
        finally:
            self.lock.release()
        self._revision = revision

    def _take_all_due(self) -> None:
        trees: dict[str, list[Session]] = defaultdict(list)
        recent = self._archive.index.seen_since(time.time() - SILENCE_SECONDS)
        for session in filter(takes_snapshots, recent):
            trees[session.project.root].append(as_of_now(session))
        known, self._steps = self._steps, defaultdict(dict)
        self._steps |= {s.id: known[s.id] for sessions in trees.values() for s in sessions}
        opened = self._opened()
        for root, sessions in trees.items():
            self._take_in_tree(root, sessions)
        for id, root in opened.items():
            if not (progress := progress_of(self._archive.recording(id))).tree.at:
                self._try(root, id, progress, _Steps(began=0, own=[], others=[]))

    @property
    def _is_on(self) -> bool:
        archive = self._archive
        is_recording = not (archive.opt_outs.is_paused or archive.write_error)
        return archive.config.capture.snapshots and is_recording

    def _take_in_tree(self, root: str, sessions: list[Session]) -> None:
        """One session's step is a reason to look for all, or its changes would blur into theirs."""
        with self._archive.index.snapshot():
            turns = {s.id: self._archive.index.turns(s.id, self._steps[s.id]) for s in sessions}
        writers = {s.id: writers_in(s, turns[s.id]) for s in sessions}
        progress = {
            s.id: progress_of(self._archive.recording(s.id)) for s in sessions if turns[s.id]
        }
        running = {s.id for s in sessions if s.state.is_open and turns[s.id]}
        due = {
            id
            for id, own in progress.items()
            if (own.tree.at or id in running) and _is_due(own, turns[id], writers[id])
        }
        for id in sorted(due | running) if due else ():
            others = [writer for other, own in writers.items() if other != id for writer in own]
            steps = _Steps(began=turns[id][-1].outline.started_at, own=writers[id], others=others)
            self._try(root, id, progress[id], steps)

    def _try(self, root: str, id: str, progress: Progress, steps: _Steps) -> None:
        """Without a snapshot, the steps count as they do in imported history."""
        if time.monotonic() < self._resting_until.get(root, 0):
            return
        try:
            self._take(root, id, progress, steps)
        except (CannotTell, Problem, OSError) as error:
            self._archive.recording(id).snapshot_progress_file.unlink(missing_ok=True)
            self._trees.pop(root, None)
            self._resting_until[root] = time.monotonic() + _REST_SECONDS
            self._tell(f"No snapshot was taken for session {id[:8]}: {error}")

    def _take(self, root: str, id: str, progress: Progress, steps: _Steps) -> None:
        archive, recording = self._archive, self._archive.recording(id)
        exclusions = Exclusions(archive)
        if not (identity := recording.identity) or exclusions.refuses(id, identity):
            return
        if root not in self._trees:
            self._trees[root] = TreeStatus(Repository(Path(root)))
        git, pauses = self._trees[root], archive.opt_outs.pauses(id)
        if not git.root.samefile(root):
            raise CannotTell("git has its work tree elsewhere")
        keeper = keeper_for(recording, partial(exclusions.covers_file, identity), pauses)
        if time.time() < progress.tree.at:
            raise CannotTell("the clock has gone back")
        # Paused work would otherwise count as the next step's.
        was_paused, missed = any(progress.tree.at < pause.end for pause in pauses), []
        if was_paused or _is_resumed(progress, steps):
            missed = writes_since(git, progress.tree, keeper) if progress.tree.at else []
            if was_paused:
                missed = [DiskChange(w.at) for w in missed if is_source(w.path) or not w.path][-1:]
            progress = Progress()
        looked = look_at(git, progress.tree, keeper)
        writes = tuple(looked.writes if progress.tree.at else missed)
        if not progress.tree.at:
            progress.settled_until = max(steps.began, recording.snapshot_at)
        progress.looks.append(looked.look)
        judged = _judge(progress, git, steps, partial(_size, looked, recording))
        files = _news(progress.tree, looked.tree)
        findings = Findings(looked.tree.commit, files, tuple(judged), writes)
        is_news = files or judged or writes or findings.commit != progress.tree.commit
        progress.tree = looked.tree
        with archive.writing():
            if not (self._is_on and recording.size) or archive.opt_outs.is_forgotten(id):
                return
            recording.refresh()
            for content, (path, data) in looked.texts.items():
                if not recording.has_content(content):
                    recording.add(Content(content, path, len(data), looked.look.at), data)
            if is_news:
                recording.add(Snapshot(looked.look.at), msgspec.json.encode(findings))
            recording.flush()
            state = msgspec.msgpack.encode(progress)
            write_atomically(recording.snapshot_progress_file, state, durable=False)
            if is_news:
                index_whole(archive.index, archive.config.prices, recording)


def _is_due(progress: Progress, turns: Sequence[Turn], writers: Sequence[Writer]) -> bool:
    moments = [writer.end for writer in writers if writer.end < inf]
    for turn in turns[-1:]:
        moments.append(turn.outline.started_at if turn.outline.is_open else turn.outline.ended_at)
    unjudged = (w for w in writers if w.start >= progress.settled_until and w.end < inf)
    is_behind = any(writer.key not in progress.written for writer in unjudged)
    return is_behind or max(moments, default=0) > progress.tree.at


def _is_resumed(progress: Progress, steps: _Steps) -> bool:
    """After a long break it begins anew, or it would keep all that others committed meanwhile."""
    is_unseen = any(w.end > progress.tree.at and w.start < steps.began for w in steps.own)
    return steps.began - progress.tree.at > _BREAK_SECONDS and not is_unseen


def _judge(
    progress: Progress,
    git: TreeStatus,
    steps: _Steps,
    size_of: Callable[[Change], Lines | None],
) -> list[StepChanges]:
    """Gives the steps of which the vault does not have the last word, and notes that it will."""
    now, begun = progress.looks[-1].at, progress.settled_until
    own, others = ([w for w in group if w.end >= begun] for group in (steps.own, steps.others))
    attribution, judged = Attribution(progress.looks, own, others, size_of), []

    def is_watched(path: str) -> bool:
        if path not in progress.watched:
            progress.watched[path] = git.is_watched(path)
        return progress.watched[path]

    for writer in own:
        if writer.start >= begun and (writer.end <= now or writer.is_unattended):
            changes = attribution.of(writer, is_watched, git.is_nested)
            if progress.written.get(writer.key) != (
                checksum := crc32(msgspec.json.encode(changes))
            ):
                progress.written[writer.key] = checksum
                judged.append(changes)
    _settle(progress, own)
    return judged


def _settle(progress: Progress, own: Sequence[Writer]) -> None:
    """Drops the looks that only old steps need, and keeps the last one before the others."""
    recent = progress.looks[-1].at - _REVISED_SECONDS
    starts = (w.start for w in own if w.end > recent and not w.is_unattended)
    needed_from = min(recent, min(starts, default=inf))
    old = sum(look.ended_at < needed_from for look in progress.looks)
    if (first := max(old - 1, len(progress.looks) - _MAX_LOOKS)) > 0:
        del progress.looks[:first]
        progress.settled_until = max(progress.settled_until, progress.looks[0].ended_at)
        keys = {writer.key for writer in own if writer.start >= progress.settled_until}
        progress.written = {key: one for key, one in progress.written.items() if key in keys}


def _news(last: Tree, tree: Tree) -> dict[str, Version | None]:
    news: dict[str, Version | None] = dict.fromkeys(last.files.keys() - tree.files.keys())
    for path, seen in tree.files.items():
        if path not in last.files or last.files[path].version != seen.version:
            news[path] = seen.version.as_stored
    return news


def _size(looked: Looked, recording: Recording, change: Change) -> Lines | None:
    texts = []
    for version in change.before, change.after:
        _, data = looked.texts.get(version.id) or ("", recording.content_of(version.id))
        if version.withheld or (version.mode and data is None):
            return None
        texts.append((data or b"").decode())
    return size_of(signed_lines(Splice(0, above="", old=texts[0], new=texts[1], below="")))
