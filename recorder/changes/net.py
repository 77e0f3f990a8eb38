"""What is different about one file after all its edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Literal

import msgspec

from recorder.changes.edits import Edit, Splice, lines_in, splice_between, text_after
from recorder.changes.weave import THERE, Hunk, Weave
from recorder.model.reasons import Reason
from recorder.model.steps import Lines
from recorder.system.line_diff import merged
from recorder.timeline.file_history import REMOVED, UNKNOWN, FileHistory

PLAIN_FILE, EXECUTABLE, SYMLINK = 0o100644, 0o100755, 0o120000
"""Git's modes."""

_SEARCHED_WEAVES = 50
_MARKS = {UNKNOWN: Edit("update", None), REMOVED: Edit("delete", None)}


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    kind: Literal["added", "modified", "deleted", "renamed"]
    hunks: list[Hunk]
    """Each line's `by` is the place of its edit in the file's history."""
    is_unsure: bool
    """Some change to it is not on record."""
    is_inexact: bool
    """The place or the white space of some lines is not."""
    doubts: tuple[tuple[Reason | None, int], ...] = ()
    """Why it is partial, with the place of the edit. Without a reason, its step knows one."""
    modes: tuple[int, int] = (PLAIN_FILE, PLAIN_FILE)
    texts: tuple[str, str] | None = None
    """The whole file before and after, if snapshots show it."""

    @property
    def partial(self) -> bool:
        return self.is_unsure or self.is_inexact

    @property
    def has_content(self) -> bool:
        return bool(self.hunks) or not self.is_unsure

    @property
    def lines(self) -> Lines:
        signs = [line.sign for hunk in self.hunks for line in hunk.lines]
        return Lines(signs.count("+"), signs.count("-"))


def diff_of(path: str, history: FileHistory, load: Callable[[int], Edit]) -> FileDiff | None:
    """None if it ends as it began."""
    return diff_in(path, history, replay_edits(history.edits, load))


def replay_edits(
    digests: list[int], load: Callable[[int], Edit], start: "FileState | None" = None
) -> "FileState":
    """It goes on from `start`, if that has the first of these edits and none was taken back."""

    def edits_from(place: int) -> list[Edit]:
        return [_MARKS.get(digest) or load(digest) for digest in digests[place:]]

    if start and (done := len(start.digests)) and digests[:done] == start.digests:
        edits = edits_from(done - 1)
        if not any(starmap(_is_break, pairwise(edits))):
            for number, edit in enumerate(edits[1:], done):
                start.add(edit, number)
            start.digests = digests
            return start
    file, edits = FileState(digests), edits_from(0)
    for number in _standing(edits):
        file.add(edits[number], number)
    return file


def diff_in(path: str, history: FileHistory, file: "FileState") -> FileDiff | None:
    hunks = [hunk for weave in file.weaves for hunk in weave.hunks()]
    is_renamed = history.first_path != path
    if not file.exists and not file.existed:
        return None
    modes = file.modes or (PLAIN_FILE, PLAIN_FILE)
    is_same = not (hunks or file.is_unsure or is_renamed) and modes[0] == modes[1]
    if file.existed and file.exists and is_same:
        return None
    kind: Literal["added", "modified", "deleted", "renamed"] = "modified"
    if not (file.existed and file.exists):
        kind = "added" if file.exists else "deleted"
    elif is_renamed:
        kind = "renamed"
    main = file.weaves[0]
    has_texts = file.modes and main.is_whole and not (file.is_unsure or file.is_inexact)
    old_path = history.first_path if file.existed else path
    return FileDiff(
        path=path if file.exists else old_path,
        old_path=old_path,
        kind=kind,
        hunks=hunks,
        is_unsure=file.is_unsure,
        is_inexact=file.is_inexact,
        doubts=tuple(file.doubts),
        modes=modes,
        texts=(main.first_text, main.text) if has_texts else None,
    )


def _standing(edits: Sequence[Edit]) -> list[int]:
    """Drops the edits that something else took back, which the text before a later one shows."""
    kept: list[int] = []
    for number, edit in enumerate(edits):
        if kept and _is_break(edits[kept[-1]], edit):
            back = (place for place, at in enumerate(kept) if _begins_as(edits[at], edit))
            del kept[next(back, len(kept)) :]
        kept.append(number)
    return kept


def _is_break(last: Edit, edit: Edit) -> bool:
    return edit.kind == "update" and edit.before not in (None, last.after)


def _begins_as(one: Edit, other: Edit) -> bool:
    modes = {edit.modes and edit.modes[0] for edit in (one, other)}
    return one.kind == "update" and one.before == other.before and len(modes) == 1


def _without_others(left: str, found: str, after: str) -> str | None:
    """Makes the change from `found` to `after` in the text that the session had `left`.

    Returns None unless putting the others' change back gives `after` again.
    """
    ours, base, theirs = lines_in(left), lines_in(found), lines_in(after)
    own = merged(base, ours, theirs, may_agree=False)
    return "".join(own) if own is not None and merged(ours, base, own) == theirs else None


class FileState(msgspec.Struct, array_like=True):
    """A file as the edits with these digests leave it."""

    digests: list[int]
    weaves: list[Weave] = msgspec.field(default_factory=lambda: [Weave()])
    """The first has the line numbers. Others hold changes whose place is not known."""
    existed: bool = True
    exists: bool = True
    is_unsure: bool = False
    is_inexact: bool = False
    doubts: list[tuple[Reason | None, int]] = []
    modes: tuple[int, int] | None = None
    _is_untouched: bool = True
    _after: int | None = None

    def add(self, edit: Edit, number: int) -> None:
        was_unsure, was_inexact = self.is_unsure, self.is_inexact
        if edit.modes and edit.splices is not None:
            self._add_observed(edit, number)
        else:
            self._add_recorded(edit, number)
        if edit.modes:
            self._note_modes(*edit.modes)
        self.exists, self._after, self._is_untouched = edit.kind != "delete", edit.after, False
        self.is_unsure |= bool(edit.reason)
        if edit.reason or (edit.splices is None and self.is_unsure and not was_unsure):
            self.doubts.append((edit.reason, number))
        elif self.is_unsure and not was_unsure:
            is_blind = edit.kind == "write"
            self.doubts.append((Reason.NOT_RECORDED if is_blind else Reason.SOMEONE_ELSE, number))
        elif self.is_inexact and not was_inexact:
            self.doubts.append((Reason.NO_POSITION, number))

    def _note_modes(self, old: int, new: int) -> None:
        """A mode that someone else set in between is not the session's."""
        first, last = self.modes or (old or new, old or new)
        self.modes = first, new if new and new != old else last

    def _add_observed(self, edit: Edit, number: int) -> None:
        """Adds an edit that has the whole text. What others changed in between is left out."""
        main, before, after = self.weaves[0], edit.text_before or "", text_after(edit)
        if self._is_untouched:
            self.existed = self.exists = edit.kind != "add"
        main.fill(before)
        is_as_left = self.exists == (edit.kind != "add") and main.is_whole
        if is_as_left and main.text != before:
            own = _without_others(main.text, before, after) if edit.kind == "update" else None
            is_as_left, after = own is not None, after if own is None else own
        if not is_as_left:
            self.is_unsure = True
            main.rebase(before, THERE if self.existed else number)
        self._become(after, number)

    def _add_recorded(self, edit: Edit, number: int) -> None:
        if self._is_untouched and edit.kind in ("add", "write"):
            self.weaves, self.existed = [Weave(is_whole=True)], False
            self.is_unsure = edit.kind == "write"
        elif edit.text_before is not None and edit.before != self._after and self.exists:
            self._follow(edit, number)
        elif None not in (edit.before, self._after) and edit.before != self._after:
            self.is_unsure |= self.exists
        main = self.weaves[0]
        self.is_inexact |= not edit.is_exact
        if edit.kind == "delete" and (main.is_whole or edit.splices is None):
            self._become("", number)
        elif edit.splices is None:
            self.is_unsure = True
        elif edit.kind in ("add", "write"):
            self._become("".join(splice.new for splice in edit.splices), number)
        elif not (edit.swap and self._swap(*edit.swap, number)):
            for splice in edit.splices:
                self._splice(splice, number, is_pieces=bool(edit.swap))
            self.weaves[0].is_whole |= edit.kind == "delete"

    def _follow(self, edit: Edit, number: int) -> None:
        """The edit tells how the whole file stood, which is not how the last one left it."""
        main = self.weaves[0]
        if self._is_untouched or (main.is_whole and main.text == edit.text_before):
            return
        self.is_unsure = True
        main.rebase(edit.text_before or "", THERE if self.existed else number)

    def _become(self, text: str, number: int) -> None:
        main = self.weaves[0]
        if not main.is_whole:  # What it held is not known, so neither is what went.
            main, self.is_unsure = Weave(is_whole=True), True
        self.weaves = [main]
        splice = splice_between(main.text, text)
        main.apply(splice.start or 0, splice, number)

    def _swap(self, old: str, new: str, number: int) -> bool:
        for weave in self._nearest_first():
            if found := weave.swap(old, new):
                weave.apply(*found, number)
                return True
        return False

    def _splice(self, splice: Splice, number: int, *, is_pieces: bool) -> None:
        main, start = self.weaves[0], splice.start
        old = lines_in(splice.above + splice.old + splice.below)
        fits = start is not None and main.fits(start, old)
        if start is not None and fits and not self.is_unsure:
            main.apply(start, splice, number)
            return
        self.is_unsure |= start is not None
        wanted = set(old)
        for weave in self._nearest_first() if not is_pieces else ():
            if not wanted.isdisjoint(weave.texts) and (found := weave.find(splice)) is not None:
                self.is_inexact |= not weave.is_whole
                weave.apply(found, splice, number)
                return
        if start is not None and fits:
            main.apply(start, splice, number)
            return
        self.is_inexact = True
        self.is_unsure |= main.is_whole
        self.weaves.append(Weave(is_numbered=False))
        self.weaves[-1].apply(0, splice, number)

    def _nearest_first(self) -> list[Weave]:
        return [*self.weaves[:0:-1][:_SEARCHED_WEAVES], self.weaves[0]]
