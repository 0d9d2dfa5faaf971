"""Decides which reviews this run makes, and lifts the gates out to run after them."""

import itertools
import json
import os
from collections.abc import Callable

import msgspec
import pytest
from msgspec import Struct

from pytest_eyeful.model import Batch, Trial
from pytest_eyeful.plugin.items import Case, case_of, is_gate
from pytest_eyeful.plugin.worker import Worker
from pytest_eyeful.store.batches import batch_of
from pytest_eyeful.store.files import digest


class Plan(Struct, frozen=True):
    """What the controller must know in order to notice a record that never comes."""

    trials: list[Trial]
    batch: Batch
    gates: list[str]
    """Node ids, from the root folder."""
    collected: list[tuple[str, str]]
    """Each reviewer and dataset, before -k and the like chose among them."""
    listed: dict[str, list[str]]
    """Each dataset's subjects, also before that."""
    unavailable: list[str]


def to_wire(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value))


class Planner:
    """Made before pytest deselects items, and finished after."""

    def __init__(self, session: pytest.Session, worker: Worker, items: list[pytest.Item]) -> None:
        self._session, self._config = session, session.config
        self._worker, self._items = worker, items
        self.gates = [item for item in items if is_gate(item)]
        items[:] = [item for item in items if not is_gate(item)]
        self._collected = set()
        for item, case in self._cases():
            trial = case.trial
            self._collected.add((trial.reviewer, trial.dataset))
            item.extra_keyword_matches |= {trial.reviewer, trial.project, trial.subject}
            worker.hide(case)

    def finish(self, *, shuffle: bool) -> str:
        self._refuse_doubles()
        settings = self._worker.settings
        everything = sorted(case.trial.key for _, case in self._cases())
        if settings.shard:
            index, total = settings.shard
            subjects = sorted({(dataset, subject) for dataset, _, _, subject, _ in everything})
            ours = set(subjects[index - 1 :: total])
            self._deselect(lambda trial: (trial.dataset, trial.subject) not in ours)
        trials = [case.trial for _, case in self._cases()]
        if settings.records:
            self._deselect(lambda trial: True)
        if shuffle:
            self._shuffle()
        self._select_gates()
        gates = [
            f"{os.path.relpath(gate.path, self._config.rootpath)}::{gate.nodeid.split('::', 1)[1]}"
            for gate in self.gates
        ]
        batch = batch_of(everything, settings.shard)
        unavailable = list(dict.fromkeys(self._worker.unavailable))
        return to_wire(
            Plan(trials, batch, gates, sorted(self._collected), self._worker.listed, unavailable)
        )

    def _cases(self) -> list[tuple[pytest.Item, Case]]:
        return [(item, case) for item in self._items if (case := case_of(item))]

    def _refuse_doubles(self) -> None:
        first: dict[object, pytest.Item] = {}
        for item, case in self._cases():
            if (other := first.setdefault(case.trial.key, item)) is not item:
                raise pytest.UsageError(
                    f"{other.nodeid} and {item.nodeid} make the same review, which would count "
                    'twice. Give one of the datasets another name, with .named("...").'
                )

    def _deselect(self, unwanted: Callable[[Trial], bool]) -> None:
        dropped = dict.fromkeys(item for item, case in self._cases() if unwanted(case.trial))
        self._items[:] = [item for item in self._items if item not in dropped]
        self._config.hook.pytest_deselected(items=list(dropped))

    def _select_gates(self) -> None:
        """-m and --deselect apply to gates. -k does not, since it picks the reviews to gate."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self._config.option, "keyword", "")
            if self.gates:
                self._config.hook.pytest_collection_modifyitems(
                    session=self._session, config=self._config, items=self.gates
                )

    def _shuffle(self) -> None:
        """xdist deals out neighbours together, and neighbours share a subject and its length."""
        groups = itertools.groupby(self._items, lambda item: case_of(item) and item.parent)
        self._items[:] = [
            item
            for ours, group in groups
            for item in (sorted(group, key=lambda item: digest(item.name)) if ours else group)
        ]
