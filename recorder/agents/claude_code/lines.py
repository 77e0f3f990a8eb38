"""The shapes of the transcript lines that we use. Fields that we do not name are skipped."""

from typing import Any

import msgspec

from recorder.agents.claude_code.tools import Details
from recorder.agents.kit.records import NOTHING, Count
from recorder.model.totals import Usage
from recorder.system.decoding import Unreadable, decode

QUIET_TYPES = frozenset(
    "agent-name api-request api-request-blob api-request-route api-request-shape "
    "atis-latch declined-call file-history-snapshot last-prompt mode "
    "permission-mode pr-link summary tools-used".split()
)
"""Known, and not part of the timeline."""


class Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _CacheWrites(msgspec.Struct):
    ephemeral_1h_input_tokens: Count = None


class _ServerTools(msgspec.Struct):
    web_search_requests: Count = None


class ApiTokens(msgspec.Struct):
    type: Any = None
    model: str | None = None
    iterations: "list[ApiTokens] | None" = None
    service_tier: str | None = None
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_creation: _CacheWrites | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None

    @property
    def tier(self) -> str:
        return "fast" if self.speed == "fast" else self.service_tier or ""

    def usage(self) -> Usage:
        long_writes = (self.cache_creation or _CacheWrites()).ephemeral_1h_input_tokens or 0
        return Usage(
            input=self.input_tokens or 0,
            output=self.output_tokens or 0,
            cache_read=self.cache_read_input_tokens or 0,
            cache_write_5m=max((self.cache_creation_input_tokens or 0) - long_writes, 0),
            cache_write_1h=long_writes,
            web_searches=(self.server_tool_use or _ServerTools()).web_search_requests or 0,
        )


class ApiMessage(msgspec.Struct):
    content: str | list[Block] = ""
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: ApiTokens | None = None

    @property
    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return "\n".join([block.text for block in self.blocks if block.type == "text"])


class TranscriptLine(msgspec.Struct, rename="camel"):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    timestamp: str | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    forked_from: Any = None
    prompt_id: str | None = None
    turn_prompt_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    api_error_status: Count = None
    tool_use_id: str | None = None
    tool_denial_kind: str | None = None
    tool_call_ended: str | None = None
    permission_decision: Any = None
    cwd: str | None = None
    git_branch: Any = None
    ai_title: Any = None
    custom_title: Any = None
    operation: Any = None
    content: Any = None
    message: ApiMessage | None = None
    tool_use_result: Details | str | list[msgspec.Raw] | None = None
    attachment: msgspec.Raw = NOTHING
    data: msgspec.Raw = msgspec.Raw(b"{}")
    parent_call: Any = msgspec.field(default=None, name="parentToolUseID")


def line_in(data: bytes) -> TranscriptLine:
    try:
        return decode(data, TranscriptLine)
    except Unreadable:
        # Other people's tools, and other types of line, use these two names for other things.
        fields = decode(data, dict[str, msgspec.Raw])
        fields.pop("toolUseResult", None)
        if bytes(fields.get("type", NOTHING)) not in (b'"user"', b'"assistant"'):
            fields.pop("message", None)
        return decode(msgspec.json.encode(fields), TranscriptLine)


class Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: Any = None


class ProgressNote(msgspec.Struct, rename="camel"):
    type: Any = None
    agent_id: Any = None
    message: msgspec.Raw = NOTHING


class SubagentMeta(msgspec.Struct, rename="camel"):
    tool_use_id: str | None = None
