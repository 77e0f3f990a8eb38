"""Lays published sessions out in a home folder, as their agents would have left them.

Projects that use Entire keep each session's transcript once for each commit, on a branch or in a
ref of its own.
"""

import hashlib
import json
import re
import subprocess

BRANCH = "entire/checkpoints/v1"
REFS = (
    f"refs/heads/{BRANCH}",
    f"refs/remotes/*/{BRANCH}",
    "refs/entire/checkpoints/[0-9A-Za-z][0-9A-Za-z]/????????*",
)


def lay_out(repository, home):
    for (agent, id), content in _longest_copies(repository).items():
        _WRITERS[agent](home, id, content)


def _longest_copies(repository):
    def git(*arguments):
        return subprocess.run(["git", "-C", repository, *arguments], capture_output=True).stdout

    copies = {}
    for ref in git("for-each-ref", "--format=%(refname)", *REFS).decode().split():
        for path in git("ls-tree", "-r", "--name-only", ref).decode().splitlines():
            if path.endswith("/full.jsonl") and (content := git("show", f"{ref}:{path}")):
                about = json.loads(git("show", f"{ref}:{path[:-10]}metadata.json") or "{}")
                key = about.get("agent"), agents_id(about)
                if key[0] in _WRITERS and len(content) > len(copies.get(key, b"")):
                    copies[key] = content
    return copies


def agents_id(about):
    """Entire once put the date before it."""
    return re.sub(r"^\d{4}-\d\d-\d\d-", "", about.get("session_id") or "")


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def _claude_code(home, id, content):
    _write(home / ".claude/projects/published" / f"{id}.jsonl", content)


def _codex(home, id, content):
    began = re.search(rb'"timestamp": ?"(.{19})', content)[1].decode().replace(":", "-")
    day = began[:10].replace("-", "/")
    _write(home / ".codex/sessions" / day / f"rollout-{began}-{id}.jsonl", content)


def _gemini_cli(home, id, content):
    project = hashlib.sha256(id.encode()).hexdigest()
    suffix = "json" if content.startswith(b"{\n") else "jsonl"
    _write(home / ".gemini/tmp" / project / "chats" / f"session-{id[:8]}.{suffix}", content)


def _opencode(home, id, content):
    """An export holds the same records as OpenCode's old files."""
    storage, export = home / ".local/share/opencode/storage", json.loads(content)
    _write(storage / "session/published" / f"{id}.json", export["info"])
    for message in export["messages"]:
        name = message["info"]["id"]
        own = message["info"].get("sessionID", id)  # Some exports hold later sessions' too.
        _write(storage / "message" / own / f"{name}.json", message["info"])
        for part in message["parts"]:
            _write(storage / "part" / name / f"{part['id']}.json", part)


_WRITERS = {
    "Claude Code": _claude_code,
    "Codex": _codex,
    "Gemini CLI": _gemini_cli,
    "OpenCode": _opencode,
}
