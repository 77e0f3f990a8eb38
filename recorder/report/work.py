"""Chooses the kind of work from a closed list. No word of a prompt or a commit comes out."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

from recorder.model.checks import Kind
from recorder.model.file_kinds import (
    is_code,
    is_configuration,
    is_document,
    is_test,
    lists_dependencies,
)
from recorder.model.steps import Lines, Verb
from recorder.report.commits import commits_in, size_of
from recorder.report.input import Chapter, NetFile, NetLines, ToolUse, Work

_CUES = {
    Work.TESTS: r"(?:add|write|create|more|missing)(?: \w+){0,3} (?:tests?|coverage)|test coverage",
    Work.DOCS: r"document|docstrings?|(?:add|write|update)(?: \w+){0,3} (?:docs|documentation)",
    Work.FIX: r"fix\w*|bugs?|broken|breaks|crash\w*|repair|debug|regression|resolve"
    r"|(?:not|isn.?t|never|doesn.?t) (?:work|load|show|visible|appear)\w*",
    Work.REFACTOR: r"refactor\w*|renam\w+|restructure|reorgani[sz]e|simplify|extract|dedup\w*"
    r"|split|consolidate|rewrite|move",
    Work.CLEANUP: r"clean ?up|remove|delete|drop|prune|get rid|tidy",
    Work.UPGRADE: r"upgrade|bump|migrate|update (?:the )?(?:dependenc|deps|packages)\w*",
    Work.SETUP: r"set ?up|configure|install|initiali[sz]e|scaffold|bootstrap",
    Work.SPEEDUP: r"speed ?up|optimi[sz]e|slow|faster|performance",
    Work.FEATURE: r"add|implement|create|introduce|support|new feature|build an?",
    Work.REVIEW: r"review|audit",
    Work.PLANNING: r"plan(?:ning)?|brainstorm|roadmap|propose",
    Work.INVESTIGATION: r"investigate|research|explore|explain|why|look into|find out",
}
_CUE = re.compile(
    "|".join(rf"\b(?P<{work.name}>{cue})\b" for work, cue in _CUES.items()), re.IGNORECASE
)
_TROUBLE = re.compile(r"\b(?:fail(?:s|ed|ing|ures?)|errors?|wrong)\b", re.IGNORECASE)
"""As likely to be part of a feature ("add error handling"), so any other cue goes first."""
_SIZEABLE_LINES = 30
_APPROVED_PLAN = re.compile(r"Implement the following plan:[\s#]*(?:Plan\b)?", re.IGNORECASE)
_WITHOUT_CHANGES = (Work.REVIEW, Work.PLANNING, Work.INVESTIGATION)
_DELIVERIES = {
    Verb.DEPLOY: Work.DEPLOY,
    Verb.OPEN_PR: Work.PULL_REQUEST,
    Verb.MERGE_PR: Work.MERGE,
    Verb.COMMIT: Work.COMMIT,
    Verb.PUSH: Work.PUSH,
}
_DOING = (Verb.INSTALL, Verb.MIGRATE, Verb.DELETE, Verb.ARRANGE, Verb.MERGE, Verb.PULL, Verb.STEP)
_LOOKING = (Verb.READ, Verb.SEARCH, Verb.LIST, Verb.WEB_SEARCH, Verb.FETCH, Verb.VIEW_HISTORY)


def asked_for(prompt: str) -> tuple[Work, ...]:
    plan = _APPROVED_PLAN.match(prompt)
    cues = _CUE.finditer(prompt, plan.end() if plan else 0)
    kinds = [Work[cue.lastgroup] for cue in cues if cue.lastgroup]
    if _TROUBLE.search(prompt):
        kinds.append(Work.FIX)
    return tuple(dict.fromkeys(kinds))


def changed_paths(uses: Sequence[ToolUse]) -> list[str]:
    """Paths inside the project that these calls edited or wrote, the most changed first."""
    weights: Counter[str] = Counter()
    for use in uses:
        if not use.changed_files:
            continue
        lines, paths = use.action.lines, use.action.paths
        for path in paths:
            weights[path] += 1 + (lines.added + lines.removed if lines else 0) // len(paths)
    return [path for path, _ in weights.most_common()]


def left_changed(uses: Sequence[ToolUse], net: NetLines) -> list[str]:
    """The most edited first, and last those that were only moved or removed."""
    now = {file.old_path: path for path, file in net.items()} | {path: path for path in net}
    return list(dict.fromkeys([*(now[path] for path in changed_paths(uses) if path in now), *net]))


def whole_lines(files: Collection[NetFile]) -> Lines | None:
    """If they are known for every one."""
    is_whole = all(file.is_whole for file in files)
    return Lines.total([file.lines for file in files]) if is_whole else None


def work_of(chapters: Sequence[Chapter], net: NetLines) -> Work:
    """A commit's prefix outranks what was changed, and that outranks what was asked."""
    uses = [use for chapter in chapters for use in chapter.uses]
    commits = commits_in(uses)
    if commits and commits[0].work:
        return commits[0].work
    if any(use.changed_files for use in uses):
        return _kind_of_change(chapters, uses, net, commits[0].words if commits else "")
    if not uses:
        return Work.DISCUSSION
    for verb, work in _DELIVERIES.items():
        if any(use.action.does(verb) for use in uses):
            return work
    asked = next((chapter.asked[0] for chapter in chapters if chapter.asked), None)
    if asked and asked in _WITHOUT_CHANGES:
        return asked
    checks = sum(bool({*use.passed, *use.failed} - {Kind.COMMIT}) for use in uses)
    if checks * 2 >= len(uses) and asked is not Work.FIX:
        return Work.CHECKS
    doing = any(use.action.verb in _DOING for use in uses)
    looking = any(use.action.verb in _LOOKING for use in uses)
    return Work.INVESTIGATION if asked is Work.FIX or (looking and not doing) else Work.TASK


def _kind_of_change(
    chapters: Sequence[Chapter], uses: Sequence[ToolUse], net: NetLines, subject: str
) -> Work:
    votes: Counter[Work] = Counter()
    for chapter in chapters:
        for work in [work for work in chapter.asked if _fits(work, net)][:1]:
            votes[work] += sum(map(size_of, chapter.uses))
    asked = next((work for work, number in votes.most_common() if number), None)
    are_named = all(use.action.paths for use in uses if use.changed_files)
    paths = left_changed(uses, net) or changed_paths(uses) if are_named else []
    if paths and all(map(is_document, paths)):
        return Work.PLANNING if chapters[0].asked[:1] == (Work.PLANNING,) else Work.DOCS
    stated = _CUE.match(subject)
    if stated and stated.lastgroup and Work[stated.lastgroup] not in _WITHOUT_CHANGES:
        asked = Work[stated.lastgroup]
    elif _mends_what_was_red(uses):
        return Work.FIX
    paths = [path for path in paths if not is_document(path)]
    if paths and asked is not Work.FIX:
        if all(map(is_test, paths)):
            return Work.TESTS
        if all(map(lists_dependencies, paths)) and asked in (None, Work.UPGRADE):
            return Work.UPGRADE
        if all(map(is_configuration, paths)) and asked in (None, Work.FEATURE):
            return Work.SETUP
    by_size = _kind_by_size(net)
    if by_size and not stated and asked not in (Work.REFACTOR, Work.SETUP, Work.UPGRADE):
        return by_size
    return asked or Work.CHANGE


def _fits(asked: Work, net: NetLines) -> bool:
    """Whether a cue is borne out by what was changed."""

    def size(is_of_kind: Callable[[str], bool]) -> int:
        return sum(1 + f.lines.added + f.lines.removed for p, f in net.items() if is_of_kind(p))

    total = Lines.total([file.lines for file in net.values()])
    if asked is Work.CLEANUP:
        return total.removed >= total.added
    if asked in (Work.TESTS, Work.DOCS) and total.added > _SIZEABLE_LINES:
        return size(is_test if asked is Work.TESTS else is_document) * 2 >= size(bool)
    return asked not in _WITHOUT_CHANGES


def _mends_what_was_red(uses: Sequence[ToolUse]) -> bool:
    """Tests failed before anything was changed, and passed later."""
    untouched = takewhile(lambda use: not use.changed_files, uses)
    was_red = any(use.is_first_failure and Kind.TESTS in use.failed for use in untouched)
    return was_red and any(use.clears_first_failure for use in uses)


def _kind_by_size(net: NetLines) -> Work | None:
    code = [file for path, file in net.items() if is_code(path) and not is_test(path)]
    size, new = Lines.total([f.lines for f in code]), sum(f.lines.added for f in code if f.is_new)
    if new >= max(_SIZEABLE_LINES, size.added / 2, size.removed * 2):
        return Work.FEATURE
    return Work.CLEANUP if size.removed >= max(_SIZEABLE_LINES, size.added * 5) else None
