"""Tells from the name of a task runner's target, or of a project's script, what it is for."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from recorder.model.steps import Verb
from recorder.timeline import programs
from recorder.timeline.checks.tools import TASK_RUNNERS

_SCRIPT_SUFFIXES = ("", ".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")
_SCRIPT_VERBS = (Verb.TEST, Verb.BUILD, Verb.LINT, Verb.TYPECHECK, Verb.GATE)
_PLAIN_WORDS = frozenset("run local full fast quick repo project unit integration e2e".split())

_LEADS = ("run", "run-script", "run-many", "affected", "task", "r")
_ENVIRONMENT = re.compile(r"py(?:py)?[\d.]*")


class RunnerTask(NamedTuple):
    verb: Verb
    """`Verb.RUN` for one whose name does not tell."""
    name: str
    rest: tuple[str, ...]
    """The other words in its name, such as `unit` in `test:unit`."""


def tasks_in(
    program: str, arguments: list[str], places: list[int]
) -> tuple[list[RunnerTask], list[str]]:
    """The tasks, and the arguments that are left. `places` are those of the operands."""
    tasks, names, used = TASK_RUNNERS[program], [], set()
    for place, word in enumerate(arguments):
        option, equals, value = word.partition("=")
        if option in tasks.options:
            used |= {place} if equals else {place, place + 1}
            names += ",".join([value] if equals else arguments[place + 1 : place + 2]).split(",")
    places = [place for place in places if place not in used]
    if places and arguments[places[0]] == "workspace":  # Yarn's name for a package.
        places = places[2:]
    if places and arguments[places[0]] in _LEADS:
        used.add(places.pop(0))
    if not names and not tasks.only_by_option:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        places = [p for p in places if p < end and not re.search(r"[=/.]", arguments[p])]
        places = (
            places[:1] if tasks.takes_one else [p for p in places if not arguments[p].isdigit()]
        )
        names = [arguments[place] for place in places]
        used.update(places)
    if not names and tasks.default:
        names = [tasks.default]
    left = [word for place, word in enumerate(arguments) if place not in used]
    found = [task_named(name) for name in names]
    if any(word.removesuffix("=true") in tasks.skip_tests for word in arguments):
        found = [one._replace(verb=Verb.BUILD) if one.verb is Verb.TEST else one for one in found]
    return found, left


@lru_cache(maxsize=256)
def task_named(name: str) -> RunnerTask:
    """Reads names such as `test:unit`, `:app:test`, `lint-all` or `testDebugUnitTest`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[:_#-]", " ", name).lower().split()
    words = ["test" if _ENVIRONMENT.fullmatch(word) else word for word in words]
    verb = next((programs.TASKS[word] for word in words if word in programs.TASKS), Verb.RUN)
    rest = tuple(w for w in words if w == "e2e" or w not in programs.TASKS.keys() | programs.GATES)
    # Saying that something was deployed takes more than the word somewhere in a name.
    if programs.NOT_THE_TASK.intersection(words) or (verb is Verb.DEPLOY and words[0] != "deploy"):
        return RunnerTask(verb=Verb.RUN, name=name, rest=())
    checks = not programs.GATES.isdisjoint(words)
    if verb is Verb.FORMAT and "check" in words:
        return RunnerTask(verb=Verb.LINT, name=name, rest=("format", *rest))
    is_gate = checks and verb is Verb.RUN and _PLAIN_WORDS.issuperset(rest)
    return RunnerTask(verb=Verb.GATE if is_gate else verb, name=name, rest=rest)


def project_check(path: str) -> RunnerTask | None:
    """Reads the name of a script such as `scripts/check.py`, `run_tests.sh` or `.ci/run`.

    One with other words in its name, such as `check_users.py`, is for something else.
    """
    folder, name = posixpath.split(path)
    stem, suffix = posixpath.splitext(name)
    if suffix not in _SCRIPT_SUFFIXES or not (suffix or folder) or _is_temporary(path):
        return None
    if stem == "run":
        stem = posixpath.basename(folder).lstrip(".")
    task = task_named(re.sub("verify|cibuild|pre.?(?:commit|push)", "check", stem))
    return task if task.verb in _SCRIPT_VERBS and _PLAIN_WORDS.issuperset(task.rest) else None


def _is_temporary(path: str) -> bool:
    return bool(re.search(r"(?:^|/)te?mp/|\$", path, re.IGNORECASE))
