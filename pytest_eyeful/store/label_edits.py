"""Changes one label in a labels file, and leaves the rest as the user typed it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Label
from pytest_eyeful.store import labels
from pytest_eyeful.store.files import write_whole
from pytest_eyeful.store.tables import as_row, is_table
from pytest_eyeful.text import count, one_line

_GAP = re.compile(r"[\s\ufeff]*")


@dataclass(frozen=True)
class _Entry:
    """A label, its text in the file, and the space that follows it."""

    label: Label
    text: str
    gap: str

    @property
    def target(self) -> tuple[object, ...]:
        return labels.target_of(self.label)

    def changed_to(self, label: Label) -> "_Entry":
        """The user's own fields stay, and so does a note that `label` does not replace."""
        label = msgspec.structs.replace(label, note=label.note or self.label.note)
        if label == self.label:
            return self
        typed: dict[str, Any] = json.loads(self.text)
        own = {name: value for name, value in typed.items() if not _is_ours(name)}
        fields = {**json.loads(labels.as_line(label)), **own}
        return replace(self, label=label, text=json.dumps(fields, ensure_ascii=False))


@dataclass(frozen=True)
class LabelsFile:
    """It is read anew for each change, since the user may be editing it too."""

    path: Path
    key_sizes: Mapping[tuple[str, str], int]
    """By dataset and subject: how many known defects it has before any label adds one."""

    def read(self) -> list[Label]:
        return [each.label for each in labels.read(self.path)] if self.path.exists() else []

    def put(self, label: Label) -> None:
        """Add `label`, or put it in the place of the one with its target."""
        if (size := self._key_size(label)) is None:
            raise EyefulError(f"This run has no subject {one_line(label.subject)}. Check its id.")
        start, before = self._entries()
        target = labels.target_of(label)
        known = [*[None] * size, *_added(before, label)]
        if label.defect and (label.defect > len(known) or known[label.defect - 1] == target):
            raise EyefulError(
                f"{one_line(label.subject)} has no defect {label.defect} for this finding to "
                f"match. It has {count(len(known), 'known defect')}."
            )
        after = [each.changed_to(label) if each.target == target else each for each in before]
        if target not in (each.target for each in before):
            newline = "\r\n" if any("\r\n" in each.gap for each in before) else "\n"
            if after and "\n" not in after[-1].gap:
                after[-1] = replace(after[-1], gap=after[-1].gap + newline)
            after.append(_Entry(label, labels.as_line(label).decode().rstrip("\n"), newline))
        self._write(start, self._renumbered(label, before, after))

    def remove(self, label: Label) -> None:
        start, before = self._entries()
        after = [each for each in before if each.target != labels.target_of(label)]
        if after != before:
            self._write(start, self._renumbered(label, before, after))

    def _renumbered(self, edited: Label, before: list[_Entry], after: list[_Entry]) -> list[_Entry]:
        """Each `matches` goes on naming the same defect, though `real` labels come and go."""

        def follow(entry: _Entry) -> _Entry:
            label = entry.label
            if not label.defect or not _same_subject(label, edited):
                return entry
            old, new = _added(before, label), _added(after, label)
            if new[: len(old)] == old:
                return entry
            if (size := self._key_size(label)) is None:
                raise EyefulError(
                    f"This run has no subject {one_line(label.subject)}, so its `matches` labels "
                    f"cannot be renumbered. Edit {self.path} itself."
                )
            if not size < label.defect <= size + len(old):
                return entry
            if (named := old[label.defect - size - 1]) not in new:
                raise EyefulError(
                    f'The label on "{one_line(label.message, 80)}" matches the defect that this '
                    "label added. Change or remove that one first."
                )
            number = size + new.index(named) + 1
            return entry.changed_to(msgspec.structs.replace(label, defect=number))

        return list(map(follow, after))

    def _key_size(self, label: Label) -> int | None:
        sizes = [
            size
            for (dataset, subject), size in self.key_sizes.items()
            if subject == label.subject and label.dataset in (None, dataset)
        ]
        if len(sizes) > 1:
            raise EyefulError(
                f"Several datasets have a subject {one_line(label.subject)}. "
                "Give its labels a `dataset`."
            )
        return next(iter(sizes), None)

    def _entries(self) -> tuple[str, list[_Entry]]:
        """What stands before the first label, and the labels."""
        self.read()  # raises for a broken file
        other_form = EyefulError(
            f"{self.path} is not JSON Lines in UTF-8, so it was left as it is. "
            "Save it in that form, as a .jsonl file with one label a line."
        )
        if is_table(self.path):
            raise other_form
        try:
            text = self.path.read_bytes().decode() if self.path.exists() else ""
        except UnicodeDecodeError:
            raise other_form from None
        start = _gap_at(text, 0)
        entries, position = [], len(start)
        while position < len(text):
            fields, end = json.JSONDecoder().raw_decode(text, position)
            if not isinstance(fields, dict) or len(fields) == 1:  # a list, bare or named
                raise other_form
            label, gap = labels.parse(as_row(str(self.path), fields)), _gap_at(text, end)
            entries.append(_Entry(label, text[position:end], gap))
            position = end + len(gap)
        return start, entries

    def _write(self, start: str, entries: Sequence[_Entry]) -> None:
        text = start + "".join(each.text + each.gap for each in entries)
        write_whole(self.path.resolve(), text.encode(errors="backslashreplace"))


def _added(entries: Sequence[_Entry], like: Label) -> list[tuple[object, ...]]:
    """The targets of the labels that add a defect to a subject, in the order of its key."""
    real = (e for e in entries if e.label.label == "real" and _same_subject(e.label, like))
    return list(dict.fromkeys(each.target for each in real))


def _same_subject(a: Label, b: Label) -> bool:
    return a.subject == b.subject and len({a.dataset, b.dataset} - {None}) < 2


def _is_ours(name: str) -> bool:
    [read_as] = as_row("", {name: None}).fields
    return read_as in (*Label.__struct_fields__, "format")


def _gap_at(text: str, position: int) -> str:
    gap = _GAP.match(text, position)
    return gap[0] if gap else ""
