"""Watches one item's reviewer, verifier and scorer, whoever supplied them, and makes its record."""

import contextlib
import functools
import os
import platform
import re
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.endpoint import Endpoint
from pytest_eyeful.engine.identity import identify
from pytest_eyeful.engine.messages import Receipt, Ticket
from pytest_eyeful.engine.rescore import rescore_outdated
from pytest_eyeful.engine.scoring import Assignment, Scoring
from pytest_eyeful.engine.worker import Case, Worker
from pytest_eyeful.errors import EyefulError, ReviewLost, explain
from pytest_eyeful.model import Change, Condition, Identity, Record, Review, Score, Spend, Subject
from pytest_eyeful.review import places, runner
from pytest_eyeful.review.failures import consequence_of
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.prose.reader import reading_model
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.scoring.judges.model import JudgeModel, Model
from pytest_eyeful.store.files import FORMAT
from pytest_eyeful.text import clip, count, escape_controls, one_line, tail, well_formed

_LARGEST_DIFF = 100_000
_KEPT = (
    "This failure is from an earlier run, and was kept so that a retry cannot change the gate's "
    "decision. To try again, select it with -k and pass --eyeful-fresh."
)


class Recorder:
    """It makes one trial's record, and scores again the stored reviews that it is given."""

    def __init__(self, worker: Worker, case: Case, ticket: Ticket, is_gated: bool = False) -> None:
        self._worker, self._case, self._is_gated = worker, case, is_gated
        self._stored, self._draw = ticket.stored, ticket.draw
        self._receipt = Receipt(case.trial)
        self._assignment: Assignment | None = None
        self._scoring: Scoring | None = None
        """What the test scored its review with."""
        self._judge_model: Endpoint | None = None
        self._record = Record(FORMAT, case.trial, "error", caveats=case.entry.caveats)
        self._note(for_tuning=case.dataset.for_tuning, groups=dict(case.entry.groups))

    def start(self, context: Context, subject: Subject) -> None:
        key = self._worker.key(self._case, subject)
        self._assignment = Assignment(self._case, context, subject, key)
        self._note(
            answers_id=self._assignment.answers_id,
            change_id=subject.change.id,
            title=subject.change.title,
            diff=clip(subject.change.diff, _LARGEST_DIFF),
            defects=key.defects,
            versions=_versions(),
        )

    def look_in_cache(self, change: Change, reader: Reader) -> None:
        self._receipt.model = self._case.reviewer.identity(self._started.context).model
        self._receipt.cached = runner.cached_spend(self._case.reviewer, self._ask(change, reader))

    def plan_unbuilt(self, context: Context, judge: object) -> None:
        """Plan without the subject, and so without knowing whether its review is cached."""
        self._receipt.is_unbuilt = True
        self._receipt.model = self._case.reviewer.identity(context).model
        if judge is not None and self._case.dataset.rule != "tests":
            with context.track_usage():
                self._receipt.judge = identify(judge)

    def review(self, change: Change, reader: Reader) -> Review:
        reviewer, request = self._case.reviewer, self._ask(change, reader)
        self._credit("reviewer", reviewer.identity(request.context))
        self._note(deterministic=reviewer.deterministic)
        if self._worker.prose_writer:
            reading_model(request, self._worker.prose_writer)
        review, origin = runner.obtain(reviewer, request, self._note_spend)
        self._note_spend(review)
        if review.splitter:
            self._credit("prose reader", review.splitter)
        self._note(absent_fields=places.absent_fields(review))
        self._note(review=(review := self._started.placed(review, change)), origin=origin)
        if (status := consequence_of(review).status) == "scored":
            return review
        if status == "excluded":
            problem = _exclusion(reviewer.name, review, request.context.root)
            review = replace(review, findings=())
        else:
            kept = f"\n{_KEPT}" if self._is_gated and origin == "cache" else ""
            problem = _failure(reviewer.name, review) + kept
        self._note(status=status, review=review, problem=problem)
        raise ReviewLost(escape_controls(problem))

    @contextlib.contextmanager
    def watching(self, fixtures: dict[str, object]) -> Iterator[None]:
        """Wrap the test's scorer and verifier, so that what they return is recorded."""
        given = dict(fixtures)
        self._judge_model = getattr(given.get("judge"), "own_endpoint", None)
        for name, method, watch in (
            ("scorer", "score", self._score),
            ("verifier", "verify", self._verify),
        ):
            if name in fixtures:
                fixtures[name] = _Watched(fixtures[name], method, watch)
        with self._started.judging() as log:
            # A judge that cannot work stops the run here, before a review is paid for.
            by = Scoring(self._started, given["scorer"], given.get("judge")).by
            self._receipt.judge = by.get("judge")
            self._worker.require_chosen(given.get("judge"), by.get("judge"), self._stored.baseline)
            try:
                yield
            finally:
                self._note(judging=log.spend.usage)
                if self._record.status != "error":  # The baseline counts against a lost one too.
                    self.rescore_stored(given)
        if self._record.status == "error":
            raise EyefulError(
                "Nothing was measured: end the test with scorer.score(review, judge)."
            )

    def rescore_stored(self, fixtures: Mapping[str, object]) -> None:
        stored, judge = self._stored, fixtures.get("judge")
        scoring = self._scoring or Scoring(self._started, fixtures["scorer"], judge)
        if isinstance(judge, Model) and scoring.needs_judge:
            self._receipt.judge_model = JudgeModel(judge.own_endpoint, self._worker.models)
        judges = (record.by["judge"] for record in stored.given if "judge" in record.by)
        if not self._scoring and scoring.needs_judge and judge is None:
            self._receipt.left_because = "The test does not take its judge as a fixture."
        elif scoring.judge is self._worker.fallback_judge and any(who.model for who in judges):
            self._receipt.left_because = "A model judged them, and none is named here."
        elif stored.given or stored.baseline:
            todays = self._record.review if self._scoring else None
            with self._started.judging():
                self._receipt.rescored = rescore_outdated(stored, scoring, todays)

    def receipt(self, error: BaseException | None, *, is_skipped: bool = False) -> Receipt:
        """Close the trial. `error` is what ended its item, if anything did."""
        mode, receipt = self._worker.settings.mode, self._receipt
        if mode == "rescore" and error:
            receipt.left_because = well_formed(one_line(explain(error), 300))
        elif error and self._record.status == "error":
            problem = f"Skipped: {error}" if is_skipped else clip(explain(error), 4000)
            self._note(status="missing" if is_skipped else "error", problem=well_formed(problem))
        receipt.record = self._record if mode == "review" else None
        return receipt

    @property
    def _started(self) -> Assignment:
        if not self._assignment:
            raise EyefulError("Nothing can be measured, since the `reviewer` fixture is replaced.")
        return self._assignment

    def _ask(self, change: Change, reader: Reader) -> Request:
        if not isinstance(change, Change):
            raise EyefulError("A reviewer sees only the change: call review(subject.change).")
        trial, context = self._case.trial, self._started.context
        return Request(
            change, trial, context, reader, self._is_gated, self._judge_model, draw=self._draw
        )

    def _verify(self, verifier: Any, review: Review) -> Review:
        self._credit("verifier", identify(verifier))
        verified = verifier.verify(review)
        if not isinstance(verified, Review):
            raise EyefulError(f"The verifier's verify() gave {verified!r}. Return a Review.")
        if verified.verified:
            return verified
        # A user's verifier need hand back only the findings.
        checks = [finding.verification for finding in verified.findings if finding.verification]
        shown: dict[Condition, bool] = {
            "read-only": any(check.disputed is not None for check in checks),
            "execution": any(check.executed for check in checks),
        }
        spends = {condition: Spend() for condition in shown if shown[condition]}
        return replace(review, findings=verified.findings, verified=spends)

    def _score(self, scorer: Any, review: Review, judge: Any = None) -> Score:
        if self._record.status != "error":
            raise EyefulError("An item is one review, scored once. Use runs= for more.")
        self._note(review=review)
        scoring = Scoring(self._started, scorer, judge)
        self._note(by=self._record.by | scoring.by)
        scores = scoring.scores(review)
        self._note(status="scored", scores=scores)
        self._scoring = scoring
        return scores["none"]

    def _note_spend(self, review: Review) -> None:
        """Note the review, and its main model. A program may call another than the one named."""
        self._note(review=review)
        if main := max(review.spend.usage, key=lambda each: each.output_tokens, default=None):
            self._credit("reviewer", replace(self._record.by["reviewer"], model=main.model))

    def _credit(self, role: str, who: Identity) -> None:
        self._note(by={**self._record.by, role: who})

    def _note(self, **fields: Any) -> None:
        self._record = replace(self._record, **fields)


class _Watched:
    def __init__(self, target: object, method: str, watch: Callable[..., object]) -> None:
        self._target = target
        setattr(self, method, functools.partial(watch, target))

    def __getattr__(self, name: str) -> object:
        return getattr(self._target, name)


@functools.cache
def _versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("pytest-eyeful", "pytest")}
    return {**packages, "python": platform.python_version()}


def _exclusion(name: str, review: Review, root: Path) -> str:
    paths = review.forbidden_reads
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    code = [os.path.relpath(path, root) for path in paths[:5] if path.endswith(".py")]
    return (
        f"{name} is excluded: it tried to read {', '.join(paths[:5])}{more}. List its own code "
        f"and prompts in sources={code or ''}, so that an edit reviews again. Grant anything "
        f"else with read={list(paths[:5])}. Answers cannot be granted."
    )


def _failure(name: str, review: Review) -> str:
    lines = [f"{name} {review.failure} ({count(review.attempts, 'attempt')})."]
    if review.audit and (denied := list(review.audit.denied[:5])):
        lines.append(f"The sandbox denied it some paths. If it needs them: read={denied}")
    if absent := re.search(r"No module named '(\w+)|Cannot find module '(\.[^']+)", review.stderr):
        module = absent[2] or f"{absent[1]}.py"
        lines.append(f"If {module} is its own code, list its path: sources=[{module!r}]")
    for title, text in (("stderr", review.stderr), ("output", tail(review.output, 500))):
        if text.strip():
            lines += [f"The end of its {title}:", tail(text)]
    return "\n".join(lines)
