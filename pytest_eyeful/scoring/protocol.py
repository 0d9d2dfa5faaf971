"""What a judge is asked, and the check on what it answers."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.text import well_formed


class Judge(Protocol):
    """A judge may also have `ask_ahead(pairs)`, and name its model as `own_endpoint`."""

    def compare(self, finding: Finding, defect: Defect) -> Verdict: ...


def ask_ahead(judge: Judge, pairs: Iterable[tuple[Finding, Defect]]) -> None:
    """Show all the pairs of a review to a judge that batches, before it compares each."""
    if hasattr(judge, "ask_ahead"):
        judge.ask_ahead(pairs)


def ask(judge: Judge, finding: Finding, defects: Sequence[Defect]) -> tuple[Verdict, ...]:
    verdicts = [judge.compare(finding, defect) for defect in defects]
    for verdict in verdicts:
        if not isinstance(verdict, Verdict) or (verdict.match and isinstance(verdict.match, str)):
            raise EyefulError(
                f"The judge's compare() gave {verdict!r}. Return a judges.Verdict, whose match is "
                "True or False."
            )
    # A user's judge may hand over numpy's numbers, which JSON does not take.
    return tuple(Verdict(bool(v.match), well_formed(v.reason), float(v.strength)) for v in verdicts)
