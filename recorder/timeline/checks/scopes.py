"""Reads from a check's arguments what it takes in, and tells whether one run covers another."""

import posixpath
import re
from functools import lru_cache

from recorder.model.checks import Kind, Scope
from recorder.timeline.checks.tools import TASK_RUNNERS, TOOLS
from recorder.timeline.commands import Part

_FILTERS = frozenset(
    "-k -m -t -g -run -skip --grep --grep-invert --testNamePattern --test-name-pattern --deselect "
    "--ignore --ignore-glob --exclude --only --filter --tests --test --example --tag --shard "
    "--project --select --bin --testPathIgnorePatterns -Dtest -R --files --target".split()
)
_BARE_FILTERS = frozenset(
    "--lf --last-failed --failed --stale --onlyFailures --only-failures --onlyChanged --changed "
    "--lib --doc --bins -short".split()
)
_BY_NAME = ("-k", "-t", "-g", "-run", "--grep", "--testNamePattern")
_PATHS = frozenset("--testPathPattern --testPathPatterns --spec".split())
_FOLDERS = frozenset("-C --prefix --cwd --dir --directory".split())
_PACKAGES = frozenset("--workspace --package -pl --scope --projects".split())
_OTHERS_WITH_VALUE = frozenset(
    "-o -c -f -j -n -p -r -W --config --reporter --tb --cov --cov-report --color --format "
    "--output-format --output --outDir --outdir --pool --environment --env --mode --features "
    "--ext --tsconfig --rootdir --junitxml --log-level --log-cli-level --platform --build-arg "
    "--lib --module --moduleResolution --jsx --file --profile --require --import --threshold "
    "-coverprofile -covermode -coverpkg -ldflags -config -formatter --diagnostic-level "
    "--logger --verbosity --configuration --framework --timeout --maxWorkers --workers".split()
)
_WITH_VALUE = _FILTERS | _PATHS | _FOLDERS | _PACKAGES | _OTHERS_WITH_VALUE
_WITH_VALUE |= {"--manifest-path", "-tags"}
_BY_TOOL = {program: tool.options for tool in TOOLS if tool.options for program in tool.programs}
_PICKS_PACKAGES = {name for name, tasks in TASK_RUNNERS.items() if tasks.filters_packages}
_APART = frozenset("e2e integration acceptance smoke format prod production staging".split())
_SAYS_NOTHING = frozenset(
    "run fix cov coverage verbose quiet race full no cache once local".split()
)
_ALL_TESTS = re.compile(r"/(?:tests?|spec|__tests__)$")
_SUBCOMMANDS = ("run", "check", "lint", "ci")
_NUMBER = re.compile(r"\d[\d.]*(?:m?s|m|h)?")


def scope_of(kind: Kind, part: Part, folder: str, root: str) -> Scope:
    words = set(part.task.rest if part.task else ()) - _SAYS_NOTHING
    variants, filters = words & _APART, words - _APART
    if kind is Kind.DEPLOY:
        variants |= _APART.intersection(re.findall(r"[a-z]+", " ".join(part.arguments)))
        return Scope(variant=" ".join(sorted(variants | filters)).replace("production", "prod"))
    if kind in (Kind.COMMIT, Kind.PUSH):
        return Scope()
    program, package, targets = part.tool.partition(" ")[0], "", []
    arguments = iter(part.arguments)
    for word in arguments:
        option, equals, value = word.partition("=")
        option = _BY_TOOL.get(program, {}).get(option, option)
        if option in ("--filter", "-F") and program in _PICKS_PACKAGES and part.task:
            option = "--package"
        if not word.startswith(("-", "+")):
            if equals:  # It sets a variable of make.
                filters.add(word)
            elif word not in _SUBCOMMANDS and not _NUMBER.fullmatch(word):
                targets.append(word)
        elif option in _BARE_FILTERS:
            filters.add(option)
        elif option in _WITH_VALUE:
            value = value if equals else next(arguments, "")
            if option in _FILTERS:
                filters.add(f"{option} {value}")
            elif option in _PATHS:
                targets += value.split("|")
            elif option in _FOLDERS:
                folder = posixpath.join(folder, value)
            elif option in _PACKAGES:
                package = value.strip("./").rpartition("/")[2]
            elif option == "--manifest-path":
                targets.append(re.sub(r"(?:tsconfig\.json|Cargo\.toml)$", "", value))
            elif option == "-tags":
                variants.add(value)
    folder = root if package else folder  # A package is found from anywhere in its workspace.
    paths = {_path(folder, target, kind, program) for target in targets or ["."]}
    wholes = {_path(folder, "./...", kind, program), _path(folder, "src", kind, program)}
    # dotnet's tests are a project of their own, so naming that picks none of them.
    has_targets = bool(targets) and program != "dotnet" and wholes.isdisjoint(paths)
    is_picked = bool(filters - words) or has_targets
    return Scope(
        paths=tuple(sorted(paths)),
        filters=tuple(sorted(filters)),
        package=package,
        variant=" ".join(sorted(variants)),
        is_picked=is_picked,
    )


def _path(folder: str, target: str, kind: Kind, program: str) -> str:
    """A test inside a file reads as a file inside a folder."""
    plain = target.replace("\\", "/")
    if program == "dotnet":  # It takes the file of a solution or a project.
        plain = re.sub(r"[^/]*\.(?:slnx?|[cf]sproj)$", "", plain)
    if "//" in target:  # It is a Bazel label.
        plain = plain.lstrip("/")
    plain = re.sub(r"::|:(?=\d+$)", "/", plain)
    plain = re.sub(r"(?:^|/)(?:\.\.\.|\*\*(?:/\*[^/]*)?)$", "", plain)
    path = posixpath.normpath(posixpath.join(folder.replace("\\", "/") or "/", plain)).rstrip("/")
    if program == "go" and not target.endswith("..."):
        return f"{path}/."  # Without the packages below it.
    return _ALL_TESTS.sub("", path) if kind is Kind.TESTS else path


@lru_cache(maxsize=8192)
def left_of(earlier: Scope, later: Scope) -> tuple[str, ...] | None:
    """The paths of the earlier run that the later one leaves out, or None if it covers all."""
    if later.variant != earlier.variant or not is_as_wide(later, earlier):
        return earlier.paths
    if later.package and later.package != earlier.package:
        # The same package may have been reached by its folder.
        left = [p for p in earlier.paths if earlier.package or later.package not in p.split("/")]
        return tuple(left) or None
    if earlier.package and any(path.endswith(f"/{earlier.package}") for path in later.paths):
        return None
    left = [path for path in earlier.paths if not any(holds(p, path) for p in later.paths)]
    return tuple(left) or None


def is_as_wide(later: Scope, earlier: Scope) -> bool:
    """Whether its filters let through all that the earlier run's did."""
    return all(any(_admits(one, other) for other in earlier.filters) for one in later.filters)


def _admits(wide: str, narrow: str) -> bool:
    """`-run TestCart|TestTill` takes in `-run TestCartTotal`."""
    (option, _, pattern), (other, _, picked) = wide.partition(" "), narrow.partition(" ")
    if option != other or option not in _BY_NAME or "not " in pattern + picked:
        return wide == narrow
    words = re.split(r"\|| or ", pattern)
    return all(any(word in name for word in words) for name in re.split(r"\|| or ", picked))


def holds(outer: str, inner: str) -> bool:
    if f"{inner}/".startswith(f"{outer}/"):
        return True
    # Many runners take a word, and run each file or test that has it in its name.
    folder, _, word = outer.rpartition("/")
    name = inner.rpartition("/")[2]
    return (
        inner.startswith(f"{folder}/") and len(word) > 2 and name.startswith(word) and "." in name
    )
