"""Failures that are shown to the person."""

import sqlite3


class Problem(Exception):
    """A failure whose message is one line naming the cause and the remedy."""


class Upgraded(Problem):
    """This process is older than the installed code. The two would rebuild each other's index."""


def explain(error: Exception) -> str:
    """One line about any expected failure."""
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{place}. Mend that and try again."
    if isinstance(error, sqlite3.Error):
        return f"A database could not be used: {error}. Check the disk's space and permissions."
    return str(error)
