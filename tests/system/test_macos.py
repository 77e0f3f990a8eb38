"""What macOS gets, as far as another system can try it."""

import fcntl
import os
import unicodedata

from recorder import system
from recorder.system.files import as_on_disk, write_atomically


def test_a_path_is_spelt_as_a_disk_that_ignores_case_has_it(tmp_path, monkeypatch):
    (folder := tmp_path / unicodedata.normalize("NFD", "Projects/Café")).mkdir(parents=True)
    typed = tmp_path / "projects/café/new.py"
    assert as_on_disk(str(typed)) == typed
    monkeypatch.setattr(os.path, "lexists", lambda path: path.name != "new.py")
    assert as_on_disk(str(typed)) == folder / "new.py"


def test_a_file_and_its_folder_get_past_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(system, "NAME", "darwin")
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    write_atomically(tmp_path / "file", b"kept")
    assert asked == [51, 51]  # F_FULLFSYNC
