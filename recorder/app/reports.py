"""Gathers what a report may know about a session, and what its redactor must."""

import getpass
import re
import socket
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from recorder.agents import agent_title
from recorder.app.review import Review
from recorder.app.secrets import secrets_of
from recorder.changes.diff import Changes
from recorder.index.changes import changes_in
from recorder.index.sessions import detail_of, with_turns
from recorder.ingest.archive import Archive
from recorder.ingest.exclude.matcher import Matcher
from recorder.model.finding_words import as_public
from recorder.model.prompts import is_request
from recorder.model.sessions import Session
from recorder.model.steps import Action, Step, Verb
from recorder.model.text import one_line
from recorder.report import render
from recorder.report.build import Draft, build, names_for
from recorder.report.contract import Report, ReportStep
from recorder.report.edits import Edits
from recorder.report.headline import headline
from recorder.report.input import NetFile, NetLines, ToolUse
from recorder.report.input_builder import build_input
from recorder.report.names import Names
from recorder.report.page import as_html
from recorder.report.pull_request import PullRequestInput, as_pull_request
from recorder.report.redact import Redactor
from recorder.report.redact.scanner import TokenScanner, token_scanner
from recorder.report.timeline import report_step
from recorder.share.ledger import Ledger
from recorder.share.refs import with_refs
from recorder.system.errors import Problem
from recorder.system.folders import Folders
from recorder.system.patterns import escape
from recorder.system.settings import load_config, save_setting
from recorder.timeline.shown import steps_of

FORMATS: dict[str, Callable[[Report], str]] = {
    "json": render.as_json,
    "md": render.as_markdown,
    "html": as_html,
}

_KINDS = "Project", "Branch", "Commits", "Links", "Files", "Tools", "Steps"
_SHOWN_NAMES = 6
_USER_IN_PATH = re.compile(r"(?:[A-Za-z]:)?[/\\](?:home|Users)[/\\]([^/\\]+)")


class OwnWords(NamedTuple):
    """What the person may take into a report, redacted. Each may be empty."""

    request: str
    agents_title: str
    closing: str


class NamesQuestion(NamedTuple):
    """May this project's names go into its reports?"""

    project: str
    closed_title: str
    open_title: str
    names: list[str]
    """A line for each kind that this report would have."""

    @property
    def words(self) -> str:
        return (
            f"May the names of {self.project} go into its reports? Those are the project, branch, "
            "files, tools, pull request links and the subjects of commits. It is asked once."
        )

    @property
    def preview(self) -> list[str]:
        titles = f"Without names: {self.closed_title}", f"With names:    {self.open_title}"
        return [*titles, *(f"  {line}" for line in self.names)]


class ReportBuilder:
    """A session as the index had it at one moment, from which any number of drafts can be built."""

    def __init__(self, archive: Archive, id: str, *, with_names: bool = False) -> None:
        """`with_names` opens the project's names for these drafts alone."""
        self._with_names = with_names
        self.session, turns = with_turns(archive.index, id)
        self.steps = steps_of(self.session, turns)
        self._folders, self._config = archive.folders, load_config(archive.folders).share
        self._identity = archive.recording(id).identity
        self._secrets = secrets_of(archive, id)
        first = next((s for s in self.steps if s.kind == "prompt" and is_request(s.label)), None)
        self._request = (
            detail_of(archive.index, id, first).get("prompt", first.label) if first else ""
        )
        last = next((step for step in reversed(self.steps) if not step.lane), None)
        answered = last and last.kind == "message"
        self._answer = (
            detail_of(archive.index, id, last).get("answer", "") if last and answered else ""
        )
        changes = changes_in(archive.index, id, self.steps)

        def net_of(steps: Sequence[Step]) -> NetLines:
            part = changes if steps is self.steps else changes_in(archive.index, id, steps)
            return {} if self.session.project.is_home else _net_lines(part)

        self._input = build_input(
            self.session,
            turns,
            self.steps,
            agent=agent_title(self.session.agent),
            answer=self._answer,
            net_of=net_of,
            may_lack_files=changes.may_lack_files,
            is_inexact=changes.net.partial,
        )

    @property
    def is_always_strict(self) -> bool:
        return self._config.strict

    @property
    def is_open(self) -> bool:
        """The person has said that this project's names are public."""
        return self._with_names or self._is_named_by(*self._config.open_projects)

    def _is_named_by(self, *patterns: str) -> bool:
        return bool(self._identity and Matcher(patterns).surely_covers(self._identity))

    def set_open(self, is_open: bool) -> None:
        """The answer is remembered either way."""
        listed = load_config(self._folders).share.open_projects
        if not self._root:
            raise Problem("This session is in no project, so it has no names to open.")
        others = [entry for entry in listed if not self._is_named_by(entry)]
        if (wanted := [*others, escape(self._root)] if is_open else others) != list(listed):
            save_setting(self._folders, "share", "open_projects", wanted)
        self._config = load_config(self._folders).share
        with closing(Ledger(self._folders.shares)) as ledger:
            ledger.set_asked_about(self._root)

    def question(self, edits: Edits) -> NamesQuestion | None:
        """What to ask before a share, unless it has been answered or would change nothing."""
        if self.is_open or self._in_force(edits).strict or not self._root:
            return None
        with closing(Ledger(self._folders.shares)) as ledger:
            if ledger.was_asked_about(self._root):
                return None
        opened, closed = self._draft(edits, is_open=True), self.draft(edits)
        names = [
            f"{kind}: {_some_of(opened.names[kind])}" for kind in _KINDS if kind in opened.names
        ]
        project = one_line(self.session.project.name, 60)
        return NamesQuestion(
            project=project,
            closed_title=closed.report.task.title,
            open_title=opened.report.task.title,
            names=names,
        )

    @property
    def _root(self) -> str:
        """One answer serves all worktrees of a repository."""
        project = self.session.project
        repository = self._identity.repository if self._identity else ""
        return "" if project.is_home else repository or project.root

    def draft(self, edits: Edits) -> Draft:
        return self._draft(edits, is_open=self.is_open)

    def _draft(self, edits: Edits, *, is_open: bool) -> Draft:
        edits, left_out = self._in_force(edits), Counter[str]()
        redactor = self._redactor(edits, has_words=is_open and not edits.strict)
        if self._config.title == "typed" and not (edits.strict or edits.title.strip()):
            opening = self._request or self._input.name
            title, left_out = headline(opening, self.session.project, redactor)
            edits = replace(edits, title=title)
        draft = build(self._input, redactor, edits, is_open=is_open)
        return Draft(report=draft.report, withheld=draft.withheld + left_out, names=draft.names)

    def lines(self, steps: Iterable[Step], edits: Edits) -> list[ReportStep]:
        """These tool calls as a report would name them, before any folding."""
        names = self.names(edits)
        uses = {use.key: use for use in self._input.uses}
        return [report_step(uses.get(step.key) or _plain(step), names) for step in steps]

    def names(self, edits: Edits) -> Names:
        edits = self._in_force(edits)
        return names_for(self._input, self._redactor(edits), edits, is_open=self.is_open)

    def own_words(self) -> OwnWords:
        texts = self._request, self.session.agents_title, self._answer
        redactor = self._redactor(Edits(), has_words=True)
        request, title, closing = (headline(t, self.session.project, redactor)[0] for t in texts)
        return OwnWords(
            request=request,
            agents_title=title if is_request(title) and title != request else "",
            closing=closing,
        )

    def _in_force(self, edits: Edits) -> Edits:
        return replace(edits, strict=edits.strict or self._config.strict)

    def _redactor(self, edits: Edits, *, has_words: bool = False) -> Redactor:
        words = (
            edits.title,
            edits.summary,
            edits.closing,
            edits.links,
            self._config.title == "typed",
        )
        is_free = has_words or (not edits.strict and (self.is_open or any(words)))
        scanner = token_scanner(self._folders.rules) if is_free else None
        return _redactor(
            scanner, [self.session], [*self._config.deny, *edits.without_files], self._secrets
        )


def _redactor(
    scanner: TokenScanner | None, sessions: Sequence[Session], deny: list[str], secrets: set[str]
) -> Redactor:
    names = {name for session in sessions for name in _personal_names(session)}
    return Redactor(scanner, home=str(Path.home()), names=names, deny=deny, secrets=secrets)


def pull_request_text(archive: Archive, review: Review) -> str:
    """It has what an open project's reports would have, and leaves out what they would."""
    config, sessions = load_config(archive.folders).share, review.sessions
    saved = [saved_edits(archive.folders, session.id) for session in sessions]
    edits = Edits(
        strict=config.strict or any(one.strict for one in saved),
        without_files=frozenset().union(*(one.without_files for one in saved)),
    )
    left_out = {
        (s.id, key) for s, one in zip(sessions, saved, strict=True) for key in one.without_steps
    }
    steps = [p.step for p in review.places.values() if (p.session.id, p.step.key) not in left_out]
    net = {} if sessions[-1].project.is_home else _net_lines(review.changes)
    listed = {path for step in steps if step.action for path in step.action.paths}
    secrets = {secret for session in sessions for secret in secrets_of(archive, session.id)}
    deny = [*config.deny, *edits.without_files]
    redactor = _redactor(token_scanner(archive.folders.rules), sessions, deny, secrets)
    given = PullRequestInput(
        agents=[agent_title(session.agent) for session in sessions],
        checks=review.checks,
        findings=[
            (as_public(one.finding), [path for path in one.files if path in listed])
            for one in review.findings
        ],
        net=net,
        is_partial=review.changes.net.partial,
        subjects=[subject for step in steps for subject in step.subjects],
    )
    return as_pull_request(given, Names(redactor, edits, net.keys() - listed, is_open=True))


def saved_edits(
    folders: Folders,
    id: str,
    *,
    strict: bool = False,
    title: str | None = None,
    names: bool = False,
) -> Edits:
    """Loads the person's edits, and lays the options of one command over them."""
    edits = Edits()
    if folders.shares.exists():
        with closing(Ledger(folders.shares)) as ledger:
            edits = ledger.edits(id, Edits)
    edits = replace(edits, strict=edits.strict or strict)
    if names and (edits.strict or load_config(folders).share.strict):
        raise Problem("This report is strict, so it takes no --names. Drop one of the two.")
    if title is None:
        return edits
    if not title.strip():
        raise Problem("--title needs some words. Without it, the title is composed.")
    if edits.strict or load_config(folders).share.strict:
        raise Problem("This report is strict, so it takes no --title. Drop one of the two.")
    return replace(edits, title=title)


def save_edits(folders: Folders, id: str, edits: Edits) -> None:
    with closing(Ledger(folders.shares)) as ledger:
        ledger.save_edits(id, edits)


def _net_lines(changes: Changes) -> NetLines:
    diffs = [file.diff for file in changes.files if not file.is_outside]
    return {
        d.path: NetFile(
            old_path=d.old_path, lines=d.lines, is_whole=not d.is_unsure, is_new=d.kind == "added"
        )
        for d in diffs
    }


def _some_of(names: list[str]) -> str:
    more = f"; and {len(names) - _SHOWN_NAMES:,} more" if names[_SHOWN_NAMES:] else ""
    return "; ".join(names[:_SHOWN_NAMES]) + more


def _plain(step: Step) -> ToolUse:
    """Stands in for a provisional step that has come back under another key since."""
    return ToolUse(at=step.at, status=step.status, action=step.action or Action(Verb.TOOL))


def _personal_names(session: Session) -> set[str]:
    host = socket.gethostname()
    names = {host, host.partition(".")[0]}
    with suppress(OSError, KeyError):  # An account can lack a name.
        names.add(getpass.getuser())
    for folder in (str(Path.home()), session.project.folder):
        if user := _USER_IN_PATH.match(folder):
            names.add(user[1])
    return names


def preview(archive: Archive, id: str, edits: Edits, *, with_names: bool) -> tuple[Report, Draft]:
    """The report that a first share would send now. It needs no token."""
    builder = ReportBuilder(archive, id, with_names=with_names)
    session, draft = builder.session, builder.draft(edits)
    with closing(Ledger(archive.folders.shares)) as ledger:
        return with_refs(ledger, draft, session, destination="", account="")[1]["unlisted"], draft
