"""All that threads and widgets say to the screen."""

from dataclasses import dataclass

from textual.message import Message

from recorder.actions.live import News


@dataclass
class NewsArrived(Message):
    news: News


@dataclass
class Notice(Message):
    text: str


@dataclass
class SessionChosen(Message):
    session_id: str
