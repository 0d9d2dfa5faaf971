"""Reads JSON, JSON Lines and CSV as people, Windows and spreadsheets save them."""

import csv
import difflib
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pytest_eyeful.errors import EyefulError, Unreadable
from pytest_eyeful.store.migrate import refuse_newer
from pytest_eyeful.text import composed, line_range, one_line, well_formed

T = TypeVar("T")

LARGEST_FILE = 512 << 20
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "same", "x"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "different"), False),
}
_DELIMITERS = ",;\t|"
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Row:
    """One object or CSV row, which knows where it stands so that errors can say."""

    place: str
    fields: dict[str, Any]

    def error(self, problem: str) -> EyefulError:
        return EyefulError(f"{self.place}: {problem}.")

    def text(self, name: str) -> str | None:
        value = self.fields.get(name)
        if isinstance(value, dict | list):
            raise self.error(f"`{name}` must be text")
        return None if value is None else composed(well_formed(str(value).strip())) or None

    def need(self, name: str) -> str:
        if value := self.text(name):
            return value
        raise self.error(f"`{name}` is missing. Fill it in")

    def flag(self, name: str) -> bool:
        """Read true or false. An empty field is false."""
        if (value := _FLAGS.get((self.text(name) or "no").lower())) is None:
            raise self.error(f"`{name}` must be true or false")
        return value

    def lines(self) -> tuple[int | None, int | None]:
        try:
            return line_range(self.fields.get("line"), self.fields.get("end_line"))
        except Unreadable as error:
            raise self.error(str(error)) from None

    def line(self, name: str) -> int | None:
        return Row(self.place, {"line": self.fields.get(name)}).lines()[0]

    def children(self, name: str) -> list["Row"]:
        values = self.fields.get(name)
        if not isinstance(values, list | None):
            raise self.error(f"`{name}` must be a list of objects")
        return [as_row(f"{self.place}, {name}[{n}]", value) for n, value in enumerate(values or [])]

    def refuse_newer_format(self) -> None:
        if isinstance(found := self.fields.get("format"), int):
            refuse_newer(f"{self.place}: this", found)

    def refuse_misspellings(self, known: Collection[str], also: Collection[str] = ()) -> None:
        """Refuse a near miss, which would silently drop data. Other fields are the user's own."""
        absent = [name for name in known if name not in self.fields]
        for name in self.fields:
            is_known = name in known or name in also
            if not is_known and (close := difflib.get_close_matches(name, absent, 1, 0.8)):
                raise self.error(f"`{one_line(name, 40)}` is unknown. Rename it to `{close[0]}`")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def read_rows(path: Path, columns: Collection[str], *, may_be_empty: bool = False) -> list[Row]:
    """Read the rows of a file. A CSV file's header is the first row that holds all `columns`."""
    text = read_text(path)
    rows = list(_csv_rows(path, text, columns) if is_table(path) else _json_rows(path, text))
    if not rows and not may_be_empty:
        raise EyefulError(f"{path} holds no rows. Add at least one.")
    return rows


def read_json(path: Path) -> Any:
    values = [value for _, value in _json_values(path, read_text(path))]
    if len(values) != 1:
        raise EyefulError(f"{path} must hold one JSON document, and holds {len(values)}.")
    return values[0]


def read_as(path: Path, kind: type[T]) -> T:
    """Read a JSON file that a program wrote."""
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise EyefulError(f"{path} is not as its makers write it: {error}. Replace it.") from None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise EyefulError(f"{path} is over {LARGEST_FILE >> 20} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise EyefulError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise EyefulError(f"{path} is a workbook or an archive. Save it as CSV or JSON.")
    text = decode(data)
    if "\0" in text:
        raise EyefulError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return text


def decode(data: bytes) -> str:
    import chardet

    # A terminal's codes can look like ISO-2022, and commits' hashes like words of any language.
    found = chardet.detect(
        re.sub(rb"[0-9a-f]{40}", b"  ", data.replace(b"\x1b", b" ")),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=LARGEST_FILE,
        prefer_superset=True,
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def _name(header: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header.strip())
    return re.sub(r"[\s_-]+", "_", words).lower()


def as_row(place: str, value: object) -> Row:
    if not isinstance(value, dict):
        raise EyefulError(
            f"{place}: expected an object in braces, not {one_line(repr(value), 40)}."
        )
    return Row(place, {_name(name): field for name, field in value.items()})


def _json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value, with its line."""

    def refuse_doubles(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            names = [name for name, _ in pairs]
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"`{one_line(twice, 40)}` stands twice in one object")
        return fields

    decoder = json.JSONDecoder(object_pairs_hook=refuse_doubles)
    start, end, line = 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise EyefulError(
                f"{path}, line {error.lineno}, column {error.colno}: this is not JSON "
                f"({error.msg}). Look for a missing quote or bracket, a comment or a last comma."
            ) from None
        except RecursionError:
            raise EyefulError(f"{path}, line {line}: nested too deeply. Flatten it.") from None
        except ValueError as error:
            raise EyefulError(f"{path}, from line {line}: {error}. Fix that.") from None
        yield line, value


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    for line, value in _json_values(path, text):
        if isinstance(value, dict) and len(value) == 1:  # such as {"subjects": [...]}
            [inner] = value.values()
            value = inner if isinstance(inner, list) else value
        if isinstance(value, list):
            yield from (as_row(f"{path}, item {n}", item) for n, item in enumerate(value, start=1))
        else:
            yield as_row(f"{path}, line {line}", value)


def _csv_rows(path: Path, text: str, columns: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter, skipped, header = _find_header(path, text, columns)
    lines = io.StringIO(text, newline=None).readlines()[skipped:]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skipped + 1
    try:
        for cells in reader:
            place, number = f"{path}, line {number}", skipped + reader.line_num + 1
            if "".join(cells[len(header) :]).strip():
                raise EyefulError(
                    f"{place}: more cells than the header has columns. "
                    f"Put quotes around text that holds {delimiter!r}."
                )
            if "".join(cells).strip() and list(map(_name, cells)) != header:
                yield Row(place, dict(zip(header, cells + [""] * len(header), strict=False)))
    except csv.Error as error:
        raise EyefulError(f"{path}, line {number}: {error}. Check its quotes.") from None


def _find_header(path: Path, text: str, columns: Collection[str]) -> tuple[str, int, list[str]]:
    candidates = [
        (delimiter, number, [_name(cell.strip().strip('"')) for cell in line.split(delimiter)])
        for number, line in enumerate(re.split(r"\r\n?|\n", text[:1_000_000])[:30], start=1)
        for delimiter in _DELIMITERS
    ]
    best = max(candidates, key=lambda candidate: len(set(columns) & set(candidate[2])))
    _, number, header = best
    if absent := [column for column in columns if column not in header]:
        raise EyefulError(f"{path}, line {number}: the header lacks {', '.join(absent)}. Add it.")
    if doubled := [name for name in header if name and header.count(name) > 1]:
        raise EyefulError(f"{path}, line {number}: `{doubled[0]}` stands twice. Remove one.")
    return best
