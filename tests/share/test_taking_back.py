"""A link keeps its audience, and taking it back is final."""

import shutil
import ssl
import subprocess
from contextlib import closing

import pytest
from msgspec.structs import replace

from recorder.share.ledger import Ledger
from tests.support.needs import program
from tests.support.openvibe import share
from tests.support.servers import DROP, OpenVibe, html

pytestmark = pytest.mark.usefixtures("session")


def test_links_follow_the_content_and_never_revive(machine, openvibe, session):
    first = share(machine)
    assert share(machine) == first
    said = machine.run("unshare", first).stdout
    assert "cannot delete" in said
    assert "staff can still open" in said
    second = share(machine)
    machine.run("visibility", first, "unlisted", ok=False)
    session.prompt("More").answer()
    third = share(machine)
    assert [openvibe.audience(link) for link in (first, second, third)] == [
        "private",
        "link",
        "link",
    ]
    assert [listed["url"] for listed in machine.json("shares", "--json")] == [third, second]
    assert share(machine, OPENVIBE_TOKEN=openvibe.issue("B")) not in (first, second, third)


@pytest.mark.parametrize("where", ["here", "on the site"])
@pytest.mark.parametrize("audience", ["private", "public"])
def test_sharing_again_never_changes_who_can_open_a_link(machine, openvibe, audience, where):
    first = share(machine)
    if where == "here":
        machine.run("visibility", first, audience, "--yes")
    else:
        next(iter(openvibe.reports.values()))["audience"] = audience
    openvibe.interfere = lambda request, handle: html(503)
    share(machine, ok=False)
    openvibe.interfere = None
    machine.run("sync")
    second = share(machine)
    assert [openvibe.audience(link) for link in (first, second)] == [audience, "link"]
    assert share(machine, "--visibility", audience) == first


def test_a_private_share_says_who_can_still_read_the_session(machine, openvibe):
    first = share(machine)
    done = machine.run("share", "last", "--to", "openvibe", "--visibility", "private")
    assert [openvibe.audience(link) for link in (first, done.stdout)] == ["link", "private"]
    assert first in done.stderr


def test_a_report_that_the_host_has_lost_is_shared_anew(machine, openvibe):
    first = share(machine)
    openvibe.reports.clear()
    second = share(machine)
    assert (second != first, openvibe.audience(second)) == (True, "link")


@pytest.mark.parametrize("command", [["unshare", "last"], ["visibility", "last", "private"]])
def test_closing_a_link_stays_queued_through_a_401(machine, openvibe, command):
    link = share(machine)
    assert "HTTP 401" in machine.run(*command, ok=False, OPENVIBE_TOKEN="wrong").stderr
    assert [listed["state"] for listed in machine.json("shares", "--json")] == ["queued"]
    assert ("take-back pending" in machine.run("shares").stdout) == (command[0] == "unshare")
    assert openvibe.audience(link) == "link"
    machine.run("sync")
    assert openvibe.audience(link) == "private"


def test_a_take_back_stays_queued_through_a_certificate_failure(machine):
    make = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=host -addext"
    subprocess.run([program("openssl"), *make.split(), "subjectAltName=IP:127.0.0.1"], check=True)
    host = OpenVibe()
    host.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    host.tls.load_cert_chain("cert", "key")
    with host:
        machine.environment["STEPREEL_TOKEN"] = host.issue()
        link = machine.run("share", "last", "--to", host.url, "--yes", SSL_CERT_FILE="cert").stdout
        said = machine.run("unshare", "last", ok=False).stderr
        assert "certificate is not trusted" in said
        assert machine.share_state()[:2] == ("queued", "unlisted")
        machine.run("sync", SSL_CERT_FILE="cert")
        assert host.audience(link) == "private"


def test_a_take_back_that_a_release_gave_up_is_taken_up_again(machine, openvibe):
    link = share(machine)
    with closing(Ledger(machine.folders.shares)) as ledger:
        ledger.save(replace(ledger.shares()[0], wanted="gone", stage="refused"))
    machine.run("sync")
    assert openvibe.audience(link) == "private"


@pytest.mark.parametrize("arrived", [False, True])
def test_unshare_cancels_a_queued_upload_and_finds_one_whose_reply_was_lost(
    machine, openvibe, arrived
):
    openvibe.fail("POST", DROP, after_handling=arrived)
    share(machine, ok=False)
    openvibe.interfere = None
    assert ("Made private" if arrived else "Cancelled") in machine.run("unshare", "last").stdout
    machine.run("sync")
    assert [report["audience"] for report in openvibe.reports.values()] == ["private"] * arrived
    assert len(openvibe.sent("POST")) == 1


def test_a_lost_upload_is_found_even_beyond_the_reach_of_the_list(machine, openvibe):
    openvibe.fail("POST", DROP, after_handling=True)
    share(machine, ok=False)
    openvibe.interfere = None
    [(id, report)] = openvibe.reports.items()
    for number in range(200):
        openvibe.reports[f"later{number}"] = report | {"id": f"later{number}", "task": {"ref": "x"}}
    machine.run("unshare", "last")
    assert openvibe.reports[id]["audience"] == "private"


def test_taking_back_works_without_the_session_and_only_when_confirmed(machine, openvibe, session):
    link = share(machine)
    shutil.rmtree(machine.claude)
    shutil.rmtree(machine.folders.vault)
    machine.folders.index_file.unlink()
    machine.run("visibility", session.id, "public", "--yes")
    for token in ("wrong", openvibe.issue("B")):
        failed = machine.run("unshare", link, ok=False, OPENVIBE_TOKEN=token)
        assert link in failed.stderr
        assert machine.share_state()[:2] == ("queued", "public")
    openvibe.fail("PUT", html(503))
    assert "queued" in machine.run("unshare", link.rpartition("/")[2], ok=False).stderr
    openvibe.interfere = None
    machine.run("sync")
    assert (openvibe.audience(link), machine.json("shares", "--json")) == ("private", [])
