"""Shares a session's report, and looks after the links."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count as counting
from pathlib import Path

from recorder.actions.filters import seconds_in
from recorder.actions.projects import why_never
from recorder.actions.reporting import ReportBuilder
from recorder.actions.sessions import find, named
from recorder.actions.signing import with_refs
from recorder.capture.archive import Archive
from recorder.errors import Problem
from recorder.files import private_folder, write_atomically
from recorder.folders import Folders
from recorder.model import Session
from recorder.report.build import Draft
from recorder.report.contract import Report, Visibility, report_id_in
from recorder.report.edits import Edits
from recorder.report.page import as_html
from recorder.settings import load_config
from recorder.share import local_host
from recorder.share.destinations import LOCAL, WELL_KNOWN, Destination, destination_named
from recorder.share.ledger import Ledger, Share
from recorder.share.outbox import Outbox
from recorder.text import one_line

__all__ = ["Destination", "Share", "destination_named"]

_LONGEST_LIFE = 520 * 7 * 86400
_TAKEN_BACK_BY_US = (
    "{} lets no link expire, so stepreel takes it back when it next runs after that is due, {}. "
    "Until then it stays open."
)


@dataclass(frozen=True)
class Offer:
    """A report that is ready to go. What is shown of it is what is sent."""

    session: Session
    draft: Draft
    reports: dict[Visibility, Report]
    """They differ in their ref if one visibility has a link already."""
    content: str
    destination: Destination
    account: str
    by_default: bool
    is_first: bool
    """Nothing was ever approved for this destination, and it is not on this machine."""
    expires_in: float | None = None

    @property
    def expiry(self) -> str:
        """How it will expire, to be said before the upload."""
        if not self.expires_in:
            return ""
        until = _when(time.time() + self.expires_in)
        if self.destination.enforces_expiry:
            return f"It expires {until}."
        return _TAKEN_BACK_BY_US.format(self.destination.title, until)

    def must_ask(self, visibility: Visibility) -> bool:
        return self.is_first or visibility == "public"


def default_destination(folders: Folders) -> Destination:
    try:
        return destination_named(load_config(folders).share.destination or "local")
    except Problem as error:
        raise Problem(f"share.destination in {folders.config_file}: {error}") from error


def destinations(folders: Folders) -> list[str]:
    """The default first, then the well-known ones and any that was used."""
    used = [share.destination for share in all_shares(folders)]
    return list(dict.fromkeys([default_destination(folders).name, *WELL_KNOWN, *used]))


def offer_of(
    folders: Folders,
    builder: ReportBuilder,
    edits: Edits,
    to: str | None,
    expires: str | None = None,
) -> Offer:
    expires_in = _lifetime(folders, expires)
    destination = default_destination(folders) if to is None else destination_named(to)
    session = builder.session
    if refusal := why_never(folders, session.id):
        raise Problem(refusal)
    with closing(Outbox(folders)) as outbox:
        account = outbox.accounts.account_at(destination, named=to is not None)
        draft = builder.draft(edits)
        content, reports = with_refs(
            outbox.ledger, draft, session, destination.name, account, expires_in
        )
        first = not (destination.reach or outbox.ledger.note(f"approved {destination.name}"))
    return Offer(
        session, draft, reports, content, destination, account, to is None, first, expires_in
    )


def _lifetime(folders: Folders, given: str | None) -> float | None:
    words = load_config(folders).share.expires or "never" if given is None else given
    if words.strip().lower() == "never":
        return None
    if not 1 <= (seconds := seconds_in(words) or 0) <= _LONGEST_LIFE:
        name = f"share.expires in {folders.config_file}" if given is None else "--expires"
        raise Problem(f"{name} takes a number and m, h, d or w, such as 7d, up to 520w, or never.")
    return seconds


def _when(moment: float) -> str:
    return time.strftime("on %Y-%m-%d at %H:%M", time.localtime(moment))


def send(folders: Folders, offer: Offer, visibility: Visibility) -> Share:
    """The person has approved. Raises unless the destination confirms everything."""
    offer.destination.check_possible(visibility)
    reports, place = offer.reports, offer.destination.name
    with closing(Outbox(folders)) as outbox:
        outbox.ledger.set_note(f"approved {place}", "yes")
        while True:
            report = reports[visibility]
            share = outbox.send(_new_share(offer, report), report)
            if share.wanted == visibility:
                return _confirmed(share)
            # That link has another audience by now, and keeps it. The report gets a new one.
            _, reports = with_refs(
                outbox.ledger, offer.draft, offer.session, place, offer.account, offer.expires_in
            )


def _new_share(offer: Offer, report: Report) -> Share:
    return Share(
        destination=offer.destination.name,
        ref=report.task.ref,
        content=offer.content,
        session=offer.session.id,
        agent_session_id=offer.session.agent_session_id,
        title=report.task.title,
        account=offer.account,
        by_default=offer.by_default,
        created_at=time.time(),
        wanted=report.visibility,
        expires_at=offer.expires_in and time.time() + offer.expires_in,
    )


def afterword(share: Share) -> str:
    """What the person should know of a link that has just been made, beyond its audience."""
    if not share.expires_at:
        return share.note
    expiry = f"It expires {_when(share.expires_at)}."
    if not share.is_enforced:
        expiry = _TAKEN_BACK_BY_US.format(
            destination_named(share.destination).title, _when(share.expires_at)
        )
    return f"{share.note} {expiry}".strip()


def is_unserved(folders: Folders, shares: list[Share]) -> bool:
    """Whether some of these links are the local host's, and that is not running."""
    is_needed = any(share.destination == LOCAL.name and share.id for share in shares)
    return is_needed and not local_host.running(folders)


def expire(folders: Folders) -> Iterator[Share]:
    with closing(Outbox(folders)) as outbox:
        yield from outbox.expire()


def save_page(report: Report, id: str) -> Path:
    """In the person's downloads, and over no other file."""
    from platformdirs import user_downloads_path

    folder = user_downloads_path() if user_downloads_path().is_dir() else Path.home()
    for number in counting():
        path = folder / f"stepreel-{id[:8]}{f'-{number}' if number else ''}.html"
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(as_html(report).encode())
            break
    return path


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


def shares_named(archive: Archive, name: str) -> list[Share]:
    """By a link, a report's id, or a session. A session need not be recorded any more."""
    shares = all_shares(archive.folders)
    matches = [s for s in shares if s.id and s.id == report_id_in(name)]
    if not matches:
        session = find(archive, name).id if name == "last" else name
        matches = named(shares, session, lambda share: (share.session, share.agent_session_id))
        if len({share.session for share in matches}) > 1:
            raise Problem(f"{name!r} matches several sessions. Give more of the id.")
    if not matches:
        raise Problem(f"Nothing is shared as {one_line(name, 90)!r}. `stepreel shares` lists all.")
    return [share for share in matches if not share.taken_back] or matches[:1]


def set_visibility(folders: Folders, share: Share, visibility: Visibility) -> Share:
    standing = share.standing if share.id else share.wanted
    destination_named(share.destination).check_possible(visibility, standing)
    is_wider = visibility != "private" and standing not in (visibility, "public")
    if is_wider and (refusal := why_never(folders, share.session)):
        raise Problem(refusal)
    with closing(Outbox(folders)) as outbox:
        return _confirmed(outbox.change(share, visibility))


def unshare(folders: Folders, share: Share) -> Share:
    with closing(Outbox(folders)) as outbox:
        return _confirmed(outbox.change(share, "gone"))


def retry_queued(folders: Folders, *, only_due: bool) -> Iterator[Share]:
    if any(share.stage == "queued" for share in all_shares(folders)):
        with closing(Outbox(folders)) as outbox:
            yield from outbox.retry(
                default_destination(folders).name, partial(why_never, folders), only_due=only_due
            )


def wake_links(folders: Folders, shares: list[Share]) -> None:
    """Start any host of ours on which these links should open."""
    with closing(Outbox(folders)) as outbox:
        for name in {share.destination for share in shares if share.id and share.wanted != "gone"}:
            outbox.accounts.wake(destination_named(name))


def viewing_address(folders: Folders, share: Share) -> str:
    """Its link or, since a browser holds no token, a local page for a private report."""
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


def _confirmed(share: Share) -> Share:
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
