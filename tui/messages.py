"""All that threads and widgets say to the screen."""

from dataclasses import dataclass

from textual.message import Message

from recorder.actions.live import News, Retried


@dataclass
class NewsArrived(Message):
    news: News


@dataclass
class Notice(Message):
    text: str


@dataclass
class SessionChosen(Message):
    session_id: str


@dataclass
class ShareRetried(Message):
    retried: Retried
