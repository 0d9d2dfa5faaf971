"""Gates are real tests, which the controller runs once the reviews are in."""

import contextlib
import os
import re
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pytest

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Record
from pytest_eyeful.plugin import verdict
from pytest_eyeful.plugin.deciding import Deciding
from pytest_eyeful.plugin.planning import Plan
from pytest_eyeful.plugin.questions import USAGE, question_of, uses_baseline
from pytest_eyeful.plugin.settings import Settings
from pytest_eyeful.plugin.stored import Counts, Stored
from pytest_eyeful.store import records as record_files
from pytest_eyeful.text import escape_controls

if TYPE_CHECKING:
    from pytest_eyeful.report.summary import GateOutcome
    from pytest_eyeful.stats import Results
    from pytest_eyeful.stats.decision import Decision
    from pytest_eyeful.stats.regression import MetricChange


@dataclass
class _Notes:
    """What one gate has asked and been told."""

    changes: "list[MetricChange]" = field(default_factory=list)
    compared: set[tuple[str, str]] = field(default_factory=set)
    used: set[str] = field(default_factory=set)
    """The reviewers whose figures it took from the baseline."""
    decision: "Decision | None" = None
    refusal: EyefulError | None = None
    """Why there is no decision. It is raised in the test, so that it fails rather than errors."""


_NOTES = pytest.StashKey[_Notes]()


class Gates:
    def __init__(
        self,
        config: pytest.Config,
        settings: Settings,
        plan: Plan,
        items: list[pytest.Item] | None,
        records: Callable[[], list[Record]],
        is_needed: Counts,
    ) -> None:
        """`items` is None under xdist, whose controller has collected nothing."""
        self._config, self._settings, self._plan = config, settings, plan
        self._items, self._records, self._is_needed = items, records, is_needed
        self._outcomes: dict[str, GateOutcome] = {}
        self._decisions: dict[str, Decision] = {}
        self.deciding = Deciding(
            settings, plan, lambda counts: (self._results(_Notes()), self.baseline(counts))
        )
        self._counted = self._has_compared = False
        self._undecided: dict[str, str] = {}
        """The deciding gates that neither passed nor failed, though their reviews ran."""
        self.reached = False
        """Whether the run got past its reviews."""
        self.rejected: set[tuple[str, str]] = set()
        """Each dataset and reviewer that a failed gate had set against the baseline."""
        self.accepted: set[tuple[str, str]] = set()
        """The same for the gates that passed."""
        self.stored = Stored()
        """The baseline. It is empty where there is none that can be read."""
        self._unusable: EyefulError | None = None
        if settings.in_ci and not settings.baseline:
            self._unusable = EyefulError(
                f"CI is set, and there is no baseline. {self._how_to_make_a_baseline()} "
                f"{verdict.HOW_TO_DO_WITHOUT}"
            )
        try:
            if settings.baseline and plan.gates:
                found = record_files.read(settings.baseline)
                if settings.records and record_files.read(settings.records) == found:
                    raise EyefulError("It holds the very records that --eyeful-records names.")
                self.stored = Stored(found)
        except EyefulError as error:
            self._unusable = EyefulError(f"The baseline is unusable. {error}")
            if settings.baseline and not settings.baseline.exists():
                advice = f"Check its name. {self._how_to_make_a_baseline()}"
                self._unusable = EyefulError(f"{self._unusable} {advice}")

    @property
    def baseline_records(self) -> list[Record]:
        return self.stored.records(self._is_needed)

    @property
    def decisions(self) -> "list[Decision]":
        return list(self._decisions.values())

    @property
    def outcomes(self) -> "list[GateOutcome]":
        return list(self._outcomes.values())

    def count_in(self, session: pytest.Session) -> None:
        """Add the gates to pytest's total, unless a -k matched nothing: that is no success."""
        nothing = not session.testscollected and not self._plan.batch.size and self._plan.collected
        if not self._counted and not nothing:
            session.testscollected += len(self._plan.gates)
        self._counted = True

    def run(self, session: pytest.Session) -> None:
        self.count_in(session)
        total = session.testscollected
        items = self._collect(session) if self._plan.gates else []
        session.testscollected = total
        for item, following in zip(items, [*items[1:], None], strict=False):
            self._config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if reason := self._why_no_verdict():
            from pytest_eyeful.report.summary import GateOutcome

            self._outcomes[verdict.NAME] = GateOutcome(verdict.NAME, "failed", reason, [])
            verdict.fail(session, reason)
        self.reached = True

    def _why_no_verdict(self) -> str | None:
        """Green is earned: name the verdict that this run owes and lacks, unless it is red."""
        settings, plan = self._settings, self._plan
        is_red = any(each.outcome == "failed" for each in self.outcomes)
        if is_red or settings.shard or settings.plan_only:
            return None
        has_reviews = plan.trials or plan.unavailable
        if plan.dropped and has_reviews:
            return (
                f"The gate {plan.dropped[0]} was left out by --lf or by a plugin, so the reviews "
                f"have no verdict. {verdict.HOW_TO_DO_WITHOUT}"
            )
        if self._undecided and (settings.baseline or settings.in_ci):
            name = next(iter(self._undecided.values()))
            return (
                f"The gate {name} was skipped, so it gave no verdict. {verdict.HOW_TO_DO_WITHOUT}"
            )
        is_owed = self._config.option.eyeful_baseline or (settings.baseline and has_reviews)
        return verdict.UNCOMPARED if is_owed and not (self._has_compared or plan.excused) else None

    def before(self, item: pytest.Item) -> None:
        item.stash[_NOTES] = _Notes()
        if self._settings.plan_only:
            pytest.skip("only planned")
        if self._settings.shard:
            pytest.skip("A shard holds too little. Merge the shards, and use --eyeful-records.")

    @contextlib.contextmanager
    def enforcing(self, item: pytest.Item) -> Iterator[None]:
        """Fail a deciding gate whose decision is not "not worse", whatever its body does."""
        self._require_records(item)
        if not question_of(item) or self.decide(item):
            yield
            return
        if refusal := item.stash[_NOTES].refusal:
            raise refusal
        with contextlib.suppress(pytest.skip.Exception, pytest.xfail.Exception):
            yield
        raise AssertionError

    def _require_records(self, item: pytest.Item) -> None:
        if not self._plan.trials:
            self._skip_if_unselected("", None)
            raise EyefulError(
                "No review ran, so this gate has nothing to check. Run it together with the "
                "tests marked eyeful, and without --lf: finished reviews are cached."
            )
        resumed = any(self._config.getoption(name, False) for name in ("lf", "stepwise"))
        if resumed and not self._plan.is_whole:
            raise EyefulError(
                "Only the reviews that failed last time ran, so this gate would see too few. Run "
                "without --lf or --sw: finished reviews are cached."
            )
        if uses_baseline(item):
            if self._unusable:
                raise self._unusable
            self.stored.require_some_credit(self._is_needed)
        self._require_todays_reviewers()

    def _require_todays_reviewers(self) -> None:
        for record in self._records() if self._plan.versions else ():
            name, who = record.trial.reviewer, record.by.get("reviewer")
            if who and who.version != self._plan.versions[name]:
                raise EyefulError(
                    f"These records are of another version or model of {name} than is set up "
                    "here, so they say nothing of it. Run the gates at the commit, and with the "
                    "program, model and address, that made them."
                )

    def decide(self, item: pytest.Item) -> "Decision | None":
        if not (question := question_of(item)):
            raise EyefulError(f"`decision` needs a reviewer and a margin. {USAGE}")
        notes = item.stash[_NOTES]
        try:
            if self._plan.trials and notes.decision is None:
                decider = self.deciding.decider(question, self.results(item), self.baseline())
                self._require_todays_reviewers()
                notes.decision = self._decisions[item.nodeid] = decider.decide()
        except EyefulError as error:
            notes.refusal = error
        return notes.decision

    def after(
        self, item: pytest.Item, report: pytest.TestReport, error: BaseException | None
    ) -> None:
        """Put the comparisons' own words into the report that terminal and JUnit both show."""
        from pytest_eyeful.report import decisions, words
        from pytest_eyeful.report.summary import GateOutcome

        notes = item.stash.get(_NOTES, _Notes())
        changes, decision = notes.changes, notes.decision
        self._has_compared |= decision is not None or bool(notes.used)
        question = question_of(item)
        is_owed = question and any(question in each.questions for each in self._plan.gated)
        is_advisory = item.get_closest_marker("xfail") and hasattr(report, "wasxfail")
        if is_owed and not (decision or is_advisory):
            self._undecided[item.nodeid] = item.name
        if report.failed or (decision is not None and not decision):
            self.rejected |= notes.compared
        elif report.passed:
            self.accepted |= notes.compared
        ordered = sorted(changes, key=lambda change: not change.regressed)
        lines = [line for change in ordered for line in words.explain(change)]
        if decision is not None:
            lines[:0] = decisions.explain(decision, stopped=self._was_stopped(decision))
        decided = None if decision is None else decision.outcome
        is_red = any(change.regressed for change in changes) or decided in ("worse", "undecided")
        explained = isinstance(error, AssertionError) and is_red
        if error and not explained:
            lines.insert(0, _said_by(error))
        message = escape_controls("\n".join(lines))
        if report.failed and explained:
            report.longrepr = message
        elif report.passed and message:
            item.user_properties.append(("eyeful", message))
        outcome = GateOutcome(item.name, report.outcome, message, changes, decided)
        self._outcomes[item.nodeid] = outcome

    def results(self, item: pytest.Item) -> "Results":
        return self._results(item.stash[_NOTES])

    def baseline(self, counts: Counts | None = None, item: pytest.Item | None = None) -> "Results":
        from pytest_eyeful.stats import Results

        if not (self.stored.as_read or self._unusable):
            pytest.skip(f"There is no baseline. {self._how_to_make_a_baseline()}")

        def refuse(*_: object) -> None:
            if self._unusable:
                raise self._unusable

        records, used = self.stored.records(counts or self._is_needed), set[str]()
        return Results(
            records, "the baseline", refuse, _used=item.stash[_NOTES].used if item else used
        )

    def _results(self, notes: _Notes) -> "Results":
        from pytest_eyeful.stats import Results

        listed = {dataset: set(subjects) for dataset, subjects in self._plan.listed.items()}
        on_absent = self._skip_if_unselected
        return Results(
            self._records(), "this run", on_absent, notes.changes, notes.compared, listed
        )

    def _was_stopped(self, decision: "Decision") -> bool:
        unneeded = (record.trial for record in self._records() if record.status == "unneeded")
        return any(
            (t.dataset, t.reviewer) == (decision.dataset, decision.reviewer) for t in unneeded
        )

    def _how_to_make_a_baseline(self) -> str:
        named, start = self._settings.baseline, self._config.invocation_params.dir
        file = os.path.relpath(named, start) if named else "baseline.jsonl"
        varies = any(not each.deterministic for each in self._plan.gated)
        source = "run pytest with `--eyeful-full --eyeful-runs 10`, and then " if varies else ""
        use = "" if named else f", and pass --eyeful-baseline={file}"
        return f"To make one, {source}run `pytest-eyeful baseline {file}`. Commit that file{use}."

    def _skip_if_unselected(self, reviewer: str, dataset: str | None) -> None:
        asked = (
            reviewer in ("", name) and dataset in (None, on) for name, on in self._plan.collected
        )
        if any(asked) and not self._config.getoption("lf", False):
            pytest.skip(f"The reviews {f'of {reviewer} ' if reviewer else ''}were deselected.")
        if self._plan.unavailable and not self._plan.trials:
            raise EyefulError(f"No review ran. {self._plan.unavailable[0]}")

    def _collect(self, session: pytest.Session) -> list[pytest.Item]:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(self._config.option, "verbose", -1)  # no second "collected" line
            if self._items is None:
                paths = [f"{self._config.rootpath}/{gate}" for gate in self._plan.gates]
                return list(session.perform_collect(paths, genitems=True))
            session.items = [*session.items, *self._items]
            self._config.hook.pytest_collection_finish(session=session)
            return self._items


def _said_by(error: BaseException) -> str:
    """For a bare assert: its source line and its values, less pytest's reprs of whole results."""
    if not isinstance(error, AssertionError):
        return str(error) or type(error).__name__
    values = re.sub(r"\n \+ +(where|and) .*", "", str(error))
    source = traceback.extract_tb(error.__traceback__)[-1].line or ""
    if values.startswith("assert ") and source.startswith("assert "):
        shortened = re.sub(r"(?<=\d\.\d{4})\d{8,}", "…", values.removeprefix("assert "))
        return f"{source}\nThat came to: {shortened}"
    return values or source or type(error).__name__
