"""What records must satisfy before a gate may use them."""

from collections import Counter
from collections.abc import Collection, Sequence

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import SPLITTER_ROLES, Identity, Record
from pytest_eyeful.stats.measures import identities
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns
from pytest_eyeful.store.baselines import WHOLE_RUN
from pytest_eyeful.store.batches import gaps
from pytest_eyeful.text import count, one_line

ALLOWANCE = 0.05
"""The share of a reviewer's reviews that may fail or be excluded."""
NEW_BASELINE = "Make a new baseline from your main branch, with `pytest-eyeful baseline`."


def require_whole(side: ReviewerRuns, whose: str) -> None:
    require_measured(side, whose)
    require_one_judge(side, whose)
    if not any(counts.reported for counts in side.counts.values()):
        raise EyefulError(
            f"{whose} is silent: it has no finding in {count(len(side.records), 'review')}."
        )


def require_measured(side: ReviewerRuns, whose: str) -> None:
    statuses = Counter(record.status for record in side.records)
    planned = count(len(side.records), "review")
    if statuses["unneeded"]:
        raise EyefulError(
            f"{whose} stopped once a gate had decided, so it lacks {statuses['unneeded']} of "
            f"{planned}. Run again with --eyeful-full."
        )
    if statuses["missing"]:
        raise EyefulError(
            f"{whose} lacks the records of {statuses['missing']} of {planned}: a worker died, "
            "the run was stopped, or tests were skipped. Run again to finish them."
        )
    _require_no_errors(side.records, whose)
    if statuses["failed"] + statuses["excluded"] > ALLOWANCE * len(side.records):
        lost = {r.trial.subject: None for r in side.records if r.status in ("failed", "excluded")}
        raise EyefulError(
            f"{whose} lost too many reviews: of {planned}, {statuses['failed']} failed and "
            f"{statuses['excluded']} were excluded, and the allowance is {ALLOWANCE:.0%}. "
            f"Subjects: {one_line(', '.join(lost))}."
        )


def require_one_judge(side: ReviewerRuns, whose: str) -> None:
    for role in ("judge", "scorer"):
        if len(identities(side, role)) > 1:
            raise EyefulError(f"{whose} was scored by more than one {role}. Run it all again.")


def require_alike(current: ReviewerRuns, earlier: ReviewerRuns, fix: str) -> None:
    """Both sides must already be cut to the same subjects."""
    # A verifier writes fixes, so where tests do the scoring it bears on every condition.
    verifier_matters = (
        current.condition != "none" or current.rule == "tests" or not identities(current, "judge")
    )
    for role in ("scorer", "judge", "verifier") if verifier_matters else ("scorer", "judge"):
        ours, theirs = (
            next(iter(identities(side, role)), Identity("none", "")) for side in (current, earlier)
        )
        # Baselines of release 0.1.0 hold no settings.
        settings = {ours.settings, theirs.settings} - {""}
        several = any(len(identities(side, role)) > 1 for side in (current, earlier))
        if (
            several
            or (ours.name, ours.version) != (theirs.name, theirs.version)
            or len(settings) > 1
        ):
            raise EyefulError(
                f"The two were scored by another {role}: {_label(ours)} against {_label(theirs)}. "
                f"{fix}"
            )
    for role in dict.fromkeys(SPLITTER_ROLES.values()):
        used = dict.fromkeys([*identities(current, role), *identities(earlier, role)])
        # A splitter in an older baseline holds no settings.
        settings = {who.settings for who in used} - {""}
        if len({(who.name, who.version) for who in used}) > 1 or len(settings) > 1:
            ways = " against ".join(map(_label, used))
            raise EyefulError(f"The two had their prose split in different ways: {ways}. {fix}")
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


def require_finished(baseline: Sequence[Record]) -> None:
    """Of a whole baseline, whichever of its reviews a gate needs."""
    if any(record.status == "unneeded" for record in baseline):
        raise EyefulError(
            f"The baseline is a run that stopped once its gate had decided. {WHOLE_RUN}"
        )
    lacking = sum(record.status == "missing" for record in baseline)
    if gap := next(gaps(baseline), lacking and f"It lacks {count(lacking, 'review')}."):
        raise EyefulError(f"The baseline is a partial run. {gap} Finish that run. {NEW_BASELINE}")


def require_another_run(current: ReviewerRuns, baseline: ReviewerRuns) -> None:
    ours, theirs = ({r.run_id for r in side.records} - {""} for side in (current, baseline))
    if ours & theirs:
        raise EyefulError(f"The baseline is this very run, so nothing could differ. {NEW_BASELINE}")
    if any(record.rejected for record in baseline.records):
        raise EyefulError(
            f"The baseline is a run in which {baseline.reviewer} failed its gate, such as an "
            "earlier try of this run. Name the baseline that it was compared with. To accept that "
            "run on purpose, save it with `pytest-eyeful baseline FILE RUN`."
        )


def require_none_vanished(baseline: ReviewerRuns, listed: Collection[str]) -> None:
    """`listed` are the dataset's subjects, whether or not they were selected."""
    if gone := {r.trial.subject: None for r in baseline.records if r.trial.subject not in listed}:
        raise EyefulError(
            f"The dataset {baseline.dataset} no longer holds {count(len(gone), 'subject')} of the "
            f"baseline: {one_line(', '.join(gone))}. Removing subjects can hide a drop. Put them "
            f"back, and use -k to review only some. If they were removed on purpose: {NEW_BASELINE}"
        )


def require_coverage(wanted: Collection[str], other: ReviewerRuns, whose: str, fix: str) -> None:
    absent = sorted(set(wanted) - set(other.subjects))
    if absent:  # an error would be the better explanation
        selected = [record for record in other.records if record.trial.subject in wanted]
        _require_no_errors(selected, whose.replace("the baseline", "The baseline"))
    if len(absent) == len(wanted):
        raise EyefulError(f"This run and {whose} have no subject in common. {fix}")
    if len(absent) > ALLOWANCE * len(wanted):
        raise EyefulError(
            f"Too few subjects can be compared: {whose} lacks {len(absent)} of this run's "
            f"{count(len(wanted), 'subject')}, and the allowance is {ALLOWANCE:.0%}. "
            f"It lacks {one_line(', '.join(absent))}. {fix}"
        )


def _require_no_errors(records: Sequence[Record], whose: str) -> None:
    if errors := [record for record in records if record.status == "error"]:
        raise EyefulError(
            f"{whose} has errors: {len(errors)} of {count(len(records), 'review')} could not be "
            f"measured. The first: {one_line(errors[0].problem, 300)}"
        )


def _label(who: Identity) -> str:
    return f"{who.name} ({who.version[:8]}{who.settings[:4]})" if who.version else who.name
