"""The labels file: a user's corrections of verdicts, one a line."""

import typing
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pytest_eyeful.model import Finding, Label, LabelKind, Trial
from pytest_eyeful.store.files import FORMAT, write_whole
from pytest_eyeful.store.tables import Row, read_rows
from pytest_eyeful.text import composed, one_line, repository_path, subject_id

KINDS: tuple[LabelKind, ...] = typing.get_args(LabelKind)
_REQUIRED = ("subject", "message", "label")


@dataclass(frozen=True)
class Written:
    """A label, and where its file has it."""

    label: Label
    row: Row


def read(path: Path) -> list[Written]:
    """The labels in the file's order. One that stands twice counts once."""
    labels: dict[object, Written] = {}
    for row in read_rows(path, _REQUIRED, may_be_empty=True):
        label = parse(row)
        first = labels.setdefault(target_of(label), Written(label, row))
        if (first.label.label, first.label.defect) != (label.label, label.defect):
            raise row.error(f"{first.row.place} labels the same finding otherwise. Remove one")
    return list(labels.values())


def parse(row: Row) -> Label:
    row.refuse_newer_format()
    row.refuse_misspellings(Label.__struct_fields__, also=["format"])
    subject, message, kind = (row.need(name) for name in _REQUIRED)
    if (kind := kind.lower()) not in KINDS:
        raise row.error(f"{one_line(kind, 40)!r} is no label. Use one of {', '.join(KINDS)}")
    path = row.text("path")
    return Label(
        subject_id(subject),
        message,
        kind,
        _defect(row, kind),
        path and repository_path(path),
        *row.lines(),
        row.text("dataset"),
        row.text("note"),
    )


def _defect(row: Row, kind: LabelKind) -> int | None:
    if kind != "matches":
        if row.text("defect"):
            raise row.error(f"only `matches` takes a `defect`, and this is `{kind}`. Change one")
        return None
    number = row.need("defect").removesuffix(".0")
    if not (number.isascii() and number.isdigit() and len(number) < 6 and int(number)):
        raise row.error("`defect` must be the number of a known defect, from 1")
    return int(number)


def as_line(label: Label) -> bytes:
    return msgspec.json.encode({**msgspec.to_builtins(label), "format": FORMAT}) + b"\n"


def write(path: Path, labels: Iterable[Label]) -> None:
    write_whole(path, b"".join(map(as_line, labels)))


def target_of(label: Label) -> tuple[object, ...]:
    """Two labels with one target are about the same findings."""
    return label.dataset, label.subject, wording(label.message), label.path, label.line


def is_about(label: Label, trial: Trial) -> bool:
    return label.subject == trial.subject and label.dataset in (None, trial.dataset)


def fits(label: Label, finding: Finding) -> bool:
    """The text must be the same, and so must the place as far as the label gives one."""
    return (
        wording(label.message) == wording(finding.message)
        and label.path in (None, finding.path and repository_path(composed(finding.path)))
        and label.line in (None, finding.line)
    )


def wording(message: str) -> str:
    """A message less the spacing and the form of accents, which copying it can change."""
    return " ".join(composed(message).split())
