"""Runs the host: for a team, or on loopback for one person."""

import hmac
import random
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

import recorder
from recorder.errors import Problem
from recorder.files import lock_at
from recorder.host import identity
from recorder.host.database import HostDatabase
from recorder.host.routes import application
from recorder.report.redact.scanner import token_scanner

Announce = Callable[[str], None]

_PORTS = range(20_000, 32_000)
"""Below the range that systems hand out by themselves, so the port is likely to stay free."""


def serve_team(folder: Path, bind: tuple[str, int], address: str, announce: Announce) -> None:
    database = HostDatabase(folder)
    family = socket.AF_INET6 if ":" in bind[0] else socket.AF_INET
    try:
        listener = _listener(bind, family)
    except OSError as error:
        raise Problem(f"Cannot listen there: {error.strerror}. Choose another --bind.") from error
    scanner = token_scanner(folder / "rules")
    host = f"[{bind[0]}]" if family == socket.AF_INET6 else bind[0]
    address = address or f"http://{host}:{listener.getsockname()[1]}"
    announce(address)
    _server(application(database, lambda: scanner, address)).run([listener])


def serve_local(folder: Path, rules: Path, announce: Announce) -> None:
    """Returns at once if another process already serves this folder."""
    database = HostDatabase(folder)
    with suppress(TimeoutError), lock_at(folder / "local.lock").acquire(timeout=3):
        known = identity.load_identity(folder)
        listener = _listen(known.port if known else None)
        me = identity.LocalIdentity(listener.getsockname()[1])
        database.grant("local", me.token)
        identity.save_identity(folder, me)

        async def prove(request: Request) -> Response:
            return PlainTextResponse(me.proof(request.query_params.get("challenge", "")))

        async def stop(request: Request) -> Response:
            sent = request.headers.get("Authorization", "").encode()
            allowed = hmac.compare_digest(sent, f"Bearer {me.token}".encode())
            server.should_exit |= allowed
            return Response(status_code=204 if allowed else 401)

        more = [
            Route(identity.PROOF_ROUTE, prove),
            Route(identity.STOP_ROUTE, stop, methods=["POST"]),
        ]
        server = _server(application(database, partial(token_scanner, rules), me.address, more))
        threading.Thread(target=_keep_watch, args=(server, folder, rules), daemon=True).start()
        announce(me.address)
        server.run([listener])


def _listen(port: int | None) -> socket.socket:
    """On the port that links already name, unless another program has taken it."""
    for candidate in filter(None, [port, *random.sample(_PORTS, 50)]):
        with suppress(OSError):
            return _listener((identity.LOOPBACK, candidate), socket.AF_INET)
    raise Problem("The local host found no free port on the loopback address.")


def _listener(bind: tuple[str, int], family: socket.AddressFamily) -> socket.socket:
    listener = socket.create_server(bind, family=family)
    # Otherwise each reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _server(app: ASGIApp) -> uvicorn.Server:
    # No access log: an unlisted report's address is its secret.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def _keep_watch(server: uvicorn.Server, folder: Path, rules: Path) -> None:
    """Stop when the folder is gone, or when stepreel was upgraded or removed."""
    watched = Path(recorder.__file__), folder / "local.json"

    def state() -> list[int] | None:
        with suppress(OSError):
            return [path.stat().st_mtime_ns for path in watched]
        return None

    at_start = state()
    with suppress(Problem):
        token_scanner(rules)
    while at_start and state() == at_start:
        time.sleep(1)
    server.should_exit = True


if __name__ == "__main__":
    serve_local(Path(sys.argv[1]), Path(sys.argv[2]), announce=lambda address: None)
