"""Long sessions of Codex, Gemini CLI and OpenCode, made by repeating the turn of a recorded one."""

import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

from tests.support.samples import sample_home

_APART = timedelta(seconds=30)
_IDS = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(?:msg|prt|call|resp)_\w{4,}\b")
_ISO_TIMES = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_MILLISECONDS = re.compile(r"(?<!\d)17\d{11}(?!\d)")


def _copied(text, number, keep=""):
    """With ids that sort after those of earlier copies, and later times."""

    def later(match):
        moment = datetime.fromisoformat(match[0]) + number * _APART
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def renamed(match):
        id = match[0]
        if id in keep or not re.search(r"\d", id):
            return id
        kind, underscore, rest = id.partition("_")
        return f"{kind}_z{number:05}{rest}" if underscore else f"{number:08}{id[8:]}"

    text = _MILLISECONDS.sub(lambda m: str(int(m[0]) + number * _APART.seconds * 1000), text)
    return _IDS.sub(renamed, _ISO_TIMES.sub(later, text))


class _Repeated:
    def __init__(self, machine, agent, file):
        machine.copy_in(sample_home(f"{agent}/basic"))
        (self.file,) = machine.home.glob(file)
        self.machine, self.turns = machine, 1

    def grow_to(self, megabytes):
        while self.file.stat().st_size < megabytes * 1e6:
            self.add_turn()

    def add_turn(self):
        self._add(self.turns)
        self.turns += 1


class _Lines(_Repeated):
    def __init__(self, *where):
        super().__init__(*where)
        self._header, _, self._turn = self.file.read_text().partition("\n")

    def _add(self, number):
        with self.file.open("a") as file:
            file.write(_copied(self._turn, number, keep=self._header))


class _Rows(_Repeated):
    def __init__(self, *where):
        super().__init__(*where)
        with closing(sqlite3.connect(self.file)) as database:
            self._turn = {
                table: database.execute(f"SELECT * FROM {table}").fetchall()
                for table in ("message", "part")
            }

    def _add(self, number):
        with closing(sqlite3.connect(self.file)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            for table, rows in self._turn.items():
                for row in rows:
                    values = [_copied(str(value), number) for value in row]
                    marks = ", ".join("?" * len(row))
                    database.execute(f"INSERT INTO {table} VALUES ({marks})", values)


_KINDS = {
    "codex": (_Lines, ".codex/sessions/*/*/*/*.jsonl"),
    "gemini-cli": (_Lines, ".gemini/tmp/*/chats/*.jsonl"),
    "opencode": (_Rows, ".local/share/opencode/opencode.db"),
}
AGENTS = list(_KINDS)


def repeated(machine, agent):
    kind, file = _KINDS[agent]
    return kind(machine, agent, file)
