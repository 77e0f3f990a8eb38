import shutil
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.machine import wait_until
from tests.support.servers import StandIn

pytestmark = pytest.mark.usefixtures("session")


def test_with_nothing_set_up_the_link_opens_after_the_command_has_exited(machine):
    done = machine.run("share", "last")
    link = done.stdout.strip()
    assert "this machine only" in done.stderr
    assert "Tests went from 1 failing to 3 passing" in httpx.get(link).text
    assert (
        httpx.post(f"{link.partition('/s/')[0]}/api/v1/me/session-reports", json={}).status_code
        == 401
    )
    assert httpx.post(f"{link.partition('/s/')[0]}/local/stop").status_code == 401

    machine.run("serve", "--stop")
    with pytest.raises(httpx.ConnectError):
        httpx.get(link)
    machine.run("open", "last")
    assert httpx.get((machine.home / "opened").read_text().strip()).url == link

    machine.run("unshare", "last")
    assert machine.run("share", "last").stdout.strip() != link
    assert httpx.get(link).status_code == 404


def test_a_private_report_is_rendered_locally_for_its_owner(machine):
    link = machine.run("share", "last", "--visibility", "private").stdout.strip()
    assert httpx.get(link).status_code == 404
    machine.run("open", link)
    [page] = machine.folders.pages.iterdir()
    assert (machine.home / "opened").read_text().strip() == page.as_uri()
    assert "Fix: a Python file" in page.read_text(encoding="utf-8")


def test_a_stranger_on_its_port_gets_no_token_and_no_report(machine):
    link = machine.run("share", "last").stdout.strip()
    machine.run("serve", "--stop")
    stranger = StandIn()
    stranger.port = urlsplit(link).port
    stranger.fail("GET", (200, b"0" * 64))
    with stranger:
        moved = machine.run("share", "last").stdout.strip()
    assert {(request.method, request.token) for request in stranger.requests} == {("GET", "")}
    assert (urlsplit(moved).path, httpx.get(moved).status_code) == (urlsplit(link).path, 200)


def test_it_exits_when_its_folder_is_gone(machine):
    machine.run("share", "last")
    assert len(machine.processes("recorder.host")) == 1
    shutil.rmtree(machine.folders.data)
    wait_until(lambda: not machine.processes("recorder.host"))
