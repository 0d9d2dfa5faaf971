"""The file that mining adds to. What it already holds may have been edited, so that stays."""

import json
import os
from pathlib import Path
from typing import Any

import msgspec

from pytest_eyeful.store.files import FORMAT, write_whole
from pytest_eyeful.store.tables import read_rows
from pytest_eyeful.subjects.commits import Commits


class SubjectFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        rows = read_rows(path, ()) if path.exists() else []
        self.rows: list[dict[str, Any]] = [dict(row.fields) for row in rows]

    @property
    def clean(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row.get("unchecked")]

    @property
    def with_defects(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if not row.get("unchecked")]

    def holds(self, subject: Commits, fix: str) -> bool:
        if not (row := self._row(subject)):
            return False
        fixes = (defect.get("fixed_by") for defect in row.get("defects") or ())
        return not subject.defect_tests or fix in fixes

    def add(self, subject: Commits, fix: str | None = None) -> None:
        """Fixes that lead to one change give it a defect each. With no `fix` it is a clean one."""
        new = {"format": FORMAT, **msgspec.to_builtins(subject), "repo": self._near(subject.repo)}
        if subject.tests and subject.tests.node_modules:
            new["tests"]["node_modules"] = self._near(subject.tests.node_modules)
        for defect, hidden in zip(new["defects"], new.pop("defect_tests", ()), strict=False):
            defect |= {"fixed_by": fix, "hidden": hidden}
        if row := self._row(subject):
            row["defects"] = [*(row.get("defects") or ()), *new["defects"]]
            row.pop("unchecked", None)
        else:
            self.rows.append(new if fix else new | {"unchecked": True})
        values, indent = (self.rows, None) if self.path.suffix == ".jsonl" else ([self.rows], 1)
        text = "".join(f"{json.dumps(each, indent=indent)}\n" for each in values)
        write_whole(self.path, text.encode())

    def _row(self, subject: Commits) -> dict[str, Any] | None:
        """By its change too, since its id may have been edited."""

        def is_same(row: dict[str, Any]) -> bool:
            parts = ("base", "head", "base_patch")
            return all((row.get(part) or "") == (getattr(subject, part) or "") for part in parts)

        return next((row for row in self.rows if row.get("id") == subject.id or is_same(row)), None)

    def _near(self, path: str) -> str:
        return os.path.relpath(path, self.path.resolve().parent)
