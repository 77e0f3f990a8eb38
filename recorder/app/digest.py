"""The work of a day or so, by project and branch. It is private."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from math import inf
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from recorder.agents import title_of
from recorder.changes.diff import Changes
from recorder.index.changes import changes_in
from recorder.index.database import Index
from recorder.index.filters import Filter, date_of, day_of
from recorder.index.sessions import newest_first, with_turns
from recorder.model import text
from recorder.model.checks import Standing
from recorder.model.prompts import is_assent, is_request
from recorder.model.sessions import Net, Session
from recorder.model.totals import Totals
from recorder.timeline.shown import steps_of

_REQUESTS, _FILES = 4, 5
_MARKUP = re.compile(r"[\\`*\[\]<>&~|]|(?<!\w)_|_(?!\w)|^[#+=-]|(?<=^\d)[.)]")


class SessionWork(NamedTuple):
    """A session, with the figures, commits and pull requests of its turns in the period alone."""

    session: Session
    requests: list[str]
    changes: Changes


@dataclass
class BranchWork:
    project: str
    branch: str
    works: list[SessionWork]

    @property
    def totals(self) -> Totals:
        return sum((work.session.totals for work in self.works), Totals())

    @property
    def verdict(self) -> Standing | None:
        """The last session that has a verdict decides."""
        return next((w.session.verdict for w in reversed(self.works) if w.session.verdict), None)

    @property
    def files(self) -> list[str]:
        paths = (f.diff.path for w in self.works for f in w.changes.files if not f.is_outside)
        return sorted(set(paths))

    @property
    def net(self) -> Net:
        nets = [work.session.net for work in self.works]
        return Net(
            files=len(self.files),
            added=sum(net.added for net in nets),
            removed=sum(net.removed for net in nets),
            partial=any(net.partial for net in nets),
        )


class Digest(NamedTuple):
    first: date
    last: date
    groups: list[BranchWork]
    """The longest first."""


def digest(index: Index, wanted: Filter) -> Digest:
    sessions = newest_first(index, wanted)
    since, until = wanted.since, wanted.until
    if sessions and (since, until) == (-inf, inf):
        since, until = day_of(date_of(sessions[0].ended_at))
    grouped: dict[tuple[str, str], list[SessionWork]] = defaultdict(list)
    for session in reversed(sessions):
        if session.ended_at >= since and (work := _work(index, session.id, since, until)):
            grouped[session.project.name, session.branch].append(work)
    groups = [
        BranchWork(project=project, branch=branch, works=works)
        for (project, branch), works in grouped.items()
    ]
    groups.sort(key=lambda group: -group.totals.worked_seconds)
    shown = [work.session for group in groups for work in group.works]
    first = min((max(session.started_at, since) for session in shown), default=0)
    last = max((min(session.ended_at, until - 1) for session in shown), default=0)
    return Digest(first=date_of(first), last=date_of(last), groups=groups)


def _work(index: Index, id: str, since: float, until: float) -> SessionWork | None:
    """A turn counts wholly if any of it lies in the period."""
    session, every = with_turns(index, id)
    turns = [t for t in every if t.outline.ended_at >= since and t.outline.started_at < until]
    if not (turns := [turn for turn in turns if not turn.outline.inherited]):
        return None
    steps = steps_of(session, turns)
    changes = changes_in(index, id, steps)
    asked = [s.label for s in steps if s.opens_turn and is_request(s.label) and not s.rewound]
    part = replace(
        session,
        started_at=turns[0].outline.started_at,
        ended_at=turns[-1].outline.ended_at,
        totals=sum((turn.outline.totals for turn in turns), Totals()),
        net=changes.net,
        commits=tuple(commit for step in steps for commit in step.commits),
        pull_requests=tuple(link for s in steps if s.action for link in s.action.links),
    )
    return SessionWork(
        session=part,
        requests=[words for words in dict.fromkeys(asked) if not is_assent(words)],
        changes=changes,
    )


def digest_markdown(made: Digest, *, in_full: bool) -> str:
    days = [f"{day:%A} {day}" for day in dict.fromkeys([made.first, made.last])]
    lines = [f"# {' to '.join(days)}"]
    for group in made.groups:
        name = _plain(group.project or "No project")
        lines += ["", f"## {name} ⎇ {_plain(group.branch)}" if group.branch else f"## {name}", ""]
        lines += [
            line for work in group.works for line in (_item(work) if in_full else [_line(work)])
        ]
    total = sum((group.totals for group in made.groups), Totals())
    sessions = text.count(sum(len(group.works) for group in made.groups), "session")
    return "\n".join([*lines, "", f"{sessions} · {_effort(total)} at list price"])


def _line(work: SessionWork) -> str:
    session = work.session
    about = [text.shown_state(session)[1].partition(" ")[2], text.net_lines(session.net)]
    about += [f"<{link}>" for link in session.pull_requests[-1:]]
    return f"- {_plain(title_of(session), 80)} ({' · '.join(filter(None, about))})"


def _item(work: SessionWork) -> Iterator[str]:
    session, title = work.session, title_of(work.session)
    state = text.shown_state(session)[1].partition(" ")[2]
    about = [state, *text.checks(session.checks), _effort(session.totals)]
    yield f"- **{_plain(title, 120)}** ({' · '.join(about)})"
    asked = [words for words in work.requests if words != title]
    yield from (f"  - Asked: {_plain(words, 160)}" for words in asked[:_REQUESTS])
    if asked[_REQUESTS:]:
        yield f"  - And {text.count(len(asked) - _REQUESTS, 'more request')}"
    diffs = [file.diff for file in work.changes.files if not file.is_outside]
    if diffs := sorted(diffs, key=lambda diff: -diff.lines.added - diff.lines.removed):
        more = [f"{len(diffs) - _FILES} more"] if diffs[_FILES:] else []
        names = [_plain(diff.path) for diff in diffs[:_FILES]]
        yield f"  - {text.net(session.net)}: {text.listed(names + more)}"
    if session.commits:
        yield f"  - Commits: {', '.join(commit[:7] for commit in session.commits)}"
    yield from (f"  - Pull request: <{link}>" for link in session.pull_requests)


def _effort(totals: Totals) -> str:
    return f"{text.duration(totals.worked_seconds)} · {text.cost(totals)}"


def _plain(words: str, limit: int = 200) -> str:
    return _MARKUP.sub(r"\\\g<0>", text.one_line(words, limit))


def digest_json(group: BranchWork, iso: Callable[[float], str]) -> dict[str, Any]:
    def figures(totals: Totals, net: Net) -> dict[str, Any]:
        seconds = round(totals.worked_seconds)
        return {"changes": asdict(net), "worked_seconds": seconds, "cost_usd": totals.cost_usd}

    sessions = [work.session for work in group.works]
    return {
        "project": group.project,
        "branch": group.branch or None,
        "requests": [words for work in group.works for words in work.requests],
        "files": group.files,
        "verdict": group.verdict,
        "commits": [commit for session in sessions for commit in session.commits],
        "pull_requests": [link for session in sessions for link in session.pull_requests],
        **figures(group.totals, group.net),
        "sessions": [
            {"id": s.id, "title": title_of(s), "state": s.state, "verdict": s.verdict}
            | {"started_at": iso(s.started_at), "ended_at": iso(s.ended_at)}
            | figures(s.totals, s.net)
            for s in sessions
        ],
    }
