"""Takes from an event what the timeline needs, and drops its text. The vault keeps that."""

import re

from msgspec.structs import replace

from recorder.events import Event, Invocation, Result, ToolFact
from recorder.model import ON_FILES, Action, Lines, Project, Status, Verb
from recorder.paths import inside
from recorder.text import one_line, without_escapes
from recorder.timeline.commands import name_command
from recorder.timeline.runners import read_verdict

_PULL_REQUEST = r"https://[\w.-]+(?::\d+)?(?:/[\w.~-]+){2,8}/(?:pulls?|merge_requests)/\d{1,9}"
_LINK_ALONE = re.compile(rf"^(?:remote:)?[ \t]*({_PULL_REQUEST})[ \t\r]*$", re.ASCII | re.MULTILINE)
_LINK_IN_JSON = re.compile(rf'"(?:html_|web_)?url": ?"({_PULL_REQUEST})"', re.ASCII | re.IGNORECASE)


def condense(event: Event, project: Project) -> Event:
    if isinstance(event, Result) and (diff := event.diff):
        event = replace(event, diff="", lines=Lines(diff.count("\n+"), diff.count("\n-")))
    if not isinstance(event, ToolFact) or not event.invocation:
        return replace(event, body="", label=one_line(event.body)) if event.body else event
    invocation = event.invocation
    places = (inside(path, project) for path in invocation.paths)
    paths = tuple(place for place in places if place and place != ".")
    if invocation.verb is Verb.RUN:
        action, label = name_command(invocation.subject).action, invocation.subject
        if paths and action.verb is Verb.READ:
            action = replace(action, paths=paths)
    elif invocation.verb is Verb.STEP:
        action, label = Action(Verb.STEP, title=invocation.subject), invocation.subject
    else:
        tool = invocation.tool if invocation.verb is Verb.TOOL else ""
        action = Action(invocation.verb, paths=paths, tool=tool)
        whole = paths and len(paths) == len(invocation.paths)
        name = invocation.verb.capitalize() if invocation.verb in ON_FILES else invocation.tool
        label = f"{name} {', '.join(paths) if whole else invocation.subject}"
    if isinstance(event, Result):
        event = _with_findings(event, invocation, action)
        if event.key:  # Its call has the rest.
            return replace(event, body="", invocation=None)
    return replace(event, body="", invocation=None, label=one_line(label), action=action)


def _with_findings(result: Result, invocation: Invocation, action: Action) -> Result:
    is_shell = invocation.verb is Verb.RUN
    if is_shell and name_command(invocation.subject).may_test:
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
