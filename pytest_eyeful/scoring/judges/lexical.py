"""The judge that needs no model."""

from dataclasses import dataclass

from pytest_eyeful.model import Defect, Finding, Identity, Verdict
from pytest_eyeful.scoring.judges.position import too_far
from pytest_eyeful.similarity.lexical import similarity
from pytest_eyeful.store.files import digest

_CAVEAT = "The lexical judge is an approximation: it compares words, not meaning."


@dataclass(frozen=True, kw_only=True)
class Lexical:
    """The position gate, then a match where the wording is at least `threshold` alike."""

    threshold: float = 0.30

    @property
    def identity(self) -> Identity:
        return Identity("lexical", digest(1, float(self.threshold)), caveat=_CAVEAT)

    def compare(self, finding: Finding, defect: Defect) -> Verdict:
        if refusal := too_far(finding, defect):
            return refusal
        alike = similarity(finding.message, defect.description)
        reason = f"The wording is {alike:.2f} alike, and a match takes {self.threshold:.2f}."
        return Verdict(alike >= self.threshold, reason, alike)
