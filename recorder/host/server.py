"""Runs the host: for a team, or on loopback for one person."""

import hmac
import logging
import random
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

import recorder
from recorder.host import identity
from recorder.host.database import HostDatabase
from recorder.host.limits import BoundedProtocol, FewLines
from recorder.host.routes import application
from recorder.report.redact.scanner import token_scanner
from recorder.system.errors import Problem
from recorder.system.files import lock_at

Announce = Callable[[str], None]

_ERASING_SECONDS = 60
_PORTS = range(20_000, 32_000)
"""Below the range that systems hand out by themselves, so the port is likely to stay free."""


def serve_team(folder: Path, bind: tuple[str, int], address: str, announce: Announce) -> None:
    database = HostDatabase(folder, set_up=True)
    family = socket.AF_INET6 if ":" in bind[0] else socket.AF_INET
    try:
        listener = _listener(bind, family)
    except OSError as error:
        raise Problem(f"Cannot listen there: {error.strerror}. Choose another --bind.") from error
    scanner = token_scanner(folder / "rules")
    host = f"[{bind[0]}]" if family == socket.AF_INET6 else bind[0]
    address = address or f"http://{host}:{listener.getsockname()[1]}"
    announce(address)
    _server(application(database, scanner, address), database).run([listener])


def serve_local(folder: Path, announce: Announce) -> None:
    """Returns at once if another process already serves this folder."""
    database = HostDatabase(folder, set_up=True)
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
        # Only our own client can upload here, and it has run the redactor.
        server = _server(application(database, None, me.address, more), database)
        threading.Thread(target=_keep_watch, args=(server, folder), daemon=True).start()
        announce(me.address)
        server.run([listener])


def _listen(port: int | None) -> socket.socket:
    """Listens on the port that links already name, unless another program has taken it."""
    for candidate in filter(None, [port, *random.sample(_PORTS, 50)]):
        with suppress(OSError):
            return _listener((identity.LOOPBACK, candidate), socket.AF_INET)
    raise Problem("The local host found no free port on the loopback address.")


def _listener(bind: tuple[str, int], family: socket.AddressFamily) -> socket.socket:
    listener = socket.create_server(bind, family=family)
    # Otherwise each reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _server(app: ASGIApp, database: HostDatabase) -> uvicorn.Server:
    async def erase_expired() -> None:
        database.erase_expired()

    # No access log: an unlisted report's address is its secret.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        lifespan="off",
        ws="none",
        http=BoundedProtocol,
        callback_notify=erase_expired,
        timeout_notify=_ERASING_SECONDS,
        timeout_graceful_shutdown=2,
    )
    logging.getLogger("uvicorn.error").addFilter(FewLines())
    return uvicorn.Server(config)


def _keep_watch(server: uvicorn.Server, folder: Path) -> None:
    """Stop when the folder is gone, or when stepreel was upgraded or removed."""
    watched = Path(recorder.__file__), folder / "local.json"

    def state() -> list[int] | None:
        with suppress(OSError):
            return [path.stat().st_mtime_ns for path in watched]
        return None

    at_start = state()
    while at_start and state() == at_start:
        time.sleep(1)
    server.should_exit = True


if __name__ == "__main__":
    serve_local(Path(sys.argv[1]), announce=lambda address: None)
