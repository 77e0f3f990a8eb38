import os
import subprocess
import time

import pytest

from recorder.ingest.history import import_history
from tests.support.claude import LONG_AGO, Transcript, red_to_green


def titles(machine, *filters):
    return [session["title"] for session in machine.json("list", "--json", *filters)]


def test_show_gives_the_session_and_its_timeline(machine):
    session = red_to_green(machine)
    machine.run("sync")
    shown = machine.json("show", session.id, "--json")
    timeline = shown.pop("timeline")
    assert [shown] == machine.json("list", "--json")
    assert (
        shown.items()
        >= {
            "agent": "claude-code",
            "agent_session_id": session.id,
            "project": "shop",
            "title": "Fix the discount. Then commit.",
            "state": "done",
            "started_at": "2026-11-02T09:00:01.000Z",
            "steps": 5,
            "tests": {"passed": 3, "failed": 0},
            "cost_usd": 0.027,
        }.items()
    )
    assert [(s["label"], s["status"], s["seconds"]) for s in timeline if s["kind"] == "tool"] == [
        ("Read cart.py", "done", 1),
        ("pytest -q", "failed", 1),
        ("Edit cart.py", "done", 1),
        ("pytest -q", "done", 1),
        ("git commit -am fix", "done", 1),
    ]
    assert "pytest -q" in machine.run("show", shown["id"][:5]).stdout


def test_list_is_newest_first_and_filters(machine):
    red_to_green(machine, "old")
    Transcript(machine, "new", cwd="/work/blog", at=time.time() - 60).pytest(1).answer()
    machine.run("sync")
    assert titles(machine) == ["new", "old"]
    assert titles(machine, "--tests", "failed") == titles(machine, "--project", "shop") == ["old"]
    assert titles(machine, "--since", "1h") == titles(machine, "--project", "/work/blog") == ["new"]
    assert titles(machine, "--agent", "codex") == []
    assert "--agent" in machine.run("list", "--agent", "other", ok=False).stderr
    assert "--since" in machine.run("list", "--since", "soon", ok=False).stderr


def test_last_prefers_the_current_project(machine):
    project = machine.home / "shop"
    (project / ".git").mkdir(parents=True)
    (project / "src").mkdir()
    red_to_green(machine, "here", cwd=project / "src")
    red_to_green(machine, "elsewhere", at=LONG_AGO + 999)
    machine.run("sync")
    assert machine.json("show", "last", "--json", cwd=project)["title"] == "here"
    assert machine.json("show", "last", "--json")["title"] == "elsewhere"
    assert "nope" in machine.run("show", "nope", ok=False).stderr


def test_all_history_is_copied_first_and_then_indexed_newest_first(machine):
    for age in (2, 0, 1):
        os.utime(red_to_green(machine, f"age {age}").path, (LONG_AGO - age,) * 2)
    seen = []
    with machine.archive() as archive:

        def advance(progress):
            titles = "".join(sorted(s.title[-1] for s in archive.index.sessions()))
            seen.append((*progress.stage, len(list(machine.folders.vault.iterdir())), titles))

        import_history(archive, advance)
    assert seen[1:-1] == [
        ("copying", 0, 0, ""),
        ("copying", 1, 1, ""),
        ("copying", 2, 2, ""),
        ("indexing", 0, 3, ""),
        ("indexing", 1, 3, "0"),
        ("indexing", 2, 3, "01"),
        ("indexing", 3, 3, "012"),
    ]
    assert machine.run("sync").stderr == "Nothing new.\n"


@pytest.mark.parametrize("pattern", ["~/clients", "~/clients/", "~/cli*/acme", "acme", "~/link"])
def test_an_excluded_project_leaves_nothing_behind(machine, pattern):
    (machine.home / "link").symlink_to("clients")
    machine.configure(f'[capture]\nexclude = ["{pattern}"]\n')
    excluded = red_to_green(machine, "excluded", cwd=machine.home / "clients" / "acme" / "api")
    machine.spool(excluded.hook("Stop"))
    red_to_green(machine, "kept", cwd=machine.home / "clients-old")
    machine.sync()
    assert [session.title for session in machine.sessions()] == ["kept"]
    assert len([*machine.folders.vault.iterdir(), *machine.folders.spool.iterdir()]) == 1


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[share]\ndenny = []", "denny"),
        ("[capture]\nexclude = 'a'", "capture.exclude"),
        ("\n[a b]", "line 2"),
    ],
)
def test_a_wrong_config_is_named(machine, config, cause):
    machine.configure(config)
    message = machine.run("sync", ok=False).stderr
    assert "config.toml is not valid" in message
    assert cause in message


def test_transcript_text_reaches_a_terminal_only_as_text(machine):
    hostile = "[/b] [red \x1b]0;title\x07 \x1b[2J \x9b \u202e 名 :smile:"
    Transcript(machine, hostile, cwd="/work/\x1b[31m").bash(hostile).answer(hostile)
    machine.run("sync")
    for command in (["list"], ["show", "last"]):
        environment = machine.environment | {"PYTHONIOENCODING": "cp1252"}
        output = subprocess.check_output(machine.command(*command), env=environment).decode()
        assert "[/b] [red 名 :smile:" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_export_overwrites_only_an_earlier_state_of_the_same_file(machine):
    session = red_to_green(machine)
    machine.run("sync")
    machine.run("export", "last", "out")
    session.prompt("More")
    file = machine.home / machine.run("export", "last", "out").stdout.strip()
    assert file.read_bytes() == session.path.read_bytes()
    file.write_text("mine")
    machine.run("export", "last", "out", ok=False)
    assert file.read_text() == "mine"


def test_the_window_says_that_it_needs_a_terminal(machine):
    machine.run(ok=False)
