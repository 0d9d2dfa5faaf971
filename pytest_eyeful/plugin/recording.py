"""Watches one item's reviewer, verifier and scorer, whoever supplied them, and makes its record."""

import contextlib
import functools
import platform
import re
from collections.abc import Callable, Iterator
from importlib import metadata
from typing import Any

import pytest
from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.endpoint import Endpoint, named_model
from pytest_eyeful.errors import EyefulError, ReviewLost, explain
from pytest_eyeful.model import (
    SPLITTER_ROLES,
    Change,
    Condition,
    Identity,
    Record,
    Review,
    Score,
    Spend,
    Subject,
)
from pytest_eyeful.plugin.identity import identify
from pytest_eyeful.plugin.items import Case
from pytest_eyeful.plugin.scoring import Scoring, answers_id
from pytest_eyeful.review import places, runner
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.scoring.judges.model import Model
from pytest_eyeful.scoring.labelled import Key
from pytest_eyeful.store.files import FORMAT
from pytest_eyeful.text import clip, count, escape_controls, tail, well_formed

RECORDER = pytest.StashKey["Recorder"]()
_LARGEST_DIFF = 100_000
_KEPT = (
    "This failure is from an earlier run, and was kept so that a retry cannot change the gate's "
    "decision. To try again, select it with -k and pass --eyeful-fresh."
)


class Recorder:
    def __init__(self, case: Case) -> None:
        self.cached: Spend | None = None
        """Under --eyeful-plan, what the review cost, if it need not be made."""
        self.scoring: Scoring | None = None
        """What the test scored its review with."""
        self._case = case
        self._key = Key(())
        self._context: Context | None = None
        self._judge_model: Endpoint | None = None
        self._record = Record(FORMAT, case.trial, "error", caveats=case.entry.caveats)
        self._note(for_tuning=case.dataset.for_tuning, groups=dict(case.entry.groups))

    def start(self, context: Context, subject: Subject, key: Key) -> None:
        self._context, self._key = context, key
        self._note(
            answers_id=answers_id(self._case, subject, key),
            change_id=subject.change.id,
            title=subject.change.title,
            diff=clip(subject.change.diff, _LARGEST_DIFF),
            defects=key.defects,
            versions=_versions(),
        )

    def review(
        self, change: Change, reader: Reader, *, plan_only: bool, keeps_failure: bool
    ) -> Review:
        assert self._context
        reviewer, trial = self._case.reviewer, self._case.trial
        if not isinstance(change, Change):
            raise EyefulError("A reviewer sees only the change: call review(subject.change).")
        request = Request(
            change, trial, self._context, reader, keeps_failure, self._judge_model, plan_only
        )
        if plan_only:
            self.cached = runner.cached_spend(reviewer, request)
            pytest.skip("only planned")
        self._credit("reviewer", reviewer.identity(self._context))
        review, origin = runner.obtain(reviewer, request, self._note_spend)
        self._note_spend(review)
        if review.splitter:
            self._credit(SPLITTER_ROLES[review.splitter.name], review.splitter)
        self._note(absent_fields=places.absent_fields(review))
        build = functools.partial(self._case.entry.build, self._context)
        review = places.resolve(review, change, trial.project, self._record.defects, build)
        self._note(review=review, origin=origin)
        if review.audit and review.audit.forbidden:
            self._note(status="excluded", review=replace(review, findings=()))
            self._note(problem=_exclusion(reviewer.name, review.audit.forbidden))
        elif review.failure:
            kept = f"\n{_KEPT}" if keeps_failure and origin == "cache" else ""
            self._note(status="failed", problem=_failure(reviewer.name, review) + kept)
        else:
            return review
        raise ReviewLost(escape_controls(self._record.problem or ""))

    @contextlib.contextmanager
    def watching(self, arguments: dict[str, object]) -> Iterator[None]:
        """Wrap the test's scorer and verifier, so that what they return is recorded."""
        if isinstance(judge := arguments.get("judge"), Model):
            self._judge_model = named_model(judge.model)
        for name, method, watch in (
            ("scorer", "score", self._score),
            ("verifier", "verify", self._verify),
        ):
            if name in arguments:
                arguments[name] = _Watched(arguments[name], method, watch)
        assert self._context
        with self._context.track_usage() as log:
            try:
                yield
            finally:
                self._note(judging=log.spend.usage)
        if self._record.status == "error":
            raise EyefulError(
                "Nothing was measured: end the test with scorer.score(review, judge)."
            )

    @property
    def has_result(self) -> bool:
        return self._record.status != "error"

    @property
    def scored_review(self) -> Review | None:
        return self._record.review if self.scoring else None

    def record(self, error: BaseException | None) -> Record:
        record = self._record
        if error is None or record.status != "error":
            return record
        if isinstance(error, pytest.skip.Exception):
            return replace(record, status="missing", problem=well_formed(f"Skipped: {error}"))
        return replace(record, problem=well_formed(clip(explain(error), 4000)))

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
        scoring = Scoring(self._key, scorer, judge)
        self._note(by=self._record.by | scoring.by)
        scores = scoring.scores(review)
        self._note(status="scored", scores=scores)
        self.scoring = scoring
        return scores["none"]

    def _note_spend(self, review: Review) -> None:
        """A program may call another model than the one named. The record names its main one."""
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


def _exclusion(name: str, paths: tuple[str, ...]) -> str:
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    return (
        f"{name} is excluded: it tried to read {', '.join(paths[:5])}{more}. List its own code "
        "and prompts in sources=, so that an edit reviews again. Grant anything else with "
        f"read={list(paths[:5])}. Answers cannot be granted."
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
