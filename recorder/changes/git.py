"""Runs git, and reads commits and blame. It takes no lock, and starts no repository's program."""

import codecs
import os
import re
import subprocess
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recorder.model.text import one_line
from recorder.system.errors import Problem

_SECONDS = 60
_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    f"diff.orderFile={os.devnull}",
    "i18n.logOutputEncoding=UTF-8",
    "log.showRoot=true",
    "log.showSignature=false",
    "protocol.allow=never",
)
_NO_FILTER = "clean=", "smudge=", "process=", "required=false"
_NAMES_A_REPOSITORY = re.compile(r"GIT_(?:\w*_)?(?:DIR|WORK_TREE|INDEX_FILE|DIRECTORY|PATHSPECS)")
"""These variables may come from an agent that git started, or that is at work elsewhere."""
_REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]*@)?([^:/]*)(?::\d+(?=/))?[:/]+(.*?)(?:\.git)?/*")
_AS_IT_IS = "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"
_BLAMED = re.compile(r"([0-9a-f]{40,64}) \d+ \d+.*\n((?:[^\t].*\n)*)\t(.*)\n")


class Commit(NamedTuple):
    hash: str
    authored_at: float
    committed_at: float
    subject: str
    lines: dict[str, list[str]]
    """By path, those that it added and removed, each after its sign."""


class BlamedLine(NamedTuple):
    text: str
    commit: str = ""
    """Empty if it is not committed."""
    path: str = ""
    """The file's, in that commit."""
    committed_at: float = float("inf")
    author: str = ""
    subject: str = ""


class Repository:
    """Outside a repository, or without git, it knows no commit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.read_settings()
        top = self._git("rev-parse", "--show-toplevel").removesuffix("\n")
        self.root = self._folder = Path(top) if top else folder

    def read_settings(self) -> None:
        """It also turns off each filter that they define."""
        self._overrides = list(_SETTINGS)
        entries = (one.partition("\n") for one in self._text("config", "-z", "--list").split("\0"))
        self.settings = {key: value if has_value else "true" for key, has_value, value in entries}
        filters = {key.rpartition(".")[0] for key in self.settings if key.startswith("filter.")}
        if any("=" in name for name in filters):
            raise Problem(
                "A filter of this repository has = in its name, and cannot be turned off."
            )
        self._overrides += [f"{name}.{setting}" for name in filters for setting in _NO_FILTER]

    @cached_property
    def _remotes(self) -> dict[str, str]:
        """By name, the host and path of each, in lower case and without `.git`."""
        return {
            key[len("remote.") : -len(".url")]: "/".join(found.groups())
            for key, url in self.settings.items()
            if re.fullmatch(r"remote\..*\.url", key) and (found := _REMOTE.fullmatch(url.lower()))
        }

    @property
    def remotes(self) -> list[str]:
        return list(self._remotes.values())

    def branch(self) -> str:
        """The one that is checked out, or nothing if HEAD is detached."""
        return self._git("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/")

    def has_branch(self, name: str) -> bool:
        return self.run("show-ref", "-q", "--verify", f"refs/heads/{name}") is not None

    def default_branch(self) -> str:
        """Such as `origin/main`, if the clone knows it."""
        return self._git("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD").strip()

    def is_in(self, commit: str, branch: str) -> bool:
        return (
            self.run("merge-base", "--is-ancestor", "--end-of-options", commit, branch) is not None
        )

    def commit(self, name: str) -> Commit | None:
        hash = self._git("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
        if not re.fullmatch(r"[0-9a-f]+\n", hash):
            return None
        options = "--format=%at %ct %s", "-U0", "-M", "-m", "--first-parent", *_AS_IT_IS
        about, *files = self._git("show", *options, hash.strip(), "--").split("\ndiff --git ")
        if not about:
            raise Problem(f"git cannot show {hash[:12]}. Does this clone lack some of its files?")
        authored, committed, subject = about.partition("\n")[0].split(" ", 2)
        lines = {}
        for file in files:
            header, _, hunks = file.partition("\n@@")
            if names := re.findall(r'(?m)^(?:---|\+\+\+) ("?[ab]/.*?)\t?$', header):
                changed = [line for line in hunks.split("\n") if line.startswith(("+", "-"))]
                lines[_unquoted(names[-1])[2:]] = changed
        return Commit(
            hash=hash.strip(),
            authored_at=int(authored),
            committed_at=int(committed),
            subject=subject,
            lines=lines,
        )

    def blame(self, path: str, first: int, last: int) -> list[BlamedLine]:
        """Empty if git does not track the file."""
        said = self._git(
            "blame",
            "--line-porcelain",
            "--no-textconv",
            "--no-ignore-revs-file",
            "--encoding=UTF-8",
            f"-L{first},{last}",
            "--",
            path,
        )
        lines = []
        for hash, headers, text in _BLAMED.findall(said):
            fields = dict(line.partition(" ")[::2] for line in headers.split("\n"))
            if hash.strip("0"):
                name, at = _unquoted(fields["filename"]), int(fields["committer-time"])
                lines.append(BlamedLine(text, hash, name, at, fields["author"], fields["summary"]))
            else:
                lines.append(BlamedLine(text))
        return lines

    def earlier_names(self, path: str) -> set[str]:
        options = "--follow", "--diff-filter=R", "--name-status", "--format=", "-z"
        return set(self._git("log", *options, "--", f":(literal){path}").split("\0")[1::3])

    def merge_of(self, host: str, repository: str, number: int) -> str:
        """The commit that merged a pull request, by the subject that hosts give it.

        A fork and its upstream each have their own numbers, so with both only that remote's
        branches count.
        """
        names = [name for name, url in self._remotes.items() if _is_at(url, host, repository)]
        if not names:
            return ""
        refs = [f"--remotes={name}/*" for name in names]
        refs += ["--branches", "--tags"] if len(names) == len(self._remotes) else []
        ours = re.compile(rf"(\w+) (?:.*\(#{number}\)|Merge pull request #{number} .*)")
        found = self._git("log", *refs, "--format=%H %s", "-F", f"--grep=#{number}").split("\n")
        return next((match[1] for line in found if (match := ours.fullmatch(line))), "")

    def _text(self, *arguments: str) -> str:
        """What it prints, with names as the system has them."""
        return os.fsdecode(self.run(*arguments) or b"")

    def _git(self, *arguments: str) -> str:
        """What it prints, or nothing if it fails."""
        return (self.run(*arguments) or b"").decode(errors="replace")

    def run(self, *arguments: str, given: bytes = b"") -> bytes | None:
        """Returns None if it fails."""
        settings = [word for setting in self._overrides for word in ("-c", setting)]
        environment = {k: v for k, v in os.environ.items() if not _NAMES_A_REPOSITORY.fullmatch(k)}
        # A partial clone would otherwise fetch what it lacks.
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
        try:
            done = subprocess.run(
                ["git", *settings, *arguments],
                cwd=self._folder,
                env=environment,
                input=given,
                capture_output=True,
                timeout=_SECONDS,
            )
        except FileNotFoundError:
            return None
        except subprocess.TimeoutExpired as error:
            raise Problem(
                f"`git {arguments[0]}` took over {_SECONDS} s, so it was ended."
            ) from error
        if b"dubious ownership" in done.stderr:
            raise Problem(one_line(f"git refuses: {done.stderr.decode(errors='replace')}", 500))
        return None if done.returncode else done.stdout


def _is_at(remote: str, host: str, repository: str) -> bool:
    """For SSH, people also name a host by an alias such as `work` or `github.com-work`."""
    own_host, _, path = remote.partition("/")
    host = host.lower().partition(":")[0].removeprefix("www.")
    is_alias = "." not in own_host or own_host.startswith(f"{host}-")
    return path == repository.lower() and (is_alias or own_host in (host, f"ssh.{host}"))


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return (
        codecs.decode(name[1:-1].encode(), "unicode_escape")
        .encode("latin-1")
        .decode(errors="replace")
    )
