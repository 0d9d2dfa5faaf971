"""What the planned reviews will cost, going by earlier ones."""

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.meter import priced
from pytest_eyeful.model import Record, Series, Spend, Trial
from pytest_eyeful.plugin.settings import Settings
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store import runs
from pytest_eyeful.text import count, escape_controls, one_line

_RUNS_READ = 10


class Estimates:
    def __init__(self, settings: Settings, trials: Sequence[Trial], baseline: list[Record]) -> None:
        self._settings, self._baseline = settings, baseline
        self._planned = Counter(trial.series for trial in trials)
        self._cached: dict[Series, list[Spend]] = {series: [] for series in self._planned}

    def note_cached(self, series: Series, spend: Spend) -> None:
        self._cached[series].append(spend)

    def of_next(self, series: Series, reviews: int) -> str:
        """A sentence on the first `reviews` of a series, of which the cached come first."""
        usd = self._dollars(series, reviews)
        return f" Those would cost about {_money(usd)}." if usd else ""

    def in_words(self) -> str:
        by_reviewer: dict[str, list[Series]] = {}
        for series in sorted(self._planned, key=lambda series: series[2]):
            by_reviewer.setdefault(series[2], []).append(series)
        rows = [*by_reviewer.items(), ("In all", list(self._planned))]
        lines = [f"{name}: {self._row(group)}" for name, group in rows]
        return "\n".join(map(escape_controls, [*lines, *self._bases()]))

    def _row(self, group: list[Series]) -> str:
        planned = sum(self._planned[series] for series in group)
        cached = sum(len(self._cached[series]) for series in group)
        row = f"{count(planned, 'review')} planned, {cached:,} cached, {planned - cached:,} to run"
        amounts = [self._dollars(series, self._planned[series]) for series in group]
        if not (usd := sum(filter(None, amounts))):
            return row
        return f"{row}, for {'more than' if None in amounts else 'about'} {_money(usd)}"

    def _bases(self) -> Iterator[str]:
        for series, planned in sorted(self._planned.items()):
            who, usd = f"{series[2]} on {series[0]}", self._dollars(series, planned)
            if usd is None:
                yield f"No earlier review by {who} has a price to go by."
            elif usd:
                spends = self._priced_spends(series)
                models = sorted({each.model for spend in spends for each in spend.usage})
                yield (
                    f"For {who}, that goes by {count(len(spends), 'earlier review')} with "
                    f"{one_line(', '.join(models))}, and leaves out verifying and judging."
                )

    def _dollars(self, series: Series, reviews: int) -> float | None:
        if (to_run := reviews - len(self._cached[series])) <= 0:
            return 0
        if not (spends := self._priced_spends(series)):
            return None
        return to_run * fmean(sum(each.usd or 0 for each in spend.usage) for spend in spends)

    def _priced_spends(self, series: Series) -> list[Spend]:
        """Those in the cache, or else those of the latest run that has any."""
        for spends in self._sources(series):
            if priced := [s for s in spends if all(each.usd is not None for each in s.usage)]:
                return priced
        return []

    def _sources(self, series: Series) -> Iterator[list[Spend]]:
        yield self._cached[series]
        for earlier in self._earlier_runs:
            yield earlier.get(series, [])

    @functools.cached_property
    def _earlier_runs(self) -> list[dict[Series, list[Spend]]]:
        settings, found = self._settings, []
        for folder in [*filter(None, [settings.out]), *runs.earlier(settings.home)[:_RUNS_READ]]:
            with contextlib.suppress(EyefulError):  # a run may have been killed, or be under way
                found.append(self._spends_in(record_files.read(folder)))
        return [*found, self._spends_in(self._baseline)]

    def _spends_in(self, records: list[Record]) -> dict[Series, list[Spend]]:
        spends: dict[Series, list[Spend]] = {}
        for record in records:
            # A committed baseline holds no spend at all, not even seconds.
            if record.status == "scored" and record.review and record.review.spend != Spend():
                usage = (priced(each, self._settings.prices) for each in record.review.spend.usage)
                spends.setdefault(record.trial.series, []).append(Spend(usage=tuple(usage)))
        return spends


def _money(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 else f"${usd:.4f}"
