"""Takes in another machine's data folder, or a backup."""

from pathlib import Path
from typing import NamedTuple

from recorder.actions.sessions import catch_up
from recorder.capture.archive import Archive
from recorder.capture.intake.merge import Merge
from recorder.errors import Problem
from recorder.folders import Folders
from recorder.store.format import format_of, machine_in
from recorder.text import count, listed, one_line

_OUTCOMES = {
    "new": "{} taken in",
    "longer": "{} added to",
    "same": "{} here already",
    "forgotten": "{} left out as forgotten",
    "excluded": "{} left out by capture.exclude",
    "old": "{} left out by capture.keep_days",
    "erased": "{} erased here, as forgotten there",
}


class Merged(NamedTuple):
    account: str
    trouble: str


def merge(archive: Archive, folder: Path, name: str | None) -> Merged:
    other = Folders.under(folder.expanduser().resolve())
    if not (other.format_file.is_file() and other.vault.is_dir()):
        raise Problem(f"{folder} is no data folder of stepreel's. One holds `format` and `vault`.")
    format_of(other)
    if other.data.samefile(archive.folders.data):
        raise Problem(f"{folder} is this machine's own data folder. Name a copy, or another's.")
    theirs = machine_in(other.machine)
    is_backup = theirs and theirs == machine_in(archive.folders.machine)
    machine = name or ("" if is_backup else theirs.name if theirs else other.data.name)
    catch_up(archive)
    merging = Merge(archive, other, one_line(machine, 60))
    merging.run()
    counted = ((words, merging.outcomes[outcome]) for outcome, words in _OUTCOMES.items())
    parts = [words.format(count(number, "session")) for words, number in counted if number]
    troubles = [f"{count(merging.failures, 'session')} could not be read."] * bool(merging.failures)
    if merging.not_whole:
        troubles.append(f"That folder lacks part of {listed(merging.not_whole[:50])}.")
    if troubles:
        troubles.append("If it was still being copied or written, run the merge again.")
    if merging.unsafe:
        names = listed([one_line(name) for name in merging.unsafe[:50]])
        troubles.append(f"Left out, since the name leads out of the agent's folder: {names}.")
    return Merged(f"{', '.join(parts) or 'It holds no sessions'}.", " ".join(troubles))
