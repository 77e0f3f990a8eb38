"""Runs the sharing actions for the window. Everything here blocks, so it is for worker threads."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

from recorder.actions.live import Homes
from recorder.capture.archive import Archive, Tell
from recorder.errors import Problem, explain
from recorder.settings import Folders

if TYPE_CHECKING:
    from recorder.actions.sharing import Offer
    from recorder.report.contract import Visibility
    from recorder.share.ledger import Share

T = TypeVar("T")


class Sharer:
    """Its imports are deferred, since none of them may come before the first paint."""

    def __init__(self, folders: Folders, homes: Homes, tell: Tell) -> None:
        self._folders = folders
        self._homes = homes
        self._tell = tell

    def report_title(self, session_id: str) -> str:
        from recorder.actions.reporting import draft_report

        return self._with(lambda archive: draft_report(archive, session_id))[1].report.task.title

    def destinations(self) -> list[str]:
        """The default first."""
        from recorder.actions import sharing
        from recorder.share.destinations import GIST, LOCAL, OPENVIBE

        used = [share.destination for share in sharing.all_shares(self._folders)]
        default = sharing.default_destination(self._folders)
        return list(dict.fromkeys([default, LOCAL, OPENVIBE, GIST, *used]))

    def prepare(self, session_id: str, to: str | None = None, *, strict: bool = False) -> "Offer":
        from recorder.actions import sharing

        return self._with(
            lambda archive: sharing.prepare(archive, session_id, to=to, strict=strict)
        )

    def send(self, offer: "Offer", visibility: "Visibility") -> "Share":
        from recorder.actions import sharing

        return self._with(lambda archive: sharing.send(archive.folders, offer, visibility))

    def take_back(self, session_id: str) -> str:
        """Its newest link. Returns what happened."""
        from recorder.actions import sharing

        def work(archive: Archive) -> str:
            for share in sharing.all_shares(archive.folders):
                if share.session == session_id and not share.taken_back:
                    return sharing.outcome(sharing.unshare(archive.folders, share))
            raise Problem("This session has no link to take back.")

        return self._with(work)

    def _with(self, work: Callable[[Archive], T]) -> T:
        try:
            with closing(Archive(self._folders, self._tell, self._homes)) as archive:
                return work(archive)
        except (OSError, sqlite3.Error) as error:
            raise Problem(explain(error)) from error


def copy_to_system_clipboard(text: str) -> bool:
    import pyperclip

    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True
