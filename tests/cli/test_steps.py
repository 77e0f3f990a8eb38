import json

import jsonschema_rs
import pytest

from tests.support import needs
from tests.support.claude import Transcript, red_to_green

CONTRACTS = {"stream-step": "live.agent-stream-step", "agent-step": "common.agent-step"}


def lines(*steps):
    return "".join(json.dumps(step) + "\n" for step in steps)


def stream(title, status, second, **more):
    return {"at": f"2026-11-02T09:00:{second:02}Z", "title": title, "status": status} | more


def record(machine, text, **options):
    return machine.run("record", "--session", "nightly", stdin=text, **options)


def test_every_fixture_of_both_contracts_is_accepted_or_rejected_as_labelled(machine):
    folders = [needs.shared(f"contracts/fixtures/{name}") for name in CONTRACTS.values()]
    fixtures = sorted(file for folder in folders for file in folder.glob("*/*.json"))
    done = record(machine, lines(*(json.loads(file.read_text()) for file in fixtures)), ok=False)
    rejected = [f"Line {n}:" in done.stderr for n in range(1, len(fixtures) + 1)]
    assert rejected == [file.parent.name == "invalid" for file in fixtures]
    assert len(set(rejected)) == 2


def test_a_step_that_is_sent_again_is_updated_whatever_its_offset(machine):
    record(machine, lines(stream("Build", "started", 1), stream("Test", "started", 2)))
    tests = {"passed": 4, "failed": 1}
    later = {"at": "2026-11-02T14:30:09+05:30"}
    record(machine, lines(stream("Build", "passed", 5), stream("Test", "passed", 0) | later))
    record(machine, lines(stream("Test", "failed", 20, tests=tests)))
    assert [(s.label, s.status, s.seconds) for s in machine.tools("nightly")] == [
        ("Build", "done", 4),
        ("Test", "done", 7),
        ("Test", "failed", None),
    ]
    report = machine.json("report", "nightly")
    assert (report["outcome"], report["proof"]["tests"]) == ("failed", tests)


def test_a_step_id_names_one_step(machine):
    step = {"step_id": "a", "mode": "code", "product": "ci", "started_at": "2026-11-02T09:00:00Z"}
    states = [("Plan", "running"), ("Plan it", "needs_you"), ("Plan it", "done")]
    record(machine, lines(*(step | {"title": t, "status": s} for t, s in states)))
    assert [(s.label, s.status) for s in machine.tools("nightly")] == [("Plan it", "done")]


def test_a_bad_line_is_named_by_number_and_field_and_the_good_ones_are_kept(machine):
    text = lines(stream("One", "passed", 1), stream("Two", "fine", 2)) + "{oops\n\n"
    done = record(machine, text + lines(stream("Three", "passed", 3)), ok=False)
    first, second, _ = done.stderr.splitlines()
    assert first.startswith("Line 2:")
    assert "status" in first
    assert second.startswith("Line 3:")
    assert [step.label for step in machine.tools("nightly")] == ["One", "Three"]


def test_a_harness_title_needs_open_names_and_its_detail_never_leaves(machine):
    titles = "Mail ann@example.com", "Mail Zorblax", "Mail the team"
    record(
        machine, lines(*(stream(t, "failed", n, detail="private") for n, t in enumerate(titles)))
    )
    for names, shown in ([], ["Take a step"] * 3), (["--names"], ["Mail [redacted]", *titles[1:]]):
        report, tail = (
            machine.json("report", "nightly", *names),
            machine.run("tail", "nightly", *names).stdout,
        )
        for steps in report["timeline"], map(json.loads, tail.splitlines()):
            assert [step["title"] for step in steps] == shown
        assert (report["task"]["title"] == "nightly") == bool(names)
        assert "private" not in f"{report}{tail}"
    assert "Mail" not in machine.run("report", "nightly", "--strict").stdout


@pytest.mark.parametrize("form", CONTRACTS)
def test_tail_prints_valid_steps_that_record_takes_back(machine, form):
    red_to_green(machine)
    machine.sync()
    output = machine.run("tail", "last", "--format", form, "--names").stdout
    family, name = CONTRACTS[form].split(".")
    schema = json.loads(needs.shared(f"contracts/schemas/{family}/{name}.v1.json").read_text())
    for line in output.splitlines():
        jsonschema_rs.validate(schema, json.loads(line), validate_formats=True)
    record(machine, output)
    assert [(step.label, step.status) for step in machine.tools("nightly")] == [
        ("Read cart.py", "done"),
        ("Run pytest", "failed"),
        ("Edit cart.py", "done"),
        ("Run pytest", "done"),
        ("Commit with git", "done"),
    ]


def test_tail_follows(machine):
    session = Transcript(machine, "Go").pytest(1)
    machine.sync()
    with machine.start("tail", "--follow") as process:
        assert json.loads(process.stdout.readline())["tests"] == {"passed": 1, "failed": 0}
        session.pytest(1, 2)
        while (step := json.loads(process.stdout.readline()))["status"] != "failed":
            pass
        process.kill()
    assert step["tests"] == {"passed": 1, "failed": 2}
