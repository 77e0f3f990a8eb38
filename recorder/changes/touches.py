"""Which files a tool's result or a shell command has changed."""

import posixpath
from collections.abc import Callable, Iterator

from recorder.agents import is_scratch
from recorder.changes.edits import Edit, edit_of
from recorder.model.events import Result
from recorder.model.paths import from_root, in_shell
from recorder.model.sessions import Project
from recorder.model.steps import Effect, Status, Touch, Verb
from recorder.timeline.commands import Part, name_command
from recorder.timeline.shell import SimpleCommand

_REWRITES = frozenset({"reset", "restore", "stash", "apply", "revert", "am"})
_ANY_FILE = Touch("", Effect.UNKNOWN)


def touches_of(result: Result, project: Project, keep: Callable[[str, Edit], int]) -> list[Touch]:
    """`keep` stores a file's edit, and gives its digest."""
    touches = []
    for change in result.changes:
        if path := _placed(change.path, project):
            touches.append(Touch(path=path, effect=Effect.EDIT, edit=keep(path, edit_of(change))))
            if change.moved_to and (to := _placed(change.moved_to, project)):
                touches.append(Touch(path, Effect.MOVE, to=to))
    if (asked := result.invocation) and asked.verb is Verb.RUN and result.status is Status.DONE:
        for simple, parts in name_command(asked.subject).pieces:
            folder = in_shell(asked.folder, simple.folder)
            for touch in _of_command(simple, parts):
                names = (in_shell(folder, name) for name in (touch.path, touch.to) if name)
                places = [_placed(name, project) for name in names]
                if any(sign in name for name in places for sign in "$*?{`"):
                    if not places[0].startswith(("/", "$")):
                        touches.append(_ANY_FILE)
                elif places[1:] and not places[1]:  # It went to a scratch folder.
                    if places[0]:
                        touches.append(Touch(places[0], Effect.REMOVE_ANY))
                elif all(places):
                    path, to = [*places, "", ""][:2]
                    touches.append(Touch(path, touch.effect, to=to))
    return touches


def _placed(path: str, project: Project) -> str:
    """Empty for a scratch file."""
    place = from_root(path, project) or path
    if place == "." or is_scratch(place):
        return ""
    # No patch may have a path in .git, so it counts as outside.
    return f"{project.root}/{place}" if place.startswith(".git/") else place


def _of_command(simple: SimpleCommand, parts: tuple[Part, ...]) -> Iterator[Touch]:
    program, *words = simple.words
    if is_git := program == "git" and bool(words):
        program, *words = words
    flags = "".join(word for word in words if word.startswith("-"))
    names = [word for word in words if word and not word.startswith("-")]
    if program == "rm" and "--cached" not in words:
        is_sure = set(flags).isdisjoint("rR" if is_git else "rRf")
        yield from (Touch(name, Effect.REMOVE if is_sure else Effect.REMOVE_ANY) for name in names)
    elif program in ("mv", "cp") and names[1:]:
        *sources, target = names
        for source in sources:
            name = posixpath.basename(source.rstrip("/"))
            is_folder = sources[1:] or target.endswith(("/", ".")) or _is_bare(target, name)
            to = posixpath.join(target, name) if is_folder else target
            if program == "mv":
                yield Touch(source, Effect.MOVE, to=to)
            else:
                yield _ANY_FILE if {*"rRa"} & {*flags} else Touch(to, Effect.UNKNOWN)
    elif is_git and (program in _REWRITES or (program == "checkout" and {"--", "."} & {*words})):
        is_harmless = (program == "reset" and "--hard" not in words) or "--staged" in words
        if not (is_harmless or {"list", "show", "--check"} & {*words}):
            yield _ANY_FILE
    elif any(part.verb is Verb.FORMAT or "--fix" in part.arguments for part in parts):
        yield _ANY_FILE


def _is_bare(target: str, source: str) -> bool:
    """A file with a suffix that goes to a name without one goes into a folder."""
    return "." in source and "." not in posixpath.basename(target)
