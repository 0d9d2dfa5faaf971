"""One dataset's part of a report: each reviewer's figures, and how the reviewers differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from pytest_eyeful.figures.measures import Result
from pytest_eyeful.figures.metrics import METRICS, RECALL
from pytest_eyeful.figures.pairs import Ablation, ConditionChange, Difference
from pytest_eyeful.figures.resampling import FEW_SUBJECTS
from pytest_eyeful.grouping import grouped
from pytest_eyeful.report import variants
from pytest_eyeful.report.formatting import UNDEFINED, estimate, points, under
from pytest_eyeful.report.improvement import Advice
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.report.tables import Table
from pytest_eyeful.text import count, one_line

OPTIMISTIC = f"With under {FEW_SUBJECTS} subjects, the intervals of differences are optimistic."
_MANY_PAIRS = 10
"""Beyond this, a ranking stands in for the list of all pairs."""
_KEY = attrgetter("dataset", "scorer")


@dataclass(frozen=True)
class Section:
    """What a summary holds of one dataset under one rule."""

    dataset: str
    rule: str
    results: list[Result]
    comparisons: list[Difference]
    between_conditions: list[ConditionChange]
    ablations: list[Ablation]
    advice: list[Advice]

    @property
    def unverified(self) -> list[Result]:
        return [result for result in self.results if result.condition == "none"]

    @property
    def unverified_pairs(self) -> list[Difference]:
        return [pair for pair in self.comparisons if pair.condition == "none"]

    @property
    def subjects(self) -> int:
        return max(result.subjects for result in self.results)

    @property
    def recall(self) -> str:
        return "quorum recall" if any(result.runs > 1 for result in self.results) else "recall"

    @property
    def title(self) -> str:
        judge = next((f" ({_judge(result)})" for result in self.results if result.judge), "")
        title = f"{self.dataset}: {count(self.subjects, 'subject')}, scored by {self.rule}{judge}"
        is_tuned = any(result.optimistic for result in self.results)
        return title + ". Optimistic: thresholds are chosen on these" * is_tuned

    @property
    def main(self) -> Table:
        labels = [self.recall if each is RECALL else each.label for each in METRICS.values()]
        rows = [[label(r), *map(estimate, r.figures()), _noise(r)] for r in self.results]
        header = ["reviewer", *labels, "per clean"]
        width = None if any(row[-1] != UNDEFINED for row in rows) else -1
        remarks = ((r.reviewer, _remarks(r, self.subjects)) for r in self.unverified)
        notes = [f"{name}: {'; '.join(told)}." for name, told in remarks if told]
        return Table(self.title, header[:width], [row[:width] for row in rows], notes)

    @property
    def ranking(self) -> Table | None:
        """How each reviewer stands against the rest, where there are many."""
        if len(pairs := self.unverified_pairs) <= _MANY_PAIRS:
            return None

        def standing(name: str, metric: str) -> str:
            leaders = [variants.leaders(pair)[metric] for pair in pairs if name in (pair.a, pair.b)]
            above, level = leaders.count(name), leaders.count(None)
            return f"{above} / {level} / {len(leaders) - above - level}"

        names = (result.reviewer for result in self.unverified)
        rows = [[name, standing(name, "recall"), standing(name, "precision")] for name in names]
        real = sum(bool(variants.leaders(pair)["recall"]) for pair in pairs)
        note = (
            f"{self.recall.capitalize()} really differs in {real} of {len(pairs)} pairs, after "
            "Holm's adjustment. Precision goes by unadjusted intervals. report.html has every pair."
        )
        title = "Reviewers that each is really above / cannot be told from / is really below"
        return Table(title, ["reviewer", self.recall, "precision"], rows, [note])

    @property
    def pairs(self) -> Table:
        rows = (
            {
                "a − b": variants.label(pair),
                "precision": points(pair.precision),
                self.recall: points(pair.recall),
                "McNemar": variants.mcnemar(pair),
                "verdict": variants.verdict(pair),
            }
            for pair in self.comparisons
        )
        fewest = min((pair.subjects for pair in self.comparisons), default=math.inf)
        shared = f"A difference is on the subjects that both reviewers have, as few as {fewest:,}."
        notes = [shared] * (fewest < self.subjects) + [OPTIMISTIC] * (fewest < FEW_SUBJECTS)
        return Table.of("Paired differences, in points", rows, *notes)


def sections(summary: Summary) -> Iterator[Section]:
    for key, results in grouped(summary.results, _KEY).items():
        shown = filter(variants.is_worth_showing, summary.comparisons)
        pairs = [pair for pair in shown if _KEY(pair) == key]
        if len(pairs) > _MANY_PAIRS and all(result.condition == "none" for result in results):
            results.sort(key=lambda result: -(result.f1.value or 0))
        yield Section(
            *key,
            results=results,
            comparisons=pairs,
            between_conditions=[each for each in summary.between_conditions if _KEY(each) == key],
            ablations=[each for each in summary.ablations if _KEY(each.comparison) == key],
            advice=[each for each in summary.advice if _KEY(each) == key],
        )


def label(result: Result) -> str:
    return under(result.reviewer, result.condition)


def _judge(result: Result) -> str:
    if result.judge == "lexical":
        return "lexical, so approximate"
    return one_line(result.judge_model or result.judge or "")


def _noise(result: Result) -> str:
    value = result.findings_per_clean_subject.value
    return UNDEFINED if value is None else f"{value:.1f}"


def _remarks(result: Result, most_subjects: int) -> list[str]:
    reviews = result.reviews
    lost = {"failed": reviews.failed, "excluded": reviews.excluded}
    lost |= {"not measured": reviews.errors, "missing": reviews.missing}
    planned = count(reviews.planned, "review")
    remarks = [*(f"{n} of {planned} {what}" for what, n in lost.items() if n), *result.remarks]
    if reviews.unneeded:
        made = reviews.planned - reviews.unneeded
        remarks.insert(0, f"stopped after {made:,} of {planned}, so its figures are rough")
    elif result.subjects < most_subjects:
        remarks.append(f"measured on only {result.subjects:,} of the {most_subjects:,} subjects")
    if result.runs > 1 and result.recall_per_run.value is not None:
        remarks.append(f"recall {estimate(result.recall_per_run)}")
    return remarks
