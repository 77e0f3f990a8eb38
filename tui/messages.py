"""All that threads and widgets say to a screen."""

from dataclasses import dataclass

from textual.message import Message

from recorder.app.alerts import Alert
from recorder.app.inbox import News
from recorder.app.retry import Retried
from recorder.model.steps import Step


@dataclass
class Heard(Message):
    news: News | Retried | Alert


@dataclass
class SessionChosen(Message):
    session_id: str | None


@dataclass
class StepPointedAt(Message):
    step: Step


@dataclass
class Picked(Message):
    """An option of a Choice."""

    choice: str
    value: str
