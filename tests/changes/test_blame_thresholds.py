"""Each of blame's thresholds, with a case on either side. A line weighs its letters and digits."""

from array import array
from itertools import count
from types import SimpleNamespace

import pytest

from recorder.changes.blame import BlameSearch
from recorder.changes.edits import mark_of
from recorder.changes.git import Commit
from recorder.changes.line_matches import RecordedEdit, weighed
from recorder.model.sessions import Project
from recorder.model.steps import Action, Step, Verb

NOW = 1_800_000_000
HOUR = 3600
_numbers = count(1000)


def lines(weight):
    """Lines that are written nowhere else, and weigh this much together."""
    sizes = [20] * (weight // 20 - 1) + [weight % 20 + 20] if weight >= 20 else [weight]
    return [str(next(_numbers)).ljust(size, "x") for size in sizes]


class Records:
    def __init__(self, folder):
        self.folder, self.edits, self.projects, self.commands = folder, [], {}, {}

    def wrote(self, id, written, *, ago=24 * HOUR, path="a.py", is_elsewhere=False):
        marks = array("I", map(mark_of, written))
        self.edits.append(RecordedEdit(id, path, 1, NOW - ago, marks))
        root = "/gone/other" if is_elsewhere else str(self.folder)
        self.projects[id] = Project(root, root.rpartition("/")[2], root)
        return written

    def session(self, id):
        return SimpleNamespace(project=self.projects[id], machine="", started_at=0, ended_at=0)

    def edits_to(self, name):
        return (edit for edit in self.edits if edit.path.endswith(name))

    def changed(self, name):
        return [(edit.session, edit.path) for edit in self.edits_to(name)]

    def active_at(self, moment, margin):
        return list(self.commands)

    def steps(self, id):
        return [self.commands[id]]

    def command_of(self, id, step):
        return step.label

    def made_by(self, hash):
        return []

    def of_commit(self, *written, files=None):
        files = files or {"a.py": [line for own in written for line in own]}
        signed = {path: [f"+{line}" for line in own] for path, own in files.items()}
        commit = Commit("0" * 40, NOW, NOW, "Round half up", signed)
        return list(BlameSearch(self, self.folder).commit(commit))

    def file_with(self, content):
        (file := self.folder / "a.py").write_text("\n".join(content) + "\n")
        return BlameSearch(self, self.folder), file


@pytest.fixture
def records(machine):
    (machine.home / "shop").mkdir()
    return Records(machine.home / "shop")


def test_a_long_line_weighs_no_more_than_forty_and_a_removed_one_half():
    signed = ["+" + "a" * 39, "+" + "b" * 41, "-" + "c" * 30, "+})];"]
    assert list(weighed("a.py", signed).values()) == [39, 40, 15, 0]


@pytest.mark.parametrize(("weight", "named"), [(11, []), (12, ["a"])])
def test_a_commit_of_one_short_line_names_nobody(records, weight, named):
    assert records.of_commit(records.wrote("a", lines(weight))) == named


@pytest.mark.parametrize(("weight", "named"), [(299, []), (300, ["a"])])
def test_old_work_must_be_three_tenths_of_a_commit(records, weight, named):
    assert records.of_commit(records.wrote("a", lines(weight)), lines(1000 - weight)) == named


@pytest.mark.parametrize(("weight", "named"), [(119, ["a"]), (120, ["a", "b"])])
def test_a_second_session_needs_a_few_lines_of_its_own(records, weight, named):
    first, second = records.wrote("a", lines(1000)), records.wrote("b", lines(weight))
    assert records.of_commit(first, second) == named


@pytest.mark.parametrize(
    ("weight", "total", "ago", "named"),
    [
        (36, 400, HOUR, ["a"]),
        (35, 400, HOUR, []),
        (50, 1000, HOUR, ["a"]),
        (49, 1000, HOUR, []),
        (50, 400, 4 * HOUR - 121, ["a"]),
        (50, 400, 4 * HOUR - 119, []),
    ],
)
def test_work_from_just_before_a_commit_needs_less(records, weight, total, ago, named):
    own = records.wrote("a", lines(weight), ago=ago)
    assert records.of_commit(own, lines(total - weight)) == named


@pytest.mark.parametrize(("later", "named"), [(120, ["a"]), (121, [])])
def test_an_edit_after_the_commit_counts_only_as_far_as_clocks_differ(records, later, named):
    assert records.of_commit(records.wrote("a", lines(100), ago=-later)) == named


@pytest.mark.parametrize(
    ("path", "weight", "named"),
    [("a.py", 59, []), ("a.py", 60, ["a"]), ("src/a.py", 47, []), ("src/a.py", 48, ["a"])],
)
def test_another_projects_session_needs_more_lines_or_a_longer_path(records, path, weight, named):
    own = records.wrote("a", lines(weight), path=path, is_elsewhere=True)
    assert records.of_commit(files={path: own}) == named


@pytest.mark.parametrize(("weight", "named"), [(1280, []), (1290, ["a"])])
def test_a_generated_file_weighs_no_more_than_three_thousand(records, weight, named):
    files = {"a.py": records.wrote("a", lines(weight)), "lock.json": lines(20_000)}
    assert records.of_commit(files=files) == named


def test_no_more_than_twenty_sessions_are_named(records):
    assert len(records.of_commit(*(records.wrote(str(n), lines(120)) for n in range(21)))) == 20


@pytest.mark.parametrize(("start", "named"), [(-7, ["a"]), (-8, []), (5, ["a"]), (6, [])])
def test_a_quiet_commit_is_known_by_its_moment(records, start, named):
    command, action = 'git commit -qm "Round half up"', Action(Verb.COMMIT)
    records.commands["a"] = Step("key", "tool", NOW + start, command, seconds=2, action=action)
    assert records.of_commit(lines(100)) == named


@pytest.mark.parametrize(("weight", "times", "named"), [(11, 1, []), (12, 1, ["a"]), (12, 2, [])])
def test_a_line_speaks_for_itself_if_it_is_long_and_stands_once(records, weight, times, named):
    search, file = records.file_with(records.wrote("a", lines(weight)) * times + lines(100))
    assert list(search.line(file, 1)) == named


@pytest.mark.parametrize(
    ("between", "weight", "named"), [(3, 55, ["a"]), (3, 54, []), (5, 40, []), (4, 55, ["a"])]
)
def test_a_short_line_needs_the_six_lines_beside_it(records, between, weight, named):
    short, others, near = lines(5), lines(20 * between), lines(weight)
    records.wrote("a", short + near)
    search, file = records.file_with(short + others + near)
    assert list(search.line(file, 1)) == named


def test_the_seventh_line_is_no_neighbour(records):
    short, near = lines(5), lines(60)
    records.wrote("a", short + near)
    search, file = records.file_with(short + lines(80) + near)
    assert list(search.line(file, 1)) == []


@pytest.mark.parametrize(("weight", "evidence"), [(11, "it changed"), (12, "its edits have")])
def test_a_file_counts_a_sessions_lines_once_they_say_something(records, weight, evidence):
    search, file = records.file_with(records.wrote("a", lines(weight)))
    assert search.file(file)["a"].evidence[0].startswith(evidence)


@pytest.mark.parametrize(("ago", "named"), [(HOUR, ["a"]), (24 * HOUR, [])])
def test_another_projects_session_needs_less_just_before_the_commit(records, ago, named):
    assert records.of_commit(records.wrote("a", lines(40), ago=ago, is_elsewhere=True)) == named


def test_of_two_sessions_that_wrote_the_same_the_later_is_named(records):
    same = records.wrote("earlier", lines(100), ago=48 * HOUR)
    records.wrote("later", same)
    records.wrote("earliest", same, ago=72 * HOUR)
    search, file = records.file_with(same)
    assert records.of_commit(same) == list(search.line(file, 1)) == ["later"]


@pytest.mark.parametrize(("suffix", "named"), [("-fix", ["a"]), ("ping", [])])
def test_a_removed_folder_beside_the_repository_counts_as_its_worktree(records, suffix, named):
    own, root = records.wrote("a", lines(20)), f"{records.folder}{suffix}"
    records.projects["a"] = Project(root, f"shop{suffix}", root)
    assert records.of_commit(own) == named
