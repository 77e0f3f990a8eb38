"""Takes from a prompt, an answer or a tool's result what the checks and the review need."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from recorder.agents import is_in_worktree, placed
from recorder.model.checks import DELIVERY, Kind
from recorder.model.events import Ending, Event, Invocation, Message, Prompt, Result, output_of_task
from recorder.model.file_kinds import is_test
from recorder.model.findings import Act, Clues, FindingKind, Log, Writing
from recorder.model.paths import file_name, in_shell, is_outside
from recorder.model.sessions import Project
from recorder.model.steps import KINDS, End, Status, Verb
from recorder.model.text import lines_with, without_escapes
from recorder.timeline.checks.runs import read_log, runs_asked_for
from recorder.timeline.checks.signs import OutputSigns
from recorder.timeline.commands import Command, git_action, name_command
from recorder.timeline.endings import closing_question
from recorder.timeline.findings.acts import acts_of, writes_outside
from recorder.timeline.findings.claims import claims_in
from recorder.timeline.findings.secrets import secrets_in

_NOTHING = Clues()
_LOG = re.compile(r"[^\s]*\.(?:log|out|output|txt)|/tmp/[\w/-]+")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:→|\t|: )")
_IN_GIT = re.compile(r"(?m)^(?:\s*deleted: +| ?D +| (?:delete|create) mode \d+ )(\S.*)$")
_MAX_IN_GIT = 500
_ECHOES_STATUS = re.compile(r"\A[^|]*[;\n] *echo [^;|&\n]*\$\?[^;|&\n]*\s*\Z")
_RUNS = re.compile(r"(?i)exec|run|shell|bash|command|terminal|test|build")
"""A tool that we do not know may run checks if it has such a name."""
_IN_WORKTREE = "another worktree: "
"""Such a file is the project's own, though it lies outside its root."""
_READ_CHARACTERS = 30_000
_SOUNDS_LIKE = {
    Kind.TESTS: re.compile("test|spec|e2e|smoke"),
    Kind.BUILD: re.compile("build|compil"),
}
_CHECKING = (Kind.TESTS, Kind.BUILD)
_FROM_THE_WEB = (Verb.FETCH, Verb.WEB_SEARCH)
_PASSED = re.compile(r"\bPASS(?:ED)?\b|\b[1-9]\d* (?:tests? )?pass|[Tt]ests passed")


def clues_in_words(event: Event) -> Clues | None:
    if type(event) is Prompt or (type(event) is Message and event.by_person):
        clues = Clues(acts=tuple(_secrets(event.body, "", "prompt")))
    elif type(event) in (Message, Ending):
        clues = Clues(claims=tuple(claims_in(event.body)), question=closing_question(event.body))
    else:
        return None
    return None if clues == _NOTHING else clues


def clues_in_result(
    result: Result, asked: Invocation, project: Project, writing: Writing
) -> Clues | None:
    """The result has its runs already."""
    if result.stopped is End.DENIED:
        return None
    clues = _of_command(result, asked, project, writing) if asked.verb is Verb.RUN else _NOTHING
    if asked.verb is Verb.READ:
        clues = Clues(log=_log_in(list(asked.paths), result.body, is_filtered=False))
    elif asked.verb is Verb.CHECK_TASK and asked.subject:
        clues = Clues(log=_log_in([output_of_task(asked.subject)], result.body, is_filtered=False))
    elif asked.verb is Verb.DELEGATE or (asked.verb is Verb.TOOL and _RUNS.search(asked.tool)):
        clues = Clues(hinted=_CHECKING)
    elif asked.verb in (Verb.EDIT, Verb.WRITE) and result.status is Status.DONE:
        clues = Clues(acts=tuple(writes_outside(_place("", project, p) for p in asked.paths)))
    clues = replace(clues, writing=writing) if writing else clues
    is_own_text = asked.verb in (Verb.EDIT, Verb.WRITE, *_FROM_THE_WEB)
    if not is_own_text and not any(map(is_test, asked.paths)):
        typed = _secrets(asked.subject, "", "command")
        shown = _secrets(result.body, asked.subject, "output")
        paths = tuple(placed(path, project) or path for path in asked.paths[:1])
        acts = {act.words: replace(act, paths=paths) for act in (*typed, *shown)}
        clues = replace(clues, acts=(*clues.acts, *acts.values())) if acts else clues
    # A command without clues would be taken to have written anything.
    return None if clues == _NOTHING and asked.verb is not Verb.RUN else clues


def _secrets(text: str, about: str, where: str) -> Iterator[Act]:
    for kind in dict.fromkeys(secret.kind for secret in secrets_in(text, about)):
        yield Act(FindingKind.SECRET_SEEN, where, words=kind)


def _place(folder: str, project: Project, path: str) -> str:
    whole = in_shell(folder, re.sub(r"^\$\{?HOME\}?", "~", path))
    if whole.startswith(".."):
        whole = posixpath.join(project.folder, whole)
    whole = posixpath.normpath(whole) if "/.." in whole else whole
    place = "" if not path or "$" in whole or "`" in whole else placed(whole, project)
    return (
        _IN_WORKTREE + file_name(place)
        if is_outside(place) and is_in_worktree(place, project)
        else place
    )


def _of_command(result: Result, asked: Invocation, project: Project, writing: Writing) -> Clues:
    command, output = name_command(asked.subject), without_escapes(result.body)
    acts, made, added, worktrees = list[Act](), list[str](), list[str](), list[str]()
    for simple, parts in command.pieces:
        place = partial(_place, in_shell(asked.folder, simple.folder), project)
        acts += acts_of(simple, parts, asked.subject, place)
        operands = [word for word in simple.words[1:] if not word.startswith("-")]
        if simple.words[0] == "mkdir":
            made += map(place, operands)
        elif simple.words[0] == "cp" or any(part.verb is Verb.CLONE for part in parts):
            made += [place(file_name(w) if "://" in w else w) for w in operands[-1:]]
        elif simple.words[0] == "git" and git_action(simple.words[1:])[0] in ("add", "mv", "rm"):
            added += map(place, operands[1:])
        elif simple.words[0] == "git" and git_action(simple.words[1:])[0] == "worktree":
            worktrees += filter(is_outside, map(place, operands[2:]))
    listed = _IN_GIT.findall(output)[:_MAX_IN_GIT] if "git" in asked.subject else []
    logs = tuple(filter(None, [*_logs_of(command), result.output_file]))
    folders = posixpath.join(project.folder or "/", asked.folder), project.root
    logged = runs_asked_for(command, folders) if logs else ()
    return Clues(
        writing=writing,
        acts=tuple(dict.fromkeys(act for act in acts if _took_effect(act, result, command))),
        unread=_unread(command, result, output),
        hinted=_hinted(command, output),
        made=tuple(filter(None, made)),
        worktrees=tuple(worktrees),
        in_git=tuple(filter(None, [*listed, *added])),
        logs=logs if logged else (),
        logged=logged,
        echoes_status=len(logged) == 1 and bool(_ECHOES_STATUS.search(asked.subject)),
        log=_log_shown(command, output),
    )


def _took_effect(act: Act, result: Result, command: Command) -> bool:
    """In a line that failed, it has if a commit or push went through, or the failure came later."""
    delivered = [run.passed for run in result.runs or () if run.kind in DELIVERY]
    if act.kind is FindingKind.BYPASSED_CHECK or act.what == "push":
        return any(delivered) or (not delivered and result.status is not Status.FAILED)
    shown = [run for run in result.runs or () if not run.passed]
    return result.status is not Status.FAILED or (bool(shown) and len(command.pieces) > 1)


def _unread(command: Command, result: Result, output: str) -> tuple[Kind, ...]:
    runs = result.runs or ()
    asked = {KINDS.get(part.verb) for _, parts in command.pieces for part in parts}
    asked.update(_CHECKING if Kind.GATE in asked else ())
    asked.difference_update(run.kind for run in runs)
    if Kind.TESTS in asked and not result.tests and _shows_no_tests(command, output):
        asked.remove(Kind.TESTS)
    has_run = result.status is not Status.FAILED or any(run.passed for run in runs)
    return tuple(kind for kind in _CHECKING if kind in asked and has_run)


def _shows_no_tests(command: Command, output: str) -> bool:
    """Behind a pipe, such a line may speak for only one package of many."""
    is_whole = not any(simple.then == "|" or simple.writes for simple, _ in command.pieces)
    return is_whole and OutputSigns(output).ran_nothing(Kind.TESTS)


def _logs_of(command: Command) -> Iterator[str]:
    for simple, _ in command.pieces:
        targets = simple.words[-1:] if simple.words[0] == "tee" else [simple.writes]
        yield from (file_name(target) for target in targets if _LOG.fullmatch(target))


def _log_shown(command: Command, output: str) -> Log | None:
    parts = [part for _, own in command.pieces for part in own]
    files = [word for part in parts if part.shows_file for word in part.arguments]
    if any(part.verb in KINDS for part in parts):
        return None
    is_filtered = any(part.verb is Verb.SEARCH or part.tool == "head" for part in parts)
    return _log_in(files, output, is_filtered=is_filtered)


def _log_in(files: list[str], text: str, *, is_filtered: bool) -> Log | None:
    names = {file_name(file) for file in files if _LOG.fullmatch(file)}
    if len(names) != 1:
        return None
    return read_log(
        names.pop(), _LINE_NUMBER.sub("", without_escapes(text)), is_filtered=is_filtered
    )


def _hinted(command: Command, output: str) -> tuple[Kind, ...]:
    if command.action.does(Verb.VIEW_CI):
        return _CHECKING
    if any(command.action.does(verb) for verb in (Verb.TEST, Verb.BUILD)):
        return ()
    scripts = " ".join(
        " ".join(simple.words[:4]).lower()
        for simple, parts in command.pieces
        if any(part.verb is Verb.RUN for part in parts)
    )
    hinted = {kind for kind, words in _SOUNDS_LIKE.items() if words.search(scripts)}
    # A hook, or a script that the agent wrote on the spot, can show results of its own.
    only_shows = command.action.verb in (
        Verb.READ,
        Verb.SEARCH,
        Verb.VIEW_CHANGES,
        Verb.VIEW_HISTORY,
    )
    end = output[-_READ_CHARACTERS:]
    if not only_shows and any(map(_PASSED.search, lines_with(end, "pass", "PASS"))):
        hinted.add(Kind.TESTS)
    return tuple(sorted(hinted))
