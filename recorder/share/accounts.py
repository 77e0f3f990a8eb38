"""Decides which token goes to which destination, and connects with it."""

import hmac
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from msgspec.structs import replace

from recorder.errors import Problem
from recorder.settings import Folders
from recorder.share import local_host, openvibe_account
from recorder.share.destinations import (
    ADDRESSES,
    GIST,
    LOCAL,
    OPENVIBE,
    Destination,
    Later,
    host_of,
)
from recorder.share.gist import Gists
from recorder.share.http import Client
from recorder.share.keychain import Keychain, well_formed_token
from recorder.share.ledger import Ledger, Share
from recorder.share.report_host import ReportHost


def _sign_in(destination: str) -> str:
    if destination == OPENVIBE:
        return openvibe_account.SIGN_IN
    if destination == GIST:
        return "Run `stepreel login gist` or `gh auth login`, or set GH_TOKEN (scope: gist)."
    return f"Set STEPREEL_TOKEN, or run `stepreel login {destination}`."


def _variable(name: str) -> str | None:
    return well_formed_token(os.environ[name], name) if os.environ.get(name) else None


def _gh_token() -> str | None:
    if not (gh := shutil.which("gh")):
        return None
    command = [gh, "auth", "token", "--hostname", "github.com"]
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except subprocess.TimeoutExpired:
        return None
    text = answer.stdout.decode(errors="replace")
    return None if answer.returncode else well_formed_token(text, "`gh auth token`'s answer")


def _client(destination: str, token: str) -> Client:
    address = ADDRESSES.get(destination, destination)
    # OpenVibe's proxy refuses more than five requests a second.
    pause = 0.21 if destination == OPENVIBE else 0
    return Client(address, token, host_of(destination), _sign_in(destination), pause=pause)


class Accounts:
    def __init__(self, folders: Folders, ledger: Ledger) -> None:
        self._folders = folders
        self._ledger = ledger
        self.keychain = Keychain(folders.tokens)

    def check(self, destination: str, token: str) -> tuple[str, str]:
        """The token to keep, and whose it is if the destination says."""
        if destination == OPENVIBE:
            token = openvibe_account.fresh(token)
            return token, openvibe_account.whose(token)
        with closing(_client(destination, token)) as client:
            if destination == GIST:
                return token, Gists(client).check_token()
            ReportHost(client, destination, deletes=True).check_token()
        return token, ""

    def check_kept(self, destination: str) -> None:
        """Ask the destination whether it takes the token that a share would use."""
        for token in self._tokens(destination, named=False):
            self.check(destination, token)
            return

    def account_at(self, destination: str, *, named: bool) -> str:
        """Who a new share would be from. `named`: the person gave this destination just now."""
        if destination == LOCAL:
            return LOCAL
        for token in self._tokens(destination, named=named):
            return self._account(token)
        raise Problem(f"There is no token for {host_of(destination)}. {_sign_in(destination)}")

    @contextmanager
    def connect(self, share: Share, *, attended: bool) -> Iterator[Destination]:
        """`attended`: the person asked for this just now, with the token that they have set."""
        if share.destination == LOCAL:
            identity = local_host.ensure_running(self._folders)
            self.follow_local_host(identity.address)
            with closing(local_host.client_of(identity)) as client:
                yield ReportHost(client, identity.address, deletes=True)
            return
        name = share.destination
        with closing(
            _client(name, self._renewed(name, self._token_for(share, attended)))
        ) as client:
            address = ADDRESSES.get(name, name)
            yield (
                Gists(client)
                if name == GIST
                else ReportHost(client, address, deletes=name != OPENVIBE)
            )

    def follow_local_host(self, address: str) -> None:
        """It moves when another program has taken its port."""
        for share in self._ledger.shares():
            if share.destination == LOCAL and share.id and not share.url.startswith(f"{address}/"):
                self._ledger.save(replace(share, url=f"{address}/s/{share.id}"))

    def _token_for(self, share: Share, attended: bool) -> str:
        """Its own account's. A later token of the same host may change or take back a share."""
        others = []
        for token in self._tokens(share.destination, named=False, account=share.account):
            if self._account(token) == share.account:
                return token
            others.append(token)
        if not attended and share.destination not in (OPENVIBE, GIST):
            others = [token for token in others if token != _variable("STEPREEL_TOKEN")]
        if others and (share.id or share.wanted == "gone"):
            return others[0]
        host, remedy = host_of(share.destination), _sign_in(share.destination)
        raise Later(f"The token that this share was made with for {host} is missing. {remedy}")

    def _tokens(self, destination: str, *, named: bool, account: str = "") -> Iterator[str]:
        def kept() -> str | None:
            return self.keychain.get(destination)

        def variable() -> str | None:
            token = _variable("STEPREEL_TOKEN")
            if not token or named or self._account(token) == account:
                return token
            # Nobody said which host it is for, so it goes to none that it could not be meant for.
            hosts = [
                s for s in self._ledger.shares() if s.destination not in (LOCAL, OPENVIBE, GIST)
            ]
            known_at = {s.destination for s in hosts if s.account == self._account(token)}
            candidates = known_at or {destination, *(s.destination for s in hosts)}
            return token if candidates == {destination} else None

        sources: list[Callable[[], str | None]] = [variable, kept] if named else [kept, variable]
        if destination == OPENVIBE:
            sources = [
                openvibe_account.token_from_environment,
                kept,
                openvibe_account.token_from_command_line_tool,
            ]
        elif destination == GIST:
            sources = [kept, lambda: _variable("GH_TOKEN"), _gh_token]
        return filter(None, (source() for source in sources))

    def _renewed(self, destination: str, token: str) -> str:
        if destination != OPENVIBE:
            return token
        fresh = openvibe_account.fresh(token)
        # A token from the environment or from OpenVibe's own file is not ours to store.
        if fresh != token and self.keychain.get(destination) == token:
            self.keychain.put(destination, fresh)
        return fresh

    def _account(self, token: str) -> str:
        """A name for a token's owner from which the token cannot be found."""
        subject = openvibe_account.claims(token).subject_id or token
        return hmac.digest(self._ledger.salt, subject.encode(), "sha256")[:12].hex()
