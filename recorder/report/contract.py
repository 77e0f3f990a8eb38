"""OpenVibe's `report.session@1`, and the request that uploads one."""

import secrets
import time
import unicodedata
from datetime import datetime
from typing import Annotated, Literal, TypeVar, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType

MAX_STEPS = 200
MAX_OUTPUTS = 50
MAX_MODELS = 20
MAX_HIGHLIGHTS = 5
MAX_BYTES = 64 * 1024

TITLE_UNITS = 200
STEP_TITLE_UNITS = 120
SUMMARY_UNITS = 600

_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_ULID = f"[{_CROCKFORD}]{{26}}"

Visibility = Literal["private", "unlisted", "public"]
Outcome = Literal["done", "stopped", "failed"]
StepStatus = Literal["started", "passed", "failed", "skipped"]

ReportId = Annotated[str, Meta(pattern=rf"^rps_{_ULID}\Z")]
OwnerId = Annotated[str, Meta(pattern=rf"^usr_{_ULID}\Z")]
Moment = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=0)]
Dollars = Annotated[float, Meta(ge=0)]
Uri = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9+.-]*:[!#-;=?-\[\]_a-z~]*\Z")]
Name = Annotated[str, Meta(min_length=1, max_length=STEP_TITLE_UNITS)]
Line = Annotated[str, Meta(min_length=1, max_length=TITLE_UNITS)]
Highlights = Annotated[list[Line], Meta(max_length=MAX_HIGHLIGHTS)]

VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)

_JOINER = "\u200d"


class Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """No object in the contract allows other keys."""


class Task(Strict, frozen=True):
    title: Line
    ref: Line
    url: Uri | None = None


class TestCounts(Strict, frozen=True):
    passed: Count
    failed: Count


class ReportStep(Strict, frozen=True):
    at: Moment
    title: Name
    status: StepStatus
    detail: Annotated[str, Meta(max_length=500)] | None = None
    tests: TestCounts | None = None
    cost_usd: Dollars | UnsetType | None = UNSET


class Output(Strict, frozen=True):
    kind: Literal["pr", "file", "page", "deploy", "clip", "vod"]
    title: Line
    url: Uri | None = None
    state: Annotated[str, Meta(max_length=60)] | None = None


class Review(Strict, frozen=True):
    verdict: Annotated[str, Meta(min_length=1, max_length=40)]
    notes: Annotated[str, Meta(max_length=2000)] | None = None


class Proof(Strict, frozen=True):
    tests: TestCounts | None
    screenshots: list[Line]
    review: Review | None


class Stream(Strict, frozen=True):
    ags_id: Annotated[str, Meta(pattern=rf"^ags_{_ULID}\Z")]
    vod_id: Annotated[str, Meta(max_length=120)] | None = None


class _Common(Strict, frozen=True, kw_only=True):
    owner: OwnerId
    source: Literal["codes", "actor", "desk", "node"]
    task: Task
    started_at: Moment
    ended_at: Moment
    worked_seconds: Count
    outcome: Outcome
    stopped_because: Annotated[str, Meta(min_length=1, max_length=300)] | UnsetType = UNSET
    summary: Annotated[str, Meta(min_length=1, max_length=SUMMARY_UNITS)]


class Report(_Common, frozen=True, kw_only=True):
    timeline: list[ReportStep]
    outputs: list[Output]
    proof: Proof
    cost_usd: Dollars | None
    models: list[Name]
    highlights: Highlights
    stream: Stream | None
    visibility: Visibility
    id: ReportId


class WriteRequest(_Common, frozen=True, kw_only=True):
    """A report without its id, in which everything after the summary may be left out."""

    timeline: list[ReportStep] = []
    outputs: list[Output] = []
    proof: Proof = Proof(tests=None, screenshots=[], review=None)
    cost_usd: Dollars | None = None
    models: list[Name] = []
    highlights: Highlights = []
    stream: Stream | None = None
    visibility: Visibility = "private"
    stream_only: bool | UnsetType = UNSET


Form = TypeVar("Form", Report, WriteRequest)


def recast(report: Report | WriteRequest, form: type[Form], **changes: object) -> Form:
    """The same content in the other form, checked against the contract."""
    fields = msgspec.to_builtins(report) | changes
    kept = {name: fields[name] for name in form.__struct_fields__ if name in fields}
    return msgspec.convert(kept, form)


def report_id_in(link: str) -> str:
    """Takes the id from a link as people paste one, or from the id alone."""
    return (
        link.strip().strip("<>").partition("#")[0].partition("?")[0].rstrip("/").rpartition("/")[2]
    )


def new_id(prefix: str) -> str:
    """A ULID: the time, then 80 random bits."""
    return make_id(prefix, time.time(), secrets.token_bytes(10))


def make_id(prefix: str, at: float, entropy: bytes) -> str:
    number = int(at * 1000) << 80 | int.from_bytes(entropy[:10])
    return f"{prefix}_" + "".join(_CROCKFORD[number >> shift & 31] for shift in range(125, -1, -5))


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int) -> str:
    """The start of the text, with an ellipsis if some is missing."""
    if units(text) <= limit:
        return text
    end = len(text.encode("utf-16-le")[: (limit - 1) * 2].decode("utf-16-le", "ignore"))
    while end and _continues(text, end):
        end -= 1
    return text[:end].rstrip() + "…"


def cut_start(text: str, limit: int) -> str:
    """The end of the text: for a path, that is the part that tells."""
    if units(text) <= limit:
        return text
    kept = text.encode("utf-16-le")[-(limit - 1) * 2 :].decode("utf-16-le", "ignore")
    start = len(text) - len(kept)
    while start < len(text) and _continues(text, start):
        start += 1
    return "…" + text[start:]


def _continues(text: str, place: int) -> bool:
    """Whether this code point belongs to the character before it: an accent, a tone, a flag."""
    here = text[place]
    if _JOINER in (here, text[place - 1]) or unicodedata.category(here).startswith("M"):
        return True
    letters = place - len(text[:place].rstrip("".join(map(chr, range(0x1F1E6, 0x1F200)))))
    return "\U0001f3fb" <= here <= "\U0001f3ff" or letters % 2 == 1
