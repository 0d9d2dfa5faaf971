"""What records must satisfy before a gate may use them."""

from collections import Counter

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.stats.measures import identities
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns
from pytest_eyeful.text import count, one_line

ALLOWANCE = 0.05
"""The share of a reviewer's reviews that may fail or be excluded."""


def require_whole(side: ReviewerRuns, whose: str) -> None:
    statuses = Counter(record.status for record in side.records)
    planned = count(len(side.records), "review")
    if statuses["missing"]:
        raise EyefulError(
            f"{whose} lacks the records of {statuses['missing']} of {planned}: a worker died, "
            "the run was stopped, or tests were skipped. Run again to finish them."
        )
    if statuses["error"]:
        first = next(record for record in side.records if record.status == "error")
        raise EyefulError(
            f"{whose} has errors: {statuses['error']} of {planned} could not be measured. "
            f"The first: {one_line(first.problem, 300)}"
        )
    if statuses["failed"] + statuses["excluded"] > ALLOWANCE * len(side.records):
        lost = {r.trial.subject: None for r in side.records if r.status in ("failed", "excluded")}
        raise EyefulError(
            f"{whose} lost too many reviews: of {planned}, {statuses['failed']} failed and "
            f"{statuses['excluded']} were excluded, and the allowance is {ALLOWANCE:.0%}. "
            f"Subjects: {one_line(', '.join(lost))}."
        )
    if not any(counts.reported for counts in side.counts.values()):
        raise EyefulError(f"{whose} is silent: it has no finding in {planned}.")
    for role in ("judge", "scorer"):
        if len(identities(side, role)) > 1:
            raise EyefulError(f"{whose} was scored by more than one {role}. Run it all again.")


def require_alike(current: ReviewerRuns, earlier: ReviewerRuns, fix: str) -> None:
    """Both sides must already be cut to the same subjects."""
    # A verifier writes fixes, so where tests do the scoring it bears on every condition.
    verifier_matters = current.condition != "none" or not identities(current, "judge")
    for role in ("scorer", "judge", "verifier") if verifier_matters else ("scorer", "judge"):
        ours, theirs = (
            [f"{who.name} ({who.version[:8]})" for who in identities(side, role)] or ["none"]
            for side in (current, earlier)
        )
        if ours != theirs:
            raise EyefulError(
                f"The two were scored by another {role}: {ours[0]} against {theirs[0]}. {fix}"
            )
    versions: dict[tuple[str, str], set[str]] = {}
    for record in (*current.records, *earlier.records):
        for part, version in (("answers", record.answers_id), ("change", record.change_id)):
            versions.setdefault((record.trial.subject, part), set()).add(version)
    changed = {subject: None for (subject, _), seen in versions.items() if len(seen - {""}) > 1}
    if changed:
        raise EyefulError(
            f"The two hold another version of {count(len(changed), 'subject')}: "
            f"{one_line(', '.join(changed))}. The change or its known defects differ. {fix}"
        )
