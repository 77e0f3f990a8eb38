"""Finds every value that shows as a secret anywhere in a session, for the redactor."""

from recorder.ingest.archive import Archive
from recorder.report.redact.harvest import secrets_in

_REMEMBERED_BLOCKS = 50_000
_secrets_by_block: dict[tuple[str, int, bytes], tuple[str, ...]] = {}
"""This caches the secrets in each block of text.

A window asks again after every turn, and then only what is new is read.
"""


def secrets_of(archive: Archive, id: str) -> set[str]:
    texts, secrets = archive.index.texts, set[str]()
    if len(_secrets_by_block) > _REMEMBERED_BLOCKS:
        _secrets_by_block.clear()
    for number, checksum in texts.blocks_of(id):
        if (found := _secrets_by_block.get((id, number, checksum))) is None:
            # A diff only repeats its call's input.
            block = texts.block(number)
            said = {(t.body, t.about) for t in block if t.part not in ("diff", "proposal")}
            found = tuple(
                {secret for body, about in said for secret in secrets_in(body, about=about)}
            )
            _secrets_by_block[id, number, checksum] = found
        secrets.update(found)
    return secrets
