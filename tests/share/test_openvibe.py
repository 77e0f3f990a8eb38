"""Sharing over real sockets, against a stand-in whose owner's default is public."""

import json
import threading
import time

import jsonschema_rs
import pytest

from recorder.app import sharing
from recorder.share import connection, destinations, outbox
from tests.support.claude import Transcript
from tests.support.machine import wait_until
from tests.support.needs import shared
from tests.support.openvibe import share
from tests.support.servers import DROP, StandIn, html, problem

pytestmark = pytest.mark.usefixtures("session")


def test_the_wire_holds_only_the_previewed_report(machine, other_host):
    session = Transcript(machine, "Fix the cart. SECONDSENTENCE", at=time.time() - 9999)
    session.read("a.py", "FILECODE").edit("a.py", "OLDCODE", "NEWCODE").read("/etc/OUTSIDEPATH")
    session.tool("Bash", {"command": "pytest -k ARGUMENT", "description": "DESCRIPTION"}, "OUTPUT")
    session.bash("./SCRIPTNAME").tool("Grep", {"pattern": "PATTERN"}).answer("ANSWER")
    session.prompt("LATERPROMPT").tool("WebFetch", {"url": "https://WEBADDRESS"}).answer()
    machine.sync()
    preview = machine.json("report", "last")
    machine.run("share", "last", "--to", other_host.url, "--yes", STEPREEL_TOKEN=other_host.issue())

    wire = repr(other_host.requests)
    planted = (
        "SECONDSENTENCE CODE OUTSIDEPATH ARGUMENT DESCRIPTION OUTPUT SCRIPTNAME PATTERN ANSWER"
    )
    for word in [
        *planted.split(),
        "LATERPROMPT",
        "WEBADDRESS",
        "/work",
        session.id,
        str(machine.home),
    ]:
        assert word not in wire
    assert machine.environment["OPENVIBE_TOKEN"] not in wire
    sent = json.loads(other_host.sent("POST")[0].body)
    assert sent | {"id": preview["id"]} == preview
    assert sent["task"]["ref"].removeprefix("stepreel-").isalpha()
    schema = shared("contracts/schemas/report/session-write-request.v1.json").read_text()
    jsonschema_rs.validate(json.loads(schema), sent, validate_formats=True)


@pytest.mark.parametrize(
    ("visibility", "audience"), [("private", "private"), ("unlisted", "link"), ("public", "public")]
)
def test_a_visibility_means_just_that(machine, openvibe, visibility, audience):
    assert openvibe.audience(share(machine, "--visibility", visibility)) == audience
    assert ("public" in openvibe.audiences) == (visibility == "public")
    [listed] = machine.json("shares", "--json")
    assert (listed["destination"], listed["visibility"]) == ("openvibe", visibility)


def test_a_first_share_and_a_public_one_need_confirming(machine, openvibe):
    assert "--yes" in machine.run("share", "last", "--to", "openvibe", ok=False).stderr
    assert openvibe.requests == []
    link = share(machine)
    assert machine.run("share", "last", "--to", "openvibe").stdout.strip() == link
    for command in (["share", "last", "--to", "openvibe", "--visibility"], ["visibility", link]):
        assert "--yes" in machine.run(*command, "public", ok=False).stderr
    assert "public" not in openvibe.audiences


def test_a_project_that_may_never_be_shared_is_not(machine, openvibe):
    machine.configure('[share]\nnever = ["/work"]')
    assert "share.never" in share(machine, ok=False)
    assert openvibe.requests == []


@pytest.mark.parametrize(
    ("answer", "words", "queued"),
    [
        (problem(400, "report.invalid"), "invalid (HTTP 400): because of report.invalid", False),
        (problem(401, "auth.sign_in_required"), "stepreel login openvibe", False),
        (html(405), "does not allow uploads (HTTP 405). The other destinations", False),
        (html(413), "too large", False),
        (html(200), "a web page", False),
        ((201, {"id": 5}), "a malformed reply", False),
        ((201, {"id": "a", "url": "javascript:\x1b"}), "a link that is not one", False),
        (html(429), "limiting requests", True),
        (problem(500, "internal"), "server error (HTTP 500)", True),
        (problem(503, "report.no_database"), "server error (HTTP 503)", True),
        (DROP, "broke", True),
    ],
)
def test_each_failure_is_explained_and_only_some_are_retried(
    machine, openvibe, answer, words, queued
):
    openvibe.fail("POST", answer)
    message = share(machine, ok=False)
    assert words in message
    assert ("queued" in message) == queued
    openvibe.interfere = None
    machine.run("sync")
    assert len(openvibe.reports) == queued
    share(machine)
    assert len(openvibe.reports) == 1


def test_offline_keeps_the_approved_bytes_and_watch_sends_them(machine, openvibe, session):
    approved = machine.json("report", "last")
    openvibe.__exit__()
    share(machine, ok=False)
    assert machine.share_state() == ("queued", None, False)
    session.prompt("More").bash("ls").answer()
    openvibe.__enter__()
    with machine.start("watch") as watch:
        wait_until(lambda: machine.json("shares", "--json")[0]["state"] == "done")
        watch.terminate()
    assert json.loads(openvibe.sent("POST")[0].body) | {"id": approved["id"]} == approved


def test_a_timeout_is_queued_and_a_lost_reply_makes_no_second_report(machine, openvibe):
    machine.stand_ins["timeout"] = 0.3
    openvibe.interfere = lambda request, handle: (handle(), time.sleep(1), DROP)[-1]
    share(machine, ok=False)
    assert machine.share_state() == ("queued", None, True)
    openvibe.interfere = None
    del machine.stand_ins["timeout"]
    machine.run("sync")
    assert machine.share_state() == ("done", "unlisted", True)
    assert len(openvibe.reports) == 1


def test_retries_back_off_and_respect_retry_after(machine, openvibe, monkeypatch):
    monkeypatch.setenv("OPENVIBE_TOKEN", machine.environment["OPENVIBE_TOKEN"])
    openvibe.fail("POST", html(503))
    share(machine, ok=False)
    now = [time.time()]
    monkeypatch.setattr(outbox, "time", type("Clock", (), {"time": lambda: now[0]}))

    def tries_in(seconds):
        before = len(openvibe.requests)
        for _ in range(seconds // 5):
            now[0] += 5
            list(sharing.retry_queued(machine.folders, only_due=True))
        return len(openvibe.requests) - before

    assert 5 <= tries_in(300) <= 6
    openvibe.fail("POST", html(429, {"Retry-After": "3600"}))
    assert tries_in(1000) == 1
    openvibe.interfere = None
    share(machine, ok=False)
    machine.run("sync")
    assert tries_in(2000) == 0
    assert tries_in(2000) == 4


@pytest.mark.parametrize("answer", [html(503), html(405), (200, {"audience": "private"})])
def test_a_report_that_could_not_be_made_private_is_said_to_be_open(machine, openvibe, answer):
    openvibe.fail("PUT", answer)
    message = share(machine, "--visibility", "private", ok=False)
    [id] = openvibe.reports
    assert f"{openvibe.url}/s/{id}" in message
    assert machine.share_state()[1] == "unlisted"


@pytest.mark.parametrize("handled", [False, True])
@pytest.mark.parametrize("stage", ["POST", "PUT", "GET"])
def test_a_kill_at_any_stage_is_finished_by_sync(machine, openvibe, stage, handled):
    killed = threading.Event()

    def kill(request, handle):
        if request.method != stage:
            return None
        if handled:
            handle()
        process.kill()
        killed.set()
        return DROP

    openvibe.interfere = kill
    with machine.start(
        "share", "last", "--to", "openvibe", "--yes", "--visibility", "private"
    ) as process:
        assert killed.wait(60)
    openvibe.interfere = None
    machine.run("sync")
    [listed] = machine.json("shares", "--json")
    assert (listed["state"], openvibe.audience(listed["url"])) == ("done", "private")
    assert (len(openvibe.reports), "public" in openvibe.audiences) == (1, False)


def test_a_token_follows_no_redirect_and_shows_in_no_message(machine, openvibe):
    with StandIn() as elsewhere:
        openvibe.fail("POST", html(307, {"Location": f"{elsewhere.url}/x"}))
        assert "redirects" in share(machine, ok=False)
    assert elsewhere.requests == []
    token = machine.environment["OPENVIBE_TOKEN"]
    openvibe.fail("POST", (400, {"detail": f"bad header {token}"}))
    assert "bad header [token]" in share(machine, ok=False)
    assert not any(token.encode() in f.read_bytes() for f in machine.folders.data.glob("*.*"))


def test_a_queued_share_never_takes_another_hosts_token(machine, other_host):
    other_host.fail("POST", html(503))
    own = other_host.issue()
    machine.run("share", "last", "--to", other_host.url, "--yes", ok=False, STEPREEL_TOKEN=own)
    other_host.interfere = None
    assert "is missing" in machine.run("sync", STEPREEL_TOKEN="for-another-host").stderr
    assert {request.token for request in other_host.requests} == {own}
    machine.run("sync", STEPREEL_TOKEN=own)
    assert len(other_host.reports) == 1


def test_a_queued_share_is_not_sent_once_its_project_is_under_never(machine, openvibe):
    openvibe.fail("POST", html(429))
    share(machine, ok=False)
    machine.configure('[share]\nnever = ["/work"]')
    assert "share.never" in machine.run("sync").stderr
    assert len(openvibe.requests) == 1


def test_a_link_of_a_project_under_never_can_only_be_narrowed(machine, openvibe):
    link = share(machine)
    machine.configure('[share]\nnever = ["/work"]')
    assert "share.never" in machine.run("visibility", link, "public", "--yes", ok=False).stderr
    machine.run("visibility", link, "private")
    assert "public" not in openvibe.audiences


def test_after_the_default_changes_nothing_goes_to_the_old_one(machine, openvibe):
    machine.configure('[share]\ndestination = "openvibe"')
    openvibe.fail("POST", html(429))
    machine.run("share", "last", "--yes", ok=False)
    machine.run("login", "local")
    machine.run("sync")
    assert machine.share_state()[0] == "refused"
    assert len(openvibe.requests) == 1


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://reports.example.com", "plain http"),
        ("http://127.0.0.1.example.com", "plain http"),
        ("https://me:word@reports.example.com", "no user, password or query"),
        ("reports.example.com", "https:// address"),
        ("https://[", "https:// address"),
    ],
)
def test_an_address_that_a_token_must_not_go_to_is_refused(address, cause):
    with pytest.raises(connection.Problem, match=cause):
        destinations.destination_named(address)
