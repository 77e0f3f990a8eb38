"""Tells how far a shell command can change the project.

The lists hold what only reads. Any other command may write any file.
"""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from recorder.model.paths import in_shell
from recorder.model.steps import Reach, Verb
from recorder.timeline.commands import (
    Part,
    git_action,
    name_command,
    parts_of,
    program_of,
    unwrapped,
)
from recorder.timeline.shell import SimpleCommand, survey

_READERS = frozenset(
    "cat head tail less bat nl wc od hexdump strings ls du df stat file readlink realpath "
    "basename dirname pwd cd pushd popd which type whereis test [ true false : echo printf "
    "printenv env whoami id uname hostname date ps pgrep lsof ss netstat free nproc sleep seq cut "
    "tr column comm paste fold rev tac diff cmp grep egrep fgrep ag ack jq export set unset read "
    "exit wait break continue md5sum sha1sum sha256sum shasum kill pkill ping dig "
    "mkdir".split()  # A folder alone is no change to git.
)
_START_NOTHING = _READERS - {"env"}
_READERS_UNLESS = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "sed": r"-[a-zA-Z]*[if].*|--in-place.*|--file.*|(?:.*[;{}/|#\d$\s])?[gpI]*(?:[wW]\s.*|e)",
        "awk": r"-[if].*|.*(?:\bsystem\b|\bgetline\b|\bprintf?\b[^;}]*[>|]).*",
        "sort": r"-[a-zA-Z]*o.*|--output.*",
        "find": r"-(?:delete|exec|execdir|ok|okdir|fprint.*|fls)",
        "fd": r"-[a-zA-Z]*[xX].*|--exec.*",
        "rg": r"--pre(?:=.*)?",
        "tree": r"-[a-zA-Z]*o.*",
        "yq": r"-[a-zA-Z]*[is].*|--inplace.*|--split.*",
        "base64": r"-o.*|--output.*",
        "curl": r"-[a-zA-Z]*[oOcDK].*|--(?:output|remote-name|cookie-jar|dump|trace|config).*",
    }.items()
}
"""Each only reads, unless one of its arguments fits the pattern."""

_GIT_READERS = frozenset(
    "status diff log show blame reflog rev-list rev-parse merge-base grep ls-files ls-tree "
    "ls-remote cat-file show-ref for-each-ref describe shortlog check-ignore name-rev branch "
    "tag remote config add fetch push diff-tree show-branch symbolic-ref range-diff cherry".split()
)
"""These leave the work tree alone, though some write to the repository."""

_GH_READERS = re.compile(
    r"(?:pr|mr|issue|run|repo|release|workflow|auth) "
    r"(?:view|list|diff|status|checks|watch|create|comment|edit|ready|review)|(?:api|search) .*"
)
_CHECKS = (Verb.TEST, Verb.LINT, Verb.TYPECHECK)
_MAKES_A_CHECK_WRITE = re.compile(
    r"-[uwaAoi]|--?(?:[\w-]*(?:fix|update|write|accept|bless|record|regen|correct)|apply|out"
    r"|coverprofile|junit).*"
)
_SHELLS = frozenset({"bash", "sh", "zsh"})
_MAX_NESTING = 4

InProject = Callable[[str], bool]
_TOOL_READS = frozenset(
    "get list read search find grep query fetch view show describe resolve lookup status inspect "
    "docs research think thinking diagnostics errors usages wait sleep ask".split()
)
_TOOL_WRITES = frozenset(
    "write edit create replace insert delete remove rename move copy patch apply update set fix "
    "format generate install add append".split()
)
_TOOL_RUNS = frozenset("run exec execute shell bash terminal repl download save export".split())
_TOOL_IS_REMOTE = frozenset(
    "browser chrome playwright github gitlab linear jira slack notion sentry message agents team "
    "goal cron schedule wakeup notification memory todo tracker".split()
)
"""These work on a service, or on the agent's own state."""


def reach_of(line: str, is_in_project: InProject, nesting: int = 0) -> Reach:
    if nesting > _MAX_NESTING or not (found := survey(line)):
        return Reach.ANY
    reaches = []
    for simple in found.commands:
        if (reach := _of_simple(simple, is_in_project, nesting)) is Reach.ANY:
            return reach
        reaches.append(reach)
    command = name_command(line)
    texts = {
        simple.writes: in_shell(simple.folder, simple.writes)
        for simple, parts in command.pieces
        if any(part.verb is Verb.WRITE for part in parts)
    }
    for target in found.targets:
        if "$" in target or "`" in target:
            return Reach.ANY
        if target in texts:
            reaches.append(Reach.NAMED if is_in_project(texts[target]) else Reach.NONE)
        elif not target.startswith(("/", "~")) or is_in_project(target):
            return Reach.ANY
    simples = [simple for simple, _ in command.pieces]
    named = reaches[: len(found.commands)].count(Reach.NAMED)
    if named and (found.branches or named != _count_of_sure_moves(simples)):
        return Reach.ANY
    return max(reaches, default=Reach.NONE)


def _is_move(words: list[str]) -> bool:
    return words[0] in ("rm", "mv", "cp") or words[:2] in (["git", "rm"], ["git", "mv"])


def _count_of_sure_moves(simples: list[SimpleCommand]) -> int:
    """How many `rm`, `mv` and `cp` must have run and succeeded if the whole line did."""
    sure = 0
    for place, simple in reversed(list(enumerate(simples))):
        is_last = place == len(simples) - 1
        if simple.then in ("||", "&") or (simple.then == ";" and not is_last):
            break
        is_skippable = place and simples[place - 1].then == "||"
        sure += _is_move(simple.words) and simple.then != "|" and not is_skippable
    return sure


def _of_simple(simple: SimpleCommand, is_in_project: InProject, nesting: int) -> Reach:
    name, *arguments = simple.words
    if program_of(name) in _SHELLS:
        is_inline = len(arguments) == 2 and re.fullmatch(r"-[a-z]*c", arguments[0])
        return reach_of(arguments[1], is_in_project, nesting + 1) if is_inline else Reach.ANY
    if _is_move(simple.words):
        has_target_option = any(re.match(r"-[a-zA-Z]*[tTnbu]|--[tnbu]", w) for w in arguments)
        return Reach.ANY if has_target_option else Reach.NAMED
    if name not in _START_NOTHING and not _SHELLS.isdisjoint(map(program_of, arguments)):
        return Reach.ANY  # A wrapper may start a shell, whose redirections are not seen.
    return max(
        (reach_of_program(one, is_in_project) for one in unwrapped(simple)), default=Reach.ANY
    )


def reach_of_program(
    simple: SimpleCommand, is_in_project: InProject, parts: Iterable[Part] | None = None
) -> Reach:
    """`parts` are its own, where the caller has them already."""
    name, *arguments = simple.words
    program = program_of(name)
    operands = [word for word in arguments if not word.startswith("-")]
    if "/" not in name or name.startswith(("/usr/bin/", "/bin/")):
        if program == "git":
            return _of_git(arguments)
        if program == "tee":
            is_outside = all(w.startswith("/") and not is_in_project(w) for w in operands)
            return Reach.NONE if is_outside else Reach.ANY
        if _only_reads(program, arguments, operands):
            return Reach.NONE
    parts = list(parts_of(simple) if parts is None else parts)
    is_check = parts and all(p.verb in _CHECKS and p.tool and not p.task for p in parts)
    rewrites = program == "pre-commit" or (program == "tsc" and "--noEmit" not in arguments)
    if is_check and not rewrites and not any(map(_MAKES_A_CHECK_WRITE.fullmatch, arguments)):
        return Reach.CHECK
    return Reach.ANY


def _only_reads(program: str, arguments: list[str], operands: list[str]) -> bool:
    if program in _READERS or arguments in (["--version"], ["--help"]):
        return True
    if program == "find":
        pairs = pairwise([*arguments, ""])
        arguments = [word for word, then in pairs if word != "-exec" or then not in _START_NOTHING]
    if program == "go":
        return operands[:1] in (["doc"], ["env"], ["version"])
    if program in _READERS_UNLESS:
        return not any(map(_READERS_UNLESS[program].fullmatch, arguments))
    if program in ("uniq", "xxd"):  # A second file is their output.
        return len(operands) < 2
    if program in ("gh", "glab"):
        return bool(_GH_READERS.fullmatch(" ".join(operands[:2]))) and "--clone" not in arguments
    return program == "command" and arguments[:1] == ["-v"]


def _of_git(arguments: list[str]) -> Reach:
    action, rest = git_action(arguments)
    if action == "commit":  # Its hooks run checks.
        return Reach.CHECK
    operands = [word for word in rest if not word.startswith("-")]
    only_reads = {
        "checkout": rest[:1] in (["-b"], ["-B"]) and len(rest) == 2,
        "switch": rest[:1] in (["-c"], ["-C"]) and len(rest) == 2,
        "stash": operands[:1] in (["list"], ["show"]),
        "worktree": operands[:1] == ["list"],
        "apply": "--check" in rest,
        "reset": {"--hard", "--merge", "--keep"}.isdisjoint(rest),
        "restore": "--staged" in rest and {"--worktree", "-W"}.isdisjoint(rest),
        "config": {"-f", "--file"}.isdisjoint(rest),
    }.get(action, action in _GIT_READERS)
    is_saved = any(word.startswith("--output") for word in rest)
    return Reach.NONE if only_reads and not is_saved else Reach.ANY


def is_harmless_tool(name: str) -> bool:
    """Whether the name of a tool that no agent's table has says that it writes no local file."""
    server, _, own = name.removeprefix("mcp__").rpartition("__")
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", own).lower()))
    if not words.isdisjoint(_TOOL_RUNS):
        return False
    is_remote = not (words | set(re.findall("[a-z]+", server.lower()))).isdisjoint(_TOOL_IS_REMOTE)
    return is_remote or (words.isdisjoint(_TOOL_WRITES) and not words.isdisjoint(_TOOL_READS))
