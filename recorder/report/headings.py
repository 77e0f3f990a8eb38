"""Composes the title of a report, and the heading of each chapter."""

import posixpath
import re
from collections.abc import Sequence

from recorder.model.file_kinds import described, is_code, is_test, kind_of
from recorder.model.steps import Verb
from recorder.model.text import count, lines, listed
from recorder.report.commits import commits_in, size_of
from recorder.report.contract import cut, cut_start
from recorder.report.input import Chapter, NetLines, ReportInput, ToolUse, Work
from recorder.report.names import GAP, Names
from recorder.report.work import left_changed, whole_lines, work_of

_SAYS_LITTLE = re.compile(
    r"\+?(?:index|main|mod|lib|page|layout|route|server|types?|utils?|__init__|models|views|skill)\.",
    re.IGNORECASE,
)
_BLANKS_WHAT_FOLLOWS = re.compile(
    r"(?:auth\w*|session|token|secret|key|pass\w*|pwd?|pin|sig\w*|salt|cookie|credential)s?$",
    re.IGNORECASE,
)
"""A host's redactor takes the word after one of these and a colon for a credential."""

_NAME_UNITS = 60


def title(session: ReportInput, names: Names) -> str:
    """Such as "Fix: 3 Python files and a test file", or "Fix in shop: Round the discount"."""
    if name := names.title(session.name):
        return name
    work, project = work_of(session.chapters, session.net), cut(names.project(session), _NAME_UNITS)
    lead = f"{work} in {project}" if project else str(work)
    subject = _by_commit(session.uses, names) or _subject(work, session.uses, session.net, names)
    if subject:
        return f"{lead}{' –' if _BLANKS_WHAT_FOLLOWS.search(lead) else ':'} {subject}"
    return lead if project else f"{work} with {session.agent}"


def heading(chapter: Chapter, first: int, total: int, names: Names) -> str:
    """`first` is the number of its first request, and `total` that of the session's last."""
    work, last = work_of([chapter], chapter.net), first + chapter.requests - 1
    which = f"Request {first:,}" if first == last else f"Requests {first:,} to {last:,}"
    subject = _by_commit(chapter.uses, names)
    if not subject and any(use.changed_files for use in chapter.uses):
        subject = _subject(work, chapter.uses, chapter.net, names)
    return f"{which} of {total:,} — {work}" + (f": {subject}" if subject else "")


def _by_commit(uses: Sequence[ToolUse], names: Names) -> str:
    """Empty if no subject may be named, or if files tell more than any."""
    if not (commits := commits_in(uses)) or not (words := names.subject(commits[0])):
        return ""
    main, last = commits[0], max(at for at, use in enumerate(uses) if use.subjects)
    if main.says_little and main.size:
        return ""
    if commits[1:]:
        return f"{words} (and {count(len(commits) - 1, 'more commit')})"
    later = sum(size_of(use) for use in uses[last + 1 :] if use.action.paths)
    return f"{words} (and later changes)" if later > main.size / 2 else words


def _subject(work: Work, uses: Sequence[ToolUse], net: NetLines, names: Names) -> str:
    requests = [f"#{link.rpartition('/')[2]}" for use in uses for link in use.action.links]
    if paths := left_changed(uses, net):
        # The work is about the code, rather than its tests or its notes.
        paths.sort(key=lambda path: (not is_code(path), is_test(path) != (work is Work.TESTS)))
        files, size = files_in_short(paths, names), whole_lines(net.values())
        if any(use.changed_files and not (use.action.paths or use.action.lines) for use in uses):
            size = None
        if names.is_open and any(is_code(path) and names.file(path) for path in paths):
            return files
        # Such words fit many sessions, so a figure tells them apart.
        if requests:
            return f"{files}, pull request {requests[0]}"
        return f"{files} ({lines(size)})" if size else files
    if requests:
        return requests[0] if work is Work.PULL_REQUEST else f"pull request {requests[0]}"
    if commits := commits_in(uses):
        return count(len(commits), "commit")
    reads = [use.action.paths for use in uses if use.action.verb is Verb.READ]
    read = {path for paths in reads for path in paths}
    if work in (Work.INVESTIGATION, Work.REVIEW, Work.PLANNING) and reads and all(reads):
        return f"{count(len(read), 'file')} read"
    return count(len(uses), "step") if uses[1:] else ""


def files_in_short(paths: list[str], names: Names) -> str:
    """The first that may be named, without its folders, and a count of the others."""
    named = [(path, _short(name)) for path in paths if (name := names.file(path))]
    # A lone README.md must not stand for a change to code that cannot be named.
    if not named or (named[0][0] != paths[0] and not (names.is_open and is_code(named[0][0]))):
        return _by_role(paths, names)
    if not names.is_open and len(named) < len(paths):
        return _by_role(paths, names)
    if len(paths) == len(named) == 2 and named[0][1] != named[1][1]:
        return f"{named[0][1]} and {named[1][1]}"
    main = named[0][1]
    return f"{main} and {count(len(paths) - 1, 'more file')}" if paths[1:] else main


def _by_role(paths: list[str], names: Names) -> str:
    """Such as "3 Python files in src, 2 test files and README.md"."""
    if not names.may_describe(paths):
        return names.files(paths)
    code = [path for path in paths if is_code(path) and not is_test(path)]
    tests = [path for path in paths if is_test(path)]
    others = [path for path in paths if not is_code(path)]
    parts = [names.files(code)] if code else []
    if tests and code:
        parts.append(count(len(tests), "test file") if tests[1:] else "a test file")
    elif tests:
        parts.append(names.files(tests))
    if others:
        if not others[1:] and (name := names.file(others[0])):
            parts.append(posixpath.basename(name))
        elif not parts:
            parts.append(names.files(others))
        else:
            is_one_kind = len(kinds := set(map(kind_of, others))) == 1 and all(kinds)
            parts.append(described(others) if is_one_kind else count(len(others), "other file"))
    return listed(parts)


def _short(path: str) -> str:
    folder, name = posixpath.split(path)
    parent = posixpath.basename(folder)
    tells_more = _SAYS_LITTLE.match(name) and parent not in ("", GAP, "src")
    return cut_start(f"{parent}/{name}" if tells_more else name, _NAME_UNITS)
