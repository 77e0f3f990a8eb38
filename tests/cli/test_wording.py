"""What the command line says, as a snapshot. Other tests assert on values and exit codes.

After a change that is meant, delete wording.txt and run this again.
"""

import re
import shlex
from pathlib import Path

import pytest

from recorder.share.ledger import Share
from recorder.share.links import outcome
from recorder.vault.labels import SessionRef
from tests.support.claude import Transcript, red_to_green
from tests.support.machine import Machine

SNAPSHOT = Path(__file__).with_name("wording.txt")
VOLATILE = {
    r"http://127\.0\.0\.1:\d+/s/\w+": "LINK",
    r"\d{4}-\d\d-\d\d \d\d:\d\d(?= · local)": "NOW",
    r"\d+ d ago": "N d ago",
    r"(?m)^Importing, .*\n": "",
    r"(?<=Active) +": "  ",
    r"[\d,.]+ MB": "N MB",
    r"(?<=claude-code-)\d+": "TIME",
}
EVERYDAY = """
list
sync
sync
list
show last
search discount
stats
diff last --stat
digest
status
install claude-code
install claude-code
install opencode
doctor
pause
pause
resume
resume
restore last
share last
shares
unshare last
merge other
merge other
forget --excluded
uninstall claude-code
"""
REFUSED = """
show nope
list --agent other
list --since soon
diff last --turn 3
install vim
merge tmp
merge 'stepreel data'
export last taken
forget last
share last --expires soon
share last --to gist --yes
share last --to openvibe --yes
visibility last unlisted
hosted list --data typo
"""


def shares_in_every_state():
    link = {"id": "rps_1", "url": "https://example.com/s/rps_1", "tried_at": 1}
    states = [
        {"wanted": "unlisted", "error": "It could not be reached."},
        {"wanted": "private", "error": "It did not answer.", "tried_at": 1},
        {"wanted": "private", "standing": "unlisted", **link},
        {"wanted": "gone", "standing": "public", **link},
        {"wanted": "private", "standing": "private", "stage": "done", **link},
        {"wanted": "gone", "standing": "closed", "stage": "done", **link},
        {"wanted": "gone", "standing": "deleted", "stage": "done", **link},
        {"wanted": "gone", "stage": "done"},
    ]
    blank = dict.fromkeys(["ref", "content", "session", "agent_session_id", "title", "account"], "")
    for state in states:
        yield Share(destination="openvibe", by_default=True, created_at=0, **blank, **state)


def test_the_command_line_says_what_it_said(machine):
    session = red_to_green(machine)
    with session.path.open("a") as file:
        file.write("not JSON\n")
    laptop = Machine(machine.home / "laptop")
    Transcript(laptop, "Elsewhere", at=session.at - 3600).answer()
    laptop.run("sync")
    laptop.folders.data.rename(machine.home / "other")
    taken = machine.home / "taken" / session.path.relative_to(machine.claude)
    taken.parent.mkdir(parents=True)
    taken.write_text("something else")
    said = []
    for commands, ok in (EVERYDAY, True), (REFUSED, False):
        for command in commands.strip().splitlines():
            done = machine.run(*shlex.split(command), ok=ok)
            said.append(f"$ stepreel {command}\n{done.stdout}{done.stderr}")
    text = "\n".join([*said, *map(outcome, shares_in_every_state()), ""])
    names = {str(machine.home): "~", session.id: "UUID"}
    names[SessionRef("claude-code", session.id).id[:8]] = "ID"
    for value, name in names.items():
        text = text.replace(value, name)
    for pattern, name in VOLATILE.items():
        text = re.sub(pattern, name, text)
    if not SNAPSHOT.exists():
        SNAPSHOT.write_text(text, "utf-8")
        pytest.fail("Read the new snapshot, and commit it.")
    assert text == SNAPSHOT.read_text("utf-8")
