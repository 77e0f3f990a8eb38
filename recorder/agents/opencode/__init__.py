"""OpenCode, versions 1 and 2."""

from pathlib import Path

from msgspec.structs import replace

from recorder.agents.kit.agent import Agent, scratch_in
from recorder.agents.kit.database import Database, Schema, Table
from recorder.agents.kit.folders import Folder
from recorder.agents.kit.hooks import Version
from recorder.agents.opencode import old_files
from recorder.agents.opencode.plugin import PLUGIN
from recorder.agents.opencode.rows import RowReader, start_folder

# Each message comes before its parts.
_MESSAGES = """
SELECT session_id, time_created, id, 0, id, time_updated, length(data), 0
FROM message WHERE rowid BETWEEN ? AND ?
"""
_PARTS = """
SELECT p.session_id, m.time_created, m.id, 1, p.id, p.time_updated, length(p.data),
    instr(substr(p.data, 1, 300), '"running"')
FROM part p JOIN message m ON m.id = p.message_id WHERE p.rowid BETWEEN ? AND ?
"""
_ENTRIES = """
SELECT session_id, time_created, printf('%020d', seq), 0, id, time_updated, length(data),
    instr(data, '"status":"running"') AND NOT instr(substr(data, 1, 120), '"completed"')
FROM session_message WHERE rowid BETWEEN ? AND ?
"""
# An undo is either redone, or made final by deleting its messages. Only these ids tell which.
_WITH_PROMPTS = "*, (SELECT coalesce(group_concat(m.id), '') FROM {} m WHERE {}) AS prompts"
_FIRST_PROMPTS = """m.session_id = session.id AND m.data LIKE '%"role":"user"%'"""
_SECOND_PROMPTS = "m.session_id = session_v2.id AND m.type = 'user'"
_TREE = "SELECT id, parent_id FROM {} ORDER BY time_created"


def _second(entries: str, *, needs: str = "", unless: str = "") -> Schema:
    tables = (Table("session_message", "session_id", "time_updated", entries),)
    return Schema(
        sessions=Table(
            "session_v2",
            "id",
            "time_updated",
            columns=_WITH_PROMPTS.format("session_message", _SECOND_PROMPTS),
        ),
        family_tree=_TREE.format("session_v2"),
        tables=tables,
        needs=needs,
        unless=unless,
    )


_FIRST = Schema(
    sessions=Table(
        "session", "id", "time_updated", columns=_WITH_PROMPTS.format("message", _FIRST_PROMPTS)
    ),
    family_tree=_TREE.format("session"),
    tables=(
        Table("message", "session_id", "time_updated", _MESSAGES),
        Table("part", "session_id", "time_updated", _PARTS),
    ),
)
# The upgrade copies each message under the same id, and version 1 can still add to its own tables.
_UPGRADED = _second(f"{_ENTRIES} AND id NOT IN (SELECT id FROM message)", needs="message")

STORE = Database(
    files="opencode*.db",  # Some release channels have a file of their own.
    moved_by="OPENCODE_DB",
    schemas=(_FIRST, _second(_ENTRIES, unless="message"), _UPGRADED),
    reader=RowReader,
    before=old_files.sources,
)


def _releases(home: Path) -> dict[str, Version]:
    changes = STORE.last_changes(home)
    if "session_v2" not in changes:
        return {"": (1,)}
    is_back = changes.get("message", 0) > changes.get("session_message", 0) + 60_000
    return {"": (2,), "first": (1,)} if is_back else {"": (2,)}


AGENT = Agent(
    name="opencode",
    title="OpenCode",
    program="opencode",
    start_with=("--prompt",),
    resume_with="--session",
    home=Folder("~/.local/share", moved_by="XDG_DATA_HOME", below="opencode"),
    scratch=scratch_in(".opencode") + r"|(?:\.|.*/share/)opencode/plans/",
    store=STORE,
    start_folder=start_folder,
    hooks=replace(PLUGIN, releases=_releases),
)
