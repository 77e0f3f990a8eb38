"""Finds every value that a session treats as a secret, for the redactor."""

from recorder.capture.archive import Archive
from recorder.report.redact.harvest import secrets_in

_REMEMBERED_BLOCKS = 50_000

_found: dict[tuple[str, int, bytes], tuple[str, ...]] = {}
"""By block of text. A window asks again after every turn, and then only what is new is read."""


def secrets_of(archive: Archive, id: str) -> set[str]:
    texts, secrets = archive.index.texts, set[str]()
    if len(_found) > _REMEMBERED_BLOCKS:
        _found.clear()
    for number, checksum in texts.blocks_of(id):
        if (found := _found.get((id, number, checksum))) is None:
            # A diff only repeats its call's input.
            said = {(text.body, text.about) for text in texts.block(number) if text.part != "diff"}
            found = tuple(
                {secret for body, about in said for secret in secrets_in(body, about=about)}
            )
            _found[id, number, checksum] = found
        secrets.update(found)
    return secrets
