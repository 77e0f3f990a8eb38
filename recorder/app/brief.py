"""Sums a session up for another agent to carry on from. No model is called."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recorder import system
from recorder.agents import PROGRAMS, agent_title
from recorder.app.evidence import failure_lines
from recorder.app.for_agents import DATA_NOTE, Censor, cut_to
from recorder.app.patterns import why_never
from recorder.app.review import Review, review_of
from recorder.index.database import Index
from recorder.index.sessions import detail_of, said_in
from recorder.ingest.archive import Archive
from recorder.model import text
from recorder.model.findings import FindingKind
from recorder.model.prompts import is_assent
from recorder.model.sessions import Session
from recorder.model.steps import End, Status, Step, Verb
from recorder.system.errors import Problem

MAX_BYTES = 8000
_PROMPT_BYTES, _SHORTEST_PROMPT = 6000, 160
_SHOWN = 40
_ROUTINE = (Verb.READ, Verb.SEARCH, Verb.LIST, Verb.PLAN, Verb.LOAD)


class _Section(NamedTuple):
    heading: str
    items: list[str]
    at_least: int = 0
    """So many items stay while the person's words can still be shortened."""
    keeps_last: bool = False


def brief(archive: Archive, session: Session) -> str:
    if refusal := why_never(archive.folders, session.id):
        raise Problem(f"{refusal} A brief goes to a model's maker, so there is none.")
    index, censor, review = archive.index, Censor(archive, session), review_of(archive, session)
    places = review.places.values()
    steps = [place.step for place in places if not place.step.rewound]
    # They give way in this order.
    sections = [
        _Section("Last steps", list(_last_steps(steps, censor)), keeps_last=True),
        _Section("Tried and failed", list(_failures(index, session, steps, censor)), 2, True),
        _Section("The agent's last words", list(_last_words(index, session, steps, censor))),
        _Section("Changed files", list(_files(review, censor)), 6),
        _Section("Open plan items", list(_plan(index, session, steps, censor)), 6),
        _Section("Checks", list(_checks(index, review, censor)), 3),
    ]
    words = [censor.line(one, _PROMPT_BYTES) for one in _persons_words(index, session, steps)]
    return _fitted(_opening(session, censor), words, sections)


def _opening(session: Session, censor: Censor) -> str:
    where = censor.line(session.project.name) or "an unknown folder"
    where += f", on the branch {censor.line(session.branch)}" if session.branch else ""
    why = " It stopped at a usage limit." if session.limit is not None else ""
    return (
        f"# Carry on this work\n\n{agent_title(session.agent)} began it in {where}.{why} "
        f"Check the work tree before you rely on this summary. {DATA_NOTE}"
    )


def _persons_words(index: Index, session: Session, steps: Sequence[Step]) -> list[str]:
    prompts = [step for step in steps if step.kind == "prompt" and not is_assent(step.label)]
    return list(dict.fromkeys(said_in(index, session.id, prompts).values()))


def _fitted(opening: str, words: list[str], sections: list[_Section]) -> str:
    """Routine gives way first. Then the longest requests are shortened, and last some go."""
    dropped = dict.fromkeys((section.heading for section in sections), 0)
    limit, left_out = _PROMPT_BYTES, 0

    def rendered() -> str:
        asked = [f"> {cut_to(one, limit)}" for one in words]
        parts = [opening, "## The request", *asked[:1]] if asked else [opening]
        parts += ["## What the person said since", *asked[1:]] if asked[1:] else []
        parts += [f"({text.count(left_out, 'earlier message')} left out)"] if left_out else []
        for heading, items, *_ in reversed(sections):
            more = [f"- and {dropped[heading]:,} more"] if dropped[heading] else []
            parts += [f"## {heading}", "\n".join(items + more)] if items else []
        return "\n\n".join(parts)

    def is_too_long() -> bool:
        return len(rendered().encode()) >= MAX_BYTES

    for section in sections:
        while len(section.items) > section.at_least and is_too_long():
            section.items.pop(0 if section.keeps_last else -1)
            dropped[section.heading] += 1
    while limit > _SHORTEST_PROMPT and is_too_long():
        limit = limit * 9 // 10
    while words[2:] and is_too_long():
        del words[1]
        left_out += 1
    while is_too_long() and (section := next(one for one in sections if one.items)):
        section.items.pop()
        dropped[section.heading] += 1
    return rendered()


def _checks(index: Index, review: Review, censor: Censor) -> Iterator[str]:
    for found in review.findings:
        said = f"- {censor.line(found.statement, 400)}"
        if found.finding.kind is FindingKind.FAILING:
            detail = detail_of(index, found.place.session.id, found.place.step)
            command = detail.get("input", found.label).splitlines()[-4:]
            lines = [
                *(f"$ {line}" for line in command),
                *failure_lines(detail.get("output", ""), 6),
            ]
            yield f"{said}\n{censor.fenced(lines, '  ')}"
        else:
            yield said
    yield from (f"- {text.check_line(check).removeprefix('· ')}" for check in review.checks)


def _files(review: Review, censor: Censor) -> Iterator[str]:
    if review.changes.may_lack_files:
        yield "- Commands may have changed more than these. `git status` tells."
    for file in review.changes.files[: 10 * _SHOWN]:
        diff = file.diff
        yield f"- {censor.line(diff.path)} ({diff.kind}, +{diff.lines.added} −{diff.lines.removed})"


def _plan(index: Index, session: Session, steps: Sequence[Step], censor: Censor) -> Iterator[str]:
    """An agent gives its whole list each time, or adds and closes items by their numbers."""
    items: dict[str, str] = {}
    added = 0
    for step in steps:
        if not (step.action and (change := step.action.plan)) or step.lane:
            continue
        if change.becomes:
            own = [
                t.body for t in index.texts.of_step(session.id, step.key) if t.part == "proposal"
            ]
            items = {f"item {n}": item for n, item in enumerate("".join(own[-1:]).splitlines())}
        elif change.adds:
            items[str(added := added + 1)] = step.label.partition(" ")[2]
        items.pop(change.completes or change.drops, None)
    yield from (f"- [ ] {censor.line(item)}" for item in list(items.values())[:_SHOWN])


def _failures(
    index: Index, session: Session, steps: Sequence[Step], censor: Censor
) -> Iterator[str]:
    def has_failed(step: Step) -> bool:
        action = step.action
        is_denied = bool(action and action.stopped is End.DENIED)
        return is_denied or (
            step.status is Status.FAILED and bool(action and action.verb not in _ROUTINE)
        )

    for step in list({s.label: s for s in filter(has_failed, steps)}.values())[-_SHOWN // 4 :]:
        detail = detail_of(index, session.id, step)
        is_denied = step.status is not Status.FAILED
        lines = [] if is_denied else failure_lines(detail.get("output", ""), 2)
        what = "The person refused this" if is_denied else "This failed"
        command = step.label if step.is_edit else detail.get("input", step.label)
        yield f"- {what}:\n{censor.fenced([command, *lines], '  ')}"


def _last_words(
    index: Index, session: Session, steps: Sequence[Step], censor: Censor
) -> Iterator[str]:
    for step in [step for step in steps if step.kind == "message"][-1:]:
        said = said_in(index, session.id, [step])[step.key]
        yield censor.fenced([line for line in said.splitlines() if line.strip()][-8:])


def _last_steps(steps: Sequence[Step], censor: Censor) -> Iterator[str]:
    calls = [step for step in steps if step.action and step.action.verb not in _ROUTINE]
    labels = [f"{text.symbol(step)} {step.label}" for step in calls[-8:]]
    yield from [censor.fenced(labels)] if labels else []


def handoff_commands(session: Session) -> dict[str, str]:
    """By each installed agent's title, the command that starts it on the session's brief."""
    commands = {}
    folder, call = f"{session.project.folder or '.'}/", f"stepreel brief {session.id}"
    for agent in sorted(PROGRAMS.values(), key=lambda agent: agent.name == session.agent):
        if agent.program and shutil.which(agent.program):
            start = shlex.join([agent.program, *agent.start_with])
            if system.is_windows():
                line = f"cd {text.powershell_word(folder)}; {start} ({call} | Out-String)"
            else:
                line = f'cd {text.shell_word(folder)} && {start} "$({call})"'
            commands[agent.title] = line
    return commands
