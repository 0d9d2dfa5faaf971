"""The summary and every review, as one page that works offline."""

import re
from collections.abc import Sequence
from importlib import resources
from operator import attrgetter
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from pytest_eyeful.model import Record
from pytest_eyeful.report import decisions, page, tables, words
from pytest_eyeful.report.page import changes, standings, subjects
from pytest_eyeful.report.summary import GateOutcome, Summary
from pytest_eyeful.stats.decision import Decision
from pytest_eyeful.stats.resampling import Interval

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pytest_eyeful.report", "page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SCRIPTS = (
    *("elements", "data", "address", "labels", "cards", "diff"),
    *("changes", "reviewers", "grid", "findings", "subject", "main"),
)
"""They are joined in this order, and share one scope."""


def render(summary: Summary, records: Sequence[Record], baseline: Sequence[Record] = ()) -> str:
    by_key = subjects.gather(records, baseline)
    reviewed = list(by_key.values())
    sections = list(tables.sections(summary))
    keys = [(section.dataset, section.results[0].scorer) for section in sections]
    datasets = [
        {
            "name": key[0],
            "rule": key[1],
            "title": section.title,
            "subjects": [
                subject.entry() | {"number": number}
                for number, (own, subject) in enumerate(by_key.items())
                if own[:2] == key
            ],
        }
        for key, section in zip(keys, sections, strict=True)
    ]
    figures = [
        [
            standings.whole(section),
            *standings.parts([record for record in records if record.trial.series[:2] == key]),
        ]
        for key, section in zip(keys, sections, strict=True)
    ]
    modules = {"words": words, "tables": tables, "decisions": decisions}
    helpers = {"embed": _embed, "reach": _reach, "unrepeated": _unrepeated}
    return _TEMPLATES.get_template("report.html", globals=modules | helpers).render(
        summary=summary,
        source=min((r.source for r in records if r.source), key=attrgetter("date"), default=None),
        gates=_gates(summary),
        sections=sections,
        datasets=datasets,
        figures=figures,
        comparisons=changes.compared(summary, reviewed),
        subjects=reviewed,
        rescored_for=sorted({why for record in baseline for why in record.rescored_for}),
        script=_script(),
    )


def render_transcript(calls: list[dict[str, Any]]) -> str:
    return _TEMPLATES.get_template("transcript.html").render(calls=calls)


def _gates(summary: Summary) -> list[tuple[GateOutcome | None, Decision | None]]:
    """Failures first, each gate with its decision. Merged runs can keep one without the other."""
    waiting = list(summary.decisions)
    in_step = [each.outcome for each in waiting] == [g.decided for g in summary.gates if g.decided]
    gates = [(gate, waiting.pop(0) if in_step and gate.decided else None) for gate in summary.gates]
    gates.sort(key=lambda pair: pair[0].outcome != "failed")
    return [*((None, decision) for decision in waiting), *gates]


def _script() -> Markup:
    folder = resources.files(page) / "scripts"
    return Markup("\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS))


def _embed(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def _reach(intervals: Sequence[Interval]) -> float:
    """Half the width of an axis around zero that holds all the intervals."""
    widest = max((abs(end or 0) for each in intervals for end in (each.low, each.high)), default=0)
    return next((reach for reach in (0.1, 0.2, 0.5) if widest <= reach), 1.0)


def _unrepeated(message: str, decision: Decision | None, comparisons: Sequence[object]) -> str:
    """A gate's message less the lists that the page shows in another way."""
    titles = ["Defects newly missed", "New unconfirmed findings"] if comparisons else []
    if decision is not None:
        titles.append("Change against the baseline, in points")
    for title in titles:
        message = re.sub(rf"\n{title}:(\n  .*)*", "", message)
    return message
