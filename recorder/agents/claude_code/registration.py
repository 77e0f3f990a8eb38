"""Which hook events are safe to register with the installed Claude Code."""

import re
import shutil
import subprocess
from pathlib import Path

from msgspec.structs import replace

from recorder.agents.base import HookSettings

Version = tuple[int, ...]

_VERIFIED: Version = (2, 1, 358)
_ASSUMED: Version = (2, 0, 0)

# An old version ignores the whole settings file, deny rules included, over one unknown event.
# WorktreeCreate, PreCompact, PostCompact and MessageDisplay are missing on purpose: even a
# silent hook on them changes what the agent does, sends or shows.
_KNOWN_SINCE: dict[str, Version] = {
    "SessionStart": (1, 0, 62),
    "UserPromptSubmit": (1, 0, 54),
    "PreToolUse": (),
    "PermissionRequest": _VERIFIED,
    "PostToolUse": (),
    "PostToolUseFailure": _VERIFIED,
    "PostToolBatch": _VERIFIED,
    "Notification": (),
    "SubagentStart": _VERIFIED,
    "SubagentStop": (1, 0, 41),
    "Stop": (),
    "StopFailure": _VERIFIED,
    "Interrupt": _VERIFIED,
    "SessionEnd": (1, 0, 85),
}

_CATCH_UP_ON = frozenset({"SessionStart", "Stop", "StopFailure", "Interrupt", "SessionEnd"})


def hook_settings(home: Path) -> HookSettings:
    version = _installed_version()
    events = tuple(name for name, since in _KNOWN_SINCE.items() if (version or _ASSUMED) >= since)
    note = ""
    if len(events) < len(_KNOWN_SINCE):
        cause = "This version is an older one" if version else "`claude --version` gave no answer"
        note = f"{cause}, so only the basic events are hooked. Install again after an upgrade."
    settings = HookSettings(home / "settings.json", events, _CATCH_UP_ON, 5, "CLAUDE_PID", note)
    # On Windows it uses Git's bash where there is one.
    return settings if shutil.which("git") else replace(settings, windows_shell="powershell")


def _installed_version() -> Version | None:
    try:
        command = [shutil.which("claude") or "claude", "--version"]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", answer.stdout)
    return tuple(map(int, found.groups())) if found and answer.returncode == 0 else None
