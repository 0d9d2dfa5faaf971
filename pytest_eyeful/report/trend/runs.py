"""Reads the runs of a trend, and puts them in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.model import Record, Source
from pytest_eyeful.store import records as record_files


@dataclass(frozen=True)
class PastRun:
    path: Path
    source: Source | None
    records: list[Record]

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
    sources = (record.source for record in records if record.source)
    first = min(sources, key=lambda source: source.date, default=None)
    return PastRun(path, first, list(map(_without_bulk, records)))


def _without_bulk(record: Record) -> Record:
    review = record.review and replace(record.review, output="", stderr="")
    return replace(record, diff="", review=review)
