"""Splits a shell command line into the simple commands that it runs."""

import re
from enum import IntEnum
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
_LINE_END = re.compile(rb"\n(?<!\\\n)")
_MAX_REPAIRS = 20
_HEREDOC = re.compile(
    rb"""(?<!<)<<-? ?(?P<quote>['"]?)(?P<name>[A-Za-z_]\w*)(?P=quote)(?P<rest>.*)"""
)
_HEREDOC_FILE = b"/dev/stdin"
_RUNS = re.compile(rb"\$\(|`")
_PLAIN = re.compile(rb"[^(`<>]*")


class Nesting(IntEnum):
    """How little the line's exit status says of a command, because of what it stands in."""

    NONE = 0
    ONLY_FAILURE = 1
    """In a loop, or after `||`, it may have failed or never run though the line succeeds."""
    NOTHING = 2
    """It stands in a branch, a negation, or a line that is not all understood."""
    PIPED = 3
    """It stands in a group whose output goes into a pipe."""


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
    nesting: Nesting = Nesting.NONE


_NESTINGS = {
    **dict.fromkeys(("subshell", "compound_statement"), Nesting.NONE),
    **dict.fromkeys(("for_statement", "c_style_for_statement"), Nesting.ONLY_FAILURE),
    **dict.fromkeys(
        ("if_statement", "while_statement", "case_statement", "negated_command"), Nesting.NOTHING
    ),
}
_BRANCHING = {"function_definition", *(kind for kind, nesting in _NESTINGS.items() if nesting)}
_BUILT_IN = {"test_command": "test", "declaration_command": "export", "unset_command": "unset"}


class _Group(NamedTuple):
    end: int
    """Its last byte."""
    first: int
    """The place of its first command."""
    nesting: Nesting


@cache
def _parser() -> "Parser":
    return Parser(Language(tree_sitter_bash.language()))


@lru_cache(maxsize=4)
def _parsed(data: bytes) -> "Node":
    """It rewrites the two kinds of line that the grammar gets wrong.

    It refuses most of what can follow a heredoc on its first line. And after a pipe of three
    commands it may take the next lines for more arguments, unless a semicolon ends that one.
    """
    root = _parser().parse(data).root_node
    if root.has_error and b"<<" in data:
        data = _without_heredocs(data)
        root = _parser().parse(data).root_node
    for _ in range(_MAX_REPAIRS if b"|" in data else 0):
        if not (end := _first_missed_end(root, data)):
            break
        data = b"%b;%b" % (data[:end], data[end:])
        root = _parser().parse(data).root_node
    return root


def _without_heredocs(data: bytes) -> bytes:
    """Each becomes a read of `_HEREDOC_FILE`, unless its text can run a command."""
    for _ in range(_MAX_REPAIRS):
        if not (start := _HEREDOC.search(data)):
            break
        end = re.compile(rb"\n\t*%b$" % start["name"], re.MULTILINE).search(data, start.end())
        if not end or (not start["quote"] and _RUNS.search(data, start.end(), end.start())):
            break
        before, after = data[: start.start()], data[end.end() :]
        data = b"%b<%b%b%b" % (before, _HEREDOC_FILE, start["rest"], after)
    return data


def _first_missed_end(root: "Node", data: bytes) -> int:
    """Where the first command ends that was read on past its line, or 0."""
    for found in _LINE_END.finditer(data, data.index(b"|")):
        node = root.descendant_for_byte_range(*found.span())
        if node and node.type in ("command", "file_redirect"):
            words = (child for child in node.children if child.type != "comment")
            return max((w.end_byte for w in words if w.end_byte <= found.start()), default=0)
    return 0


def simple_commands(line: str, folder: str = "") -> list[SimpleCommand]:
    """They come in order. Heredocs, quoted text and function bodies hold no commands."""
    commands: list[SimpleCommand] = []
    last, last_end = SimpleCommand([]), 0
    root = _parsed((data := line.encode())[:MAX_PARSED_BYTES])
    is_understood = not root.has_error and len(data) <= MAX_PARSED_BYTES
    groups = [] if is_understood else [_Group(root.end_byte, 0, Nesting.NOTHING)]
    pending: list[tuple[Node | str, bool]] = [(root, False)]
    while pending:
        node, is_substituted = pending.pop()
        if isinstance(node, str):  # A subshell ends, and its `cd`s with it.
            folder = node
            continue
        kind = node.type
        if words := _words_of(node, kind, is_substituted=is_substituted):
            commands.append(SimpleCommand(words, folder, is_substituted=is_substituted))
            for group in groups:
                if node.start_byte < group.end:
                    commands[-1].nesting = max(commands[-1].nesting, group.nesting)
            if not is_substituted:
                last, last_end = commands[-1], node.end_byte
            if words[0] in ("cd", "pushd") and words[1:]:
                folder = in_shell(folder, words[-1])
            if kind in ("command", *_BUILT_IN):
                continue
        if kind in _JOINERS and not is_substituted:
            last.then = _JOINERS[kind]
            ended = (group for group in groups if last_end <= group.end <= node.start_byte)
            if last.then == "|" and (piped := next(ended, None)):
                for command in commands[piped.first :]:
                    command.nesting = Nesting.PIPED
        elif kind == "file_redirect" and not is_substituted:
            is_of_errors = bool(node.child_by_field_name("descriptor"))
            last.has_heredoc |= node.text == b"<" + _HEREDOC_FILE
            last.words += map(_word, node.children_by_field_name("destination")[1:])
            last.writes = ("" if is_of_errors else _written_by(node)) or last.writes
        elif kind not in ("heredoc_body", "function_definition", "command"):
            last.has_heredoc |= kind == "heredoc_redirect" and not is_substituted
            if kind == "subshell" or kind in _SUBSTITUTIONS:
                pending.append((folder, False))
            is_substituted |= kind in _SUBSTITUTIONS
            if kind in _NESTINGS and not is_substituted:
                groups = [group for group in groups if group.end > node.start_byte]
                groups.append(_Group(node.end_byte, len(commands), _nesting_in(node, last)))
            pending += [(child, is_substituted) for child in reversed(node.children)]
    return commands


def _nesting_in(group: "Node", before: SimpleCommand) -> Nesting:
    """After `&&`, the failure of what came before would look like that of its last command."""
    if before.then == "&&" and before.words[:1] != ["cd"] and group.named_child_count > 1:
        return Nesting.NOTHING
    return max(_NESTINGS[group.type], Nesting.ONLY_FAILURE if before.then == "||" else Nesting.NONE)


def _words_of(node: "Node", kind: str, *, is_substituted: bool) -> list[str]:
    """What has an exit status and no program is given the name of the built-in most like it."""
    if kind == "command" and (name := node.child_by_field_name("name")):
        return [*map(_word, [name, *node.children_by_field_name("argument")])]
    if is_substituted:
        return []
    if kind == "variable_assignment":
        return ["read" if _RUNS.search(node.text or b"") else "export"]
    if kind == "redirected_statement" and not node.child_by_field_name("body"):
        return [":"]
    return [_BUILT_IN[kind]] if kind in _BUILT_IN else []


class Survey(NamedTuple):
    """All that a line may run or write to, wherever that stands in it."""

    commands: list[SimpleCommand]
    targets: list[str]
    branches: bool
    """It has a loop, a condition, a function or a negation."""


@lru_cache(maxsize=256)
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
        elif kind == "file_redirect" and node.children_by_field_name("destination")[1:]:
            return None  # The grammar takes the arguments after it for more files.
        elif kind == "file_redirect" and (target := _written_by(node)):
            targets.append(target)
        branches |= kind in _BRANCHING
        # Only a substitution puts a command or a redirection inside a command's words.
        if kind != "command" or not _PLAIN.fullmatch(node.text or b""):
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
