"""Each of the weave's rules, with a case on either side of its edge."""

import subprocess

import pytest

from recorder.changes.edits import Edit, Splice
from recorder.changes.net import replay_edits
from recorder.changes.weave import THERE, Weave
from tests.support import needs


def splice(old, new, above="", below="", start=None):
    return Splice(start=start, above=above, old=old, new=new, below=below)


def knowing(text):
    weave = Weave()
    weave.apply(0, splice("", "", above=text), 0)
    return weave


def numbered(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(count))


def changed(weave):
    lines = (line for hunk in weave.hunks() for line in hunk.lines if line.sign != " ")
    return [(line.sign + line.text.strip(), line.by) for line in lines]


@pytest.mark.parametrize(
    ("known", "place"), [("abcde fghijk\n", None), ("abcde fghijkl\n", 0), (" " * 20 + "}\n", None)]
)
def test_a_partial_overlap_places_an_edit_only_if_it_says_enough(known, place):
    assert knowing(known).find(splice("unseen\n", "new\n", above=known)) == place


def test_a_whole_overlap_places_an_edit_however_short():
    assert knowing("a\nb\n").find(splice("b\n", "c\n")) == 1


def test_a_known_line_that_differs_rules_a_place_out():
    weave = knowing("a long first line\nsecond\n")
    assert weave.find(splice("other\n", "new\n", above="a long first line\n")) is None


@pytest.mark.parametrize(("start", "place"), [(2, 0), (4, 6)])
def test_of_two_places_the_nearer_is_taken(start, place):
    weave = knowing(f"twice\n{numbered(5)}twice\n")
    assert weave.find(splice("twice\n", "new\n", start=start)) == place


@pytest.mark.parametrize(("unseen", "place"), [(7, 0), (8, None)])
def test_only_eight_of_an_edits_lines_are_looked_for(unseen, place):
    known = "a line that is known\n"
    assert knowing(known).find(splice(numbered(unseen), "", above=known)) == place


@pytest.mark.parametrize(("start", "place"), [(199, 199), (200, 199)])
def test_only_two_hundred_places_of_a_common_line_are_tried(start, place):
    assert knowing("x\n" * 300).find(splice("x\n", "y\n", start=start)) == place


@pytest.mark.parametrize(("is_whole", "fits"), [(False, True), (True, False)])
def test_lines_past_the_end_fit_only_while_the_end_is_not_known(is_whole, fits):
    weave = knowing("a\n")
    weave.is_whole = is_whole
    assert weave.fits(0, ["a\n", "b\n"]) == fits


@pytest.mark.parametrize(("is_numbered", "fits"), [(False, True), (True, False)])
def test_lines_before_the_start_fit_only_where_it_has_no_numbers(is_numbered, fits):
    weave = knowing("b\n")
    weave.is_numbered = is_numbered
    assert weave.fits(-1, ["a\n", "b\n"]) == fits


@pytest.mark.parametrize("between", [5, 6, 7, 8])
@pytest.mark.parametrize("at_once", [False, True])
def test_changes_share_a_hunk_where_git_joins_them(machine, between, at_once):
    before, after = (f"{word}\n{numbered(between)}{word} too\n" for word in ("old", "new"))
    weave = knowing(before)
    if at_once:
        weave.apply(0, splice(before, after), 0)
    else:
        weave.apply(0, splice("old\n", "new\n"), 0)
        weave.apply(between + 1, splice("old too\n", "new too\n"), 1)
    for name, text in ("before", before), ("after", after):
        (machine.home / name).write_text(text)
    command = [needs.program("git"), "diff", "--no-index", "before", "after"]
    patch = subprocess.run(command, capture_output=True, text=True).stdout
    by_git = [hunk.count("\n") - 1 for hunk in patch.split("@@ -")[1:]]
    assert [len(hunk.lines) for hunk in weave.hunks()] == by_git


@pytest.mark.parametrize(("between", "hunks"), [(6, 1), (7, 2)])
def test_lines_that_were_put_back_part_a_hunk_like_any_others(between, hunks):
    same = numbered(between)
    weave = knowing(f"old\n{same}old too\n")
    weave.apply(0, splice(f"old\n{same}old too\n", ""), 0)
    weave.apply(0, splice("", f"new\n{same}new too\n"), 1)
    assert len(list(weave.hunks())) == hunks


def test_near_changes_with_an_unknown_line_between_them_stay_apart():
    weave = Weave()
    weave.apply(0, splice("a\n", "b\n"), 0)
    weave.apply(2, splice("c\n", "d\n"), 1)
    assert [hunk.old_start for hunk in weave.hunks()] == [0, 2]


@pytest.mark.parametrize(("text", "is_found"), [("a = rate\n", True), ("rate = rate\n", False)])
def test_a_swap_needs_its_old_text_exactly_once(text, is_found):
    assert bool(knowing(text).swap("rate", "tax")) == is_found


def test_a_swap_that_joins_a_line_to_an_unknown_one_is_not_made():
    weave = knowing("first\n")
    weave.apply(2, splice("", "", above="third\n"), 0)
    assert weave.swap("first\n", "one\n")
    assert weave.swap("first\n", "one") is None


@pytest.mark.parametrize(
    ("now", "own"),
    [
        ("  call(a, b)\n", ["+call(a, b)"]),
        ("call(\n a, b\n)\n", ["+call(", "+a, b", "+)"]),
        ("call(a, c)\n", []),
    ],
)
def test_a_sessions_line_stays_its_own_through_a_formatter_but_not_a_rewrite(now, own):
    weave = knowing("top\n")
    weave.apply(1, splice("", "call(a,b)\n"), 7)
    weave.rebase(f"top\n{now}", THERE)
    assert changed(weave) == [(line, 7) for line in own]


@pytest.mark.parametrize("size", [200, 201, 1001])
def test_a_change_of_any_size_keeps_its_common_lines(size):
    def text(word):
        return "".join(
            "}\n" if number % 50 == 1 else f"{word} {number}\n" for number in range(size)
        )

    weave = knowing(text("old"))
    weave.apply(0, splice(text("old"), text("new")), 0)
    assert ("-}", 0) not in changed(weave)


@pytest.mark.parametrize(("between", "places"), [(49, 50), (50, 52)])
def test_an_edit_without_a_place_looks_through_the_last_fifty(between, places):
    swaps = [("first\n", "then\n"), *((f"old {n}\n", f"new {n}\n") for n in range(between))]
    edits = [Edit("update", (splice(*pair),)) for pair in [*swaps, ("then\n", "last\n")]]
    state = replay_edits([2 * n + 1 for n in range(len(edits))], lambda digest: edits[digest // 2])
    assert len(state.weaves) - 1 == places


def test_a_formatter_that_joins_its_line_to_an_old_one_gives_the_session_neither():
    weave = knowing("call(\n")
    weave.apply(1, splice("", "a)\n"), 7)
    weave.rebase("call(a)\n", THERE)
    assert changed(weave) == []


@pytest.mark.parametrize(("now", "own"), [("old\n", []), ("other\n", [("-old", 7)])])
def test_a_line_that_something_else_put_back_no_longer_counts_as_removed(now, own):
    weave = knowing("top\nold\n")
    weave.apply(1, splice("old\n", "new\n"), 7)
    weave.rebase(f"top\n{now}", THERE)
    assert changed(weave) == own


@pytest.mark.parametrize(("kind", "is_inexact"), [("add", False), ("update", True)])
def test_an_edit_that_is_found_by_its_text_is_exact_only_in_a_whole_file(kind, is_inexact):
    first = Edit(kind, (splice("", "a line of the session\n", start=0),))
    second = Edit("update", (splice("a line of the session\n", "another\n"),))
    assert replay_edits([1, 3], {1: first, 3: second}.get).is_inexact == is_inexact
