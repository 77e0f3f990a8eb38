"""Real commands in real repositories. The disk and `git apply` say what is right."""

import os
import shutil
import time

import pytest

from recorder.changes import contents, work_tree
from recorder.ingest import snapshots
from recorder.model.reasons import Reason
from recorder.vault.labels import SessionRef
from recorder.vault.recording import Recording
from tests.support.claude import Transcript
from tests.support.editing import commit, git, repository
from tests.support.live import Live, applied, by_hand, look, patch_for, shell, tick, tree_of
from tests.support.machine import Machine, wait_until

TEN = "".join(f"line {number}\n" for number in range(10))
FILES = {
    "a.py": TEN,
    "b.py": "one\ntwo\n",
    "dos.txt": "one\r\ntwo\r\n",
    "legacy/old.py": "old\n",
    "legacy/deep/older.py": "older\n",
    ".gitignore": "build/\n",
}


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", FILES)


@pytest.fixture
def live(machine, shop):
    return Live(machine, shop)


def in_vault(machine, live):
    records = Recording(machine.folders.vault, live.id).records()
    return b"".join(record.label + record.data for _, record in records)


@pytest.mark.parametrize(
    "commands",
    [
        ["rm -rf legacy", "git checkout b.py", "rm loose.txt"],
        ["python3 - <<'E'\nopen('a.py', 'a').write('no line feed')\nE", "sed -i s/two/2/ dos.txt"],
        ["sed -i 's/line 3/three/' a.py && git commit -qam one", "echo x >>a.py; git add -A"],
        ["git mv a.py c.py", "echo more >>c.py", "echo again >a.py", "mv legacy modern"],
        ["chmod +x a.py", "ln -s a.py link", "rm b.py; ln -s nowhere b.py", ": >empty"],
        ["rm -r legacy; echo file >legacy", "rm a.py; mkdir a.py; echo in >a.py/x"],
        [r"""for n in 'a b' 'q"q' $'n\nl' -x 'é ü' ..a '~b' :c; do echo x >"./$n"; done"""],
        [
            "echo x >>a.py && git commit -qam one",
            "git reset -q --hard HEAD~1",
            "echo y >z && false",
        ],
        ["git stash -uq", "echo x >>a.py", "git stash pop -q"],
        ["git checkout -qb topic && echo x >>a.py && git commit -qam x && echo y >>a.py"],
        ["mv a.py t; mv b.py a.py; mv t b.py", "git rm -q --cached dos.txt"],
    ],
)
def test_the_diff_turns_a_dirty_starting_tree_into_the_ending_one(live, shop, tmp_path, commands):
    by_hand(shop, "echo dirty >>b.py; echo loose >loose.txt")
    start = tree_of(shop)
    changes = live.turn(*commands).changes()
    assert not changes.net.partial, live.reasons()
    assert applied(start, patch_for(changes.files), tmp_path / "copy") == tree_of(shop) != start
    live.machine.run("undo", live.id, "--yes")
    assert tree_of(shop) == start


def test_the_diff_outlasts_the_repository_and_the_index(machine, live, shop):
    live.turn("sed -i 's/line 3/three/' a.py", "mv b.py c.py")
    patch = machine.run("diff", live.id).stdout
    shutil.rmtree(shop)
    machine.folders.index_file.unlink()
    assert machine.run("diff", live.id).stdout == patch
    assert "-line 3\n+three\n" in patch
    assert "rename from b.py\nrename to c.py\n" in patch


def test_a_shell_step_shows_its_change_wherever_an_edit_does(machine, live, shop):
    live.prompt().run("true # pytest").begin("Bash", {"command": "pytest -q"})
    live.end(stdout="3 passed in 0.10s")
    live.run("python3 -c \"print('total = sum_of_' + 'prices(cart)')\" >rates.py").stop()
    session, step = machine.timeline(live.id)[0], machine.tools(live.id)[-1]
    assert (step.action.paths, step.action.lines.added) == (("rates.py",), 1)
    assert session.verdict == "stale"
    assert [s["id"] for s in machine.json("list", "--file", "rates.py", "--json")] == [live.id]
    assert live.id in machine.run("search", "sum_of_prices", "--json").stdout
    [blamed] = machine.json("blame", "rates.py:1", "--json", cwd=shop)
    assert blamed["step"]["id"] == live.key
    assert "rates.py" in machine.run("report", live.id, "--names").stdout
    assert "rates" not in machine.run("report", live.id).stdout


def test_blame_finds_an_edit_that_a_snapshot_has_too(machine, live, shop):
    live.prompt().edit("a.py", "line 3", "total = sum_of_prices(cart)").stop()
    assert live.changes().files[0].diff.texts
    assert machine.json("blame", "a.py:4", "--json", cwd=shop)[0]["step"]["id"] == live.key


def test_what_the_person_edits_between_turns_is_not_the_sessions(live, shop, tmp_path):
    start = tree_of(shop)
    live.turn("sed -i 's/line 1/first/' a.py")
    by_hand(shop, "sed -i 's/line 5/mine/' a.py; echo mine >mine.txt; rm b.py")
    live.turn("sed -i 's/line 8/second/' a.py")
    assert live.reasons() == {"a.py": []}
    assert live.lines() == ["-line 1", "+first", "-line 8", "+second"]
    assert applied(start, patch_for(live.changes().files), tmp_path / "copy") != start
    by_hand(shop, "sed -i 's/first/mine too/' a.py")
    live.turn("sed -i 's/mine too/third/' a.py")
    assert live.reasons() == {"a.py": [Reason.SOMEONE_ELSE]}
    assert (live.reasons(3), live.lines(3)) == ({"a.py": []}, ["-mine too", "+third"])


def test_two_sessions_in_one_tree_each_get_their_own(machine, live, shop):
    other = Live(machine, shop).prompt()
    live.prompt().run("sed -i 's/line 1/ours/' a.py")
    other.run("sed -i 's/line 5/theirs/' a.py")
    other.begin("Bash", {"command": "make"})
    tick()
    live.edit("a.py", "line 8", "ours too")
    other.end(stdout="")
    assert live.lines() == ["-line 1", "+ours", "-line 8", "+ours too"]
    assert other.lines() == ["-line 5", "+theirs"]
    assert live.reasons() == other.reasons() == {"a.py": []}
    other.begin("Bash", {"command": "make"})
    live.run("echo whose >>b.py")
    other.end(stdout="")
    assert live.reasons() == other.reasons() == {"a.py": [], "b.py": [Reason.OTHER_SESSION]}


@pytest.fixture
def upstream(shop):
    by_hand(
        shop,
        "git checkout -qb up; sed -i 's/line 8/theirs/' a.py; echo new >new.py; rm b.py;"
        "git add -A; git commit -qm up; git checkout -q main",
    )


@pytest.mark.parametrize(
    "commands",
    [
        ["git merge -q up", "{edit}"],
        ["{edit} && git commit -qam own", "git merge -q --no-edit up"],
        ["{edit} && git commit -qam own && git rebase -q up"],
        ["{edit}", "git pull -q --rebase --autostash . up"],
        ["git checkout -q up && {edit}"],
        ["{edit} && git commit -qam own", "git merge -q --squash up", "git commit -qm all"],
        ["{edit} && git commit -qam own", "git merge -q --no-commit up", "git merge --abort"],
        ["{edit} && git commit -qam own", "git checkout -q up"],
    ],
)
def test_what_git_brings_in_is_not_the_sessions(live, upstream, commands):
    live.turn(*(command.format(edit="sed -i 's/line 1/own/' a.py") for command in commands))
    assert (live.reasons(), live.lines()) == ({"a.py": []}, ["-line 1", "+own"])


@pytest.mark.parametrize(
    ("begin", "end"), [("merge up", "commit -q --no-edit"), ("rebase up", "rebase --continue")]
)
def test_how_it_resolved_a_conflict_is_its_own(live, shop, upstream, begin, end):
    by_hand(shop, "sed -i 's/line 8/ours/' a.py; git commit -qam ours")
    live.turn(f"git {begin}", f"sed -i '/^[<=>]/d' a.py; git add a.py; git {end}")
    assert live.reasons() == {"a.py": []}
    assert [line[:2] for line in live.lines()] == ["-<", "-=", "->"]


def test_a_conflict_that_is_resolved_within_the_merging_step_is_marked(live, shop, upstream):
    by_hand(shop, "sed -i 's/line 8/ours/' a.py; git commit -qam ours")
    live.turn("git merge up; sed -i '/^[<=>]/d' a.py; git commit -qam merged")
    assert live.reasons() == {"a.py": [Reason.MIXED_WITH_MERGE]}


def test_a_look_that_comes_too_late_makes_only_that_file_partial(live, shop):
    live.prompt().run("echo x | tee -a a.py b.py", look=False).stop(look=False)
    by_hand(shop, "echo mine >>b.py")
    look(live.machine)
    assert live.reasons() == {"a.py": [], "b.py": [Reason.LATE]}


def test_a_step_before_the_first_look_is_marked_and_an_edit_keeps_its_own_record(live, shop):
    by_hand(shop, "echo dirty >>a.py")
    live.prompt(look=False).edit("a.py", "line 1", "own").run("echo x | tee -a b.py").stop()
    assert live.reasons() == {"a.py": [], "b.py": []}
    assert live.lines() == ["-line 1", "+own", "+x"]
    live.prompt(look=False).run("echo x | tee new.py").stop()
    assert live.reasons(2) == {"new.py": [Reason.LATE], "": [Reason.LATE]}


def test_two_steps_between_looks_give_an_exact_diff_and_say_that_the_step_is_unsure(live):
    live.prompt().run("echo x | tee -a a.py", look=False)
    tick()
    live.run("echo y | tee -a a.py").stop()
    assert (live.lines(), live.reasons()) == (["+x", "+y"], {"a.py": [Reason.SHARED_STEP]})
    assert not live.changes().net.partial


def test_an_edit_that_a_command_takes_back_before_the_look_is_no_change(live):
    live.prompt().edit("a.py", "line 1", "own", look=False).run("git checkout a.py").stop()
    assert live.reasons() == {}


def test_a_command_in_the_background_or_in_a_nested_repository_is_marked(live, shop):
    by_hand(shop, "git init -q inner")
    live.turn("cd inner && echo x | tee x")
    assert live.reasons() == {"": [Reason.OTHER_REPOSITORY]}
    live.prompt().begin("Bash", {"command": "npm run dev"}).end(backgroundTaskId="b1").stop()
    assert live.reasons(2) == {"": [Reason.BACKGROUND]}
    assert live.turn("true &").reasons(3) == {"": [Reason.BACKGROUND]}


def test_a_write_that_git_status_passes_over_is_marked(live, shop, tmp_path):
    inner = repository(tmp_path / "inner", {"lib.py": "one\n"})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", inner, "inner")
    commit(shop, "Add a submodule")
    by_hand(shop, "git update-index --assume-unchanged b.py; echo mine >>inner/lib.py")
    write = "python3 -c \"open('{}', 'a').write('x')\""
    assert live.turn(write.format("a.py")).reasons() == {"a.py": []}
    assert live.turn(write.format("inner/lib.py")).reasons(2) == {"": [Reason.OTHER_REPOSITORY]}
    assert live.turn(write.format("b.py")).reasons(3) == {"": [Reason.UNWATCHED]}
    by_hand(shop, "echo mine >>b.py; echo mine >inner/new.py")
    assert live.turn("true").reasons(4) == {}
    assert live.prompt().edit("b.py", "mine", "ours").stop().reasons(5) == {"b.py": []}


def test_secrets_binary_and_huge_files_are_recorded_as_changed_without_content(machine, live, shop):
    (shop.parent / "key").write_text("-----BEGIN " + "PRIVATE KEY-----\nquokka\n")
    by_hand(shop, "echo A=quokka >.env; git add .env; git commit -qm env")
    live.turn(
        "echo B=quo''kka | tee -a .env; cat ../key >deploy; printf 'quo''kka\\0' >blob;"
        "yes quo''kka | head -c 2097153 >huge; mkdir build; echo quo''kka >build/out;"
        "echo A= >.env.example; yes | head -c 2097152 >large"
    )
    assert live.reasons() == {
        ".env": [Reason.SECRET],
        ".env.example": [],
        "blob": [Reason.BINARY],
        "deploy": [Reason.SECRET],
        "huge": [Reason.TOO_LARGE],
        "large": [],
    }
    assert b"quokka" not in in_vault(machine, live)


def test_past_the_limits_files_are_only_named_or_not_looked_at(machine, live, monkeypatch):
    monkeypatch.setattr(contents, "MAX_SNAPSHOT_FILES", 2)
    live.turn("for n in 1 22 333; do echo $n >$n; done")
    assert live.reasons() == {"1": [], "22": [], "333": [Reason.OVER_LIMIT]}
    monkeypatch.setattr(work_tree, "MAX_DIFFERING_FILES", 3)
    live.turn("touch more")
    assert live.reasons(2) == {"": [Reason.COMMAND]}


def test_a_file_that_was_ignored_is_never_taken_for_a_new_one(live, shop):
    by_hand(shop, "mkdir build; echo mine >build/keep")
    live.turn("echo x | tee -a build/keep; : >.gitignore")
    assert live.reasons()["build/keep"] == [Reason.IGNORED]
    live.machine.run("undo", live.id, "--yes", ok=False)
    assert (shop / "build/keep").exists()


def test_a_file_that_becomes_ignored_is_not_taken_for_deleted(live, shop):
    by_hand(shop, "echo mine >notes")
    assert live.turn("echo notes | tee -a .gitignore").reasons() == {".gitignore": []}


def test_line_ends_that_git_converts_are_those_of_the_disk(live, shop, tmp_path):
    by_hand(shop, "git config core.autocrlf true; rm a.py; git checkout a.py")
    start = tree_of(shop)
    changes = live.turn("sed -i 's/line 1/own/' a.py && git commit -qm own a.py").changes()
    assert (changes.net.added, changes.net.partial) == (1, False)
    assert applied(start, patch_for(changes.files), tmp_path / "copy") == tree_of(shop)


def test_a_repository_without_a_commit_has_snapshots_too(machine, tmp_path):
    git(tmp_path, "init", "-q", "fresh")
    live = Live(machine, tmp_path / "fresh").turn("echo x | tee a; git add a; git commit -qm a")
    assert (live.reasons(), live.lines()) == ({"a": []}, ["+x"])


def test_looking_and_blame_write_nothing_to_the_repository_and_run_none_of_its_programs(
    machine, live, shop, tmp_path
):
    def state():
        return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in (shop / ".git").rglob("*")}

    (shop / ".gitattributes").write_text("a.py filter=one\nb.py filter=two\n")
    commit(shop, "Filter")
    trap = machine.program("trap", f"touch '{tmp_path}/ran'; cat")
    for key in "filter.one.clean", "filter.two.process", "core.fsmonitor":
        git(shop, "config", key, str(trap))
    shutil.copy(trap, shop / ".git/hooks/post-index-change")
    before = state()
    live.turn("touch b.py; sed -i s/line/LINE/ a.py")
    machine.run("blame", "a.py:2", cwd=shop)
    assert live.reasons() == {"a.py": [Reason.FILTERED]}
    assert state() == before
    assert not (tmp_path / "ran").exists()
    shell(shop, "git status")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("where", ["turned off", "no git", "home"])
def test_where_there_are_no_snapshots(machine, shop, where):
    folder = repository(machine.home, {}) if where == "home" else shop
    live = Live(machine, folder)
    if where == "turned off":
        machine.configure("[capture]\nsnapshots = false")
    elif where == "no git":
        shutil.rmtree(shop / ".git")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(machine.home))
        live.turn("echo quo''kka | tee new.py")
    assert live.reasons() == {"": [Reason.COMMAND]}
    assert b"quokka" not in in_vault(machine, live)


def test_an_excluded_folder_and_a_pause_stay_out_of_snapshots(machine, live, shop):
    machine.configure(f'[capture]\nexclude = ["{shop}/legacy/deep"]')
    by_hand(shop, "echo quokka >legacy/deep/wombat")
    by_hand(shop, "echo 'echo quo\"\"kka | tee -a legacy/deep/*' >../script")
    live.turn("sh ../script; echo x >>a.py")
    assert live.reasons() == {"a.py": [], "": [Reason.EXCLUDED]}
    transcript = Transcript(machine, cwd=shop, at=time.time() - 1)
    transcript.id, transcript.path = live.session_id, transcript.path.with_stem(live.session_id)
    machine.run("pause")
    transcript.at = time.time() - 1
    transcript.prompt("Write it")
    by_hand(shop, "echo quokka >paused.txt")
    look(machine)
    machine.run("resume")
    live.turn("echo y | tee -a a.py")
    assert live.lines(2) == ["+y"]
    assert b"quokka" not in in_vault(machine, live)
    assert b"wombat" not in in_vault(machine, live)


def test_merge_export_and_forget_cover_snapshots(machine, live, shop, tmp_path):
    (tmp_path / "script").write_text("echo quokka | tee -a a.py legacy/deep/*")
    live.turn("sh ../script")
    patch = machine.run("diff", live.id).stdout
    other = Machine(tmp_path / "other")
    assert other.merge(machine.folders.data) == {"new": 1}
    assert other.merge(machine.folders.data) == {"same": 1}
    assert other.run("diff", live.id).stdout == patch
    strict = Machine(tmp_path / "strict")
    strict.sync()
    strict.configure(f'[capture]\nexclude = ["{shop}/legacy/deep"]')
    strict.merge(machine.folders.data)
    assert b"older\n" not in in_vault(strict, live)
    assert strict.json("diff", live.id, "--json")["reasons"][0]["reason"] == "excluded"
    machine.run("export", live.id, tmp_path / "out")
    exported = {path.read_text() for path in (tmp_path / "out/snapshots").iterdir()}
    assert {TEN, f"{TEN}quokka\n"} < exported
    machine.configure(f'[capture]\nexclude = ["{shop}/legacy/deep"]')
    machine.run("forget", "--excluded", "--yes")
    assert not os.listdir(machine.folders.vault)
    assert b"quokka" not in machine.folders.index_file.read_bytes()


def test_the_hook_alone_keeps_snapshots_and_leaves_nothing_running(machine, live, shop):
    def fire(event, looks=False, **fields):
        machine.fire(live.payload(event, **fields), CLAUDE_PID=str(os.getpid()))
        return live

    machine.run("install")
    live.hook = fire
    fire("SessionStart")
    time.sleep(4)  # A catch-up alone has ended by now.
    progress = Recording(machine.folders.vault, live.id).snapshot_progress_file
    wait_until(progress.exists)
    first = progress.read_bytes()
    live.prompt()
    wait_until(lambda: progress.read_bytes() != first)
    live.run("sed -i 's/line 1/own/' a.py").stop()
    fire("SessionEnd")
    wait_until(lambda: not machine.processes())
    assert (live.reasons(), live.lines()) == ({"a.py": []}, ["-line 1", "+own"])
    assert not machine.folders.log.exists()


def test_a_command_is_timed_by_its_hooks_or_else_from_the_step_before(machine, live, shop):
    """Codex writes a command into its transcript only once that is over."""

    def in_transcript(command, key=None):
        transcript.at = time.time() - 1
        block = {
            "type": "tool_use",
            "id": key or "own",
            "name": "Bash",
            "input": {"command": command},
        }
        transcript.call_id = block["id"]
        transcript.reply(block).wait(-1).result()
        look(machine)

    transcript = Transcript(machine, cwd=shop)
    transcript.id, transcript.path = live.session_id, transcript.path.with_stem(live.session_id)
    live.prompt().run(command := "echo x | tee -a a.py; sleep 0.1", look=False)
    in_transcript(command, live.key)
    by_hand(shop, command := "echo y | tee -a b.py; sleep 0.1")
    in_transcript(command)
    machine.sync()
    live.stop()
    assert (live.reasons(), live.lines()) == ({"a.py": [], "b.py": []}, ["+x", "+y"])
    assert [step.action.paths for step in machine.tools(live.id)] == [("a.py",), ("b.py",)]


def test_an_agent_that_tells_of_a_step_only_at_its_end_has_its_changes(machine, live, shop):
    def cursor(event, **fields):
        about = {"conversation_id": live.session_id, "generation_id": "turn", "cursor_version": "2"}
        about |= {"hook_event_name": event, "workspace_roots": [str(shop)]}
        machine.spool(about | fields, agent="cursor", event=event)
        look(machine)

    cursor("beforeSubmitPrompt", prompt="Change it")
    for tool, given, command in (
        ("Shell", {"command": "make"}, "echo x >>b.py"),
        ("Write", {"path": f"{shop}/new.py", "contents": "y\n"}, "echo y >new.py"),
        ("Delete", {"path": f"{shop}/legacy/old.py"}, "rm legacy/old.py"),
    ):
        by_hand(shop, f"{command}; sleep 0.05")
        cursor("postToolUse", tool_name=tool, tool_input=given, tool_use_id=tool)
    live.id = SessionRef("cursor", live.session_id).id
    assert (live.changes().net.partial, live.lines()) == (False, ["+x", "-old", "+y"])


def test_what_others_commit_during_a_long_break_is_not_kept(machine, live, shop, monkeypatch):
    live.turn("echo x | tee -a a.py")
    by_hand(shop, "echo quokka >b.py; git commit -qam mine; sleep 1")
    monkeypatch.setattr(snapshots, "_BREAK_SECONDS", 0.9)
    live.turn("echo y | tee -a a.py")
    assert (live.reasons(), live.lines()) == ({"a.py": []}, ["+x", "+y"])
    assert b"quokka" not in in_vault(machine, live)


def test_a_file_written_just_before_a_look_still_moves_with_its_folder(live, monkeypatch):
    monkeypatch.setattr(work_tree, "TICK", 5)
    live.turn("echo x | tee -a legacy/old.py", "mv legacy modern")
    assert live.reasons() == {"modern/deep/older.py": [], "modern/old.py": []}
