"""Finds, starts and stops the built-in host on loopback."""

import hmac
import secrets
import time
from contextlib import closing

from recorder.host.identity import PROOF_ROUTE, STOP_ROUTE, LocalIdentity, load_identity
from recorder.share.connection import Later
from recorder.share.http import Client
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.processes import start_detached

TITLE = "the local host"

_START_SECONDS = 30
_PROOF_SECONDS = 2


def running(folders: Folders) -> LocalIdentity | None:
    """The host, if it is up and proves that it is ours."""
    if not (identity := load_identity(folders.host)):
        return None
    challenge = secrets.token_hex(16)
    try:
        with closing(Client(identity.address, "", TITLE, "", timeout=_PROOF_SECONDS)) as stranger:
            proof = stranger.ask("GET", f"{PROOF_ROUTE}?challenge={challenge}").body
    except Problem:
        return None
    return identity if hmac.compare_digest(proof, identity.proof(challenge).encode()) else None


def ensure_running(folders: Folders) -> LocalIdentity:
    if identity := running(folders):
        return identity
    process = start_detached("recorder.host.server", folders.host)
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline and not process.poll():
        time.sleep(0.05)
        if identity := running(folders):
            return identity
    raise Later("The local host did not start; `stepreel serve` shows why.")


def client_of(identity: LocalIdentity) -> Client:
    remedy = "Run `stepreel serve --stop` and try again."
    return Client(identity.address, identity.token, TITLE, remedy)


def stop(folders: Folders) -> bool:
    """False if it was not running."""
    if not (identity := running(folders)):
        return False
    with closing(client_of(identity)) as client:
        client.ask("POST", STOP_ROUTE)
    deadline = time.monotonic() + _START_SECONDS
    while running(folders):
        if time.monotonic() > deadline:
            raise Problem("The local host was asked to stop, but still answers.")
        time.sleep(0.05)
    return True
