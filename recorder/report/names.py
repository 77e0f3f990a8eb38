"""Decides which names a report may hold. Each method gives "" for one that it may not."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container
from itertools import groupby

from recorder.model.file_kinds import described, is_conventional, is_conventional_folder
from recorder.report.commits import CommitSubject
from recorder.report.edits import Edits
from recorder.report.input import ReportInput
from recorder.report.redact import REDACTED, Redactor
from recorder.report.redact.mentions import mentions_credential

GAP = "…"

_TOOL_NAME = re.compile(r"[\w.:/-]+")
_MAX_LINK = 300


class Names:
    """Unless the person has opened the project's names, only those on our own lists pass."""

    def __init__(
        self, redactor: Redactor, edits: Edits, unlisted: Container[str], *, is_open: bool
    ) -> None:
        """`unlisted` are files that only a command moved or removed, which nobody can leave out."""
        self._redactor = redactor
        self._edits = edits
        self._unlisted = unlisted
        self.is_open = is_open and not edits.strict
        self.given: dict[str, dict[str, None]] = defaultdict(dict)
        """The open names that were asked for, by their kind."""

    def file(self, path: str) -> str:
        """Gives its path, with a gap for any folder that may not be named."""
        if self._edits.strict or path in self._edits.without_files or path in self._unlisted:
            return ""
        if self.is_open:
            return self._give("Files", self._redactor.redact(path))
        folder, name = posixpath.split(path)
        shown = posixpath.join(self._folder(folder), name)
        return shown if is_conventional(path) and self._is_clean(shown) else ""

    def files(self, paths: list[str]) -> str:
        """Words for files that go unnamed: "a TypeScript file in src/components"."""
        if not self.may_describe(paths):
            return described([""] * len(paths))
        common = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        folder = self._folder(common).removesuffix(GAP).rstrip("/")
        is_named = folder and self._is_clean(folder) and not folder.startswith(GAP)
        return described(paths) + (f" in {folder}" if is_named else "")

    def may_describe(self, paths: list[str]) -> bool:
        return not (self._edits.strict or self._edits.without_files.intersection(paths))

    def project(self, session: ReportInput) -> str:
        """A worktree whose repository is not known goes by its branch, which is no project."""
        project, branch = session.project, session.branch
        is_branch = project.name in (branch.rpartition("/")[2], branch.replace("/", "-"))
        return "" if project.is_home or is_branch else self._name("Project", project.name)

    def branch(self, session: ReportInput) -> str:
        is_in_project = not session.project.is_home and session.branch != "HEAD"
        return self._name("Branch", session.branch) if is_in_project else ""

    def tool(self, name: str) -> str:
        return self._name("Tools", name) if _TOOL_NAME.fullmatch(name) else ""

    def title(self, words: str) -> str:
        """What a harness calls its session or a step."""
        return self._words("Steps", words)

    def subject(self, commit: CommitSubject) -> str:
        """All of it stays out if it holds a secret, or speaks of a file that was left out."""
        whole = commit.subject
        if not self.is_open or self._redactor.holds_secret(whole, before=len(whole)):
            return ""
        stems = (posixpath.basename(path).lstrip(".") for path in self._edits.without_files)
        is_left_out = any(stem.partition(".")[0].lower() in whole.lower() for stem in stems)
        return (
            ""
            if is_left_out or mentions_credential(whole)
            else self._words("Commits", commit.words)
        )

    def link(self, url: str) -> str:
        """A pull request's."""
        is_allowed = self.is_open and len(url) <= _MAX_LINK and self._is_clean(url)
        return self._give("Links", url) if is_allowed else ""

    def _name(self, kind: str, name: str) -> str:
        return self._give(kind, self._redactor.redact(name)) if self.is_open and name else ""

    def _words(self, kind: str, words: str) -> str:
        if not (self.is_open and words) or mentions_credential(words):
            return ""
        return self._give(kind, self._redactor.redact_words(words))

    def _give(self, kind: str, name: str) -> str:
        self.given[kind][name] = None
        return name

    def _folder(self, folder: str) -> str:
        if self.is_open:
            return self._redactor.redact(folder)
        parts = [p if is_conventional_folder(p) else GAP for p in folder.split("/") if p]
        return "/".join(GAP if part == GAP else "/".join(run) for part, run in groupby(parts))

    def _is_clean(self, name: str) -> bool:
        return REDACTED not in self._redactor.redact(name)
