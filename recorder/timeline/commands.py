"""Names what a shell command line does, in words from our own list only."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from recorder.model import Action, Verb
from recorder.timeline import programs
from recorder.timeline.shell import simple_commands

_RANK = {verb: rank for rank, verb in enumerate(Verb)}
_VERSIONED = re.compile(r"(python|pip)[\d.]*")
_SETTING = re.compile(r"\w+=.*|[\d.]+[smh]?", re.DOTALL)
_STARTS = frozenset({"run", "exec", "up", "build"})
_MAX_WRAPPING = 8


class Command(NamedTuple):
    action: Action
    may_test: bool
    """A runner's summary in its output would be its own, not a log that it printed."""


class _Part(NamedTuple):
    verb: Verb
    program: str = ""
    may_test: bool = False
    shows_file: bool = False


@lru_cache(maxsize=256)
def name_command(line: str) -> Command:
    parts = [part for words in simple_commands(line) for part in _parts(words, _MAX_WRAPPING)]
    if not parts:
        return Command(Action(Verb.RUN), may_test=False)
    main = min(parts, key=lambda part: (_RANK[part.verb], not part.program))
    verbs = {part.verb for part in parts}
    also = tuple(sorted(verbs - {main.verb}, key=_RANK.__getitem__))
    may_test = any(part.may_test for part in parts) and not any(p.shows_file for p in parts)
    return Command(Action(main.verb, main.program, also=also), may_test or Verb.TEST in verbs)


def _parts(words: list[str], depth: int) -> Iterator[_Part]:
    if not words or not depth:
        return
    program, arguments = _program(words[0]), words[1:]
    operands = _operands(arguments)
    if program in programs.PLUMBING:
        return
    if (inner := _wrapped(program, arguments, operands)) is not None:
        for command in inner:
            yield from _parts(command, depth - 1)
    elif programs.ONLY_ASKS.intersection(word.partition("=")[0] for word in arguments):
        yield _Part(Verb.RUN, program if (program,) in programs.VERBS else "")
    else:
        yield from _named(program, arguments, [arguments[place] for place in operands])


def _program(word: str) -> str:
    name = re.split(r"[/\\]", word)[-1].removesuffix(".exe").partition("@")[0]
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else programs.ALIASES.get(name, name)


def _operands(arguments: list[str]) -> list[int]:
    """The places of the arguments that are neither options nor their values."""
    return [
        place
        for place, word in enumerate(arguments)
        if not word.startswith(("-", "+"))
        and not (place and arguments[place - 1] in programs.OPTIONS_WITH_VALUE)
    ]


def _wrapped(program: str, arguments: list[str], operands: list[int]) -> list[list[str]] | None:
    """The commands that this one only starts, if it is a wrapper."""
    first = arguments[operands[0]] if operands else ""
    if program in ("bash", "sh", "zsh"):
        for place, word in enumerate(arguments[:-1]):
            if re.fullmatch(r"-[a-z]*c", word):
                return simple_commands(arguments[place + 1])
    if program in ("python", "coverage") and "-m" in arguments[:4]:
        module = arguments[arguments.index("-m") + 1 :]
        if module and ((module[0],) in programs.VERBS):
            return [module]
    if program in ("python", "php") and _program(first) in ("manage.py", "artisan", "phpunit"):
        return [arguments[operands[0] :]]
    if program in ("pnpm", "yarn") and (first,) in programs.VERBS:
        return [arguments[operands[0] :]]
    for wrapper in ((program,), (program, first)):
        if wrapper in programs.WRAPPERS:
            after = operands[len(wrapper) - 1 :]
            places = [place for place in after if not _SETTING.fullmatch(arguments[place])]
            return [arguments[places[0] :]] if places else []
    return None


def _named(program: str, arguments: list[str], operands: list[str]) -> Iterator[_Part]:
    may_test = program in programs.MAY_RUN_TESTS and not {"view", "ls"}.intersection(operands[:1])
    if program in programs.ELSEWHERE:
        inner = [(_program(word),) for word in " ".join(operands).split()]
        shows = ("logs",) in inner or Verb.READ in map(programs.VERBS.get, inner)
        may_test = not shows and (program == "ssh" or not _STARTS.isdisjoint(operands[:3]))
    for length in (2, 1):
        known = (program, *operands[:length])
        if len(operands) >= length and (verb := programs.VERBS.get(known)):
            if verb is Verb.PUSH and any("merge_request.create" in word for word in arguments):
                yield _Part(Verb.OPEN_PR, program)
            name = " ".join(known) if verb in (Verb.TEST, Verb.RUN) else program
            yield _Part(verb, name, may_test and verb in (Verb.RUN, Verb.BUILD))
            return
    verb = programs.VERBS.get((program,))
    if verb is None:
        yield _Part(Verb.RUN, may_test=True)
    elif program in programs.TASK_RUNNERS and (tasks := _tasks(operands)):
        for task in tasks:
            yield _Part(task, f"{program} test" if task is Verb.TEST else program, may_test)
    elif program == "node" and "--test" in arguments:
        yield _Part(Verb.TEST, "node --test")
    elif program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments):
        yield _Part(Verb.EDIT, program)
    elif program == "vercel" and operands:  # Only the bare command deploys.
        yield _Part(Verb.RUN, program)
    else:
        # After a pipe these filter the runner's own output. Given a file, they show old output.
        files = operands if program in ("cat", "less", "bat") else operands[1:]
        if program in ("head", "tail"):
            files = [word for word in operands if not word.isdigit()]
        shows_file = verb in (Verb.READ, Verb.SEARCH) and bool(files)
        yield _Part(verb, program, may_test, shows_file)


def _tasks(targets: list[str]) -> list[Verb]:
    """What targets such as `test:unit`, `:app:test` or `lint-all` are for."""
    verbs = []
    for target in targets:
        # Gradle joins its words as in `testDebugUnitTest`.
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[:_-]", " ", target).lower().split()
        found = [programs.TASKS[word] for word in words if word in programs.TASKS]
        # Saying that something was deployed takes more than the word somewhere in a name.
        if found and "clean" not in words and (found[0] is not Verb.DEPLOY or words[0] == "deploy"):
            verbs.append(found[0])
    return verbs
