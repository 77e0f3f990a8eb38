"""Splits a shell command line into the simple commands that it runs."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_PARSED_BYTES = 64 * 1024
"""Longer command lines are named by their start. Past this it is a file's text, not commands."""


@cache
def _parser() -> "Parser":
    # Deferred: a sync with nothing new never names a command.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def simple_commands(line: str) -> list[list[str]]:
    """The words of each command. Heredocs, quoted text and function bodies hold no commands."""
    commands = []
    pending = [_parser().parse(line.encode()[:MAX_PARSED_BYTES]).root_node]
    while pending:
        node = pending.pop()
        if node.type == "command":
            if name := node.child_by_field_name("name"):
                commands.append([*map(_word, [name, *node.children_by_field_name("argument")])])
        elif node.type not in ("heredoc_body", "function_definition"):
            pending += reversed(node.named_children)
    return commands


def _word(node: "Node") -> str:
    text = (node.text or b"").decode(errors="replace")
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted else text
