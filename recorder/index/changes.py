"""Works out the net diff of a session, a turn or some steps from the edits in the index."""

from collections.abc import Iterable, Sequence

from recorder.changes.diff import Caveat, Changes, diff_of_steps, turns_in
from recorder.index.database import Index
from recorder.index.edits import SessionEdits
from recorder.index.sessions import with_steps
from recorder.model.reasons import Reason
from recorder.model.sessions import Session
from recorder.model.steps import Step, Verb
from recorder.model.text import count
from recorder.system.errors import Problem


def changes_of(index: Index, id: str, turn: int | None = None) -> tuple[Session, Changes]:
    """Turns count from 1."""
    session, steps = with_steps(index, id)
    if turn is not None:
        if not 1 <= turn <= len(turns := turns_in(steps)):
            raise Problem(
                f"This session has {count(len(turns), 'turn')}. `stepreel show` has them."
            )
        steps = turns[turn - 1]
    changes = changes_in(index, id, steps)
    if turn is not None and turn < len(turns):  # Recording stopped only in the last.
        changes = Changes(
            changes.files, [g for g in changes.gaps if g.reason is not Reason.STOPPED]
        )
    return session, changes


def with_gaps(changes: Changes, steps: Sequence[Step], gaps: Iterable[Reason]) -> Changes:
    """Adds the reasons of a whole session for which any file may have changed in these steps."""
    caveats = list(changes.gaps)
    for gap in dict.fromkeys(gaps):
        if gap is not Reason.SUBAGENT:
            caveats.append(Caveat(gap, steps[-1] if steps and gap is Reason.STOPPED else None))
        elif any(step.action and step.action.verb is Verb.DELEGATE for step in steps):
            caveats.append(Caveat(gap, None))
    return Changes(changes.files, caveats)


def changes_in(index: Index, id: str, steps: Sequence[Step]) -> Changes:
    """`steps` are some of that session's, in order of time."""
    changes, session = (
        diff_of_steps(steps, SessionEdits(index.database, id).load),
        index.session(id),
    )
    return with_gaps(changes, steps, session.gaps if session else ())
