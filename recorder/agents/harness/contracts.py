"""OpenVibe's two step contracts: live.agent-stream-step@1 and common.agent-step@1."""

import re
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from recorder.model.steps import Status
from recorder.system.decoding import decode
from recorder.system.errors import Problem

MAX_LINE_BYTES = 64 * 1024
"""Far more than either contract can fill."""

Moment = Annotated[datetime, Meta(tz=True)]
Dollars = Annotated[float, Meta(ge=0, le=1e12)]
Tally = Annotated[int, Meta(ge=0, le=1 << 40)]
Short = Annotated[str, Meta(min_length=1, max_length=40)]
Id = Annotated[str, Meta(min_length=1, max_length=80)]
Line = Annotated[str, Meta(max_length=240)]

STREAM_STATUS = {
    "started": Status.RUNNING,
    "passed": Status.DONE,
    "failed": Status.FAILED,
    "skipped": Status.STOPPED,
}


class _Closed(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class StepTests(_Closed, frozen=True):
    passed: Tally
    failed: Tally


class StreamStep(_Closed, frozen=True):
    at: Moment
    title: Annotated[str, Meta(min_length=1, max_length=120)]
    status: Literal["started", "passed", "failed", "skipped"]
    detail: Annotated[str, Meta(max_length=500)] | UnsetType = UNSET
    tests: StepTests | UnsetType = UNSET
    cost_usd: Dollars | UnsetType = UNSET


class _Placement(_Closed, frozen=True):
    where: Annotated[str, Meta(max_length=160)] | None = None
    why: Line | None = None


class _Approval(_Closed, frozen=True):
    product: Short | UnsetType = UNSET
    id: Id | UnsetType = UNSET
    kind: Short | UnsetType = UNSET


class AgentStep(_Closed, frozen=True, omit_defaults=True):
    step_id: Id
    mode: Literal["talk", "act", "run", "code", "browse", "watch", "stream"]
    product: Short
    title: Annotated[str, Meta(min_length=1, max_length=160)]
    status: Status
    started_at: Moment
    ended_at: Moment | None = None
    ref: Annotated[str, Meta(max_length=120)] | None = None
    placement: _Placement | None = None
    cost_usd: Dollars | None = None
    link: Annotated[str, Meta(pattern="^https://", max_length=2048)] | None = None
    reason: Line | None = None
    transition: Line | None = None
    approval: _Approval | None = None


_ONLY_AGENT_STEPS = set(AgentStep.__struct_fields__) - set(StreamStep.__struct_fields__)


def parse(line: bytes) -> StreamStep | AgentStep:
    """Raises a Problem that names the field."""
    if len(line) > MAX_LINE_BYTES:
        raise Problem(f"it is longer than {MAX_LINE_BYTES // 1024} KiB")
    if b"\0" in line:
        raise Problem("it is not UTF-8 text (UTF-16, perhaps)")
    try:
        fields = decode(line.decode("utf-8-sig"), dict[str, object], strict=True)
        is_agent_step = "at" not in fields and not _ONLY_AGENT_STEPS.isdisjoint(fields)
        step = (
            msgspec.convert(_whole(fields), AgentStep)
            if is_agent_step
            else msgspec.convert(_whole(fields), StreamStep)
        )
    except UnicodeDecodeError as error:
        raise Problem("it is not UTF-8 text") from error
    except msgspec.ValidationError as error:
        raise Problem(re.sub(r"^(.*) - at `\$\.(.*)`$", r"`\2`: \1", str(error))) from error
    except ValueError as error:
        raise Problem(f"it is not one JSON object: {error}") from error
    for name in ("at", "started_at", "ended_at"):
        if (moment := getattr(step, name, None)) and not 1970 < moment.year < 3000:
            raise Problem(f"`{name}`: the year must be between 1971 and 2999")
    return step


def _whole(fields: dict[str, object]) -> dict[str, object]:
    """To JSON Schema, 3.0 is an integer."""
    if not isinstance(tests := fields.get("tests"), dict):
        return fields
    counts = {k: int(n) if isinstance(n, float) and n.is_integer() else n for k, n in tests.items()}
    return fields | {"tests": counts}
