"""Adds segments up into a session."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from recorder.model.checks import Kind
from recorder.model.events import Arrived, Branched, Left, Seen, Titled
from recorder.model.findings import DiskChange
from recorder.model.reasons import Reason
from recorder.model.sessions import SILENCE_SECONDS, Presence, Project, Session, TurnSummary
from recorder.model.steps import End, Plan, PlanChange, Rewind, Status
from recorder.timeline.checks.standing import standing_tests
from recorder.timeline.entries import Entry, best
from recorder.timeline.file_history import History, if_rewound, outlasts_undo
from recorder.timeline.findings.tally import FindingTally
from recorder.timeline.prices import listed_id
from recorder.timeline.segments import SegmentEffects
from recorder.timeline.shown import as_rewound
from recorder.timeline.turns import Subtotal, summarize_turn


class SessionSums(msgspec.Struct, array_like=True):
    """A session up to some segment. It is stored, so that adding up can go on from there."""

    turns: int = 0
    earlier: TurnSummary | None = None
    """The session's own turns before the current one, as one."""
    current: Subtotal | None = None
    tally: FindingTally = msgspec.field(default_factory=FindingTally)
    commits: dict[str, None] = {}
    plan: Plan | None = None
    closed_items: list[str] = []
    pull_requests: dict[str, None] = {}
    history: History = msgspec.field(default_factory=History)
    subagents: list[str] = []
    lanes: dict[str, None] = {}
    unknown_tools: dict[str, None] = {}

    def add(self, subtotal: Subtotal, effects: SegmentEffects) -> None:
        self.current = self.current + subtotal if self.current else subtotal
        rewind, touches = self.current.rewound, effects.touches
        for step in effects.trail:
            self.tally.add(as_rewound(step, rewind) if rewind else step)
        for change in effects.plan:
            self._follow(change)
        self.commits |= dict.fromkeys(effects.commits)
        self.pull_requests |= dict.fromkeys(effects.pull_requests)
        touches = tuple(filter(outlasts_undo, touches)) if rewind is Rewind.FILES else touches
        for touch in if_rewound(touches) if rewind else touches:
            self.history.add(touch)
        self.subagents += () if rewind is Rewind.FILES else effects.subagents
        self.lanes |= dict.fromkeys(effects.lanes)
        self.unknown_tools |= dict.fromkeys(effects.unknown_tools)

    @property
    def lacks_a_subagent(self) -> bool:
        """Whether a subagent has worked, and neither its own record nor a snapshot shows how."""
        named = set(filter(None, self.subagents))
        unclaimed = [lane for lane in self.lanes if lane.partition("/")[0] not in named]
        missing = named - {lane.partition("/")[0] for lane in self.lanes}
        return len(missing) + self.subagents.count("") > len(unclaimed)

    def end_turn(self) -> TurnSummary | None:
        outline = summarize_turn(self.current) if self.current else None
        self.current = None
        if outline and not outline.inherited:
            self.turns += 1
            own = replace(outline, totals=replace(outline.totals, spent=()))
            self.earlier = _joined(self.earlier, own) if self.earlier else own
        return outline

    def session(
        self,
        facts: Entry,
        *,
        id: str,
        agent: str,
        agent_session_id: str,
        project: Project,
        writes: Sequence[DiskChange],
    ) -> Session | None:
        """Builds the session as if its agent were alive. It is None while nothing has happened.

        Its turns must have been ended. `facts` are the events about the session as a whole, and
        `writes` all that its snapshots found changed.
        """
        if not (whole := self.earlier):
            return None
        presence = _presence(facts, whole.ended_at)
        state, judged = _state(whole, presence.since), self.tally.judge(lambda _: writes)
        title, branch = best(facts, Titled), best(facts, Branched)
        return Session(
            id=id,
            agent=agent,
            agent_session_id=agent_session_id,
            project=project,
            title=title.label if title and title.label else whole.prompt,
            started_at=whole.started_at,
            ended_at=whole.ended_at,
            state=state,
            end=whole.end,
            api_status=whole.api_status,
            turns=self.turns,
            totals=replace(
                whole.totals,
                tests=standing_tests(judged.checks),
                tests_failed=whole.totals.tests_failed
                or Kind.TESTS in self.tally.checks.failing_kinds(),
            ),
            presence=presence,
            asks=("question" if whole.is_question else "permission")
            if state is Status.NEEDS_YOU
            else None,
            checks=judged.checks,
            verdict=judged.verdict,
            findings=tuple(replace(finding, evidence=None) for finding in judged.findings),
            agents_title=title.label if title else "",
            branch=branch.label if branch else "",
            commits=tuple(self.commits),
            gaps=(Reason.SUBAGENT,) if self.lacks_a_subagent else (),
            not_understood=tuple(self.unknown_tools),
            plan=self.plan,
            question=whole.question if state is Status.DONE and not whole.rewound else "",
            limit=None if state.is_open else whole.limit,
            doing=whole.doing if state.is_open else None,
            pull_requests=tuple(self.pull_requests),
            listed_models=tuple(map(listed_id, whole.totals.models)),
        )

    def _follow(self, change: PlanChange) -> None:
        plan, item = change.becomes or self.plan or Plan(), change.completes or change.drops
        done, total = plan.done, plan.total + change.adds
        if item and item not in self.closed_items and done < total:
            self.closed_items.append(item)
            done, total = (done + 1, total) if change.completes else (done, total - 1)
        self.plan = Plan(done, total)


def _joined(earlier: TurnSummary, last: TurnSummary) -> TurnSummary:
    """Two turns as one, which stands as the last does. The first of the best prompts names it."""
    named = earlier if earlier.naming >= last.naming else last
    return replace(
        last,
        started_at=min(earlier.started_at, last.started_at),
        ended_at=max(earlier.ended_at, last.ended_at),
        totals=earlier.totals + last.totals,
        prompt=named.prompt,
        naming=named.naming,
        background_at=max(earlier.background_at or 0, last.background_at or 0) or None,
    )


def _state(whole: TurnSummary, since: float) -> Status:
    if (whole.needs_you_at or -1) >= since:
        return Status.NEEDS_YOU
    if whole.is_open and whole.ended_at >= since:
        return Status.RUNNING
    if whole.end is End.ANSWERED and (whole.background_at or -1) >= since:
        return Status.WAITING
    return whole.end.status


def _presence(facts: Entry, ended_at: float) -> Presence:
    seen, arrived = best(facts, Seen), best(facts, Arrived)
    since = arrived.at if arrived else 0
    left_at = max((fact.at for fact in facts if isinstance(fact, Left)), default=0)
    # Work long after the last hook was done by a process that our hooks do not see.
    hooked = seen and ended_at - seen.at < SILENCE_SECONDS
    return Presence(
        seen_at=max(ended_at, seen.at if seen else 0),
        pid=seen.pid if seen and hooked else None,
        left=left_at >= max(ended_at, since),
        since=since,
        space=seen.space if seen else "",
    )
