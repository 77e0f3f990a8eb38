"""What the local host and its client both know, through a folder that only its user can read."""

import hmac
import secrets
from pathlib import Path

import msgspec

from recorder.system.decoding import decode
from recorder.system.files import write_atomically

LOOPBACK = "127.0.0.1"
PROOF_ROUTE = "/local/proof"
STOP_ROUTE = "/local/stop"


class LocalIdentity(msgspec.Struct, frozen=True):
    port: int
    key: bytes = msgspec.field(default_factory=lambda: secrets.token_bytes(32))

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def token(self) -> str:
        return self._signed("token")

    def proof(self, challenge: str) -> str:
        """Any user's program can take a port, so the host shows this before it gets the token."""
        return self._signed(f"proof {self.port} {challenge}")

    def _signed(self, message: str) -> str:
        return hmac.digest(self.key, message.encode(errors="replace"), "sha256").hex()


def load_identity(folder: Path) -> LocalIdentity | None:
    try:
        return decode((folder / "local.json").read_bytes(), LocalIdentity, strict=True)
    except (FileNotFoundError, ValueError):
        return None


def save_identity(folder: Path, identity: LocalIdentity) -> None:
    write_atomically(folder / "local.json", msgspec.json.encode(identity))
