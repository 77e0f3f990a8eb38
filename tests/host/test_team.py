import random
import string

import httpx

from recorder.host.guard import BURST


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
    assert (
        "account that shared it"
        in machine.run("unshare", link, ok=False, STEPREEL_TOKEN=second).stderr
    )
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
        assert int(next(r for r in replies if r.status_code == 429).headers["Retry-After"]) >= 1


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
        assert host.stderr.readline() == "Serving at https://reports.example.com\n"
        host.terminate()
