"""What records must satisfy before a gate may use them."""

from collections import Counter
from collections.abc import Collection, Sequence

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures.cost import spend_of
from pytest_eyeful.figures.measures import identities
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.gate.comparison import BASELINE, Comparison
from pytest_eyeful.model import ALLOWANCE, Identity, Record, Series
from pytest_eyeful.ratings import LEVELS, rank_of, unknown_scale
from pytest_eyeful.store.baselines import WHOLE_RUN
from pytest_eyeful.store.batches import gaps
from pytest_eyeful.text import count, one_line

NEW_BASELINE = "Make a new baseline from your main branch, with `pytest-eyeful baseline`."


# Of one side


def require_whole(side: ReviewerRuns, whose: str) -> None:
    require_measured(side, whose)
    for role in ("judge", "scorer"):
        if len(identities(side, role)) > 1:
            raise EyefulError(f"{whose} was scored by more than one {role}. Run it all again.")
    if not any(counts.reported for counts in side.counts.values()):
        raise EyefulError(
            f"{whose} is silent: it has no finding in {count(len(side.records), 'review')}."
        )


def require_measured(side: ReviewerRuns, whose: str) -> None:
    require_results(side.records, whose)
    statuses = Counter(record.status for record in side.records)
    if statuses["failed"] + statuses["excluded"] > ALLOWANCE * len(side.records):
        lost = {r.trial.subject: None for r in side.records if r.status != "scored"}
        raise EyefulError(
            f"{whose} lost too many reviews: of {count(len(side.records), 'review')}, "
            f"{statuses['failed']} failed and {statuses['excluded']} were excluded, and the "
            f"allowance is {ALLOWANCE:.0%}. Subjects: {one_line(', '.join(lost))}."
        )


def require_results(records: Sequence[Record], whose: str) -> None:
    """Refuse a review that has no result. A later one never takes its place."""
    statuses, planned = Counter(r.status for r in records), count(len(records), "review")
    if statuses["error"]:
        problem = next(record.problem for record in records if record.status == "error")
        raise EyefulError(
            f"{whose} has errors: {statuses['error']} of {planned} could not be measured. "
            f"The first: {one_line(problem, 300)}"
        )
    if statuses["missing"]:
        raise EyefulError(
            f"{whose} lacks the records of {statuses['missing']} of {planned}: a worker died, "
            "the run was stopped, or tests were skipped. Run again to finish them."
        )
    if statuses["unneeded"]:
        raise EyefulError(
            f"{whose} stopped once a gate had decided, so it lacks {statuses['unneeded']} of "
            f"{planned}. Run again with --eyeful-full."
        )


# Of a baseline


def require_finished(baseline: Sequence[Record]) -> None:
    """Check the whole baseline, whichever of its reviews a gate needs."""
    if any(record.status == "unneeded" for record in baseline):
        raise EyefulError(
            f"The baseline is a run that stopped once its gate had decided. {WHOLE_RUN}"
        )
    lacking = sum(record.status == "missing" for record in baseline)
    if gap := next(gaps(baseline), lacking and f"It lacks {count(lacking, 'review')}."):
        raise EyefulError(f"The baseline is a partial run. {gap} Finish that run. {NEW_BASELINE}")


def require_some_credit(stored: Sequence[Record], rescored: Sequence[Record]) -> None:
    """Refuse a judge that accepts nothing, by which no reviewer is worse than any other."""
    was, now = Counter[Series](), Counter[Series]()
    for old, new in zip(stored, rescored, strict=True):
        if new is not old and {"judge", "scorer"} & set(new.rescored_for):
            was[old.trial.series] += old.score("none").valid
            now[old.trial.series] += new.score("none").valid
    for series in was:
        if was[series] and not now[series]:
            raise EyefulError(
                f"Today's judge and scorer accept no finding of {series[2]} in the baseline, "
                f"which had {was[series]:,} valid, so nothing could fall. Check them. If they are "
                "right, make a new baseline."
            )


# Of a comparison


def require_another_run(comparison: Comparison) -> None:
    current, baseline = comparison.current, comparison.baseline
    ours, theirs = ({r.run_id for r in side.records} - {""} for side in (current, baseline))
    if ours & theirs:
        raise EyefulError(f"The baseline is this very run, so nothing could differ. {NEW_BASELINE}")
    if any(record.rejected for record in baseline.records):
        raise EyefulError(
            f"The baseline is a run in which {baseline.reviewer} failed its gate, such as an "
            "earlier try of this run. Name the baseline that it was compared with. To accept that "
            "run on purpose, save it with `pytest-eyeful baseline FILE RUN`."
        )


def require_none_vanished(comparison: Comparison, listed: Collection[str]) -> None:
    """Check against the dataset's `listed` subjects, whether or not they were selected."""
    baseline = comparison.baseline
    if gone := {r.trial.subject: None for r in baseline.records if r.trial.subject not in listed}:
        raise EyefulError(
            f"The dataset {baseline.dataset} no longer holds {count(len(gone), 'subject')} of the "
            f"baseline: {one_line(', '.join(gone))}. Removing subjects can hide a drop. Put them "
            f"back, and use -k to review only some. If they were removed on purpose: {NEW_BASELINE}"
        )


def require_coverage(comparison: Comparison) -> None:
    """Require that the other side has measured nearly all of this run's subjects."""
    wanted, whose, fix = comparison.wanted, comparison.against, _fix(comparison)
    require_measured(comparison.selected, "The baseline" if whose == BASELINE else whose)
    absent = sorted(wanted - comparison.then.subjects.keys())
    if len(absent) == len(wanted):
        raise EyefulError(f"This run and {whose} have no subject in common. {fix}")
    if len(absent) > ALLOWANCE * len(wanted):
        raise EyefulError(
            f"Too few subjects can be compared: {whose} lacks {len(absent)} of this run's "
            f"{count(len(wanted), 'subject')}, and the allowance is {ALLOWANCE:.0%}. "
            f"It lacks {one_line(', '.join(absent))}. {fix}"
        )


def require_alike(comparison: Comparison) -> None:
    if difference := how_unlike(comparison):
        raise EyefulError(f"{difference} {_fix(comparison)}")


def how_unlike(comparison: Comparison) -> str | None:
    """Say how the sides differ in anything but the reviewer, if they do."""
    sides = now, then = comparison.now, comparison.then
    if not any(record.status == "scored" for record in now.records):
        return None
    # A verifier writes fixes, so where tests do the scoring it bears on every condition.
    has_verifier = now.condition != "none" or now.rule == "tests" or not identities(now, "judge")
    for role in ("scorer", "judge", "verifier") if has_verifier else ("scorer", "judge"):
        used = [who for side in sides for who in identities(side, role) or [Identity("none", "")]]
        if ways := _disagreement(used):
            return f"The two were scored by another {role}: {ways}."
    if any(identities(side, "prose rules") for side in sides):
        return "Some prose was read by the rules of an earlier release, which often misread it."
    if ways := _disagreement([who for side in sides for who in identities(side, "prose reader")]):
        return (
            f"The two had their prose read by another model, address or prompt: {ways}. "
            "EYEFUL_JUDGE_MODEL keeps the reader the same when a reviewer's model changes."
        )
    versions: dict[tuple[str, str], set[str]] = {}
    for record in (*now.records, *then.records):
        for part, version in (("answers", record.answers_id), ("change", record.change_id)):
            versions.setdefault((record.trial.subject, part), set()).add(version)
    if changed := {
        subject: None for (subject, _), seen in versions.items() if len(seen - {""}) > 1
    }:
        return (
            f"The two hold another version of {count(len(changed), 'subject')}: "
            f"{one_line(', '.join(changed))}. The change or its known defects differ."
        )
    return None


def require_scale(records: Sequence[Record], whose: str, fix: str = "") -> None:
    """Refuse a cut-off on confidences of which nobody can say whether they reach it."""
    if doubt := unknown_scale((f for r in records if r.review for f in r.review.findings), whose):
        raise EyefulError(f"The gate has confidence=, but {doubt}{fix}")


def require_ratings(comparison: Comparison) -> None:
    """Refuse a cut-off where the other side's findings would all count."""
    other, whose = comparison.baseline, comparison.against
    fix = f" {NEW_BASELINE}" if whose == BASELINE else ""
    is_cut = comparison.severity or comparison.confidence
    findings = [f for r in other.records for f, _ in r.graded(other.condition)] if is_cut else []
    if comparison.confidence:
        require_scale(other.records, whose, fix)
    if comparison.confidence and {finding.confidence for finding in findings} == {None}:
        raise EyefulError(
            f"The gate has confidence=, but no finding of {whose} has a confidence. Have the "
            f"reviewer give a number from 0 to 1.{fix}"
        )
    if not comparison.severity:
        return
    if set(map(rank_of, findings)) == {None}:
        raise EyefulError(
            f"The gate has severity=, but no finding of {whose} has a severity that is known, "
            f"such as {' or '.join(LEVELS)}. Have the reviewer use those.{fix}"
        )
    with_findings = (r for r in comparison.selected.records if r.graded(other.condition))
    if lacking := sum("severity" in record.omitted for record in with_findings):
        raise EyefulError(
            f"The gate has severity=, but the baseline has {count(lacking, 'review')} that were "
            f"saved without it. {NEW_BASELINE}"
        )


def require_prices(comparison: Comparison, seen: Sequence[Record]) -> None:
    """Refuse a limit on cost where a side's calls have no price, or were not seen."""
    sides = {comparison.current.reviewer: seen, comparison.against: comparison.selected.records}
    for whose, records in sides.items():
        usage = [each for record in records for each in spend_of(record, "none").usage]
        fix = f" {NEW_BASELINE}" if whose == BASELINE else ""
        if not usage:
            raise EyefulError(f"The gate limits cost, but {whose} has no metered call.{fix}")
        if unpriced := next((each for each in usage if each.usd is None), None):
            how = "Set eyeful_prices." if unpriced.metered else "Its calls are not metered."
            raise EyefulError(
                f"The gate limits cost, but {whose} called {one_line(unpriced.model)}, whose "
                f"cost is unknown. {how}"
            )


def _disagreement(used: Sequence[Identity]) -> str:
    if all(a.agrees_with(b) for a in used for b in used):
        return ""
    return " against ".join(
        f"{who.model or who.name} ({who.version[:8]}{who.settings[:4]})"
        if who.version
        else who.name
        for who in dict.fromkeys(used)
    )


def _fix(comparison: Comparison) -> str:
    return NEW_BASELINE if comparison.against == BASELINE else "Score both in one test."
