"""The table of all tools that run a check: their commands, what they cover, and their output.

A new tool needs only a row, in the module for its kind. The tests run every example in the table.
"""

from recorder.timeline.checks.tools import (
    builders,
    javascript_testers,
    linters,
    task_runners,
    testers,
)

TOOLS = (*testers.ROWS, *javascript_testers.ROWS, *linters.ROWS, *builders.ROWS, *task_runners.ROWS)
BY_COMMAND = {command: tool for tool in TOOLS for command in tool.all_commands}
TASK_RUNNERS = {tool.name: tool.tasks for tool in TOOLS if tool.tasks}


def name_of(command: str) -> str:
    """What the checks of a listed command are called. Any other text stays as it is."""
    return BY_COMMAND[command].name if command in BY_COMMAND else command
