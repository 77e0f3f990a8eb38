import json
import stat

import pytest

from tests.support.claude import Transcript
from tests.support.samples import sample_home

BASIC = (
    "SessionStart UserPromptSubmit PreToolUse PostToolUse Notification SubagentStop Stop SessionEnd"
)
NEWER = "PermissionRequest PostToolUseFailure PostToolBatch SubagentStart StopFailure Interrupt"
THEIRS = {
    "permissions": {"deny": ["Bash(rm:*)"]},
    "env": {"NAME": "Zoë 名"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "PreCompact": [{"matcher": "auto", "hooks": [{"type": "command", "command": "x"}]}],
    },
}
PRETTY = json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n"


def settings(machine, data):
    machine.claude.mkdir(exist_ok=True)
    machine.settings.write_bytes(data if isinstance(data, bytes) else data.encode())


def hooked(machine):
    hooks = json.loads(machine.settings.read_bytes()).get("hooks", {})
    return sorted(e for e, groups in hooks.items() for g in groups if "stepreel-hook" in str(g))


@pytest.mark.parametrize(
    "original",
    [
        PRETTY,
        json.dumps(THEIRS),
        json.dumps(THEIRS, indent="\t"),
        "\ufeff" + PRETTY.replace("\n", "\r\n"),
        '{"limit": 1.50e3, "hooks": {}}',
        '{"hooks": {"Stop": []}}',
        "{}\n",
    ],
)
def test_install_keeps_the_rest_and_uninstall_gives_the_same_bytes_back(machine, original):
    settings(machine, original)
    machine.settings.chmod(0o640)
    machine.run("install")
    assert hooked(machine) == sorted(f"{BASIC} {NEWER}".split())
    before, after = json.loads(original.lstrip("\ufeff")), json.loads(machine.settings.read_bytes())
    assert after | {"hooks": None} == before | {"hooks": None}
    for event, groups in before.get("hooks", {}).items():
        assert after["hooks"][event][: len(groups)] == groups
    [backup] = machine.folders.backups.iterdir()
    assert backup.read_bytes() == original.encode()
    machine.run("uninstall")
    assert machine.settings.read_bytes() == original.encode()
    assert stat.S_IMODE(machine.settings.stat().st_mode) == 0o640
    assert list(machine.claude.iterdir()) == [machine.settings]


def test_a_repeat_changes_nothing(machine):
    settings(machine, PRETTY)
    for command in ("install", "uninstall"):
        machine.run(command)
        before = machine.settings.stat(), list(machine.folders.backups.iterdir())
        machine.run(command)
        assert machine.settings.stat().st_mtime_ns == before[0].st_mtime_ns
        assert list(machine.folders.backups.iterdir()) == before[1]


def test_what_the_person_added_after_install_survives_uninstall(machine):
    machine.run("install")
    edited = json.loads(machine.settings.read_text()) | {"theme": "light"}
    edited["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    settings(machine, json.dumps(edited))
    machine.run("uninstall")
    assert json.loads(machine.settings.read_text()) == {
        "theme": "light",
        "hooks": {"Stop": THEIRS["hooks"]["Stop"]},
    }


def test_a_file_that_we_made_goes_with_the_hook(machine):
    machine.run("install", "claude-code")
    machine.run("uninstall")
    assert not machine.settings.exists()


def test_a_link_stays_and_its_target_is_written(machine):
    target = machine.home / "dotfiles.json"
    target.write_text(PRETTY, encoding="utf-8")
    machine.claude.mkdir()
    machine.settings.symlink_to("../dotfiles.json")
    machine.run("install")
    assert machine.settings.is_symlink()
    assert "stepreel-hook" in target.read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n  "a": 1\n]', "line 3 column 1"),
        (b"{\n // mine\n}", "line 2 column 2"),
        (b"[]", "must be a JSON object"),
        (b'{"hooks": []}', "must be a JSON object"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_settings_that_do_not_parse_are_refused_untouched(machine, command, content, cause):
    settings(machine, content)
    assert cause in machine.run(command, ok=False).stderr
    assert machine.settings.read_bytes() == content


@pytest.mark.parametrize(
    ("answer", "events"),
    [
        ("echo 2.1.90", f"{BASIC} PermissionRequest PostToolUseFailure SubagentStart StopFailure"),
        ("exit 1", BASIC),
        ("echo 1.0.60", BASIC.replace("SessionStart", "").replace("SessionEnd", "")),
    ],
)
def test_an_older_or_unknown_version_gets_only_events_that_it_knows(machine, answer, events):
    machine.run("install", "claude-code")
    machine.program("claude", answer)
    assert "only some events" in machine.run("install", "claude-code").stderr
    assert hooked(machine) == sorted(events.split())


def ran(machine, version, front_end):
    session = Transcript(machine)
    session.extra = {"version": version, "entrypoint": front_end}
    session.prompt("Go").answer()


def sync_an_hour_later(machine):
    with machine.archive() as archive:
        archive.index.set_note("hooks checked", b"0")
    machine.run("sync")


def test_without_a_program_the_transcripts_tell_the_version_and_hooks_follow_an_upgrade(machine):
    machine.program("claude", "exit 127")
    ran(machine, "2.0.44", "claude-desktop")
    machine.run("install", "claude-code")
    assert hooked(machine) == sorted([*BASIC.split(), "SubagentStart"])
    ran(machine, "2.1.300", "claude-desktop")
    sync_an_hour_later(machine)
    assert hooked(machine) == sorted(f"{BASIC} {NEWER}".split())
    machine.run("uninstall")
    assert not machine.settings.exists()


def test_the_oldest_release_in_use_decides(machine):
    ran(machine, "2.0.10", "claude-vscode")
    machine.run("install", "claude-code")
    assert hooked(machine) == sorted(BASIC.split())


def test_an_upgrade_brings_back_no_hook_that_was_taken_out(machine):
    machine.program("claude", "exit 127")
    machine.run("install", "claude-code")
    machine.settings.write_text("{}")
    ran(machine, "2.1.300", "cli")
    sync_an_hour_later(machine)
    assert machine.settings.read_text() == "{}"


def test_opencode_gets_its_plugin_only_from_version_2_on(machine):
    plugin = machine.home / ".config/opencode/plugins/stepreel.js"
    machine.program("opencode", "echo 1.19.5")
    machine.run("install", "opencode")
    assert not plugin.exists()
    machine.program("opencode", "echo 2.2.5")
    machine.copy_in(sample_home("opencode/v2-upgraded"))
    machine.run("sync")
    assert plugin.exists()


def test_copilot_gets_no_hook_that_could_deny_a_tool(machine):
    machine.run("install", "copilot-cli")
    hooks = json.loads((machine.home / ".copilot/hooks/stepreel.json").read_text())["hooks"]
    assert "PostToolUse" in hooks
    assert {"pretooluse", "permissionrequest"}.isdisjoint(map(str.lower, hooks))


def test_another_tools_cline_hook_is_left_in_place(machine):
    theirs = machine.home / ".cline/hooks/PreToolUse.sh"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("echo theirs")
    machine.run("install", "cline")
    assert "stepreel-hook" in theirs.with_suffix(".bash").read_text()
    machine.run("uninstall", "cline")
    assert [(file, file.read_text()) for file in theirs.parent.iterdir()] == [
        (theirs, "echo theirs")
    ]


def test_uninstall_finds_every_folder_whatever_the_variables_say_now(machine):
    machine.program("opencode", "echo 2.2.5")
    machine.run("install", "claude-code")
    moved = machine.home / "moved"
    variables = {"CLAUDE_CONFIG_DIR": str(moved / "a"), "XDG_CONFIG_HOME": str(moved / "b")}
    machine.run("install", "claude-code", "opencode", **variables)
    assert len([path for path in moved.rglob("*") if path.is_file()]) == 2
    said = machine.run("uninstall", "claude-code", "opencode", CLAUDE_CONFIG_DIR=str(moved)).stderr
    assert (said.count("hook removed"), said.count("no hook")) == (3, 0)
    assert not any(path.is_file() for path in (machine.settings, *moved.rglob("*")))


def test_the_config_dir_variable_is_respected_and_remembered(machine):
    elsewhere = machine.home / "work config"
    machine.run("install", CLAUDE_CONFIG_DIR=str(elsewhere))
    assert (elsewhere / "settings.json").exists()
    assert not machine.claude.exists()
    with machine.archive() as archive:
        assert archive.homes("claude-code") == [elsewhere, machine.claude]


def test_an_unknown_agent_is_named(machine):
    assert "vim" in machine.run("install", "vim", ok=False).stderr
