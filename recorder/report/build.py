"""Builds a report from an account: templates first, then the redactor, then the limits."""

import dataclasses
import hmac
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from recorder.model import Status, Tests
from recorder.report import contract, fold, story
from recorder.report.account import Account, Deed
from recorder.report.contract import Proof, Report, ReportStep, StepStatus, Task, TestCounts
from recorder.report.edits import Edits, added_outputs, nameless, typed
from recorder.report.headline import headline
from recorder.report.redact import Redactor
from recorder.report.titles import Slot, step_detail, step_title
from recorder.report.units import cut

REF_PREFIX = "stepreel-"

_STATUS: dict[Status, StepStatus] = {
    Status.DONE: "passed",
    Status.FAILED: "failed",
    Status.STOPPED: "skipped",
}
_LETTERS = str.maketrans("0123456789", "ghijkmnpqr")
_UNSIGNED = "0" * 26
_SPARE_BYTES = 256
"""Room for the ref, and for whatever a destination puts in place of our ids."""


@dataclass(frozen=True)
class Draft:
    """A report that still needs `signed`."""

    report: Report
    withheld: Counter[str]

    @property
    def withheld_line(self) -> str:
        kinds = [f"{kind} ({number})" for kind, number in sorted(self.withheld.items())]
        return (
            f"Withheld: {', '.join(kinds)}." if kinds else "The redactor found nothing to withhold."
        )


def slot_for(redactor: Redactor, edits: Edits) -> Slot:
    return lambda name: "" if edits.strict or name in edits.without_files else redactor.redact(name)


def build(account: Account, redactor: Redactor, edits: Edits) -> Draft:
    slot = slot_for(redactor, edits)
    asked, withheld = headline("" if edits.strict else account.opening, account.project, redactor)
    if edits.strict:
        edits = edits.without_words()
    shown = [deed for deed in account.deeds if deed.key not in edits.without_steps]
    deeds = (nameless(d) if d.key in edits.without_steps else d for d in account.deeds)
    account = dataclasses.replace(account, deeds=tuple(deeds))
    place = "" if asked or account.project.is_home else slot(account.project.name)
    outcome, because = story.ending(account)
    totals = account.totals
    models = dict.fromkeys(map(redactor.redact, totals.models[: contract.MAX_MODELS]))
    title, summary, closing = (
        typed(words, redactor, withheld) for words in (edits.title, edits.summary, edits.closing)
    )
    # A new title is often meant to replace the first words, so the summary drops them too.
    summary = summary or story.summary(account, "" if edits.title.strip() else asked, slot)
    summary += f" In the agent's words: “{closing}”" if closing else ""
    composed = f"{account.agent} session{f' in {place}' if place else ''}"
    title = title or ("" if edits.title.strip() else asked) or composed
    added = list(added_outputs(edits, redactor, withheld))
    report = Report(
        id=f"rps_{_UNSIGNED}",
        owner=f"usr_{_UNSIGNED}",
        source="node",
        task=Task(cut(title, contract.TITLE_UNITS), REF_PREFIX),
        started_at=_moment(account.started_at),
        ended_at=_moment(account.ended_at),
        worked_seconds=round(totals.worked_seconds),
        outcome=outcome,
        stopped_because=because or UNSET,
        summary=cut(summary, contract.SUMMARY_UNITS),
        timeline=[],
        outputs=story.outputs(account.deeds, slot, added),
        proof=Proof(_counts(_last_counts(account.deeds)), [], None),
        cost_usd=totals.cost_usd,
        models=[cut(model, contract.STEP_TITLE_UNITS) for model in models if model],
        highlights=story.highlights(account),
        stream=None,
        visibility="unlisted",
    )
    room = contract.MAX_BYTES - _SPARE_BYTES - len(msgspec.json.encode(report))
    report = replace(report, timeline=_timeline(shown, slot, room))
    return Draft(contract.recast(report, Report), withheld + redactor.withheld)


def signed(report: Report, *, salt: bytes, session: str, generation: int, owner: str) -> Report:
    """The report with its ref and local ids. The same content and generation give the same ref."""
    content = replace(
        report, id="", owner="", visibility="private", task=replace(report.task, ref="")
    )
    digest = hmac.digest(salt, msgspec.json.encode([session, generation, content]), "sha256")
    # Letters only: OpenVibe's redactor blanks runs of digits, which would merge two refs.
    ref = REF_PREFIX + digest[:16].hex().translate(_LETTERS)
    id = contract.make_id("rps", report.ended_at.timestamp(), digest[16:])
    return replace(report, id=id, owner=owner, task=replace(report.task, ref=ref))


def _timeline(deeds: Sequence[Deed], slot: Slot, room: int) -> list[ReportStep]:
    """OpenVibe keeps only the first 200 steps, which would hide how the session ended."""
    ranking = fold.by_weight(deeds)
    limit = contract.MAX_STEPS
    while True:
        steps = [_step(stretch, slot) for stretch in fold.stretches(deeds, ranking, limit)]
        size = len(msgspec.json.encode(steps))
        if size <= room or limit <= 1:
            return steps
        limit = min(len(steps) - 1, max(len(steps) * room // size, len(steps) // 2))


def _step(stretch: Sequence[Deed], slot: Slot) -> ReportStep:
    first = stretch[0]
    if len(stretch) > 1:
        # A stretch takes the state of most of its steps; its detail counts the others.
        status = Counter(deed.status for deed in stretch).most_common(1)[0][0]
        title, detail = fold.folded_title(stretch), fold.folded_detail(stretch)
        return ReportStep(_moment(first.at), title, _STATUS.get(status, "started"), detail)
    return report_step(first, slot)


def report_step(deed: Deed, slot: Slot) -> ReportStep:
    return ReportStep(
        at=_moment(deed.at),
        title=cut(step_title(deed.action, slot), contract.STEP_TITLE_UNITS),
        status=_STATUS.get(deed.status, "started"),
        detail=step_detail(deed),
        tests=_counts(deed.action.tests),
    )


def _last_counts(deeds: Sequence[Deed]) -> Tests | None:
    return next((deed.action.tests for deed in reversed(deeds) if deed.action.ran_tests), None)


def _counts(tests: Tests | None) -> TestCounts | None:
    return TestCounts(tests.passed, tests.failed) if tests else None


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)
