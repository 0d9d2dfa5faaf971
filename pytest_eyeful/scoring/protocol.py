"""What a judge is asked, and the check on what it answers."""

from collections.abc import Sequence
from typing import Protocol

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.scoring.judges.position import nearest
from pytest_eyeful.text import well_formed


class Judge(Protocol):
    """A judge may also name its model as `own_endpoint`."""

    def compare(self, finding: Finding, defect: Defect) -> Verdict: ...


def ask(judge: Judge, finding: Finding, defects: Sequence[Defect]) -> tuple[Verdict, ...]:
    """Judge the defects together, unless a subclass or a wrapper has a `compare` of its own."""
    defects = [nearest(finding, defect) for defect in defects]
    definer = next((kind for kind in type(judge).__mro__ if "compare" in vars(kind)), object)
    if compare_all := vars(definer).get("_compare_all"):
        verdicts = compare_all(judge, finding, defects)
    else:
        verdicts = [judge.compare(finding, defect) for defect in defects]
    for verdict in verdicts:
        if not isinstance(verdict, Verdict) or (verdict.match and isinstance(verdict.match, str)):
            raise EyefulError(
                f"The judge's compare() gave {verdict!r}. Return a judges.Verdict, whose match is "
                "True or False."
            )
    # A user's judge may hand over numpy's numbers, which JSON does not take.
    return tuple(Verdict(bool(v.match), well_formed(v.reason), float(v.strength)) for v in verdicts)
