"""The net diff is judged by git: applied to the start, it must give the end."""

import json
import random
import shutil

import pytest

from recorder.changes.patch import patch_of
from recorder.index.changes import changes_of
from recorder.model.sessions import Net
from tests.support.claude import Transcript
from tests.support.editing import Editor, files_of, git, hunks_of, repository
from tests.support.samples import NAMES, Sample, sample_home
from tests.support.terminal import Terminal

NUMBERS = "".join(f"line {number}\n" for number in range(60))


@pytest.fixture
def shop(machine):
    return repository(machine.home / "shop", {"a.txt": NUMBERS})


def patch(machine, id):
    machine.sync()
    with machine.archive() as archive:
        session, changes = changes_of(archive.index, machine.timeline(id)[0].id)
    assert session.net == changes.net
    return "".join(line for file in changes.files for line in patch_of(file.diff)), session.net


def applied(folder, text):
    """To the last commit."""
    start = folder.with_name("start")
    shutil.rmtree(start, ignore_errors=True)
    git(folder, "clone", "-q", ".", start)
    git(start, "apply", "--allow-empty", "--whitespace=nowarn", stdin=text.encode())
    return files_of(start)


@pytest.mark.parametrize("has_texts", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_any_edits_add_up_to_a_patch_that_git_applies(machine, seed, has_texts):
    chance = random.Random(seed)
    words = ["", "}", "x", "x", *(["\tdeep", "a\rb", "é\u2028", "-- y"] if has_texts else [])]

    def lines(most):
        picked = (
            chance.choice([*words, str(chance.random())]) for _ in range(chance.randint(0, most))
        )
        return "".join(f"{line}\n" for line in picked)

    names = [f"{n} dir/é {n}.txt" for n in range(12)]
    folder = repository(machine.home / "shop", {name: "top\n" + lines(80) for name in names[3:]})
    session = Editor(machine, folder)
    session.has_texts = has_texts
    for _ in range(150):
        name = chance.choice(names)
        if not (folder / name).exists() or (has_texts and chance.random() < 0.04):
            session.write(name, "top\n" + lines(30))
            continue
        whole = session.text(name)
        parts = [whole] if has_texts else whole.split("\n")[:-1]
        if has_texts:
            start = chance.randrange(len(whole) or 1)
            old, new = (
                whole[start : start + chance.randint(1, 30)],
                lines(4)[: chance.randint(0, 40)],
            )
        else:
            start = chance.randrange(len(parts))
            old, new = (
                "\n".join(parts[start : start + chance.randint(1, 4)]) + "\n",
                lines(4) or "\n",
            )
        if old and whole.replace(old, new, 1).rstrip("\n") not in ("", whole.rstrip("\n")):
            session.swap(name, old, new)
        if chance.random() < 0.05:
            machine.sync()
    text, net = patch(machine, session.id)
    assert (applied(folder, text), net.partial) == (files_of(folder), False)


@pytest.mark.parametrize("has_texts", [True, False])
def test_a_file_with_many_edits_adds_up_step_by_step_as_it_does_at_once(machine, shop, has_texts):
    session, chance, earlier = Editor(machine, shop), random.Random(1), [NUMBERS]
    session.has_texts = has_texts
    for number in range(80):
        if number % 25 == 24:  # Something else takes some edits back.
            (shop / "a.txt").write_text(earlier[-4])
        old = chance.choice(session.text("a.txt").splitlines(keepends=True))
        session.swap("a.txt", old, f"new {number}\n" * chance.randint(0, 2))
        earlier.append(session.text("a.txt"))
        if number > 28 and chance.random() < 0.5:
            assert patch(machine, session.id)[1].files == 1
    with machine.archive() as archive:
        assert archive.index.database.execute("SELECT path FROM file_states").fetchall() == [
            ("a.txt",)
        ]


def test_many_edits_are_one_change_and_undone_or_failed_ones_are_none(machine, shop):
    session = Editor(machine, shop).write("back.py", "1\n").write("scratch.py", "1\n")
    for number in range(40):
        session.swap("a.txt", f"line 7{'!' * number}\n", f"line 7{'!' * (number + 1)}\n")
    session.swap("a.txt", "line 30\n", "").swap("a.txt", "line 31\n", "line 30\nline 31\n")
    session.tool("Edit", {"file_path": f"{shop}/failed.py"}, "No such text", error=True)
    session.run("rm back.py && rm -f scratch.py").answer()
    text, net = patch(machine, session.id)
    assert (net, text.count("@@ -"), applied(shop, text)) == (Net(1, 1, 1), 1, files_of(shop))
    assert machine.json("list", "--json")[0]["changes"] == {
        "files": 1, "added": 1, "removed": 1, "partial": False
    }  # fmt: skip
    report = machine.report()
    assert "changed 1 file (+1 −1 lines)" in report.summary
    assert [output.title for output in report.outputs] == ["a text file"]


def subagent_at_work(machine, shop, *places):
    """As in the versions that give no patch: in its own file, or relayed in the main one."""
    session = Editor(machine, shop).call("Agent", {"description": "Do it"})
    task, main = session.call_id, session.path
    own = session.path = main.with_suffix("") / "subagents" / "agent-a1.jsonl"
    own.parent.mkdir(parents=True)
    swap = {"old_string": "two", "new_string": "2"}
    for tool, given, answer in (
        ("Write", {"content": "one\ntwo\nthree\n"}, "File created successfully"),
        ("Edit", swap, "The file has been updated."),
        ("MultiEdit", {"edits": [{"old_string": "three", "new_string": "3"}]}, "Applied 1 edit"),
        ("Edit", {"old_string": "one", "new_string": "1"}, None),
    ):
        session.tool(tool, {"file_path": f"{shop}/b.txt"} | given, answer or "No", error=not answer)
    lines = own.read_text().splitlines()
    session.path, session.call_id = main, task
    for line in map(json.loads, lines if "relayed" in places else ()):
        data = {"type": "agent_progress", "agentId": "a1", "message": line}
        session.line("progress", data=data, parentToolUseID=task, timestamp=line["timestamp"])
    session.result(details={"agentId": "a1"}).answer()
    own.unlink()
    machine.sync()
    if "own" in places:
        own.write_text("".join(f"{line}\n" for line in lines))
    (shop / "b.txt").write_text("one\n2\n3\n")
    return session


@pytest.mark.parametrize("places", [["own"], ["relayed"], ["own", "relayed"]], ids=" and ".join)
def test_a_subagents_edits_count_once_though_no_patch_was_recorded(machine, shop, places):
    text, net = patch(machine, subagent_at_work(machine, shop, *places).id)
    assert (net, applied(shop, text)) == (Net(1, 3, 0), files_of(shop))
    assert [step.depth for step in machine.tools()] == [0, 1, 1, 1, 1]
    assert machine.json("list", "--json")[0]["tokens"]["claude-sonnet-4-6"]["output"] == 600


def test_a_hooks_patch_beats_what_a_subagent_asked_for(machine, shop):
    session = Editor(machine, shop)
    given = {"file_path": f"{shop}/a.txt", "old_string": "line 7\n", "new_string": "seven\n"}
    session.extra = {"agentId": "a1", "isSidechain": True}
    session.tool("Edit", given, "The file has been updated.")
    assert patch(machine, session.id)[1] == Net(1, 1, 1, partial=True)
    (shop / "a.txt").write_text(after := NUMBERS.replace("line 7\n", "seven\n"))
    told = {"structuredPatch": hunks_of(NUMBERS, after), "originalFile": NUMBERS}
    told |= {"oldString": "line 7\n", "newString": "seven\n"}
    use = {"tool_name": "Edit", "tool_input": given, "tool_use_id": session.call_id}
    machine.spool(session.hook("PostToolUse", tool_response=told, **use), session.at)
    text, net = patch(machine, session.id)
    assert (net, applied(shop, text)) == (Net(1, 1, 1), files_of(shop))


def test_a_session_that_put_everything_back_changed_nothing(machine, shop):
    Editor(machine, shop).swap("a.txt", "line 3\n", "3\n").swap(
        "a.txt", "\n3\n", "\nline 3\n"
    ).answer()
    assert (machine.report().outputs, machine.sessions()[0].net) == ([], Net())
    assert "undid all its changes" in machine.report().summary
    done = machine.run("diff", "last")
    assert done.stdout == ""


def test_an_edit_by_a_person_in_between_is_not_the_sessions_and_makes_it_partial(machine, shop):
    session = Editor(machine, shop).swap("a.txt", "line 20\n", "twenty\n")
    (shop / "a.txt").write_text("by hand\n" + session.text("a.txt").replace("line 40", "forty"))
    session.swap("a.txt", "twenty\n", "TWENTY\n").swap("a.txt", "line 50\n", "")
    text, net = patch(machine, session.id)
    changed = [line for line in text.splitlines() if line[0] in "+-" and line[1] != line[0]]
    assert (changed, net) == (["-line 20", "+TWENTY", "-line 50"], Net(1, 1, 2, partial=True))
    assert text.startswith("# a.txt: partial")


def test_edits_that_something_else_took_back_are_gone(machine, shop):
    session = Editor(machine, shop).swap("a.txt", "line 20\n", "twenty\n")
    git(shop, "checkout", ".")
    session.swap("a.txt", "line 50\n", "fifty\n")
    text, net = patch(machine, session.id)
    assert (net, applied(shop, text)) == (Net(1, 1, 1), files_of(shop))


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("sed -i s/line/row/ a.txt", "# a.txt: modified (partial"),
        ("echo hi >b.txt", "# b.txt: modified (partial"),
        ("rm a.txt", "# a.txt: deleted (partial"),
        ("git stash -q", "# partial: commands"),
    ],
)
def test_a_shell_command_invents_no_line(machine, shop, command, said):
    Editor(machine, shop).write("new.py", "1\n").run(command)
    machine.sync()
    text = machine.run("diff", "last").stdout
    assert said in text
    assert [line for line in text.splitlines() if line[0] == "+"] == ["+++ b/new.py", "+1"]
    assert machine.sessions()[0].net.partial


def test_renames_and_odd_names_and_ends_apply(machine):
    files = {"a.txt": NUMBERS, "dos.txt": "a\r\nb\r\n", 'q"\\.txt': "no end", "keep.txt": "k\n"}
    folder = repository(machine.home / "shop", files)
    session = Editor(machine, folder).swap("a.txt", "line 3\n", "3\n").run("mv a.txt 'b é.txt'")
    session.swap("b é.txt", "line 50\n", "").swap("dos.txt", "b\r\n", "c\r\n")
    session.swap('q"\\.txt', "end", "end\nstill none").write("empty", "").run(
        "git mv keep.txt kept.txt"
    )
    text, net = patch(machine, session.id)
    assert (applied(folder, text), net) == (files_of(folder), Net(5, 4, 4))


@pytest.mark.parametrize("is_edited_first", [False, True])
def test_a_folder_that_was_moved_is_no_file_and_may_hold_others(machine, is_edited_first):
    folder = repository(machine.home / "shop", {"old/a.txt": NUMBERS, "old/b.txt": NUMBERS})
    session = Editor(machine, folder)
    if is_edited_first:
        session.swap("old/a.txt", "line 3\n", "3\n")
    session.run("git mv old new").run("mv new/a.txt new/c.txt").swap("new/b.txt", "line 5\n", "5\n")
    text, net = patch(machine, "last")
    assert net == Net(2, 1 + is_edited_first, 1 + is_edited_first, partial=True)
    assert applied(folder, text) == files_of(folder)


def test_a_report_counts_what_the_diff_does_and_names_no_file_from_a_command(machine):
    folder = repository(machine.home / "shop", dict.fromkeys(["cart.py", "payroll.py"], NUMBERS))
    machine.sync()
    machine.configure('[share]\nopen_projects = ["shop"]')
    session = Editor(machine, folder).run("git mv cart.py basket.py")
    session.swap("basket.py", "line 3\n", "3\n4\n")
    assert "changed 1 file (+2 −1 lines)." in machine.report().summary
    session.run("rm payroll.py")
    report = machine.report()
    assert "changed at least 2 files (+2 −1 lines on record)." in report.summary
    assert [output.title for output in report.outputs] == ["basket.py", "a Python file"]
    assert "Changes on record" in machine.run("report", "last", "--format", "html").stdout


def test_a_crlf_file_that_claude_code_records_with_line_feeds_applies(machine):
    folder = repository(machine.home / "shop", {"dos.txt": "a\r\nb\r\n"})
    (folder / "dos.txt").write_bytes(b"a\nb\n")
    Editor(machine, folder).swap("dos.txt", "b", "c")
    (folder / "dos.txt").write_bytes(b"a\r\nc\r\n")
    machine.sync()
    assert applied(folder, machine.json("diff", "last", "--json")["files"][0]["patch"]) == files_of(
        folder
    )


def test_binary_and_huge_files_are_named_without_content(machine, shop):
    Editor(machine, shop).write("blob", "a\0b").write("huge", "x\n" * 4_100_000)
    machine.sync()
    assert [file["partial"] for file in machine.json("diff", "last", "--json")["files"]].count(
        True
    ) == 2


def test_turns_paths_and_stat(machine, shop):
    session = Editor(machine, shop).write("src/one.py", "1\n").answer().prompt("More")
    session.swap("src/one.py", "1", "2").swap("a.txt", "line 3\n", "")
    step = session.call_id
    machine.sync()
    shutil.rmtree(shop)

    def stat(*options):
        files = machine.json("diff", "last", "--json", *options)["files"]
        return [(file["path"], file["status"], file["added"], file["removed"]) for file in files]

    assert stat("src") == stat("--turn", "1") == [("src/one.py", "added", 1, 0)]
    assert stat("--turn", "2", "a.txt", "src") == [
        ("a.txt", "modified", 0, 1),
        ("src/one.py", "modified", 1, 1),
    ]
    assert machine.json("diff", "last", "--json")["files"][0]["hunks"][0]["step"] == step
    assert machine.json("list", "--json")[0]["changes"] == {
        "files": 2,
        "added": 1,
        "removed": 1,
        "partial": False,
    }
    machine.run("diff", "last", "--turn", "3", ok=False)


def test_a_file_outside_the_project_stays_out_of_the_patch(machine):
    created = {"type": "create", "content": "secret\n"}
    Transcript(machine, "Go").tool("Write", {"file_path": "/etc/other"}, details=created)
    machine.sync()
    assert machine.run("diff", "last").stdout.startswith("# /etc/other: outside")
    assert "+secret" in machine.run("diff", "last", "/etc/other").stdout
    assert machine.sessions()[0].net == Net()


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cd src && rm ~/notes.md", {"~/notes.md": True}),
        ("cd src && cd ~/other && echo a > b.txt", {}),
        ("cd src && rm ~/shop/a.py", {"a.py": False}),
        ("rm .git/hooks/pre-push", {"/home/ann/shop/.git/hooks/pre-push": True}),
    ],
)
def test_the_home_folder_and_gits_own_are_not_the_projects(machine, command, files):
    Transcript(machine, "Go", cwd="/home/ann/shop").bash(command)
    machine.sync()
    found = machine.json("diff", "last", "--json")["files"]
    assert {file["path"]: file["outside"] for file in found} == files


def test_file_contents_stay_text_in_a_terminal(machine, shop):
    Editor(machine, shop).write("x\x1b[2J", "\x1b]0;title\x07\n")
    machine.sync()
    (terminal := Terminal(machine)).run("diff", "last")
    shown = terminal.sees(r"(?s).*exit 0")
    assert r"+\x1b]0;title\x07" in shown
    assert r"x\033[2J" in shown


@pytest.mark.parametrize("with_hooks", [False, True])
@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith(("/basic", "/v2-fix"))])
def test_each_agents_fix_is_one_line(machine, name, with_hooks):
    machine.copy_in(sample_home(name))
    machine.sync()
    if with_hooks:
        Sample(name).spool(machine)
    text, net = patch(machine, "last")
    assert (net.files, net.added, net.removed) == (1, 1, 1)
    assert "\n-    return total - percent\n+    return total * (100 - percent) / 100\n" in text
    if not net.partial:
        start = "def subtotal(prices):\n    return sum(prices)\n\n\ndef discount(total, percent):\n"
        folder = repository(
            machine.home / "shop", {"cart.py": f"{start}    return total - percent\n"}
        )
        assert applied(folder, text)["cart.py"].endswith(b"/ 100\n")
    assert net.partial == name.startswith("cline")
