"""Kilo CLI, which keeps OpenCode's tables. It gets no plugin, for the reason of OpenCode 1."""

from msgspec.structs import replace

from recorder.agents.kit.agent import scratch_in, worktrees_in
from recorder.agents.kit.folders import Folder
from recorder.agents.opencode import AGENT as OPENCODE
from recorder.agents.opencode import STORE

AGENT = replace(
    OPENCODE,
    name="kilo",
    title="Kilo",
    program="kilo",
    home=Folder("~/.local/share", moved_by="XDG_DATA_HOME", below="kilo"),
    store=replace(STORE, files="kilo*.db", moved_by="KILO_DB", before=None),
    scratch=scratch_in(".kilo") + r"|(?:\.|.*/share/)kilo/plans/",
    worktrees=worktrees_in(".kilo"),
    hooks=None,
)
