"""Cline: its command line, and its extension for VS Code."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from recorder.agents.cline import tasks
from recorder.agents.cline.messages import (
    About,
    Manifest,
    Messages,
    Use,
    calls_of,
    messages_in,
    results_of,
)
from recorder.agents.kit.agent import Agent
from recorder.agents.kit.files import Files, all_in, document, lines
from recorder.agents.kit.folders import Folder, editor_folders, start_of
from recorder.agents.kit.hooks import Hook, OwnFile, Sender
from recorder.agents.kit.records import EventPlace, moment
from recorder.agents.kit.stores import FileKind, Source
from recorder.model.events import Ending, Event, Origin, Seen
from recorder.model.steps import End
from recorder.system.decoding import Unreadable, decode

_ENDS = {"TaskComplete": End.ANSWERED, "TaskCancel": End.INTERRUPTED, "TaskError": End.API_ERROR}
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


class _Context(msgspec.Struct, rename="camel"):
    root_session_id: str


class _Payload(msgspec.Struct, rename={"context": "sessionContext", "roots": "workspaceRoots"}):
    timestamp: str
    context: _Context
    roots: list[str] = []
    parent_agent_id: Any = None
    tool_call: Use | None = None
    tool_result: Use | None = None


def _sender(data: bytes) -> Sender:
    payload = decode(data, _Payload)
    return Sender(payload.context.root_session_id, next(iter(payload.roots), None))


def _read_hook(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    place = EventPlace(Origin.HOOK, moment(payload.timestamp))
    yield Seen("", *place, pid=hook.pid)
    if payload.parent_agent_id:
        return
    if payload.tool_call and payload.tool_call.id:
        yield from calls_of(payload.tool_call, place)
    elif payload.tool_result and payload.tool_result.id:
        yield from results_of(payload.tool_result, payload.tool_result.output, place)
    elif how := _ENDS.get(hook.event):
        yield Ending("", *place, how=how)


def _sessions(folder: str) -> list[FileKind]:
    return [
        document(folder + "{id}/{id}.messages.json", Messages, messages_in),
        document(folder + "{id}/{id}.json", About, lambda content: [content]),
        document(folder + "{id}/*.messages.json", Messages, messages_in),
    ]


def _tasks(folder: str) -> list[FileKind]:
    return [
        document(folder + "{id}/" + tasks.SHOWN, tasks.Task, tasks.messages_in),
        lines(folder + "{id}/*", None),
    ]


def _owner(path: str, id: str) -> str:
    """A folder is a session's only if it holds its messages. Others hold credentials."""
    folder = f"{path.rpartition(f'/{id}/')[0]}/{id}"
    signs = f"{id}.messages.json", tasks.SHOWN
    is_manifest = path == f"{folder}/{id}.json" and folder.endswith(f"sessions/{id}")
    return id if is_manifest or any(os.path.exists(f"{folder}/{sign}") for sign in signs) else ""


def _manifest(source: Source) -> Manifest:
    with suppress(Unreadable):
        name = f"{os.path.dirname(source.files[0])}/{source.session_id}.json"
        return decode(start_of(source.home / name, 1 << 24), Manifest)
    return Manifest()


def _inherited_until(source: Source, _: object) -> float | None:
    """A fork, and a restored checkpoint, are new sessions that begin with copied messages."""
    manifest = _manifest(source)
    with suppress(Unreadable):
        if manifest.metadata.keys() & {"fork", "restoredFromSessionId"}:
            return moment(manifest.started_at)
    return None


def _is_task(source: Source) -> bool:
    return source.files[0].endswith(tasks.SHOWN)


AGENT = Agent(
    name="cline",
    title="Cline",
    program="cline",
    start_with=("--tui",),
    resume_with="--id",
    home=Folder("~/.cline", moved_by="CLINE_DIR"),
    other_homes=(
        Folder("", moved_by="CLINE_DATA_DIR", below="sessions"),
        Folder("", moved_by="CLINE_SESSION_DATA_DIR"),
        *editor_folders("globalStorage/saoudrizwan.claude-dev", *_EDITORS),
    ),
    scratch=r".*/(?:\.cline/data|saoudrizwan\.claude-dev)/",
    worktrees=r".*/\.cline/worktrees/[^/]+/(?P<project>[^/]+)",
    store=Files(
        *_sessions("data/sessions/"),
        *_sessions(""),
        *_tasks("tasks/"),
        *_tasks("data/tasks/"),
        *all_in("data/sessions/{id}"),
        *all_in("{id}", depth=""),
        owner=_owner,
    ),
    start_folder=lambda source: (
        tasks.start_folder(source) if _is_task(source) else _manifest(source).cwd
    ),
    inherited_until=_inherited_until,
    # The extension switches these hooks off.
    fires_hooks=lambda source: not _is_task(source) and _manifest(source).source != "vscode",
    hooks=OwnFile(
        file="hooks/{event}.sh",
        spare_suffix=".bash",
        events=("TaskStart", "PreToolUse", "PostToolUse", *_ENDS),
        catch_up_on=("TaskStart", *_ENDS),
        on_windows=None,
        content=lambda commands: "".join(f"{command.shell}\n" for command in commands.values()),
        read=_read_hook,
        sender=_sender,
    ),
)
