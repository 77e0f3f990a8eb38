"""Decides which token goes to which destination, and connects with it."""

import hmac
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial

from msgspec.structs import replace

from recorder.errors import Problem
from recorder.settings import Folders
from recorder.share import openvibe_account
from recorder.share.connection import Connection, Later
from recorder.share.destinations import Destination, destination_named, token_in
from recorder.share.keychain import Keychain
from recorder.share.ledger import Ledger, Share

_VARIABLE = "STEPREEL_TOKEN"


class Accounts:
    def __init__(self, folders: Folders, ledger: Ledger) -> None:
        self._folders = folders
        self._ledger = ledger
        self.keychain = Keychain(folders.tokens)

    def check_kept(self, destination: Destination) -> None:
        """Ask the destination whether it takes the token that a share would use."""
        if token := next(self._tokens(destination, named=False), None):
            destination.check_token(destination.renewed(token))

    def account_at(self, destination: Destination, *, named: bool) -> str:
        """Who a new share would be from. `named`: the person gave this destination just now."""
        if not destination.needs_token:
            return destination.name
        if token := next(self._tokens(destination, named=named), None):
            return self._account(token)
        raise Problem(f"There is no token for {destination.title}. {destination.sign_in}")

    def connect(self, share: Share, *, attended: bool) -> AbstractContextManager[Connection]:
        """`attended`: the person asked for this just now, with the token that they have set."""
        destination, token = destination_named(share.destination), ""
        self.wake(destination)
        if destination.needs_token:
            token = destination.renewed(stale := self._token_for(destination, share, attended))
            # A token from the environment or from another program's file is not ours to store.
            if token != stale and self.keychain.get(destination.name) == stale:
                self.keychain.put(destination.name, token)
        return destination.connect(self._folders, token)

    def wake(self, destination: Destination) -> None:
        """Its links move if another program has taken its port."""
        if not (address := destination.wake(self._folders)):
            return
        for share in self._ledger.shares():
            has_moved = share.id and not share.url.startswith(f"{address}/")
            if share.destination == destination.name and has_moved:
                self._ledger.save(replace(share, url=f"{address}/s/{share.id}"))

    def _token_for(self, destination: Destination, share: Share, attended: bool) -> str:
        """Its own account's. A later token of the same host may change or take back a share."""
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
