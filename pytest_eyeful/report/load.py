"""Reads finished runs back: their records, and what only their reports know."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Record
from pytest_eyeful.report.summary import (
    Calls,
    GateOutcome,
    Origins,
    Summary,
    decisions_of,
    summarise,
)
from pytest_eyeful.store import migrate
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.batches import merge
from pytest_eyeful.store.files import FORMAT


class FinishedRun(NamedTuple):
    summary: Summary
    records: list[Record]
    baseline: list[Record]


class _Ratio(Struct, frozen=True):
    numerator: int
    denominator: int


class _Counted(Struct, frozen=True):
    dataset: str
    reviewer: str
    condition: str
    precision: _Ratio
    recall: _Ratio


class Reported(Struct, frozen=True):
    """The parts of report.json that records cannot give, and the counts that they rest on."""

    format: int = FORMAT
    results: frozenset[_Counted] = frozenset()
    incomplete_because: list[str] = []
    gates: list[GateOutcome] = []
    caveats: list[str] = []
    baseline: str | None = None
    labels: str | None = None
    reviews: Origins | None = None
    calls: Calls | None = None


def merged(paths: Sequence[Path]) -> FinishedRun:
    """Read one run as it was reported, or merge several."""
    records = merge(paths)
    folders = [folder for path in paths if (folder := folder_of(path))]
    reports = list(map(reported, folders))
    by_key = {r.trial.key: r for folder in folders for r in record_files.compared_in(folder)}
    compared = record_files.in_order(by_key.values())
    summary = summarise(records, baseline=compared)
    counts = msgspec.convert(summary.results, frozenset[_Counted], from_attributes=True)
    if len(paths) == len(reports) == 1 and reports[0].results == counts:
        summary = _as_reported(summary, reports[0])
    else:
        summary = _with_failures(summary, reports)
    summary = replace(
        summary,
        decisions=decisions_of(summary.gates),
        baseline=next((each.baseline for each in reports if each.baseline), None),
        labels=next((each.labels for each in reports if each.labels), None),
    )
    return FinishedRun(summary, records, compared)


def folder_of(run: Path) -> Path | None:
    """Return None for a file of records that is no run's own, such as a baseline."""
    return run if run.is_dir() else run.parent if run.name == record_files.FILE_NAME else None


def reported(folder: Path) -> Reported:
    """Read a run's report, which is empty if the run died before it wrote one."""
    if not (path := folder / "report.json").exists():
        return Reported()
    try:
        report = msgspec.convert(migrate.report(path.read_bytes()), Reported)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError) as error:
        raise EyefulError(
            f"{path} is not a report ({error}). Restore it, or delete it to do without its gates."
        ) from None
    migrate.refuse_newer(path, report.format)
    return report


def _as_reported(summary: Summary, report: Reported) -> Summary:
    shortfalls = list(dict.fromkeys([*report.incomplete_because, *summary.incomplete_because]))
    return replace(
        summary,
        complete=not shortfalls,
        incomplete_because=shortfalls,
        gates=report.gates,
        reviews=report.reviews or summary.reviews,
        calls=report.calls or summary.calls,
        caveats=list(dict.fromkeys([*report.caveats, *summary.caveats])),
    )


def _with_failures(summary: Summary, reports: Sequence[Reported]) -> Summary:
    """Keep the gates that were red. One that passed on other records says nothing of these."""
    gates = [gate for report in reports for gate in report.gates]
    note = (
        "A gate passed on other records than these, and is left out. To run the gates on these, "
        "use --eyeful-records."
    )
    red = [g for g in gates if g.outcome == "failed" or not all(decisions_of([g]))]
    caveats = summary.caveats + [note] * any(gate.outcome == "passed" for gate in gates)
    return replace(summary, gates=red, caveats=caveats)
