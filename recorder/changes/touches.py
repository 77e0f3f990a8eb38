"""Which files a tool's result or a shell command has changed."""

import posixpath
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from recorder.agents import placed
from recorder.changes.edit_content import content_of
from recorder.changes.edits import Edit, edit_of, signed_lines, size_of
from recorder.model.events import FileChange, Observed, Result
from recorder.model.paths import from_root, in_shell, is_outside
from recorder.model.reasons import Reason
from recorder.model.sessions import Project
from recorder.model.steps import Effect, Lines, Status, Touch, Verb
from recorder.timeline.commands import name_command
from recorder.timeline.shell import SimpleCommand

_ANY_FILE = Touch("", Effect.UNKNOWN, reason=Reason.COMMAND)
_HOOK_REWROTE = ("files were modified by this hook", "Applying modifications from tasks")
"""What pre-commit and lint-staged print."""
_MAX_NAMED = 200

Keep = Callable[[str, Edit], int]
"""Stores a file's edit, and gives its digest."""


def touches_of(result: Result, project: Project, keep: Keep) -> list[Touch]:
    touches = []
    for change in result.changes:
        if (path := placed(change.path, project)) not in ("", "."):
            touches.append(_edit_touch(path, edit_of(change), change, keep))
            if change.moved_to and (to := placed(change.moved_to, project)):
                touches.append(Touch(path, Effect.MOVE, to=to))
    if result.compared or not ((asked := result.invocation) and asked.verb is Verb.RUN):
        return touches
    command = name_command(asked.subject)
    if command.action.does(Verb.COMMIT) and any(words in result.body for words in _HOOK_REWROTE):
        touches.append(_ANY_FILE)
    simples = [simple for simple, _ in command.pieces]
    if any(s.then == "&" for s in simples) and not any(s.words == ["wait"] for s in simples):
        touches.append(Touch("", Effect.UNKNOWN, reason=Reason.BACKGROUND))
    folders = {in_shell(asked.folder, simple.folder) for simple in simples}
    below = filter(None, (from_root(folder, project) for folder in sorted(folders) if folder))
    touches += [Touch("", Effect.UNKNOWN, to=folder) for folder in below if folder != "."]
    for simple in simples if result.status is Status.DONE else ():
        folder = in_shell(asked.folder, simple.folder)
        for touch in _of_command(simple):
            names = (in_shell(folder, name) for name in (touch.path, touch.to) if name)
            places = [placed(name, project) for name in names]
            path, to = [*places, "", ""][:2]
            if any(sign in name for name in places for sign in "$*?[{`") or "." in places:
                if not all(place.startswith("/") or not place for place in places):
                    touches.append(_ANY_FILE)
            elif places[1:] and not to:  # It went to a scratch folder.
                if path:
                    touches.append(Touch(path, Effect.REMOVE_ANY, reason=Reason.COMMAND))
            elif to and not path:
                touches += [] if is_outside(to) else [_ANY_FILE]
            elif all(places):
                reason = None if is_outside(path) else touch.reason
                touches.append(Touch(path, touch.effect, to=to, reason=reason))
    return touches


def _edit_touch(path: str, edit: Edit, change: FileChange, keep: Keep) -> Touch:
    return Touch(
        path=path,
        effect=Effect.EDIT,
        edit=keep(path, edit),
        reason=change.reason,
        source=change.source,
        content=content_of(path, edit),
    )


def _of_command(simple: SimpleCommand) -> Iterator[Touch]:
    """Any other command that writes is marked by its reach."""
    program, *words = simple.words
    if is_git := program == "git" and bool(words):
        program, *words = words
    flags = "".join(word for word in words if word.startswith("-"))
    names = [word for word in words if word and not word.startswith("-")]
    if program == "rm" and "--cached" not in words:
        if set(flags).isdisjoint("rR" if is_git else "rRf"):
            yield from (Touch(name, Effect.REMOVE) for name in names)
        else:
            yield from (Touch(name, Effect.REMOVE_ANY, reason=Reason.COMMAND) for name in names)
    elif program in ("mv", "cp") and names[1:]:
        *sources, target = names
        for source in sources:
            name = posixpath.basename(source.rstrip("/"))
            is_folder = sources[1:] or target.endswith(("/", ".")) or _is_bare(target, name)
            to = posixpath.join(target, name) if is_folder else target
            if program == "mv":
                yield Touch(source, Effect.MOVE, to=to)
            elif {*"rRa"} & {*flags}:
                yield _ANY_FILE
            else:
                yield Touch(to, Effect.UNKNOWN, reason=Reason.COMMAND)


def _is_bare(target: str, source: str) -> bool:
    """A file with a suffix that goes to a name without one goes into a folder."""
    return "." in source and "." not in posixpath.basename(target)


def with_touches(observed: Observed, project: Project, keep: Keep) -> tuple[Observed, str]:
    """Takes the files' texts out of it. Also gives the changed lines, to show and to search."""
    touches, gap, shown, sizes = [], observed.gap, [], []
    sources = {change.source for change in observed.changes}
    for change in observed.changes:
        if is_outside(change.path):
            gap = gap or Reason.NAME
            continue
        edit = replace(edit_of(change), is_move=bool(change.source) or change.path in sources)
        touches.append(_edit_touch(change.path, edit, change, keep))
        shown.append(f"@@ {change.kind} {change.path} @@\n")
        for splice in () if edit.is_move else edit.splices or ():
            lines = signed_lines(splice)
            sizes.append(size_of(lines))
            shown += [f"@@ line {(splice.start or 0) + 1} @@\n", *lines]
    short = replace(
        observed,
        changes=(),
        gap=gap,
        unwatched=tuple(placed(path, project) for path in observed.unwatched),
        touches=tuple(touches),
        lines=Lines.total(sizes) if sizes else None,
        paths=named_in(touches, project),
    )
    return short, "".join(shown).removesuffix("\n")


def named_in(touches: Iterable[Touch], project: Project) -> tuple[str, ...]:
    """The changed files that a report may name."""
    paths = (touch.path for touch in touches if touch.path and not is_outside(touch.path))
    return () if project.is_home else tuple(dict.fromkeys(paths))[:_MAX_NAMED]
