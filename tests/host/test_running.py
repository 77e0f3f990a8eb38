"""What an operator meets: removing reports, bad clients, and a TLS proxy in front."""

import socket
import sqlite3
import ssl
import subprocess
from contextlib import ExitStack, closing, suppress

import httpx
import pytest

from recorder.host.limits import LOG_LINES_AN_HOUR, MAX_CONNECTIONS
from tests.support import needs
from tests.support.machine import wait_until
from tests.support.network import certificate, free_port


def connected(team):
    return socket.create_connection(("127.0.0.1", int(team.url.rpartition(":")[2])), timeout=40)


def test_the_operator_removes_the_report_of_someone_who_has_left(machine, team):
    token, data = team.token("leaver"), ("--data", team.folder)
    first, second = (team.upload(token, task={"title": r, "ref": r}).json() for r in "ab")
    machine.run("token", "revoke", "leaver", *data)
    listed = machine.json("hosted", "list", "--json", *data)
    assert [(one["id"], one["person"]) for one in listed] == [
        (r["id"], "leaver") for r in (second, first)
    ]
    machine.run("hosted", "remove", f"{first['url']}#step-2", *data)
    assert [httpx.get(report["url"]).status_code for report in (first, second)] == [404, 200]
    assert second["id"] in machine.run("hosted", "list", *data).stdout
    machine.run("hosted", "remove", second["id"], *data)
    machine.run("hosted", "remove", second["id"], *data, ok=False)


@pytest.mark.parametrize(
    "command", ["token list", "token revoke x", "hosted list", "hosted remove x"]
)
def test_a_mistyped_folder_is_no_new_host(machine, command):
    assert "typo" in machine.run(*command.split(), "--data", "typo", ok=False).stderr
    assert not (machine.home / "typo").exists()


def test_an_absurd_number_gets_400(team):
    token, step = team.token("a"), team.report["timeline"][0]
    for changes in (
        {"worked_seconds": 10**18},
        {"worked_seconds": 10**400},
        {"cost_usd": 1e300},
        {"timeline": [step | {"tests": {"passed": 10**15, "failed": 0}}]},
        {"timeline": [step | {"at": "0001-01-01T00:00:00+14:00"}]},
    ):
        assert team.upload(token, **changes).status_code == 400, changes


def test_an_expired_report_is_gone_without_its_owner_and_is_erased(machine, team):
    machine.environment["STEPREEL_TOKEN"] = token = team.token("a")
    done = machine.run("share", "last", "--to", team.url, "--yes", "--expires", "0.05m")
    link = done.stdout.strip()
    assert machine.json("shares", "--json")[0]["expires_at"]
    assert httpx.get(link).status_code == 200
    wait_until(lambda: httpx.get(link).status_code == 404)
    team.upload(token)
    with closing(sqlite3.connect(team.folder / "host.db")) as database:
        assert database.execute("SELECT count(body), count(*) FROM reports").fetchone() == (1, 2)


def test_a_crowd_that_stalls_keeps_nobody_out_and_fills_no_log(team):
    with ExitStack() as stack:
        stalled = [stack.enter_context(connected(team)) for _ in range(MAX_CONNECTIONS + 20)]
        assert team.ask("GET", "/").status_code == 200
        with suppress(ConnectionResetError):
            assert stalled[0].recv(1) == b""
    for _ in range(3 * LOG_LINES_AN_HOUR):
        with connected(team) as client:
            client.sendall(b"no HTTP\r\n\r\n")
            client.recv(1000)
    team.process.terminate()
    assert len(team.process.stderr.readlines()) == LOG_LINES_AN_HOUR


@pytest.mark.slow
def test_a_client_that_stalls_is_dropped_without_a_word_in_the_log(team):
    upload = (
        "POST /api/v1/me/session-reports HTTP/1.1\r\nHost: a\r\n"
        f"Authorization: Bearer {team.token('a')}"
        "\r\nContent-Type: application/json\r\nContent-Length: 500\r\n\r\n{"
    )
    clients = [connected(team) for _ in range(3)]
    for client, start in zip(clients, ["", "GET / HTTP/1.1\r\nHo", upload], strict=True):
        client.sendall(start.encode())
    for client in clients:
        with client, suppress(ConnectionResetError):
            assert client.recv(1) == b""
    team.process.terminate()
    assert team.process.stderr.read() == ""


def test_behind_a_tls_proxy_links_work_and_each_person_has_a_limit_of_their_own(machine, team):
    """With the Caddyfile that we ship, but for its address and its certificate."""
    (file, key), port = certificate(machine.home), free_port()
    address = f"https://127.0.0.1:{port}"
    shipped = (needs.ROOT / "packaging/host/Caddyfile").read_text()
    site = shipped.replace(
        "reports.example.com {", f"{address} {{\nbind 127.0.0.1\ntls {file} {key}"
    )
    bind = f"127.0.0.1:{free_port()}"
    config = "{\nadmin off\nauto_https disable_redirects\nskip_install_trust\n}\n" + site.replace(
        "127.0.0.1:8750", bind
    )
    (machine.home / "Caddyfile").write_text(config)
    caddy = [needs.program("caddy"), "run", "--config", "Caddyfile"]
    with (
        machine.start(
            "serve", "--data", team.folder, "--bind", bind, "--public-url", address
        ) as host,
        subprocess.Popen(caddy, stderr=subprocess.DEVNULL) as proxy,
        httpx.Client(base_url=address, verify=ssl.create_default_context(cafile=file)) as office,
    ):
        try:
            host.stderr.readline()

            def is_up():
                with suppress(httpx.TransportError):
                    return office.get("/").status_code == 200

            wait_until(is_up)
            busy, other = team.token("busy"), team.token("other")
            machine.run("login", address, stdin=other, SSL_CERT_FILE=str(file))
            link = machine.run("share", "last", "--yes", SSL_CERT_FILE=str(file)).stdout.strip()

            def status(route, token=""):
                return office.get(
                    route, headers={"Authorization": f"Bearer {token}".strip()}
                ).status_code

            for route, token in ("/api/v1/me/session-reports", busy), ("/s/guess", ""):
                assert any(status(route, token) == 429 for _ in range(2000))
            assert link.startswith(f"{address}/s/")
            assert (status(link), status("/api/v1/me/session-reports", other)) == (200, 200)
        finally:
            proxy.terminate()
            host.terminate()
