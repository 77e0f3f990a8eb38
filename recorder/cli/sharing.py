"""share, and the commands that look after links and accounts."""

import sys
import webbrowser
from collections.abc import Callable

import click

from recorder.app import sharing
from recorder.app.reports import NamesQuestion, ReportBuilder, saved_edits
from recorder.cli import common
from recorder.cli.common import iso, json_option, local_time, open_archive, tell, yes_option
from recorder.cli.reports import names_option, strict_option, title_option
from recorder.model.text import printable
from recorder.report import render
from recorder.report.contract import Visibility
from recorder.share import links
from recorder.share.destinations import destination_named
from recorder.share.ledger import Share
from recorder.share.login import login, logout
from recorder.system.errors import Problem

_VISIBILITY = click.Choice(["private", "unlisted", "public"], case_sensitive=False)


@click.command()
@click.argument("session")
@click.option("--visibility", type=_VISIBILITY, default="unlisted", show_default=True)
@click.option("--to", metavar="DEST", help="local, openvibe, gist or a host's URL.")
@click.option("--expires", metavar="7d", help="Take it back after so many m, h, d or w, or never.")
@title_option
@names_option
@strict_option
@yes_option
def share(
    session: str,
    visibility: Visibility,
    to: str | None,
    expires: str | None,
    title: str | None,
    names: bool,
    strict: bool,
    yes: bool,
) -> None:
    """Upload a session's redacted report, and print its link.

    Example: stepreel share last --to gist
    """
    archive, id = open_archive(), common.find(session).id
    edits = saved_edits(archive.folders, id, strict=strict, title=title, names=names)
    builder = common.ask(lambda archive: ReportBuilder(archive, id, with_names=names))
    offer = sharing.offer_of(archive.folders, builder, edits, to, expires)
    offer.destination.check_possible(visibility)
    if not yes and sys.stdin.isatty() and (question := builder.question(edits)):
        builder.set_open(_opens_names(question))
        offer = sharing.offer_of(archive.folders, builder, edits, to, expires)
    host = offer.destination.title
    tell(f"Session {offer.session.id[:8]}: {offer.draft.report.task.title}")
    if offer.expiry and not offer.destination.enforces_expiry:
        tell(offer.expiry)
    if offer.must_ask(visibility) and not yes:
        need = "A public report" if visibility == "public" else f"The first share to {host}"
        _need_terminal(need)
        click.echo(render.as_json(offer.reports[visibility]), err=True)
        tell(offer.draft.withheld_line)
        click.confirm(f"Upload this to {host} as {visibility}?", abort=True, err=True)
    elif offer.draft.withheld:
        tell(offer.draft.withheld_line)
    sent = sharing.send(archive.folders, offer, visibility)
    click.echo(sent.url)
    if expiry_note := links.expiry_note(sent) if offer.destination.enforces_expiry else sent.note:
        tell(expiry_note)
    if visibility == "private":
        caveats = links.caveats(archive.folders, sent)
        tell(f"It is private, so the link does not open. `stepreel open` shows it to you.{caveats}")
    elif reach := offer.destination.reach:
        tell(f"This link {reach}. For others, use --to gist, openvibe or a host's URL.")


@click.command()
@json_option
def shares(as_json: bool) -> None:
    """List every link, with its destination, visibility and date.

    Example: stepreel shares
    """
    listed = [s for s in links.all_shares(open_archive().folders) if not s.taken_back]
    if links.is_unserved(open_archive().folders, listed):
        tell("The local host is not running, so its links do not open. `stepreel open` starts it.")
    if as_json:
        common.print_json(list(map(_share_json, listed)))
        return
    if not listed:
        tell("Nothing is shared.")
    for item in listed:
        standing: str = item.standing or "not uploaded"
        if item.wanted == "gone":
            standing += ", take-back pending"
        facts = [local_time(item.created_at), item.destination, standing]
        facts += [f"expires {local_time(item.expires_at)}"] if item.expires_at else []
        lines = [
            item.url or "(no link yet)",
            "  " + " · ".join([*facts, item.session[:8], item.title]),
        ]
        if item.stage != "done":
            lines.append(f"  {links.outcome(item)}")
        common.print_text("\n".join(lines))


@click.command("open")
@click.argument("name", metavar="SHARE")
def open_share(name: str) -> None:
    """View a shared report. A private one is rendered on this machine.

    SHARE is a link, a report id or a SESSION. Example: stepreel open last
    """

    archive = open_archive()
    address = links.viewing_address(archive.folders, _named(name)[0])
    click.echo(address)
    if not webbrowser.open(address):
        tell("No browser was found. Open that address yourself.")


@click.command()
@click.argument("name", metavar="SHARE")
@click.argument("wanted", metavar="VISIBILITY", type=_VISIBILITY)
@yes_option
def visibility(name: str, wanted: Visibility, yes: bool) -> None:
    """Make a share private, unlisted or public. A SESSION means all its links.

    Example: stepreel visibility last private
    """
    archive = open_archive()
    named = _named(name)
    if wanted == "public" and not yes:
        _need_terminal("A public report")
        for item in named:
            tell(f"{item.url or item.destination}: {item.title}")
        click.confirm("Let anyone, search engines too, find this?", abort=True, err=True)
    _for_each(named, lambda item: sharing.set_visibility(archive.folders, item, wanted))


@click.command()
@click.argument("name", metavar="SHARE")
def unshare(name: str) -> None:
    """Take a link back for good. A SESSION means all its links.

    Example: stepreel unshare last
    """
    archive = open_archive()
    _for_each(_named(name), lambda item: links.unshare(archive.folders, item))


@click.command("login")
@click.argument("destination", metavar="[DEST]", default="openvibe")
def login_command(destination: str) -> None:
    """Keep a destination's token, and make it the default. The token is read from stdin.

    Example: stepreel login openvibe
    """
    folders, place, token = open_archive().folders, destination_named(destination), ""
    if place.needs_token:
        tell(place.token_help)
        if sys.stdin.isatty():
            token = click.prompt("Token (hidden)", hide_input=True, err=True)
        else:
            token = sys.stdin.buffer.read(16384).decode(errors="replace")
    for line in login(folders, place, token):
        tell(line)


@click.command("logout")
@click.argument("destination", metavar="[DEST]", required=False)
def logout_command(destination: str | None) -> None:
    """Remove a destination's token. Default: the default destination's.

    Example: stepreel logout gist
    """
    archive = open_archive()
    default = links.default_destination(archive.folders)
    for line in logout(archive.folders, destination_named(destination or default.name), default):
        tell(line)


def _opens_names(question: NamesQuestion) -> bool:
    for line in [question.words, *question.preview]:
        click.echo(printable(line), err=True)
    return click.confirm("Put the names in?", default=False, err=True)


def _named(name: str) -> list[Share]:
    return common.ask(lambda archive: sharing.shares_named(archive, name))


def _need_terminal(what: str) -> None:
    common.need_terminal(
        f"{what} needs your confirmation. Check `stepreel report`, then add --yes."
    )


def _for_each(named: list[Share], change: Callable[[Share], Share]) -> None:
    """One host that is down must not keep the other links open."""
    failed = False
    for item in named:
        try:
            common.print_text(links.outcome(change(item)))
        except Problem as problem:
            failed = True
            tell(f"stepreel: {problem}")
    if failed:
        raise click.exceptions.Exit(1)


def _share_json(item: Share) -> dict[str, str | None]:
    return {
        "id": item.id or None,
        "url": item.url or None,
        "destination": item.destination,
        "visibility": item.standing,
        "wanted": item.wanted,
        "state": item.stage,
        "error": item.error or None,
        "created_at": iso(item.created_at),
        "expires_at": iso(item.expires_at) if item.expires_at else None,
        "session": item.session,
        "title": item.title,
    }
