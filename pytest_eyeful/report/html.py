"""The summary and every review, as one page that works offline."""

from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Record
from pytest_eyeful.report import advice, decisions, formatting, overview, page, variants, verdicts
from pytest_eyeful.report.details import details
from pytest_eyeful.report.page import changes, faults, standings, subjects
from pytest_eyeful.report.sections import Section, sections
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.store.records import source_of

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pytest_eyeful.report", "page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # Folding constants takes longer than it saves in one rendering.
)
_MODULES = advice, decisions, formatting, overview, verdicts
_SCRIPTS = (
    *("elements", "data", "address", "labels", "cards", "diff"),
    *("changes", "reviewers", "grid", "findings", "improve", "subject", "main"),
)
"""They are joined in this order, and share one scope."""


def render(summary: Summary, records: Sequence[Record], baseline: Sequence[Record] = ()) -> str:
    reviewed = subjects.gather(records, baseline)
    shown = {(section.dataset, section.rule): section for section in sections(summary)}
    own = grouped(records, lambda record: (record.trial.dataset, record.trial.rule))
    folder = resources.files(page) / "scripts"
    modules = {each.__name__.rpartition(".")[2]: each for each in _MODULES}
    helpers = {"embed": _embed, "details": details}
    return TEMPLATES.get_template("report.html", globals=modules | helpers).render(
        summary=summary,
        source=source_of(records),
        gates=sorted(summary.gates, key=lambda gate: gate.outcome != "failed"),
        sections=shown.values(),
        datasets=[_dataset(section, reviewed) for section in shown.values()],
        figures=[[standings.whole(shown[key]), *standings.parts(own[key])] for key in shown],
        faults=[faults.of_dataset(own[key], reviewed) for key in shown],
        comparisons=changes.compared(summary, records, baseline, reviewed),
        subjects=reviewed.values(),
        rescored_for=sorted({why for record in baseline for why in record.rescored_for}),
        script=Markup("\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)),
    )


def _dataset(section: Section, reviewed: subjects.Subjects) -> dict[str, Any]:
    own = (each for key, each in reviewed.items() if key[:2] == (section.dataset, section.rule))
    return {
        "name": section.dataset,
        "rule": section.rule,
        "title": section.title,
        "recall": section.recall,
        "foremost": min((r.reviewer for r in section.results), key=variants.CONTROLS.__contains__),
        "twoRecalls": overview.TWO_RECALLS,
        "subjects": [subject.entry() for subject in own],
    }


def _embed(value: object) -> Markup:
    """Write JSON that cannot end the script element that holds it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))
