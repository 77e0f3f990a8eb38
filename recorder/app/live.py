"""Follows everything that is going on, for a window or for `watch`."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from subprocess import Popen

from recorder.app.alerts import Alert, AlertTracker
from recorder.app.inbox import Inbox, News, first_paint
from recorder.app.retry import Retried, retry_shares
from recorder.index.database import DRIFT, ImportProgress
from recorder.index.filters import Filter
from recorder.ingest.archive import Archive, Homes, Tell
from recorder.ingest.background import log
from recorder.ingest.follow import Follower
from recorder.ingest.hook import health
from recorder.ingest.recent import take_in_recent
from recorder.system import notices
from recorder.system.decoding import decode
from recorder.system.desktop import notify_desktop
from recorder.system.errors import EXPECTED, Upgraded, explain
from recorder.system.folders import Folders
from recorder.system.processes import start_detached
from recorder.system.settings import config_fault
from recorder.vault.labels import ref_of_session
from recorder.vault.seen import SeenMarks

_IMPORT_NEWS_SECONDS = 0.5
"""Painting the list for each imported session would take a core, and hold live steps up."""

_OUTBOX_SECONDS = 3
_TIDY_SECONDS = 3600
_TROUBLE_SECONDS = 15
_DRIFT_TOLD = "drift told"


class Live:
    """`run` blocks its thread and calls back from it. The other methods are for any thread."""

    def __init__(
        self,
        folders: Folders,
        on_news: Callable[[News | Retried | Alert], None],
        on_notice: Tell,
        homes: Homes = None,
    ) -> None:
        """With `homes`, only those folders are followed and no history is imported."""
        self._folders = folders
        self._on_news = on_news
        self._on_notice = on_notice
        self._homes = homes
        self._wake = threading.Event()
        self._stopped = threading.Event()
        self._wanted: str | None = None
        self._filter = Filter()
        self._last_trouble = ""
        self._importer: Popen[bytes] | None = None
        self._alerts = AlertTracker()
        self._tidied_at = self._told_at = time.monotonic()
        self._inbox: Inbox | None = None
        self._told: News | None = None
        self._trouble, self._trouble_due_at = "", 0.0

    def select(self, id: str) -> None:
        """The session whose steps are wanted, or "" for none."""
        self._wanted = id
        self._wake.set()

    def set_filter(self, wanted: Filter) -> None:
        self._filter = wanted
        self._wake.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()

    def first_paint(self) -> News:
        """Reads just enough to open the window, before `run`."""
        with closing(Archive(self._folders, self._on_notice, self._homes)) as archive:
            return archive.retry_after_rebuild(
                lambda _: first_paint(
                    archive.index, SeenMarks(self._folders.seen), paused=archive.opt_outs.is_paused
                )
            )

    def run(self) -> None:
        with closing(Archive(self._folders, self._on_notice, self._homes)) as archive:

            def guard(work: Callable[[], None]) -> None:
                self._guarded(lambda: archive.retry_after_rebuild(lambda _: work()))

            threading.Thread(target=self._empty_outbox, daemon=True).start()
            # It watches before the import lists the sessions, so that none falls between the two.
            with closing(Follower(archive, self._wake)) as follower:
                guard(partial(self._publish, archive))
                for _ in follower.ticks(guard):
                    if self._stopped.is_set():
                        return
                    guard(partial(self._publish, archive))
                    if self._inbox:
                        for session in self._inbox.open.values():
                            follower.follow(ref_of_session(session))

    def _publish(self, archive: Archive) -> None:
        archive.reopen_if_replaced()
        if not self._inbox or self._inbox.index is not archive.index:
            self._look_for_trouble(archive)  # Before the import takes a backlog in.
            self._import(archive)
            self._inbox, self._told = Inbox(archive.index, self._folders.seen), None
        inbox, told = self._inbox, self._told
        changed = inbox.update(self._wanted, self._filter)
        importing = self._progress(archive.index.import_progress)
        self._look_for_trouble(archive)
        news = News(
            sessions=inbox.sessions,
            selected=inbox.selected,
            steps=inbox.steps,
            importing=importing,
            paused=archive.opt_outs.is_paused,
            trouble=self._trouble,
            unseen=inbox.unseen,
            filtered_by=inbox.filtered_by,
            matching=inbox.matching,
            clash=inbox.clash,
        )
        alerts = list(filter(None, map(self._alerts.alert, changed)))
        is_live = alerts or any(session.state.is_open for session in changed)
        is_owed = not told or news.sessions is not told.sessions or news[3:] != told[3:]
        can_wait = importing and time.monotonic() - self._told_at < _IMPORT_NEWS_SECONDS
        is_asked_for = (
            not told or news.steps is not told.steps or news.filtered_by != told.filtered_by
        )
        if is_asked_for or is_live or (is_owed and not can_wait):
            self._told, self._told_at = news, time.monotonic()
            self._on_news(news)
        for alert in alerts:
            self._on_news(alert)
        if time.monotonic() - self._tidied_at > _TIDY_SECONDS:
            self._tidied_at = time.monotonic()
            if not importing:
                self._import(archive)  # It also tidies, and looks for drift.
        self._tell_drift(archive)

    def _look_for_trouble(self, archive: Archive) -> None:
        if time.monotonic() < self._trouble_due_at:
            return
        self._trouble_due_at = time.monotonic() + _TROUBLE_SECONDS
        before, self._trouble = self._trouble, health.trouble(self._folders)
        self._trouble = self._trouble or config_fault(self._folders)
        if archive.write_error:
            self._trouble = f"Nothing new can be recorded. {explain(archive.write_error)}"
        for words in {self._trouble} - {before, ""} | set(notices.collect(self._folders)):
            self._on_notice(words)

    def _tell_drift(self, archive: Archive) -> None:
        """Each is told once, and again only if it comes back after it was gone."""
        if (noted := archive.index.note(DRIFT)) and noted != archive.index.note(_DRIFT_TOLD):
            told = decode(archive.index.note(_DRIFT_TOLD) or b"{}", dict[str, str])
            archive.index.set_note(_DRIFT_TOLD, noted)
            for kind, words in decode(noted, dict[str, str]).items():
                if kind not in told:
                    self._on_notice(words)

    def _import(self, archive: Archive) -> None:
        if self._homes is None and not archive.write_error:
            job = "recorder.app.background", "history"
            self._importer = start_detached(*job, *self._folders.arguments)
        else:
            take_in_recent(archive)

    def _progress(self, noted: ImportProgress) -> ImportProgress | None:
        if not self._importer or self._importer.poll() is not None:
            return None
        return noted if noted.indexed < noted.total else ImportProgress()

    def _empty_outbox(self) -> None:
        """It has a thread of its own, since the network may be slow."""

        def retry(wake: bool) -> None:
            for retried in retry_shares(self._folders, only_due=True, wake=wake):
                self._on_news(retried)

        self._guarded(partial(retry, wake=True))
        while not self._stopped.wait(_OUTBOX_SECONDS):
            self._guarded(partial(retry, wake=False))

    def _guarded(self, work: Callable[[], None]) -> None:
        """A full disk or a broken config is said once, and tried again until it is mended."""
        try:
            work()
        except Upgraded:
            raise
        except EXPECTED as error:
            trouble = explain(error)
            if trouble != self._last_trouble and not self._stopped.is_set():
                self._on_notice(trouble)
            self._last_trouble = trouble


def watch(folders: Folders, tell: Tell, *, notify: bool) -> None:
    """Until it is interrupted."""

    def on_news(news: News | Retried | Alert) -> None:
        if isinstance(news, Retried):
            tell(news.outcome)
        elif isinstance(news, Alert):
            tell(f"{news.words} (session {news.session.id[:8]}).")
            if notify:
                threading.Thread(target=notify_desktop, args=[news.words], daemon=True).start()

    def on_notice(message: str) -> None:
        tell(message)
        log(folders, message)

    live = Live(folders, on_news, on_notice)
    live.select("")
    try:
        live.run()
    except KeyboardInterrupt:
        live.stop()
