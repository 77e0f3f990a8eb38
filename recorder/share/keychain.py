"""Keeps tokens in the system keyring or, where there is none, in a file with mode 0600."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import msgspec

from recorder.share.connection import Later
from recorder.system.decoding import decode
from recorder.system.errors import Problem
from recorder.system.files import write_atomically

T = TypeVar("T")

_SERVICE = "stepreel"
_UNLOCK_SECONDS = 60
_IN_KEYRING = None


class _NoKeyring(Exception):
    pass


def well_formed_token(text: str, source: str) -> str:
    """Cleans a token as people paste or save it.

    Anything else would break a header, and show in that error.
    """
    token = text.strip().lstrip("\ufeff").strip("'\"").removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]{1,8192}", token):
        raise Problem(f"{source} is not a token: it is empty, or has spaces or special characters.")
    return token


def keyring_name() -> str | None:
    """It asks for nothing that is stored, so a locked keyring stays locked."""
    try:
        backend = _with_keyring(lambda keyring: keyring.get_keyring())
    except _NoKeyring:
        return None
    return str(backend.name) if backend.priority > 0 else None


class Keychain:
    """The file also lists the tokens that are in the keyring, so it is never opened in vain."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def get(self, destination: str) -> str | None:
        listed = self._listed()
        if destination not in listed or listed[destination] is not _IN_KEYRING:
            return listed.get(destination)
        try:
            return _in_keyring(destination)
        except _NoKeyring as error:
            raise Later("The keyring that holds the token is locked or not running.") from error

    def put(self, destination: str, token: str) -> bool:
        """True if the keyring took it."""
        kept: str | None = _IN_KEYRING
        try:
            _with_keyring(lambda keyring: keyring.set_password(_SERVICE, destination, token))
            # The null backend takes anything and keeps nothing.
            if _in_keyring(destination) != token:
                kept = token
        except _NoKeyring:
            kept = token
        self._save(self._listed() | {destination: kept})
        return kept is _IN_KEYRING

    def remove(self, destination: str) -> bool:
        listed = self._listed()
        if destination not in listed:
            return False
        if listed[destination] is _IN_KEYRING and self.get(destination):
            try:
                _with_keyring(lambda keyring: keyring.delete_password(_SERVICE, destination))
            except _NoKeyring as error:
                raise Problem("The keyring would not remove the token. Unlock it.") from error
        del listed[destination]
        self._save(listed)
        return True

    def _listed(self) -> dict[str, str | None]:
        try:
            return decode(self.file.read_bytes(), dict[str, str | None], strict=True)
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise Problem(f"{self.file} is damaged. Remove it and log in again.") from error

    def _save(self, listed: dict[str, str | None]) -> None:
        write_atomically(self.file, msgspec.json.encode(listed))


def _in_keyring(destination: str) -> str | None:
    token: str | None = _with_keyring(lambda keyring: keyring.get_password(_SERVICE, destination))
    return token


def _with_keyring(use: Callable[[ModuleType], T]) -> T:
    """A locked keyring can block for ever, so it gets a thread of its own."""
    import keyring  # It takes 170 ms to import.

    answer: Future[T] = Future()

    def work() -> None:
        try:
            answer.set_result(use(keyring))
        except Exception as error:  # Backends raise their own kinds.
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return answer.result(_UNLOCK_SECONDS)
    except Exception as error:
        raise _NoKeyring from error
