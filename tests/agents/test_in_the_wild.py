"""Each agent's files and settings as they are moved, shared and edited in real use."""

import json
import shlex
import sqlite3
from contextlib import closing

import pytest

from recorder.agents.codex.scripts import calls_in
from recorder.system.zstd import zstd
from tests.support.claude import Transcript
from tests.support.samples import sample_home

THEIRS = {"hooks": [{"type": "command", "command": "their-hook"}]}


def test_codex_hooks_of_others_keep_their_places_and_trust_is_left_to_the_person(machine):
    home = machine.home / "other codex"
    home.mkdir()
    file = home / "hooks.json"
    file.write_text(json.dumps({"hooks": {"Stop": [THEIRS]}}))
    assert "trust" in machine.run("install", "codex", CODEX_HOME=str(home)).stderr
    settings = json.loads(file.read_text())
    assert settings["hooks"]["Stop"][0] == THEIRS
    settings["hooks"]["Stop"].append(THEIRS)
    file.write_text(json.dumps(settings))
    machine.run("uninstall", "codex", CODEX_HOME=str(home))
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [THEIRS, {"hooks": []}, THEIRS]}}
    assert [path.name for path in home.iterdir()] == ["hooks.json"]


def test_gemini_settings_keep_their_comments_and_timeouts_are_milliseconds(machine):
    file = machine.home / ".gemini" / "settings.json"
    file.parent.mkdir()
    before = '// mine\n{\n  /* why */\n  "ui": {"url": "http://x/*y"} // last\n}\n'
    file.write_text(before)
    machine.run("install", "gemini-cli")
    after = file.read_text()
    assert all(comment in after for comment in ("// mine", "/* why */", "// last"))
    assert '"timeout": 5000' in after
    machine.run("uninstall", "gemini-cli")
    assert file.read_text() == before


def test_a_rollout_that_is_archived_and_then_compressed_stays_one_session(machine):
    machine.copy_in(sample_home("codex/basic"))
    machine.sync()
    before = machine.timeline()
    (file,) = machine.home.glob(".codex/sessions/**/rollout-*.jsonl")
    archived = machine.home / ".codex" / "archived_sessions" / file.name
    archived.parent.mkdir()
    file.rename(archived)
    machine.sync()
    archived.with_suffix(".jsonl.zst").write_bytes(zstd.compress(archived.read_bytes()))
    archived.unlink()
    machine.sync()
    assert len(machine.sessions()) == 1
    assert machine.timeline() == before


def test_a_file_that_unpacks_to_far_too_much_is_kept_and_named(machine):
    machine.copy_in(sample_home("codex/basic"))
    (file,) = machine.home.glob(".codex/sessions/**/rollout-*.jsonl")
    bomb = zstd.compress(file.read_bytes()) + zstd.compress(bytes(1 << 26)) * 2000
    file.with_suffix(".jsonl.zst").write_bytes(bomb)
    file.unlink()
    machine.run("sync")
    assert machine.not_understood() > 0
    assert len(machine.tools()) == 5


def test_opencode_is_read_while_it_writes_and_its_credentials_stay_out(machine, tmp_path):
    machine.copy_in(sample_home("opencode/basic"))
    (file,) = machine.home.glob(".local/share/opencode/opencode.db")
    secret = "stored-" + "credential"
    with closing(sqlite3.connect(file, isolation_level=None)) as theirs:
        theirs.execute("PRAGMA journal_mode = WAL")
        theirs.execute(f"CREATE TABLE our_account AS SELECT '{secret}' AS token")
        machine.sync()
        theirs.execute(
            "UPDATE part SET data = replace(data, '3 passed', '7 passed'),"
            " time_updated = time_updated + 1"
        )
        theirs.execute("BEGIN IMMEDIATE")  # It is in the middle of its next write.
        machine.sync()
        assert machine.timeline()[0].totals.tests.passed == 7
    assert len(machine.tools()) == 5
    (exported,) = machine.run("export", "last", tmp_path / "out").stdout.splitlines()
    with open(exported) as rows:
        kept = rows.read()
    assert "7 passed" in kept
    assert secret not in kept


def test_cursor_payloads_are_kept_but_are_no_claude_code_session(machine):
    machine.sync()
    payload = Transcript(machine).hook("UserPromptSubmit", prompt="Hi", cursor_version="2.1")
    machine.spool(payload)
    machine.sync()
    assert machine.sessions() == []
    with machine.archive() as archive:
        (folder,) = machine.folders.vault.iterdir()
        kept = [record.data for _, record in archive.recording(folder.name).records()]
    assert json.loads(kept[-1]) == payload


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ('await tools.exec_command({cmd: "ls \\"a b\\""})', [{"cmd": 'ls "a b"'}]),
        ("const c = 'make'; tools.run({ 'cmd': c, o: {cmd: 'x'} })", [{"cmd": "make", "o": None}]),
        ("tools.run({cmd: `echo ${x}`}); tools.patch(`a\\nb`)", [{"cmd": None}, "a\nb"]),
        ('// tools.run("no")\ntext("tools.run(1)")', []),
    ],
)
def test_code_mode_scripts_give_only_their_literal_calls(script, calls):
    assert [given for _, given in calls_in(script)] == calls


@pytest.mark.parametrize(
    ("sample", "start"),
    [
        ("claude-code/a-basic", "claude --resume"),
        ("codex/basic", "codex resume"),
        ("gemini-cli/basic", "gemini --resume"),
        ("opencode/basic", "opencode --session"),
    ],
)
def test_each_session_has_the_command_that_resumes_it(machine, sample, start):
    machine.copy_in(sample_home(f"{sample}"))
    machine.sync()
    (session,) = machine.json("list", "--json")
    words = ["cd", session["folder"], "&&", *start.split(), session["agent_session_id"]]
    assert shlex.split(session["resume"]) == words
