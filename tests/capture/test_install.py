import json
import stat

import pytest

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
        ("echo '2.1.90 (Claude Code)'", BASIC),
        ("exit 1", BASIC),
        (
            "echo '1.0.60 (Claude Code)'",
            BASIC.replace("SessionStart", "").replace("SessionEnd", ""),
        ),
    ],
)
def test_an_older_or_unknown_version_gets_only_events_that_it_knows(machine, answer, events):
    machine.run("install")
    machine.program("claude", answer)
    assert "basic events" in machine.run("install").stderr
    assert hooked(machine) == sorted(events.split())


def test_the_config_dir_variable_is_respected_and_remembered(machine):
    elsewhere = machine.home / "work config"
    machine.run("install", CLAUDE_CONFIG_DIR=str(elsewhere))
    assert (elsewhere / "settings.json").exists()
    assert not machine.claude.exists()
    with machine.archive() as archive:
        assert archive.homes("claude-code") == [elsewhere, machine.claude]


def test_an_unknown_agent_is_named(machine):
    assert "cannot record 'vim'" in machine.run("install", "vim", ok=False).stderr
