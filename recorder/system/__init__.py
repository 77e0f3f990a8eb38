"""What every part needs from the machine: folders, settings, files, processes and errors."""

import atexit
import gc
import sys

NAME: str = sys.platform
"""The system that hooks and services are written for. Tests set it to try another one."""


def is_windows() -> bool:
    return NAME == "win32"


def collect_garbage_seldom() -> None:
    """We make many small objects and few cycles, so collecting them is mostly wasted time."""
    gc.set_threshold(200_000, 10, 10)
    atexit.register(gc.freeze)  # The collection at exit would take an eighth of a command's time.
