"""Sets the deciding gates' questions against the records so far and the baseline."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Question, Record, Series, Trial
from pytest_eyeful.plugin.estimates import Estimates
from pytest_eyeful.plugin.pacing import Course
from pytest_eyeful.plugin.planning import Gated, Plan
from pytest_eyeful.plugin.settings import Settings
from pytest_eyeful.plugin.stored import Counts
from pytest_eyeful.stats.looks import looks, review_order
from pytest_eyeful.text import count

if TYPE_CHECKING:
    from pytest_eyeful.stats.decision import Decider
    from pytest_eyeful.stats.results import Results


class Deciding:
    def __init__(
        self, settings: Settings, plan: Plan, sides: "Callable[[Counts], tuple[Results, Results]]"
    ) -> None:
        """`sides` gives this run so far, and the baseline as the given trials scored it again."""
        self._settings, self._plan, self._sides = settings, plan, sides

    def decider(self, question: Question, results: "Results", baseline: "Results") -> "Decider":
        from pytest_eyeful.stats.results import decider

        gated = next((each for each in self._plan.gated if question in each.questions), None)
        # Records from elsewhere were ordered by the version of the reviewer that made them.
        seed = gated.seed if gated and not self._settings.records else None
        return decider(results, baseline, question, seed, bool(gated and gated.deterministic))

    def courses(self, baseline: list[Record]) -> dict[Series, Course]:
        """The reviews that may stop early."""
        settings = self._settings
        if (
            settings.full
            or settings.shard
            or settings.records
            or settings.plan_only
            or self._plan.read_by
        ):
            return {}
        known = {record.trial.series for record in baseline}
        return {
            each.series: self._course(each) for each in self._plan.gated if each.series in known
        }

    def why_all_were_made(self) -> str | None:
        if self._plan.gated and self._plan.read_by and not self._settings.full:
            return f"No review was left out, since the gate {self._plan.read_by[0]} may read any."
        return None

    def forecasts(self, has_baseline: bool, estimates: Estimates) -> list[str]:
        from pytest_eyeful.report import decisions
        from pytest_eyeful.stats import forecast
        from pytest_eyeful.stats.sequential import Rule

        lines = []
        for gated in self._plan.gated:
            subjects, counts = self._size(gated)
            for question in gated.questions:
                try:
                    if has_baseline:
                        expected = self.decider(question, *self._sides(lambda _: True)).forecast()
                    else:
                        rule = Rule(question.margin, counts, question.alpha, gated.deterministic)
                        expected = forecast.expected(rule, subjects, None)
                    said = decisions.forecast(
                        expected,
                        question,
                        counts[-1],
                        estimates.of_next(gated.series, expected.reviews),
                    )
                except EyefulError as error:
                    said = f"It would fail. {error}"
                size = count(subjects, "subject")
                lines.append(
                    f"The gate on {question.reviewer}, on {size} of {gated.series[0]}. {said}"
                )
        return lines

    def _course(self, gated: Gated) -> Course:
        def is_settled(reviews: int) -> bool:
            results, baseline = self._sides(set(trials[:reviews]).__contains__)
            return all(self._has_ended(q, results, baseline, reviews) for q in gated.questions)

        trials = review_order(gated.seed, self._trials(gated))
        return Course(trials, self._size(gated)[1], is_settled)

    def _has_ended(
        self, question: Question, results: "Results", baseline: "Results", reviews: int
    ) -> bool:
        try:
            return (
                self.decider(question, results, baseline).look_after(reviews).outcome != "undecided"
            )
        except EyefulError:  # the gate will fail with it, and no further review could change that
            return True

    def _size(self, gated: Gated) -> tuple[int, tuple[int, ...]]:
        """Its number of subjects, and its looks."""
        trials = self._trials(gated)
        subjects = len({trial.subject for trial in trials})
        return subjects, looks(subjects, len(trials), gated.deterministic)

    def _trials(self, gated: Gated) -> list[Trial]:
        return [trial for trial in self._plan.trials if trial.series == gated.series]
