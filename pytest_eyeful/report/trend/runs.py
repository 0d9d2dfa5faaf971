"""Reads the runs of a trend, and puts them in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.model import Record, Series, Source
from pytest_eyeful.report.load import Reported, folder_of, reported
from pytest_eyeful.store import records as record_files


@dataclass(frozen=True)
class PastRun:
    path: Path
    source: Source | None
    records: list[Record]
    reported: Reported = field(default_factory=Reported)
    baselines: dict[Series, str] = field(default_factory=dict)
    """The version of each reviewer in the baseline that the run was compared with."""
    page: Path | None = None

    @property
    def gate(self) -> str:
        """How its gates ended, taken together. It is empty if none ran."""
        outcomes = {gate.outcome for gate in self.reported.gates}
        if outcomes and self.reported.incomplete_because:
            outcomes.discard("passed")
        return next((each for each in ("failed", "skipped", "passed") if each in outcomes), "")

    @property
    def date(self) -> str:
        return f"{self.source.date.astimezone(UTC):%Y-%m-%d %H:%M}" if self.source else "no date"

    @property
    def commit(self) -> str:
        source = self.source
        return source.commit[:7] + "+" * source.dirty if source and source.commit else ""

    @property
    def branch(self) -> str:
        return (self.source and self.source.branch) or ""


def load(paths: Sequence[Path]) -> list[PastRun]:
    """Read runs in order of time, with undated ones first. One that is named twice counts once."""
    files: dict[Path, Path] = {}
    for path in paths:
        files.setdefault((path / record_files.FILE_NAME if path.is_dir() else path).resolve(), path)
    runs = map(_read, files.values())
    return sorted(runs, key=lambda run: run.source.date.timestamp() if run.source else 0)


def _read(path: Path) -> PastRun:
    records = record_files.read(path, may_be_empty=True)
    first = record_files.source_of(records)
    records = list(map(_without_bulk, records))
    if not (folder := folder_of(path)):
        return PastRun(path, first, records)
    compared = record_files.compared_in(folder)
    baselines = {r.trial.series: r.by["reviewer"].version for r in compared if "reviewer" in r.by}
    page = file if (file := folder / "report.html").exists() else None
    return PastRun(path, first, records, reported(folder), baselines, page)


def _without_bulk(record: Record) -> Record:
    review = record.review and replace(record.review, output="", stderr="")
    return replace(record, diff="", review=review)
