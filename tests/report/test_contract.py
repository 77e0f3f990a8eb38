import json
import re

import jsonschema_rs
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recorder.model import checks
from recorder.model.sessions import Project
from recorder.model.steps import Action, End, Lines, Status, Verb
from recorder.model.totals import Totals, Usage
from recorder.report.build import build, signed
from recorder.report.contract import (
    MAX_BYTES,
    Report,
    WriteRequest,
    cut,
    cut_start,
    new_id,
    recast,
    units,
)
from recorder.report.edits import Edits
from recorder.report.input import Chapter, NetFile, ReportInput, ToolUse
from recorder.report.page import as_html
from recorder.report.redact import Redactor
from recorder.report.render import as_markdown
from recorder.report.work import changed_paths
from tests.support.needs import shared

FORMS = {"session": Report, "session-write-request": WriteRequest}
DONE, FAILED = Status.DONE, Status.FAILED


def validator(name):
    schema = json.loads(shared(f"contracts/schemas/report/{name}.v1.json").read_text())
    return jsonschema_rs.validator_for(schema, validate_formats=True)


def accepts(form, document):
    try:
        return bool(msgspec.json.decode(json.dumps(document), type=form))
    except msgspec.ValidationError:
        return False


@pytest.mark.parametrize("name", FORMS)
def test_our_types_take_the_fixtures_as_labelled(name):
    fixtures = sorted(shared(f"contracts/fixtures/report.{name}").glob("*/*.json"))
    assert {fixture.parent.name for fixture in fixtures} == {"valid", "invalid"}
    for fixture in fixtures:
        assert accepts(FORMS[name], json.loads(fixture.read_text())) == (
            fixture.parent.name == "valid"
        )


def mutations(value):
    """The value with one thing wrong, or at least different."""
    yield from (None, "", "x" * 121, "x" * 201, "x" * 601, -1, 1.5, True, [], {})
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for key, inner in value.items():
            yield {name: other for name, other in value.items() if name != key}
            yield from (value | {key: changed} for changed in mutations(inner))
    elif isinstance(value, list) and value:
        yield value * 6
        yield from ([changed] for changed in mutations(value[0]))


@pytest.mark.parametrize("name", FORMS)
def test_our_types_and_the_schema_agree_on_every_small_change(name):
    valid = next(shared(f"contracts/fixtures/report.{name}/valid").iterdir())
    schema = validator(name)
    for document in mutations(json.loads(valid.read_text())):
        assert accepts(FORMS[name], document) == schema.is_valid(document), document


def account(uses, requests=1, **changes):
    fields = {
        "agent": "Claude Code",
        "project": Project("/work/shop", "shop", "/work/shop"),
        "started_at": 1e9,
        "ended_at": 2e9,
        "state": DONE,
        "end": End.ANSWERED,
        "api_status": None,
        "api_errors": 0,
        "totals": Totals(),
    }
    size = -(-len(uses) // requests)
    parts = (tuple(uses[number * size :][:size]) for number in range(requests))
    chapters = tuple(Chapter(1e9, part, net=net_of(part)) for part in parts)
    return ReportInput(chapters=chapters, net=net_of(uses), **fields | changes)


def net_of(uses):
    return {path: NetFile(path, Lines(2, 1), True) for path in changed_paths(uses)}


def check_limits(report):
    report = signed(report, salt=b"", session="s", generation=0, owner=new_id("usr"))
    request = msgspec.json.encode(recast(report, WriteRequest))
    validator("session").validate(msgspec.to_builtins(report))
    validator("session-write-request").validate(json.loads(request))
    assert len(msgspec.json.encode(report)) <= MAX_BYTES
    assert b"\\u0000" not in request
    assert len(report.timeline) <= 200
    assert len(report.outputs) <= 50
    assert len(report.models) <= 20
    assert units(report.summary) <= 600
    assert all(units(step.title) <= 120 for step in report.timeline)
    assert all(units(item.title) <= 200 for item in [report.task, *report.outputs])
    assert as_html(report).count("<script") == 0
    assert as_markdown(report).startswith("### ")


texts = st.text(st.characters(), max_size=30) | st.sampled_from(["", " ", "😀" * 300, "名/" * 200])
numbers = st.integers(0, 10**9)
actions = st.builds(
    Action,
    verb=st.sampled_from(Verb),
    program=st.sampled_from(["", "git", "pytest"]),
    paths=st.lists(texts.map("a{}.py".format), max_size=3).map(tuple),
    tool=texts,
    also=st.lists(st.sampled_from(Verb), max_size=2).map(tuple),
    ran_tests=st.booleans(),
    tests=st.none() | st.builds(checks.Tests, numbers, numbers),
    exit_code=st.none() | st.integers(-1, 255),
    lines=st.none() | st.builds(Lines, numbers, numbers),
    links=st.lists(numbers.map("https://git.example.com/a/b/pull/{}".format), max_size=2).map(
        tuple
    ),
    stopped=st.none() | st.sampled_from(End),
)
kinds = st.lists(st.sampled_from(checks.Kind), max_size=2).map(tuple)
uses = st.builds(
    ToolUse,
    st.floats(1, 3e10),
    st.sampled_from(Status),
    actions,
    changed_files=st.booleans(),
    passed=kinds,
    failed=kinds,
    turned_green=kinds,
)


@settings(max_examples=120)
@given(
    uses=st.lists(uses, max_size=12),
    repeats=st.sampled_from([1, 1, 40]),
    requests=st.sampled_from([1, 3, 300]),
    is_open=st.booleans(),
    title=texts,
    name=texts,
    models=st.lists(texts, max_size=25),
    state=st.sampled_from(Status),
    end=st.sampled_from([end for end in End if end != "unrecorded"]),  # Only a step's.
    strict=st.booleans(),
)
def test_any_session_gives_a_valid_report_within_the_limits(
    scanner, uses, repeats, requests, is_open, title, name, models, state, end, strict
):
    totals = Totals(usage=tuple((name, Usage()) for name in models))
    project = Project("/p", name, "/p")
    story = account(
        uses * repeats,
        requests,
        name=name,
        project=project,
        state=state,
        end=end,
        totals=totals,
        branch=name,
        models=tuple(models),
    )
    report = build(story, Redactor(scanner), Edits(title, strict=strict), is_open=is_open).report
    check_limits(report)
    assert bool(report.stopped_because) == (report.outcome != "done")


@pytest.mark.slow
@pytest.mark.parametrize("word", ["file", "文件", "👩‍👩‍👧"])
def test_fifty_thousand_steps_fold_and_keep_the_first_failure_the_last_run_and_the_end(
    scanner, word
):
    verbs = [Verb.READ] * 9 + [Verb.EDIT]
    many = [
        ToolUse(
            1e9 + n,
            DONE,
            Action(verbs[n % 10], paths=(f"{word * 80}/{n}.py",)),
            "",
            n % 10 == 9,
        )
        for n in range(50_000)
    ]
    many[777] = ToolUse(1e9 + 777, FAILED, Action(Verb.SEARCH))
    for n in range(1000, 40_000, 50):
        run = Action(Verb.TEST, "pytest", ran_tests=True, tests=checks.Tests(n, 0))
        many[n] = ToolUse(1e9 + n, DONE, run, passed=(checks.Kind.TESTS,))
    many[-1] = ToolUse(1e9 + 49_999, FAILED, Action(Verb.LIST))
    report = build(account(many), Redactor(scanner), Edits(), is_open=True).report
    check_limits(report)
    shown = {step.at.timestamp() - 1e9: step for step in report.timeline}
    assert (shown[777].title, shown[777].status) == ("Search the code", "failed")
    assert shown[39_950].tests.passed == 39_950
    assert report.timeline[-1].title == "List files"
    assert "50,000 steps" in report.summary
    assert "4,999 files" in report.summary


def test_more_requests_than_rows_share_headings_and_keep_the_first_failure(scanner):
    edit = ToolUse(1e9, DONE, Action(Verb.EDIT, paths=("a.py",)), changed_files=True)
    red = ToolUse(1e9, FAILED, Action(Verb.TEST, "pytest"), failed=(checks.Kind.TESTS,))
    uses = [edit] * 701 + [red] + [edit] * 298
    report = build(account(uses, 500), Redactor(scanner), Edits()).report
    check_limits(report)
    spans = [re.match(r"Requests? (\d+)(?: to (\d+))? of 500", s.title) for s in report.timeline]
    numbers = [n for s in spans if s for n in range(int(s[1]), int(s[2] or s[1]) + 1)]
    assert numbers == list(range(1, 501))
    assert [step.title for step in report.timeline if step.status == "failed"] == ["Run pytest"]


@pytest.mark.parametrize("character", ["😀", "👩‍👩‍👧", "🇩🇪", "👍🏽", "e\u0301"])
def test_text_is_cut_at_a_whole_character(character):
    for limit in range(12, 24):
        for shortened in (cut(character * 30, limit), cut_start(character * 30, limit)):
            assert shortened.replace(character, "") == "…"
            assert limit - units(character) < units(shortened) <= limit
