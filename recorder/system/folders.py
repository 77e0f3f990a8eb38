"""Where our files are."""

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

SCRIPT_STEM = "stepreel-hook"
"""Whatever names this script is ours, whichever data folder it was installed for."""


class Folders(NamedTuple):
    """The one place that knows the layout on disk."""

    data: Path
    config: Path
    cache: Path

    @classmethod
    def under(cls, root: Path) -> "Folders":
        return cls(root, root, root / "cache")

    @classmethod
    def default(cls) -> "Folders":
        if root := os.environ.get("STEPREEL_HOME"):
            return cls.under(Path(root).expanduser().absolute())

        places = platformdirs.PlatformDirs("stepreel", appauthor=False)
        return cls(places.user_data_path, places.user_config_path, places.user_cache_path)

    @property
    def arguments(self) -> tuple[Path, Path, Path]:
        """How background processes are told the folders, since their environment may differ."""
        return self.data, self.config, self.cache

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def format_file(self) -> Path:
        return self.data / "format"

    @property
    def machine(self) -> Path:
        return self.data / "machine.json"

    @property
    def notices(self) -> Path:
        return self.data / "notices"

    @property
    def installs(self) -> Path:
        return self.data / "installs.json"

    @property
    def backups(self) -> Path:
        return self.data / "backups"

    @property
    def spool(self) -> Path:
        return self.data / "spool"

    @property
    def vault(self) -> Path:
        return self.data / "vault"

    @property
    def opt_outs(self) -> Path:
        return self.data / "marks"

    @property
    def read_marks(self) -> Path:
        return self.data / "read"

    @property
    def seen(self) -> Path:
        return self.data / "seen"

    @property
    def index_file(self) -> Path:
        return self.data / "index.db"

    @property
    def shares(self) -> Path:
        return self.data / "shares.db"

    @property
    def next_expiry(self) -> Path:
        return self.data / "next-expiry"

    @property
    def tokens(self) -> Path:
        return self.data / "tokens.json"

    @property
    def host(self) -> Path:
        return self.data / "host"

    @property
    def log(self) -> Path:
        return self.data / "errors.log"

    @property
    def rules(self) -> Path:
        return self.cache / "rules"

    @property
    def pages(self) -> Path:
        return self.cache / "pages"

    def hook_script(self, kind: str) -> Path:
        """It lives in the data folder, so its path outlasts any upgrade."""
        return self.data / f"{SCRIPT_STEM}.{kind}"

    def lock(self, name: str) -> Path:
        return self.data / f"{name}.lock"
