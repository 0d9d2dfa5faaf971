"""Notes on agents' tool calls that failed, or that were never made."""

import itertools
from collections.abc import Iterator, Sequence

from pytest_eyeful.model import Record, ToolCalls
from pytest_eyeful.text import count


def notes(records: Sequence[Record]) -> Iterator[str]:
    """`records` are sorted."""
    for (dataset, _, reviewer), group in itertools.groupby(records, lambda r: r.trial.series):
        own = list(group)
        calls = [r.review.tool_calls for r in own if r.review and r.review.tool_calls]
        if failed := [each.failed for each in calls if each.failed]:
            made = count(sum(each.made for each in calls), "tool call")
            yield (
                f"{dataset}: {sum(failed):,} of {made} by {reviewer} failed or were refused, in "
                f"{count(len(failed), 'review')}. report.html leads to their transcripts."
            )
        scored = (r.review for r in own if r.review and r.status == "scored")
        if blind := sum(each.tool_calls == ToolCalls(0, 0) for each in scored):
            yield (
                f"{dataset}: {reviewer} called no tool in {count(blind, 'scored review')}, and so "
                "did not see the change. Check that its endpoint supports tool calls."
            )
