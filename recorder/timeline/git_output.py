"""Reads from git's output which commits a command made, and which branch it was on."""

import re
from itertools import pairwise

from recorder.model.checks import Kind
from recorder.model.events import Invocation, Result
from recorder.model.paths import from_root, in_shell, inside
from recorder.model.sessions import Project
from recorder.model.steps import Verb
from recorder.model.text import one_line, without_escapes
from recorder.timeline.commands import name_command
from recorder.timeline.shell import SimpleCommand

_PRINTED = re.compile(
    r"^\[\S{1,250}(?: HEAD| \(root-commit\))? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE
)
_MESSAGE = re.compile(r"-[a-z]*m|--message")
_FROM_HEREDOC = re.compile(r"\$\(cat <<-?\s*['\"]?\w+['\"]?\s+(.*)")
_ELSEWHERE = ("--git-dir", "--work-tree")
_QUIET_PROGRAMS = frozenset({"git", "cd", "true", "export", "head", "tail"})

_TOLD = re.compile(
    r"^(?:On branch (\S+)$|Switched to (?:a new |and reset )?branch '(\S+)'$"
    r"|\[(\S{1,250})(?: \(root-commit\))? [0-9a-f]{7,64}\] )",
    re.MULTILINE,
)
_TELLING = frozenset({"status", "commit", "checkout", "switch"})
_HARMLESS = frozenset({"git", "cd", "echo", "head", "tail", "pwd", "ls", "true", "export"})
"""Any other program, such as a test of git's own, could print the same of another repository."""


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


def _is_in_project(commit: SimpleCommand, invocation: Invocation, project: Project) -> bool:
    options = commit.words[: commit.words.index("commit")]
    folder = in_shell(invocation.folder, commit.folder) or "."
    for option, value in pairwise(options):
        folder = in_shell(folder, value) if option == "-C" else folder
    is_moved = "GIT_DIR" in invocation.subject or any(w.startswith(_ELSEWHERE) for w in options)
    return not (is_moved or "$" in folder or "`" in folder) and bool(inside(folder, project))


def _typed_subject(commit: SimpleCommand) -> str:
    """Empty if only the shell knew it."""
    pairs = pairwise(commit.words)
    message = next((value for option, value in pairs if _MESSAGE.fullmatch(option)), "")
    if "--dry-run" in commit.words:
        return ""
    if heredoc := _FROM_HEREDOC.match(message):
        return one_line(heredoc[1])
    first = message.strip().partition("\n")[0]
    return "" if "$" in first or "`" in first else one_line(first.replace('\\"', '"'))


def branch_told(result: Result, project: Project) -> str:
    asked = result.invocation
    if not (asked and asked.verb is Verb.RUN and "git" in asked.subject) or result.lane:
        return ""
    simples = [simple for simple, _ in name_command(asked.subject).pieces]
    if any(s.words[0] not in _HARMLESS and not s.is_substituted for s in simples):
        return ""
    gits = [simple for simple in simples if simple.words[0] == "git"]
    for git in gits:
        folder = in_shell(asked.folder, git.folder) or "."
        place = from_root(folder, project)
        if place is None or "$" in place or "worktree" in place:
            return ""
        if any(word.startswith(("-C", *_ELSEWHERE)) for word in git.words):
            return ""
    if all(_TELLING.isdisjoint(git.words) for git in gits):
        return ""
    return "".join(found[-1]) if (found := _TOLD.findall(result.body)) else ""
