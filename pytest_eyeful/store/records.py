"""records.jsonl: one record a line."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Record, Source
from pytest_eyeful.store import migrate
from pytest_eyeful.store.files import append_to, write_whole

FILE_NAME = "records.jsonl"
COMPARED = "compared.jsonl"
"""It holds the baseline's records in a run's folder, as that run was compared with them."""


class _Stamp(msgspec.Struct):
    format: int


_decode = msgspec.json.Decoder(Record).decode


def in_order(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.trial)


def fullest(records: Iterable[Record]) -> Record:
    """Choose the one to describe their subject. A review that never ran has a record with less."""
    return max(records, key=lambda each: (len(each.defects), len(each.diff), len(each.groups)))


def source_of(records: Iterable[Record]) -> Source | None:
    """Give the source of the earliest among them, since shards start at different times."""
    return min(filter(None, (r.source for r in records)), key=lambda s: s.date, default=None)


def is_in(named: Path | None, folder: Path | None) -> bool:
    """Tell whether `named` stands for the records of the run in `folder`."""
    return bool(named and folder and named.resolve() in (own := folder.resolve(), own / FILE_NAME))


def compared_in(folder: Path) -> list[Record]:
    return read(folder / COMPARED) if (folder / COMPARED).exists() else []


def append(path: Path, record: Record) -> None:
    append_to(path, _line(record))


def write(path: Path, records: Iterable[Record]) -> None:
    write_whole(path, b"".join(map(_line, in_order(records))))


def read(path: Path, *, may_be_empty: bool = False) -> list[Record]:
    """Read a file's records, or a run folder's. A retried trial's last record stands."""
    if path.is_dir():
        path /= FILE_NAME
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    except OSError as error:
        raise EyefulError(
            f"Cannot read {path}: {error.strerror}. Name a run's folder or its {FILE_NAME}."
        ) from None
    records: dict[object, Record] = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            migrate.refuse_newer(path, msgspec.json.decode(line, type=_Stamp).format)
            record = migrate.record(_decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            # A killed run can tear its last line. The others' batch then shows the gap.
            if number == len(lines) and records and all(r.batch for r in records.values()):
                break
            raise EyefulError(
                f"{path}, line {number}: this is not a record ({error}). "
                "Restore the file, or run the reviews again."
            ) from None
        records[record.trial.key] = record
    if not records and not may_be_empty:
        raise EyefulError(f"{path} holds no records. Name a run in which reviews finished.")
    return in_order(records.values())


def _line(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"
