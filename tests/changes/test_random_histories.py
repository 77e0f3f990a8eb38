"""Random commands, edits by the person, commits and a second session, with the disk as oracle."""

import os
import random
import re
from itertools import count

import pytest

from recorder.app import undo
from tests.support.editing import repository
from tests.support.live import Live, applied, by_hand, look, patch_for, shell, tick, tree_of

NAMES = ["a", "b", "c c", "dir/d", "dir/e", "f"]
SEEDS = int(os.environ.get("STEPREEL_TESTS_HISTORIES", 6))
MARKED_SEEDS = [pytest.param(n, marks=[pytest.mark.slow] * (n > 0)) for n in range(SEEDS)]


def command_by(author, chance, numbers):
    """Every line that it writes is unique, and says who wrote it."""
    one, other = (f"'{name}'" for name in chance.sample(NAMES, 2))
    word, line = f"{author}{next(numbers)}x", chance.randint(1, 8)
    return chance.choice(
        [
            *[f"sed -i '{line}s/.*/{word}/' {one}", f"sed -i '{line}i {word}' {one}"] * 3,
            f"mkdir -p dir; echo {word} >>{one}",
            f"printf '\\n{word}' >>{one}",
            f"sed -i '{line}s/.*/{word}\\r/' {one} {other} && git commit -qam {word}",
            f"sed -i {line}d {one}",
            f"rm -f {one}",
            "rm -rf dir",
            f"mv -n {one} {other}",
            f"[ -x {one} ] && chmod -x {one} || chmod +x {one}",
            f"git add -A; git commit -qm {word}",
            "ls",
        ]
    )


def words_in(tree, author):
    return set(re.findall(rf"{author}\d+x", repr(list(tree.values()))))


def check_turn(changes, start, end, scratch):
    """What is not marked is right, and no changed file is missing without a mark."""
    exact = [file for file in changes.files if not file.diff.partial]
    marked = {p for f in changes.files if f.diff.partial for p in (f.diff.path, f.diff.old_path)}
    named = {path for file in exact for path in (file.diff.path, file.diff.old_path)}
    if changes.may_lack_files:
        return
    got = applied(start, patch_for(exact), scratch)
    for path in ({*start, *end} | named) - marked:
        assert got.get(path) == end.get(path), path


def try_undo(machine, shop, request):
    """Returns the tree that it left, and puts the earlier one back."""
    before, commands = tree_of(shop), []
    with machine.archive() as archive:
        try:
            undo.perform(archive, undo.prepare(archive, request), commands.append)
        except undo.Refused:
            assert tree_of(shop) == before
            return None
        after = tree_of(shop)
        back = undo.Request(request.id, backup=int(commands[0].split()[-1]))
        undo.perform(archive, undo.prepare(archive, back), commands.append)
    assert tree_of(shop) == before
    tick()
    return after


@pytest.mark.parametrize("seed", MARKED_SEEDS)
def test_no_diff_is_wrong_and_unmarked_and_no_undo_loses_a_byte(machine, tmp_path, seed):
    chance, numbers, scratch = random.Random(seed), count(), tmp_path / "copy"
    files = {name: "".join(f"first{next(numbers)}x\n" for _ in range(9)) for name in NAMES[:-1]}
    shop = repository(tmp_path / "shop", files)
    sessions = {author: Live(machine, shop) for author in ("ann", "bob")}
    turns, lateness = dict.fromkeys(sessions, 0), chance.choice([0, 0, 0.3])

    def in_time():
        return chance.random() >= lateness

    def person():
        by_hand(shop, f"{command_by('person', chance, numbers)}; true")

    for _ in range(6):
        for _ in range(chance.randint(0, 2)):
            person()
        author, start = chance.choice(["ann", "ann", "bob"]), tree_of(shop)
        live = sessions[author].prompt(look=in_time())
        turns[author] += 1
        for _ in range(chance.randint(1, 3)):
            live.run(command_by(author, chance, numbers), look=in_time())
        live.stop(look=(is_seen := in_time()))
        end = tree_of(shop)
        if not is_seen:
            person()
            look(machine)
        changes = live.changes(turns[author])
        assert lateness or not changes.net.partial, live.reasons(turns[author])
        check_turn(changes, start, end, scratch)
        if is_seen and not changes.net.partial:
            assert try_undo(machine, shop, undo.Request(live.id, turns[author])) == start
    now = tree_of(shop)
    for author in (author for author in sessions if turns[author]):
        live, others = sessions[author], {"ann", "bob", "person", "first"} - {author}
        for file in (file for file in live.changes().files if not file.diff.partial):
            if file.diff.kind == "modified" and not any(
                t.source for s in file.steps for t in s.touches
            ):
                added = (s.text for hunk in file.diff.hunks for s in hunk.lines if s.sign == "+")
                removed = [
                    s.text.strip() for h in file.diff.hunks for s in h.lines if s.sign == "-"
                ]
                assert all(author in text or text.strip() in ("", *removed) for text in added)
        for turn in None, chance.randint(1, turns[author]):
            if (left := try_undo(machine, shop, undo.Request(live.id, turn))) is not None:
                for other in others:
                    assert words_in(now, other) <= words_in(left, other), (turn, other)
    assert shell(shop, "git fsck --no-dangling") == 0


@pytest.mark.parametrize("seed", MARKED_SEEDS)
def test_a_session_alone_turns_the_starting_tree_into_the_ending_one(machine, tmp_path, seed):
    chance, numbers = random.Random(seed), count()
    files = {name: "x\n}\n" * chance.randint(0, 6) + name for name in NAMES[:-1]}
    shop = repository(tmp_path / "shop", files)
    by_hand(shop, f"{command_by('person', chance, numbers)}; true")
    live, start = Live(machine, shop), tree_of(shop)

    def command():
        one, other = (f"'{name}'" for name in chance.sample(NAMES, 2))
        rare = [f"mv {one} {other}"] * 3 + [f"ln -sf nowhere {one}", f"cp -P {one} {other}"]
        rare += ["git reset -q --hard", "git reset -q --hard HEAD~1", "git stash -q", "mv dir g"]
        return chance.choice([*rare, *(command_by("ann", chance, numbers) for _ in range(9))])

    for _ in range(4):
        changes = live.turn(command(), command(), command()).changes()
        assert not changes.net.partial, live.reasons()
        assert applied(start, patch_for(changes.files), tmp_path / "copy") == tree_of(shop)
    assert try_undo(machine, shop, undo.Request(live.id)) == start


@pytest.mark.parametrize("seed", MARKED_SEEDS)
def test_sessions_that_overlap_never_take_each_others_lines_unmarked(machine, tmp_path, seed):
    chance, numbers = random.Random(seed), count()
    shop = repository(tmp_path / "shop", dict.fromkeys(NAMES, "first\n"))
    sessions = {author: Live(machine, shop).prompt() for author in ("ann", "bob")}
    is_running, written = dict.fromkeys(sessions, False), []
    for _ in range(16):
        live = sessions[author := chance.choice(list(sessions))]
        if not is_running[author]:
            live.begin("Bash", {"command": "make"})
            is_running[author] = True
        written.append((author, name := chance.choice(NAMES), f"{author}{next(numbers)}x\n"))
        with (shop / name).open("a") as file:
            file.write(written[-1][2])
        if chance.random() < 0.9:
            live.end(look=chance.random() < 0.8, stdout="")
            is_running[author] = False
        tick()
    for author, live in sessions.items():
        (live.end(stdout="") if is_running[author] else live).stop()
    for author, live in sessions.items():
        diffs = {file.diff.path: file.diff for file in live.changes().files}
        for name in (name for name in NAMES if not (name in diffs and diffs[name].partial)):
            own = [line for *place, line in written if place == [author, name]]
            hunks = diffs[name].hunks if name in diffs else []
            assert [s.text for hunk in hunks for s in hunk.lines if s.sign != " "] == own
