"""What config.toml says."""

import re
import tomllib
from contextlib import suppress
from typing import Annotated, Literal

import msgspec

from recorder.system.errors import Problem
from recorder.system.files import private_folder, write_atomically
from recorder.system.folders import Folders
from recorder.system.patterns import BadPattern, parse

_BESIDE_CAPTURE = re.compile(r"[ \t]*\[\s*(?:window|share|prices)\s*[.\]]")
_OF_CAPTURE = re.compile(r"(?im)^[^#\n]*(?:capture|exclude|keep_days|snapshots)")


class ConfigTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of config.toml. A misspelt key is an error, since it may be meant to protect."""


PerMillion = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Price(ConfigTable, frozen=True):
    """US dollars per million tokens. A missing cache price is that of plain input."""

    input: PerMillion
    output: PerMillion
    cache_read: PerMillion | None = None
    cache_write: PerMillion | None = None
    cache_write_1h: PerMillion | None = None


class CaptureConfig(ConfigTable, frozen=True):
    exclude: tuple[str, ...] = ()
    keep_days: Annotated[int, msgspec.Meta(ge=1, le=100_000)] | None = None
    snapshots: bool = True


class ShareConfig(ConfigTable, frozen=True):
    destination: str = ""
    """Empty until the person has chosen. That counts as `local`."""
    expires: str = ""
    title: Literal["composed", "typed"] = "composed"
    open_projects: tuple[str, ...] = ()
    strict: bool = False
    deny: tuple[str, ...] = ()
    never: tuple[str, ...] = ()


class WindowConfig(ConfigTable, frozen=True):
    theme: str = "textual-dark"
    bell: bool = True
    desktop_notifications: bool = False
    offer_hooks: bool = True


class Config(ConfigTable, frozen=True):
    capture: CaptureConfig = CaptureConfig()
    share: ShareConfig = ShareConfig()
    window: WindowConfig = WindowConfig()
    prices: dict[str, Price] = {}

    @property
    def patterns(self) -> dict[str, tuple[str, ...]]:
        """Gives the patterns that name projects, by their key."""
        return {
            "capture.exclude": self.capture.exclude,
            "share.never": self.share.never,
            "share.open_projects": self.share.open_projects,
        }


def load_config(folders: Folders) -> Config:
    return _parsed(folders, _config_text(folders))


def config_fault(folders: Folders) -> str:
    try:
        load_config(folders)
    except Problem as problem:
        return str(problem)
    return ""


def load_capture_config(folders: Folders) -> Config:
    """Leaves out the faulty tables that have no bearing on what may be recorded."""
    text = _config_text(folders)
    with suppress(Problem):
        return _parsed(folders, text)

    def is_needed(table: str) -> bool:
        try:
            _parsed(folders, table)
        except Problem:
            return not _BESIDE_CAPTURE.match(table) or bool(_OF_CAPTURE.search(table))
        return True

    tables = re.split(r"(?m)^(?=[ \t]*\[)", text)
    # Blank lines stand in, so that an error names the right line.
    return _parsed(folders, "".join(t if is_needed(t) else "\n" * t.count("\n") for t in tables))


def _parsed(folders: Folders, text: str) -> Config:
    try:
        config = msgspec.convert(tomllib.loads(text), Config)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        reason = str(error).replace("`$.", "`").replace("Object contains unknown field", "no key")
        raise Problem(f"{folders.config_file} is not valid: {reason}. Correct it.") from error
    for key, texts in config.patterns.items():
        for pattern in texts:
            _check_pattern(folders, key, pattern)
    return config


def _check_pattern(folders: Folders, key: str, pattern: str) -> None:
    try:
        parse(pattern)
    except BadPattern as error:
        raise Problem(
            f'{folders.config_file} is not valid: "{pattern}" in {key} can match nothing, '
            f"since {error}. Correct it."
        ) from error


def save_setting(folders: Folders, table: str, key: str, value: str | bool | list[str]) -> None:
    """Set one key, keeping the rest of the file as the person wrote it."""
    import tomlkit  # It takes 30 ms to import, and the file is seldom written.

    load_config(folders)
    document = tomlkit.parse(_config_text(folders))
    document.setdefault(table, tomlkit.table())[key] = value
    private_folder(folders.config)
    write_atomically(folders.config_file.resolve(), tomlkit.dumps(document).encode())


def _config_text(folders: Folders) -> str:
    try:
        return folders.config_file.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Problem(f"{folders.config_file} is not valid: {error}. Correct it.") from error
    except FileNotFoundError as error:
        for path in (folders.config_file, *folders.config_file.parents):
            if path.is_symlink() and not path.exists():
                remedy = "Nothing is recorded until you mend or remove it."
                raise Problem(f"{path} is a link that leads nowhere. {remedy}") from error
        return ""
