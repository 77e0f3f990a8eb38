"""The commits that a command made: their hashes, and their subjects."""

import re
from itertools import pairwise

from recorder.checks import Kind
from recorder.events import Invocation, Result
from recorder.model import Project
from recorder.paths import in_shell, inside
from recorder.text import one_line, without_escapes
from recorder.timeline.commands import name_command
from recorder.timeline.shell import Simple

_PRINTED = re.compile(
    r"^\[\S{1,250}(?: HEAD| \(root-commit\))? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE
)
_MESSAGE = re.compile(r"-[a-z]*m|--message")
_FROM_HEREDOC = re.compile(r"\$\(cat <<-?\s*['\"]?\w+['\"]?\s+(.*)")
_ELSEWHERE = ("--git-dir", "--work-tree")
_QUIET_PROGRAMS = frozenset({"git", "cd", "true", "export", "head", "tail"})


def hashes_in(output: str) -> tuple[str, ...]:
    return tuple(hash for hash, _ in _PRINTED.findall(without_escapes(output)))


def subjects_of(result: Result, invocation: Invocation, project: Project) -> tuple[str, ...]:
    """One that had to be cut is left out, since half a secret may pass for none."""
    return tuple(one for one in _subjects(result, invocation, project) if not one.endswith("…"))


def _subjects(result: Result, invocation: Invocation, project: Project) -> tuple[str, ...]:
    """An open report holds these, so no other text and no other repository's may pass for one."""
    simples = [simple for simple, _ in name_command(invocation.subject).pieces]
    commits = [s for s in simples if s.words[0] == "git" and "commit" in s.words]
    if not (commits and all(_is_in_project(one, invocation, project) for one in commits)):
        return ()
    printed = [one_line(subject) for _, subject in _PRINTED.findall(without_escapes(result.body))]
    command = " ".join(invocation.subject.replace("\\", "").split())
    if typed := [subject for subject in printed if subject and subject in command]:
        return tuple(dict.fromkeys(typed[-len(commits) :]))
    if not any(run.kind is Kind.COMMIT and run.passed for run in result.runs or ()):
        return ()
    # A hook's tests can print such lines too, but git's own comes after them.
    is_quiet = any(re.fullmatch(r"-[a-z]*q[a-z]*|--quiet", w) for s in commits for w in s.words)
    only_git = all(s.words[0] in _QUIET_PROGRAMS or s.is_substituted for s in simples)
    if printed and only_git and not is_quiet:
        return tuple(filter(None, printed[-len(commits) :]))
    return tuple(filter(None, map(_typed_subject, commits)))


def _is_in_project(commit: Simple, invocation: Invocation, project: Project) -> bool:
    options = commit.words[: commit.words.index("commit")]
    folder = in_shell(invocation.folder, commit.folder) or "."
    for option, value in pairwise(options):
        folder = in_shell(folder, value) if option == "-C" else folder
    is_moved = "GIT_DIR" in invocation.subject or any(w.startswith(_ELSEWHERE) for w in options)
    return not (is_moved or "$" in folder or "`" in folder) and bool(inside(folder, project))


def _typed_subject(commit: Simple) -> str:
    """Empty if only the shell knew it."""
    pairs = pairwise(commit.words)
    message = next((value for option, value in pairs if _MESSAGE.fullmatch(option)), "")
    if "--dry-run" in commit.words:
        return ""
    if heredoc := _FROM_HEREDOC.match(message):
        return one_line(heredoc[1])
    first = message.strip().partition("\n")[0]
    return "" if "$" in first or "`" in first else one_line(first.replace('\\"', '"'))
