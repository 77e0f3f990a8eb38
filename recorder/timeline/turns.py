"""Adds segments up into turns."""

from collections.abc import Iterable

from msgspec.structs import replace

from recorder.model import Value
from recorder.model.events import Ending, Origin, Prompt
from recorder.model.prompts import is_request
from recorder.model.sessions import Naming, TurnSummary
from recorder.model.steps import End, Rewind, Step
from recorder.model.totals import Totals
from recorder.timeline.calls import QUESTIONS
from recorder.timeline.endings import usage_limit
from recorder.timeline.entries import key_of

_ENDINGS = {
    End.API_ERROR: "The model's API returned an error",
    End.INTERRUPTED: "Interrupted",
    End.DENIED: "Permission denied",
    End.FAILED: "The last step failed",
    End.SKIPPED: "The last step was stopped",
}


class Subtotal(Value, frozen=True):
    """What one segment, or several in a row, give their turn. It does not grow with their steps."""

    opens: bool
    """It begins a turn of its own, with a prompt that only a hook has told of."""
    first_at: float
    started_at: float
    ended_at: float
    totals: Totals
    prompt: Prompt | None
    rewound: Rewind
    inherits: bool
    is_own: bool
    """Some of its work is not inherited."""
    has_steps: bool
    needs_tokens: bool
    last_step: float
    """The order of the main agent's last step, or 0."""
    answered: bool
    """That step is text. Older transcripts have no other sign of an answer."""
    question: str
    """What that text ends by asking."""
    last_said: str | None
    endings: tuple[Ending, ...]
    """Another tool's hook can make an agent go on, so these are the ones that no step follows."""
    blocked: tuple[Step, ...]
    background_at: float
    doing: Step | None

    def __add__(self, later: "Subtotal") -> "Subtotal":
        last = later if later.last_step else self
        return replace(
            self,
            started_at=min(self.started_at, later.started_at),
            ended_at=max(self.ended_at, later.ended_at),
            totals=self.totals + later.totals,
            prompt=self.prompt or later.prompt,
            rewound=self.rewound or later.rewound,
            inherits=self.inherits or later.inherits,
            is_own=self.is_own or later.is_own,
            has_steps=self.has_steps or later.has_steps,
            needs_tokens=self.needs_tokens or later.needs_tokens,
            last_step=last.last_step,
            answered=last.answered,
            question=last.question,
            last_said=self.last_said if later.last_said is None else later.last_said,
            endings=tuple(e for e in self.endings + later.endings if e.order >= last.last_step),
            blocked=last_blocked(self.blocked + later.blocked),
            background_at=max(self.background_at, later.background_at),
            doing=later.doing or self.doing,
        )


def best_ending(endings: Iterable[Ending]) -> Ending | None:
    return max(endings, key=lambda ending: (ending.origin, ending.order), default=None)


def last_blocked(steps: Iterable[Step]) -> tuple[Step, ...]:
    """The main agent's last step that needs the person, and the subagents' last."""
    return tuple({bool(step.lane): step for step in steps}.values())


def summarize_turn(turn: Subtotal) -> TurnSummary | None:
    """None for a turn in which nothing happened."""
    if turn.inherits and not turn.is_own:
        return TurnSummary(
            started_at=turn.first_at,
            ended_at=turn.first_at,
            totals=Totals(),
            end=End.ANSWERED,
            is_open=False,
            inherited=True,
        )
    prompt, totals, ending = turn.prompt, turn.totals, best_ending(turn.endings)
    if not (turn.has_steps or totals.spent or (prompt and prompt.by != "agent")):
        return None
    closing = closing_step(ending, turn.last_said) if ending else None
    # Hooks carry no tokens, so work that only they show has a cost that is not known yet.
    if not totals.spent and (turn.needs_tokens or (closing and closing.kind == "message")):
        totals = replace(totals, unpriced=True)
    if turn.rewound:
        totals = replace(totals, test_runs=0, tests_failed=False)
    blocked = [step for step in turn.blocked if step.lane or not ending]
    asking = max(blocked, key=lambda step: step.at, default=None)
    return TurnSummary(
        started_at=min(turn.started_at, ending.at) if ending else turn.started_at,
        ended_at=max(turn.ended_at, ending.at) if ending else turn.ended_at,
        totals=totals,
        end=ending.how if ending else End.ANSWERED if turn.answered else End.DIED,
        is_open=not ending,
        prompt=prompt.title or prompt.label if prompt else "",
        naming=_naming(prompt),
        rewound=turn.rewound,
        api_status=ending.api_status if ending else None,
        needs_you_at=asking.at if asking else None,
        is_question=bool(asking and asking.action and asking.action.verb in QUESTIONS),
        background_at=turn.background_at or None,
        closing=closing,
        question=closing.clues.question if closing and closing.clues else turn.question,
        limit=usage_limit(ending) if ending else None,
        doing=asking or (turn.doing if not ending or turn.background_at else None),
    )


def _naming(prompt: Prompt | None) -> Naming:
    if not (prompt and prompt.label):
        return Naming.NONE
    if prompt.by == "agent":
        return Naming.ANOTHER_AGENTS
    return Naming.REQUEST if is_request(prompt.label) else Naming.SMALL_TALK


def closing_step(ending: Ending, last_said: str | None) -> Step | None:
    if ending.how is not End.ANSWERED:
        label = ending.label or _ENDINGS[ending.how]
        return Step(
            key=key_of(ending), kind="ending", at=ending.at, label=label, status=ending.how.status
        )
    if ending.origin is Origin.FILE or ending.label in ("", last_said):
        return None
    return Step(
        key=key_of(ending), kind="message", at=ending.at, label=ending.label, clues=ending.clues
    )
