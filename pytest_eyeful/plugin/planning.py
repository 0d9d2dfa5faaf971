"""Decides which reviews this run makes, and lifts the gates out to run after them."""

import itertools
import json
import math
import os
from collections import Counter
from collections.abc import Callable

import msgspec
import pytest
from msgspec import Struct

from pytest_eyeful.model import Batch, Question, Series, Trial
from pytest_eyeful.plugin.items import Case, case_of, is_gate
from pytest_eyeful.plugin.questions import question_of, reads_all_results, uses_baseline
from pytest_eyeful.plugin.worker import Worker
from pytest_eyeful.stats.looks import review_order
from pytest_eyeful.store.batches import batch_of
from pytest_eyeful.store.files import digest


class Gated(Struct, frozen=True):
    """The reviews that some deciding gates are about."""

    series: Series
    questions: list[Question]
    seed: str
    """The reviewer's version. It sets the order of the reviews, so a retry keeps that order."""
    deterministic: bool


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
    gated: list[Gated]
    read_by: list[str]
    """Gates that may read any review, so that none can be left out."""
    excused: bool
    """Whether -m or --deselect left out a gate that would have used the baseline."""
    dropped: list[str]
    """Gates that something else left out, such as --lf or a plugin."""
    versions: dict[str, str]
    """Under --eyeful-records, each reviewer's version as it is set up here."""

    @property
    def is_whole(self) -> bool:
        """Whether each reviewer that runs has all its subjects and runs."""
        sizes = Counter(trial.series for trial in self.trials)
        return all(sizes[t.series] == t.runs * len(self.listed[t.dataset]) for t in self.trials)


def to_wire(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value))


class Planner:
    """Made before pytest deselects items, and finished after."""

    def __init__(self, session: pytest.Session, worker: Worker, items: list[pytest.Item]) -> None:
        self._session, self._config = session, session.config
        self._worker, self._items = worker, items
        self.gates = [item for item in items if is_gate(item)]
        items[:] = [item for item in items if not is_gate(item)]
        for gate in self.gates:
            question_of(gate)  # a mistake in a marker stops the run before anything is spent
        self._collected = set()
        for item, case in self._cases():
            trial = case.trial
            self._collected.add((trial.reviewer, trial.dataset))
            item.extra_keyword_matches |= {trial.reviewer, trial.project, trial.subject}
            worker.hide(case)

    def finish(self, *, shuffle: bool) -> str:
        self._refuse_doubles()
        self._refuse_ambiguous_labels()
        settings = self._worker.settings
        everything = sorted(case.trial.key for _, case in self._cases())
        if settings.shard:
            index, total = settings.shard
            subjects = sorted({(dataset, subject) for dataset, _, _, subject, _ in everything})
            ours = set(subjects[index - 1 :: total])
            self._deselect(lambda trial: (trial.dataset, trial.subject) not in ours)
        trials = [case.trial for _, case in self._cases()]
        excused, dropped = self._select_gates()
        gated = self._gated()
        self._sort(gated, trials, shuffle=shuffle)
        has_stored = settings.records or (settings.baseline and self.gates)
        if has_stored and not (settings.shard or settings.plan_only):
            firsts = {case.trial.key[:-1]: case.trial for _, case in reversed(self._cases())}
            self._worker.leading = set(firsts.values())
        if settings.records:
            self._deselect(lambda trial: trial not in self._worker.leading)
        if settings.baseline and not (settings.full or settings.plan_only or settings.records):
            self._worker.gated = {each.series for each in gated}
        gates = [
            f"{os.path.relpath(gate.path, self._config.rootpath)}::{gate.nodeid.split('::', 1)[1]}"
            for gate in self.gates
        ]
        batch = batch_of(everything, settings.shard)
        unavailable = list(dict.fromkeys(self._worker.unavailable))
        read_by = [gate.name for gate in self.gates if reads_all_results(gate)]
        collected, listed = sorted(self._collected), self._worker.listed
        reviewers = {case.reviewer for _, case in self._cases() if settings.records and gates}
        versions = {each.name: self._worker.version_of(each) for each in reviewers}
        about_gates = gated, read_by, excused, dropped, versions
        return to_wire(Plan(trials, batch, gates, collected, listed, unavailable, *about_gates))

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

    def _refuse_ambiguous_labels(self) -> None:
        listed = {name: set(subjects) for name, subjects in self._worker.listed.items()}
        for each in self._worker.settings.labels:
            holders = [name for name in listed if each.label.subject in listed[name]]
            if len(holders) > 1 and not each.label.dataset:
                problem = f"{' and '.join(holders)} share its subject. Name one in `dataset`"
                raise pytest.UsageError(str(each.row.error(problem)))

    def _deselect(self, unwanted: Callable[[Trial], bool]) -> None:
        dropped = dict.fromkeys(item for item, case in self._cases() if unwanted(case.trial))
        self._items[:] = [item for item in self._items if item not in dropped]
        self._config.hook.pytest_deselected(items=list(dropped))

    def _select_gates(self) -> tuple[bool, list[str]]:
        """Apply -m, --deselect and other plugins' hooks. -k picks only the reviews to gate.

        Return whether the user left out a comparison, and the gates that something else left out.
        """
        plugins = self._config.pluginmanager
        options = {plugins.get_plugin(name) for name in ("mark", "main")}

        def left_out(without: set[object]) -> list[pytest.Item]:
            hook = plugins.subset_hook_caller("pytest_collection_modifyitems", without)
            if before := self.gates[:]:
                hook(session=self._session, config=self._config, items=self.gates)
            return [gate for gate in before if gate not in self.gates]

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self._config.option, "keyword", "")
            # Other plugins come first, since they may add the markers that -m selects by.
            dropped = [gate.name for gate in left_out(options)]
            return any(map(uses_baseline, left_out(plugins.get_plugins() - options))), dropped

    def _gated(self) -> list[Gated]:
        reviewers = {case.trial.series: case.reviewer for _, case in self._cases()}
        questions: dict[Series, list[Question]] = {}
        for gate in self.gates:
            if question := question_of(gate):
                fitting = list(filter(question.is_about, reviewers))
                self._require_one_series(gate, question, fitting)
                for series in fitting:
                    questions.setdefault(series, []).append(question)
        return [
            Gated(series, asked, self._worker.version_of(reviewer), reviewer.deterministic)
            for series, asked in questions.items()
            for reviewer in [reviewers[series]]
        ]

    def _require_one_series(
        self, gate: pytest.Item, question: Question, fitting: list[Series]
    ) -> None:
        """It may fit none where its reviews were deselected or are unavailable."""
        if len(fitting) > 1:
            names = ", ".join(f"{dataset} (by {rule})" for dataset, rule, _ in fitting)
            raise pytest.UsageError(
                f"{gate.nodeid}: {question.reviewer} reviews {names}. Choose with dataset=, and "
                "tell datasets of one name apart with .named()."
            )
        exists = any(question.is_about((on, "", name)) for name, on in self._collected)
        if self._collected and not (exists or self._worker.unavailable):
            held = ", ".join(f"{name} on {on}" for name, on in sorted(self._collected))
            raise pytest.UsageError(f"{gate.nodeid}: its reviewer and dataset are none of: {held}.")

    def _sort(self, gated: list[Gated], trials: list[Trial], *, shuffle: bool) -> None:
        """Gated reviews come first, in their gates' order. Under xdist the rest are shuffled,
        since it deals out neighbours together, and neighbours share a subject and its length."""
        positions = {
            trial: position
            for each in gated
            for own in [(trial for trial in trials if trial.series == each.series)]
            for position, trial in enumerate(review_order(each.seed, own))
        }

        def place(item: pytest.Item) -> tuple[float, str]:
            case = case_of(item)
            position = positions.get(case.trial, math.inf) if case else math.inf
            return position, digest(item.name) if shuffle else ""

        groups = itertools.groupby(self._items, lambda item: case_of(item) and item.parent)
        self._items[:] = [
            item for ours, group in groups for item in (sorted(group, key=place) if ours else group)
        ]
