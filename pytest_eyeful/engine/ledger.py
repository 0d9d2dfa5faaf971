"""Owns a run's records and its baseline, and knows which reviews the gates still need."""

from collections import Counter
from collections.abc import Container

from msgspec.structs import replace

from pytest_eyeful.engine.messages import Receipt, Stored, Ticket
from pytest_eyeful.engine.plan import Gated, Plan
from pytest_eyeful.engine.schedule import Schedule, is_needed
from pytest_eyeful.engine.settings import Settings
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.gate.comparison import BASELINE
from pytest_eyeful.gate.decision import Decider
from pytest_eyeful.gate.results import Asked, Results, comparison_for
from pytest_eyeful.gate.spec import GateSpec
from pytest_eyeful.grouping import grouped
from pytest_eyeful.llm.meter import repriced
from pytest_eyeful.model import Record, Series, Source, Trial
from pytest_eyeful.ratings import on_their_reviewers_scale
from pytest_eyeful.scoring.judges.model import JudgeModel
from pytest_eyeful.store import migrate
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.files import FORMAT
from pytest_eyeful.store.records import in_order
from pytest_eyeful.text import count


class Ledger:
    def __init__(
        self, settings: Settings, plan: Plan, run_id: str = "", source: Source | None = None
    ) -> None:
        self.settings, self.plan = settings, plan
        self.run_id, self._source = run_id, source
        self.given = record_files.read(settings.records) if settings.records else []
        self.stored_baseline: list[Record] = []
        """As it was read. It is empty where there is none that can be used."""
        self.baseline_problem = ""
        if settings.baseline and plan.gates:
            self._read_baseline()
        self._require_none_dropped()
        self.fresh_draw: str | None = None
        self.planned: list[Receipt] = []
        """What the items of --eyeful-plan found out."""
        self.judge_models: dict[Series, JudgeModel] = {}
        self.left_as_stored: Counter[str] = Counter()
        """How many subjects of the given records keep their scores, by the reason."""
        self.verdicts: dict[tuple[str, str], bool] = {}
        """Whether each dataset and reviewer passed the gates that set it against the baseline."""
        self._received = {record.trial.key: record for record in self.given}
        self._rescored: dict[Trial, list[Record]] = {}
        """The baseline's records, by the trial whose item scored them again."""
        self._diffs: dict[str, str] = {}
        self._rescorers = plan.rescorers(settings)
        self._stored = [
            grouped(side, lambda r: r.trial.key[:-1]) for side in (self.given, self.stored_baseline)
        ]
        self.schedules = self._schedules()

    def ticket(self, trial: Trial) -> Ticket:
        if not is_needed(self.schedules, trial):
            return Ticket(is_needed=False)
        given, baseline = (side.get(trial.key[:-1], []) for side in self._stored)
        twins = (r.review.draw for r in baseline if r.review and r.trial.run == trial.run)
        stored = Stored(given, baseline) if trial in self._rescorers else Stored()
        return Ticket(True, stored, self.fresh_draw or next(twins, None))

    def add(self, receipt: Receipt) -> Record | None:
        """Take in what an item made. Return its record as it is kept."""
        trial, record = receipt.trial, receipt.record
        if self.settings.mode == "plan":
            self.planned.append(receipt)
        if receipt.judge_model:
            self.judge_models[trial.series] = receipt.judge_model
        if receipt.left_because and self.given:
            self.left_as_stored[receipt.left_because] += 1
        if rescored := receipt.rescored:
            self._rescored[trial] = rescored.baseline
            self._received |= {each.trial.key: each for each in rescored.given}
        if not record:
            return None
        # A rerun replaces the record, but a failure that it discards was still paid for.
        earlier = self._received.get(trial.key)
        if earlier and earlier.status == "failed" and earlier.review and record.review:
            spend = earlier.review.spend + record.review.spend
            record = replace(record, review=replace(record.review, spend=spend))
        self._received[trial.key] = record = replace(
            record,
            batch=self.plan.batch,
            diff=self._diffs.setdefault(record.diff, record.diff),  # one copy for all its reviews
            run_id=self.run_id,
            dataset_size=len(self.plan.listed[trial.dataset]),
            source=self._source,
        )
        return record

    def amend(self, trial: Trial, **fields: object) -> None:
        self._received[trial.key] = replace(self._received[trial.key], **fields)

    def finish(self, trial: Trial) -> None:
        """Note that no further record of `trial` will come, and take any look that is then due."""
        if schedule := self.schedules.get(trial.series):
            schedule.finish(trial)
            [gated] = (each for each in self.plan.gated if each.series == trial.series)
            while reviews := schedule.due:
                seen = set(filter(schedule.needs, schedule.positions))
                schedule.note_look(has_decided=self._has_decided(gated, reviews, seen))

    def records(self) -> list[Record]:
        """Give one for each planned review, with a stand-in where none arrived."""
        return on_their_reviewers_scale(in_order(map(self._record_of, self.plan.trials)))

    def baseline_records(self, seen: Container[Trial] | None = None) -> list[Record]:
        """Give the baseline with the new scores from the trials that count.

        A worker may be ahead of those, and the result must be the same for any number of workers.
        """
        newer = {
            record.trial: record
            for trial, rescored in self._rescored.items()
            if (is_needed(self.schedules, trial) if seen is None else trial in seen)
            for record in rescored
        }
        return [newer.get(record.trial, record) for record in self.stored_baseline]

    def results(self, asked: Asked) -> Results:
        listed = {dataset: set(subjects) for dataset, subjects in self.plan.listed.items()}
        collected = [] if self.settings.resumes_failures else self.plan.collected
        return Results(self.records(), "this run", asked, listed, collected)

    def baseline(self, asked: Asked, seen: Container[Trial] | None = None) -> Results:
        return Results(self.baseline_records(seen), BASELINE, asked)

    def decider(
        self, spec: GateSpec, asked: Asked, seen: Container[Trial] | None = None
    ) -> Decider:
        comparison = comparison_for(spec, self.results(asked), self.baseline(asked, seen))
        [gated] = (each for each in self.plan.gated if spec in each.specs)
        return Decider(spec, comparison, gated.seed, self.is_steady(gated, spec))

    def is_steady(self, gated: Gated, spec: GateSpec) -> bool:
        """Tell whether each reviewer that the gate names is declared to be deterministic."""
        other = (*gated.series[:2], spec.against or spec.reviewer)
        return {gated.series, other} <= self.plan.deterministic

    def _has_decided(self, gated: Gated, reviews: int, seen: set[Trial]) -> bool:
        def has_ended(spec: GateSpec) -> bool:
            try:
                return self.decider(spec, Asked(), seen).look_after(reviews).outcome != "undecided"
            except EyefulError:  # The gate will fail with it, and no review could change that.
                return True

        return all(map(has_ended, gated.specs))

    def _schedules(self) -> dict[Series, Schedule]:
        settings, plan = self.settings, self.plan
        if not settings.may_stop_early or settings.shard or plan.is_read_whole:
            return {}
        known = {record.trial.series for record in self.stored_baseline}
        return {
            gated.series: Schedule(plan.order_of(gated), plan.looks_of(gated))
            for gated in plan.gated
            if gated.series in known
        }

    def _record_of(self, trial: Trial) -> Record:
        record = self._received.get(trial.key) or Record(FORMAT, trial, "missing")
        if not is_needed(self.schedules, trial):
            # A worker may have been ahead. Without its score, the figures are the same for any -n.
            record = replace(record, status="unneeded", problem="", scores={})
        passed = self.verdicts.get((trial.dataset, trial.reviewer), not record.rejected)
        return replace(record, batch=self.plan.batch, rejected=not passed)

    def _read_baseline(self) -> None:
        assert self.settings.baseline
        try:
            if (found := record_files.read(self.settings.baseline)) == self.given:
                raise EyefulError("It holds the very records that --eyeful-records names.")
            self.stored_baseline = [
                replace(each, review=each.review and repriced(each.review, self.settings.prices))
                for each in map(migrate.for_a_gate, found)
            ]
        except EyefulError as error:
            self.baseline_problem = f"The baseline is unusable. {error}"

    def _require_none_dropped(self) -> None:
        """Refuse a plan that leaves out given records, where they would be ignored or lost."""
        runs = {trial.series: trial.runs for trial in self.plan.trials}
        for trial in (record.trial for record in self.given):
            if trial.runs > (planned := runs.get(trial.series, trial.runs)):
                raise EyefulError(
                    f"--eyeful-records holds {trial.runs} runs of {trial.reviewer}, and the plan "
                    f"has {planned}, so the rest would be ignored. Add --eyeful-runs={trial.runs}."
                )
        lost = {r.trial.key for r in self.given} - {trial.key for trial in self.plan.trials}
        if lost and record_files.is_in(self.settings.records, self.settings.out):
            raise EyefulError(
                f"--eyeful-out would overwrite --eyeful-records, and lose the "
                f"{count(len(lost), 'review')} that this run leaves out. Name another folder."
            )
