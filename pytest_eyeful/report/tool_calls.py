"""Notes on agents' tool calls that failed."""

import itertools
from collections.abc import Iterator, Sequence

from pytest_eyeful.model import Record
from pytest_eyeful.text import count


def notes(records: Sequence[Record]) -> Iterator[str]:
    """`records` are sorted."""
    for (dataset, _, reviewer), group in itertools.groupby(records, lambda r: r.trial.series):
        calls = [r.review.tool_calls for r in group if r.review and r.review.tool_calls]
        if failed := [each.failed for each in calls if each.failed]:
            made = count(sum(each.made for each in calls), "tool call")
            yield (
                f"{dataset}: {sum(failed):,} of {made} by {reviewer} failed or were refused, in "
                f"{count(len(failed), 'review')}. report.html leads to their transcripts."
            )
