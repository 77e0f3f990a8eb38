"""Makes one sentence of what a person or an agent wrote, for the person to take in or not."""

import re
from collections import Counter

from recorder.model.paths import inside
from recorder.model.prompts import is_request
from recorder.model.sessions import Project
from recorder.model.text import printable
from recorder.report.contract import TITLE_UNITS, cut
from recorder.report.redact import Redactor
from recorder.report.redact.mentions import mentions_credential
from recorder.report.redact.skeleton import visible

_READ_CHARACTERS = 2000
_GAP = "…"

_FENCE = re.compile(r"```|~~~")
_DECORATION = re.compile(r"^(?:[#>*-]+ +|\d{1,2}[.)] +|\[(?:Image|Pasted text) #\d+[^\]]*\] *)+")
_SENTENCE_END = re.compile(
    r"`[^`]*`|(?P<end>(?<!\b[ei]\.[ge])(?<!\bvs)(?<!\betc)(?<!\.)[.?!]+(?=\s|$)|[。？！])"
)
_CODE_SPAN = re.compile(r"`([^`]*)(?:`|$)")
_NAME = re.compile(r"[A-Za-z_][A-Za-z_]*(?:\(\))?|[\w./-]+\.[a-z]{1,5}|[\w.-]+/")
_LINK = re.compile(
    r"(?a:\b[a-z][a-z0-9+.-]{0,20}://|\bwww\.|\bgit@|\blocalhost:"
    r"|\b(?:[\w-]+\.)+(?:com|org|net|io|dev|app|ai|co|cloud|me)/)\S*[^\s.,;:?!)]",
    re.IGNORECASE,
)
_MARKDOWN_LINK = re.compile(r"\[([^\]\n]+)\]\([^)\s]+\)")
_NEW_BLOCK = re.compile(r"[#>*-]+ |\d{1,2}[.)] |```|~~~")
_LEAD_IN = re.compile(
    r"(?:(?:hi|hello|hey|good (?:morning|afternoon|evening)|thanks|thank you)"
    r"(?: (?:there|again|claude|codex|gemini))?\s*[,.!\n]\s*"
    r"|Implement the following plan:\s+(?=#))+",
    re.IGNORECASE,
)
_DANGLES = re.compile(r"(?:,|\b(?:a|an|and|by|for|from|in|is|of|on|or|that|the|to|with))$")
_WRAPPED_COLUMNS = 50
_PATH_START = r"(?:~\w*[/\\]|\$\w+/|\.\.[/\\]|/(?=[\w.])|[A-Za-z]:[/\\]|\\\\)"
_PATH = re.compile(
    rf"""(["'])@?({_PATH_START}[^"']*)\1"""
    rf"""|(?<![A-Za-z0-9_./\\*<-])@?({_PATH_START}(?:\\ |[^\s"'`])*(?<![.,;:?!)]))"""
)
_ROUTE = re.compile(
    r"/api/[\w/:{}-]*|/(?!(?:home|Users|root|etc|var|tmp|opt|srv|mnt|usr|data)$)[a-z][a-z-]*"
)
"""A web route or a slash command, which only looks like a path."""

_PROGRAMS = (
    "git|gh|npm|npx|pnpm|yarn|pip3?|uv|python3?|node|cargo|docker|kubectl|helm|terraform|aws|az|"
    "gcloud|curl|wget|ssh|scp|psql|mysql|mongosh|redis-cli|sudo|pytest|grep|sed|rm|ls|openssl"
)
_PASTED = re.compile(
    r"^(?:[➜❯$%<{\[(]|#!|#include|//|/\*|@@|\+\+\+|\./|diff --git|Traceback \(|File \"|at \S+ \()"
    r"|^(?:def|class|fn|func|function|const|let|var|public|private|async|for|if) .*(?:[{=;]|\):)"
    r"|^class \w+:|^import [\w.]+(?: as \w+)?;?$|^import .* from ['\"]|^from [\w.]+ import "
    r"|^(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER) .*\b(?:FROM|INTO|SET|TABLE|USER)\b"
    r"|^\d{4}-\d\d-\d\d[T ]\d|^\d\d:\d\d:\d\d|^\w{3} +\d+ \d\d:\d\d:"
    r"|^(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|FAIL|E {2,}|npm ERR!|npm error|panic:)(?!\w)"
    r"|^(?:error|fatal|warning)(?:\[\w+\])?: |\w(?:Error|Exception): |:\d+:\d+:"
    rf"|^(?:{_PROGRAMS}) (?!(?:is|does|fails|keeps|says|and|can|won't)\b)\S+(?: \S+){{0,3}}$"
    rf"|\b(?:{_PROGRAMS})(?: [\w./:-]+){{0,3}} --?[A-Za-z]"
    r"|[{;]$|\w=\S|\w [-+:=!]?= \S|=>|&&|\|\||\s\|\s|\$\(|\w\([^)]*[\"'=,][^)]*\)|\{\s*[\"']"
)


def headline(opening: str, project: Project, redactor: Redactor) -> tuple[str, Counter[str]]:
    """The title, or "" if in any doubt; and what was left out, by kind."""
    text = visible(printable(opening[:_READ_CHARACTERS])).strip()
    text = text[greeting.end() :] if (greeting := _LEAD_IN.match(text)) else text
    line = _MARKDOWN_LINK.sub(r"\1", _DECORATION.sub("", _unwrapped(text)))
    sentence = _first_sentence(_FENCE.split(line)[0].strip())
    if not text:
        return "", Counter()
    # A secret can hold a full stop, so what follows the sentence is searched with it.
    if redactor.holds_secret(line, before=line.find(sentence) + len(sentence)):
        return "", Counter({"title with a credential": 1})
    left_out: Counter[str] = Counter()
    title = _without_places(_without_code(sentence, left_out), project, left_out)
    if mentions_credential(sentence) or mentions_credential(title):
        return "", Counter({"title with a credential": 1})
    if _PASTED.search(title):
        lead, colon, _ = title.partition(": ")
        if not colon or lead.count(" ") < 2 or _PASTED.search(f"{lead}: "):
            return "", Counter({"title with code or a log": 1})
        title = lead
        left_out["piece of code"] += 1
    if sum(character.isalpha() for character in title) < 2:
        return "", left_out + Counter({"title without words": 1})
    return cut(redactor.redact_words(title).rstrip(":： "), TITLE_UNITS), left_out


def _unwrapped(text: str) -> str:
    """The first line, and those that only carry it on."""
    kept, *following = (" ".join(line.split()) for line in text.split("\n"))
    last = kept
    if kept.startswith("#"):
        following = []
    for line in following:
        is_wrapped = len(last) >= _WRAPPED_COLUMNS or line[:1].islower() or _DANGLES.search(last)
        if not (line and is_wrapped) or last.endswith(":") or _NEW_BLOCK.match(line):
            break
        if _PASTED.search(line):
            break
        kept, last = f"{kept} {line}", line
    return kept


def _first_sentence(line: str) -> str:
    """The first that says something."""
    start = 0
    for end in (found.end() for found in _SENTENCE_END.finditer(line) if found["end"]):
        if is_request(line[start:end]) or end == len(line):
            return line[start:end].strip()
        start = end
    return line[start:].strip()


def _without_code(sentence: str, left_out: Counter[str]) -> str:
    def replacement(span: re.Match[str]) -> str:
        if _NAME.fullmatch(span[1]):  # The name of a function or file, not code.
            return span[0]
        left_out["piece of code"] += 1
        return _GAP

    return _CODE_SPAN.sub(replacement, sentence)


def _without_places(sentence: str, project: Project, left_out: Counter[str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        path = found[2] or found[3]
        if not path.startswith("$") and (near := inside(path, project)):
            return project.name if near == "." else near
        if _ROUTE.fullmatch(path):
            return found[0]
        left_out["path outside the project"] += 1
        return _GAP

    sentence, left_out["link"] = _LINK.subn(_GAP, sentence)
    return _PATH.sub(replacement, sentence)
