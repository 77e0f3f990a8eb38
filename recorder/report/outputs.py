"""Lists what a session made: pull requests, deploys and changed files."""

from collections import defaultdict
from collections.abc import Sequence

from recorder.model.steps import Lines, Verb
from recorder.model.text import count, lines
from recorder.report.contract import MAX_OUTPUTS, TITLE_UNITS, Output, cut, cut_start
from recorder.report.input import NetLines, ToolUse
from recorder.report.names import Names
from recorder.report.titles import step_title
from recorder.report.work import left_changed

_MAX_OF_A_KIND = 15


def outputs(
    uses: Sequence[ToolUse], net: NetLines, names: Names, added: Sequence[Output]
) -> list[Output]:
    found = list(added)
    for link in links(uses)[:_MAX_OF_A_KIND]:
        found.append(
            Output(
                kind="pr", title=request_name(link), url=names.link(link) or None, state="opened"
            )
        )
    deploys = [use.action for use in uses if use.did(Verb.DEPLOY) and not use.action.links]
    # A preview's address is a secret, so a deploy has no link.
    titles = dict.fromkeys(step_title(action, names) for action in deploys)
    found += [Output("deploy", cut(title, TITLE_UNITS)) for title in list(titles)[:_MAX_OF_A_KIND]]
    for title, paths in _files(left_changed(uses, net), names, MAX_OUTPUTS - len(found)):
        found.append(
            Output(
                kind="file", title=cut_start(title, TITLE_UNITS), url=None, state=_size(paths, net)
            )
        )
    return found


def _size(paths: list[str], net: NetLines) -> str | None:
    size = Lines.total([net[path].lines for path in paths])
    if all(net[path].is_whole for path in paths):
        return lines(size)
    return f"{lines(size)} on record" if size.added or size.removed else None


def _files(paths: list[str], names: Names, room: int) -> list[tuple[str, list[str]]]:
    """Lists the files that may be named, the others by kind, and a count of what has no room."""
    rows, unnamed = [], defaultdict(list)
    for path in paths:
        if name := names.file(path):
            rows.append((False, name, [path]))
        else:
            unnamed[names.files([path])].append(path)
    rows += [(True, names.files(alike), alike) for alike in unnamed.values()]
    kept = rows if len(rows) <= room else rows[: room - 1]
    rest = [path for _, _, own in rows[len(kept) :] for path in own]
    titled = [(title, own) for _, title, own in sorted(kept)]
    return [*titled, (count(len(rest), "more file"), rest)] if rest else titled


def links(uses: Sequence[ToolUse]) -> list[str]:
    return list(dict.fromkeys(link for use in uses for link in use.action.links))


def request_name(link: str) -> str:
    number = link.rpartition("/")[2]
    return f"Merge request !{number}" if "/merge_requests/" in link else f"Pull request #{number}"
