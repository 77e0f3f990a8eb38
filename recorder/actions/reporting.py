"""Gathers what a report may know about a session, and what its redactor must."""

import getpass
import re
import socket
from contextlib import suppress
from pathlib import Path

from recorder.actions.sessions import agent_title, with_steps
from recorder.agents import AGENTS
from recorder.capture.archive import Archive
from recorder.capture.reading import all_events
from recorder.events import Prompt, ToolFact
from recorder.model import Session, Status
from recorder.report.account import Account, Deed
from recorder.report.build import Draft, build
from recorder.report.redact import Redactor
from recorder.report.redact.harvest import secrets_in
from recorder.report.redact.scanner import token_scanner
from recorder.text import one_line

_USER_IN_PATH = re.compile(r"(?:[A-Za-z]:)?[/\\](?:home|Users)[/\\]([^/\\]+)")


def draft_report(archive: Archive, id: str, *, strict: bool = False) -> tuple[Session, Draft]:
    session, steps = with_steps(archive, id)
    opening, secrets = _read_privately(archive, session)
    deeds = [Deed(step.at, step.status, step.action) for step in steps if step.action]
    account = Account(
        agent=agent_title(session),
        project=session.project,
        opening=opening.body if opening else "",
        was_asked=bool(opening and opening.by != "agent"),
        started_at=session.started_at,
        ended_at=session.ended_at,
        state=session.state,
        end=session.end,
        api_status=session.api_status,
        api_errors=sum(step.kind == "ending" and step.status is Status.FAILED for step in steps),
        totals=session.totals,
        deeds=tuple(deeds),
    )
    redactor = _redactor(archive, session, secrets)
    return session, build(account, redactor, strict=strict or archive.config.share.strict)


def redactor_for(archive: Archive, session: Session) -> Redactor:
    return _redactor(archive, session, _read_privately(archive, session)[1])


def _redactor(archive: Archive, session: Session, secrets: set[str]) -> Redactor:
    return Redactor(
        token_scanner(archive.folders.rules),
        home=str(Path.home()),
        names=_names(session),
        deny=archive.config.share.deny,
        secrets=secrets,
    )


def _read_privately(archive: Archive, session: Session) -> tuple[Prompt | None, set[str]]:
    """The whole first prompt, and every value that the session treats as a secret."""
    opening, secrets, seen = None, set(), set()
    for event in all_events(archive.recording(session.id), AGENTS[session.agent]):
        if not opening and isinstance(event, Prompt) and one_line(event.body) == session.title:
            opening = event
        about = event.invocation.subject if isinstance(event, ToolFact) and event.invocation else ""
        # Hooks and transcript mostly say the same.
        if event.body and (mark := hash((event.body, about))) not in seen:
            seen.add(mark)
            secrets |= secrets_in(event.body, about=about)
    return opening, secrets


def _names(session: Session) -> set[str]:
    host = socket.gethostname()
    names = {host, host.partition(".")[0]}
    with suppress(OSError, KeyError):  # An account can lack a name.
        names.add(getpass.getuser())
    for folder in (str(Path.home()), session.project.folder):
        if user := _USER_IN_PATH.match(folder):
            names.add(user[1])
    return names
