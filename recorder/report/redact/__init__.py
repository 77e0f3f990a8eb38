"""The redactor, which every name and every word of a person's passes on its way into a report."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recorder.model.text import printable
from recorder.report.redact import contexts, shapes
from recorder.report.redact.personal import personal
from recorder.report.redact.scanner import TokenScanner
from recorder.report.redact.skeleton import skeleton, visible

REDACTED = "[redacted]"

_LONG_ENOUGH_ANYWHERE = 8
"""A known secret of this length is removed even from the middle of a word."""

_NOBODY = frozenset(
    "root admin user dev developer test app ubuntu debian runner node vscode localhost".split()
)
"""Account and machine names that identify no one, and are ordinary words in a title."""


class Finding(NamedTuple):
    start: int
    end: int
    kind: str
    is_secret: bool = True


class Redactor:
    """It serves one report, and remembers what it withheld."""

    def __init__(
        self,
        scanner: TokenScanner | None,
        *,
        home: str = "",
        names: Iterable[str] = (),
        deny: Iterable[str] = (),
        secrets: Iterable[str] = (),
        random_strings: bool = True,
    ) -> None:
        """A report that only has words from our own lists needs no `scanner`.

        Without `random_strings`, ids and hashes pass, and so do unknown providers' keys.
        """
        self._random_strings = random_strings
        self._scanner = scanner
        people = [name for name in names if name.lower() not in _NOBODY and len(name) > 1]
        listed = {
            "session secret": secrets,
            "home folder": [home] if len(home) > 1 else [],
            "user or host name": people,
            "deny-listed word": deny,
        }
        self._listed = [
            (plain, kind)
            for kind, words in listed.items()
            for word in words
            if (plain := " ".join(skeleton(word)[0].lower().split()))
        ]
        self._done: dict[str, str] = {}
        self._withheld: set[tuple[str, str]] = set()

    @property
    def withheld(self) -> Counter[str]:
        """How many different values of each kind."""
        return Counter(kind for kind, _ in self._withheld)

    def redact(self, text: str) -> str:
        """The text as one printable line, with REDACTED in place of whatever must not be shared."""
        if text not in self._done:
            self._done[text] = self._marked(text, is_prose=False)
        return self._done[text]

    def redact_words(self, text: str) -> str:
        """Prose also loses numbers and addresses. File names look too like those."""
        return self._marked(text, is_prose=True)

    def _marked(self, text: str, *, is_prose: bool) -> str:
        line = " ".join(visible(printable(text)).split())
        pieces, position = [], 0
        findings = self._findings(line, is_prose=is_prose)
        for start, end, kind, _ in sorted(findings, key=lambda found: (found.start, -found.end)):
            if start >= position:
                pieces += [line[position:start], REDACTED]
                self._withheld.add((kind, line[start:end]))
            position = max(position, end)
        return "".join(pieces) + line[position:]

    def holds_secret(self, text: str, *, before: int) -> bool:
        """Whether a secret, as opposed to a name or address, starts before this place."""
        return any(found.is_secret and found.start < before for found in self._findings(text))

    def passes_link(self, link: str) -> bool:
        """A link that the person adds may be random, as a preview's address is."""
        return all(found.kind == "random string" for found in self._findings(link))

    def _findings(self, text: str, *, is_prose: bool = False) -> Iterator[Finding]:
        plain, places = skeleton(text)
        numbers = (
            [Finding(*found, is_secret=False) for found in personal(plain)] if is_prose else []
        )
        for found in (*self._search(plain), *numbers):
            if found.start < found.end:
                # Up to the next character that reads, so that no accent is left behind.
                end = places[found.end] if found.end < len(places) else len(text)
                yield found._replace(
                    start=places[found.start], end=max(end, places[found.end - 1] + 1)
                )

    def _search(self, text: str) -> Iterator[Finding]:
        for kind, spans in (
            ("token", self._scanner.spans(text) if self._scanner else ()),
            ("token", shapes.tokens(text)),
            ("credential", contexts.credentials(text)),
        ):
            yield from (Finding(*span, kind) for span in spans)
        for kind, pattern in (
            ("e-mail address", shapes.EMAIL),
            ("home folder", shapes.HOME_FOLDER),
        ):
            yield from (
                Finding(*found.span(), kind, is_secret=False) for found in pattern.finditer(text)
            )
        lowered = text.lower()
        for word, kind in self._listed:
            if word in lowered:
                secret = kind == "session secret"
                anywhere = secret and len(word) >= _LONG_ENOUGH_ANYWHERE
                for found in re.finditer(_pattern(word, anywhere), text, re.IGNORECASE):
                    yield Finding(*found.span(), kind, is_secret=secret)
        if self._random_strings:
            yield from (Finding(*span, "random string") for span in shapes.random_strings(text))


def _pattern(word: str, anywhere: bool) -> str:
    """Underscores and a change of case end a word, as they do in a file's name."""
    if anywhere:
        return re.escape(word)
    before = "(?-i:(?<![A-Za-z0-9])|(?<=[a-z0-9])(?=[A-Z]))" if word[0].isascii() else ""
    after = "(?-i:(?![A-Za-z0-9])|(?<=[a-z])(?=[A-Z0-9]))" if word[-1].isascii() else ""
    return before + re.escape(word) + after
