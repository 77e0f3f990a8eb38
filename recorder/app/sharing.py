"""Shares a session's report, and looks after the links."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count as counting
from pathlib import Path

from platformdirs import user_downloads_path

from recorder.app.patterns import why_never
from recorder.app.reports import ReportBuilder
from recorder.app.sessions import find, named
from recorder.index.filters import seconds_in
from recorder.ingest.archive import Archive
from recorder.model.sessions import Session
from recorder.model.text import one_line
from recorder.report.build import Draft
from recorder.report.contract import Report, Visibility, report_id_in
from recorder.report.edits import Edits
from recorder.report.page import as_html
from recorder.share.destinations import Destination, destination_named
from recorder.share.ledger import Share
from recorder.share.links import (
    TAKEN_BACK_BY_US,
    all_shares,
    confirmed,
    default_destination,
    expiry_date,
)
from recorder.share.outbox import Outbox
from recorder.share.refs import with_refs
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.settings import load_config

_LONGEST_LIFE = 520 * 7 * 86400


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
        until = expiry_date(time.time() + self.expires_in)
        if self.destination.enforces_expiry:
            return f"It expires {until}."
        return TAKEN_BACK_BY_US.format(self.destination.title, until)

    def must_ask(self, visibility: Visibility) -> bool:
        return self.is_first or visibility == "public"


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
        session=session,
        draft=draft,
        reports=reports,
        content=content,
        destination=destination,
        account=account,
        by_default=to is None,
        is_first=first,
        expires_in=expires_in,
    )


def _lifetime(folders: Folders, given: str | None) -> float | None:
    words = load_config(folders).share.expires or "never" if given is None else given
    if words.strip().lower() == "never":
        return None
    if not 1 <= (seconds := seconds_in(words) or 0) <= _LONGEST_LIFE:
        name = f"share.expires in {folders.config_file}" if given is None else "--expires"
        raise Problem(f"{name} takes a number and m, h, d or w, such as 7d, up to 520w, or never.")
    return seconds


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
                return confirmed(share)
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


def save_page(report: Report, id: str) -> Path:
    """Saves it in the person's downloads, and over no other file."""
    folder = user_downloads_path() if user_downloads_path().is_dir() else Path.home()
    for number in counting():
        path = folder / f"stepreel-{id[:8]}{f'-{number}' if number else ''}.html"
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(as_html(report).encode())
            break
    return path


def shares_named(archive: Archive, name: str) -> list[Share]:
    """Finds shares by a link, a report's id, or a session.

    A session need not be recorded any more.
    """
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
        return confirmed(outbox.change(share, visibility))


def retry_queued(folders: Folders, *, only_due: bool) -> Iterator[Share]:
    if any(share.stage == "queued" for share in all_shares(folders)):
        with closing(Outbox(folders)) as outbox:
            yield from outbox.retry(
                default_destination(folders).name, partial(why_never, folders), only_due=only_due
            )
