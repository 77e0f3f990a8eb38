"""Imported history has no snapshots, so a diff is right, or partial with a reason."""

import random
import subprocess

import pytest

from recorder.index.changes import changes_of
from recorder.model.reasons import Reason
from recorder.model.sessions import Net
from recorder.model.steps import Reach
from recorder.system.line_diff import differences, merged
from recorder.timeline.read_only import reach_of
from tests.changes.test_snapshots import FILES
from tests.support.editing import Editor, hunks_of, repository
from tests.support.live import applied, patch_for, shell, tree_of


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", FILES)


def changes_in(machine, session):
    machine.sync()
    with machine.archive() as archive:
        return changes_of(archive.index, machine.timeline(session.id)[0].id)[1]


def reach(line):
    return reach_of(line, lambda path: not path.startswith(("/tmp/", "/dev/")))


@pytest.mark.parametrize(
    "line",
    [
        "ls -la | head -5",
        "grep -rn 'a > b' . 2>/dev/null || true",
        "git --no-pager log --oneline -3 && git status 2>&1",
        "cd src; cat a.py >/tmp/copy; sed -n '1,20p' a.py",
        "find . -name '*.py' | xargs wc -l | sort -n",
        "for f in $(git ls-files); do echo $f; done",
        "find . -exec grep -l x {} +",
        "bash -lc 'rg -n TODO'",
        "git checkout -b topic && git add -A && git push -u origin topic",
        "awk '$1 > 3 {print $2}' a.py",
        "cat <<'E' >/tmp/notes\nrm -rf .\nE",
        "gh pr view 7 --json title | jq .",
        "curl -s localhost:8000 | tee /tmp/log",
    ],
)
def test_these_only_read(line):
    assert reach(line) is Reach.NONE


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("uv run pytest -q | tail", Reach.CHECK),
        ("ruff check . && mypy src", Reach.CHECK),
        ("git commit -m \"$(cat <<'E'\nFix\nE\n)\"", Reach.CHECK),
        ("ruff check --fix .", Reach.ANY),
        ("pytest --snapshot-update", Reach.ANY),
        ("npx jest -u", Reach.ANY),
        ("npm test", Reach.ANY),
        ("pre-commit run -a", Reach.ANY),
        ("tsc", Reach.ANY),
        ("./ls", Reach.ANY),
        ("curl -sO https://example.com/a", Reach.ANY),
        ("timeout 5 sh -c 'ls >a'", Reach.ANY),
        ("ls 'unclosed", Reach.ANY),
        ("rm a && mv b c", Reach.NAMED),
        ("rm a; ls", Reach.ANY),
        ("false || rm a", Reach.ANY),
        ("if false; then rm a; fi", Reach.ANY),
    ],
)
def test_how_far_other_commands_reach(line, expected):
    assert reach(line) is expected


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf legacy",
        "rm -f b.py",
        "git checkout a.py",
        "git stash -q",
        "python3 - <<'E'\nopen('b.py', 'w')\nE",
        "perl -pi -e s/one/1/ b.py",
        "sed -i s/one/1/ *.py",
        "sed -n 'w out' b.py",
        "awk '{print > \"out\"}' b.py",
        "sort -r -o b.py b.py",
        "uniq b.py out",
        "cat b.py >out",
        "ls 2>out",
        "ls >&out",
        "(ls) >out",
        ">b.py",
        "echo $(rm b.py)",
        "cat <<E\n$(rm b.py)\nE",
        "echo x | tee b.py",
        "echo x >out && false",
        "find . -name b.py -delete",
        "find . -name b.py -exec rm {} +",
        "echo b.py | xargs rm",
        "for f in b.py; do rm $f; done",
        "rm b.py && false",
        "rm nothing; true",
        "rm [b].py",
        "cp -r legacy modern",
        "cp /etc/passwd .",
        "mv legacy modern",
        "mv b.py ..",
        "touch new",
        "chmod +x b.py",
        "ln -s b.py link",
        "truncate -s 0 b.py",
        "git diff --output=out",
        "git rm -q b.py",
    ],
)
def test_a_command_that_writes_leaves_a_right_diff_or_says_why_not(
    machine, shop, tmp_path, command
):
    start, session = tree_of(shop), Editor(machine, shop).swap("a.py", "line 1", "own")
    session.bash(command, exit_code=shell(shop, command))
    step, changes = session.call_id, changes_in(machine, session.answer())
    if changes.net.partial:
        caveats = [*changes.gaps, *(one for file in changes.files for one in file.caveats)]
        assert step in [caveat.step.key for caveat in caveats]
    else:
        assert applied(start, patch_for(changes.files), tmp_path / "copy") == tree_of(shop)


def test_the_reason_and_its_step_are_in_json_and_under_stat(machine, shop):
    session = Editor(machine, shop).swap("a.py", "line 1", "own").bash("ls").bash("git log")
    assert not changes_in(machine, session).net.partial
    session.bash("make format")
    machine.sync()
    [reason] = machine.json("diff", "last", "--json")["reasons"]
    assert (reason["reason"], reason["step"]) == ("command", session.call_id)
    assert f"{reason['text']} (at make format)" in machine.run("diff", "last", "--stat").stdout


def test_a_commit_whose_hook_rewrote_files_is_marked(machine, shop):
    session = Editor(machine, shop).bash("git commit -m x", "- files were modified by this hook", 1)
    assert changes_in(machine, session).may_lack_files


@pytest.mark.parametrize(
    ("more", "partial"),
    [({}, False), ({"skipped": True}, True), ({"shared": True}, True), ({"moreFiles": 1}, True)],
)
def test_claude_codes_own_comparison_is_the_effect_of_a_command(
    machine, shop, tmp_path, more, partial
):
    start = tree_of(shop)
    shell(shop, command := "sed -i s/one/1/ b.py; echo new >new.py; rm legacy/old.py")
    files = [
        {"filePath": f"{shop}/b.py", "hunks": hunks_of("one\ntwo\n", "1\ntwo\n")},
        {"filePath": f"{shop}/new.py", "hunks": hunks_of("", "new\n"), "created": True},
        {"filePath": f"{shop}/legacy/old.py", "hunks": hunks_of("old\n", ""), "deleted": True},
    ]
    found = {"files": files, "moreFiles": 0, "changedFiles": [f["filePath"] for f in files]} | more
    session = Editor(machine, shop).bash(command, details={"stdout": "", "bashEditDiff": found})
    changes = changes_in(machine, session)
    assert changes.net.partial == partial
    assert applied(start, patch_for(changes.files), tmp_path / "copy") == tree_of(shop)
    assert machine.tools()[0].action.paths == ("b.py", "new.py", "legacy/old.py")


def test_a_renamed_crlf_file_keeps_its_line_ends(machine, shop, tmp_path):
    start, session = tree_of(shop), Editor(machine, shop)
    details = {"structuredPatch": hunks_of("one\ntwo\n", "1\ntwo\n")}
    session.tool("Edit", {"file_path": f"{shop}/dos.txt"}, details=details)
    shell(shop, "sed -i s/one/1/ dos.txt")
    changes_in(machine, session.run("mv dos.txt win.txt"))
    patch = subprocess.check_output(machine.command("diff", "last"), env=machine.environment)
    assert applied(start, patch.decode(), tmp_path / "copy") == tree_of(shop)


def test_a_replace_all_without_a_patch_is_marked(machine, shop):
    session = Editor(machine, shop).swap("a.py", "line 1", "own")
    given = {"file_path": f"{shop}/a.py", "old_string": "line 0", "new_string": "0"}
    session.tool("Edit", given | {"replace_all": True}, "The file has been updated.")
    [file] = changes_in(machine, session).files
    assert [caveat.reason for caveat in file.caveats] == [Reason.NOT_RECORDED]


@pytest.mark.parametrize(
    ("name", "old", "partial"),
    [("a.c", "/*\n * old", True), ("Makefile", "a \\\n  old", True), ("a.py", "a\n    old", False)],
)
def test_indents_that_may_have_been_tabs_are_marked(machine, shop, name, old, partial):
    patch = [{"oldStart": 1, "newStart": 1, "lines": ["-old", "+new", "   indented"]}]
    details = {"structuredPatch": patch, "oldString": old, "newString": "new"}
    session = Editor(machine, shop).tool("Edit", {"file_path": f"{shop}/{name}"}, details=details)
    assert changes_in(machine, session).net.partial == partial


@pytest.mark.parametrize("size", [10, 400, 20_000])
def test_differences_of_a_repetitive_file_turn_one_side_into_the_other(size):
    chance = random.Random(size)
    old = ["a\n", "}\n"] * (size // 2)
    new = [chance.choice([line, line, "b\n", "}\n"]) for line in old if chance.random() < 0.9]
    made = list(old)
    for one in reversed(differences(old, new)):
        made[one.start : one.end] = new[one.new_start : one.new_end]
    assert made == new


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("Abc", "abC", "AbC"),
        ("Abc", "aBc", "ABc"),
        ("Abc", "Abc", "Abc"),
        ("abcd", "ab", "abd"),
        ("Abc", "Xbc", None),
        ("abcd", "abce", None),
        ("aXbc", "c", None),
    ],
)
def test_a_merge_keeps_both_sides_or_fails(ours, theirs, expected):
    def lines(letters):
        return letters and [f"{letter}\n" for letter in letters]

    assert merged(lines("abc"), lines(ours), lines(theirs)) == lines(expected)


def test_a_comparison_that_only_the_hook_has_is_not_replaced_by_a_guess(machine, shop):
    session = Editor(machine, shop).bash(command := "cd legacy && make", details={"stdout": ""})
    found = {"files": [{"filePath": f"{shop}/b.py", "hunks": hunks_of("one\n", "1\n")}]}
    use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": session.call_id}
    machine.sync()
    response = {"stdout": "", "bashEditDiff": found}
    machine.spool(session.hook("PostToolUse", tool_response=response, **use), at=session.at)
    assert changes_in(machine, session).net == Net(files=1, added=1, removed=1)


def test_an_agents_comparison_cannot_vouch_for_a_mode(machine, shop):
    session = Editor(machine, shop).bash("chmod +x a.py", details={"bashEditDiff": {"files": []}})
    assert changes_in(machine, session).may_lack_files
