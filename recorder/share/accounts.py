"""Decides which token goes to which destination, and connects with it."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from recorder.share import openvibe_account
from recorder.share.connection import Connection, Later, Unauthorized
from recorder.share.destinations import Destination, destination_named, token_in
from recorder.share.keychain import Keychain
from recorder.share.ledger import Ledger, Share
from recorder.system.errors import MissingToken
from recorder.system.folders import Folders

_VARIABLE = "STEPREEL_TOKEN"


class Accounts:
    def __init__(self, folders: Folders, ledger: Ledger) -> None:
        self._folders = folders
        self._ledger = ledger
        self.keychain = Keychain(folders.tokens)

    def check_kept(self, destination: Destination) -> None:
        """Ask the destination whether it takes the token that a share would use."""
        if token := next(self._tokens(destination, named=False), None):
            with self._naming_what_is_hidden(destination, token):
                destination.check_token(token := destination.renewed(token))
                destination.check_uploads(token)

    def token_at(self, destination: Destination) -> str | None:
        """The one that a share would use, if there is any."""
        return next(self._tokens(destination, named=False), None)

    @contextmanager
    def _naming_what_is_hidden(self, destination: Destination, token: str) -> Iterator[None]:
        """The other token may be another account's, so it is not used unasked."""
        try:
            yield
        except Unauthorized as refusal:
            variable = destination.overriding_variable()
            if not variable or self.keychain.get(destination.name) in (None, token):
                raise
            raise Unauthorized(
                f"{destination.title} did not accept the token in {variable} (HTTP 401). "
                f"That hides the one from `stepreel login`: unset {variable} to use it."
            ) from refusal

    def account_at(self, destination: Destination, *, named: bool) -> str:
        """Who a new share would be from. `named`: the person gave this destination just now."""
        if not destination.needs_token:
            return destination.name
        if token := next(self._tokens(destination, named=named), None):
            return self._account(token)
        raise MissingToken(f"There is no token for {destination.title}. {destination.sign_in}")

    @contextmanager
    def connect(self, share: Share, *, attended: bool) -> Iterator[Connection]:
        """`attended`: the person asked for this just now, with the token that they have set."""
        destination = destination_named(share.destination)
        self.wake(destination)
        stale = self._token_for(destination, share, attended) if destination.needs_token else ""
        with self._naming_what_is_hidden(destination, stale):
            token = destination.renewed(stale)
            # A token from the environment or from another program's file is not ours to store.
            if token != stale and self.keychain.get(destination.name) == stale:
                self.keychain.put(destination.name, token)
            with destination.connect(self._folders, token) as connection:
                yield connection

    def wake(self, destination: Destination) -> None:
        """Its links move if another program has taken its port."""
        if not (address := destination.wake(self._folders)):
            return
        for share in self._ledger.shares():
            has_moved = share.id and not share.url.startswith(f"{address}/")
            if share.destination == destination.name and has_moved:
                self._ledger.save(replace(share, url=f"{address}/s/{share.id}"))

    def _token_for(self, destination: Destination, share: Share, attended: bool) -> str:
        """Gives the token of the share's own account.

        A later token of the same host may change or take back a share.
        """
        others = []
        for token in self._tokens(destination, named=False, account=share.account):
            if self._account(token) == share.account:
                return token
            others.append(token)
        if not attended and destination.shares_variable:
            others = [token for token in others if token != token_in(_VARIABLE)]
        if others and (share.id or share.wanted == "gone"):
            return others[0]
        host, remedy = destination.title, destination.sign_in
        raise Later(f"The token that this share was made with for {host} is missing. {remedy}")

    def _tokens(self, destination: Destination, *, named: bool, account: str = "") -> Iterator[str]:
        def variable() -> str | None:
            token = token_in(_VARIABLE)
            if not token or named or self._account(token) == account:
                return token
            # Nobody said which host it is for, so it goes to none that it could not be meant for.
            shares = self._ledger.shares()
            hosts = [s for s in shares if destination_named(s.destination).shares_variable]
            known_at = {s.destination for s in hosts if s.account == self._account(token)}
            candidates = known_at or {destination.name, *(s.destination for s in hosts)}
            return token if candidates == {destination.name} else None

        sources = destination.token_sources(partial(self.keychain.get, destination.name))
        if destination.shares_variable:
            sources = [variable, *sources] if named else [*sources, variable]
        return filter(None, (source() for source in sources))

    def _account(self, token: str) -> str:
        """A name for a token's owner from which the token cannot be found."""
        subject = openvibe_account.claims(token).subject_id or token
        return hmac.digest(self._ledger.salt, subject.encode(), "sha256")[:12].hex()
