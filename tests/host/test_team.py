import json
import random
import string

import httpx
import pytest

from recorder.host.guard import BURST
from tests.support.servers import html


def test_two_people_cannot_read_or_change_each_others_reports(machine, team):
    first, second = team.token("first"), team.token("second")
    share = "share", "last", "--to", team.url, "--yes"
    link = machine.run(*share, "--visibility", "private", STEPREEL_TOKEN=first).stdout.strip()
    id = link.rpartition("/")[2]
    for route in ("/s/{}", "/api/v1/session-reports/{}", "/api/v1/session-report/{}/share"):
        assert team.ask("GET", route.format(id), first).status_code == 200
        for token in (second, None, "wrong"):
            hidden, missing = (
                team.ask("GET", route.format(name), token) for name in (id, "rps_none")
            )
            assert (hidden.status_code, hidden.content) == (404, missing.content)

    machine.run("visibility", link, "unlisted", STEPREEL_TOKEN=first)
    change = team.ask(
        "PUT", f"/api/v1/session-report/{id}/share", second, json={"audience": "public"}
    )
    assert change.status_code == 404
    assert team.ask("DELETE", f"/api/v1/session-reports/{id}", second).status_code == 404
    assert team.ask("GET", "/api/v1/me/session-reports", second).json()["reports"] == []
    assert team.upload(second).json()["id"] != id  # The same ref, from someone else.
    machine.run("unshare", link, ok=False, STEPREEL_TOKEN=second)
    assert "noindex" in httpx.get(link).headers["X-Robots-Tag"]

    assert "Deleted" in machine.run("unshare", link, STEPREEL_TOKEN=first).stdout
    assert httpx.get(link).status_code == 404


def test_writing_needs_a_token_which_is_stored_hashed_and_can_be_replaced(machine, team):
    old = team.token("first")
    assert [team.upload(token).status_code for token in (None, "wrong", old, old)] == [
        401,
        401,
        201,
        200,
    ]
    assert not any(old.encode() in file.read_bytes() for file in team.folder.glob("host.db*"))
    assert machine.run("token", "list", "--data", team.folder).stdout == "first\n"
    machine.run("token", "revoke", "first", "--data", team.folder)
    assert team.upload(old).status_code == 401
    assert team.upload(team.token("first")).status_code == 200


def test_it_validates_redacts_again_and_limits_size_and_rate(team):
    token = team.token("first")
    for changes in (
        {"outcome": "fine"},
        {"transcript": "x"},
        {"started_at": "0001-01-01T00:00:00Z"},
    ):
        assert team.upload(token, **changes).json()["code"] == "report.invalid"
    assert team.upload(token, models=["m" * 100] * 700).status_code == 413

    secret = "gl" + "pat-" + "".join(random.Random(1).choices(string.ascii_letters, k=20))
    output = {"kind": "page", "title": "A page", "url": f"https://example.com/?token={secret}"}
    id = team.upload(token, summary=f"Used {secret}.", outputs=[output]).json()["id"]
    stored = team.ask("GET", f"/api/v1/session-reports/{id}").json()
    assert (stored["summary"], stored["outputs"][0]["url"]) == ("Used [redacted].", None)
    assert stored["timeline"] == team.report["timeline"]

    with httpx.Client() as client:
        replies = (client.get(team.url) for _ in range(BURST * 10))
        limited = next(r for r in replies if r.status_code == 429)
        assert int(limited.headers["Retry-After"]) >= 1
        assert "<h1>Too many requests</h1>" in limited.text


def test_login_makes_a_team_host_the_default(machine, team):
    machine.run("login", f"{team.url}/", stdin=team.token("first"))
    link = machine.run("share", "last", "--yes", "--visibility", "public").stdout.strip()
    page = httpx.get(link)
    assert "noindex" not in page.text + page.headers["X-Robots-Tag"]
    assert f'property="og:url" content="{link}"' in page.text


def test_links_start_with_the_public_url(machine):
    failed = machine.run("serve", "--data", "team", "--bind", "0.0.0.0:0", ok=False)
    assert "--public-url" in failed.stderr
    public = "--public-url", "https://reports.example.com/"
    with machine.start(
        "serve",
        "--data",
        machine.home / "stepreel data" / "cache",
        "--bind",
        "127.0.0.1:0",
        *public,
    ) as host:
        assert "https://reports.example.com" in host.stderr.readline()
        host.terminate()


@pytest.mark.parametrize("option", [("--visibility", "private"), ("--expires", "1h")])
def test_the_upload_itself_carries_its_terms(machine, team, other_host, option):
    """Between the two, a proxy loses every request but the upload."""
    token = team.token("first")

    def only_the_upload(request, handle):
        if request.method != "POST":
            return html(503)
        answer = team.ask("POST", request.path, token, json=json.loads(request.body))
        return answer.status_code, answer.json(), {}

    other_host.interfere = only_the_upload
    sent = machine.run(
        "share", "last", "--to", other_host.url, "--yes", *option, STEPREEL_TOKEN=token
    )
    id = sent.stdout.strip().rpartition("/")[2]
    terms = team.ask("GET", f"/api/v1/session-report/{id}/share", token).json()
    is_private = "private" in option
    assert (terms["audience"] == "private", "expires_at" in terms) == (is_private, not is_private)
    page = team.ask("GET", f"/s/{id}", token).text
    assert "Shared by <bdi>first</bdi>" in page
    assert ("Does not expire" if is_private else "Expires on") in page
    assert f'<a href="{team.url}/">All public reports</a>' in page


@pytest.mark.parametrize(("was", "wanted"), [("public", "private"), ("private", "unlisted")])
def test_the_owner_of_a_removed_report_is_told_that_it_is_gone(machine, team, was, wanted):
    machine.environment["STEPREEL_TOKEN"] = team.token("first")
    link = machine.run(
        "share", "last", "--to", team.url, "--visibility", was, "--yes"
    ).stdout.strip()
    machine.run("hosted", "remove", link, "--data", team.folder)
    said = machine.run("visibility", link, wanted, ok=False).stderr
    assert ("It is gone" in said, was in said) == (True, False)
    assert machine.json("shares", "--json") == []
