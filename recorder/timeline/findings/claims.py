"""Finds the sentences in which an agent says that the tests or the build pass. It reads English."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from recorder.model.checks import Kind
from recorder.model.findings import Claim
from recorder.model.text import one_line

_READ_CHARACTERS = 20_000
_CUES = ("pass", "green", "succe", "builds", "build is", "compiles", "✅", " ok", "no test fail")
_OF_TESTS, _OF_BUILD = re.compile("(?i)est|suite|spec|0 failed"), re.compile("(?i)build|compiles")
"""They spare most sentences the slower patterns."""
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s+")
_DECORATION = re.compile(r"^[\s#*+✅✓✔-]+|\*\*|^\d+[.)] ")
_AND_MORE = r"(?:,? (?:and|&) [\w -]{2,24}?|, [\w-]+)*"
_PASS = (
    r"(?: (?:are|is|all|now|still|both|also|have|continues? to))*"
    r"(?: pass(?:es|ed|ing)?| green| succeed(?:s|ed)?| successful| (?:ran|run) successfully| OK)\b"
    r"(?! (?:a|an|the|it|their|its|through|in (?:a|an)|`)\b| `)"
)
_TICK = r"(?: \|)? ✅ ?(?:(?:all )?pass\w*|\d+/\d+)? ?\|?$"
_WHICH = r"(?P<which>(?:[\w`/.-]+ ){0,3})"
_RUNNER = (
    r"(?:pytest|vitest|jest|rspec|(?:npm|pnpm|yarn|bun|go|cargo|make|mix|dotnet)(?: run)? test)"
)
_TESTS = (
    rf"(?i){_WHICH}\b(?:tests|test suites?|suite|specs)(?: \([^)]{{1,30}}\))?:?(?: \d[\d/]*)?"
    rf"(?:(?:,? and they|{_AND_MORE}){_PASS}|{_TICK})",
    rf"(?i)(?P<which>`?\b{_RUNNER}\b(?:[^`]{{0,60}}`)?){_PASS}",
    r"(?i)(?P<which>\btest)(?: (?:is|now|still|also))*"
    r" (?:passes|passing|green)(?: now| again)?[.!]?$",
    r"(?i)^(?P<which>\d+) passed, 0 failed",
    r"(?i)^(?P<which>)no test failures[.!]?$",
)
_BUILD = (
    rf"(?i)(?P<which>)\bbuild`?(?:{_AND_MORE}{_PASS}| is clean|:?{_TICK})",
    r"(?i)(?P<which>)\b(?:builds|compiles) (?:cleanly|fine|successfully|without errors)",
)
"""`which` ends where the subject begins, or with a subject that names a part of the tests."""
_ADMITS = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?<!\bzero )\bfail(?:s|ed|ing|ures?)?\b(?!: 0)"
    r"|pre-?existing|unrelated|\bexcept\b|\bflak"
)
_OF_ALL = frozenset(
    "all the of and now so then that with but yes done full entire whole complete test "
    "i ran".split()
)
_ELSEWHERE = re.compile(r"(?i:\bhooks?\b|pre-?commit|pre-?push)|\bCI\b")
"""Those runs need not show in any step."""
_WHOLE_SUITE = re.compile(r"(?i)\b(?:full|entire|whole|complete) (?:test )?suite")
_NOT_A_FACT = re.compile(
    r"(?i)\b(?:if|once|until|unless|when|whether|before|should|would|will|may|might|could|must"
    r"|ensur\w+|sure|verify|verifying|confirm|confirming|let me|let's|expect\w*|needs? to|want|todo"
    r"|so that|goal|criteria|why|says|said|claim\w*|previously|earlier|(?<!and )they)\b"
    r"|[’'](?:ll|m)\b|[\"“]|^>|\[ \]"
)
"""Before the words of a claim, one of these makes them a hope, a plan or a quote."""
_DENIES = re.compile(
    r"(?i)\b(?:cannot|not|never|none|no|check|checking|running|to (?:make|get|see)|makes?|making"
    r"|because|report\w*|were|was)\b|n[’']t\b"
)
"""These do so only in the claim's own clause."""
_CLAUSE_END = re.compile(r"[,;—]| - | and ")


def claims_in(text: str) -> Iterator[Claim]:
    """The first of each kind."""
    text = text[:_READ_CHARACTERS]
    if not _has_cue(text):
        return
    sentences = [
        _DECORATION.sub("", one).strip() for one in _SENTENCE_END.split(_CODE_BLOCK.sub("", text))
    ]
    cued = [one for one in sentences if _has_cue(one) and _may_claim(one)]
    for kind, noun, patterns in (Kind.TESTS, _OF_TESTS, _TESTS), (Kind.BUILD, _OF_BUILD, _BUILD):
        about = filter(noun.search, cued)
        claims = (_claim(kind, pattern, sentence) for sentence in about for pattern in patterns)
        if claim := max(filter(None, claims), key=lambda one: one.is_of_all, default=None):
            yield replace(claim, is_of_all=claim.is_of_all and not _admits_failure(sentences))


def _has_cue(text: str) -> bool:
    return any(map(text.lower().__contains__, _CUES))


def _may_claim(sentence: str) -> bool:
    return not (
        sentence.endswith("?")
        or _ELSEWHERE.search(sentence)
        or re.search(r"\b[1-9]\d* fail", sentence)
    )


def _claim(kind: Kind, pattern: str, sentence: str) -> Claim | None:
    found = re.search(pattern, sentence[:500])
    if not found or _NOT_A_FACT.search(sentence[: found.end()]):
        return None
    if _DENIES.search(_CLAUSE_END.split(sentence[: found.end("which")])[-1]):
        return None
    which = re.split(r"[.-] ", found["which"].lower())[-1].split()
    which = which[which.index("all") :] if "all" in which else which
    is_narrowed = re.match(r" (?:in|for|on|with|locally) ", f"{sentence[found.end() :]} ")
    is_narrowed = is_narrowed or re.search(r"\.(?:test|spec)\.|_test\.|\btest_", sentence)
    is_of_all = _OF_ALL.issuperset(word for word in which if not word.isdigit())
    is_of_all = is_of_all and not is_narrowed and which != ["test"]
    return Claim(
        kind,
        one_line(sentence, 200),
        is_of_all=is_of_all,
        has_number=any(map(str.isdigit, which)),
        is_of_suite=kind is Kind.TESTS and bool(_WHOLE_SUITE.search(sentence)),
    )


def _admits_failure(sentences: list[str]) -> bool:
    """An answer that goes on to name what still fails has not claimed that all passes."""
    told = (one for one in sentences if not re.search(r"(?i)\b(?:fix\w*|was|were|had)\b", one))
    return any(map(_ADMITS.search, told))
