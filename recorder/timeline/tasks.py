"""Tells what a task runner's targets are for, from the words in their names."""

import re
from typing import NamedTuple

from recorder.model import Verb
from recorder.timeline import programs

_LEADS = ("run", "run-script", "run-many", "affected", "task", "r")
_TARGET_OPTIONS = {"nx": ("-t", "--target", "--targets"), "tox": ("-e",), "nox": ("-s", "-e")}
_ENVIRONMENT = re.compile(r"py(?:py)?[\d.]*")


class Task(NamedTuple):
    verb: Verb
    """`Verb.RUN` for one whose name does not tell."""
    name: str
    rest: tuple[str, ...]
    """The other words in its name, such as `unit` in `test:unit`."""
    is_gate: bool = False


def tasks_in(program: str, arguments: list[str], places: list[int]) -> tuple[list[Task], list[str]]:
    """The tasks, and the arguments that are left. `places` are those of the operands."""
    names, used = [], set()
    for place, word in enumerate(arguments):
        option, equals, value = word.partition("=")
        if option in _TARGET_OPTIONS.get(program, ()):
            used |= {place} if equals else {place, place + 1}
            names += ",".join([value] if equals else arguments[place + 1 : place + 2]).split(",")
    places = [place for place in places if place not in used]
    if places and arguments[places[0]] == "workspace":  # Yarn's name for a package.
        places = places[2:]
    if places and arguments[places[0]] in _LEADS:
        used.add(places.pop(0))
    if not names and program not in ("tox", "nox"):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        places = [p for p in places if p < end and not re.search(r"[=/.]", arguments[p])]
        takes_one = program in programs.PACKAGE_MANAGERS or program in ("nx", "mise", "poe")
        places = places[:1] if takes_one else [p for p in places if not arguments[p].isdigit()]
        names = [arguments[place] for place in places]
        used.update(places)
    default = {"tox": ["test"], "nox": ["test"], "make": ["build"]}.get(program, [])
    left = [word for place, word in enumerate(arguments) if place not in used]
    return [task_named(name) for name in names or default], left


def task_named(name: str) -> Task:
    """For names such as `test:unit`, `:app:test`, `lint-all` or `testDebugUnitTest`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[:_#-]", " ", name).lower().split()
    words = ["test" if _ENVIRONMENT.fullmatch(word) else word for word in words]
    verb = next((programs.TASKS[word] for word in words if word in programs.TASKS), Verb.RUN)
    rest = tuple(w for w in words if w == "e2e" or w not in programs.TASKS.keys() | programs.GATES)
    # Saying that something was deployed takes more than the word somewhere in a name.
    if programs.NOT_THE_TASK.intersection(words) or (verb is Verb.DEPLOY and words[0] != "deploy"):
        return Task(Verb.RUN, name, ())
    checks = not programs.GATES.isdisjoint(words)
    if verb is Verb.FORMAT and "check" in words:
        return Task(Verb.LINT, name, ("format", *rest))
    return Task(verb, name, rest, is_gate=checks and verb is Verb.RUN and not rest)
