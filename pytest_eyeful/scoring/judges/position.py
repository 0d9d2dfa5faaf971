"""The first stage of every judge that we ship."""

from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.text import composed

WITHIN_LINES = 10


def too_far(finding: Finding, defect: Defect) -> Verdict | None:
    """A refusal, where both sides have a place and the places differ."""
    is_lost = (defect.path and not finding.path) or (defect.line and not finding.line)
    if finding.path and defect.path:
        spellings = (prefix + composed(defect.path) for prefix in ("", "a/", "b/"))  # as in a diff
        if composed(finding.path) not in spellings:
            return Verdict(False, _unresolved(finding) or "It is in another file.")
    if finding.unresolved and is_lost:  # else an unreadable place would do better than a wrong one
        return Verdict(False, _unresolved(finding))
    if finding.line and defect.line:
        gap = max(
            finding.line - (defect.end_line or defect.line),
            defect.line - (finding.end_line or finding.line),
        )
        if gap > WITHIN_LINES:
            return Verdict(False, f"It is {gap} lines away.")
    return None


def _unresolved(finding: Finding) -> str:
    return f"Its place is unresolved: {finding.unresolved}." if finding.unresolved else ""
