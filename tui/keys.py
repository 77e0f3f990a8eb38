"""The main screen's keys. The footer, the help and the command palette are all made from them."""

from dataclasses import replace
from typing import Any

from textual.app import App
from textual.binding import Binding


def _key(keys: str, action: str, help: str, footer: str = "") -> Binding:
    return Binding(keys, action, footer or help, show=bool(footer), tooltip=help)


KEYS = {
    "Session": [
        _key("o", "reach", "Go to the agent, or resume", "Agent"),
        _key("v", "conversation", "Read the conversation", "Read"),
        _key("r", "review", "Review it before merging", "Review"),
        _key("D", "changes", "Show what it changed", "Diff"),
        _key("c", "copy_resume", "Copy the resume command"),
    ],
    "Timeline": [
        _key("enter", "inspect", "Open the step's detail", "Step"),
        _key("space", "fold", "Fold a turn or a subagent"),
        _key("minus", "fold_all", "Fold or unfold all turns"),
        _key("z", "zoom", "Give it the whole width"),
        _key("n", "jump('failure', 1)", "Next failure"),
        _key("N", "jump('failure', -1)", "Previous failure"),
        _key("t", "jump('test run', 1)", "Next test run"),
        _key("T", "jump('test run', -1)", "Previous test run"),
        _key("right_square_bracket", "jump('turn', 1)", "Next turn"),
        _key("left_square_bracket", "jump('turn', -1)", "Previous turn"),
    ],
    "All sessions": [
        # Ahead of other keys, or the words that follow it at once would be taken for keys.
        replace(_key("slash", "search", "Search all sessions", "Search"), priority=True),
        _key("f", "filter('tests')", "Tests failed, or failing now"),
        _key("V", "filter('verdict')", "Filter by how checks stand"),
        _key("p", "filter('project')", "Filter by project"),
        _key("a", "filter('agent')", "Filter by agent"),
        _key("d", "filter('within')", "Filter by date"),
        _key("escape", "clear_filter", "Clear the filters"),
        _key("dollar_sign", "stats", "Show cost and time"),
        _key("i", "install", "Install the hooks"),
    ],
    "Share": [
        _key("s", "share", "Share an unlisted report", "Share"),
        _key("S", "preview", "Preview and edit it first"),
        _key("w", "preview(True)", "Share beyond this machine"),
        _key("u", "take_back", "Take the link back"),
        _key("L", "shares", "List all links"),
        _key("H", "hand_off", "Hand it to another agent"),
    ],
    "Basics": [  # The help has one sentence for these, so that it fits in 24 lines.
        _key("left,h", "go_left", "Go to the sessions"),
        _key("right,l", "app.focus('timeline')", "Go to the timeline"),
        _key("question_mark", "help", "Show the keys", "Help"),
        _key("q", "app.quit", "Quit", "Quit"),
    ],
}


def shown(app: App[Any], binding: Binding) -> str:
    return " ".join(app.get_key_display(Binding(key, "")) for key in binding.key.split(","))


ALL = [binding for group in KEYS.values() for binding in group]
