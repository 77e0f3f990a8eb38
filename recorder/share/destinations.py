"""All that differs between the places that a report can go to."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from recorder.report.contract import Visibility
from recorder.share import gist, local_host, openvibe_account
from recorder.share.connection import ADDRESSES, Connection, checked_address
from recorder.share.http import Client
from recorder.share.keychain import well_formed_token
from recorder.share.report_host import ReportHost
from recorder.system.folders import Folders

TokenSource = Callable[[], str | None]


class Destination:
    """A team's host, which is named by its address. The others say how they differ."""

    needs_token = True
    shares_variable = True
    """STEPREEL_TOKEN may be meant for it."""
    reach = ""
    """What to say if its links do not open for others."""
    if_private = ""
    """To follow a sentence which says that a report is private."""
    if_signed_out = ""
    """To follow a sentence which says that its token is removed."""
    enforces_expiry = True
    _deletes = True
    pause = 0.0

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def title(self) -> str:
        return urlsplit(self._address).netloc

    @property
    def sign_in(self) -> str:
        return f"Set STEPREEL_TOKEN, or run `stepreel login {self.name}`."

    @property
    def token_help(self) -> str:
        return f"Whoever runs {self.title} makes your token with `stepreel token add`."

    def token_sources(self, kept: TokenSource) -> list[TokenSource]:
        """They come in the order in which they count.

        `kept` gives the one from `stepreel login`.
        """
        return [kept]

    def pasted(self, text: str) -> str:
        return well_formed_token(text, "What you gave")

    def overriding_variable(self) -> str:
        """One that is set, and goes before the token from `stepreel login`."""
        return "STEPREEL_TOKEN" if self.shares_variable and token_in("STEPREEL_TOKEN") else ""

    def renewed(self, token: str) -> str:
        return token

    def check_uploads(self, token: str) -> None:
        """Where a good token is not enough."""

    def check_token(self, token: str) -> str:
        """Asks whether it is taken. Returns whose it is, if the destination says."""
        with closing(self._client(token)) as client:
            ReportHost(client, self._address, deletes=True).check_token()
        return ""

    def check_possible(self, visibility: Visibility, standing: str | None = None) -> None:
        """Raises if a report that stands so cannot be given this visibility."""

    def wake(self, folders: Folders) -> str:
        """Starts it if it is ours to start, and then returns where its links now begin."""
        return ""

    @contextmanager
    def connect(self, folders: Folders, token: str) -> Iterator[Connection]:
        with closing(self._client(token)) as client:
            yield ReportHost(client, self._address, deletes=self._deletes)

    @property
    def _address(self) -> str:
        return ADDRESSES.get(self.name, self.name)

    def _client(self, token: str) -> Client:
        return Client(self._address, token, self.title, self.sign_in, pause=self.pause)


class _Local(Destination):
    title = local_host.TITLE
    needs_token = shares_variable = False
    reach = "opens on this machine only"

    def wake(self, folders: Folders) -> str:
        return local_host.ensure_running(folders).address

    @contextmanager
    def connect(self, folders: Folders, token: str) -> Iterator[Connection]:
        identity = local_host.ensure_running(folders)
        with closing(local_host.client_of(identity)) as client:
            yield ReportHost(client, identity.address, deletes=True)


class _OpenVibe(Destination):
    sign_in = openvibe_account.SIGN_IN
    shares_variable = False
    if_private = " OpenVibe's staff can still open a private report."
    if_signed_out = (
        " It is still valid, and signing out on the site does not end it. To revoke it, choose "
        "“sign out everywhere” there, or change your password."
    )
    enforces_expiry = _deletes = False
    pause = 0.21  # Its proxy refuses more than five requests a second.

    @property
    def token_help(self) -> str:
        return (
            f"Sign in at {ADDRESSES['openvibe-account']} and open the browser's developer tools. "
            "Under Application (or Storage), then Cookies, copy the value of ov_token, which "
            "starts with eyJ. It gives access to your whole account."
        )

    def pasted(self, text: str) -> str:
        return openvibe_account.token_in(text, "What you gave")

    def overriding_variable(self) -> str:
        return next(filter(os.environ.get, ["OPENVIBE_TOKEN", "OPENVIBE_TOKEN_FILE"]), "")

    def check_uploads(self, token: str) -> None:
        with closing(self._client(token)) as client:
            ReportHost(client, self._address, deletes=False).check_uploads()

    def token_sources(self, kept: TokenSource) -> list[TokenSource]:
        account = openvibe_account
        return [account.token_from_environment, kept, account.token_from_command_line_tool]

    def renewed(self, token: str) -> str:
        return openvibe_account.fresh(token)

    def check_token(self, token: str) -> str:
        return openvibe_account.whose(token)


class _Gist(Destination):
    title = "gist.github.com"
    sign_in = "Run `stepreel login gist` or `gh auth login`, or set GH_TOKEN (scope: gist)."
    token_help = "Make a token with the gist scope at https://github.com/settings/tokens."
    shares_variable = enforces_expiry = False

    def token_sources(self, kept: TokenSource) -> list[TokenSource]:
        return [kept, lambda: token_in("GH_TOKEN"), _gh_token]

    def check_token(self, token: str) -> str:
        with closing(self._client(token)) as client:
            return gist.Gists(client).check_token()

    def check_possible(self, visibility: Visibility, standing: str | None = None) -> None:
        gist.check_possible(visibility, standing)

    @contextmanager
    def connect(self, folders: Folders, token: str) -> Iterator[Connection]:
        with closing(self._client(token)) as client:
            yield gist.Gists(client)


LOCAL = _Local("local")
WELL_KNOWN = {known.name: known for known in (LOCAL, _OpenVibe("openvibe"), _Gist("gist"))}


def destination_named(text: str) -> Destination:
    """Its `name` is the one spelling."""
    if known := WELL_KNOWN.get(text.strip().lower()):
        return known
    address = checked_address(text.strip())
    return WELL_KNOWN["openvibe"] if address == ADDRESSES["openvibe"] else Destination(address)


def token_in(variable: str) -> str | None:
    return well_formed_token(text, variable) if (text := os.environ.get(variable)) else None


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
