"""Notes on how reviewers' output was read, and on what could not be."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_eyeful.model import Record
from pytest_eyeful.text import count, one_line


def notes(records: Sequence[Record]) -> Iterator[str]:
    """`records` are sorted."""
    for (dataset, _, reviewer), group in itertools.groupby(records, lambda r: r.trial.series):
        own = list(group)
        splitters = (record.review.splitter for record in own if record.review)
        if ways := Counter(f"by {each.model or each.name}" for each in splitters if each):
            told = ", ".join(f"{one_line(way)} in {count(n, 'review')}" for way, n in ways.items())
            yield f"{dataset}: {reviewer}'s prose was split into findings {told}."
        said = [(r, finding) for r in own if r.review for finding in r.review.findings]
        if lost := [(record, finding) for record, finding in said if finding.unresolved]:
            record, finding = lost[0]
            yield (
                f"{dataset}: the place of {len(lost):,} of {reviewer}'s "
                f"{count(len(said), 'finding')} could not be resolved. For example, on "
                f"{record.trial.subject}: {one_line(finding.unresolved or '', 400)}."
            )
        for entry in said[0][0].absent_fields if said else ():
            if all(entry in record.absent_fields for record, _ in said):
                yield (
                    f"{dataset}: {reviewer}'s fields= has {one_line(entry)}, "
                    "which none of its findings has. Check the spelling."
                )
