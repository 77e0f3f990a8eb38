"""How the checks stand, and what else a page must not guess, in `proof.review`.

No edit touches that field. Only this module writes and reads its form, which hosts store:

    stepreel 1 | tests (pytest) failing, 2 passed, 1 failed | lint (ruff) stale
    | at least 4 files changed, +26 -11 lines | first failure at step 3 | turned green at step 9
    | finding tests_weakened (skipped) 1

It is one line, with no colon and no long number, since hosts' redactors would change those.
"""

import re
from typing import Literal, NamedTuple, get_args

from recorder.model.checks import Kind, Tests
from recorder.model.finding_words import WORDS
from recorder.model.findings import Finding, FindingKind
from recorder.model.sessions import Net
from recorder.report.contract import Review

State = Literal["failing", "stale", "maybe stale", "cut off", "passing"]
"""The worst first. `cut off` passed, and then the recording ended before the session did."""
Landmark = Literal["first failure", "last failure", "turned green"]

STATES: tuple[State, ...] = get_args(State)
LANDMARKS: tuple[Landmark, ...] = get_args(Landmark)

_FORM = "stepreel 1"
_BETWEEN = " | "
_MAX_CHECKS = 16
_MAX_FINDINGS = 16
_NUMBER = r"(\d{1,10})"
_CHECK = re.compile(
    rf"({'|'.join(Kind)})(?: \(([^()|]{{1,40}})\))? ({'|'.join(STATES)})"
    rf"(?:, {_NUMBER} passed, {_NUMBER} failed(?:, {_NUMBER} skipped)?)?"
)
_CHANGES = re.compile(rf"(at least )?{_NUMBER} files? changed, \+{_NUMBER} -{_NUMBER} lines")
_LANDMARK = re.compile(rf"({'|'.join(LANDMARKS)}) at step {_NUMBER}")
_FINDING = re.compile(rf"finding ({'|'.join(FindingKind)})(?: \(([a-z ]+)\))? {_NUMBER}")


class CheckFact(NamedTuple):
    kind: Kind
    tool: str
    state: State
    tests: Tests | None = None


class Facts(NamedTuple):
    checks: tuple[CheckFact, ...]
    """The worst first, so that a limit never drops a failure."""
    changes: Net
    landmarks: dict[Landmark, int]
    """Places in the timeline, from zero."""
    findings: tuple[Finding, ...] = ()


def write(facts: Facts) -> Review:
    parts = [_FORM]
    for kind, tool, state, tests in facts.checks[:_MAX_CHECKS]:
        counts = f", {tests.passed} passed, {tests.failed} failed" if tests else ""
        counts += f", {tests.skipped} skipped" if tests and tests.skipped else ""
        parts.append(f"{kind}{f' ({tool})' if tool else ''} {state}{counts}")
    net = facts.changes
    files = f"{'at least ' if net.partial else ''}{net.files} file{'' if net.files == 1 else 's'}"
    parts.append(f"{files} changed, +{net.added} -{net.removed} lines")
    parts += [f"{name} at step {place + 1}" for name, place in facts.landmarks.items()]
    for one in facts.findings[:_MAX_FINDINGS]:
        parts.append(f"finding {one.kind}{f' ({one.what})' if one.what else ''} {one.number}")
    verdict = f"checks {facts.checks[0].state}" if facts.checks else "no checks"
    return Review(verdict, _BETWEEN.join(parts))


def read(review: Review | None) -> Facts | None:
    """None unless all of it is understood, since the part that is not could be a failure."""
    form, *parts = ((review and review.notes) or "").split(_BETWEEN)
    checks, changes, landmarks = [], None, dict[Landmark, int]()
    findings = []
    for part in parts:
        if found := _CHECK.fullmatch(part):
            tests = Tests(int(found[4]), int(found[5]), int(found[6] or 0)) if found[4] else None
            state = next(state for state in STATES if state == found[3])
            checks.append(
                CheckFact(kind=Kind(found[1]), tool=found[2] or "", state=state, tests=tests)
            )
        elif found := _CHANGES.fullmatch(part):
            changes = Net(
                files=int(found[2]),
                added=int(found[3]),
                removed=int(found[4]),
                partial=bool(found[1]),
            )
        elif found := _LANDMARK.fullmatch(part):
            landmarks[next(name for name in LANDMARKS if name == found[1])] = int(found[2]) - 1
        elif (found := _FINDING.fullmatch(part)) and (found[2] or "") in WORDS[
            FindingKind(found[1])
        ]:
            findings.append(Finding(FindingKind(found[1]), found[2] or "", int(found[3])))
        else:
            return None
    return (
        Facts(checks=tuple(checks), changes=changes, landmarks=landmarks, findings=tuple(findings))
        if form == _FORM and changes
        else None
    )
