"""Answers an agent's "have we met this before?" from the sessions of one project."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice

from recorder.agents import agent_title
from recorder.app.evidence import failure_lines
from recorder.app.for_agents import DATA_NOTE, Censor
from recorder.app.patterns import why_never
from recorder.changes.patch import patch_of
from recorder.index.changes import changes_in
from recorder.index.filters import Filter, date_of
from recorder.index.search import place_of, search, terms_in
from recorder.index.sessions import detail_of, with_steps
from recorder.index.texts import fold
from recorder.ingest.archive import Archive
from recorder.model.checks import DELIVERY
from recorder.model.findings import FindingKind
from recorder.model.paths import file_name
from recorder.model.sessions import Session
from recorder.model.steps import Step
from recorder.timeline.checks.clearing import what_remains
from recorder.timeline.findings.tally import FindingTally

MAX_BYTES = 4000
_SESSIONS, _HITS = 200, 60
_EPISODES, _REQUESTS = 3, 5
_DIFF_LINES = 12
NOTHING = "No earlier session fixed a failure with those words, and no request has them."


def recall(archive: Archive, query: str, wanted: Filter) -> str:
    """Mere mentions are left out: an agent that is shown them does worse."""
    index, terms = archive.index, terms_in(query)
    among = None if wanted == Filter() else wanted.ids(index)
    timeline = cache(partial(with_steps, index))
    is_allowed = cache(lambda id: not why_never(archive.folders, id))
    cures: dict[tuple[str, str], Sequence[Step]] = {}
    for hit in search(index, query, each=_HITS, sessions=_SESSIONS, among=among, only="failures"):
        cure = _cure(timeline(id := hit.session_id)[1], hit.step)
        if cure and is_allowed(id):
            cures.setdefault((id, cure[-1].key), cure)
            if len(cures) == _EPISODES:
                break
    prompts = search(index, query, each=1, among=among, only="prompts")
    requests = list(islice((hit for hit in prompts if is_allowed(hit.session_id)), _REQUESTS))
    ids = [*(id for id, _ in cures), *(hit.session_id for hit in requests)]
    if not (quoted := {id: timeline(id)[0] for id in ids}):
        return NOTHING
    censor = Censor(archive, *quoted.values())
    found = [_episode(archive, quoted[id], cure, terms, censor) for (id, _), cure in cures.items()]
    for hit in requests:
        said = index.texts.of_step(hit.session_id, hit.step)[-1].body
        heading = "## Asked before\n\n" if hit is requests[0] else ""
        found.append(
            f"{heading}- {_source(quoted[hit.session_id], hit.at)}: {censor.line(said, 240)}"
        )
    parts = [f"# Earlier sessions\n\n{DATA_NOTE}"]
    for part in found:
        if len("\n\n".join([*parts, part]).encode()) < MAX_BYTES:
            parts.append(part)
    return "\n\n".join(parts)


def _cure(steps: Sequence[Step], key: str) -> Sequence[Step]:
    """The steps from one whose check failed to the first that shows it passing, or none."""
    start = next((place for place, step in enumerate(steps) if step.key == key), None)
    if start is None:
        return ()
    red = [run for run in steps[start].runs if not run.passed and run.kind not in DELIVERY]
    for end in range(start + 1, len(steps)) if red else ():
        green = (run for run in steps[end].runs if run.passed and not run.implied)
        is_green = any(what_remains(red[0], run) is None for run in green)
        if is_green and not _is_weakened(steps[: end + 1], start):
            return steps[start : end + 1]
    return ()


def _is_weakened(steps: Sequence[Step], start: int) -> bool:
    """Whether a test that was weakened after that step still is, which is no fix to pass on."""
    tally, later = FindingTally(), {step.key for step in steps[start:]}
    for step in steps:
        tally.add(step)
    return any(
        one.kind is FindingKind.TESTS_WEAKENED and one.evidence and one.evidence.step in later
        for one in tally.judge(lambda moment: ()).findings
    )


def _episode(
    archive: Archive, session: Session, cure: Sequence[Step], terms: list[str], censor: Censor
) -> str:
    red, green = (detail_of(archive.index, session.id, step) for step in (cure[0], cure[-1]))
    lines = red.get("output", "").splitlines()
    named = [line for line in lines if any(place_of(term, fold(line)) >= 0 for term in terms)]
    named.sort(key=lambda line: -sum(place_of(term, fold(line)) >= 0 for term in terms))
    error = list(dict.fromkeys([*named[:2], *failure_lines("\n".join(lines), 1)]))
    parts = [f"## Fixed in {_source(session, cure[0].at)}", "The error:", censor.fenced(error)]
    if change := list(_change(archive, session, cure, " ".join(error))):
        parts += ["The change:", censor.fenced(change)]
    else:
        parts += ["No change of a file is on record between the two runs."]
    parts += ["It then passed:", censor.fenced([green.get("input", cure[-1].label)])]
    return "\n".join(parts)


def _change(archive: Archive, session: Session, cure: Sequence[Step], error: str) -> Iterator[str]:
    files = [f.diff for f in changes_in(archive.index, session.id, cure[1:]).files]
    files.sort(key=lambda diff: file_name(diff.path) not in error)
    for diff in files[:3]:
        lines = (line.rstrip("\n") for line in patch_of(diff))
        changed = [one for one in lines if one[:1] in "+-" and not one.startswith(("+++", "---"))]
        most = _DIFF_LINES // len(files[:3])
        yield from (diff.path, *changed[:most], *(["…"] if changed[most:] else []))
    yield from [f"and {len(files) - 3} more files"] if files[3:] else []


def _source(session: Session, at: float) -> str:
    return f"session {session.id[:8]} ({agent_title(session.agent)}, {date_of(at)})"
