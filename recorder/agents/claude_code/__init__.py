"""Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from recorder.agents.claude_code.forks import inherited_until
from recorder.agents.claude_code.hooks import HOOKS
from recorder.agents.claude_code.transcript import SubagentNote, Transcript
from recorder.agents.kit.agent import Agent, scratch_in, worktrees_in
from recorder.agents.kit.files import Files, first_value, lines
from recorder.agents.kit.folders import Folder, entries

_old_subagents: dict[str, str] = {}
"""The session of each subagent file that lies beside the transcripts, as in old versions."""


def _owner(path: str, id: str) -> str:
    if id.startswith("agent-"):
        _old_subagents[path] = _old_subagents.get(path) or first_value(path, "sessionId")
        return _old_subagents[path]
    # A project's folder also holds folders that are no session's, such as its memory.
    if id.lower() == "memory":
        return ""
    project, inside, _ = path.rpartition(f"/{id}/")
    signs = f"{project}/{id}.jsonl", f"{project}/{id}/subagents"
    return id if not inside or any(map(os.path.exists, signs)) else ""


def _near(home: Path, id: str) -> Iterator[str]:
    for project in entries(home / "projects"):
        if any(os.path.lexists(f"{project.path}/{name}") for name in (id, f"{id}.jsonl")):
            for pattern in (f"{id}.jsonl", f"{id}/**", "agent-*.jsonl"):
                yield f"projects/{project.name}/{pattern}"


AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    program="claude",
    has_own_skills=True,
    resume_with="--resume",
    restorable=True,
    follows_chain=True,
    needs_start=False,
    home=Folder("~/.claude", moved_by="CLAUDE_CONFIG_DIR"),
    scratch=scratch_in(".claude"),
    worktrees=worktrees_in(".claude"),
    store=Files(
        lines("projects/*/{id}.jsonl", Transcript),
        lines("projects/*/{id}/tool-results/**", None),
        lines("projects/*/{id}/subagents/**/journal.jsonl", None),
        lines("projects/*/{id}/**/*.jsonl", Transcript),
        lines("projects/*/{id}/**/*.meta.json", SubagentNote),
        lines("projects/*/{id}/**", None),
        owner=_owner,
        near=_near,
    ),
    start_folder=lambda source: first_value(source.home / source.files[0], "cwd"),
    inherited_until=inherited_until,
    hooks=HOOKS,
)
