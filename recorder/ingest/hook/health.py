"""Tells whether the hooks' payloads still reach the vault by themselves. Every command asks."""

import os
import re
import shlex
import time
from ast import literal_eval
from pathlib import Path

from recorder.ingest import spool
from recorder.ingest.hook import health
from recorder.ingest.hook.receipts import receipts
from recorder.model.text import age
from recorder.system import notices
from recorder.system.folders import Folders

_LATE_SECONDS = 600
"""A payload that starts a catch-up is taken in within seconds."""

_NEEDED = re.compile(
    r"(?m)^\[ -e (.+) \] \|\| exit 1 #|^ +(.+) -(?:I|EP) -m "
    r"|^PROGRAM = (.+)|^CATCH_UP = \[(.+?), '-"
)
"""The launcher and the Python that a hook script of either kind names."""


def why_broken(folders: Folders) -> str:
    """What keeps the installed hook from working, or nothing."""
    # The first release's receipts have neither events nor files.
    if not (hooked := [r for r in receipts(folders) if r.events or not r.files]):
        return ""
    if not scripts_in(folders) and any(receipt.events for receipt in hooked):
        return "the hook's script is gone"
    return f"the hook starts {path}, which is gone" if (path := missing_program(folders)) else ""


def backlog(folders: Folders) -> str:
    """Says so if a payload that should have started a catch-up is still in the spool."""
    now = time.time()
    for delivery in spool.deliveries(folders.spool):
        if (waited := now - delivery.written_ns / 1e9) < _LATE_SECONDS:
            break
        from recorder.agents import PROGRAMS  # `status` seldom gets here, and needs no agent.

        hooks = PROGRAMS[delivery.agent].hooks if delivery.agent in PROGRAMS else None
        if hooks and delivery.event in hooks.catch_up_on:
            return f"what the hooks saved {age(waited)} was not taken in by itself"
    return ""


def trouble(folders: Folders) -> str:
    """One line for the person, or nothing."""
    if cause := why_broken(folders):
        return f"Recording is broken: {cause}. Run `stepreel install`."
    if cause := backlog(folders):
        return f"Recording fell behind: {cause}. Run `stepreel doctor`."
    return ""


def scripts_in(folders: Folders) -> list[Path]:
    return [script for script in map(folders.hook_script, ("sh", "py")) if script.exists()]


def missing_program(folders: Folders) -> str:
    for script in scripts_in(folders):
        for found in _NEEDED.finditer(script.read_text("utf-8", "replace")):
            if not os.path.exists(path := _unquoted(found[found.lastindex or 0], script.suffix)):
                return path
    return ""


def _unquoted(word: str, suffix: str) -> str:
    if suffix == ".py":
        return str(literal_eval(word))
    return shlex.split(word)[0]


def pending_notices(folders: Folders) -> list[str]:
    """That recording is broken, and what background work has left to say."""
    trouble = health.trouble(folders) if folders.spool.is_dir() else ""
    return [*filter(None, [trouble]), *notices.collect(folders)]
