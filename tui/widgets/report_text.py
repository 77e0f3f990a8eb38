"""A report as the preview shows it."""

from textual.content import Content

from recorder.model.text import FLAG
from recorder.report import overview, render
from recorder.report.contract import Report
from tui.widgets.colors import MUTED, WRONG


def report_text(report: Report, *, as_sent: bool = False) -> Content:
    steps = [
        Content.styled(
            f"{render.step_time(step, report):>7}  {render.step_line(step)}",
            "bold" if overview.is_heading(step) else "",
        )
        for step in report.timeline
    ]
    outputs = [f"{output.kind:>7}  {output.url or output.title}" for output in report.outputs]
    highlights = [f"• {line}" for line in report.highlights]
    findings = [f"{FLAG} {words}" for words in overview.findings(report)]
    parts = [findings, [report.summary], highlights, outputs]
    figures = " · ".join(f"{name}: {value}" for name, value, _ in overview.figures(report))
    exact = (
        ("\n\nThe same report, as it is sent:\n", "bold"),
        (render.as_json(report), MUTED),
    )
    return Content.assemble(
        (report.task.title, "bold"),
        "\n",
        (figures, WRONG if report.outcome == "failed" else MUTED),
        "\n\n",
        "\n\n".join("\n".join(lines) for lines in parts if lines),
        "\n\n" if steps else "",
        Content("\n").join(steps),
        *(exact if as_sent else ()),
    )
