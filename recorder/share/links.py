"""Lists the links that were made, says how each stands, opens them and takes them back."""

import time
from collections.abc import Iterator
from contextlib import closing

from recorder.report.page import as_html
from recorder.share import local_host
from recorder.share.destinations import LOCAL, WELL_KNOWN, Destination, destination_named
from recorder.share.ledger import Ledger, Share
from recorder.share.outbox import Outbox
from recorder.system.errors import Problem
from recorder.system.files import private_folder, write_atomically
from recorder.system.folders import Folders
from recorder.system.settings import load_config

TAKEN_BACK_BY_US = (
    "{} lets no link expire, so stepreel takes it back when it next runs after that is due, {}. "
    "Until then it stays open."
)


def default_destination(folders: Folders) -> Destination:
    try:
        return destination_named(load_config(folders).share.destination or "local")
    except Problem as error:
        raise Problem(f"share.destination in {folders.config_file}: {error}") from error


def destinations(folders: Folders) -> list[str]:
    """The default first, then the well-known ones and any that was used."""
    used = [share.destination for share in all_shares(folders)]
    return list(dict.fromkeys([default_destination(folders).name, *WELL_KNOWN, *used]))


def expiry_date(moment: float) -> str:
    return time.strftime("on %Y-%m-%d at %H:%M", time.localtime(moment))


def expiry_note(share: Share) -> str:
    """What the person should know of a link that has just been made, beyond its audience."""
    if not share.expires_at:
        return share.note
    expiry = f"It expires {expiry_date(share.expires_at)}."
    if not share.is_enforced:
        expiry = TAKEN_BACK_BY_US.format(
            destination_named(share.destination).title, expiry_date(share.expires_at)
        )
    return f"{share.note} {expiry}".strip()


def is_unserved(folders: Folders, shares: list[Share]) -> bool:
    """Whether some of these links are the local host's, and that is not running."""
    is_needed = any(share.destination == LOCAL.name and share.id for share in shares)
    return is_needed and not local_host.running(folders)


def expire(folders: Folders) -> Iterator[Share]:
    with closing(Outbox(folders)) as outbox:
        yield from outbox.expire()


def caveats(folders: Folders, share: Share) -> str:
    """Who else can read a session whose report was just shared as private."""
    if share.standing != "private":
        return ""
    others = [s for s in all_shares(folders) if s.session == share.session]
    still_open = [s.url for s in others if s.standing in ("unlisted", "public")]
    earlier = f" An earlier link stays open: {' '.join(still_open)}" if still_open else ""
    return destination_named(share.destination).if_private + earlier


def all_shares(folders: Folders) -> list[Share]:
    """Newest first."""
    if not folders.shares.exists():
        return []
    with closing(Ledger(folders.shares)) as ledger:
        return ledger.shares()


def unshare(folders: Folders, share: Share) -> Share:
    with closing(Outbox(folders)) as outbox:
        return confirmed(outbox.change(share, "gone"))


def wake_links(folders: Folders, shares: list[Share]) -> None:
    """Start any host of ours on which these links should open."""
    with closing(Outbox(folders)) as outbox:
        for name in {share.destination for share in shares if share.id and share.wanted != "gone"}:
            outbox.accounts.wake(destination_named(name))


def viewing_address(folders: Folders, share: Share) -> str:
    """Gives its link or, since a browser holds no token, a local page for a private report."""
    if share.wanted == "gone":
        raise Problem("That link was taken back. `stepreel report` prints the session's report.")
    is_open = share.stage == "done" and share.standing != "private"
    if is_open:
        wake_links(folders, [share])
    with closing(Ledger(folders.shares)) as ledger:
        if is_open:
            return ledger.current(share).url
        page = as_html(ledger.report(share), badge="private" if share.standing == "private" else "")
    path = private_folder(folders.pages) / f"{share.ref}.html"
    write_atomically(path, page.encode())
    return path.as_uri()


def confirmed(share: Share) -> Share:
    if share.stage != "done" or (share.taken_back and share.error):
        raise Problem(outcome(share))
    return share


def outcome(share: Share) -> str:
    """How a share stands, exactly, in a sentence or three."""
    destination = destination_named(share.destination)
    host, staff = destination.title, destination.if_private
    if share.taken_back and share.error:
        return f"{share.error} {share.url} does not open."
    if share.taken_back:
        return {
            "deleted": f"Deleted from {host}: {share.url}",
            "closed": f"Made private, since {host} cannot delete reports: {share.url}{staff}",
        }.get(share.standing or "", f"Cancelled: the report never reached {host}.")
    if share.stage == "done":
        return f"Shared as {share.standing}: {share.url}" + (
            staff if share.standing == "private" else ""
        )
    if share.id and share.standing:
        now = f"The report is {share.standing} at {share.url}"
        now += "." if share.standing == share.wanted else f", not {_aim(share)}."
    elif share.tried_at:
        most = "public" if share.wanted == "public" else "unlisted"
        now = "The report may have arrived" + ("." if share.wanted == "gone" else f", as {most}.")
    else:
        now = "Nothing was uploaded."
    then = "It is queued: `stepreel sync`, `watch` and the window try again."
    if share.wanted == "gone":
        now = f"The take-back is pending. {now}"
    return " ".join([share.error, now, *([then] if share.stage == "queued" else [])]).strip()


def _aim(share: Share) -> str:
    return "taken back" if share.wanted == "gone" else share.wanted
