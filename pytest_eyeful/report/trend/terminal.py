"""A trend for a terminal of 80 columns: a row for each run, with its interval drawn."""

from collections.abc import Iterator, Sequence

from pytest_eyeful.report.terminal import WIDTH, wrap
from pytest_eyeful.report.trend.charts import METHOD, Chart, Dot, Panel
from pytest_eyeful.report.trend.runs import PastRun
from pytest_eyeful.text import one_line


def render(runs: Sequence[PastRun], panels: Sequence[Panel]) -> str:
    blocks = [list(_runs(runs))]
    for panel in panels:
        notes = (wrap(f"{note.sign or '-'} {note.text}", 2, 2) for note in panel.notes)
        blocks.append([*wrap(panel.title), *(line for note in notes for line in note)])
        figures = max(len(dot.text) for chart in panel.charts for dot in chart.dots)
        blocks += [list(_chart(chart, WIDTH - 20 - figures)) for chart in panel.charts]
    return "\n\n".join("\n".join(block) for block in [*blocks, wrap(METHOD)])


def _runs(runs: Sequence[PastRun]) -> Iterator[str]:
    yield f"{'run':>4}  {'date':16}  {'commit':8}  branch, or else file"
    for number, run in enumerate(runs, start=1):
        where = _end_of(one_line(run.branch or str(run.path), 4096), WIDTH - 34)
        yield f"{number:4}  {run.date:16}  {one_line(run.commit):8}  {where}"


def _end_of(text: str, width: int) -> str:
    return text if len(text) <= width else f"…{text[1 - width :]}"


def _chart(chart: Chart, width: int) -> Iterator[str]:
    yield f"  {chart.title:17}"[:19] + chart.label(chart.top).rjust(width - 4)
    for dot in chart.dots:
        name = f"{dot.point.run + 1:4} {one_line(dot.run.commit):8}"
        yield f"{name} │{_bar(dot, chart.top, width)}│ {dot.sign or ' '} {dot.text}"


def _bar(dot: Dot, top: float, width: int) -> str:
    if dot.figure.value is None:
        return " " * width
    ends = (dot.figure.low, dot.figure.value, dot.figure.high)
    low, value, high = (round((end or 0) / top * (width - 1)) for end in ends)
    line, middle = "·○" if dot.point.unsound else "─●"
    cells = [line if low <= column <= high else " " for column in range(width)]
    cells[value] = middle
    return "".join(cells)
