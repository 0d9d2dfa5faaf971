"""Turns a labels file and a run's records into pairs to measure a judge on.

Only findings and known defects are read from the records. Their verdicts may be the labels' own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Defect, Finding, Label, Record
from pytest_eyeful.scoring.judges.pairs import Pair
from pytest_eyeful.scoring.labelled import Key
from pytest_eyeful.store.label_numbers import EarlierKeys
from pytest_eyeful.store.labels import Written, fits
from pytest_eyeful.text import one_line


@dataclass
class Labelled:
    pairs: list[Pair] = field(default_factory=list)
    used: set[Label] = field(default_factory=set)
    """The labels that gave a pair."""
    unfitted: list[Written] = field(default_factory=list)
    """Those that fit no finding of the run."""


def pairs_of(
    written: Sequence[Written], records: Sequence[Record], earlier: EarlierKeys
) -> Labelled:
    """A finding that stands in several reviews of one subject counts once."""
    reviews = grouped(
        (r for r in records if r.review), lambda r: (r.trial.dataset, r.trial.subject)
    )
    result, fitted = Labelled(), set[Label]()
    for (dataset, subject), own in _by_subject(written, list(reviews)).items():
        defects = reviews[dataset, subject][0].defects
        key = Key(tuple(each for each in defects if not each.labelled), own)
        earlier.check(dataset, own, key.defects)
        for finding in _distinct(reviews[dataset, subject]):
            if not (label := key.label_of(finding)):
                continue
            fitted.update(each for each in key.labels if fits(each, finding))
            for defect, same in _decided(label, key):
                match = finding if same else None
                result.pairs.append(Pair(f"{dataset}/{subject}", defect, (finding,), match))
                result.used.add(label)
    result.unfitted = [each for each in written if each.label not in fitted]
    return result


def _by_subject(
    written: Sequence[Written], subjects: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], list[Written]]:
    by_id = grouped(subjects, lambda subject: subject[1])
    own: dict[tuple[str, str], list[Written]] = {}
    for each in written:
        subject = each.label.subject
        named = [key for key in by_id.get(subject, []) if each.label.dataset in (None, key[0])]
        if len(named) > 1:
            raise each.row.error(
                f"several datasets have a subject {one_line(subject)}. Give this label a `dataset`"
            )
        if named:
            own.setdefault(named[0], []).append(each)
    return own


def _distinct(records: Sequence[Record]) -> list[Finding]:
    findings = (each for record in records if record.review for each in record.review.findings)
    return list({(f.message, f.path, f.line, f.end_line): f for f in findings}.values())


def _decided(label: Label, key: Key) -> Iterator[tuple[Defect, bool]]:
    """The defects that a label says its finding is, or is not.

    Two `real` labels may be about one bug, and each is a copy of its own finding. So an added
    defect is paired only with a finding that is `wrong`, or that `matches` it.
    """
    if label.label != "neutral":
        for number, defect in enumerate(key.defects, start=1):
            is_named = number == key.numbers.get(label)
            if not defect.labelled or label.label == "wrong" or is_named:
                yield defect, is_named
