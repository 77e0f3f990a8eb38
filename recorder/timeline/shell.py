"""Splits a shell command line into the simple commands that it runs."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import tree_sitter_bash
from msgspec import Struct
from tree_sitter import Language, Node, Parser

from recorder.model.paths import in_shell

MAX_PARSED_BYTES = 64 * 1024
"""Longer command lines are named by their start. Past this it is a file's text, not commands."""

_JOINERS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_WRITING = (">", ">>", ">|", "&>", "&>>")
_PLAIN = re.compile(rb"[^(`<>]*")
_BRANCHING = frozenset(
    "if_statement for_statement c_style_for_statement while_statement case_statement "
    "function_definition negated_command".split()
)


class SimpleCommand(Struct, gc=False):
    words: list[str]
    folder: str = ""
    """Where the line's own `cd`s have led by then."""
    then: str = ";"
    """What joins it to the next: `&&`, `||`, `|`, `&` or `;`."""
    is_substituted: bool = False
    """It stands in `$(…)`, so the line's exit status is not its own."""
    writes: str = ""
    """The file that its output goes to."""
    has_heredoc: bool = False


@cache
def _parser() -> "Parser":
    return Parser(Language(tree_sitter_bash.language()))


@lru_cache(maxsize=4)
def _parsed(data: bytes) -> "Node":
    return _parser().parse(data).root_node


def simple_commands(line: str, folder: str = "") -> list[SimpleCommand]:
    """They come in order. Heredocs, quoted text and function bodies hold no commands."""
    commands: list[SimpleCommand] = []
    last = SimpleCommand([])
    root = _parsed(line.encode()[:MAX_PARSED_BYTES])
    pending: list[tuple[Node | str, bool]] = [(root, False)]
    while pending:
        node, is_substituted = pending.pop()
        if isinstance(node, str):  # A subshell ends, and its `cd`s with it.
            folder = node
            continue
        kind = node.type
        if kind == "command" and (name := node.child_by_field_name("name")):
            words = [*map(_word, [name, *node.children_by_field_name("argument")])]
            commands.append(SimpleCommand(words, folder, is_substituted=is_substituted))
            last = last if is_substituted else commands[-1]
            if words[0] in ("cd", "pushd") and words[1:]:
                folder = in_shell(folder, words[-1])
        elif kind in ("test_command", "declaration_command") and not is_substituted:
            commands.append(last := SimpleCommand(["test" if kind == "test_command" else "export"]))
        elif kind in _JOINERS and not is_substituted:
            last.then = _JOINERS[kind]
        elif kind == "file_redirect" and not is_substituted:
            is_of_errors = bool(node.child_by_field_name("descriptor"))
            last.writes = ("" if is_of_errors else _written_by(node)) or last.writes
        elif kind not in ("heredoc_body", "function_definition", "command"):
            last.has_heredoc |= kind == "heredoc_redirect" and not is_substituted
            if kind == "subshell" or kind in _SUBSTITUTIONS:
                pending.append((folder, False))
            is_substituted |= kind in _SUBSTITUTIONS
            pending += [(child, is_substituted) for child in reversed(node.children)]
    return commands


class Survey(NamedTuple):
    """All that a line may run or write to, wherever that stands in it."""

    commands: list[SimpleCommand]
    targets: list[str]
    branches: bool
    """It has a loop, a condition, a function or a negation."""


def survey(line: str) -> Survey | None:
    """Returns None if the line is too long, or is not all understood."""
    data = line.encode()
    if len(data) > MAX_PARSED_BYTES or (root := _parsed(data)).has_error:
        return None
    commands, targets, branches, pending = [], [], False, [root]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind == "command" and (name := node.child_by_field_name("name")):
            words = [name, *node.children_by_field_name("argument")]
            commands.append(SimpleCommand([*map(_word, words)]))
        elif kind == "file_redirect" and (target := _written_by(node)):
            targets.append(target)
        branches |= kind in _BRANCHING
        # Only a substitution puts a command or a redirection inside a command's words.
        if kind != "command" or not _PLAIN.fullmatch(data, node.start_byte, node.end_byte):
            pending += node.named_children
    return Survey(commands, targets, branches)


def _written_by(redirect: "Node") -> str:
    target = redirect.child_by_field_name("destination")
    signs = {child.type for child in redirect.children}
    is_writing = not signs.isdisjoint(_WRITING) or (">&" in signs and "number" not in signs)
    return _word(target) if target and is_writing else ""


def _word(node: "Node") -> str:
    text = (node.text or b"").decode(errors="replace")
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted else text
