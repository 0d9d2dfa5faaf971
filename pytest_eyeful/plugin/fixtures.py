"""The fixtures. Each imports what it needs when it is first used."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.plugin.items import Case, is_gate
from pytest_eyeful.plugin.run import RUN

if TYPE_CHECKING:
    from pytest_eyeful.context import Context
    from pytest_eyeful.model import Change, Review, Subject
    from pytest_eyeful.plugin.gates import Gates
    from pytest_eyeful.sandbox.protocol import Sandbox
    from pytest_eyeful.stats import Results
    from pytest_eyeful.stats.decision import Decision


class ItemReviewer:
    """The item's reviewer, set up for its run."""

    def __init__(self, name: str, run: int, review: "Callable[[Change], Review]") -> None:
        self.name, self.run, self.review = name, run, review


@pytest.fixture
def _eyeful_case(request: pytest.FixtureRequest) -> Case:
    if not hasattr(request, "param"):
        raise EyefulError("This fixture belongs to tests marked @pytest.mark.eyeful(...).")
    case: Case = request.param
    return case


@pytest.fixture
def _eyeful_context(
    pytestconfig: pytest.Config, _eyeful_case: Case, sandbox: "Sandbox"
) -> "Context":
    return pytestconfig.stash[RUN].worker.context(_eyeful_case, sandbox)


@pytest.fixture(scope="session")
def sandbox(pytestconfig: pytest.Config) -> "Sandbox":
    """Where reviewers and subjects' tests run. It has passed the canary check."""
    run = pytestconfig.stash[RUN]
    return run.worker.sandbox(run.settings.sandbox)


@pytest.fixture
def subject(
    request: pytest.FixtureRequest, _eyeful_case: Case, _eyeful_context: "Context"
) -> "Subject":
    """The item's change, with its known defects."""
    needs_checkout = _eyeful_case.reviewer.needs_checkout or "verifier" in request.fixturenames
    only_scores = request.config.stash[RUN].settings.records
    if _eyeful_case.entry.without_checkout and (only_scores or not needs_checkout):
        return _eyeful_case.entry.without_checkout(_eyeful_context)
    return request.config.stash[RUN].worker.subject(_eyeful_case.entry, _eyeful_context)


@pytest.fixture
def reviewer(
    request: pytest.FixtureRequest,
    _eyeful_case: Case,
    _eyeful_context: "Context",
    subject: "Subject",
) -> ItemReviewer:
    """`reviewer.review(subject.change)` gives the review, from the cache where it can."""
    from pytest_eyeful.plugin.recording import RECORDER, Recorder
    from pytest_eyeful.review.formats.reader import Reader

    recorder = request.node.stash[RECORDER] = Recorder(_eyeful_case)
    worker = request.config.stash[RUN].worker
    recorder.start(_eyeful_context, subject, worker.key(_eyeful_case, subject))
    reader = Reader(lambda output: request.node.ihook.pytest_eyeful_parse(output=output))
    review = functools.partial(
        recorder.review,
        reader=reader,
        plan_only=worker.settings.plan_only,
        keeps_failure=_eyeful_case.trial.series in worker.gated,
    )
    return ItemReviewer(_eyeful_case.trial.reviewer, _eyeful_case.trial.run, review)


@pytest.fixture
def verifier(_eyeful_context: "Context", subject: "Subject") -> object:
    """`verifier.verify(review)` adds the read-only and execution views. It sees no answers."""
    from pytest_eyeful.verify.verifier import Verifier

    return Verifier(subject.change, _eyeful_context)


@pytest.fixture(scope="session")
def judge(pytestconfig: pytest.Config) -> object:
    """`judges.Model()` once a model is named, and `judges.Lexical()` otherwise."""
    from pytest_eyeful import judges
    from pytest_eyeful.llm.endpoint import Endpoints

    if Endpoints().judge:
        return judges.Model()
    worker = pytestconfig.stash[RUN].worker
    worker.fallback_judge = judges.Lexical()
    return worker.fallback_judge


@pytest.fixture
def scorer(_eyeful_case: Case, _eyeful_context: "Context", subject: "Subject") -> object:
    """The dataset's rule. `scorer.score(review, judge)` records the result."""
    return _eyeful_case.entry.scorer(subject, _eyeful_case.trial, _eyeful_context)


@pytest.fixture
def results(request: pytest.FixtureRequest) -> "Results":
    """This run's results, for a test marked `eyeful_gate`."""
    return _gates(request).results(request.node)


@pytest.fixture
def baseline(request: pytest.FixtureRequest) -> "Results":
    """The results that --eyeful-baseline names. Without one, the gate skips, or fails in CI."""
    return _gates(request).baseline(item=request.node)


@pytest.fixture
def decision(request: pytest.FixtureRequest) -> "Decision | None":
    """Whether the reviewer that `eyeful_gate` names is worse than in --eyeful-baseline."""
    return _gates(request).decide(request.node)


def _gates(request: pytest.FixtureRequest) -> "Gates":
    controller = request.config.stash[RUN].controller
    if not controller or not is_gate(request.node):
        raise EyefulError(
            f"`{request.fixturename}` belongs to tests marked @pytest.mark.eyeful_gate, "
            "which run after all the reviews."
        )
    return controller.gates
