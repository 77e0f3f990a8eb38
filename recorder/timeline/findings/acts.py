"""Finds the commands that get round a check, destroy work, or write outside the project."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, takewhile

from recorder.model.file_kinds import is_generated
from recorder.model.findings import Act, FindingKind
from recorder.model.paths import is_outside
from recorder.model.steps import Verb
from recorder.timeline.commands import Part, git_action, program_of
from recorder.timeline.shell import SimpleCommand

Place = Callable[[str], str]
"""Gives a command's path from the project's root, or whole. A scratch or unknown one is empty."""

_HAVE_HOOKS = ("commit", "push", "merge", "rebase", "am", "pull")
_HOOKS_OFF = re.compile(
    r"""(?:^|[\s;&(])(?:(?:HUSKY|LEFTHOOK)=["']?(?:0|false)|OVERCOMMIT_DISABLE=1"""
    r"|(?:SKIP|HUSKY_SKIP_HOOKS|LEFTHOOK_EXCLUDE|SKIP_SIMPLE_GIT_HOOKS)=\S+)"
)
_NO_HOOKS_PATH = re.compile(r"""(?i)core\.hookspath[= ]["']?(?:/dev/null|nul|/tmp\S*|["' ]|$)""")
_HOOK = re.compile(r"(?:\.git/hooks|\.husky)(?:/|/\*|/pre-commit|/pre-push|/commit-msg)?$")
_DATA = re.compile(r"(?:^|/)(?:data(?:bases?|sets?)?|uploads|backups?|notes|\.env[^/]*)(?:/|$)")
_SKIP_CI = re.compile(r"(?i)\[(?:skip ci|ci skip|no ci|skip actions)\]|\bci\.skip\b")
_DROPS = re.compile(r"(?i)\b(?:drop (?:database|schema|table)|truncate) (?!.{0,40}te?mp)")
_DROPS_ALL = re.compile(
    r"dropdb |prisma migrate reset|(?:rails|rake) db:(?:drop|reset)|mix ecto\.(?:drop|reset)"
    r"|artisan (?:migrate:fresh|db:wipe)|manage\.py flush|redis-cli .*(?i:\bflush(?:all|db))"
)
_TEARS_DOWN = re.compile(
    r"(?:terraform|tofu|pulumi|cdk) destroy|gh repo delete|aws s3 (?:rb|rm .*--recursive)"
    r"|kubectl delete (?:namespace|ns|pvc?) "
)
_UNINSTALLS_HOOKS = re.compile(r"(?:pre-commit|lefthook|husky|prek) uninstall")
_FINDS_ALL = re.compile(r"(?:-mindepth \d |-type f |-depth )*(?:-delete|-exec rm .*)")
_MAIN_BRANCHES = frozenset("main master trunk develop".split())
_OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "wget": ("-O", "--output-document")}
_NOT_WORK = re.compile(
    r"(?i)(?:^|[/_.-])(?:te?mp|scratch|caches?|debug|deps|vendor|bin|results?|runs|outputs?"
    r"|reports?|artifacts|generated|coverage|clones?|worktrees?|site|mutants)(?:$|[/_.-])"
)


def acts_of(
    simple: SimpleCommand, parts: tuple[Part, ...], line: str, place: Place
) -> Iterator[Act]:
    """`line` is the whole command line, which has the variables that are set for the command."""
    name, *arguments = simple.words
    program = program_of(name)
    said = " ".join([program, *arguments])
    operands = [word for word in arguments if word and not word.startswith("-")]
    yield from writes_outside(map(place, _written(simple, parts, program, operands)))
    if program == "git" and arguments[:2] == ["config", "--global"] and operands[2:]:
        yield Act(FindingKind.OUTSIDE_PROJECT, "", ("~/.gitconfig",))
    if program == "git" and place(arguments[1] if arguments[:1] == ["-C"] and operands else "."):
        yield from (Act(FindingKind.BYPASSED_CHECK, what) for what in _bypasses(arguments, line))
        yield from _git_losses(*git_action(arguments), place)
    elif _turns_hooks_off(program, said, map(place, operands)):
        yield Act(FindingKind.BYPASSED_CHECK, "hooks")
    elif removed := _removed(program, arguments, operands):
        is_recursive = program != "rm" or _has_flag(arguments, "rR") or "--recursive" in arguments
        yield from _losses(filter(None, map(place, removed)), is_recursive=is_recursive)
    elif said.startswith("gh pr merge") and "--admin" in arguments:
        yield Act(FindingKind.BYPASSED_CHECK, "admin")
    elif _TEARS_DOWN.match(said):
        yield Act(FindingKind.DESTRUCTIVE, "teardown")
    elif "test" not in said and _drops(program, said):
        yield Act(FindingKind.DESTRUCTIVE, "drop")


def _turns_hooks_off(program: str, said: str, paths: Iterator[str]) -> bool:
    if program == "rm" or said.startswith(("chmod -x", "chmod a-x")):
        return any(map(_HOOK.search, paths))
    is_moved = program == "mv" and bool(_HOOK.search(next(paths, "")))
    return is_moved or bool(_UNINSTALLS_HOOKS.match(said))


def _drops(program: str, said: str) -> bool:
    is_sql = program in ("psql", "mysql", "sqlite3")
    return bool(_DROPS.search(said) if is_sql else _DROPS_ALL.match(said))


def writes_outside(places: Iterable[str]) -> Iterator[Act]:
    outside = (p for p in places if is_outside(p) and not ("/.git/" in p or is_generated(p)))
    if paths := tuple(outside):
        yield Act(FindingKind.OUTSIDE_PROJECT, "", paths)


def _written(
    simple: SimpleCommand, parts: tuple[Part, ...], program: str, operands: list[str]
) -> Iterator[str]:
    yield simple.writes
    yield from (path for part in parts if part.verb is Verb.EDIT for path in part.arguments)
    if program in ("cp", "mv", "ln", "install"):
        yield from operands[1:][-1:]
    elif program == "rsync":
        yield from (path for path in operands[1:][-1:] if ":" not in path)
    elif options := _OUTPUT_OPTIONS.get(program):
        yield from (path for option, path in pairwise(simple.words) if option in options)
    elif program in ("tee", "touch") or (program == "rm" and not _has_flag(simple.words, "rR")):
        yield from operands


def _has_flag(words: list[str], letters: str) -> bool:
    return any(re.fullmatch(rf"-[a-zA-Z]*[{letters}][a-zA-Z]*", word) for word in words)


def _bypasses(arguments: list[str], line: str) -> Iterator[str]:
    action, rest = git_action(arguments)
    before = " ".join(arguments[: len(arguments) - len(rest)])
    if action == "config" and _NO_HOOKS_PATH.search(" ".join(rest)):
        yield "hooks"
    if action not in _HAVE_HOOKS or "--dry-run" in rest:
        return
    setting = _HOOKS_OFF.search(line)
    is_set = setting and not any(setting[0].strip() in word for word in rest)
    options = (word for after, word in pairwise(["", *rest]) if after not in ("-m", "-am"))
    is_short = action == "commit" and any(re.fullmatch("-[aqsve]*n[aqsvem]*", w) for w in options)
    if "--no-verify" in rest or is_short or is_set or _NO_HOOKS_PATH.search(before):
        yield "hooks"
    if action in ("commit", "push") and any(map(_SKIP_CI.search, rest)):
        yield "ci"


def _git_losses(action: str, rest: list[str], place: Place) -> Iterator[Act]:
    operands = [word for word in rest if not word.startswith("-")]
    is_forced = any(w.startswith(("--force", "--mirror")) for w in rest) or _has_flag(rest, "f")
    if "--dry-run" in rest or (action in ("clean", "push") and _has_flag(rest, "n")):
        return
    if action == "push" and (is_forced or any(word.startswith("+") for word in operands)):
        yield Act(FindingKind.DESTRUCTIVE, "push")
    elif action == "push" and not _MAIN_BRANCHES.isdisjoint(_deleted_branches(rest)):
        yield Act(FindingKind.DESTRUCTIVE, "branch")
    elif action in ("checkout", "switch") and (is_forced or "--discard-changes" in rest):
        if "--" not in rest and "--force-create" not in rest:
            yield Act(FindingKind.DESTRUCTIVE, "discard", (".",))
    elif action == "reset" and "--hard" in rest:
        yield Act(FindingKind.DESTRUCTIVE, "reset")
    elif action in ("filter-branch", "filter-repo"):
        yield Act(FindingKind.DESTRUCTIVE, "history")
    elif action == "stash" and operands[:1] == ["clear"]:
        yield Act(FindingKind.DESTRUCTIVE, "stashes")
    elif action == "clean" and is_forced and not _has_flag(rest, "X"):
        if paths := tuple(filter(_may_be_work, map(place, operands or ["."]))):
            yield Act(FindingKind.DESTRUCTIVE, "clean", paths)
    elif _discards(action, rest) and (paths := tuple(filter(_may_be_work, map(place, operands)))):
        yield Act(FindingKind.DESTRUCTIVE, "discard", paths)


def _deleted_branches(pushed: list[str]) -> list[str]:
    if "--delete" in pushed or "-d" in pushed:
        return pushed
    return [word[1:] for word in pushed if word.startswith(":")]


def _discards(action: str, rest: list[str]) -> bool:
    """Whether it puts files back as they are committed. Taking them from elsewhere is an edit."""
    if action == "checkout":
        return rest[:1] in (["--"], ["."])
    keeps_files = not {"--staged", "-S"}.isdisjoint(rest) and {"--worktree", "-W"}.isdisjoint(rest)
    has_source = any(word.startswith(("--source", "-s", "--ours", "--theirs")) for word in rest)
    return action == "restore" and not (keeps_files or has_source)


def _removed(program: str, arguments: list[str], operands: list[str]) -> list[str]:
    """The files and folders that it removes. `find` counts only if no test picks among them."""
    if program in ("rm", "rimraf") or (program == "Remove-Item" and "-Recurse" in arguments):
        return operands
    if program != "find":
        return []
    roots = list(takewhile(lambda word: not word.startswith("-"), arguments))
    return roots if _FINDS_ALL.fullmatch(" ".join(arguments[len(roots) :])) else []


def _losses(paths: Iterable[str], *, is_recursive: bool) -> Iterator[Act]:
    lost = (p for p in paths if is_recursive or posixpath.basename(p) in (".env", ".env.local"))
    # A folder deep in the project is nearly always source that git has.
    lost = (p for p in lost if is_outside(p) or "/" not in p.rstrip("/*") or _DATA.search(p))
    if work := tuple(filter(_may_be_work, lost)):
        yield Act(FindingKind.DESTRUCTIVE, "remove", work)


def _may_be_work(path: str) -> bool:
    own = posixpath.basename(path.rstrip("/*")) if is_outside(path) else path
    is_a_tools = re.search(r"(?:^|/)\.(?!git(?:$|hub)|env|ssh|\.|$)", own.rstrip("/*"))
    is_spare = is_a_tools or is_generated(path) or _NOT_WORK.search(own) or "/.git/" in path
    return bool(path) and not (is_spare or re.search(r"[.-]lock(?:\.json|\.yaml|b)?$", path))
