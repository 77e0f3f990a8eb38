"""OpenVibe's tokens: where its own command line keeps them, checking one, and renewing it."""

import base64
import os
import re
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from recorder.model.text import one_line
from recorder.share.connection import ADDRESSES
from recorder.share.http import Client
from recorder.share.keychain import well_formed_token
from recorder.system.decoding import decode
from recorder.system.errors import Problem

SIGN_IN = "Run `stepreel login openvibe`."

_ACCOUNTS = "openvibe-account"
_RENEW_SECONDS = 2 * 86400
"""A token lasts seven days, and is renewed once less than this is left."""


class Claims(msgspec.Struct):
    subject_id: str = ""
    exp: float | None = None


class _Person(msgspec.Struct):
    subject_id: str
    preferred_username: str | None = None


class _Renewed(msgspec.Struct):
    token: str


def claims(token: str) -> Claims:
    """What a JWT says of itself, unchecked. Other tokens say nothing."""
    try:
        return decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), Claims, strict=True)
    except (IndexError, ValueError):
        return Claims()


def token_in(text: str, source: str) -> str:
    """Also as a cookie, a whole line of cookies, or a row of the browser's table of them."""
    cookie = re.search(r"""\bov_token["']?(?:\s*[=:]\s*|\s+)["']?([^\s;,"']+)""", text)
    return well_formed_token(cookie[1] if cookie else text.strip().removesuffix(";"), source)


def token_from_environment() -> str | None:
    if token := os.environ.get("OPENVIBE_TOKEN"):
        return token_in(token, "OPENVIBE_TOKEN")
    file = os.environ.get("OPENVIBE_TOKEN_FILE")
    return _token_in(Path(file).expanduser()) if file else None


def token_from_command_line_tool() -> str | None:
    file = Path.home() / ".config" / "openvibe" / "token"
    return _token_in(file) if file.exists() else None


def _token_in(file: Path) -> str:
    try:
        if os.name == "posix" and file.stat().st_mode & 0o077:
            raise Problem(f"Other users can read {file}, so it is not used. Run chmod 600 on it.")
        return token_in(file.read_text("utf-8", "replace"), str(file))
    except OSError as error:
        raise Problem(f"The token file {file} cannot be read: {error.strerror}.") from error


def whose(token: str) -> str:
    with closing(_client(token)) as client:
        person = client.read(client.ask("GET", "/oauth/userinfo"), _Person)
    return one_line(person.preferred_username or person.subject_id, 80)


def fresh(token: str) -> str:
    """The token, or a new one if it is near its end or past it."""
    expires = claims(token).exp
    if expires is None or expires - time.time() > _RENEW_SECONDS:
        return token
    try:
        with closing(_client(token)) as client:
            renewed = client.read(client.ask("POST", "/api/auth/refresh", {}), _Renewed)
        return well_formed_token(renewed.token, "OpenVibe's answer")
    except Problem:
        if expires > time.time():
            return token
        raise


def _client(token: str) -> Client:
    return Client(ADDRESSES[_ACCOUNTS], token, urlsplit(ADDRESSES[_ACCOUNTS]).netloc, SIGN_IN)
