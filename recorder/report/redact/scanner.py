"""Provider tokens, found offline by Kingfisher."""

import re
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from recorder.system.errors import Problem
from recorder.system.files import lock_at, private_folder

# Many of its rules want a space after the token, so a copy with these blanked is scanned too.
_PUNCTUATION = re.compile(rb"[.,:;!?()\[\]{}<>/\\|*]|[\x80-\xff]")


class TokenScanner:
    """Takes seconds to load the first time, and 45 MB, so get one from `token_scanner`."""

    def __init__(self, cache: Path) -> None:
        try:
            from kingfisher_sdk import Rules, Scanner

            # If another process is compiling the rules, waiting for them is quicker.
            is_cached = any(private_folder(cache).iterdir())
            with nullcontext() if is_cached else lock_at(cache.with_name("compiling.lock")):
                self._scanner = Scanner(Rules(confidence="low", cache_dir=cache))
        except Exception as error:
            raise _refusal(error) from error

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        data = text.encode()
        for copy in {data, _PUNCTUATION.sub(b" ", data), re.sub(rb"\.(?!\S)|,", b" ", data)}:
            try:
                findings = self._scanner.scan(copy + b" ")
            except Exception as error:
                raise _refusal(error) from error
            for finding in findings:  # Invisible ones too: they are parts of a credential.
                ends = finding.location["start_offset"], finding.location["end_offset"]
                start, end = (len(data[:offset].decode(errors="ignore")) for offset in ends)
                yield start, end


def _refusal(error: Exception) -> Problem:
    return Problem(
        f"The redactor could not run ({type(error).__name__}), so no report was made. "
        "Reinstall stepreel, and check that its cache folder can be written."
    )


_loading = threading.Lock()
_loaded: list[TokenScanner] = []


def token_scanner(cache: Path) -> TokenScanner:
    """The process's one scanner. `cache` keeps the compiled rules for the next process."""
    with _loading:
        if not _loaded:
            _loaded.append(TokenScanner(cache))
        return _loaded[0]
