"""The summary and every review, as one page that works offline."""

from collections.abc import Sequence
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from pytest_eyeful.model import Record
from pytest_eyeful.report import tables, words
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.stats.metrics import METRICS
from pytest_eyeful.stats.resampling import Interval
from pytest_eyeful.store import transcripts
from pytest_eyeful.text import clip

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pytest_eyeful.report", "page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(summary: Summary, records: Sequence[Record]) -> str:
    helpers = {"words": words, "tables": tables, "embed": _embed, "reach": _reach}
    subjects: dict[tuple[str, str, str], list[Record]] = {}
    for record in (record for record in records if record.status != "unneeded"):
        trial = record.trial
        subjects.setdefault((trial.dataset, trial.rule, trial.subject), []).append(record)
    ordered = [subjects[key] for key in sorted(subjects)]
    return _TEMPLATES.get_template("report.html", globals=helpers).render(
        summary=summary,
        metrics=METRICS.values(),
        sections=list(tables.sections(summary)),
        index=[_index_entry(own) for own in ordered],
        # Each is parsed only when opened, so that a large report still opens at once.
        details=map(_details, ordered),
    )


def render_transcript(calls: list[dict[str, Any]]) -> str:
    return _TEMPLATES.get_template("transcript.html").render(calls=calls)


def _embed(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def _reach(intervals: Sequence[Interval]) -> float:
    """Half the width of an axis around zero that holds all the intervals."""
    widest = max((abs(end or 0) for each in intervals for end in (each.low, each.high)), default=0)
    return next((reach for reach in (0.1, 0.2, 0.5) if widest <= reach), 1.0)


def _index_entry(records: list[Record]) -> dict[str, Any]:
    trial = records[0].trial
    cells: dict[str, list[str]] = {}
    for record in records:
        cells.setdefault(record.trial.reviewer, []).append(_mark(record))
    group = f"{trial.dataset}, by {trial.rule}"
    return {"group": group, "id": trial.subject, "project": trial.project, "cells": cells}


def _mark(record: Record) -> str:
    if record.status != "scored":
        return record.status
    score = record.score("none")
    known = {index for index, defect in enumerate(record.defects) if defect.counted}
    if not known:
        return "noisy" if score.reported > score.valid else "quiet"
    return "found" if known <= score.found else "partly" if known & score.found else "missed"


def _details(records: list[Record]) -> dict[str, Any]:
    known = next((record for record in records if record.diff), None)
    known = known or max(records, key=lambda record: len(record.defects))
    return {
        "title": known.title,
        "diff": known.diff,
        "defects": known.defects,
        "reviews": [_review(record) for record in records],
    }


def _review(record: Record) -> dict[str, Any]:
    review = record.review
    return {
        "reviewer": record.trial.reviewer,
        "run": record.trial.run,
        "mark": _mark(record),
        "problem": record.problem,
        "findings": record.graded("none") or [(f, None) for f in review.findings] if review else [],
        "retrieved": review and review.retrieved,
        "tool_calls": review and review.tool_calls,
        "transcript": review and _transcript_page(review.transcript or ""),
        "output": clip(review.output, 4000) if review and record.status != "scored" else "",
    }


def _transcript_page(name: str) -> str | None:
    page = f"{transcripts.FOLDER}/{name.removesuffix('.json')}.html"
    return page if transcripts.is_name(name) else None
