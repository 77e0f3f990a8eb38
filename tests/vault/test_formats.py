"""Data folders that released versions wrote. Every later version must open each, whole.

Never write one again. For a new format, add a folder beside them.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from recorder.vault.data_folder import FORMAT
from tests.support.claude import Transcript

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_data_folder_opens_whole(machine, version):
    shutil.copytree(FORMATS / str(version) / "data", machine.folders.data, dirs_exist_ok=True)
    expected = json.loads((FORMATS / str(version) / "expected.json").read_text("utf-8"))
    config = machine.folders.config_file  # The upgrade step that keeps typed titles.
    config.write_text(config.read_text().replace("[share]", '[share]\ntitle = "typed"'))
    forgotten = Transcript(machine, "Forgotten").answer()
    forgotten.path.rename(forgotten.path.with_stem(expected["forgotten"]))
    machine.run("sync")
    assert len(machine.json("list", "--json")) == len(expected["sessions"])
    for id, then in expected["sessions"].items():
        now = machine.json("show", id, "--json")
        now["timeline"] = [[step["label"], step["status"]] for step in now["timeline"]]
        now["report_title"] = machine.json("report", id)["task"]["title"]
        files = map(Path, machine.run("export", id, id).stdout.splitlines())
        now["files"] = {
            file.name: hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files
        }
        assert {name: now[name] for name in then} == then
    shares = [[share["title"], share["visibility"]] for share in machine.json("shares", "--json")]
    assert shares == expected["shares"]
    assert "Deleted" in machine.run("unshare", expected["shared"]).stdout
