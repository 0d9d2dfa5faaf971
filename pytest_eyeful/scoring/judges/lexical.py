"""The judge that needs no model."""

from dataclasses import dataclass

from pytest_eyeful.model import Defect, Finding, Identity, Verdict
from pytest_eyeful.scoring.judges.position import too_far
from pytest_eyeful.similarity.overlap import Overlap
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import one_line

_CAVEAT = "The lexical judge is an approximation: it compares words, not meaning."
_WORDS_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class Lexical:
    """The position gate, then a match where the words in common score at least `threshold`."""

    threshold: float = 0.30

    @property
    def identity(self) -> Identity:
        return Identity("lexical", digest(2, float(self.threshold)), caveat=_CAVEAT)

    def compare(self, finding: Finding, defect: Defect) -> Verdict:
        if refusal := too_far(finding, defect):
            return refusal
        overlap = Overlap(finding.message, defect.description)
        shared = _listed(overlap.key_words)
        if overlap.is_only_names:
            score, why = 0.0, f"It shares only names with the defect ({shared}), not what is wrong."
        elif overlap.is_too_little:
            little = f"only one key word, {shared}," if shared else "no key word"
            score, why = 0.0, f"It shares {little} with the defect."
        else:
            # A place says which defect is meant. Without one, the words must say that too.
            score = max(overlap.cosine, overlap.focus if _is_placed(finding, defect) else 0)
            but = "" if score >= self.threshold else ", but too much of the wording differs"
            why = f"It shares {shared or 'only common words'} with the defect{but}."
        reason = f"{why} That scores {_floored(score)}, and a match takes {self.threshold:.2f}."
        return Verdict(score >= self.threshold, reason, score)


def _is_placed(finding: Finding, defect: Defect) -> bool:
    """Whether the finding gives its place as exactly as the defect does."""
    return bool(finding.path and defect.path and (finding.line or not defect.line))


def _listed(words: list[str]) -> str:
    shown = ", ".join(f'"{one_line(word, 40)}"' for word in words[:_WORDS_SHOWN])
    return shown + (f" and {len(words) - _WORDS_SHOWN} more" if words[_WORDS_SHOWN:] else "")


def _floored(score: float) -> str:
    """Rounded down, so that 0.298 is not shown as enough for 0.30."""
    return f"{score:.6f}"[:4]
