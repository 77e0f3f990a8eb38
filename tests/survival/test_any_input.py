"""Each reader on its own real records, changed at random. None may raise or run away."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recorder.app.reports import ReportBuilder
from recorder.index.search import search
from recorder.index.update import update_index
from recorder.model.checks import Kind
from recorder.model.steps import Verb
from recorder.model.text import one_line, printable
from recorder.report.contract import Report
from recorder.report.edits import Edits
from recorder.report.redact.harvest import secrets_in
from recorder.report.render import as_json
from recorder.system.decoding import decode
from recorder.timeline.checks.counts import read_counts
from recorder.timeline.checks.signs import OutputSigns
from recorder.timeline.commands import name_command
from recorder.vault.labels import Chunk, HookLabel
from tests.support.samples import NAMES, Sample

SAMPLES = [
    name if name.endswith("basic") else pytest.param(name, marks=pytest.mark.slow)
    for name in NAMES
    if "compressed" not in name
]
ODD = [
    None,
    True,
    -1,
    2**70,
    1e308,
    "",
    "x",
    "\ud800\x00",
    "0001-01-01T00:00:00Z",
    [],
    [[]],
    {},
    [{}],
]
STEPS = [
    {
        "at": "2026-11-01T10:00:00Z",
        "title": "Test",
        "status": "failed",
        "tests": {"passed": 1, "failed": 1},
    },
    {"step_id": "a", "mode": "code", "product": "p", "title": "Build", "status": "running"},
]


def spots(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from spots(value[key])


def changed(line, random):
    if random.random() < 0.6:
        return line
    value = json.loads(line)
    holder, key = random.choice(list(spots(value)))
    if random.random() < 0.2:
        del holder[key]
    else:
        holder[key] = random.choice(ODD)
    return json.dumps(value).encode()


def record(machine, name):
    if name == "harness":
        machine.run("record", "--session", "x", stdin=json.dumps(STEPS[0]))
        return
    machine.copy_in(Sample(name).home)
    machine.sync()
    Sample(name).spool(machine)
    machine.sync()


@pytest.mark.parametrize("name", [*SAMPLES, "harness"])
def test_no_change_to_a_record_makes_its_reader_or_the_report_fail(machine, name):
    record(machine, name)
    numbers = iter(range(10**6))

    @settings(max_examples=25)
    @given(st.randoms(use_true_random=True))
    def check(random):
        copy = archive.recording(f"copy{next(numbers)}")
        copy.identify(original.identity)
        for label, stored in original.records():
            if isinstance(label, HookLabel):
                copy.add_hooks([(label, changed(stored.data, random))])
            elif isinstance(label, Chunk) and label.file.endswith((".jsonl", ".json")):
                lines = [stored.data] if label.file.endswith(".json") else stored.data.splitlines()
                lines += [json.dumps(step).encode() for step in STEPS * 4 if name == "harness"]
                list(copy.add_lines(label.file, [("", changed(line, random)) for line in lines]))
        update_index(archive.index, {}, copy, lambda: False)
        if archive.index.session(copy.id):
            report = ReportBuilder(archive, copy.id).draft(Edits()).report
            assert decode(as_json(report), Report, strict=True) == report

    with machine.archive() as archive:
        original = archive.recording(machine.sessions()[0].id)
        check()
        assert len(archive.index.sessions()) > 10


@pytest.mark.parametrize(
    "piece",
    [" ", "\n", "=", "1", "1 passed, ", "a", "a=", "(", '"', "\x1b[", "\x1b]", "ok ", "-", "a:/"],
)
def test_no_pattern_runs_away_on_a_long_repeat(piece):
    """A pattern that takes quadratic time would take hours. pytest's timeout ends that."""
    text = piece * (400_000 // len(piece)) + "!"
    assert read_counts(text).tests is None
    assert not OutputSigns(text).passed(Kind.PUSH)
    assert name_command(text).action.verb is Verb.RUN
    assert len(one_line(text)) <= 300
    assert "\x1b" not in printable(text)
    assert secrets_in(f"{text}\nexport GATEWAY=walrus") == {"walrus"}


def test_any_characters_are_a_valid_query(machine):
    record(machine, "claude-code/b-parallel-subagent")

    @given(st.text() | st.text('"*():^-+ \\aNEARO\x00\udc80'))
    def check(query):
        for hit in search(archive.index, query, each=1):
            assert hit.session_id == machine.sessions()[0].id

    with machine.archive() as archive:
        assert len(list(search(archive.index, '"cart" ', each=1))) == 1
        check()
