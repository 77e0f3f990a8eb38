import shlex
import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.claude import red_to_green


@pytest.fixture(autouse=True)
def session(machine):
    red_to_green(machine)
    machine.sync()


def test_without_a_keyring_the_token_goes_to_a_private_file_and_says_so(machine, openvibe):
    machine.configure("# Mine.\n[share]\nstrict = true\n")
    token = openvibe.issue()
    said = machine.run("login", "openvibe", stdin=f"\ufeff{token} \r\n").stderr
    assert all(words in said for words in ("Sign in at", "as tester", "no keyring", "0600"))
    assert token not in said
    assert machine.folders.tokens.stat().st_mode & 0o777 == 0o600
    assert machine.folders.config_file.read_text().startswith("# Mine.\n[share]\nstrict = true\n")
    assert openvibe.audience(machine.run("share", "last", "--yes").stdout) == "link"
    machine.run("logout")
    assert token not in machine.folders.tokens.read_text()
    assert 'destination = "local"' in machine.folders.config_file.read_text()


@pytest.mark.parametrize(
    ("pasted", "cause"), [("wrong", "did not accept"), ("a b\nc", "not a token")]
)
def test_a_bad_token_is_not_kept(machine, openvibe, pasted, cause):
    assert cause in machine.run("login", stdin=pasted, ok=False).stderr
    assert not machine.folders.tokens.exists()
    assert not machine.folders.config_file.exists()


def test_a_real_keyring_holds_the_token_and_no_file_of_ours_does(machine, openvibe):
    token = openvibe.issue()
    del machine.environment["PYTHON_KEYRING_BACKEND"]
    keyring = shlex.join([sys.executable, "-m", "keyring", "get", "stepreel", "openvibe"])
    daemon = needs.program("gnome-keyring-daemon")
    script = f"""set -e
        printf unlock | {daemon} --unlock --components=secrets >/dev/null
        {shlex.join(machine.command("login"))}
        {keyring}
        {shlex.join(machine.command("share", "last", "--yes"))}
        if grep -rqFf token {shlex.quote(str(machine.folders.data))}; then exit 3; fi
        {shlex.join(machine.command("logout"))}
        ! {keyring}"""
    (machine.home / "token").write_text(token)
    command = [needs.program("dbus-run-session"), "--", "sh", "-c", script]
    with (machine.home / "out").open("w+") as out:
        done = subprocess.run(
            command,
            env=machine.environment,
            input=token.encode(),
            stdout=out,
            stderr=out,
            timeout=100,
        )
    said = (machine.home / "out").read_text()
    assert done.returncode == 0, said
    assert "in the system keyring" in said
    assert said.count(token) == 1
    assert len(openvibe.reports) == 1


@pytest.mark.parametrize("days", [1, -30])
def test_a_token_is_renewed_before_it_expires_and_after(machine, openvibe, days):
    old = openvibe.issue(days=days)
    machine.folders.tokens.write_text(f'{{"openvibe": "{old}"}}')
    for _ in range(2):
        machine.run("share", "last", "--to", "openvibe", "--yes")
    assert [r.path for r in openvibe.requests if r.token == old] == ["/api/auth/refresh"]
    assert len(openvibe.reports) == 1


def test_a_token_too_old_to_renew_asks_for_a_login(machine, openvibe):
    old = openvibe.issue(days=-61)
    failed = machine.run("share", "last", "--to", "openvibe", "--yes", ok=False, OPENVIBE_TOKEN=old)
    assert "stepreel login openvibe" in failed.stderr


@pytest.mark.parametrize("name", [".config/openvibe/token", "named"])
def test_openvibes_own_token_file_is_used_unless_others_can_read_it(machine, openvibe, name):
    file = machine.home / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(openvibe.issue() + "\n")
    if name == "named":
        machine.environment["OPENVIBE_TOKEN_FILE"] = str(file)
    command = "share", "last", "--to", "openvibe", "--yes"
    file.chmod(0o644)
    assert "chmod 600" in machine.run(*command, ok=False).stderr
    file.chmod(0o600)
    assert openvibe.audience(machine.run(*command).stdout) == "link"


def test_no_destination_is_given_anothers_token(machine, openvibe, other_host, github):
    for destination, variable in (
        ("openvibe", "STEPREEL_TOKEN"),
        (other_host.url, "OPENVIBE_TOKEN"),
    ):
        tokens = {variable: openvibe.issue(), "GH_TOKEN": github.token}
        failed = machine.run("share", "last", "--to", destination, "--yes", ok=False, **tokens)
        assert "There is no token" in failed.stderr
    assert openvibe.requests == other_host.requests == []
