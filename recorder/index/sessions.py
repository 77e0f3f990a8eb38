"""Reads sessions and their steps from the index, as they stand now."""

from collections.abc import Sequence

from msgspec.structs import replace

from recorder.index.database import Index
from recorder.index.filters import ALL, Filter
from recorder.index.texts import Part
from recorder.model.sessions import Session, Turn
from recorder.model.steps import Status, Step
from recorder.model.text import well_formed
from recorder.system.errors import Problem
from recorder.system.processes import is_alive
from recorder.timeline.shown import steps_of

_FEW = 20


def as_of_now(session: Session) -> Session:
    """The session with its true state: an agent that is gone is not running."""
    is_waiting = session.state is Status.NEEDS_YOU
    if not session.state.is_open or is_alive(session.presence, is_waiting=is_waiting):
        return session
    return replace(session, state=session.end.status, asks=None, doing=None)


def newest_first(index: Index, wanted: Filter = ALL) -> list[Session]:
    return [as_of_now(session) for session in index.sessions(*wanted.sql(index))]


def with_steps(index: Index, id: str) -> tuple[Session, list[Step]]:
    """The session and its steps in order of time, as of one moment."""
    session, turns = with_turns(index, id)
    return session, steps_of(session, turns)


def with_turns(index: Index, id: str) -> tuple[Session, list[Turn]]:
    with index.snapshot():
        stored, turns = index.session(id), index.turns(id)
    if not stored:
        raise Problem("That session is not in the index. Run `stepreel sync`.")
    return as_of_now(stored), turns


def said_in(index: Index, id: str, steps: Sequence[Step]) -> dict[str, str]:
    """The whole text of each of these prompts and answers."""
    if len(steps) > _FEW:
        said = index.texts.said_in(id)
        return {step.key: said.get(step.key, step.label) for step in steps}
    return {s.key: next(iter(detail_of(index, id, s).values()), s.label) for s in steps}


def detail_of(index: Index, id: str, step: Step) -> dict[Part, str]:
    """The transcript's word beats the hook's, and a later word an earlier one."""
    texts = sorted(index.texts.of_step(id, step.key), key=lambda text: text.origin)
    parts = {text.part: text.body for text in texts}
    if step.is_edit and step.status.is_open and "proposal" in parts:
        return {"diff": parts["proposal"]}
    if step.is_edit and "diff" in parts:  # The input and the output only repeat it.
        return {"diff": parts["diff"]}
    order: tuple[Part, ...] = "prompt", "answer", "input", "diff", "output"
    return {part: parts[part] for part in order if part in parts}


def session_of(index: Index, id: str) -> Session | None:
    """A hit's, unless it was erased meanwhile."""
    return as_of_now(session) if (session := index.session(id)) else None


def sessions_named(index: Index, name: str) -> list[Session]:
    """Finds the sessions with exactly this id, ours or the agent's, or else with this start."""
    if not (name := well_formed(name.strip())):
        return []
    return index.sessions(":name IN (id, agent_session_id)", {"name": name}) or index.sessions(
        "instr(id, :name) = 1 OR instr(agent_session_id, :name) = 1", {"name": name}
    )


def last_session(index: Index, root: str) -> Session | None:
    """The newest in the project with this root or, if that has none, the newest of all."""
    row = index.database.execute(
        "SELECT id FROM sessions WHERE ended_at NOT NULL"
        " ORDER BY root = ? DESC, ended_at DESC, id LIMIT 1",
        (root,),
    ).fetchone()
    return index.session(row[0]) if row else None
