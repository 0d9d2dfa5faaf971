"""What the planned reviews will cost, going by earlier ones."""

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from msgspec.structs import replace

from pytest_eyeful.engine.messages import Receipt
from pytest_eyeful.engine.settings import Settings
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures.cost import dollars
from pytest_eyeful.grouping import grouped
from pytest_eyeful.llm.list_prices import list_price
from pytest_eyeful.llm.meter import priced
from pytest_eyeful.llm.model_names import is_another_model
from pytest_eyeful.model import Record, Series, Spend, Trial, Usage
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store import runs
from pytest_eyeful.text import count, one_line

_RUNS_READ = 10


class Estimates:
    def __init__(
        self,
        settings: Settings,
        trials: Sequence[Trial],
        baseline: list[Record],
        receipts: Sequence[Receipt],
        workers: int,
    ) -> None:
        self._settings, self._baseline, self._workers = settings, baseline, workers
        self._judges = {
            r.trial.series: r.judge.model for r in receipts if r.judge and r.judge.model
        }
        self._models = {r.trial.series: r.model for r in receipts if r.model}
        self._planned = grouped(trials, lambda trial: trial.series)
        self._cached: dict[Series, dict[Trial, Spend]] = {series: {} for series in self._planned}
        for receipt in receipts:
            if receipt.cached is not None:
                self._cached[receipt.trial.series][receipt.trial] = receipt.cached

    def of_next(self, reviews: Mapping[Series, int]) -> str:
        """Price the first `reviews` of some series, of which the cached come first."""
        amounts = [self._dollars(series, number) for series, number in reviews.items()]
        usd = 0 if None in amounts else sum(filter(None, amounts))
        return f" Those would cost about {money(usd)}{self._duration(reviews)}." if usd else ""

    def affordable(self, budget: float) -> dict[Series, int] | None:
        """Share out a budget, with scoring included. Return None if there is nothing to go by."""
        total = 0.0
        for series, planned in self._planned.items():
            if (usd := self._dollars(series, len(planned))) is None:
                return None
            total += usd + (len(planned) - len(self._cached[series])) * (self._judging(series) or 0)
        share = min(1, budget / total + 1e-9) if total else 1
        return {
            series: (cached := len(self._cached[series])) + int(share * (len(planned) - cached))
            for series, planned in self._planned.items()
        }

    def lines(self) -> list[str]:
        by_reviewer = grouped(self._planned, lambda series: series[2])
        rows = [*sorted(by_reviewer.items()), ("In all", list(self._planned))]
        lines = [f"{name}: {self._row(group)}" for name, group in rows]
        return [*lines, *self._bases()]

    def of_judging(self) -> Iterator[str]:
        """Name each model that judges, and price it by the latest run that it judged."""
        for model, judged in sorted(grouped(self._judges, self._judges.__getitem__).items()):
            means = {series: self._judging(series) for series in judged}
            cost = "No earlier run has a price to go by."
            if None not in means.values():
                usd = sum(len(self._planned[s]) * (mean or 0) for s, mean in means.items())
                cost = f"Scoring would cost about {money(usd)}, less the verdicts that are cached."
            yield f"The judge is {model}, with up to one call for each finding. {cost}"

    def _judging(self, series: Series) -> float | None:
        """Give the dollars for scoring one review."""
        model = self._judges.get(series)
        for run in self._earlier_runs[:-1] if model else ():  # The last is the baseline.
            judged = [
                r for r in run.get(series, ()) if (j := r.by.get("judge")) and j.model == model
            ]
            if usage := [priced(each, self._settings.prices) for r in judged for each in r.judging]:
                return None if (usd := dollars(usage)) is None else usd / len(judged)
        return None

    def _duration(self, reviews: Mapping[Series, int]) -> str:
        """Say how long so many reviews would take, going by earlier ones that replayed nothing."""
        total = 0.0
        for series, number in reviews.items():
            runs = (run.get(series, ()) for run in self._earlier_runs)
            live = (
                [r.review.spend for r in own if r.review and not r.review.replayed] for own in runs
            )
            sources = (*live, list(self._cached[series].values()))
            timed = ([spend.seconds for spend in spends if spend.seconds] for spends in sources)
            if (to_run := number - len(self._cached[series])) > 0:
                if not (seconds := next(filter(None, timed), None)):
                    return ""
                total += fmean(seconds) * max(1, to_run / self._workers)
        minutes = count(math.ceil(total / 60), "minute")
        return f", in about {minutes} with -n {self._workers}" if total else ""

    def _row(self, group: list[Series]) -> str:
        planned = sum(len(self._planned[series]) for series in group)
        cached = sum(len(self._cached[series]) for series in group)
        row = f"{count(planned, 'review')} planned, {cached:,} cached, {planned - cached:,} to run"
        amounts = [self._dollars(series, len(self._planned[series])) for series in group]
        if usd := sum(filter(None, amounts)):
            row += f", for {'more than' if None in amounts else 'about'} {money(usd)}"
        return row + self._duration({series: len(self._planned[series]) for series in group})

    def _bases(self) -> Iterator[str]:
        for series, planned in sorted(self._planned.items()):
            who, usd = f"{series[2]} on {series[0]}", self._dollars(series, len(planned))
            if usd is None:
                yield f"No earlier review by {who} has a price to go by."
            elif usd:
                spends = self._priced_spends(series).values()
                models = sorted({each.model for spend in spends for each in spend.usage})
                yield (
                    f"For {who}, that goes by {count(len(spends), 'earlier review')}, priced as "
                    f"{one_line(', '.join(models))}, and leaves out verifying and judging. "
                    "A request that is replayed costs nothing."
                )

    def _dollars(self, series: Series, reviews: int) -> float | None:
        if (to_run := reviews - len(self._cached[series])) <= 0:
            return 0
        if not (spends := self._priced_spends(series)):
            return None
        usd = {trial: sum(each.usd or 0 for each in spend.usage) for trial, spend in spends.items()}
        mean, cached = fmean(usd.values()), self._cached[series]
        left = [usd.get(trial, mean) for trial in self._planned[series] if trial not in cached]
        return to_run * fmean(left or [mean])

    def _priced_spends(self, series: Series) -> dict[Trial, Spend]:
        for spends in self._sources(series):
            known = {t: s for t, s in spends.items() if all(u.usd is not None for u in s.usage)}
            if known:
                return known
        return {}

    def _sources(self, series: Series) -> Iterator[dict[Trial, Spend]]:
        """Yield the cache with the latest run's failures, which it seldom holds, then old runs."""
        earlier = [run[series] for run in self._earlier_runs if series in run]
        if cached := self._cached[series]:
            failed = [r for records in earlier[:1] for r in records if r.status == "failed"]
            yield self._spends_in(failed) | cached
        yield from map(self._spends_in, earlier)

    @functools.cached_property
    def _earlier_runs(self) -> list[dict[Series, list[Record]]]:
        settings, found = self._settings, []
        for folder in [*filter(None, [settings.out]), *runs.earlier(settings.home)[:_RUNS_READ]]:
            with contextlib.suppress(EyefulError):  # a run may have been killed, or be under way
                found.append(_by_series(record_files.read(folder)))
        return [*found, _by_series(self._baseline)]

    def _spends_in(self, records: list[Record]) -> dict[Trial, Spend]:
        return {
            record.trial: Spend(usage=self._today(record.trial, review.spend.usage))
            for record in records
            if (review := record.review)
        }

    def _today(self, trial: Trial, usage: tuple[Usage, ...]) -> tuple[Usage, ...]:
        """Price an earlier review. If another model is named now, and is dearer, go by that."""
        prices, model = self._settings.prices, self._models.get(trial.series)
        usage = tuple(priced(each, prices) for each in usage)
        if not model or any(not is_another_model(model, each.model) for each in usage):
            return usage
        moved = (replace(each, model=model) for each in usage)
        now = tuple(priced(replace(each, usd=list_price(each, "")), prices) for each in moved)
        return now if (dollars(now) or 0) > (dollars(usage) or 0) else usage


def _by_series(records: list[Record]) -> dict[Series, list[Record]]:
    return grouped(filter(_tells_cost, records), lambda record: record.trial.series)


def _tells_cost(record: Record) -> bool:
    """Leave out a record that was saved without its spend, and a crash before any call."""
    spend = record.review.spend if record.review else Spend()
    if record.status == "failed":
        return bool(spend.usage)
    return record.status == "scored" and spend != Spend()


def money(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 else f"${usd:.4f}"
