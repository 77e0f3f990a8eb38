"""What the table says about one tool, and the few cells that several rows share."""

from dataclasses import KW_ONLY, dataclass, field

from recorder.model.checks import Kind
from recorder.model.steps import KINDS, Verb
from recorder.timeline.checks.summaries import (
    Summary,
)

Signs = dict[str, str]
"""Regular expressions that match from the start of a line, each with a line that it matches.

A task runner can hide which tool ran, so there a sign counts for every check of its tool's kind.
"""


@dataclass(frozen=True, kw_only=True)
class Tasks:
    """How a task runner is told which of the project's own targets to run."""

    takes_one: bool = False
    """What follows the first target is for that target."""
    passes_options_on: bool = False
    """Options after a target are for that target, even without `--`."""
    options: tuple[str, ...] = ()
    """The options whose values are targets."""
    only_by_option: bool = False
    default: str = ""
    filters_packages: bool = False
    """Its `--filter` picks packages, and not tests."""
    failed: Signs = field(default_factory=dict)
    """It says that a target failed, of whatever kind."""
    passed: str = ""
    """A pattern for the line that says that the target in `{}` has succeeded."""
    ran_nothing: Signs = field(default_factory=dict)
    """It found no such target anywhere, and still exits with 0."""
    skip_tests: tuple[str, ...] = ()
    """With one of these options, a target that would run the tests only builds them."""


@dataclass(frozen=True)
class Tool:
    name: str
    """What its checks are called. Runs of rows with one name clear each other's failures."""
    verb: Verb
    _: KW_ONLY
    commands: tuple[str, ...] | None = None
    """The programs and subcommands that start it, if that is not just its name."""
    tasks: Tasks | None = None
    is_npm_bin: bool = False
    """Package managers run it by its own name, as in `pnpm vitest`."""
    is_javascript: bool = False
    """An npm script that does not say what it ran may have run it. Any npm bin counts too."""

    options: dict[str, str] = field(default_factory=dict)
    """It maps options that mean something else here to the usual ones in `scopes`."""
    only_asks: str = ""
    """With one of these options, or first arguments, it checks nothing."""
    finds_root: bool = False
    """It takes in the whole project from any of its folders."""
    reads_documents: bool = False
    """A change to documentation makes its result stale."""
    implies: tuple[str, ...] = ()
    """The tools that would pass if it does."""

    summaries: tuple[Summary, ...] = ()
    failed: Signs = field(default_factory=dict)
    passed: Signs = field(default_factory=dict)
    never_ran: Signs = field(default_factory=dict)
    """It was started in the wrong place, or was given nothing to check."""
    ran_nothing: Signs = field(default_factory=dict)
    """It had nothing to check, and may still exit with 0. It speaks for the first of `kinds`."""
    ran_some: Signs = field(default_factory=dict)
    """Where `ran_nothing` can be said of one part, this shows that another part ran."""
    signs_also_for: tuple[Kind, ...] = ()
    """More kinds of check that its output speaks for."""

    @property
    def all_commands(self) -> tuple[str, ...]:
        return (self.name,) if self.commands is None else self.commands

    @property
    def programs(self) -> set[str]:
        return {command.partition(" ")[0] for command in self.all_commands or (self.name,)}

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """A formatter that only checks is a linter."""
        own = Kind.LINT if self.verb is Verb.FORMAT else KINDS.get(self.verb)
        return (own, *self.signs_also_for) if own else self.signs_also_for


CARGO_OPTIONS = {"-p": "--package", "--workspace": ""}
GO_ERROR = {r"(?:vet: )?\S+\.go:\d+:\d+: ": "./cart.go:12:2: undefined: rate"}
RUST_ERROR = {
    r"error\[E\d+\]": "error[E0425]: cannot find value `rate` in this scope",
    "error: could not compile": "error: could not compile `shop` (lib)",
}
CARGO_FINISHED = {r"Finished .* target\(s\)": "Finished `dev` profile target(s) in 0.4s"}
ELIXIR_ERROR = {"== Compilation error in file ": "== Compilation error in file lib/cart.ex =="}
