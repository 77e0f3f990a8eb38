"""No text from an excluded folder is in any file of the data folder, however it is spelt."""

import hashlib
import json
import random
import re
import shutil
import sqlite3
import unicodedata
from contextlib import closing

import pytest

from tests.app.test_control import traces_of
from tests.support.git import repository_with_worktree
from tests.support.machine import Machine
from tests.support.samples import NAMES, Sample

BASIC = [name for name in NAMES if re.search(r"/(a-|v2-)?basic$|/legacy-(0.27|1.1)", name)]
ROUTES = "hook", "import", "merge"
SAMPLES_FOLDER = re.compile(r"/home/\w+/(?:\w+/)?shop")
NAMES_OF_FOLDERS = [
    "acme",
    "two  spaces",
    "no\u00a0break",
    "顧客\u3000秘密",
    "می\u200cخواهم",
    "Café",
    "a[1]",
    "R&D (old)",
]


def spellings(home, name):
    """Each makes what it needs, and gives the folder as the agent records it, and the pattern."""
    folder = home / "clients" / name

    def made(path=folder):
        path.mkdir(parents=True)
        return str(path)

    def linked():
        (home / "link").symlink_to(made())
        return str(home / "link")

    def worktree(*, is_deleted=False):
        repository_with_worktree(folder, home / "elsewhere")
        if is_deleted:
            shutil.rmtree(home / "elsewhere")
        return str(home / "elsewhere")

    def other_form(text):
        return unicodedata.normalize("NFD", text)

    own = f"~/clients/{name}"
    return {
        "plain": lambda: (made(), str(folder)),
        "below": lambda: (made(folder / "src"), own),
        "above": lambda: (made(), "~/clients"),
        "bare name": lambda: (made(), name),
        "**": lambda: (made(), f"{own}/**"),
        "*": lambda: (made(), f"{own}/*"),
        "$HOME": lambda: (made(), f"$HOME/clients/{name}"),
        "${HOME}": lambda: (made(), f"${{HOME}}/clients/{name}"),
        "trailing separator": lambda: (made(), f"{own}/"),
        "recorded with one": lambda: (f"{made()}/", own),
        "dots": lambda: (made(), f"~/clients/../clients//{name}/."),
        "pattern decomposed": lambda: (made(), other_form(own)),
        "folder decomposed": lambda: (made(folder.with_name(other_form(name))), own),
        "case, on a disk that cannot be seen": lambda: (
            f"/Volumes/x/{name}".upper(),
            f"/volumes/x/{name}",
        ),
        "pattern is a link": lambda: (str(folder), linked()),
        "folder is a link": lambda: (linked(), own),
        "worktree": lambda: (worktree(), own),
        "worktree, by name": lambda: (worktree(), name),
        "deleted worktree": lambda: (worktree(is_deleted=True), own),
        "another home": lambda: (f"/Users/kim/clients/{name}", own),
        "Windows home": lambda: (f"C:\\Users\\kim\\clients\\{name}", own),
        "Windows": lambda: (f"D:\\work\\{name}\\src", f"d:\\Work\\{name}\\"),
        "Windows, forward": lambda: (f"D:\\work\\{name}", f"D:/work/{name}/**"),
        "WSL": lambda: (f"/mnt/d/work/{name}", f"D:\\work\\{name}"),
    }


def lay_out(sample, machine, change, *, hooks):
    """`change` is given each text, and says how it is quoted there."""

    def in_json(text):
        def string(found):
            if not re.search(r"shop|cart\.py|[0-9a-f]{64}", found[0]):  # No test changes others.
                return found[0]
            return json.dumps(in_text(json.loads(found[0])), ensure_ascii=False)

        return re.sub(r'"(?:[^"\\]|\\.)*+"', string, text)

    def in_text(text):
        try:
            json.loads(text)
        except ValueError:
            return change(text)
        return in_json(text)

    for name, content in sample.files.items():
        (path := machine.home / name).parent.mkdir(parents=True, exist_ok=True)
        if name.suffix in (".json", ".jsonl"):
            content = in_json(content.decode()).encode()
        elif name.suffix == ".yaml":
            content = re.sub(
                r"(?m)/home/.*", lambda m: json.dumps(change(m[0])), content.decode()
            ).encode()
        elif name.suffix not in (".db", ".zst"):
            content = change(content.decode()).encode()
        path.write_bytes(content)
        if name.suffix == ".db":
            change_rows(path, in_text)
    for payload, at, event in sample.hooks if hooks else ():
        machine.spool(in_json(payload.decode()).encode(), at, agent=sample.agent, event=event)


def change_rows(path, change):
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("changed", 1, change)
        for (table,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            for _, column, *_ in database.execute(f'PRAGMA table_info("{table}")').fetchall():
                update = f'UPDATE "{table}" SET "{column}" = changed("{column}")'
                database.execute(f"{update} WHERE typeof(\"{column}\") = 'text'")


def moved_to(folder):
    """Gemini CLI's chats name their folder by its hash."""
    old, new = (hashlib.sha256(f.encode()).hexdigest() for f in ("/home/sam/shop", folder))
    return lambda text: SAMPLES_FOLDER.sub(lambda _: folder, text).replace(old, new)


def take_in(sample, machine, route, change, pattern):
    laptop = Machine(machine.home / "laptop") if route == "merge" else machine
    machine.sync()
    laptop.sync()
    machine.configure(
        f"[capture]\nexclude = {json.dumps([pattern] if pattern else [], ensure_ascii=False)}"
    )
    lay_out(sample, laptop, change, hooks=route != "import")
    if route == "merge":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOME", str(laptop.home))
            assert not laptop.sync().failures
        machine.merge(laptop.folders.data, "laptop")
    else:
        assert not machine.sync().failures


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", BASIC)
def test_a_folder_stays_out_however_it_is_spelt(machine, monkeypatch, name, route):
    """The cases of all agents and routes together go through each spelling several times."""
    place = BASIC.index(name) * len(ROUTES) + ROUTES.index(route)
    chance, ways = random.Random(place), list(spellings(machine.home, ""))
    for turn in range(4):
        fresh = Machine(machine.home / str(turn))
        monkeypatch.setenv("HOME", str(fresh.home))
        way = ways[(place * 3 + turn) % len(ways)]
        folder, pattern = spellings(fresh.home, chance.choice(NAMES_OF_FOLDERS))[way]()
        is_control = turn == 3
        take_in(Sample(name), fresh, route, moved_to(folder), "" if is_control else pattern)
        assert bool(traces_of("discount", fresh)) == is_control, (way, folder, pattern)


def reads_the_cart(name):
    return any(re.search(rb"def (sub)?total\(", data) for data in Sample(name).files.values())


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", [*filter(reads_the_cart, NAMES)])
def test_recording_stops_where_a_tool_goes_into_the_folder(machine, name, route):
    def change(text):
        return re.sub(r"(?<!\w)cart\.py", "private/cart.py", moved_to("/home/sam/shop")(text))

    take_in(Sample(name), machine, route, change, "shop/private")
    assert traces_of("total(", machine) == []
    stopped = [session for session in machine.sessions() if session.stop]
    assert {session.stop.folder.rpartition("/shop/")[2] for session in stopped} == {"private"}
    steps = [step for session in stopped for step in machine.timeline(session.id)[1]]
    assert "prompt" in {step.kind for step in steps}, "What came before is kept."


@pytest.mark.parametrize("name", NAMES)
def test_a_pattern_for_another_folder_changes_nothing(machine, monkeypatch, name):
    shown = []
    for pattern in ("", "/home/sam/shop-private"):
        fresh = Machine(machine.home / str(len(pattern)))
        monkeypatch.setenv("HOME", str(fresh.home))
        take_in(Sample(name), fresh, "hook", lambda text: text, pattern)
        shown.append([(s.id, s.state, fresh.timeline(s.id)[1]) for s in fresh.sessions()])
    assert shown[0] == shown[1] != []
