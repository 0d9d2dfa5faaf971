"""Scores stored findings again by today's standard, so that like is compared with like."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Halt, explain
from pytest_eyeful.model import Finding, Identity, Record, Review, Score, Subject
from pytest_eyeful.plugin.items import Case
from pytest_eyeful.plugin.scoring import Scoring, Standard, answers_id, is_same
from pytest_eyeful.review import places
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.judges.position import too_far
from pytest_eyeful.store import baselines
from pytest_eyeful.text import one_line

_REPLACE = "Run that reviewer again, and save it with `pytest-eyeful baseline`."


@dataclass(frozen=True)
class Rescorer:
    case: Case
    context: Context
    subject: Subject
    scoring: Scoring
    todays: Review | None = None
    """This run's review of the subject. It shows which fields of a finding bear on a score."""

    @functools.cached_property
    def standard(self) -> Standard:
        return Standard(answers_id(self.case, self.subject, self.scoring.key), self.scoring.by)

    def rescored(self, record: Record) -> Record:
        """One that cannot be scored again becomes an error, which no gate accepts."""
        changes = self.standard.changes_since(record)
        try:
            with self.context.track_usage() as log:
                scored = self._scored(record)
        except Halt:
            raise
        except Exception as error:
            problem = f"{record.trial.subject} cannot be scored again. {explain(error)}"
            return replace(record, status="error", problem=problem, scores={})
        return replace(
            scored,
            answers_id=self.standard.answers_id,
            defects=self.scoring.key.defects,
            judging=log.spend.usage,
            rescored_for=changes,
        )

    def _scored(self, record: Record) -> Record:
        if record.change_id and self._change_id not in ("", record.change_id):
            raise EyefulError(
                f"It was another version of the subject: the change itself differs. {_REPLACE}"
            )
        if record.status != "scored" or not record.review:
            return record
        if self._is_unaffected(record):
            return replace(record, by=record.by | {"scorer": ByJudge.identity})
        build = functools.partial(self.case.entry.build, self.context)
        change, defects = self.subject.change, self.scoring.key.defects
        review = places.resolve(record.review, change, record.trial.project, defects, build)
        if lack := next(self._lacks(record, review), None):
            raise EyefulError(f"The baseline lacks {lack}. {_REPLACE}")
        scores = self.scoring.scores(review)
        if baselines.is_abridged(record) and _lost_its_range(record, scores["none"]):
            raise EyefulError(f"The baseline lacks the last lines of its findings. {_REPLACE}")
        by = {role: who for role, who in record.by.items() if role not in ("judge", "scorer")}
        for role, who in self.standard.by.items():
            # An unchanged one stays as the records beside this one have it.
            by[role] = record.by[role] if is_same(who, record.by.get(role)) else who
        return replace(record, review=review, scores=scores, by=by)

    def _is_unaffected(self, record: Record) -> bool:
        """The default rule's two versions differ only on optional defects.

        So a baseline of release 0.1.0, which may be too abridged to score again, stays usable.
        """
        scorers = record.by.get("scorer"), self.standard.by["scorer"]
        return (
            self.standard.changes_since(record) == ("scorer",)
            and scorers == (Identity("judge", "1"), Identity("judge", "2"))
            and all(defect.counted for defect in record.defects)
        )

    def _lacks(self, record: Record, review: Review) -> Iterator[str]:
        """What a baseline left out of these findings, and today's standard would read."""
        if not review.findings:
            return
        if baselines.is_abridged(record):
            if any(baselines.is_cut(f) and self._may_be_read(f) for f in review.findings):
                yield "the whole text of a finding, since release 0.1.0 kept 200 characters"
            if self.standard.by["scorer"].name in ("tests", "official-harness"):
                yield "the fixes of its findings, which release 0.1.0 left out"
        if whole := self.todays:
            kept = tuple(baselines.as_kept_by(record, finding) for finding in whole.findings)
            if kept != whole.findings and self._tally(whole) != self._tally(Review(kept)):
                yield "a part of its findings that bears on the score, such as a range or a fix"

    def _may_be_read(self, finding: Finding) -> bool:
        """Our judges read only the findings that are near a defect."""
        key, names = self.scoring.key, {who.name for who in self.standard.by.values()}
        return (
            not names <= {"judge", "lexical", "model"}
            or any(not too_far(finding, defect) for defect in key.defects)
            or any(one_line(label.message) == finding.message for label in key.labels)
        )

    def _tally(self, review: Review) -> tuple[int, int, frozenset[int]]:
        score = self.scoring.scores(Review(review.findings))["none"]
        return score.valid, score.reported, score.found

    @functools.cached_property
    def _change_id(self) -> str:
        """Empty where findings are replayed on a machine that cannot build the subject."""
        with contextlib.suppress(EyefulError):
            return self.subject.change.id or self.case.entry.build(self.context).change.id
        return ""


def _lost_its_range(record: Record, now: Score) -> bool:
    """Whether a finding has lost its credit by being far from a defect that it once reached."""
    return any(
        not after.valid and any(too_far(finding, record.defects[n]) for n in before.defects)
        for (finding, before), after in zip(record.graded("none"), now.grades, strict=True)
    )
