"""Runs random command lines in a real bash, whose log says how each check really went."""

import random
import subprocess

import pytest

from tests.support import needs
from tests.support.commands import step_of

CHECKS = "pytest", "mypy", "eslint", "javac"
OTHERS = "true", "false", "echo hi", "cd .", "helper 0", "helper 1", "test -d nowhere"
PIPES = "| tail -3", "2>&1 | tail", "| grep x | head -3", "| tee /dev/null", "|& cat"
FORMS = (
    *("{} && {}", "{} && {}", "{} || {}", "{}; {}", "{}\n{}", "{} {pipe}", "( {} )", "{{ {}; }}"),
    *("( {} ) {pipe}", "{{ {}; }} {pipe}", "! {{ {}; }}", "{} >/dev/null 2>&1", "( {} ) & wait"),
    *("{} || failed=1", "{}; code=$?", "unset x; {}", "while {}; do break; done"),
    *("if {}; then {}; fi", "if {}; then {}; else {}; fi", "for i in 1 2; do {}; done"),
    *(
        "for i in 1 2; do {}; done {pipe}",
        "x=$( {} )",
        'echo "$( {} )"',
        "{} && echo OK || echo BAD",
    ),
    *(
        '{}; echo "exit $?"',
        "{} || ( {} )",
        "set -o pipefail; {}",
        "( {}; exit 0)",
        "( {} || exit 1)",
    ),
)
# Each check takes its next status from a file, since a subshell would forget a variable.
STUBS = """
helper() { return $1; }
check() {
    local code=${PLAN[$1]:$(grep -c "^$1 " "$LOG"):1}
    echo "$1 ${code:-0}" >>"$LOG"
    echo "some words"
    return ${code:-0}
}
""" + "".join(f"{name}() {{ check {name}; }}\n" for name in CHECKS)


def line_of(numbers, checks, depth):
    """It has each check at most once."""
    if not depth or numbers.random() < 0.2:
        return checks.pop() if checks and numbers.random() < 0.7 else numbers.choice(OTHERS)
    form = numbers.choice(FORMS)
    inner = [line_of(numbers, checks, depth - 1) for _ in range(form.count("{}"))]
    return form.format(*inner, pipe=numbers.choice(PIPES))


@pytest.mark.parametrize("seed", range(4))
def test_no_result_differs_from_what_bash_did(tmp_path, seed):
    numbers, log, wrong, told = random.Random(seed), tmp_path / "log", [], 0
    for _ in range(150):
        line = line_of(numbers, numbers.sample(CHECKS, len(CHECKS)), depth=3)
        plan = " ".join(
            f"[{name}]={numbers.choice('001')}{numbers.choice('01')}" for name in CHECKS
        )
        log.write_text("")
        script = f"declare -A PLAN=({plan}); LOG={log}; {STUBS}\n{line}"
        done = subprocess.run(
            [needs.program("bash"), "-c", script], cwd=tmp_path, capture_output=True, text=True
        )
        ran = [entry.split() for entry in log.read_text().splitlines()]
        for run in step_of(line, done.stdout, done.returncode).runs:
            codes = [code for name, code in ran if name == run.tool]
            is_true = set(codes) == {"0"} if run.passed else "1" in codes
            told += not run.implied
            if not (run.implied or is_true):
                wrong.append((line, run.tool, run.passed, codes, done.returncode))
    assert wrong == []
    assert told > 20
