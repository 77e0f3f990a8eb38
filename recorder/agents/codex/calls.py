"""Follows one thread's tool calls. Codex records a call in up to three ways, by version and model.

A direct call has a request and an output, and perhaps an item with the same id. In code mode
the request is a script: its calls are provisional until an item gives each its own id.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from recorder.agents.codex import tools
from recorder.agents.codex.lines import Completed, Item, ResponseItem
from recorder.agents.codex.scripts import calls_in
from recorder.agents.kit.patches import PATCH, changes_in_patch, changing
from recorder.agents.kit.records import EventPlace, remember, text_in
from recorder.model.events import Call, Event, FileChange, Finish, Invocation, Result, Withdrawn
from recorder.model.steps import End, Status, Verb
from recorder.system.decoding import Unreadable, decode

_SCRIPT = "exec"
_SCRIPT_HEADER = re.compile(
    r"Script (completed|failed|running|terminated)[^\n]*\n(?:.*\n)?Output:\n*"
)
_KEPT_OUTPUT = 4096
_INTERRUPTED_EXIT = -1


class _Open(msgspec.Struct, omit_defaults=True):
    invocation: Invocation
    at: float
    script: str = ""
    answered: bool = False
    process: str = ""
    """The process that it left running or, for a poll, asks about."""
    text: str = ""
    """The end of what a running process has printed."""
    changes: tuple[FileChange, ...] = ()


class Calls(msgspec.Struct, omit_defaults=True):
    folder: str = ""
    open: dict[str, _Open] = {}
    scripts: dict[str, bool] = {}
    """The scripts that are running, and whether an item has come from each."""
    denied: bool = False

    def requested(self, item: ResponseItem, kind: str, place: EventPlace) -> Iterator[Event]:
        key = item.call_id or f"{kind} {place.at}"
        if kind == "custom_tool_call" and item.name == _SCRIPT:
            yield from self._script(key, text_in(item.input), place)
        elif kind == "web_search_call":
            invocation = tools.invocation("web_search", item.action)
            yield Call(key, *place, body=text_in(item.action), invocation=invocation)
            yield Result(key, *place, invocation=invocation)
        else:
            given = item.input or item.action or item.arguments
            if isinstance(item.arguments, str):
                with suppress(Unreadable):
                    given = decode(item.arguments.encode(), object)
            server = item.namespace if (item.namespace or "").startswith("mcp__") else ""
            name = f"{server.removesuffix('__')}__{item.name}" if server else item.name or "shell"
            yield self._call(key, name, given, place)

    def returned(self, item: ResponseItem, place: EventPlace) -> Iterator[Event]:
        key, text = item.call_id or "", text_in(item.output)
        if key in self.scripts:
            yield from self._script_over(key, text, place)
        elif (call := self.open.get(key)) and not call.answered:
            yield from self._answer(key, Result(key, *place, body=text))

    def completed(self, record: Completed, place: EventPlace) -> Iterator[Event]:
        item = record.item
        result = self._result(item, place)
        self.denied = result.stopped is End.DENIED
        if call := self.open.pop(item.id, None):
            result = replace(result, invocation=call.invocation)
            yield Finish(*msgspec.structs.astuple(result)) if call.answered else result
            return
        self.scripts = dict.fromkeys(self.scripts, True)
        started_at = min((record.started_at_ms or 0) / 1000 or place.at, place.at)
        if twin := self._twin(result.invocation):
            del self.open[twin]
            yield Withdrawn(twin, *place)
        body = "\n".join(hunk.lines for change in result.changes for hunk in change.hunks)
        start = place._replace(at=started_at)
        yield Call(item.id, *start, body=body, order=started_at, invocation=result.invocation)
        yield result

    def _call(self, key: str, name: str, given: Any, place: EventPlace, script: str = "") -> Call:
        invocation, body = tools.invocation(name, given, self.folder), text_in(given)
        call = _Open(invocation=invocation, at=place.at, script=script)
        if invocation.tool == PATCH:
            call.changes = tuple(changes_in_patch(body, invocation.folder))
        elif name == tools.POLL and isinstance(given, dict):
            call.process = str(given.get("session_id"))
        remember(self.open, key, call)
        return Call(key, *place, body=body, invocation=invocation, provisional=bool(script))

    def _script(self, script: str, code: str, place: EventPlace) -> Iterator[Event]:
        remember(self.scripts, script, False)
        for number, (name, given) in enumerate(calls_in(code)):
            call = self._call(f"{script} {number}", name, given, place, script)
            # A command that the script computes has no name until its item comes.
            if not _is_computed(call.invocation):
                yield call

    def _script_over(self, script: str, text: str, place: EventPlace) -> Iterator[Event]:
        had_items = self.scripts.pop(script)
        header = _SCRIPT_HEADER.match(text)
        how, text = (header[1], text[header.end() :]) if header else ("", text)
        status = {"failed": Status.FAILED, "running": Status.WAITING}.get(how, Status.DONE)
        left = [(key, call) for key, call in self.open.items() if call.script == script]
        for number, (key, call) in enumerate(left):
            computed = _is_computed(call.invocation)
            if (computed and had_items) or (number and status is Status.FAILED):
                del self.open[key]
                yield Withdrawn(key, *place)
                continue
            if computed:
                start = place._replace(at=call.at)
                yield Call(key, *start, order=call.at, invocation=call.invocation)
            # One output serves the whole script, so test counts in it go to one call only.
            own = text if call is left[-1][1] or status is Status.FAILED or not how else ""
            yield from self._answer(key, Result(key, *place, body=own, status=status))

    def _answer(self, key: str, given: Result) -> Iterator[Event]:
        call = self.open[key]
        result, process = tools.judged(replace(given, invocation=call.invocation))
        self.denied |= result.stopped is End.DENIED
        if call.invocation.tool == tools.POLL:
            yield from self._polled(call.process, result)
            if result.exit_code or process:
                result = replace(result, status=Status.DONE, exit_code=None)
        elif call.invocation.tool == PATCH and result.status is Status.DONE:
            result = replace(result, changes=call.changes)
        yield result
        # Its item can still come: after the process has ended, or after an interrupt.
        if call.invocation.verb is Verb.RUN and (call.script or result.status is not Status.DONE):
            call.answered, call.process = True, process
            call.text = result.body[-_KEPT_OUTPUT:] if process else ""
            if result.exit_code or (result.status is Status.DONE and given.body[:1] == "{"):
                del self.open[key]
        else:
            del self.open[key]

    def _polled(self, process: str, poll: Result) -> Iterator[Event]:
        for key, call in list(self.open.items()):
            if call.answered and call.process == process and poll.status is not Status.STOPPED:
                output = call.text + poll.body
                call.text = output[-_KEPT_OUTPUT:]
                if poll.status is not Status.WAITING:
                    del self.open[key]
                    whole = replace(poll, key=key, body=output, invocation=call.invocation)
                    yield Finish(*msgspec.structs.astuple(whole))

    def _twin(self, invocation: Invocation | None) -> str | None:
        """The provisional call that an item stands for. A running script's comes first."""
        alike = [
            (call.script not in self.scripts, not call.process, -call.at, key)
            for key, call in self.open.items()
            if call.script and invocation and call.invocation.subject == invocation.subject
        ]
        return min(alike)[-1] if alike else None

    def _result(self, item: Item, place: EventPlace) -> Result:
        if item.type == "FileChange":
            kinds = {path: str(change.get("type")) for path, change in item.changes.items()}
            invocation, output = changing(kinds), f"{item.stdout or ''}{item.stderr or ''}"
        else:
            folder = unquote((item.cwd or "").removeprefix("file://")) or self.folder
            invocation = tools.invocation("shell", {"command": item.command}, folder)
            output = item.aggregated_output or ""
        result = Result(item.id, *place, body=output, invocation=invocation, seconds=item.seconds)
        if item.status == "declined":
            return replace(result, status=Status.STOPPED, stopped=End.DENIED)
        if item.exit_code == _INTERRUPTED_EXIT:
            return replace(result, status=Status.STOPPED, stopped=End.INTERRUPTED)
        if item.exit_code or item.status == "failed":
            return replace(result, status=Status.FAILED, exit_code=item.exit_code)
        return replace(result, changes=tuple(tools.changes_in_item(item.changes)))

    def turn_began(self) -> None:
        """Only a process that was left running can still be heard of."""
        self.open = {key: call for key, call in self.open.items() if call.process}
        self.denied = False


def _is_computed(invocation: Invocation | None) -> bool:
    has_item = invocation and (invocation.verb is Verb.RUN or invocation.tool == PATCH)
    return bool(invocation and has_item and not invocation.subject)
