"""The shapes of the rollout lines that we use. Fields that we do not name are skipped."""

from typing import Any

import msgspec

from recorder.agents.kit.records import NOTHING, Count, ExitCode, Milliseconds
from recorder.model.totals import Usage

QUIET_TYPES = frozenset(
    "additional_tools agent_reasoning agent_reasoning_raw_content compacted compaction "
    "context_compacted entered_review_mode exec_command_end exited_review_mode ghost_snapshot "
    "inter_agent_communication inter_agent_communication_metadata mcp_tool_call_end message "
    "patch_apply_end reasoning "
    "tool_search_call tool_search_output web_search_end world_state".split()
)
"""Known, and not part of the timeline or on record in another line."""


class RolloutLine(msgspec.Struct):
    type: str
    timestamp: str
    ordinal: Count = None
    payload: msgspec.Raw = NOTHING


class LineKind(msgspec.Struct):
    type: str = ""


class Renamed(msgspec.Struct):
    thread_name: str | None = None
    updated_at: str | None = None


class _Base(msgspec.Struct):
    thread_id: str = ""
    end_ordinal_exclusive: Count = None


class _Goal(msgspec.Struct):
    objective: str = ""


class _Settings(msgspec.Struct):
    service_tier: str | None = None


class ThreadEvent(msgspec.Struct):
    goal: _Goal | None = None
    thread_settings: _Settings | None = None
    num_turns: Count = None


class Meta(msgspec.Struct):
    id: str = ""
    cwd: str = ""
    git: Any = None
    forked_from_id: str | None = None
    history_base: _Base | None = None
    subagent_history_start_ordinal: Count = None


class TurnContext(msgspec.Struct):
    model: str = ""
    cwd: str = ""


class ThreadTokens(msgspec.Struct):
    input_tokens: Count = None
    cached_input_tokens: Count = None
    cache_write_input_tokens: Count = None
    output_tokens: Count = None

    def usage(self) -> Usage:
        """Codex counts the cache inside the input."""
        read, written = self.cached_input_tokens or 0, self.cache_write_input_tokens or 0
        fresh = max((self.input_tokens or 0) - read - written, 0)
        return Usage(
            input=fresh, output=self.output_tokens or 0, cache_read=read, cache_write_5m=written
        )


class UsageRecord(msgspec.Struct):
    usage: ThreadTokens
    response_id: str | None = None
    model: str | None = None


class _Counts(msgspec.Struct):
    total_token_usage: ThreadTokens
    last_token_usage: ThreadTokens


class TokenCount(msgspec.Struct):
    info: _Counts | None = None


class TurnEvent(msgspec.Struct):
    turn_id: str | None = None
    message: Any = None
    error: Any = None


class ResponseItem(msgspec.Struct):
    call_id: str | None = None
    name: str = ""
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None


class _Duration(msgspec.Struct):
    secs: Count = None
    nanos: Count = None


class Item(msgspec.Struct):
    type: str
    id: str = ""
    content: Any = None
    status: Any = None
    command: Any = None
    cwd: str | None = None
    aggregated_output: str | None = None
    exit_code: ExitCode | None = None
    duration: _Duration | None = None
    changes: dict[str, dict[str, Any]] = {}
    stdout: str | None = None
    stderr: str | None = None
    kind: Any = None
    agent_thread_id: str | None = None

    @property
    def seconds(self) -> float | None:
        return (
            (self.duration.secs or 0) + (self.duration.nanos or 0) / 1e9 if self.duration else None
        )


class Completed(msgspec.Struct):
    item: Item
    started_at_ms: Milliseconds | None = None
