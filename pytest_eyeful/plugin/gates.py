"""Gates are real tests, which the controller runs once the reviews are in."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Record
from pytest_eyeful.plugin.planning import Plan
from pytest_eyeful.plugin.settings import Settings
from pytest_eyeful.store import records as record_files
from pytest_eyeful.text import escape_controls

if TYPE_CHECKING:
    from pytest_eyeful.report.summary import GateOutcome
    from pytest_eyeful.stats import Results
    from pytest_eyeful.stats.regression import MetricChange

_SHIFTS: "pytest.StashKey[list[MetricChange]]" = pytest.StashKey()
_COMPARED = pytest.StashKey[set[tuple[str, str]]]()


class Gates:
    def __init__(
        self,
        config: pytest.Config,
        settings: Settings,
        plan: Plan,
        items: list[pytest.Item] | None,
        records: Callable[[], list[Record]],
    ) -> None:
        """`items` is None under xdist, whose controller has collected nothing."""
        self._config, self._settings, self._plan = config, settings, plan
        self._items, self._records = items, records
        self._outcomes: dict[str, GateOutcome] = {}
        self._counted = False
        self.reached = False
        """Whether the run got past its reviews."""
        self.rejected: set[tuple[str, str]] = set()
        """Each dataset and reviewer that a failed gate had set against the baseline."""
        self._baseline: list[Record] | EyefulError | None = None
        try:
            if settings.baseline and plan.gates:
                self._baseline = record_files.read(settings.baseline)
                if settings.records and record_files.read(settings.records) == self._baseline:
                    raise EyefulError("It holds the very records that --eyeful-records names.")
        except EyefulError as error:
            self._baseline = EyefulError(f"The baseline is unusable. {error}")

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
        self.reached = True

    def before(self, item: pytest.Item) -> None:
        item.stash[_SHIFTS], item.stash[_COMPARED] = [], set()
        if self._settings.plan_only:
            pytest.skip("only planned")
        if self._settings.shard:
            pytest.skip("A shard holds too little. Merge the shards, and use --eyeful-records.")

    def require_records(self) -> None:
        if not self._plan.trials:
            self._skip_if_unselected("", None)
            raise EyefulError(
                "No review ran, so this gate has nothing to check. Run it together with the "
                "tests marked eyeful, and without --lf: finished reviews are cached."
            )

    def after(
        self, item: pytest.Item, report: pytest.TestReport, error: BaseException | None
    ) -> None:
        """Put the comparisons' own words into the report that terminal and JUnit both show."""
        from pytest_eyeful.report import words
        from pytest_eyeful.report.summary import GateOutcome

        if report.failed:
            self.rejected |= item.stash.get(_COMPARED, set())
        shifts = item.stash.get(_SHIFTS, [])
        ordered = sorted(shifts, key=lambda shift: not shift.regressed)
        lines = [line for shift in ordered for line in words.explain(shift)]
        explained = isinstance(error, AssertionError) and any(s.regressed for s in shifts)
        if error and not explained:
            lines.insert(0, str(error) or type(error).__name__)
        message = escape_controls("\n".join(lines))
        if report.failed and explained:
            report.longrepr = message
        elif report.passed and message:
            item.user_properties.append(("eyeful", message))
        self._outcomes[item.nodeid] = GateOutcome(item.name, report.outcome, message, shifts)

    def results(self, item: pytest.Item) -> "Results":
        from pytest_eyeful.stats import Results

        notes = (item.stash[_SHIFTS], item.stash[_COMPARED])
        listed = {dataset: set(subjects) for dataset, subjects in self._plan.listed.items()}
        return Results(self._records(), "this run", self._skip_if_unselected, *notes, listed)

    def baseline(self) -> "Results":
        from pytest_eyeful.stats import Results

        found = self._baseline
        if found is None:
            pytest.skip(
                "There is no baseline. To make one of this run: `pytest-eyeful baseline "
                "baseline.jsonl`. Then pass --eyeful-baseline=baseline.jsonl."
            )

        def refuse(*_: object) -> None:
            if isinstance(found, EyefulError):
                raise found

        return Results([] if isinstance(found, EyefulError) else found, "the baseline", refuse)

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
