"""Takes from an event what the timeline needs, and drops its text. The vault keeps that."""

import re

from msgspec.structs import replace

from recorder.events import Call, Event, Invocation, Message, Result, ToolFact
from recorder.model import ON_FILES, Action, Lines, Project, Status, Verb
from recorder.paths import inside
from recorder.text import one_line, without_escapes
from recorder.timeline.commands import name_command
from recorder.timeline.runners import read_verdict

_PULL_REQUEST = r"https://[\w.-]+(?::\d+)?(?:/[\w.~-]+){2,8}/(?:pulls?|merge_requests)/\d{1,9}"
_LINK_ALONE = re.compile(rf"^(?:remote:)?[ \t]*({_PULL_REQUEST})[ \t\r]*$", re.ASCII | re.MULTILINE)
_LINK_IN_JSON = re.compile(rf'"(?:html_|web_)?url": ?"({_PULL_REQUEST})"', re.ASCII | re.IGNORECASE)
_HAVE_FINDINGS = (Verb.RUN, Verb.OPEN_PR)


def condense(event: Event, project: Project) -> Event:
    if type(event) is Message or not isinstance(event, ToolFact):
        return _labelled(event)
    invocation = event.invocation
    if type(event) is not Call and isinstance(event, Result):
        if diff := event.diff:
            event = replace(event, diff="", lines=Lines(diff.count("\n+"), diff.count("\n-")))
        if invocation and invocation.verb in _HAVE_FINDINGS:
            event = _with_findings(event, invocation)
        if invocation and event.key:  # Its call has the rest.
            return replace(event, body="", invocation=None)
    if not invocation:
        return _labelled(event)
    action, label = _named(invocation, project)
    return replace(event, body="", invocation=None, label=one_line(label), action=action)


def _labelled(event: Event) -> Event:
    """An event that names no tool is known by the start of its text."""
    return replace(event, body="", label=one_line(event.body)) if event.body else event


def _named(invocation: Invocation, project: Project) -> tuple[Action, str]:
    """A call's two faces: the one that a report may see, and the private one."""
    verb, subject = invocation.verb, invocation.subject
    places = [inside(path, project) for path in invocation.paths]
    paths = tuple([place for place in places if place and place != "."])
    if verb is Verb.RUN:
        action = name_command(subject).action
        if paths and action.verb is Verb.READ:
            action = replace(action, paths=paths)
        return action, subject
    if verb is Verb.STEP:
        return Action(verb, title=subject), subject
    action = Action(verb, paths=paths, tool=invocation.tool if verb is Verb.TOOL else "")
    whole = paths and len(paths) == len(places)
    name = verb.capitalize() if verb in ON_FILES else invocation.tool
    return action, f"{name} {', '.join(paths) if whole else subject}"


def _with_findings(result: Result, invocation: Invocation) -> Result:
    is_shell = invocation.verb is Verb.RUN
    action, may_test = (
        name_command(invocation.subject) if is_shell else (Action(Verb.OPEN_PR), False)
    )
    if may_test:
        tests, failed = read_verdict(result.body)
        if tests or action.does(Verb.TEST):
            result = replace(result, tests=tests, tests_failed=failed or None)
    if action.does(Verb.OPEN_PR) and result.status is not Status.STOPPED:
        output = without_escapes(result.body)
        found = (_LINK_ALONE if is_shell else _LINK_IN_JSON).findall(output)
        # A link that the command itself holds, or that a refusal names, was only mentioned.
        links = [
            link for link in found if not re.search(rf"{re.escape(link)}\b", invocation.subject)
        ]
        if links and "already exists" not in output:
            created = max(len(re.findall(r"\b(?:pr|mr) create\b", invocation.subject)), 1)
            result = replace(result, links=tuple(dict.fromkeys(links))[:created])
    return result
