"""The system that we write hooks and services for. Tests set NAME to try another's."""

import sys

NAME: str = sys.platform


def is_windows() -> bool:
    return NAME == "win32"
