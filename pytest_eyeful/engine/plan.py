"""Which reviews a run makes, in which order, and which gates wait for them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.engine.settings import Settings
from pytest_eyeful.engine.worker import Case, Worker
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.gate.looks import looks, review_order
from pytest_eyeful.gate.spec import GateSpec
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import require_metered
from pytest_eyeful.model import Batch, Series, Trial
from pytest_eyeful.review.reviewer import Reviewer
from pytest_eyeful.store.batches import batch_of
from pytest_eyeful.subjects.dataset import Dataset

USAGE = "Write @pytest.mark.eyeful(dataset, [reviewer, ...], runs=3)."


class Gate(Struct, frozen=True):
    """A test that runs after the reviews."""

    id: str
    """Its file from the project's root, and its name within that file."""
    name: str
    spec: GateSpec | None = None
    """It is None for a gate of the user's own, which asks `results` whatever it likes."""
    uses_baseline: bool = False
    reads_all: bool = False
    """Whether it may read any review, so that none can be left out."""


class Selection(Struct, frozen=True):
    """The gates that will run, and what became of the others."""

    gates: list[Gate]
    excused: bool = False
    """Whether the user left out, on purpose, a gate that would have used the baseline."""
    dropped: list[str] = []
    """The gates that something else left out, such as --lf or a plugin."""
    overlooked: list[Gate] = []
    """The gates that were left out by node ids, or by an -m that does not name eyeful_gate."""


class Gated(Struct, frozen=True):
    """The reviews that some deciding gates are about."""

    series: Series
    specs: list[GateSpec]

    @property
    def seed(self) -> str:
        """No edit changes the order, so none can draw the decision again, or need other reviews."""
        return self.series[0]


class Plan(Struct, frozen=True):
    """What the controller must know in order to notice a record that never comes."""

    trials: list[Trial]
    batch: Batch
    selection: Selection
    gated: list[Gated]
    collected: list[tuple[str, str]]
    """Each reviewer and dataset, before -k and the like chose among them."""
    listed: dict[str, list[str]]
    """Each dataset's subjects, also before that."""
    unavailable: list[str]
    versions: dict[str, str]
    """Where gates check stored records, each reviewer's version as it is set up here."""
    deterministic: frozenset[Series] = frozenset()

    @property
    def gates(self) -> list[Gate]:
        return self.selection.gates

    @property
    def is_whole(self) -> bool:
        """Whether each reviewer that runs has all its subjects and runs."""
        sizes = Counter(trial.series for trial in self.trials)
        return all(sizes[t.series] == t.runs * len(self.listed[t.dataset]) for t in self.trials)

    @property
    def is_read_whole(self) -> bool:
        """Whether a gate may read any review, so that none can be left out."""
        return any(gate.reads_all for gate in self.gates)

    def order_of(self, gated: Gated) -> list[Trial]:
        return review_order(gated.seed, (t for t in self.trials if t.series == gated.series))

    def looks_of(self, gated: Gated) -> tuple[int, ...]:
        subjects = [trial.subject for trial in self.trials if trial.series == gated.series]
        return looks(len(set(subjects)), len(subjects), gated.series in self.deterministic)

    def paced(self, settings: Settings) -> set[Series]:
        """Pick the reviews that wait for their gates, and whose failures are cached."""
        return {gated.series for gated in self.gated if settings.may_stop_early}

    def rescorers(self, settings: Settings) -> set[Trial]:
        """Pick each subject's first review, whose item also scores the stored ones again."""
        has_stored = settings.records or (settings.baseline and self.gates)
        if settings.mode == "plan" or not has_stored or (settings.shard and not settings.records):
            return set()
        return set({t.key[:-1]: t for t in sorted(self.trials, reverse=True)}.values())


def cases_of(
    worker: Worker,
    beside: Path,
    /,
    dataset: Dataset,
    reviewers: Sequence[Reviewer],
    runs: int | Mapping[str, int] = 1,
    quorum: int | None = None,
) -> Iterator[Case]:
    """Cross subjects, reviewers and runs. `beside` is the folder of the test's file."""
    if isinstance(reviewers, Reviewer):
        reviewers = [reviewers]
    if not isinstance(dataset, Dataset):
        raise EyefulError(f"{dataset!r} is not one of pytest_eyeful.datasets. {USAGE}")
    listed = isinstance(reviewers, Sequence) and all(isinstance(r, Reviewer) for r in reviewers)
    if not listed or not reviewers:
        raise EyefulError(f"{reviewers!r} is no list of pytest_eyeful.reviewers. {USAGE}")
    names = [reviewer.name for reviewer in reviewers]
    if len(set(names)) < len(names):
        raise EyefulError(f"Two reviewers share a name, among {names}. Give each its own.")
    runs_of = dict(runs) if isinstance(runs, Mapping) else dict.fromkeys(names, runs)
    if set(runs_of) != set(names) or not all(type(n) is int and n > 0 for n in runs_of.values()):
        raise EyefulError(f"runs must be 1 or more, or a dict of that for each of {names}.")
    if quorum is not None and not (type(quorum) is int and 0 < quorum <= max(runs_of.values())):
        raise EyefulError("quorum must be a whole number from 1 to runs.")
    sweep_keys = [reviewer.sweep_key for reviewer in reviewers if reviewer.sweep_key]
    if len(set(sweep_keys)) < len(sweep_keys) and not dataset.for_tuning:
        raise EyefulError(
            f"Of {names}, some differ only in a threshold. Sweep it with split='tune', "
            "and run only the chosen one here."
        )
    for reviewer in () if worker.settings.mode == "plan" else reviewers:
        reviewer.check_available(Endpoints())
    worker.models.update(filter(None, (reviewer.own_endpoint for reviewer in reviewers)))
    for entry in worker.entries(dataset, beside):
        for reviewer in reviewers:
            marked = runs_of[reviewer.name]
            total = 1 if reviewer.deterministic else worker.settings.runs or marked
            needed = math.ceil(min(quorum, marked) * total / marked) if quorum else total // 2 + 1
            for run in range(1, total + 1):
                key = (dataset.name, dataset.rule, reviewer.name, entry.id, run)
                yield Case(dataset, entry, reviewer, Trial(*key, entry.project, total, needed))


def make_plan(
    worker: Worker, collected: Sequence[Case], selected: Sequence[Case], selection: Selection
) -> Plan:
    """Plan the `selected` cases, or this shard's share of them."""
    settings = worker.settings
    for case in collected:
        worker.hide(case)
    _refuse_ambiguous_labels(worker)
    everything = sorted(case.trial.key for case in selected)
    if settings.shard:
        index, total = settings.shard
        subjects = sorted({(dataset, subject) for dataset, _, _, subject, _ in everything})
        ours = set(subjects[index - 1 :: total])
        selected = [case for case in selected if (case.trial.dataset, case.trial.subject) in ours]
    reviewers = {case.trial.series: case.reviewer for case in selected}
    worker.prose_writer = next((r.name for r in reviewers.values() if r.writes_prose), None)
    names = sorted({(case.trial.reviewer, case.trial.dataset) for case in collected})
    specs: dict[Series, list[GateSpec]] = {}
    for gate in selection.gates:
        if gate.spec:
            fitting = list(filter(gate.spec.is_about, reviewers))
            _require_one_series(gate.id, gate.spec, fitting, [] if worker.unavailable else names)
            for series in fitting:
                specs.setdefault(series, []).append(gate.spec)
                if "cost" in gate.spec.max_rise:
                    require_metered(reviewers[series].hosts, settings.prices, "A limit on cost")
    checked = reviewers.values() if settings.records and selection.gates else ()
    return Plan(
        [case.trial for case in selected],
        batch_of(everything, settings.shard),
        selection,
        [Gated(series, own) for series, own in specs.items()],
        names,
        worker.listed,
        list(dict.fromkeys(worker.unavailable)),
        {reviewer.name: worker.version_of(reviewer) for reviewer in checked},
        frozenset(series for series, reviewer in reviewers.items() if reviewer.deterministic),
    )


def _refuse_ambiguous_labels(worker: Worker) -> None:
    listed = {name: set(subjects) for name, subjects in worker.listed.items()}
    for each in worker.settings.labels:
        holders = [name for name in listed if each.label.subject in listed[name]]
        if len(holders) > 1 and not each.label.dataset:
            problem = f"{' and '.join(holders)} share its subject. Name one in `dataset`"
            raise each.row.error(problem)


def _require_one_series(
    gate: str, spec: GateSpec, fitting: list[Series], collected: list[tuple[str, str]]
) -> None:
    """Allow a gate to fit none only where its reviews were deselected or are unavailable."""
    if len(fitting) > 1:
        names = ", ".join(f"{dataset} (by {rule})" for dataset, rule, _ in fitting)
        raise EyefulError(
            f"{gate}: {spec.reviewer} reviews {names}. Choose with dataset=, and tell datasets of "
            "one name apart with .named()."
        )
    if collected and not any(spec.is_about((on, "", name)) for name, on in collected):
        held = ", ".join(f"{name} on {on}" for name, on in collected)
        raise EyefulError(f"{gate}: its reviewer and dataset are none of: {held}.")
    for dataset, _, _ in fitting if spec.against and collected else ():
        if (spec.against, dataset) not in collected:
            held = ", ".join(name for name, on in collected if on == dataset)
            raise EyefulError(f"{gate}: against= names none of the reviewers of {dataset}: {held}.")
