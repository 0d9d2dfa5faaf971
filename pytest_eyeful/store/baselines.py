"""A baseline is records less all that varies by machine, or that no comparison or scorer needs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Finding, Grade, Record, Review, Score, Spend, Verdict
from pytest_eyeful.store import records as record_files
from pytest_eyeful.text import count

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


def is_abridged(record: Record) -> bool:
    """Whether it is from a baseline of release 0.1.0, which kept only a part of each finding."""
    return not record.batch and not record.versions


def is_cut(finding: Finding) -> bool:
    """Whether that release may have shortened its text."""
    return len(finding.message) == 200 and finding.message.endswith("…")


def as_kept_by(record: Record, finding: Finding) -> Finding:
    """`finding` less the fields that the findings of `record` have lost."""
    if record.batch:
        return finding
    kept = _slim_finding(finding, record.trial.rule)
    if is_abridged(record):
        return Finding(kept.message, kept.path, kept.line, verification=kept.verification)
    return kept


def _slim(record: Record) -> Record:
    review = record.review and Review(
        tuple(_slim_finding(finding, record.trial.rule) for finding in record.review.findings),
        attempts=record.review.crashes + 1,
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
        versions={name: v for name, v in record.versions.items() if name == "pytest-eyeful"},
    )


def _slim_finding(finding: Finding, rule: str) -> Finding:
    """A judge reads no patch, and patches quote the subject's code, which may not be the user's."""
    check = finding.verification and replace(finding.verification, objection="", output="")
    finding = replace(finding, verification=check)
    return replace(finding, fix=None, repro=None) if rule == "judge" else finding


def _slim_score(score: Score) -> Score:
    return replace(score, grades=tuple(map(_slim_grade, score.grades)))


def _slim_grade(grade: Grade) -> Grade:
    """A gate on severity may leave out the credited finding, and so needs the other matches."""
    runner_up = not grade.valid and any(verdict.match for verdict in grade.verdicts)
    verdicts = tuple(map(_slim_verdict, grade.verdicts)) if runner_up else ()
    return replace(grade, reason="", verdicts=verdicts, remark=None)


def _slim_verdict(verdict: Verdict) -> Verdict:
    return Verdict(True, strength=round(verdict.strength, 6)) if verdict.match else Verdict(False)
