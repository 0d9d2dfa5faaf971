"""The file that mining adds to. What it already holds may have been edited, so that stays."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.store.files import FORMAT, digest, write_whole
from pytest_eyeful.store.tables import Row, read_as, read_rows
from pytest_eyeful.subjects.commits import Commits


class _Added(Struct, omit_defaults=True):
    """All that mining has put in a file. What the file now lacks, its user has deleted."""

    format: int
    fixes: dict[str, list[str]]
    """Those of each change. Both are digests, which give no answer away."""
    readings: dict[str, str] = {}
    """A digest of the defect that each candidate gave when it was last taken in."""


class SubjectFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        rows = read_rows(path, (), may_be_empty=True) if path.exists() else []
        self.rows = [_checked(row) for row in rows]
        self._ledger = path.with_name(f"{path.name}.mined")
        is_resumed = path.exists() and self._ledger.exists()
        earlier = read_as(self._ledger, _Added) if is_resumed else _Added(FORMAT, {})
        self._added, self._readings = earlier.fixes, earlier.readings
        if self.rows:
            self._remember()

    @property
    def clean(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row.get("unchecked")]

    def has_had(self, commit: str) -> bool:
        """Say whether `commit` was ever added as a subject."""
        return digest(commit, "") in self._added

    def wants(self, subject: Commits, fix: str) -> bool:
        """Say whether the defect of `fix` is neither in the file nor was deleted from it."""
        earlier = self._added.get(digest(subject.head, subject.base_patch), [])
        if not (row := self._row(subject)):
            return not earlier
        fixes = (defect.get("fixed_by") for defect in row["defects"])
        return bool(subject.defect_tests) and fix not in fixes and digest(fix) not in earlier

    def add(self, subject: Commits, fix: str | None = None) -> None:
        """Fixes that lead to one change give it a defect each. With no `fix` it is a clean one."""
        new = self._as_row(subject)
        if subject.tests and subject.tests.node_modules:
            new["tests"]["node_modules"] = self._near(subject.tests.node_modules)
        row = self._row(subject) or new
        for defect, hidden in zip(new["defects"], new.pop("defect_tests", ()), strict=False):
            # A subject has one suite, which cannot run the tests of another service.
            can_run = row.setdefault("tests", new["tests"]).get("log") == new["tests"].get("log")
            defect |= {"fixed_by": fix, "hidden": hidden if can_run else None}
        self._put(subject, new if fix else new | {"unchecked": True})
        self._save()

    def extend(self, rows: list[Any]) -> list[Any]:
        """Add and return those that it never had, so that the user's edits and deletions stay."""
        taken = {row.get("id") for row in self.rows}
        if new := [row for row in rows if row["id"] not in taken and not self.has_had(row["head"])]:
            self.rows += new
            self._save()
        return new

    def settle(self, candidate: str, fix: str, subject: Commits | None) -> None:
        """Follow a candidate's verdict if it has changed. With no `subject` it gives no defect."""
        defect = msgspec.to_builtins(subject.defects[0]) | {"fixed_by": fix} if subject else {}
        if not defect.pop("counted", True):
            defect["optional"] = True
        key, now = digest(candidate), digest(subject.head, defect) if subject else ""
        if (before := self._readings.get(key, "")) == now:
            return
        if before:
            self._withdraw(fix, before)
        held = (subject and (self._row(subject) or {}).get("defects")) or ()
        is_tested = any(each.get("fixed_by") == fix and "hidden" in each for each in held)
        if subject and not is_tested and defect not in held:
            self._put(subject, self._as_row(subject) | {"defects": [defect]})
        self._readings[key] = now
        self._save()

    def _withdraw(self, fix: str, as_written: str) -> None:
        held = [(row, each) for row in self.rows for each in row["defects"]]
        for row, defect in held:
            if digest(row.get("head"), defect) == as_written:
                row["defects"].remove(defect)
                if not row["defects"]:
                    self.rows.remove(row)
                return
        if any(defect.get("fixed_by") == fix for _, defect in held):
            raise Unreadable(f"its defect was edited in {self.path} too. Delete that one")

    def _as_row(self, subject: Commits) -> dict[str, Any]:
        return {"format": FORMAT, **msgspec.to_builtins(subject), "repo": self._near(subject.repo)}

    def _put(self, subject: Commits, new: dict[str, Any]) -> None:
        if row := self._row(subject):
            row["defects"] += new["defects"]
            row.pop("unchecked", None)
        else:
            self.rows.append(new)

    def _save(self) -> None:
        values, indent = (self.rows, None) if self.path.suffix == ".jsonl" else ([self.rows], 1)
        text = "".join(f"{json.dumps(each, indent=indent)}\n" for each in values)
        write_whole(self.path, text.encode())
        self._remember()

    def _remember(self) -> None:
        for row in self.rows:
            change = digest(row.get("head"), row.get("base_patch") or "")
            fixes = (digest(defect.get("fixed_by")) for defect in row["defects"])
            self._added[change] = sorted({*self._added.get(change, ()), *fixes})
        ledger = msgspec.json.encode(_Added(FORMAT, self._added, self._readings))
        write_whole(self._ledger, msgspec.json.format(ledger) + b"\n")

    def _row(self, subject: Commits) -> dict[str, Any] | None:
        """By its change too, since its id may have been edited."""

        def is_same(row: dict[str, Any]) -> bool:
            parts = ("base", "head", "base_patch")
            return all((row.get(part) or "") == (getattr(subject, part) or "") for part in parts)

        return next((row for row in self.rows if row.get("id") == subject.id or is_same(row)), None)

    def _near(self, path: str) -> str:
        return os.path.relpath(path, self.path.resolve().parent)


def _checked(row: Row) -> dict[str, Any]:
    """Refuse what is no subject of ours, since saving rewrites the whole file."""
    row.refuse_newer_format()
    if "defects" not in row.fields:
        raise row.error("this is no subject, since `defects` is missing. Name another file")
    return row.fields if row.children("defects") else row.fields | {"defects": []}
