"""stats."""

from typing import Any

import click

from recorder.cli import common
from recorder.cli.common import filter_options, json_option
from recorder.index.filters import Filter
from recorder.index.stats import NOTE, Sum, bar, stats
from recorder.model import text

_BAR_WIDTH = 24


@click.command("stats")
@json_option
@filter_options
def stats_command(as_json: bool, wanted: Filter) -> None:
    """Print cost and time by day, project, agent and model.

    Example: stepreel stats --since 30d
    """
    found = common.ask(lambda archive: stats(archive.index, wanted))
    if as_json:
        groups = {
            f"by_{group}": [{group: name} | _sum_json(part) for name, part in rows]
            for group, rows in found.by.items()
        }
        common.print_json({"total": _sum_json(found.total)} | groups)
        return
    for group, rows in found.by.items():
        if not rows:
            continue
        table: list[tuple[str, ...]] = [
            (group.capitalize(), "Sessions", "Worked", "Waited", "Cost", "")
        ]
        most = max(part.priced_usd for _, part in rows)
        for name, part in rows:
            times = map(text.duration, (part.seconds, part.waited_seconds))
            figures = f"{len(part.sessions):,}", *times, text.cost(part.totals)
            table.append((name, *figures, bar(part.priced_usd, most, _BAR_WIDTH)))
        common.print_table(table, figures=range(1, 5))
        click.echo()
    common.print_text(f"{found.total.line}. {NOTE}")


def _sum_json(part: Sum) -> dict[str, Any]:
    return {
        "sessions": len(part.sessions),
        "worked_seconds": round(part.seconds),
        "waited_seconds": round(part.waited_seconds),
        "cost_usd": part.totals.cost_usd,
        "priced_usd": round(part.priced_usd, 4),
    }
