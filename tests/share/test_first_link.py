"""What can go wrong on the way to a first link, and links that expire."""

import time

import httpx
import pytest

from tests.support.machine import wait_until
from tests.support.servers import html


@pytest.mark.parametrize(
    "form",
    [
        "ov_token={}",
        "Cookie: a=b; ov_token={}; theme=dark",
        'ov_token:"{}"',
        "ov_token\t{}\t.openvibe.network\t/",
    ],
)
def test_a_token_is_taken_as_it_is_pasted_and_the_probe_stores_nothing(machine, openvibe, form):
    said = machine.run(
        "login", "openvibe", stdin=form.format(token := openvibe.issue()) + "\n"
    ).stderr
    assert "developer tools" in said
    [probe] = openvibe.sent("POST")
    assert (probe.body, probe.token, openvibe.reports) == (b"{}", token, {})
    assert "sign out everywhere" in machine.run("logout").stderr


def test_a_proxy_that_refuses_uploads_is_told_of_before_anyone_relies_on_it(machine, openvibe):
    openvibe.fail("POST", html(405))
    machine.run("login", stdin=openvibe.issue(), ok=False)
    assert not machine.folders.config_file.exists()
    machine.configure('[share]\ndestination = "openvibe"')
    assert "Destination" in machine.problems("--online")


def test_what_the_server_changed_is_said(machine, session, openvibe):
    def blank(request, handle):
        answer = handle()
        for report in openvibe.reports.values():
            report["task"]["title"] = "Fix [redacted]"
        return answer

    machine.run("login", stdin=openvibe.issue())
    assert "server" not in machine.run("share", "last", "--yes").stderr
    openvibe.interfere = blank
    said = machine.run("share", "last", "--title", "Fix the loop").stderr
    assert "The server changed its title (now “Fix [redacted]”)." in said


def test_a_dead_token_in_the_environment_is_named(machine, session, openvibe):
    dead = {"OPENVIBE_TOKEN": openvibe.issue(days=-90)}
    assert "OPENVIBE_TOKEN" in machine.run("login", stdin=openvibe.issue(), **dead).stderr
    assert "OPENVIBE_TOKEN" in machine.run("share", "last", "--yes", ok=False, **dead).stderr
    assert "OPENVIBE_TOKEN" in machine.run("doctor", "--online", ok=False, **dead).stdout


def test_the_gist_scope_is_checked_and_a_secondary_limit_is_waited_out(machine, session, github):
    assert (
        "gist scope" in machine.run("login", "gist", stdin=github.scopeless_token, ok=False).stderr
    )
    machine.run("login", "gist", stdin=github.token)
    github.fail("POST", (403, {"message": "You have exceeded a secondary rate limit."}))
    assert "queued" in machine.run("share", "last", "--yes", ok=False).stderr
    github.interfere = None
    assert ("to wait" in machine.run("sync").stderr, github.gists) == (True, {})


def test_a_gist_is_taken_back_by_the_next_command_after_its_time(machine, session, github):
    machine.run("login", "gist", stdin=github.token)
    github.fail("POST", html(400))
    assert (
        "when it next runs"
        in machine.run("share", "last", "--yes", "--expires", "7d", ok=False).stderr
    )
    github.interfere = None
    machine.run("share", "last", "--expires", "7d")
    machine.configure('[share]\ndestination = "gist"\nexpires = "0.02m"')
    machine.run("share", "last")
    due = time.time() + 1.3
    assert len(github.gists) == 2
    wait_until(lambda: time.time() > due)
    machine.run("list")
    assert len(github.gists) == 1
    assert machine.run("list").stderr == ""
    assert [bool(share["expires_at"]) for share in machine.json("shares", "--json")] == [True]


@pytest.mark.parametrize("words", ["soon", "0d", "9999w", "-1h"])
def test_a_lifetime_that_is_none_is_refused(machine, session, words):
    assert "--expires" in machine.run("share", "last", "--expires", words, ok=False).stderr


def test_shares_says_when_the_local_host_is_not_running(machine, session):
    link = machine.run("share", "last").stdout.strip()
    assert machine.run("shares").stderr == ""
    machine.run("serve", "--stop")
    assert "not running" in machine.run("shares").stderr
    machine.run("open", "last")
    assert httpx.get(link).status_code == 200
