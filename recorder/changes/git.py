"""Reads commits and blame from a repository. Nothing here writes to it."""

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
_SETTINGS = "core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false"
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


class Repository:
    """Outside a repository, or without git, it knows no commit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        top = self._git("rev-parse", "--show-toplevel").removesuffix("\n")
        self.root = self._folder = Path(top) if top else folder

    @cached_property
    def remotes(self) -> list[str]:
        """They are in lower case, without `.git`."""
        settings = self._git("config", "--get-regexp", r"^remote\..*\.url$").lower().splitlines()
        return [line.rstrip("/").removesuffix(".git") for line in settings]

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
            "blame", "--line-porcelain", "--no-textconv", f"-L{first},{last}", "--", path
        )
        lines = []
        for hash, headers, text in _BLAMED.findall(said):
            fields = dict(line.partition(" ")[::2] for line in headers.split("\n"))
            if hash.strip("0"):
                name, at = _unquoted(fields["filename"]), int(fields["committer-time"])
                lines.append(BlamedLine(text=text, commit=hash, path=name, committed_at=at))
            else:
                lines.append(BlamedLine(text))
        return lines

    def earlier_names(self, path: str) -> set[str]:
        options = "--follow", "--diff-filter=R", "--name-status", "--format=", "-z"
        return set(self._git("log", *options, "--", f":(literal){path}").split("\0")[1::3])

    def merge_of(self, number: int) -> str:
        """The commit that merged a pull request, by the subject that hosts give it."""
        ours = re.compile(rf"(\w+) (?:.*\(#{number}\)|Merge pull request #{number} .*)")
        found = self._git("log", "--all", "--format=%H %s", "-F", f"--grep=#{number}").split("\n")
        return next((match[1] for line in found if (match := ours.fullmatch(line))), "")

    def _git(self, *arguments: str) -> str:
        """What it prints, or nothing if it fails."""
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        # A partial clone would otherwise fetch what it lacks.
        environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
        try:
            done = subprocess.run(
                ["git", *settings, *arguments],
                cwd=self._folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except FileNotFoundError:
            return ""
        except subprocess.TimeoutExpired as error:
            raise Problem(
                f"`git {arguments[0]}` took over {_SECONDS} s, so it was ended."
            ) from error
        if b"dubious ownership" in done.stderr:
            raise Problem(one_line(f"git refuses: {done.stderr.decode(errors='replace')}", 500))
        return "" if done.returncode else done.stdout.decode(errors="replace")


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return (
        codecs.decode(name[1:-1].encode(), "unicode_escape")
        .encode("latin-1")
        .decode(errors="replace")
    )
