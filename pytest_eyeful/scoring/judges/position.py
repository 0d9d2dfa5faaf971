"""The first stage of every judge that we ship."""

from msgspec.structs import asdict, replace

from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.text import composed

WITHIN_LINES = 10


def nearest(finding: Finding, defect: Defect) -> Defect:
    """Give the defect at whichever of its places is nearest to the finding."""
    if not defect.also_at:
        return defect
    first = replace(defect, also_at=())
    moved = [first, *(replace(first, **asdict(place)) for place in defect.also_at)]
    return min(moved, key=lambda at: (_in_another_file(finding, at), _gap(finding, at) or 0))


def too_far(finding: Finding, defect: Defect) -> Verdict | None:
    """A refusal, where both sides have a place and the places differ."""
    defect = nearest(finding, defect)
    is_lost = (defect.path and not finding.path) or (defect.line and not finding.line)
    if _in_another_file(finding, defect):
        return Verdict(False, _unresolved(finding) or "It is in another file.")
    if finding.unresolved and is_lost:  # else an unreadable place would do better than a wrong one
        return Verdict(False, _unresolved(finding))
    if (gap := _gap(finding, defect)) and gap > WITHIN_LINES:
        return Verdict(False, f"It is {gap} lines away.")
    return None


def is_near(finding: Finding, defect: Defect) -> bool:
    """Tell whether both have a place, and the places agree."""
    return bool(finding.path and defect.path) and not too_far(finding, defect)


def _in_another_file(finding: Finding, defect: Defect) -> bool:
    if not (finding.path and defect.path):
        return False
    spellings = (prefix + composed(defect.path) for prefix in ("", "a/", "b/"))  # as in a diff
    return composed(finding.path) not in spellings


def _gap(finding: Finding, defect: Defect) -> int | None:
    """How many lines apart they are, where both have lines."""
    if not (finding.line and defect.line):
        return None
    return max(
        0,
        finding.line - (defect.end_line or defect.line),
        defect.line - (finding.end_line or finding.line),
    )


def _unresolved(finding: Finding) -> str:
    return f"Its place is unresolved: {finding.unresolved}." if finding.unresolved else ""
