"""Turns one shell command and its output into a step, without any file."""

from recorder.model.events import Call, Invocation, Origin, Result
from recorder.model.sessions import Project
from recorder.model.steps import Status, Verb
from recorder.timeline.calls import tool_calls
from recorder.timeline.condense import condense


def step_of(command, output, exit_code=0):
    invocation = Invocation("Bash", Verb.RUN, command)
    status = Status.FAILED if exit_code else Status.DONE
    call = Call("a", Origin.FILE, 1, invocation=invocation)
    result = Result(
        "a", Origin.FILE, 2, body=output, invocation=invocation, status=status, exit_code=exit_code
    )
    return tool_calls([tuple(condense(event, Project()) for event in (call, result))])[0].step()
