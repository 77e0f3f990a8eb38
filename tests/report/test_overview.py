"""What the page reads from a report must be what the session's own checks say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from recorder.app.reports import save_edits
from recorder.model.checks import DELIVERY, Kind, Standing
from recorder.model.checks import Tests as Tally
from recorder.model.sessions import Net
from recorder.model.text import CHECKS
from recorder.report import facts, overview
from recorder.report.contract import Proof
from recorder.report.contract import TestCounts as Counts
from recorder.report.edits import Edits
from recorder.report.page import as_html
from recorder.report.redact import Redactor
from tests.support import needs
from tests.support.claude import Transcript, red_to_green

TONES = {Standing.PASSING: "good", Standing.STALE: "halt", Standing.FAILING: "bad"}


def agrees(machine, id):
    session, expected = machine.timeline(id)[0], {}
    for check in session.checks:
        if check.kind not in DELIVERY or check.standing is Standing.FAILING:
            tool = f" ({check.tool})" if check.tool and check.kind not in DELIVERY else ""
            expected[CHECKS[check.kind].capitalize() + tool] = TONES[check.standing]
    for edits in Edits(), Edits(summary="Claude Code took 1 step in 1 s. The tests passed."):
        save_edits(machine.folders, session.id, edits)
        assert {name: tone for name, _, tone in overview.checks(machine.report(id))} == expected
    return expected


@pytest.mark.parametrize("edits_last", [False, True])
@pytest.mark.parametrize(
    "failing", ["", "pytest", "ruff check", "mypy", "npm run build", "git push"]
)
def test_each_check_has_the_colour_of_its_standing(machine, failing, edits_last):
    session = Transcript(machine, "Go").edit("cart.py")
    for command in "pytest", "ruff check", "mypy", "npm run build", "git push":
        session.bash(command, exit_code=int(command == failing))
    (session.edit("cart.py") if edits_last else session).answer()
    machine.sync()
    assert len(agrees(machine, "last")) >= 4
    tone = overview.outcome(machine.report()).tone
    assert tone == ("bad" if failing else "halt" if edits_last else "good")


def test_so_has_each_in_the_published_sessions(machine):
    machine.copy_in(needs.shared("samples/public/home"))
    machine.sync()
    assert sum(len(agrees(machine, session.id)) for session in machine.sessions()) > 5


def test_a_report_that_says_done_over_failing_tests_is_not_green(machine):
    red_to_green(machine)
    report = replace(machine.report(), proof=Proof(Counts(2, 1), [], None))
    assert (report.outcome, overview.outcome(report).tone) == ("done", "bad")
    assert "turned green" not in overview.landmarks(report)


NUMBERS = st.integers(0, 10**9)
CHECK_FACTS = st.builds(
    facts.CheckFact,
    st.sampled_from(Kind),
    st.sampled_from(["", "pytest", "go test", "manage.py test", "golangci-lint", "g++"]),
    st.sampled_from(facts.STATES),
    st.none() | st.builds(Tally, NUMBERS, NUMBERS),
)


@given(
    st.lists(CHECK_FACTS, max_size=16),
    st.builds(Net, NUMBERS, NUMBERS, NUMBERS, st.booleans()),
    st.dictionaries(st.sampled_from(facts.LANDMARKS), st.integers(0, 199)),
)
def test_the_facts_are_read_as_they_were_written_also_after_a_redactor(checks, net, landmarks):
    review = facts.write(stated := facts.Facts(tuple(checks), net, landmarks))
    assert len(review.notes) <= 2000
    assert facts.read(replace(review, notes=Redactor(None).redact(review.notes))) == stated


@pytest.mark.parametrize("notes", [None, "stepreel 2 | tests passing", "{} | lint [redacted]"])
def test_a_report_whose_facts_are_absent_or_not_understood_shows_no_green(machine, notes):
    red_to_green(machine)
    report = machine.report()
    review = notes and replace(report.proof.review, notes=notes.format(report.proof.review.notes))
    report = replace(report, proof=replace(report.proof, review=review))
    assert overview.outcome(report) == ("Outcome", "· Done", "plain")
    assert overview.checks(report) == [("Tests", "3 passed when they last ran", "plain")]
    assert report.summary in as_html(report)


def marked(machine):
    report = machine.report()
    return {
        name: (at, report.timeline[at].title) for name, at in overview.landmarks(report).items()
    }


def test_the_landmarks_are_the_first_failed_check_and_the_run_that_cleared_it(machine):
    session = Transcript(machine, "Go").tool("Read", {"file_path": "/work/shop/a"}, error=True)
    assert marked(machine) == {}
    session.bash("pytest", "ImportError", 2).bash("ruff check", exit_code=1).edit("cart.py")
    session.bash("go test ./...").bash("pytest").bash("ruff check").answer()
    assert marked(machine) == {
        "first failure": (1, "Run pytest"),
        "turned green": (5, "Run pytest"),
    }


def test_a_failed_page_names_the_runner_that_failed(machine):
    session = Transcript(machine, "Go").edit("cart.py")
    for number in range(30):
        session.pytest(3).bash("go test ./...", "FAIL\tshop\t0.1s", 1).pytest(3).read(
            f"{number}.py"
        )
    report = machine.report()
    assert [(name, tone) for name, _, tone in overview.checks(report)] == [
        ("Tests (go test)", "bad"),
        ("Tests (pytest)", "good"),
    ]
    assert all("go test" in row.title for row in report.timeline if row.status == "failed")


def test_a_partial_diff_keeps_its_numbers_and_says_at_least(machine):
    Transcript(machine, "Go").edit("cart.py").bash("sed -i s/a/b/ cart.py").answer()
    report = machine.report(names=True)
    assert overview.figures(report)[1][:2] == ("Changes on record", "at least 1 file +1\u00a0−1")
    assert "+1 −1 on record" in as_html(report)
