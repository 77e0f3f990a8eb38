"""Kilo CLI, which keeps OpenCode's tables. It gets no plugin, for the reason of OpenCode 1."""

from msgspec.structs import replace

from recorder.agents import opencode
from recorder.agents.kit.folders import Folder

AGENT = replace(
    opencode.AGENT,
    name="kilo",
    title="Kilo",
    program="kilo",
    home=Folder("~/.local/share", moved_by="XDG_DATA_HOME", below="kilo"),
    store=replace(opencode.STORE, files="kilo*.db", moved_by="KILO_DB", before=None),
    hooks=None,
)
