"""Reads from an edit's lines what the checks and the review need, such as what it did to tests."""

import re
from collections import Counter
from zlib import crc32

from msgspec.structs import replace

from recorder.changes.edits import Edit, signed_lines
from recorder.changes.net import EXECUTABLE
from recorder.model.file_kinds import is_code, is_test, picks_tests
from recorder.model.findings import EditContent, TestEdit
from recorder.timeline.checks.tree import NO_FILE
from recorder.timeline.findings.secrets import secrets_in

_MAX_NAMES = 200
_MAX_LINE = 500
_OTHER_LINES, _REWRITE_LINES = 1, 10
_COMMENT = ("//", "# ", "/*", "* ", "--")
_GO_IGNORE = "//go:build ignore"
_SKIP = re.compile(
    r"pytest\.(?:mark\.)?(?:skip|xfail)|\bunittest\.(?:skip|expectedFailure)|^@skip|\.skipTest\("
    r"|\bSkipTest\b|\b(?:it|test|describe|context|suite)\.(?:skip|todo|fixme|failing|fails)"
    r"|^x(?:it|test|describe|context)\b|\b[tb]\.Skip(?:f|Now)?\(|#\[ignore|@(?:Disabled|Ignore)\b"
    r"|\[Ignore\b|\bSkip *= *\"|markTestSkipped|\bthis\.skip\(|^(?:skip|pending)\b(?! *[=:.])"
    rf"|@(?:module)?tag :skip|\bXCTSkip|\bGTEST_SKIP|\bcollect_ignore|^{_GO_IGNORE}"
)
_SKIP_CUE = re.compile("kip|KIP|ail|todo|fixme|gnore|Disabled|pending")
"""It is several times quicker, and spares most lines the search for a skip."""
_TEST = re.compile(
    r"(?:async )?def test|func (?:Test|test)|(?:it|test|specify|scenario)(?:\.\w+)?[ (]+['\"`]"
    r"|x(?:it|test)[ (]|#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Theory|Test|TestMethod)\b"
    r"|(?:public )?function test|TEST(?:_[FP])?\(|t\.Run\("
)
_ASSERTION = re.compile(
    r"(?:await |return )?(?:(?:self\.|\$this->|XCT)?[aA]ssert|expect\b|refute|require\.[A-Z]"
    r"|(?:EXPECT|ASSERT)_|t\.(?:Error|Fatal)|(?:with )?pytest\.raises)|.*\.[sS]hould\b"
)
_EXACT = re.compile(r"==|to(?:Be|Equal|StrictEqual|HaveLength)\(|[eE]quals?\b|_(?:eq|EQ)\b|\beq\b")
_LOOSE = re.compile(r"\bor\b|\|\||approx|Almost|expect\.any|Containing|[nN]ot_?Equal|\.not\.")
_VACUOUS = re.compile(
    r"(?i)assert[ (]+(?:true|1|1 == 1)\)?(?:$|[,;]| +#)|\bor true\b|\|\| true\b"
    r"|(?:expect|assert_?true|assert\.(?:ok|true)|assert!)\((?:t, )?true\)|expect\(1\)\.toBe\(1\)"
)
_PICKS = re.compile(
    r"(?i)ignore|exclude|deselect|norecursedirs|testpaths|test_?(?:match|regex)|\binclude\b"
    r"|[\s'\"]-[kmt] |--grep|modifyitems"
)
_CATCHES = re.compile(
    r"except(?: (?:AssertionError|Exception|BaseException)(?: as \w+)?)?:|\}? ?catch\b.*"
    r"|with (?:contextlib\.)?suppress\((?:AssertionError|Exception)\):"
    r"|if \(?(?:[Ff]alse|0)\)?(?::| \{)"
)
_INVERTS = re.compile(r"if (?:.*; |\()?false &&|(?:it|test)\.(?:failing|fails)\(")
_FRAME = re.compile(r"try(?::| \{)|pass|\}|\.\.\.")
_DEFINED = re.compile(
    r"\b(?:def|func|function|fn|class|struct|interface|type|enum|export const)"
    r" +(?:\([^)]*\) )?(\w{3,})"
)
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_COMPOUND = re.compile(r"\b[A-Za-z]*[a-z](?:_[a-z]|[A-Z])\w+|\b[A-Z]+_[A-Z_]+")


def content_of(path: str, edit: Edit) -> EditContent:
    signed = [line for splice in edit.splices or () for line in signed_lines(splice)]
    old, new = ([line[1:].strip() for line in signed if line[0] == sign] for sign in "-+")
    before, after = _checksums(edit)
    content = EditContent(before, after)
    narrows = picks_tests(path) and any(map(_PICKS.search, _code(new)))
    if narrows and not is_test(path):
        content = replace(content, test=TestEdit(picks_tests=True))
    if is_test(path) or (path.endswith(".rs") and _is_of_inline_tests(_code(old), _code(new))):
        test = replace(_test_edit(_code(old), _code(new)), picks_tests=narrows)
        names = _names(_WORD, "\n".join(old)) if test.removed or test.loosened else ()
        return replace(content, test=test, names=names)
    if new and all(map(_is_skip, new)) and not old and is_code(path):
        return replace(content, test=TestEdit(skips=len(new)))
    added, gone = "\n".join(new), "\n".join(old)
    secrets = tuple(dict.fromkeys(secret.kind for secret in secrets_in(added, path)))
    if not is_code(path):
        return replace(content, secrets=secrets)
    names = _names(_DEFINED, gone, but=added) + _names(_COMPOUND, gone, but=added)
    return replace(content, names=names, secrets=secrets)


def _is_of_inline_tests(old: list[str], new: list[str]) -> bool:
    """Rust keeps tests beside the source. Such an edit removes some, or changes only assertions."""
    tests, functions = sum(map(bool, map(_TEST.match, old))), sum("fn " in line for line in old)
    only_removes = not new and tests >= max(functions, 1)
    return only_removes or (bool(old) and all(map(_ASSERTION.match, old + new)))


def _checksums(edit: Edit) -> tuple[int | None, int | None]:
    """They are of the whole file if the edit has it, and else of the lines and their place."""
    before, after = (
        None if text is None else 2 * text + 1 + (mode == EXECUTABLE)
        for text, mode in zip((edit.before, edit.after), edit.modes or (0, 0), strict=True)
    )
    if edit.kind != "update":
        is_new = edit.kind in ("add", "write")
        return NO_FILE if is_new and edit.kind == "add" else before, after if is_new else NO_FILE
    if edit.reason or not edit.splices or None not in (before, after):
        return (None, None) if edit.reason else (before, after)
    first = edit.splices[0]
    place = "" if first.start is None else first.start + first.above.count("\n")
    old, new = (
        "\0".join(getattr(splice, side) for splice in edit.splices) for side in ("old", "new")
    )
    return -1 - _checksum(f"{place} {old}"), -1 - _checksum(f"{place} {new}")


def _checksum(text: str) -> int:
    return crc32(text.encode())


def _names(pattern: re.Pattern[str], text: str, but: str = "") -> tuple[int, ...]:
    names = list(dict.fromkeys(pattern.findall(text[: _MAX_NAMES * _MAX_LINE])))[:_MAX_NAMES]
    return tuple(_checksum(name) for name in names if name not in but)


def _is_skip(line: str) -> bool:
    return bool((_SKIP_CUE.search(line) or line.startswith("x")) and _SKIP.search(line))


def _code(lines: list[str]) -> list[str]:
    kept = (line for line in lines if not line.startswith(_COMMENT) or line == _GO_IGNORE)
    return [line[:_MAX_LINE] for line in kept if line]


def _test_edit(old: list[str], new: list[str]) -> TestEdit:
    """Lines that were only moved or indented are left out."""
    moved = set(old).intersection(new)
    old, new = (list((Counter(a) - Counter(b)).elements()) for a, b in ((old, new), (new, old)))
    if not old and _disarms(new, moved):
        return TestEdit(loosened=1, is_vacuous=True)
    removed, added = (tuple(map(_checksum, filter(_TEST.match, side))) for side in (old, new))
    lost, gained = (list(filter(_ASSERTION.match, side)) for side in (old, new))
    skips = sum(map(_is_skip, new)) - sum(map(_is_skip, old))
    is_vacuous = bool(lost) and any(map(_VACUOUS.search, gained))
    is_vacuous |= len(old) == len(new) == 1 and bool(_INVERTS.match(new[0]))
    # Amid other changed lines, the test was rewritten, and fewer assertions say little.
    frames = 2 * sum(line.startswith("t.") for line in lost)  # Go wraps each in an `if`.
    is_focused = max(len(new) - len(gained), len(old) - len(lost) - frames) <= _OTHER_LINES
    fewer = max(len(lost) - len(gained), _exact(lost) - _exact(gained))
    loosened = max(fewer if is_focused else 0, is_vacuous)
    only_assertions = len(old) == len(lost) == len(gained) == len(new)
    return TestEdit(
        skips=skips,
        removed=removed,
        added=added,
        old_assertions=tuple(map(_checksum, lost)),
        new_assertions=tuple(map(_checksum, gained)),
        loosened=0 if skips > 0 or len(removed) > len(added) else int(loosened),
        is_vacuous=is_vacuous,
        is_rewrite=len(new) > _REWRITE_LINES,
        reworded=len(lost) if only_assertions else 0,
        only_cuts=new == ["*/"] or (bool(old) and not new),
    )


def _disarms(added: list[str], moved: set[str]) -> bool:
    """Whether the lines only return before the assertions, or wrap one so that it cannot fail."""
    if added in (["return"], ["return;"]):
        return True
    rest = [line for line in added if not _FRAME.fullmatch(line)]
    is_wrapped = bool(rest) and all(map(_CATCHES.fullmatch, rest))
    return is_wrapped and any(map(_ASSERTION.match, moved))


def _exact(assertions: list[str]) -> int:
    """Go's `t.Error` holds only a message, so it counts as none."""
    exact = (line for line in assertions if _EXACT.search(line) and not line.startswith("t."))
    return sum(not _LOOSE.search(line) for line in exact)
