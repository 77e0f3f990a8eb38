"""Failures that are shown to the person."""

import errno
import sqlite3

_NO_ROOM = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_CANTOPEN),
)
_NOT_THE_CONTENT = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_NOMEM),
    *(sqlite3.SQLITE_TOOBIG, *_NO_ROOM),
)


class Problem(Exception):
    """A failure whose message is one line naming the cause and the remedy."""


class Upgraded(Problem):
    """This process is older than the installed code. The two would rebuild each other's index."""


class MissingToken(Problem):
    """The person has not signed in to the destination."""


class IndexDamaged(Exception):
    """A value in the index fails its checksum."""


def is_corruption(error: BaseException) -> bool:
    """Whether the error itself says that stored bytes are wrong."""
    if type(error) is sqlite3.OperationalError and not hasattr(error, "sqlite_errorcode"):
        return True  # Python raises this one itself, for text that is not UTF-8.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, IndexDamaged) or code in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
    )


def may_be_corruption(error: BaseException) -> bool:
    """A missing table gives the same error as a wrong query. A full disk or a lock is neither."""
    if not isinstance(error, sqlite3.DatabaseError):
        return is_corruption(error)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NOT_THE_CONTENT


def is_out_of_room(error: BaseException) -> bool:
    """The disk is full, or cannot be written to."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_ROOM


def cannot_write(error: BaseException) -> bool:
    """It judges our own files. With an agent's, a lack of permission is that one file's trouble."""
    return is_out_of_room(error) or isinstance(error, PermissionError)


EXPECTED = Problem, OSError, sqlite3.Error, IndexDamaged


def explain(error: Exception) -> str:
    """One line about any expected failure."""
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{place}. Mend that and try again."
    if isinstance(error, sqlite3.Error):
        return f"A database could not be used: {error}. Check the disk's space and permissions."
    return str(error)
