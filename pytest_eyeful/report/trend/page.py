"""A trend as one page that works offline and needs no script."""

import itertools
from collections.abc import Sequence

from pytest_eyeful.report.html import TEMPLATES
from pytest_eyeful.report.trend.charts import METHOD, Chart, Dot, Panel
from pytest_eyeful.report.trend.runs import PastRun
from pytest_eyeful.text import escape_controls


def render(runs: Sequence[PastRun], panels: Sequence[Panel]) -> str:
    page = TEMPLATES.get_template("trend.html")
    return escape_controls(page.render(runs=runs, panels=panels, method=METHOD, joined=_joined))


def _joined(chart: Chart) -> list[tuple[Dot, Dot]]:
    """Join two figures only if they were scored alike, on the same subjects."""
    sound = (dot for dot in chart.dots if not dot.point.unsound)
    return [
        (first, second)
        for first, second in itertools.pairwise(sound)
        if not (second.point.incomparable or second.point.partly)
        and None not in (first.figure.value, second.figure.value)
    ]
