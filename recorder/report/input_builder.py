"""Turns a session's private steps into the input that a report is built from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from recorder.model.checks import Check, Kind, Run, Standing
from recorder.model.finding_words import as_public
from recorder.model.prompts import is_assent, is_request
from recorder.model.sessions import Session, Turn
from recorder.model.steps import Status, Step, Verb
from recorder.report.input import Chapter, NetLines, ReportInput, ToolUse
from recorder.report.work import asked_for
from recorder.timeline.checks.standing import CheckTally
from recorder.timeline.file_history import changed_files

NetOf = Callable[[Sequence[Step]], NetLines]
"""Gives the net change of some of the session's steps."""


def build_input(
    session: Session,
    turns: Sequence[Turn],
    steps: list[Step],
    *,
    agent: str,
    answer: str,
    net_of: NetOf,
    may_lack_files: bool,
    is_inexact: bool,
) -> ReportInput:
    """`steps` are those of the turns as they are shown, and `answer` is the agent's last word."""
    own = [step for step in steps if not step.lane]
    last = own[-1].action if own else None
    asked = bool(
        last and last.verb in (Verb.ASK, Verb.PROPOSE) and own[-1].status is not Status.DONE
    )
    return ReportInput(
        agent=agent,
        project=session.project,
        started_at=session.started_at,
        ended_at=session.ended_at,
        state=session.state,
        end=session.end,
        api_status=session.api_status,
        api_errors=sum(s.kind == "ending" and s.status is Status.FAILED for s in steps),
        totals=session.totals,
        chapters=tuple(_chapters(session, turns, {step.key: step for step in steps}, net_of)),
        checks=session.checks,
        verdict=session.verdict,
        findings=tuple(dict.fromkeys(map(as_public, session.findings))),
        name=session.title if any(s.action and s.action.verb is Verb.STEP for s in steps) else "",
        ended_on_question=asked or answer.rstrip(" \n*_`\"')”").endswith(("?", "？")),
        open_plan_items=session.plan.total - session.plan.done if session.plan else 0,
        net=net_of(steps),
        may_lack_files=may_lack_files or bool(session.stop),
        is_inexact=is_inexact,
        branch=session.branch,
        models=session.listed_models,
        is_cut_off=bool(session.stop),
    )


def _chapters(
    session: Session, turns: Sequence[Turn], shown: dict[str, Step], net_of: NetOf
) -> Iterator[Chapter]:
    tally, requests, first = CheckTally(), _requests(turns), _FirstFailure()
    for request in requests:
        steps = [shown[step.key] for turn in request for step in turn.steps]
        uses = tuple(use for step in steps if (use := _tool_use(step, tally, first)))
        ran = {(run.kind, run.tool) for step in steps for run in step.runs if not run.implied}
        standing = [judged.check for judged in tally.judged()]
        if request is requests[-1]:  # Only the session knows what others changed.
            standing = list(session.checks)
        totals = [turn.outline.totals for turn in request]
        chapter = Chapter(
            at=request[0].outline.started_at,
            uses=uses,
            asked=asked_for(" ".join(turn.outline.prompt for turn in request).strip()),
            worked_seconds=sum(part.worked_seconds for part in totals),
            cost_usd=None if any(t.unpriced for t in totals) else sum(t.priced_usd for t in totals),
            checks=tuple(check for check in standing if (check.kind, check.tool) in ran),
            status=request[-1].outline.end.status,
            rewound=bool(request[0].outline.rewound),
            net=net_of(steps),
        )
        if request is requests[-1]:  # What is left failing belongs to the end, too.
            left: list[Check] = [c for c in session.checks if c.standing is Standing.FAILING]
            checks = tuple(dict.fromkeys([*chapter.checks, *left]))
            status = session.end.status if session.state is Status.WAITING else session.state
            chapter = replace(chapter, checks=checks, status=status)
        yield chapter


def _requests(turns: Sequence[Turn]) -> list[list[Turn]]:
    """A turn that the agent began itself, or that only says to go on, belongs to the one before."""
    requests: list[list[Turn]] = []
    for turn in turns:
        if turn.outline.inherited:
            continue
        only_greeted = len(requests) == 1 and not any(map(_is_substantial, requests[0]))
        goes_on = requests and (only_greeted or is_assent(turn.outline.prompt))
        if not goes_on or turn.outline.rewound != requests[-1][-1].outline.rewound:
            requests.append([])
        requests[-1].append(turn)
    return requests


def _is_substantial(turn: Turn) -> bool:
    return bool(turn.outline.totals.tool_calls) or is_request(turn.outline.prompt)


class _FirstFailure:
    """Follows the first check that failed, until a run clears it."""

    def __init__(self) -> None:
        self.has_come = False
        self._check: tuple[Kind, str] | None = None

    def is_cleared_by(self, runs: Sequence[Run], tally: CheckTally) -> bool:
        """The tally has taken the runs in."""
        failed = [(run.kind, run.tool) for run in runs if not run.passed]
        if failed and not self.has_come:
            self.has_come, self._check = True, failed[0]
        if not (self._check and runs):
            return False
        red = tally.failing()
        if self._check not in red:  # A run that took its place may call the tool otherwise.
            kind = self._check[0]
            self._check = next((one for one in failed if one[0] is kind and one in red), None)
        return not self._check


def _tool_use(step: Step, tally: CheckTally, first: _FirstFailure) -> ToolUse | None:
    if not step.action:
        return None
    red, given = tally.failing_kinds(), tally.add(step)
    runs = [run for run in given if not run.implied]
    had_come, clears = first.has_come, first.is_cleared_by(given, tally)
    return ToolUse(
        at=step.at,
        status=step.status,
        action=step.action,
        key=step.key,
        changed_files=changed_files(step),
        passed=tuple(dict.fromkeys(run.kind for run in runs if run.passed)),
        failed=tuple(dict.fromkeys(run.kind for run in runs if not run.passed)),
        turned_green=tuple(sorted(red - tally.failing_kinds())) if red else (),
        failed_tools=tuple(dict.fromkeys(run.tool for run in runs if not run.passed)),
        is_first_failure=first.has_come and not had_come,
        clears_first_failure=clears and had_come,
        subjects=step.subjects,
    )
