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
from tests.support.editing import Editor, repository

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


def test_the_manual_names_every_key_of_the_json(machine):
    def keys(value):
        if isinstance(value, dict):
            yield from value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from keys(inner) if isinstance(inner, dict | list) else ()

    shop = repository(machine.home / "shop", {"cart.py": "rate = 1\n"})
    session = Editor(machine, shop).swap("cart.py", "rate = 1", "rate = the_new_rate(2)")
    session.pytest(2, 1).bash("./script").answer()
    machine.sync()
    commands = "list", "show last", "search rate", "status", "diff last", "review last"
    commands += "blame cart.py", "digest", "stats"
    answers = [machine.json(*command.split(), "--json", cwd=shop) for command in commands]
    assert all(answers)
    manual = (needs.ROOT / "docs" / "commands.md").read_text("utf-8").partition("## JSON")[2]
    named = set(re.findall(r'[`"](\w+)[`"]', manual.partition("## Config")[0]))
    assert set(keys(answers)) - named == set(answers[0][0]["tokens"])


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
    listed = [line.split()[0] for line in said.splitlines() if re.match(r"  \w", line)]
    assert "..." not in said
    assert (listed[0], sorted(listed)) == ("list", stepreel.list_commands(None))
