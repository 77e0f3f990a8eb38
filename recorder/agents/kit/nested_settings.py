"""Hooks that are entries in the person's own settings: `hooks`, an event, a group, a handler."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recorder.agents.kit import json_edit
from recorder.agents.kit.hooks import HookCommand, Hooks, Original
from recorder.system.errors import Problem
from recorder.system.folders import SCRIPT_STEM

_PLACEHOLDER: dict[str, list[Any]] = {"hooks": []}
"""What is left of our group where removing it would move those after it."""


class NestedSettings(Hooks, frozen=True, kw_only=True):
    timeout: int
    has_comments: bool = False
    """The file may hold // and /* */ comments."""
    by_position: bool = False
    """The agent remembers consent by a hook's place in its list, so others' must not move."""
    names_shell: bool = False
    """On Windows a handler says which shell its command is for."""
    grouped: bool = True
    """Without groups, an event lists its handlers itself."""
    blank: str = "{}\n"
    """What a new file starts as."""

    def original(self, file: Path, text: str | None) -> Original:
        hooks = json_edit.parse(self._checked(file, text)).get("hooks")
        empty = [["hooks", event] for event, groups in (hooks or {}).items() if groups == []]
        return Original(text is not None, [["hooks"]] if hooks == {} else empty)

    def added(
        self, file: Path, text: str | None, wanted: dict[str, HookCommand], was: Original
    ) -> str:
        text = self._checked(file, text)
        handlers = {event: self._handler(command) for event, command in wanted.items()}
        # Handlers that are right stay where they are, since the order of hooks is the person's.
        stale = [route for route, found in _ours(text) if found != handlers.get(route[1])]
        text = self._without(text, stale, was)
        present = {route[1] for route, _ in _ours(text)}
        for event, handler in handlers.items():
            if event not in present:
                text = self._with(text, event, handler)
        return text

    def removed(self, file: Path, text: str, was: Original) -> str | None:
        if not (routes := [route for route, _ in _ours(self._checked(file, text))]):
            return text
        text = self._without(text, routes, was)
        return text if was.existed or "".join(text.split()) != "".join(self.blank.split()) else None

    def _handler(self, command: HookCommand) -> dict[str, Any]:
        handler = {"command": command.shell, "timeout": self.timeout}
        if self.names_shell and command.language:
            handler["shell"] = command.language
        return {"type": "command"} | handler if self.grouped else handler

    def _checked(self, file: Path, text: str | None) -> str:
        """The settings, once it is sure that hooks can be added to them."""
        text = text if text and text.strip() else self.blank
        remedy = "It was left untouched; correct it and try again."
        try:
            settings = json_edit.parse(text, comments=self.has_comments)
        except (ValueError, RecursionError) as error:
            raise Problem(f"{file} is not valid JSON: {error}. {remedy}") from error
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not isinstance(hooks, dict):
            raise Problem(f'{file} must be a JSON object, and so must its "hooks". {remedy}')
        return text

    def _with(self, text: str, event: str, handler: dict[str, Any]) -> str:
        group = {"hooks": [handler]} if self.grouped else handler
        hooks = json_edit.parse(text).get("hooks")
        if hooks is None:
            return json_edit.append(text, [], {event: [group]}, key="hooks")
        if event not in hooks:
            return json_edit.append(text, ["hooks"], [group], key=event)
        if not isinstance(hooks[event], list):
            raise Problem(f'"hooks.{event}" in the settings must be a list. Nothing was changed.')
        if self.by_position and _PLACEHOLDER in hooks[event]:
            route = "hooks", event, hooks[event].index(_PLACEHOLDER), "hooks"
            return json_edit.append(text, route, handler)
        return json_edit.append(text, ["hooks", event], group)

    def _without(self, text: str, routes: list[list[Any]], was: Original) -> str:
        """Remove each handler, and with it the containers that held nothing else."""
        for route in reversed(routes):
            hooks = json_edit.parse(text)["hooks"]
            groups = hooks[route[1]]
            containers = [(groups, route[:2]), (hooks, route[:1])]
            if route[3:]:
                containers.insert(0, (groups[route[2]]["hooks"], route[:3]))
            for container, outer in containers:
                holds_a_place = self.by_position and outer[2:] and outer[2] < len(groups) - 1
                if len(container) > 1 or outer in was.empty or holds_a_place:
                    break
                route = outer
            text = json_edit.remove(text, route)
        return text


def _ours(text: str) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """The route to each of our handlers."""
    for event, groups in json_edit.parse(text).get("hooks", {}).items():
        for number, group in enumerate(_items(groups)):
            if _is_ours(group):
                yield ["hooks", event, number], group
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for place, handler in enumerate(_items(handlers)):
                if _is_ours(handler):
                    yield ["hooks", event, number, "hooks", place], handler


def _is_ours(handler: Any) -> bool:
    return isinstance(handler, dict) and f"/{SCRIPT_STEM}." in str(handler.get("command"))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
