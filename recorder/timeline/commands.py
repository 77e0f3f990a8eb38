"""Names what a shell command line does, in words from our own list only."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from recorder.model.checks import DELIVERY
from recorder.model.file_kinds import is_test
from recorder.model.paths import in_shell
from recorder.model.steps import KINDS, Action, Verb
from recorder.timeline import programs
from recorder.timeline.checks.tools import BY_COMMAND, TASK_RUNNERS
from recorder.timeline.shell import Nesting, SimpleCommand, simple_commands
from recorder.timeline.tasks import RunnerTask, project_check, task_named, tasks_in

_RANK = {verb: rank for rank, verb in enumerate(Verb)}
_VERSIONED = re.compile(r"(python|pip)[\d.]*")
_SETTING = re.compile(r"\w+=.*|[\d.]+[smh]?", re.DOTALL)
_STARTS = frozenset({"run", "exec", "up", "build"})
_CONTAINER_OPTIONS = "-e --env -v --volume -w --workdir -p --publish --user --network".split()
_SCRIPTS = {".sh": "a shell script", ".py": "a Python script"}
_ONLY_CHECKS = frozenset("--check --check-formatted --verify-no-changes --check-only".split())
_ALONE_ASK = (["-h"], ["-V"], ["help"], ["version"])
_MAX_WRAPPING = 8
_MAY_WRAP = frozenset("python coverage php pnpm yarn bun docker podman".split()).union(
    wrapper[0] for wrapper in programs.WRAPPERS
)
_ENVIRONMENT_OPTIONS = {
    **{program: ["-n", "-p"] for program in ("conda", "mamba", "micromamba")},
    **{program: ["-e", "--env", "--environment"] for program in ("pixi", "hatch", "dotenv")},
    **{program: ["-p"] for program in ("uv", "uvx", "npx", "bunx")},
}
"""With these a launcher is told where to run the command."""
_END_WITH_DASHES = frozenset("mise nix dotenv dotenvx doppler op infisical fnm devbox".split())
"""These wrappers have options of their own that end at `--`."""
_OWN_OPTIONS_WITH_VALUE = {"docker": ["-f"], "make": ["-f"], "gradle": ["-x", "--exclude-task"]}


class Part(NamedTuple):
    """One thing that a simple command does."""

    verb: Verb
    program: str = ""
    """What a report calls it."""
    tool: str = ""
    """The program and its subcommand, as our list has them."""
    arguments: tuple[str, ...] = ()
    task: RunnerTask | None = None
    may_test: bool = False
    shows_file: bool = False
    only_asks: bool = False
    """It describes its work or sets itself up, instead of doing that work."""


class Command(NamedTuple):
    action: Action
    may_test: bool
    """A runner's summary in its output would be its own, not a log that it printed."""
    written: tuple[str, ...]
    """The files that it is known to write or edit."""
    pieces: tuple[tuple[SimpleCommand, tuple[Part, ...]], ...]
    """Each simple command, without its wrappers."""


@lru_cache(maxsize=256)
def name_command(line: str) -> Command:
    simples = [s for outer in simple_commands(line) for s in unwrapped(outer)]
    pieces = tuple((simple, tuple(parts_of(simple))) for simple in simples)
    parts = [part for _, own in pieces for part in own]
    if not parts:
        return Command(action=Action(Verb.RUN), may_test=False, written=(), pieces=pieces)
    main = min(parts, key=lambda part: (_RANK[part.verb], not part.program))
    verbs = {part.verb for part in parts}
    also = tuple(sorted(verbs - {main.verb}, key=_RANK.__getitem__))
    may_test = any(part.may_test for part in parts) and not any(p.shows_file for p in parts)
    written = [
        in_shell(simple.folder, path)
        for simple, own in pieces
        for part in own
        if part.verb in (Verb.WRITE, Verb.EDIT)
        for path in part.arguments
    ]
    action = Action(main.verb, main.program, also=also)
    return Command(
        action=action,
        may_test=may_test or Verb.TEST in verbs,
        written=tuple(dict.fromkeys(written)),
        pieces=pieces,
    )


def unwrapped(simple: SimpleCommand, depth: int = _MAX_WRAPPING) -> Iterator[SimpleCommand]:
    name, *arguments = simple.words
    program, *subcommand = program_of(name).split() or [""]
    arguments = subcommand + arguments
    if depth and program in ("bash", "sh", "zsh"):
        for place, word in enumerate(arguments[:-1]):
            if re.fullmatch(r"-[a-z]*c", word):
                inner = simple_commands(arguments[place + 1], simple.folder)
                inner[-1:] = [replace(last, then=simple.then) for last in inner[-1:]]
                outer = Nesting.PIPED if simple.then == "|" else simple.nesting
                inner = [replace(one, nesting=max(one.nesting, outer)) for one in inner]
                yield from (s for command in inner for s in unwrapped(command, depth - 1))
                return
    if depth and (words := _wrapped(program, arguments)):
        # `pnpm --filter web exec tsc` checks that package only.
        picks = [at for at, word in enumerate(arguments[:-1]) if word in ("--filter", "-F")]
        inner_start = len(arguments) - len(words)
        package = [f"--workspace={arguments[at + 1]}" for at in picks if at < inner_start]
        yield from unwrapped(replace(simple, words=[*words, *package]), depth - 1)
    else:
        yield replace(simple, words=[name, *arguments])


@lru_cache(maxsize=1024)
def program_of(word: str) -> str:
    name = re.split(r"[/\\]", word)[-1].removesuffix(".exe").partition("@")[0]
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else programs.ALIASES.get(name, name)


def _operands(arguments: list[str], with_value: list[str] | None = None) -> list[int]:
    """The places of the arguments that are neither options nor their values."""
    options = programs.OPTIONS_WITH_VALUE
    options = options.union(with_value) if with_value else options
    return [
        place
        for place, word in enumerate(arguments)
        if not word.startswith(("-", "+")) and not (place and arguments[place - 1] in options)
    ]


def _wrapped(program: str, arguments: list[str]) -> list[str]:
    """The command that this one only starts, if it is a wrapper."""
    if program not in _MAY_WRAP:
        return []
    operands = _operands(arguments, _ENVIRONMENT_OPTIONS.get(program))
    first = arguments[operands[0]] if operands else ""
    if program in ("python", "coverage") and "-m" in arguments[:4]:
        module = arguments[arguments.index("-m") + 1 :]
        if module and ((module[0],) in programs.VERBS):
            return module
    if program in ("python", "php") and program_of(first) in ("manage.py", "artisan", "phpunit"):
        return arguments[operands[0] :]
    if program in ("pnpm", "yarn", "bun") and first in programs.PACKAGE_PROGRAMS:
        return arguments[operands[0] :]
    if program in ("docker", "podman"):
        return _in_container(arguments)
    for wrapper in ((program, first), (program,)):
        if wrapper in programs.WRAPPERS:
            after = operands[len(wrapper) - 1 :]
            if wrapper[0] in _END_WITH_DASHES and "--" in arguments:
                after = [place for place in after if place > arguments.index("--")]
            places = [place for place in after if not _SETTING.fullmatch(arguments[place])]
            return arguments[places[0] :] if places else []
    return []


def _in_container(arguments: list[str]) -> list[str]:
    """The check that follows `run` or `exec` and the name of a service or an image."""
    places = _operands(arguments, ["-f", *_CONTAINER_OPTIONS])
    start = next((n for n, p in enumerate(places[:2]) if arguments[p] in ("run", "exec")), None)
    if start is None or not places[start + 2 :]:
        return []
    if _is_detached(arguments[: places[start + 2]]):
        return []
    words = arguments[places[start + 2] :]
    inner = unwrapped(SimpleCommand(words), _MAX_WRAPPING // 2) if words[0] != "docker" else ()
    checks = (Verb.TEST, Verb.LINT, Verb.TYPECHECK, Verb.BUILD)
    return words if any(part.verb in checks for s in inner for part in parts_of(s)) else []


def _is_detached(arguments: list[str]) -> bool:
    """Docker's exit status then says only that the command was started."""
    return any(re.fullmatch(r"-[it]*d[it]*|--detach", word) for word in arguments)


def parts_of(simple: SimpleCommand) -> Iterator[Part]:
    name, *arguments = simple.words
    program = program_of(name).partition(" ")[0]
    places = _operands(arguments, _OWN_OPTIONS_WITH_VALUE.get(program))
    operands = [arguments[place] for place in places]
    target = operands[0] if program == "tee" and operands else simple.writes
    is_text = program in ("echo", "printf") or (program in ("cat", "tee") and simple.has_heredoc)
    if is_text and target and not target.startswith("/dev/"):
        yield Part(Verb.WRITE, arguments=(target,))
    elif program in programs.PLUMBING or (program in ("echo", "printf") and simple.then == "|"):
        return
    elif (program,) in programs.WRAPPERS:
        yield Part(Verb.INSPECT)
    elif programs.ONLY_ASKS.intersection(word.partition("=")[0] for word in arguments):
        is_listed = program in programs.NAMES
        yield _asking(program, arguments) if is_listed else Part(Verb.INSPECT)
    elif (script := _script_in(simple, program, operands)) and (task := project_check(script)):
        rest = tuple(word for word in arguments if word != script)
        yield Part(task.verb, arguments=rest, task=task, may_test=True)
    elif program in programs.NAMES:
        yield from _listed(program, arguments, places)
    elif "/" in name or name.endswith(tuple(_SCRIPTS)):
        script = _SCRIPTS.get(posixpath.splitext(name)[1], "")
        task = task_named(posixpath.splitext(program)[0])
        if script and task.verb in (Verb.TEST, Verb.BUILD, Verb.LINT, Verb.DEPLOY):
            yield Part(
                verb=task.verb,
                program="",
                tool="",
                arguments=tuple(arguments),
                task=task,
                may_test=True,
            )
        else:
            yield Part(Verb.RUN, script, may_test=True)
    else:
        yield Part(Verb.RUN, arguments=tuple(filter(is_test, operands)), may_test=True)


def _script_in(simple: SimpleCommand, program: str, operands: list[str]) -> str:
    """The file that it runs, if it is no listed program."""
    name = simple.words[0]
    if program not in programs.INTERPRETERS:
        return name if "/" in name and program not in programs.NAMES else ""
    if {"--test", "--check", "-n", "-m", "-c", "-e"}.intersection(simple.words[1:2]):
        return ""
    return next((word for word in operands if word != "run"), "")


def _listed(program: str, arguments: list[str], places: list[int]) -> Iterator[Part]:
    operands = [arguments[place] for place in places]
    may_test = program in programs.MAY_RUN_TESTS and not {"view", "ls"}.intersection(operands[:1])
    if program in programs.ELSEWHERE:
        inner = [(program_of(word),) for word in " ".join(operands).split()]
        shows = ("logs",) in inner or Verb.READ in map(programs.VERBS.get, inner)
        may_test = not shows and (program == "ssh" or not _STARTS.isdisjoint(operands[:3]))
    length = next((n for n in (2, 1) if (program, *operands[:n]) in programs.VERBS), 0)
    known = (program, *operands[:length])
    verb, tool = programs.VERBS.get(known, Verb.RUN), " ".join(known)
    rest = tuple(word for place, word in enumerate(arguments) if place not in places[:length])
    if _only_asks(tool, rest) or (tool == "docker compose run" and _is_detached(arguments)):
        yield _asking(program, arguments)
    elif verb is Verb.FORMAT and _ONLY_CHECKS.intersection(arguments):
        yield Part(verb=Verb.LINT, program=program, tool=tool, arguments=rest)
    elif tool == "go test" and "-c" in arguments:
        yield Part(verb=Verb.BUILD, program=program, tool="go build", arguments=rest)
    elif tool == "docker compose run" and (task := task_named(operands[-1])).verb is Verb.TEST:
        yield Part(
            verb=Verb.TEST, program="", tool="docker", arguments=(), task=task, may_test=may_test
        )
    elif known[1:]:
        if verb is Verb.PUSH and any("merge_request.create" in word for word in arguments):
            yield Part(Verb.OPEN_PR, program)
        name = tool if verb in (Verb.TEST, Verb.RUN) else program
        yield Part(
            verb=verb,
            program=name,
            tool=tool,
            arguments=rest,
            may_test=may_test and verb in (Verb.RUN, Verb.BUILD),
        )
    elif program in TASK_RUNNERS:
        tasks, left = tasks_in(program, arguments, places)
        for task in tasks or [RunnerTask(verb=Verb.RUN, name="", rest=())]:
            says_test = task.verb is Verb.TEST and not TASK_RUNNERS[program].only_by_option
            name = f"{program} test" if says_test else program
            yield Part(
                verb=task.verb,
                program=name,
                tool=program,
                arguments=tuple(left),
                task=task,
                may_test=may_test,
            )
    elif program == "node" and "--test" in arguments:
        yield Part(
            verb=Verb.TEST, program="node --test", tool="node --test", arguments=tuple(operands)
        )
    elif program in ("sed", "perl") and any(re.match(r"-[0pnE]*i|--in-place", w) for w in rest):
        files = [word for word in operands if word][1:]
        yield Part(Verb.EDIT, program, arguments=tuple(filter(_is_plain_path, files)))
    elif program == "vercel" and operands:  # Only the bare command deploys.
        yield Part(Verb.RUN, program)
    else:
        # After a pipe these filter the runner's own output. Given a file, they show old output.
        files = operands if program in ("cat", "less", "bat") else operands[1:]
        if program in ("head", "tail"):
            files = [word for word in operands if not word.isdigit()]
        shows_file = verb in (Verb.READ, Verb.SEARCH) and bool(files)
        yield Part(
            verb=verb,
            program=program,
            tool=tool,
            arguments=rest,
            may_test=may_test,
            shows_file=shows_file,
        )


def _only_asks(tool: str, arguments: tuple[str, ...]) -> bool:
    """What follows `--` is for another program."""
    if tool not in BY_COMMAND or KINDS.get(BY_COMMAND[tool].verb) in DELIVERY:
        return False
    own = list(takewhile(lambda word: word != "--", arguments))
    if tool in TASK_RUNNERS and TASK_RUNNERS[tool].passes_options_on:
        own = list(takewhile(lambda word: word.startswith("-") or word == "run", own))
    given = {*own[:1], *(word.partition("=")[0] for word in own if word.startswith("-"))}
    return own in _ALONE_ASK or not given.isdisjoint(BY_COMMAND[tool].only_asks.split())


def _asking(program: str, arguments: list[str]) -> Part:
    return Part(Verb.RUN, program, arguments=tuple(arguments), only_asks=True)


def _is_plain_path(word: str) -> bool:
    """Tells a file's name from a second script, a pattern or a variable."""
    return bool(re.fullmatch(r"[\w./@+-]+\.\w+", word))


def git_action(arguments: list[str]) -> tuple[str, list[str]]:
    """Git's subcommand, and the arguments after it."""
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2:] if arguments[0] in ("-C", "-c") else arguments[1:]
    action, *rest = arguments or ["status"]
    return action, rest
