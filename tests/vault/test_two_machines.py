"""Random histories of one session on two machines, against a plain list of what each has had."""

import json
import os
import random
import shutil
import time
from datetime import UTC, datetime

import pytest

from recorder.app import control
from recorder.index.database import delete_index
from recorder.ingest.merge import merge
from recorder.ingest.repair import repair
from recorder.vault.export import export
from recorder.vault.labels import SessionRef
from recorder.vault.restore import restore
from tests.app.test_control import traces_of
from tests.support.machine import Machine
from tests.vault.test_damage import flip

SESSION = "11111111-2222-4333-8444-555555555555"
NAME = f"projects/-work-shop/{SESSION}.jsonl"
ID = SessionRef("claude-code", SESSION).id
SEEDS = [
    pytest.param(seed, marks=pytest.mark.slow if seed >= 8 else ())
    for seed in range(int(os.environ.get("STEPREEL_TESTS_HISTORIES", "30")))
]


def records_in(content):
    return len(content.splitlines())


class Side:
    def __init__(self, home, chance, ever):
        self.machine, self.chance, self.ever = Machine(home), chance, ever
        self.file = self.machine.claude / NAME
        self.file.parent.mkdir(parents=True)
        self.log = self.machine.folders.vault / ID / "log"
        self.copies = set()
        """The whole ones that its vault is known to have."""
        self.is_damaged = False

    def do(self, action, *arguments, **options):
        os.environ["HOME"] = str(self.machine.home)
        with self.machine.archive() as archive:
            return action(archive, *arguments, **options)

    def lines(self):
        return self.file.read_bytes().splitlines(keepends=True) if self.file.exists() else []

    def line(self, word=""):
        text = word + self.chance.randbytes(self.chance.choice([9, 90, 3000])).hex()
        line = {"type": "user", "uuid": text[-9:], "sessionId": SESSION, "cwd": "/work/shop"}
        line |= {"timestamp": datetime.now(UTC).isoformat(), "message": {"content": text}}
        return json.dumps(line).encode() + b"\n"

    def sync(self):
        os.environ["HOME"] = str(self.machine.home)
        assert not self.machine.sync().failures
        if content := b"".join(line for line in self.lines() if b"qqzebra" not in line):
            self.ever.add(content)
            self.copies |= set() if self.is_damaged else {content}

    def append(self, word=""):
        with self.file.open("ab") as file:
            file.writelines(self.line(word) for _ in range(self.chance.randint(1, 3)))

    def cut(self):
        if lines := self.lines():
            os.truncate(self.file, len(b"".join(lines[: self.chance.randrange(len(lines))])))

    def rewrite(self):
        lines = [self.line() if self.chance.random() < 0.3 else line for line in self.lines()]
        self.delete()
        self.file.write_bytes(b"".join(lines))

    def delete(self):
        self.file.unlink(missing_ok=True)

    def pause(self):
        time.sleep(0.002)
        self.do(control.pause)
        self.append("qqzebra")
        self.do(control.resume)

    def damage(self):
        if self.log.exists():
            flip(self.log, self.chance.randrange(self.log.stat().st_size))
            self.copies, self.is_damaged = set(), True

    def mend(self):
        if self.log.exists():
            self.do(repair, ID)
            self.is_damaged = False

    def rebuild(self):
        delete_index(self.machine.folders.index_file)

    def restore(self):
        if self.copies and not self.file.exists():
            self.do(lambda a: restore(a.recording(ID), a.index.session(ID), [], a.tell))

    def merge(self, other):
        self.do(merge, other.machine.folders.data, "other")
        self.copies |= other.copies

    def merge_spoilt(self, other):
        """Its own backup or the other's, with a flipped bit or copied halfway."""
        side, backup = self.chance.choice([self, other]), self.machine.home / "backup"
        if side.log.exists():
            log = shutil.copytree(side.machine.folders.data, backup) / "vault" / ID / "log"
            self.chance.choice([flip, os.truncate])(log, self.chance.randrange(log.stat().st_size))
            self.do(merge, backup, "other")
            shutil.rmtree(backup)

    def check(self):
        if not self.copies:
            return
        out, aside = self.machine.home / "out", self.machine.home / "aside"
        self.do(lambda archive: export(archive.recording(ID), out, earlier=False))
        if was_there := self.file.exists():
            self.file.rename(aside)
        self.restore()
        for given in (out / NAME).read_bytes(), self.file.read_bytes():
            assert given in self.ever
            assert records_in(given) >= max(map(records_in, self.copies))
        shutil.rmtree(out)
        aside.replace(self.file) if was_there else self.delete()


@pytest.mark.parametrize("seed", SEEDS)
def test_export_and_restore_never_give_less_than_the_best_whole_copy(machine, seed):
    chance, ever = random.Random(seed), set()
    sides = [Side(machine.home / name, chance, ever) for name in ("desk", "laptop")]
    for side in sides:
        side.sync()
    weights = {"append": 6, "cut": 2, "rewrite": 2, "delete": 2, "restore": 3, "pause": 1}
    weights |= {"damage": 1, "mend": 1, "rebuild": 1, "merge": 5, "merge_spoilt": 3}
    for move in ["append", *chance.choices([*weights], [*weights.values()], k=30)]:
        side, other = chance.sample(sides, 2)
        print(side.machine.home.name, move)
        getattr(side, move)(*[other] * move.startswith("merge"))
        side.sync()
        side.check()
    assert traces_of("qzebra", sides[0].machine) == traces_of("qzebra", sides[1].machine) == []
