"""Builds a report from an account: our own words, names that are allowed, then the limits."""

import dataclasses
import hmac
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from recorder.model.checks import DELIVERY, Check, Standing
from recorder.model.sessions import Net
from recorder.model.steps import Lines
from recorder.report import contract, facts, headings, story
from recorder.report.contract import Proof, Report, Task, cut
from recorder.report.edits import Edits, added_outputs, nameless, typed
from recorder.report.input import ReportInput
from recorder.report.names import Names
from recorder.report.outputs import outputs
from recorder.report.redact import Redactor
from recorder.report.timeline import Row, counts, moment, timeline

REF_PREFIX = "stepreel-"

_LETTERS = str.maketrans("0123456789", "ghijkmnpqr")
_UNSIGNED = "0" * 26
_SPARE_BYTES = 512
"""Room for the ref and the landmarks, and for whatever a destination puts in place of our ids."""
_UNLISTED_MODEL = "custom model"


@dataclass(frozen=True)
class Draft:
    """A report that still needs `signed`."""

    report: Report
    withheld: Counter[str]
    names: dict[str, list[str]]
    """It lists, by kind, the names that only an open project's report has."""

    @property
    def withheld_line(self) -> str:
        kinds = [f"{kind} ({number})" for kind, number in sorted(self.withheld.items())]
        return f"Withheld: {', '.join(kinds)}." if kinds else "Nothing had to be withheld."


def names_for(session: ReportInput, redactor: Redactor, edits: Edits, *, is_open: bool) -> Names:
    listed = {path for use in session.uses for path in use.action.paths}
    nets = session.net, *(chapter.net for chapter in session.chapters)
    unlisted = {path for net in nets for path in net} - listed
    return Names(redactor, edits, unlisted, is_open=is_open)


def build(
    session: ReportInput, redactor: Redactor, edits: Edits, *, is_open: bool = False
) -> Draft:
    """`is_open`: the person has said that this project's names are public."""
    names, withheld = names_for(session, redactor, edits, is_open=is_open), Counter[str]()
    if edits.strict:
        edits = edits.without_words()
    out, shown, told = edits.without_steps, [], []
    for chapter in session.chapters:
        uses = tuple(use for use in chapter.uses if use.key not in out)
        shown.append(dataclasses.replace(chapter, uses=uses))
        uses = tuple(nameless(use) if use.key in out else use for use in chapter.uses)
        told.append(dataclasses.replace(chapter, uses=uses))
    session = dataclasses.replace(session, chapters=tuple(told))
    outcome, because = story.ending(session)
    totals = session.totals
    models = dict.fromkeys(
        id if id and redactor.redact(id) == id else _UNLISTED_MODEL for id in session.models
    )
    title, summary, closing = (
        typed(words, redactor, withheld) for words in (edits.title, edits.summary, edits.closing)
    )
    summary = summary or story.summary(session, names.branch(session))
    summary += f" In the agent's words: “{closing}”" if closing else ""
    added = list(added_outputs(edits, redactor, withheld))
    report = Report(
        id=f"rps_{_UNSIGNED}",
        owner=f"usr_{_UNSIGNED}",
        source="node",
        task=Task(cut(title or headings.title(session, names), contract.TITLE_UNITS), REF_PREFIX),
        started_at=moment(session.started_at),
        ended_at=moment(session.ended_at),
        worked_seconds=round(totals.worked_seconds),
        outcome=outcome,
        stopped_because=because or UNSET,
        summary=cut(summary, contract.SUMMARY_UNITS),
        timeline=[],
        outputs=outputs(session.uses, session.net, names, added),
        proof=Proof(
            tests=counts(totals.tests), screenshots=[], review=facts.write(_facts(session, out, []))
        ),
        cost_usd=totals.cost_usd,
        models=[cut(model, contract.STEP_TITLE_UNITS) for model in models][: contract.MAX_MODELS],
        highlights=story.highlights(session),
        stream=None,
        visibility="unlisted",
    )
    room = contract.MAX_BYTES - _SPARE_BYTES - len(msgspec.json.encode(report))
    rows = timeline(shown, names, room)
    proof = replace(report.proof, review=facts.write(_facts(session, out, rows)))
    report = replace(report, timeline=[row.step for row in rows], proof=proof)
    given = {kind: list(own) for kind, own in names.given.items()}
    return Draft(
        report=contract.recast(report, Report), withheld=withheld + redactor.withheld, names=given
    )


def _facts(session: ReportInput, left_out: Container[str], rows: list[Row]) -> facts.Facts:
    def state_of(check: Check) -> facts.State:
        if check.standing is Standing.STALE:
            changed: facts.State = "maybe stale" if check.is_unsure else "stale"
            return changed if check.changed_since else "cut off"
        return "failing" if check.standing is Standing.FAILING else "passing"

    unnamed = {*DELIVERY, *(k for use in session.uses if use.key in left_out for k in use.passed)}
    checks = [
        facts.CheckFact(c.kind, "" if c.kind in unnamed else c.tool, state_of(c), c.tests)
        for c in session.checks
        if c.kind not in DELIVERY or c.standing is Standing.FAILING
    ]
    checks.sort(key=lambda check: facts.STATES.index(check.state))
    size = Lines.total([file.lines for file in session.net.values()])
    changes = Net(
        files=len(session.net), added=size.added, removed=size.removed, partial=session.is_partial
    )
    placed = [(place, use) for place, row in enumerate(rows) for use in row.uses]
    places: dict[facts.Landmark, list[int]] = {
        "first failure": [place for place, use in placed if use.is_first_failure],
        "last failure": [place for place, use in placed if use.failed],
        "turned green": [place for place, use in placed if use.clears_first_failure],
    }
    landmarks = {name: at[-1] for name, at in places.items() if at}
    return facts.Facts(tuple(checks), changes, landmarks, session.findings)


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
