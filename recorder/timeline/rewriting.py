"""Tells whether a shell command may have written the project's source.

It serves where no snapshot shows what the command did. Unlike `read_only`, it lets builds, installs
and logs pass, since those make no check's result stale. A program that it does not know may write.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from recorder.agents import placed
from recorder.model.events import Invocation
from recorder.model.file_kinds import is_code, kind_of
from recorder.model.findings import Writing
from recorder.model.paths import in_shell
from recorder.model.sessions import Project
from recorder.model.steps import KINDS, Reach, Verb
from recorder.timeline import programs
from recorder.timeline.checks.tools import BY_COMMAND
from recorder.timeline.checks.tree import is_source
from recorder.timeline.commands import (
    Part,
    git_action,
    name_command,
    parts_of,
    program_of,
    unwrapped,
)
from recorder.timeline.read_only import reach_of_program
from recorder.timeline.shell import SimpleCommand, survey

IsSource = Callable[[str], bool]
"""It judges a path as the command gives it."""

_ON_FILES = frozenset("rm mv ln touch truncate tee chmod unlink rmdir".split())
_ELSEWHERE = frozenset(
    "gh glab docker podman kubectl helm aws gcloud az ssh systemctl journalctl launchctl tmux open "
    "xdg-open killall nc osascript adb code mktemp trap timeout source . eval mkdir openssl man "
    "watch uptime mount diskutil brew disown jobs shift return local".split()
)
"""These work on services, processes or the shell itself."""
_LEAVE_SOURCE = (
    *(Verb.OPEN_PR, Verb.MERGE_PR, Verb.PUBLISH, Verb.MIGRATE, Verb.CLONE, Verb.QUERY),
    *(Verb.VIEW_PR, Verb.VIEW_CI, Verb.VIEW_ISSUE, Verb.INSPECT),
)
_ONLY_LOOKS = frozenset(
    "list ls status show view get help search logs info version whoami dev serve start preview "
    "tasks env which why outdated activate trust --help -h --version".split()
)
_SETS_UP = frozenset("--init init new migrate autoupdate bootstrap generate -d --detach".split())
_FIXES = re.compile(r"(?i)(?:^|\s)-[uw]\b|\b(?:fix|write|update|apply|accept|bless|auto-?correct)")
_CHANGED_NOTHING = re.compile(r"No fixes applied\.|^\d+ files? left unchanged", re.MULTILINE)
_WRITES_IN_CODE = re.compile(
    r"(?i)(?<!stdout\.)(?<!stderr\.)write|\bopen\s*\(.*['\"](?:[wax]|r\+|>)|unlink|rename|rmtree"
    r"|remove|rmSync|mkdir|shutil|subprocess|child_process|\bsystem\b|\bexec|spawn|\.save|\.to_csv"
    r"|copyFile|appendFile|\.touch\b|fileinput|file_put_contents|\bdump\("
)
_MOVES_THE_TREE = frozenset("pull merge rebase checkout switch cherry-pick stash reset".split())
_EDITS_FILES = frozenset("restore apply am revert clean rm mv".split())
_ADDS_PACKAGES = frozenset("npm pnpm yarn bun uv poetry cargo go bundle composer dotnet".split())
_SOUNDS_LIKE_WRITING = re.compile(
    r"(?<![a-z])(?:(?:code|re)?gen(?:erate)?|patch|protoc|scaffold|rewrite|codemod|bump|replace"
    r"|rename|refactor|edit|modify|write)(?![a-z])"
)


def writings_in(asked: Invocation, output: str, project: Project) -> list[Writing]:
    """One for each of the line's simple commands, and one more if it writes source elsewhere."""

    def is_source_in(folder: str, path: str) -> bool:
        place = placed(in_shell(folder, path), project)
        if path == ".":  # From a scratch folder, it can still reach the project by its name.
            return bool(place) or f"{project.root}/" in asked.subject.partition(folder)[2]
        return is_source(place)

    def judged(simple: SimpleCommand, parts: tuple[Part, ...], line: str) -> Writing:
        is_source = partial(is_source_in, in_shell(asked.folder, simple.folder))
        return _writing_of(simple, parts, line, output, is_source)

    pieces = name_command(asked.subject).pieces
    writings = [judged(simple, parts, asked.subject) for simple, parts in pieces]
    is_writing = any(
        judged(one, tuple(parts_of(one)), " ".join(one.words)) is Writing.LIKELY
        for one in _others_in(asked.subject, [simple for simple, _ in pieces])
    )
    return [*writings, Writing.LIKELY] if is_writing else writings


def _others_in(line: str, simples: list[SimpleCommand]) -> Iterator[SimpleCommand]:
    """What stands in a function or an argument, and each further file that output goes to."""
    if not (found := survey(line)):
        return
    folder = simples[-1].folder if simples else ""
    for target in set(found.targets).difference(simple.writes for simple in simples):
        yield SimpleCommand([":"], folder, writes=target)
    if "(" in line or "`" in line:
        known = [simple.words for simple in simples]
        inner = (one for outer in found.commands for one in unwrapped(outer))
        yield from (replace(one, folder=folder) for one in inner if one.words not in known)


def _writing_of(
    simple: SimpleCommand, parts: tuple[Part, ...], line: str, output: str, is_source: IsSource
) -> Writing:
    """`line` is the whole command line, which holds the text of any heredoc."""
    name, *arguments = simple.words
    program = program_of(name)
    operands = [word for word in arguments if word and not word.startswith("-")]
    named = _named_files(program, arguments, parts)
    if sources := [path for path in (simple.writes, *named) if path and is_source(path)]:
        # A path in a variable is mostly that of a temporary folder.
        if all(path.startswith("$") for path in sources):
            return Writing.UNLIKELY
        is_data = all(kind_of(path) and not is_code(path) for path in sources)
        return Writing.MAYBE if is_data else Writing.LIKELY
    if named:
        return Writing.NONE
    if reach_of_program(simple, is_source, parts) <= Reach.CHECK or not is_source("."):
        return Writing.NONE
    if program == "git":
        return _of_git(arguments, line, output, is_source)
    if program in programs.INTERPRETERS and _is_inline(simple):
        is_shell = program.endswith("sh")
        return Writing.LIKELY if is_shell or _WRITES_IN_CODE.search(line) else Writing.NONE
    if any(part.verb is Verb.EDIT for part in parts):
        return Writing.LIKELY
    if any(part.verb is Verb.BRANCH for part in parts):
        return Writing.GIT
    if program in _ELSEWHERE:
        return Writing.NONE
    writers = [part for part in parts if _may_write(part, program, operands, output)]
    is_script = program in programs.INTERPRETERS or name.endswith((".sh", ".py"))
    is_unknown = any(part.verb is Verb.RUN for part in writers)
    if is_unknown and _SOUNDS_LIKE_WRITING.search(" ".join([program, *operands[:2]])):
        return Writing.LIKELY
    if any(p.verb is Verb.INSTALL or (is_unknown and (is_script or p.task)) for p in writers):
        return Writing.MAYBE
    return Writing.UNLIKELY if writers else Writing.NONE


def _named_files(program: str, arguments: list[str], parts: tuple[Part, ...]) -> list[str]:
    """The files that it writes, where its arguments are all of them."""
    operands = [word for word in arguments if word and not word.startswith("-")]
    if program == "sort":
        return [file for option, file in pairwise(arguments) if option in ("-o", "--output")]
    if program == "uniq" and len(operands) == 2 and not operands[0].isdigit():
        return operands[1:]
    if program in ("cp", "rsync", "scp"):
        return operands[-1:]
    if program in _ON_FILES:
        return operands[1:] if program == "chmod" else operands
    edited = [path for part in parts if part.verb is Verb.EDIT for path in part.arguments]
    return edited if len(edited) == len(operands) - 1 else []


def _is_inline(simple: SimpleCommand) -> bool:
    options = {"-c", "-e", "-p", "--eval", "-", "-r"}
    return simple.has_heredoc or not options.isdisjoint(simple.words[1:3])


def _may_write(part: Part, program: str, operands: list[str], output: str) -> bool:
    if part.only_asks:
        return not _SETS_UP.isdisjoint(part.arguments)
    usual = BY_COMMAND[part.tool].options if part.tool in BY_COMMAND else {}
    options = (usual.get(word, word) for word in part.arguments if word[:1] == "-")
    words = [*(part.task.rest if part.task else ()), *options]
    if part.verb is Verb.FORMAT or (part.verb in KINDS and _FIXES.search(" ".join(words))):
        only_lists = program.startswith("go") and "-l" in words and "-w" not in words
        return not (only_lists or _CHANGED_NOTHING.search(output))
    if part.verb is Verb.INSTALL:  # With a package's name, it changes the list of dependencies.
        return program in _ADDS_PACKAGES and len(operands) > 1 and "pip" not in operands
    if part.verb in KINDS or part.verb in _LEAVE_SOURCE:
        return part.tool == "pre-commit" and "files were modified" in output
    asked = [*operands[:2], *part.arguments[-1:], *(part.task.name.split(":") if part.task else ())]
    return _ONLY_LOOKS.isdisjoint(asked)


def _of_git(arguments: list[str], line: str, output: str, is_source: IsSource) -> Writing:
    action, rest = git_action(arguments)
    paths = rest[rest.index("--") + 1 :] if "--" in rest else []
    if action in ("restore", "rm", "mv") or (action == "checkout" and rest[-1:] == ["."]):
        paths = [word for word in rest if not word.startswith("-")]
    if "--cached" in rest or (paths and not any(map(is_source, paths))):
        return Writing.NONE
    if action in _EDITS_FILES or (action == "checkout" and paths):
        return Writing.LIKELY
    is_put_back = len(re.findall(r"git stash\b", line)) == 2 and "stash pop" in line
    if action == "stash" and (is_put_back or rest[:1] in (["drop"], ["clear"])):
        return Writing.NONE
    if action in ("pull", "merge", "rebase") and re.search(r"(?:Already|is) up.to.date\.", output):
        return Writing.NONE
    is_moving = action in ("submodule", "subtree", "bisect") and rest[:1] not in (["status"], [])
    return Writing.GIT if is_moving or action in _MOVES_THE_TREE else Writing.NONE
