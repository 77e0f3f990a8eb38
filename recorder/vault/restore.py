"""Puts a session's files back where its agent looks for them."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import NamedTuple

from recorder.agents import AGENTS
from recorder.agents.kit.agent import Agent
from recorder.agents.kit.records import times_in
from recorder.model.sessions import Session
from recorder.model.text import count, listed, one_line, why_stopped
from recorder.system.errors import Problem, is_out_of_room
from recorder.system.files import private_folder, sync_folder, sync_to_disk
from recorder.vault.copies import (
    Copy,
    continued,
    copies_in,
    fullest,
    kind_of,
    later_work,
    losses_of,
    records_of,
)
from recorder.vault.opt_outs import Paused
from recorder.vault.recording import Recording


class Restored(NamedTuple):
    written: list[Path]
    different: list[Path]
    """They were there with other content, and stay as they are."""


class _Choice(NamedTuple):
    files: dict[str, Copy]
    """What to write under each name. The transcript is first."""
    warnings: list[str]


def restore(
    recording: Recording, session: Session, pauses: list[Paused], tell: Callable[[str], None]
) -> Restored:
    """It tells what the files lack before it writes any."""
    agent, choice = AGENTS[session.agent], _choose(recording, session)
    home, sources = agent.home.path(), agent.sources(agent.home.path(), session.agent_session_id)
    present = {agent.same_file(name): name for source in sources for name in source.files}
    wanted = {
        home / name: copy
        for name, copy in choice.files.items()
        if present.get(agent.same_file(name), name) == name
    }
    absent = {path: copy for path, copy in wanted.items() if not os.path.lexists(path)}
    for warning in choice.warnings:
        tell(warning)
    for gap in _what_is_left_out(session, pauses, choice) if absent else ():
        tell(gap)
    different = [p for p, copy in wanted.items() if p not in absent and not _will_do(p, copy)]
    for path, copy in absent.items():
        _create(path, copy.content())
    return Restored(list(absent), different)


def _choose(recording: Recording, session: Session) -> _Choice:
    agent, id = AGENTS[session.agent], session.id[:8]
    export = f"`stepreel export {id} DIR` gives you"
    if not agent.restorable:
        cause = f"stepreel cannot write to {agent.title}'s store safely"
        raise Problem(f"{cause}, so nothing was restored. {export} the session as files.")
    files = {n: c for n, c in copies_in(recording).items() if c[-1].is_agents}
    if not files:
        raise Problem(f"Only hooks were recorded of session {id}. {export} those.")
    choice, own = _Choice({}, []), _own_names(session, files)
    losses = {name: lost[-1] for name, copies in files.items() if (lost := losses_of(copies))}
    pools: dict[str, list[Copy]] = defaultdict(list)
    for name in own:
        pools[agent.same_file(name)] += files[name]
    # What shows a file to be the session's may be the very part that is lost.
    unproven = [files[n] for n in files.keys() - own if n in losses and kind_of(losses[n]).reader]
    for copies in [*pools.values(), *unproven]:
        if all(copy.missing for copy in copies):
            cause = f"The vault lacks {copies[-1].missing} of {copies[-1].name}"
            raise Problem(f"{cause}, so nothing was restored. {export} what is left.")
    if foreign := [one_line(name) for name in files if name not in own][:50]:
        cause = f"{agent.title} would not take {listed(foreign)} for this session's"
        if not pools:
            raise Problem(f"{cause}, so nothing was restored. {export} what there is.")
        choice.warnings.append(f"{cause}, so that is left out.")
    for copies in pools.values():
        if best := fullest(copies):
            choice.files[best.name] = continued(best, _namesakes(agent, best, pools))
            if records := later_work(choice.files[best.name], copies):
                choice.warnings.append(
                    f"A later but shorter copy of {best.name} has {count(records, 'record')} of "
                    f"its own. `stepreel export {id} DIR --earlier` gives all copies."
                )
    for name in (name for name in own if name in losses):
        lacks = f"The vault lacks {losses[name].missing} of a copy of {name}"
        choice.warnings.append(f"{lacks}, so this is the fullest copy that is whole.")
    return choice


def _own_names(session: Session, files: dict[str, list[Copy]]) -> list[str]:
    """A merged log can give any name, so the agent's declaration is shown the files' starts."""
    with TemporaryDirectory(prefix="stepreel-") as home:
        for name, copies in files.items():
            try:
                if (copy := fullest(copies) or copies[-1]).is_safe:
                    private_folder(Path(home, name).parent)
                    Path(home, name).write_bytes(next(copy.content(), b""))
            except OSError as error:
                if is_out_of_room(error):
                    raise
        sources = AGENTS[session.agent].sources(Path(home))
        own = (source for source in sources if source.session_id == session.agent_session_id)
        return [name for source in own for name in source.files if name in files]


def _namesakes(agent: Agent, copy: Copy, pools: dict[str, list[Copy]]) -> list[Copy]:
    """On another machine, a transcript lies in a project folder of another name."""
    key, kind = agent.same_file(copy.name), kind_of(copy)
    others = (k for k in pools if k != key and posixpath.basename(k) == posixpath.basename(key))
    return [other for k in others for other in pools[k]] if kind.reader and kind.grows else []


def _what_is_left_out(session: Session, pauses: list[Paused], choice: _Choice) -> Iterator[str]:
    agent = AGENTS[session.agent]
    if session.stop:
        yield f"{why_stopped(session.stop)} {agent.title} will see it only up to there."
    if not pauses:
        return
    transcript = next(iter(choice.files.values()))
    times = [at for record in records_of(transcript) for at in times_in(record)]
    holes = [pause for pause in pauses if not any(pause.start <= at <= pause.end for at in times)]
    first, last = min(times, default=0), max(times, default=0)
    if agent.needs_start and any(hole.end < first for hole in holes):
        sees = "will most likely refuse to open it without its start"
    elif any(p.is_approximate or (p in holes and first < p.start < last) for p in pauses):
        sees = "will see all but that part"
        if agent.follows_chain:
            sees = "follows each message to the one before, so it will see only what came after"
    elif holes:
        sees = "will see all but that part"
    else:
        return
    yield f"This session ran during a pause, which left a hole in it. {agent.title} {sees}."


def _will_do(path: Path, copy: Copy) -> bool:
    """Judges a file that is there already.

    One that the agent rewrites is as good as any earlier copy.
    """
    return _starts_with(path, copy) or (path.is_file() and not kind_of(copy).grows)


def _starts_with(path: Path, copy: Copy) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return all(file.read(len(piece)) == piece for piece in copy.content())


def _create(path: Path, content: Iterable[bytes]) -> None:
    """Whole or not at all, and never over another. It has today's time, or the agent's clean-up
    would take it again at once.
    """
    with NamedTemporaryFile(dir=private_folder(path.parent), prefix=".stepreel-") as draft:
        draft.writelines(content)
        draft.flush()
        sync_to_disk(draft.fileno())
        os.link(draft.name, path)
    sync_folder(path.parent)
