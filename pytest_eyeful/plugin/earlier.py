"""The part of an item that scores the stored reviews of its subject again."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import pytest

from pytest_eyeful.errors import explain
from pytest_eyeful.model import Review, Trial
from pytest_eyeful.plugin.items import RESCORED, Case
from pytest_eyeful.plugin.recording import RECORDER
from pytest_eyeful.plugin.rescoring import Rescorer
from pytest_eyeful.plugin.scoring import Scoring, Standard
from pytest_eyeful.plugin.stored import Earlier
from pytest_eyeful.plugin.worker import Worker
from pytest_eyeful.text import one_line, well_formed

_EARLIER = pytest.StashKey[Earlier]()
_NO_FIXTURES = "The test does not take its scorer and its judge as fixtures."
_NO_MODEL = "A model judged them, and none is named here."


@dataclass(frozen=True)
class EarlierReviews:
    worker: Worker
    outdated: Callable[[Trial, Standard], Earlier]

    @contextlib.contextmanager
    def after_the_review(self, item: pytest.Function, case: Case) -> Iterator[None]:
        """Also where today's review was lost, since the baseline's still count against it."""
        fixtures = dict(item.funcargs)
        try:
            yield
        finally:
            recorder = item.stash.get(RECORDER, None)
            if case.trial in self.worker.leading and recorder and recorder.has_result:
                scoring = recorder.scoring or self._scoring(case, fixtures)
                item.stash[_EARLIER] = self._rescored(
                    case, fixtures, scoring, recorder.scored_review
                )

    def in_place_of_the_review(self, item: pytest.Function, case: Case) -> None:
        scoring = self._scoring(case, item.funcargs)
        item.stash[_EARLIER] = self._rescored(case, item.funcargs, scoring, None)

    def attach(self, item: pytest.Item, report: pytest.TestReport) -> None:
        if earlier := item.stash.get(_EARLIER, None):
            del item.stash[_EARLIER]
            setattr(report, RESCORED, msgspec.json.encode(earlier).decode())

    def leave_as_stored(
        self, item: pytest.Item, case: Case, report: pytest.TestReport, error: BaseException
    ) -> None:
        """The machine that merges shards need not be able to build their subjects."""
        reason = well_formed(one_line(explain(error), 300))
        item.stash[_EARLIER] = Earlier(case.trial, left_because=reason)
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, reason)

    def _scoring(self, case: Case, fixtures: dict[str, Any]) -> Scoring | None:
        if not {"scorer", "subject", "_eyeful_context"} <= fixtures.keys():
            return None
        key = self.worker.key(case, fixtures["subject"])
        scoring = Scoring(key, fixtures["scorer"], fixtures.get("judge"))
        return None if scoring.needs_judge and scoring.judge is None else scoring

    def _rescored(
        self, case: Case, fixtures: dict[str, Any], scoring: Scoring | None, todays: Review | None
    ) -> Earlier:
        if not scoring:
            return Earlier(case.trial, left_because=_NO_FIXTURES)
        rescorer = Rescorer(case, fixtures["_eyeful_context"], fixtures["subject"], scoring, todays)
        found = self.outdated(case.trial, rescorer.standard)
        judges = (record.by["judge"] for record in found.own if "judge" in record.by)
        if scoring.judge is self.worker.fallback_judge and any(who.model for who in judges):
            return Earlier(case.trial, left_because=_NO_MODEL)
        own, baseline = (list(map(rescorer.rescored, side)) for side in (found.own, found.baseline))
        return Earlier(case.trial, own, baseline)
