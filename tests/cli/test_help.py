"""Help, completion and the manual agree with the program."""

import re
import subprocess
import tomllib

import msgspec
import pytest

import tui.main  # noqa: F401  It adds `demo`.
from recorder import __version__
from recorder.cli import stepreel
from recorder.system.settings import Config
from tests.support import needs

NAMED = {name: stepreel.get_command(None, name) for name in stepreel.list_commands(None)}
COMMANDS = [*NAMED.values(), *NAMED["token"].commands.values()]


def test_each_command_has_an_example_and_a_place_in_the_manual():
    manual = (needs.ROOT / "docs" / "commands.md").read_text("utf-8")
    for command in COMMANDS:
        assert re.search(rf"Example: .*stepreel (token )?{command.name}\b", command.help)
        assert re.search(rf"`(token )?{command.name}\b", manual), command.name
        for option in (name for parameter in command.params for name in parameter.opts):
            assert not option.startswith("--") or option in manual, option


def test_the_manuals_config_is_valid_and_has_every_key():
    manual = (needs.ROOT / "docs" / "commands.md").read_text("utf-8")
    written = tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", manual)[1])
    every = msgspec.to_builtins(msgspec.convert(written, Config))
    assert {t: set(keys) for t, keys in written.items()} == {t: set(k) for t, k in every.items()}


def test_version(machine):
    assert __version__ in machine.run("--version").stdout


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(stepreel completion bash)"; COMP_WORDS=(stepreel unsh); COMP_CWORD=1;'
            '_stepreel_completion stepreel; echo "${COMPREPLY[@]}"',
        ),
        ("fish", "stepreel completion fish | source; complete -C 'stepreel unsh'"),
    ],
)
def test_a_real_shell_completes_a_command(shell, script):
    assert subprocess.check_output([needs.program(shell), "-c", script]).split()[0] == b"unshare"


def test_the_help_lists_every_command_once_with_the_everyday_ones_first(machine):
    said = machine.run("--help").stdout.partition("Every day:")[2]
    listed = [line.split()[0] for line in said.splitlines() if line.startswith("  ")]
    assert (listed[0], sorted(listed)) == ("list", stepreel.list_commands(None))
