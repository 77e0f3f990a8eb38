"""OpenCode. It gets no plugin, since one would slow its start."""

from recorder.agents.kit.agent import Agent
from recorder.agents.kit.database import Database, Table
from recorder.agents.kit.folders import Folder
from recorder.agents.opencode import old_files
from recorder.agents.opencode.rows import Rows, start_folder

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

AGENT = Agent(
    name="opencode",
    title="OpenCode",
    program="opencode",
    resume_with="--session",
    home=Folder("~/.local/share", moved_by="XDG_DATA_HOME", below="opencode"),
    store=Database(
        file="opencode.db",
        moved_by="OPENCODE_DB",
        sessions=Table("session", "id", "time_updated"),
        family_tree="SELECT id, parent_id FROM session ORDER BY time_created",
        tables=(
            Table("message", "session_id", "time_updated", _MESSAGES),
            Table("part", "session_id", "time_updated", _PARTS),
        ),
        reader=Rows,
        before=old_files.sources,
    ),
    start_folder=start_folder,
)
