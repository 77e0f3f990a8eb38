"""Gemini CLI. An upgrade and a resume leave up to three copies of a chat."""

import hashlib
import re
from contextlib import suppress
from pathlib import PurePosixPath

from recorder.agents.gemini_cli.chat import RESTATING, Chat, records_in
from recorder.agents.gemini_cli.hooks import HOOKS
from recorder.agents.kit.agent import Agent, scratch_in, worktrees_in
from recorder.agents.kit.files import Files, document, lines
from recorder.agents.kit.folders import Folder, start_of
from recorder.agents.kit.stores import Source
from recorder.system.decoding import Unreadable, decode


def _start_folder(source: Source) -> str:
    """A chat holds only the folder's hash. Old versions wrote the folder down nowhere."""
    for name in source.files:
        note = source.home.joinpath(*name.split("/")[:2], ".project_root")
        if folder := start_of(note, 4096).decode(errors="replace").rstrip("\r\n"):
            return folder
    content = start_of(source.home / source.files[0], 1 << 20)
    named = set(re.findall(r'(?<![\w.])(?:/[^/\s"\\`]+){1,20}', content.decode(errors="replace")))
    candidates = {str(up) for path in map(PurePosixPath, named) for up in (path, *path.parents)}
    with suppress(Unreadable):
        known = start_of(source.home / "projects.json", 1 << 20)
        candidates.update(decode(known, dict[str, dict[str, str]]).get("projects", ()))
    hashes = {hashlib.sha256(folder.encode()).hexdigest(): folder for folder in candidates}
    return hashes.get(_stated("projectHash", content), "")


def _stated(field: str, content: bytes) -> str:
    found = re.search(rb'"%b":\s*"([\w-]+)"' % field.encode(), content[:1024])
    return found[1].decode() if found else ""


AGENT = Agent(
    name="gemini-cli",
    title="Gemini CLI",
    program="gemini",
    start_with=("-i",),
    resume_with="--resume",
    restorable=True,
    home=Folder("~", moved_by="GEMINI_CLI_HOME", below=".gemini"),
    scratch=scratch_in(".gemini"),
    worktrees=worktrees_in(".gemini"),
    other_homes=(Folder("~/.cache/.gemini"),),  # Its macOS sandbox writes here.
    store=Files(
        lines("tmp/*/chats/*.jsonl", Chat, RESTATING),
        document("tmp/*/chats/*.json", Chat, records_in),
        lines("tmp/*/chats/{id}/*.jsonl", Chat, RESTATING),
        document("tmp/*/chats/{id}/*.json", Chat, records_in),
        owner=lambda path, id: id or _stated("sessionId", start_of(path, 1024)),
        # A name holds the first eight characters of the id.
        near=lambda home, id: [f"tmp/*/chats/*{id[:8]}*", f"tmp/*/chats/{id}/*"],
    ),
    start_folder=_start_folder,
    hooks=HOOKS,
)
