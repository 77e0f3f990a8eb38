"""What every part needs from the machine: folders, settings, files, processes and errors."""

import sys

NAME: str = sys.platform
"""The system that hooks and services are written for. Tests set it to try another one."""


def is_windows() -> bool:
    return NAME == "win32"
