"""Reads files and blobs for one snapshot, and decides which contents may be kept."""

import os
import re
import stat
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from recorder.changes.edits import lines_in
from recorder.changes.net import EXECUTABLE, PLAIN_FILE, SYMLINK
from recorder.changes.tree_status import TreeStatus
from recorder.model.reasons import Reason
from recorder.system.line_diff import merged
from recorder.vault.snapshots import Version

MAX_FILE_BYTES = 2 << 20
MAX_SNAPSHOT_BYTES, MAX_SNAPSHOT_FILES = 32 << 20, 2000
MAX_SESSION_BYTES = 256 << 20

_SECRET_NAME = re.compile(
    r"(?is)(?:.*/)?(?:\.env(?:[.-](?!(?:.*\.)?(?:example|sample|template|dist)\Z)[^/]*)?|\.envrc"
    r"|[^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate(?:\.backup)?|kubeconfig)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)\w*|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|dev\.vars)"
    r"|\.git-credentials|kubeconfig|\.?(?:secrets?|credentials)(?:\.(?:json|ya?ml|toml|ini))?"
    r"|(?:service[-_]?account|client_secret)[^/]*\.json|\.?secrets/[^/]*)"
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_FILTERS = "filter", "ident", "working-tree-encoding"
_TO_READ = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Keeper(NamedTuple):
    """What the vault has of a session, and what must stay out of it."""

    has: Callable[[str], bool]
    load: Callable[[str], bytes | None]
    kept_bytes: int
    is_excluded: Callable[[str], bool]
    was_paused: Callable[[float], bool]


class Contents:
    def __init__(self, git: TreeStatus, keeper: Keeper) -> None:
        self._git, self._keeper = git, keeper
        self.texts: dict[str, bytes] = {}
        """By id, all that was read and may be kept."""
        self._attributes: dict[str, dict[str, str]] = {}
        self._refused: dict[str, Reason] = {}
        self._room = min(MAX_SNAPSHOT_BYTES, MAX_SESSION_BYTES - keeper.kept_bytes)
        self._files_left = MAX_SNAPSHOT_FILES

    def prepare(self, paths: Collection[str]) -> None:
        self._attributes = self._git.attributes(paths)

    def of_file(self, path: str, found: os.stat_result, known: Version, stamp: str) -> Version:
        """A file that is not read is known by its `stamp`."""
        mode = SYMLINK if stat.S_ISLNK(found.st_mode) else PLAIN_FILE
        if mode == PLAIN_FILE and self._git.is_on("core.filemode", default=True):
            mode = EXECUTABLE if found.st_mode & stat.S_IXUSR else mode
        elif mode == PLAIN_FILE:
            mode = known.mode or mode
        if reason := self._take_room(found.st_size):
            return Version(mode, stamp, reason)
        try:
            data = _read(os.path.join(self._git.root, path), is_link=stat.S_ISLNK(found.st_mode))
        except OSError:
            return Version(mode, stamp, Reason.NOT_RECORDED)
        reason = self._forbidden(path) or _unfit(data)
        if not reason and self._keeper.was_paused(written_at(found)):
            reason = Reason.PAUSED
        version = Version(mode, self._git.id_of(data), reason)
        if not reason:
            self.texts[version.id] = data
        return version

    def fetch(self, wanted: Collection[tuple[str, Version]]) -> None:
        """Loads these versions of files from git, if the vault lacks them."""
        ids = {
            version.id
            for path, version in wanted
            if version.mode and not (version.withheld or self._forbidden(path))
            if version.id not in self.texts and not self._keeper.has(version.id)
        } - self._refused.keys()
        sizes = self._git.sizes(ids)
        for id in sorted(sizes, key=sizes.__getitem__):
            if reason := self._take_room(sizes[id]):
                self._refused[id] = reason
        for id, data in self._git.blobs(sizes.keys() - self._refused.keys()).items():
            if reason := _unfit(data):
                self._refused[id] = reason
            else:
                self.texts[id] = data

    def judged(self, path: str, version: Version) -> Version:
        """A fetched version, with the reason if its content cannot be kept."""
        if not version.mode or version.withheld:
            return version
        if not (reason := self._forbidden(path)) and self._has(version.id):
            return version
        return replace(
            version, withheld=reason or self._refused.get(version.id, Reason.NOT_RECORDED)
        )

    def as_on_disk(self, path: str, blob: Version, later: Version) -> tuple[Version, Reason | None]:
        """A blob with the line ends that its file had, judging by a `later` version of the file."""
        rules, git = self._attributes.get(path, {}), self._git
        is_automatic = git.setting("core.autocrlf") not in ("", "false")
        may_convert = rules.get("text") != "unset" and ({"text", "eol"} & {*rules} or is_automatic)
        data = self.data(blob) if may_convert and blob.mode != SYMLINK else None
        if not data or b"\r" in data or b"\n" not in data:
            return blob, None
        by_default = git.setting("core.autocrlf") == "true" or git.setting("core.eol") == "crlf"
        checks_out_crlf = rules["eol"] == "crlf" if "eol" in rules else by_default
        seen = self.data(later)
        has_crlf = b"\r\n" in seen if seen else checks_out_crlf
        version = self._added(blob.mode, data.replace(b"\n", b"\r\n")) if has_crlf else blob
        return version, None if has_crlf == checks_out_crlf else Reason.LINE_ENDS

    def merged(self, path: str, base: Version, ours: Version, theirs: Version) -> Version | None:
        """Returns None if they conflict, or if one has no text."""
        self.fetch([(path, version) for version in (base, ours, theirs)])
        sides = [self.data(version) for version in (base, ours, theirs)]
        texts = [lines_in(data.decode()) for data in sides if data is not None]
        if len(texts) < len(sides) or (lines := merged(texts[0], texts[1], texts[2])) is None:
            return None
        mode = theirs.mode if ours.mode == base.mode else ours.mode
        return self._added(mode, "".join(lines).encode())

    def data(self, version: Version) -> bytes | None:
        if not version.mode or version.withheld:
            return None
        return self.texts[version.id] if version.id in self.texts else self._keeper.load(version.id)

    def _has(self, id: str) -> bool:
        return id in self.texts or self._keeper.has(id)

    def _added(self, mode: int, data: bytes) -> Version:
        self.texts[id := self._git.id_of(data)] = data
        return Version(mode, id)

    def _forbidden(self, path: str) -> Reason | None:
        """A filter may be one that encrypts."""
        if _SECRET_NAME.fullmatch(path):
            return Reason.SECRET
        rules = self._attributes.get(path, {})
        return Reason.FILTERED if any(rules.get(n, "unset") != "unset" for n in _FILTERS) else None

    def _take_room(self, size: int) -> Reason | None:
        if size > MAX_FILE_BYTES:
            return Reason.TOO_LARGE
        if size > self._room or not self._files_left:
            return Reason.OVER_LIMIT
        self._room, self._files_left = self._room - size, self._files_left - 1
        return None


def written_at(found: os.stat_result) -> float:
    """No program can set a ctime back. On Windows that field is the time of creation."""
    return max(found.st_ctime, found.st_mtime) if os.name == "nt" else found.st_ctime


def _read(path: str, *, is_link: bool) -> bytes:
    if is_link:
        return os.fsencode(os.readlink(path))
    with os.fdopen(os.open(path, os.O_RDONLY | _TO_READ), "rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def _unfit(data: bytes) -> Reason | None:
    if len(data) > MAX_FILE_BYTES:
        return Reason.TOO_LARGE
    if _PRIVATE_KEY.search(data):
        return Reason.SECRET
    with suppress(UnicodeDecodeError):
        return Reason.BINARY if "\0" in data.decode() else None
    return Reason.BINARY
