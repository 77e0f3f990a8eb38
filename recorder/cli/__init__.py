"""The command line. Results go to stdout, and everything else to stderr."""

from importlib import import_module
from typing import Any

import click
from click.shell_completion import shell_complete

from recorder import __version__
from recorder.system.errors import EXPECTED, explain

_MODULES = {
    "changes": "diff undo blame digest",
    "export": "export restore merge",
    "following": "watch tail",
    "handoff": "brief recall",
    "hosting": "serve token hosted",
    "recording": "sync record forget pause resume",
    "reports": "report",
    "review": "review",
    "search": "search",
    "sessions": "list show",
    "setup": "install uninstall service doctor",
    "sharing": "share shares open visibility unshare login logout",
    "stats": "stats",
    "status": "status",
}
"""A command's module is imported when it is asked for, so none pays for another's libraries."""

_JOBS = {
    "Every day": "list show review diff undo search brief recall share status",
    "Look back": "blame digest stats report tail",
    "Links": "shares open visibility unshare login logout",
    "Set up": "demo install uninstall service doctor completion",
    "Record": "sync watch record pause resume forget",
    "Your data": "export restore merge",
    "Host": "serve token hosted",
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in _JOBS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names.split())
            rows = [(f"{name:10}", c.get_short_help_str(limit=200)) for name, c in commands if c]
            with formatter.section(job):
                formatter.write_dl(rows)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *" ".join(_MODULES.values()).split()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names.split():
                found = vars(import_module(f"{__name__}.{module}")).values()
                return next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except EXPECTED as error:
            from recorder.model.text import as_message  # `--version` needs none of the model.

            click.echo(as_message(f"stepreel: {explain(error)}"), err=True)
            ctx.exit(1)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="stepreel")
def stepreel() -> None:
    """Record what coding agents do, and share only a redacted report.

    Without a command, it opens the window. SESSION is the start of an id, the agent's own
    session id, or `last`.

    Example: stepreel install && stepreel
    """


@stepreel.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in a shell.

    Example: eval "$(stepreel completion bash)"
    """
    root = context.find_root().command
    shell_complete(root, {}, "stepreel", "_STEPREEL_COMPLETE", f"{shell}_source")
