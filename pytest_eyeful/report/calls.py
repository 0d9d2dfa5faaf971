"""Notes on what happened between reviewers and their models."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_eyeful.model import Record, Review
from pytest_eyeful.text import count, one_line


def notes(records: Sequence[Record]) -> Iterator[str]:
    """`records` are sorted."""
    for (dataset, _, reviewer), group in itertools.groupby(records, lambda r: r.trial.series):
        reviews = [record.review for record in group if record.review]
        yield from (f"{dataset}: {note}" for note in _notes(reviewer, reviews))


def _notes(reviewer: str, reviews: list[Review]) -> Iterator[str]:
    usage = [each for review in reviews for each in review.spend.usage]
    if len(models := sorted({each.model for each in usage})) > 1:
        yield f"{reviewer} called {count(len(models), 'model')}: {one_line(', '.join(models))}."
    others = Counter(pair for review in reviews for pair in review.answered_as)
    for (asked, answered), times in sorted(others.items()):
        yield (
            f"in {count(times, 'review')} by {reviewer}, the server answered as "
            f"{one_line(answered)} when it was asked for {one_line(asked)}."
        )
    if again := [review.attempts - 1 for review in reviews if review.attempts > 1]:
        yield (
            f"{count(len(again), 'review')} by {reviewer} took "
            f"{count(sum(again), 'more attempt')}, which any cost includes."
        )
    refused = sum(review.refused_calls for review in reviews)
    retried = sum(review.retried_calls for review in reviews)
    if refused or retried:
        yield f"{reviewer} had {count(refused, 'call')} refused, and {retried:,} tried again."
    if estimated := sum(each.estimated for each in usage):
        yield f"{count(estimated, 'call')} by {reviewer} broke off, so the tokens are estimated."
    changes = Counter(change for review in reviews for change in review.request_changes)
    for change, times in sorted(changes.items()):
        yield f"in {count(times, 'review')} by {reviewer}, the gateway {one_line(change)}."
