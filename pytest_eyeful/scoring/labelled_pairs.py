"""Turns a labels file and a run's records into pairs to measure a judge on.

Only findings and known defects are read from the records. Their verdicts may be the labels' own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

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
    reviews: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        if record.review:
            reviews.setdefault((record.trial.dataset, record.trial.subject), []).append(record)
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
    datasets: dict[str, list[str]] = {}
    for dataset, subject in subjects:
        datasets.setdefault(subject, []).append(dataset)
    grouped: dict[tuple[str, str], list[Written]] = {}
    for each in written:
        subject = each.label.subject
        named = [name for name in datasets.get(subject, []) if each.label.dataset in (None, name)]
        if len(named) > 1:
            raise each.row.error(
                f"several datasets have a subject {one_line(subject)}. Give this label a `dataset`"
            )
        if named:
            grouped.setdefault((named[0], subject), []).append(each)
    return grouped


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
