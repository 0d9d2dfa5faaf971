"""A baseline is records less all that a comparison does not need or that varies by machine."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Finding, Grade, Record, Review, Score, Spend, Verdict
from pytest_eyeful.store import records as record_files
from pytest_eyeful.text import count, one_line

WHOLE_RUN = "A baseline needs all its reviews: run again with --eyeful-full."


def save(path: Path, records: Sequence[Record]) -> int:
    """Put `records` into the baseline at `path`. Returns how many earlier ones were kept."""
    if any(record.status == "unneeded" for record in records):
        raise EyefulError(f"This run stopped once its gate had decided. {WHOLE_RUN}")
    if unmeasured := [record for record in records if record.status in ("error", "missing")]:
        raise EyefulError(
            f"This run lacks the result of {count(len(unmeasured), 'review')}, so it cannot be a "
            "baseline. Run pytest again to finish it: finished reviews are cached."
        )
    # Runs beyond the new plan belong to an older version of the reviewer.
    fresh = {record.trial.key[:-1]: record.trial.runs for record in records}
    new = {record.trial.key for record in records}
    # A run of a whole dataset also replaces the subjects that the dataset no longer holds.
    subjects = Counter(key[:3] for key in fresh)
    whole = {r.trial.series for r in records if subjects[r.trial.series] == r.dataset_size}
    kept = [
        record
        for record in (record_files.read(path) if path.exists() else [])
        if record.trial.key not in new
        and (record.trial.key[:-1] in fresh or record.trial.series not in whole)
        and fresh.get(record.trial.key[:-1], record.trial.runs) == record.trial.runs
    ]
    record_files.write(path, [*kept, *map(_slim, records)])
    return len(kept)


def _slim(record: Record) -> Record:
    review = record.review and Review(
        tuple(map(_slim_finding, record.review.findings)),
        verified=dict.fromkeys(record.review.verified, Spend()),
    )
    return Record(
        record.format,
        record.trial,
        record.status,
        answers_id=record.answers_id,
        change_id=record.change_id,
        defects=record.defects,
        by={role: replace(who, caveat=None) for role, who in record.by.items()},
        review=review,
        scores={condition: _slim_score(score) for condition, score in record.scores.items()},
    )


def _slim_finding(finding: Finding) -> Finding:
    check = finding.verification and replace(finding.verification, objection="", output="")
    return Finding(
        one_line(finding.message),
        finding.path,
        finding.line,
        severity=finding.severity,
        verification=check,
    )


def _slim_score(score: Score) -> Score:
    return replace(score, grades=tuple(map(_slim_grade, score.grades)))


def _slim_grade(grade: Grade) -> Grade:
    """A gate on severity may leave out the credited finding, and so needs the other matches."""
    runner_up = not grade.valid and any(verdict.match for verdict in grade.verdicts)
    verdicts = tuple(Verdict(verdict.match) for verdict in grade.verdicts) if runner_up else ()
    return replace(grade, reason="", verdicts=verdicts, remark=None)
