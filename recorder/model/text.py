"""Makes text safe to show, and puts figures into words."""

import re
import shlex
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from recorder.model.checks import Check, Kind, Standing, Tests
from recorder.model.sessions import Net, Session, Stop
from recorder.model.steps import End, Lines, Status, Step
from recorder.model.totals import Totals

SYMBOLS = {
    Status.RUNNING: "▶",
    Status.WAITING: "◌",
    Status.NEEDS_YOU: "!",
    Status.DONE: "✓",
    Status.FAILED: "✗",
    Status.STOPPED: "■",
}
"""Each state has a shape of its own, so that none relies on colour."""

DOUBT = "~"
"""It stands in place of a tick."""

FLAG = "⚑"
"""It marks a finding."""

STANDINGS = {Standing.PASSING: "✓", Standing.FAILING: "✗", Standing.STALE: DOUBT}

STOPPED = {
    End.DENIED: "denied",
    End.INTERRUPTED: "interrupted",
    End.DIED: "never finished",
    End.SKIPPED: "skipped",
    End.UNRECORDED: "outcome not recorded",
}

CHECKS = {kind: str(kind) for kind in Kind} | {Kind.TYPES: "type check", Kind.GATE: "project check"}

_DELIVERED = {
    (Kind.COMMIT, Standing.PASSING): "committed",
    (Kind.COMMIT, Standing.STALE): "changed since the commit",
    (Kind.PUSH, Standing.PASSING): "pushed",
    (Kind.PUSH, Standing.STALE): "changed since the push",
    (Kind.DEPLOY, Standing.PASSING): "deployed",
    (Kind.DEPLOY, Standing.STALE): "changed since the deploy",
}
_KIND_SYMBOLS = {"prompt": "›", "message": " ", "inherited": "…"}

_SHOWN_COMMITS = 4

# Most text needs none of these, so they are compiled on first use.
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])"
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"
_SURROGATES = "[\ud800-\udfff]"
_HIDDEN = f"\n+.?|\t|{_CONTROLS}"
_MESSAGE_LIMIT = 16_000


def without_escapes(text: str) -> str:
    """The text without colour and other terminal sequences."""
    return re.sub(_ESCAPES, "", text) if "\x1b" in text else text


def line_batches(text: str) -> Iterator[str]:
    """Whole lines, about a million characters at a time."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 1_000_000) + 1 or len(text)
        yield text[start:end]
        start = end


def well_formed(text: str) -> str:
    """The text with a replacement character for each half of a surrogate pair."""
    return text if text.isascii() else re.sub(_SURROGATES, "\ufffd", text)


def is_well_formed(text: str) -> bool:
    """False for a file's name whose bytes are not UTF-8, which cannot be stored as text."""
    return well_formed(text) == text


def printable(text: str) -> str:
    """The text without anything that a terminal would act on. Tabs and line feeds stay."""
    if text.replace("\n", " ").replace("\t", " ").isprintable():
        return text
    return well_formed(re.sub(_CONTROLS, "", without_escapes(text)))


def visible(text: str) -> str:
    """Shows what a terminal would act on as an escape, since a file's content must stay whole."""
    return well_formed(re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text))


def one_line(text: str, limit: int = 300) -> str:
    """The start of the text as one printable line."""
    if len(text) <= limit and text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(printable(text.lstrip()[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def as_message(text: str) -> str:
    """One printable line that keeps every space, since it may hold a path or a command to use."""
    line = re.sub(r"\s*\n\s*", " ", printable(text[:_MESSAGE_LIMIT])).strip(" ")
    return line if len(text) <= _MESSAGE_LIMIT else f"{line}…"


def powershell_word(text: str) -> str:
    """PowerShell takes typographic quotes for plain ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def shell_word(text: str) -> str:
    """Quoted for a shell. What a terminal would act on is spelt out for `printf`.

    The text must not end in a line feed.
    """

    def quoted(piece: str) -> str:
        if not re.fullmatch(_HIDDEN, piece):
            return shlex.quote(piece) if piece else ""
        escapes = "".join(f"\\{byte:03o}" for byte in piece.encode())
        return f"\"$(printf '{escapes}')\""

    # A line feed takes the next character with it, since `$(…)` drops one that comes last.
    return "".join(map(quoted, re.split(f"({_HIDDEN})", text))) or "''"


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith(("ch", "sh", "ss")) else "s"
    return f"{number:,} {noun}{ending}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s".replace(".0 ", " ")
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest} s"
    if minutes < 10:
        return f"{minutes} min {rest} s" if rest else f"{minutes} min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def age(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def cost(totals: Totals) -> str:
    if not totals.unpriced:
        return dollars(totals.priced_usd)
    return f"at least {dollars(totals.priced_usd)}" if totals.priced_usd else "unpriced"


def counts(tests: Tests) -> str:
    parts = (tests.failed, "failed"), (tests.passed, "passed"), (tests.skipped, "skipped")
    return ", ".join(f"{n:,} {word}" for n, word in parts if n or word == "passed")


def state(status: Status) -> str:
    return f"{SYMBOLS[status]} {status.replace('_', ' ')}"


def waits_for(session: Session) -> str:
    """What must happen before a session that has stopped can go on, or nothing."""
    if session.limit is None:
        return session.question
    return f"Usage limit, resets {session.limit}" if session.limit else "Usage limit"


def shown_state(session: Session) -> tuple[Status, str]:
    """The status whose colour it gets, and its symbol and words.

    A session that is done has a plain tick only if there is nothing more to know.
    """
    if session.limit is not None:
        return Status.STOPPED, f"{SYMBOLS[Status.STOPPED]} usage limit"
    if session.is_failing and session.state is not Status.FAILED:
        return Status.FAILED, f"{SYMBOLS[Status.FAILED]} failing"
    if session.question:
        return Status.NEEDS_YOU, "? asks you"
    is_stale = session.verdict is Standing.STALE
    if session.state is not Status.DONE or not (session.findings or is_stale):
        return session.state, state(session.state)
    word = "untested" if session.is_untested else "stale" if is_stale else "to review"
    return Status.STOPPED, f"{DOUBT} {word}"


def check(found: Check) -> str:
    """Such as "lint stale" or "tests failing (1 failed, 2 passed)"."""
    words = _DELIVERED.get((found.kind, found.standing), f"{CHECKS[found.kind]} {found.standing}")
    if found.already_failing:
        words += " since before the first change"
    return f"{words} ({counts(found.tests)})" if found.tests else words


def check_line(found: Check) -> str:
    """Such as "✓ Tests (pytest): passing · 3 passed · a subset"."""
    if words := _DELIVERED.get((found.kind, found.standing)):
        return f"· {words.capitalize()}"
    name = CHECKS[found.kind].capitalize() + (f" ({found.tool})" if found.tool else "")
    notes = [
        found.standing,
        counts(found.tests) if found.tests else "",
        "a subset" if found.is_subset else "",
        "already failing before the first change" if found.already_failing else "",
    ]
    return f"{STANDINGS[found.standing]} {name}: {' · '.join(filter(None, notes))}"


def checks(found: Sequence[Check]) -> list[str]:
    """Failing ones first. Tools of one kind and standing are told as one, the rest as "other"."""
    merged: dict[tuple[Kind, Standing], Check] = {}
    for one in sorted(found, key=lambda one: one.standing is not Standing.FAILING):
        known = merged.setdefault((one.kind, one.standing), one)
        if known is not one and one.tests:
            merged[one.kind, one.standing] = replace(
                one, tests=one.tests + (known.tests or Tests())
            )
    told, kinds = [], set()
    for key, one in merged.items():
        is_other = one.kind in kinds and key not in _DELIVERED
        told.append(f"other {check(one)}" if is_other else check(one))
        kinds.add(one.kind)
    return told


def lines(changed: Lines) -> str:
    return f"+{changed.added:,} −{changed.removed:,} lines"


def net_lines(net: Net) -> str:
    """Such as "+12 −3", with a star if more may have changed. Empty if nothing is known."""
    if not (net.added or net.removed):
        return ""
    return f"+{net.added:,} −{net.removed:,}{'*' if net.partial else ''}"


def net(changed: Net) -> str:
    if not changed.files:
        return "changes not on record" if changed.partial else "no file changed"
    size = f" ({lines(changed.lines)})" if changed.added or changed.removed else ""
    return f"{count(changed.files, 'file')} changed{size}{', partial' if changed.partial else ''}"


def delivered(session: Session) -> list[str]:
    """Names its last commits and its pull requests."""
    parts = []
    if session.commits:
        hashes = " ".join(commit[:7] for commit in session.commits[-_SHOWN_COMMITS:])
        commits = f"commits {hashes}" if len(session.commits) > 1 else f"commit {hashes}"
        more = len(session.commits) - _SHOWN_COMMITS
        parts.append(f"{commits} and {more} more" if more > 0 else commits)
    return parts + [f"PR #{link.rpartition('/')[2]}" for link in session.pull_requests]


def listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def some_of(items: Sequence[str], most: int) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def symbol(step: Step) -> str:
    return _KIND_SYMBOLS.get(step.kind, SYMBOLS[step.status])


def step_note(step: Step) -> str:
    """The one thing worth saying about how a step went."""
    if step.rewound:
        return "rewound"
    if not (action := step.action):
        return ""
    if step.status in (Status.NEEDS_YOU, Status.WAITING):
        return step.status.replace("_", " ")
    if action.stopped:
        return STOPPED.get(action.stopped, "")
    if action.tests:
        return counts(action.tests)
    if action.lines:
        return f"+{action.lines.added:,} −{action.lines.removed:,}"
    return f"exit {action.exit_code}" if action.exit_code else ""


def figures(session: Session) -> list[str]:
    totals = session.totals
    files = f"{count(session.net.files, 'file')} {net_lines(session.net)}".strip()
    parts = [
        f"worked {duration(totals.worked_seconds)}",
        files if session.net.files else "",
        *checks(session.checks),
        count(len(session.findings), "finding") if session.findings else "",
        cost(totals) + (" at list price" if totals.priced_usd else ""),
        one_line(", ".join(totals.models)),
    ]
    return [part for part in parts if part]


def place(session: Session, limit: int = 40) -> str:
    """Names its project and, unless it ran here, its machine."""
    machine = f" @{one_line(session.machine, limit)}" if session.machine else ""
    return f"{one_line(session.project.name, limit)}{machine}".strip()


def whereabouts(session: Session) -> str:
    return (
        f"{place(session)} ⎇ {one_line(session.branch, 60)}" if session.branch else place(session)
    )


def facts(session: Session) -> list[str]:
    project, steps = whereabouts(session), count(session.totals.tool_calls, "step")
    return [*filter(None, [project]), steps, *figures(session)]


def why_stopped(stop: Stop) -> str:
    return as_message(
        f"Recording stopped when the session went into {stop.folder}, "
        f'which "{stop.pattern}" in capture.exclude covers.'
    )


def lines_with(text: str, *cues: str) -> Iterator[str]:
    """A pattern that starts with no fixed word is slow, so it is best tried on these alone."""
    for cue in cues:
        end = 0
        while (place := text.find(cue, end)) >= 0:
            end = text.find("\n", place) + 1 or len(text)
            yield text[text.rfind("\n", 0, place) + 1 : end]
