"""Gathers what a report may know about a session, and what its redactor must."""

import getpass
import re
import socket
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from recorder.actions.inspecting import detail_of
from recorder.actions.private import opening_and_secrets
from recorder.actions.sessions import agent_title, with_steps
from recorder.capture.archive import Archive
from recorder.model import Session, Status, Step
from recorder.report.account import Account, Deed
from recorder.report.build import Draft, build, report_step, slot_for
from recorder.report.contract import ReportStep
from recorder.report.edits import Edits
from recorder.report.headline import headline
from recorder.report.redact import Redactor
from recorder.report.redact.scanner import token_scanner
from recorder.settings import Folders
from recorder.share.ledger import Ledger

_USER_IN_PATH = re.compile(r"(?:[A-Za-z]:)?[/\\](?:home|Users)[/\\]([^/\\]+)")


class Material:
    """A session as of one moment, from which any number of drafts can be built."""

    def __init__(self, archive: Archive, id: str) -> None:
        self.session, self.steps = with_steps(archive, id)
        self._folders, self._config = archive.folders, archive.config.share
        self._opening, self._secrets = opening_and_secrets(archive, self.session)
        last = next((step for step in reversed(self.steps) if not step.lane), None)
        answered = last and last.kind == "message"
        self._answer = detail_of(archive, id, last).get("answer", "") if last and answered else ""

    @property
    def is_always_strict(self) -> bool:
        return self._config.strict

    def draft(self, edits: Edits) -> Draft:
        edits = self._in_force(edits)
        return build(self._account(self.steps), self._redactor(edits), edits)

    def title(self, edits: Edits) -> str:
        """The draft's, which no step has a part in."""
        edits = self._in_force(edits)
        return build(self._account([]), self._redactor(edits), edits).report.task.title

    def lines(self, steps: Iterable[Step], edits: Edits) -> list[ReportStep]:
        """These tool calls as a report would name them, before any folding."""
        edits = self._in_force(edits)
        slot = slot_for(self._redactor(edits), edits)
        return [report_step(deed, slot) for deed in _deeds(steps)]

    def closing_sentence(self) -> str:
        """The start of the agent's last answer, by the rules for a title. It may be empty."""
        return headline(self._answer, self.session.project, self._redactor(Edits()))[0]

    def _in_force(self, edits: Edits) -> Edits:
        return replace(edits, strict=edits.strict or self._config.strict)

    def _account(self, steps: list[Step]) -> Account:
        session, opening = self.session, self._opening
        return Account(
            agent=agent_title(session),
            project=session.project,
            opening=opening.body if opening else "",
            was_asked=bool(opening and opening.by != "agent"),
            started_at=session.started_at,
            ended_at=session.ended_at,
            state=session.state,
            end=session.end,
            api_status=session.api_status,
            api_errors=sum(s.kind == "ending" and s.status is Status.FAILED for s in steps),
            totals=session.totals,
            deeds=tuple(_deeds(steps)),
        )

    def _redactor(self, edits: Edits) -> Redactor:
        return Redactor(
            token_scanner(self._folders.rules),
            home=str(Path.home()),
            names=_names(self.session),
            deny=[*self._config.deny, *edits.without_files],
            secrets=self._secrets,
        )


def saved_edits(folders: Folders, id: str, *, strict: bool = False) -> Edits:
    edits = Edits()
    if folders.shares.exists():
        with closing(Ledger(folders.shares)) as ledger:
            edits = ledger.edits(id)
    return replace(edits, strict=edits.strict or strict)


def save_edits(folders: Folders, id: str, edits: Edits) -> None:
    with closing(Ledger(folders.shares)) as ledger:
        ledger.save_edits(id, edits)


def draft_report(archive: Archive, id: str, *, strict: bool = False) -> tuple[Session, Draft]:
    material = Material(archive, id)
    return material.session, material.draft(saved_edits(archive.folders, id, strict=strict))


def _deeds(steps: Iterable[Step]) -> list[Deed]:
    return [Deed(step.at, step.status, step.action, step.key) for step in steps if step.action]


def _names(session: Session) -> set[str]:
    host = socket.gethostname()
    names = {host, host.partition(".")[0]}
    with suppress(OSError, KeyError):  # An account can lack a name.
        names.add(getpass.getuser())
    for folder in (str(Path.home()), session.project.folder):
        if user := _USER_IN_PATH.match(folder):
            names.add(user[1])
    return names
