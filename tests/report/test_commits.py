"""A commit's subject tells the work, and nothing else passes for one."""

import pytest

from recorder.app.reports import FORMATS, save_edits
from recorder.report.edits import Edits
from tests.support.claude import Transcript


def commit(session, subject):
    return session.bash(f'git commit -am "{subject}"', f"[main abc1234] {subject}\n 1 file changed")


@pytest.mark.parametrize(
    ("subject", "work", "words"),
    [
        ("feat: add gift cards", "Feature", "add gift cards"),
        ("feat(cart)!: add gift cards", "Feature", "add gift cards"),
        ("perf: cache the rates", "Speed-up", "cache the rates"),
        ("chore(deps): take httpx 0.28", "Upgrade", "take httpx 0.28"),
        ("Add gift cards", "Feature", "Add gift cards"),
        ("cart: round half up", "Fix", "cart: round half up"),
        ("wip", "Fix", "cart.py"),
    ],
)
def test_a_commit_outranks_a_cue_in_the_prompt(machine, subject, work, words):
    commit(Transcript(machine, "Fix the error").edit("cart.py"), subject).answer()
    assert machine.report(names=True).task.title == f"{work} in shop: {words}"
    assert machine.report().task.title == f"{work}: a Python file (+1 −1 lines)"


def test_each_chapter_is_headed_by_its_commit_or_else_by_its_files(machine):
    session = commit(Transcript(machine, "Gift cards").edit("cart.py"), "feat: add gift cards")
    commit(session.answer().prompt("It crashes").edit("cart.py"), "fix: allow a card of zero")
    session.answer().prompt("Rename the till").edit("till.py").answer()
    report = machine.report(names=True)
    assert report.task.title == "Feature in shop: add gift cards (and 1 more commit)"
    assert [row.title for row in report.timeline if row.title.startswith("Request")] == [
        "Request 1 of 3 — Feature: add gift cards",
        "Request 2 of 3 — Fix: allow a card of zero",
        "Request 3 of 3 — Refactor: till.py",
    ]


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "subjects"),
    [
        ("git commit -qm 'Round up' -m 'The body'", "", 0, ["Round up"]),
        ("git commit -q -m \"$(cat <<'EOF'\nRound up\n\nThe body\nEOF\n)\"", "", 0, ["Round up"]),
        ("git commit -F notes.txt", "[main abc1234] Round up", 0, ["Round up"]),
        ("git commit -F a", "[t 1234567] A hook's test\n[main abc1234] Round up", 0, ["Round up"]),
        (
            "git commit -m 'Round up' && cat log",
            "[a abc1234] Round up\n[b 1234567] Else",
            0,
            ["Round up"],
        ),
        ("cd api && git -C .. commit -qm 'Round up'", "", 0, ["Round up"]),
        ("git commit -qF a && cat log", "[b 1234567] Of the output", 0, []),
        ('git commit -qm "$WORDS now"', "", 0, []),
        ("git commit -m 'Round up'", "nothing to commit", 1, []),
        ("cd ../other && git commit -m 'Not ours'", "[main abc1234] Not ours", 0, []),
        ("git -C /work/other commit -m 'Not ours'", "[main abc1234] Not ours", 0, []),
        ("cd $DIR && git commit -m 'Not known'", "[main abc1234] Not known", 0, []),
    ],
)
def test_only_the_subject_of_a_commit_in_the_project_counts(
    machine, command, output, exit_code, subjects
):
    Transcript(machine, "Go").bash(command, output, exit_code).answer()
    assert machine.draft(names=True).names.get("Commits", []) == subjects


def test_a_subject_passes_the_redactor_and_what_was_left_out(machine):
    session = commit(Transcript(machine, "Go").edit("a.py"), "feat: bill Acme for ann@example.com")
    commit(session.edit("payroll.py"), "fix: round in payroll")
    commit(session, "fix: mend the zebra").answer()
    machine.sync()
    machine.configure('[share]\ndeny = ["Acme"]')
    left_out = {
        "without_files": frozenset({"payroll.py"}),
        "without_steps": frozenset({machine.tools()[-1].key}),
    }
    save_edits(machine.folders, machine.sessions()[0].id, Edits(**left_out))
    report = machine.report(names=True)
    assert report.task.title.startswith("Feature in shop: bill [redacted] for [redacted]")
    shown = "".join(form(report) for form in FORMATS.values())
    assert [word for word in ("Acme", "ann@", "payroll", "zebra") if word in shown] == []
