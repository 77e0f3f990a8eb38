import json

import pytest

from tests.support.claude import red_to_green
from tests.support.servers import DROP


@pytest.fixture(autouse=True)
def session(machine, github):
    machine.environment["GH_TOKEN"] = github.token
    red_to_green(machine)
    machine.sync()


def share(machine, *options, ok=True):
    done = machine.run("share", "last", "--to", "gist", "--yes", *options, ok=ok)
    return done.stdout.strip() or done.stderr


@pytest.mark.parametrize("visibility", ["unlisted", "public"])
def test_a_gist_holds_the_same_report_twice(machine, github, visibility):
    link = share(machine, "--visibility", visibility)
    assert share(machine, "--visibility", visibility) == link
    [gist] = github.gists.values()
    assert (gist["html_url"], gist["public"]) == (link, visibility == "public")
    assert (
        gist["files"]["report.md"]["content"]
        == machine.run("report", "last", "--format", "md").stdout
    )
    report = machine.json("report", "last") | {"visibility": visibility}
    assert json.loads(gist["files"]["session.json"]["content"]) == report


def test_private_and_a_change_of_visibility_are_refused(machine, github):
    share(machine, "--visibility", "private", ok=False)
    assert github.requests == []
    link = share(machine)
    machine.run("visibility", link, "public", "--yes", ok=False)
    assert share(machine, "--visibility", "public") != link
    assert [gist["public"] for gist in github.gists.values()] == [False, True]


@pytest.mark.parametrize(("command", "left"), [(["sync"], 1), (["unshare", "last"], 0)])
def test_a_lost_reply_is_resolved_among_the_persons_gists(machine, github, command, left):
    github.fail("POST", DROP, after_handling=True)
    share(machine, ok=False)
    github.interfere = None
    for _ in range(150):
        github.add({"description": None})
    machine.run(*command)
    assert len(github.gists) == 150 + left


def test_unshare_deletes_and_is_not_fooled_by_a_404(machine, github):
    link = share(machine)
    failed = machine.run("unshare", link, ok=False, GH_TOKEN=github.scopeless_token)
    assert "kept the gist" in failed.stderr
    assert "Deleted" in machine.run("unshare", link).stdout
    assert github.gists == {}


def test_the_token_comes_from_login_then_the_variable_then_gh(machine, github):
    del machine.environment["GH_TOKEN"]
    assert "gh auth login" in share(machine, ok=False)
    machine.program("gh", f'[ "$1 $2" = "auth token" ] && echo {github.token}')
    link = share(machine)
    machine.environment["GH_TOKEN"] = "wrong"
    share(machine, ok=False)
    machine.run("login", "gist", stdin=github.token)
    assert share(machine) == link
