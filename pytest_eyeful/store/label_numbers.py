"""Holds a label that gives only a number to the defect that this number first named."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Defect
from pytest_eyeful.store import labels, records
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import digest


@dataclass(frozen=True)
class EarlierKeys:
    """The answer keys that a number may have been counted in."""

    cache: Cache
    """It keeps the key against which each such label was first used."""
    runs: Sequence[Path] = ()
    """Baselines and runs, whose records keep their subjects' defects."""

    def check(
        self, dataset: str, written: Sequence[labels.Written], defects: Sequence[Defect]
    ) -> None:
        """Refuse a number that names another defect in `defects` than in an earlier key."""
        for each in written:
            if not isinstance(number := each.label.defect, int):
                continue
            stored = self._stored.get((dataset, each.label.subject), [])
            keys = [key for key in (*stored, tuple(defects)) if len(key) >= number]
            name = digest(dataset, replace(each.label, note=None, dataset=None))
            if (first := self.cache.get("numbered-labels", name, tuple[Defect, ...])) is None:
                self.cache.put("numbered-labels", name, first := keys[0])
            for earlier in (first, *keys):
                labels.refuse_moved(each, earlier, defects)

    @functools.cached_property
    def _stored(self) -> dict[tuple[str, str], list[tuple[Defect, ...]]]:
        keys: dict[tuple[str, str], list[tuple[Defect, ...]]] = {}
        for run in self.runs:
            with contextlib.suppress(EyefulError):  # whoever needs the run says what is wrong
                for record in records.read(run):
                    subject = record.trial.dataset, record.trial.subject
                    keys.setdefault(subject, []).append(record.defects)
        return keys
