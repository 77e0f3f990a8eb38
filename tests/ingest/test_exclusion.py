"""What a person sees of `exclude`, `never` and `open_projects`."""

import json
import shutil
import time

import pytest

from recorder.index.database import delete_index
from recorder.vault.labels import Identity
from tests.app.test_control import titles, traces_of
from tests.support.claude import Transcript, red_to_green
from tests.support.git import git, repository, repository_with_worktree
from tests.support.machine import Machine
from tests.support.samples import sample_home


def setting(machine, key, *patterns):
    table, name = key.split(".")
    machine.configure(f"[{table}]\n{name} = {json.dumps(patterns, ensure_ascii=False)}")


def exclude(machine, *patterns):
    setting(machine, "capture.exclude", *patterns)


@pytest.fixture
def secret(machine):
    (folder := machine.home / "work" / "secret").mkdir(parents=True)
    (folder / "plan.txt").write_text("qqzebra")
    return folder


def visit(session, folder):
    return session.read(f"{folder}/plan.txt", "qqzebra").answer("It says qqzebra.")


def moved(session, folder):
    session.cwd = str(folder)
    return session.bash("cat plan.txt", "qqzebra")


WAYS_IN = {
    "Read": visit,
    "its folder moves": moved,
    "cd": lambda s, f: s.bash("cd secret && cat plan.txt", "qqzebra"),
    "relative": lambda s, f: s.bash("cat ./secret/plan.txt", "qqzebra"),
    "~": lambda s, f: s.bash("cat ~/work/secret/plan.txt", "qqzebra"),
    "glob": lambda s, f: s.bash("cat s*/plan.txt", "qqzebra"),
    "script": lambda s, f: s.bash(
        "python3 <<E\nprint(open('secret/plan.txt').read())\nE", "qqzebra"
    ),
    "search from above": lambda s, f: s.bash("grep -r qq .", "./secret/plan.txt:qqzebra"),
    "Grep": lambda s, f: s.tool("Grep", {"pattern": "qq", "path": str(f)}, "qqzebra"),
    "unknown tool": lambda s, f: s.tool("mcp__fs__get", {"uri": f"file://{f}/plan.txt"}, "qqzebra"),
    "typed": lambda s, f: s.user("<bash-input>cat secret/plan.txt</bash-input>").user("qqzebra"),
}


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize("way", WAYS_IN)
def test_recording_stops_where_a_session_goes_in(machine, secret, way, is_live):
    exclude(machine, "~/work/secret")
    session = Transcript(machine, "Look around", cwd=secret.parent).bash("before")
    if is_live:
        machine.sync()
    WAYS_IN[way](session, secret).prompt("Again").bash("after", "qqzebra")
    machine.spool(session.hook("Stop", last_assistant_message="qqzebra"))
    machine.sync()
    assert traces_of("qzebra", machine) == []
    assert [step.label for step in machine.tools()][:1] == ["before"]
    assert machine.sessions()[0].stop.folder == str(secret)


def test_show_and_the_report_say_that_it_stopped_and_claim_no_green(machine, secret):
    exclude(machine, "~/work/secret")
    visit(red_to_green(machine, cwd=secret.parent).prompt("More"), secret)
    for _ in range(2):
        machine.sync()
        reason = f'Recording stopped when the session went into {secret}, which "~/work/secret"'
        assert reason in machine.run("show", "last").stdout
        shown = machine.json("show", "last", "--json")
        assert shown["recording_stopped"].startswith(reason)
        assert (shown["state"], shown["verdict"]) == ("stopped", "stale")
        assert shown["changes"]["partial"]
        delete_index(machine.folders.index_file)
    report = machine.run("report", "last").stdout
    assert json.loads(report)["outcome"] == "stopped"
    assert "The recording ends before the session does" in report
    assert "secret" not in report


def test_a_hook_that_goes_in_stops_the_files_that_are_written_later(machine, secret):
    exclude(machine, str(secret))
    session = Transcript(machine, "Go", cwd=secret.parent, at=time.time() - 60)
    asked = {"tool_name": "Read", "tool_use_id": "a", "tool_input": {"file_path": f"{secret}/a"}}
    machine.spool(session.hook("PreToolUse", **asked), at=session.at + 0.5)
    machine.sync()
    session.answer("qqzebra")
    machine.spool(json.dumps(session.hook("Stop", text="qqzebra")).encode()[:-1])
    machine.sync()
    assert (titles(machine), traces_of("qzebra", machine)) == (["Go"], [])


def test_a_subagents_visit_stops_its_parent_and_long_outputs_follow_their_step(machine, secret):
    exclude(machine, str(secret))
    session = Transcript(machine, "Go", cwd=secret.parent)
    (results := session.path.with_suffix("") / "tool-results").mkdir(parents=True)
    (results / "early.txt").write_text("harmless output")
    session.bash("make", f"Saved to {results}/early.txt")
    child = Transcript(machine, cwd=secret.parent, at=session.at)
    child.path = results.with_name("subagents") / "agent-a.jsonl"
    child.path.parent.mkdir()
    visit(child, secret)
    (results / "late.txt").write_text("qqzebra")
    session.wait(9).bash("echo", f"Saved to {results}/late.txt").answer("qqzebra")
    machine.sync()
    assert traces_of("qzebra", machine) == []
    assert "log" in traces_of("harmless output", machine)


def test_a_line_that_is_half_written_waits(machine, secret):
    exclude(machine, str(secret))
    session = Transcript(machine, "Go", cwd=secret.parent)
    session.call("Write", {"content": "qqzebra", "file_path": f"{secret}/a"})
    whole = session.path.read_bytes()
    for end in whole.index(b"file_path"), len(whole):
        session.path.write_bytes(whole[:end])
        machine.sync()
        assert traces_of("qzebra", machine) == []


def test_a_visit_during_a_pause_stops_the_recording_too(machine, secret):
    exclude(machine, str(secret))
    session = Transcript(machine, "Go", cwd=secret.parent)
    machine.run("pause")
    session.at = time.time() - 1
    session.call("Read", {"file_path": f"{secret}/plan.txt"})
    machine.run("resume")
    session.wait(60).answer("qqzebra")
    machine.sync()
    assert traces_of("qzebra", machine) == []


def test_the_rest_is_imported_once_the_pattern_is_gone(machine, secret):
    exclude(machine, str(secret))
    visit(Transcript(machine, "Above", cwd=secret.parent), secret)
    Transcript(machine, "Inside", cwd=secret).answer()
    machine.sync()
    exclude(machine)
    machine.sync()
    shown = {
        s["title"]: (s["state"], s["recording_stopped"]) for s in machine.json("list", "--json")
    }
    assert shown == {"Above": ("done", None), "Inside": ("done", None)}


def test_a_worktree_stays_out_after_git_has_removed_it(machine):
    tree = repository_with_worktree(machine.home / "acme", machine.home / "t")
    exclude(machine, "~/acme")
    Transcript(machine, "qqzebra", cwd=tree).answer()
    machine.sync()
    git(machine.home / "acme", "worktree", "remove", tree)
    machine.sync()
    assert traces_of("qzebra", machine) == []


def test_a_bare_name_is_a_project_and_not_every_folder_of_that_name(machine):
    exclude(machine, "docs")
    (inner := repository(machine.home / "shop") / "docs").mkdir()
    Transcript(machine, "Shop", cwd=inner.parent).read("docs/a.md").answer()
    Transcript(machine, "Its docs", cwd=inner).answer()
    Transcript(machine, "The project", cwd=repository(machine.home / "docs")).answer()
    machine.sync()
    assert {(s.title, s.stop) for s in machine.sessions()} == {("Shop", None), ("Its docs", None)}


def test_case_counts_on_a_disk_that_tells_it_apart(machine, secret):
    if (other := secret.with_name("Secret")).exists():
        pytest.skip("This disk ignores case.")
    other.mkdir()
    exclude(machine, str(secret))
    Transcript(machine, "Kept", cwd=other).answer()
    machine.sync()
    assert titles(machine) == ["Kept"]


@pytest.mark.parametrize("name", ["no\u00a0break", "顧客\u3000秘密", "می\u200cخواهم"])
def test_a_folder_with_an_unusual_character_is_a_project(machine, name):
    Transcript(machine, "Go", cwd=f"/work/{name}").answer()
    machine.sync()
    assert machine.sessions()[0].project.root == f"/work/{name}"


def test_an_old_gemini_chat_that_names_no_folder_stays_out_and_doctor_counts_it(machine):
    machine.copy_in(sample_home("gemini-cli/legacy-0.27"))
    [chat] = machine.home.glob(".gemini/tmp/*/chats/*")
    chat.write_text(chat.read_text().replace("/home/sam/shop", "."))
    exclude(machine, "/home/sam/shop")
    machine.sync()
    assert traces_of("discount", machine) == []
    assert (
        "1 session kept out, since the folder is not known"
        in machine.run("doctor", ok=False).stdout
    )


@pytest.mark.parametrize("key", ["capture.exclude", "share.never", "share.open_projects"])
@pytest.mark.parametrize(
    "pattern", ["$CLIENTS/acme", "", "~nobodyhere/a", "!~/a", "../a", "~/a, ~/b"]
)
def test_a_pattern_that_can_match_nothing_is_an_error_that_names_it(machine, key, pattern):
    Transcript(machine, "qqzebra").answer()
    setting(machine, key, pattern)
    assert key in machine.run("sync", ok=False).stderr
    assert bool(traces_of("qzebra", machine)) == (key != "capture.exclude")


@pytest.mark.parametrize("command", ["list", "sync"])
def test_what_was_recorded_earlier_is_told_of_once_and_erased_only_when_asked(
    machine, secret, command
):
    Transcript(machine, "qqzebra", cwd=secret).answer()
    visit(Transcript(machine, "Above", cwd=secret.parent), secret)
    Transcript(machine, "Elsewhere").answer()
    machine.sync()
    exclude(machine, "~/work/secret")
    told = machine.run(command).stderr
    assert "2 sessions" in told
    assert "`stepreel forget --excluded`" in told
    assert "covers" not in machine.run("sync").stderr + machine.run("list").stderr
    assert "--yes" in machine.run("forget", "--excluded", ok=False).stderr
    assert len(titles(machine)) == 3
    machine.run("forget", "--excluded", "--yes")
    assert (titles(machine), traces_of("qzebra", machine)) == (["Elsewhere"], [])
    machine.run("forget", "--excluded")
    assert "either" in machine.run("forget", ok=False).stderr


def test_doctor_lists_each_pattern_with_its_projects(machine, secret):
    machine.configure(
        '[capture]\nexclude = ["~/work/secret", "~/wrok"]\n[share]\nnever = ["shop"]\n'
        'open_projects = ["/work/*"]'
    )
    Transcript(machine, "Go", cwd=secret).answer()
    Transcript(machine, "Go").answer()
    machine.sync()
    said = machine.run("doctor", ok=False).stdout
    assert f'capture.exclude "~/work/secret" matches {secret}\n' in said
    assert 'capture.exclude "~/wrok" matches no project so far\n' in said
    assert 'share.never "shop" matches /work/shop\n' in said
    assert 'share.open_projects "/work/*" matches /work/shop\n' in said


@pytest.mark.parametrize("is_excluded", [True, False])
@pytest.mark.parametrize("pattern", ["~/work/secret/**", "$HOME/work/secret"])
def test_a_session_that_went_into_a_never_folder_is_not_shared(
    machine, secret, pattern, is_excluded
):
    visit(Transcript(machine, "Go", cwd=secret.parent), secret)
    excluded = f'[capture]\nexclude = ["{secret}"]\n' * is_excluded
    machine.configure(f'{excluded}[share]\nnever = ["{pattern}"]')
    machine.sync()
    assert "share.never" in machine.run("share", "last", "--yes", ok=False).stderr
    assert machine.json("shares", "--json") == []


def test_never_covers_a_worktree_and_another_machines_home(machine, tmp_path):
    tree = repository_with_worktree(machine.home / "acme", machine.home / "t")
    laptop = Machine(tmp_path / "laptop")
    here, away = (
        Transcript(machine, "Go", cwd=tree),
        Transcript(laptop, "Go", cwd=laptop.home / "acme"),
    )
    laptop.run("sync")
    machine.run("merge", laptop.folders.data)
    machine.sync()
    shutil.rmtree(machine.home / "acme")
    shutil.rmtree(tree)
    setting(machine, "share.never", "~/acme")
    for session in here, away:
        assert "share.never" in machine.run("share", session.id, "--yes", ok=False).stderr


@pytest.mark.parametrize(
    ("pattern", "is_open"),
    [
        ("~/work/zorblax/", True),
        ("$HOME/work/zorblax", True),
        ("zorblax", True),
        ("~/work/*", True),
        ("~/work", False),
        ("~/*", False),
        ("work", False),
        ("~/work/Zorblax", False),
    ],
)
def test_only_a_pattern_for_the_very_project_opens_it(machine, pattern, is_open):
    red_to_green(machine, cwd=repository(machine.home / "work" / "zorblax"))
    setting(machine, "share.open_projects", pattern)
    assert ("zorblax" in machine.report().task.title) == is_open


def test_a_session_that_was_stored_without_its_project_is_judged_by_its_records(machine):
    """Up to 0.2.0, a folder with an unusual character gave none."""
    for name in "acme", "shop":
        Transcript(machine, name, cwd=f"/work/{name}/no\u00a0break").answer()
    machine.sync()
    shutil.rmtree(machine.claude)
    with machine.archive() as archive:
        for session in machine.sessions():
            recording = archive.recording(session.id)
            recording.identify(Identity(session.agent, session.agent_session_id))
            recording.flush()
    exclude(machine, "/work/acme")
    machine.run("forget", "--excluded", "--yes")
    assert titles(machine) == ["shop"]
