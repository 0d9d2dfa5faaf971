"""The judge that asks a model."""

from collections.abc import Iterable
from dataclasses import dataclass

from pytest_eyeful.endpoint import Endpoint, ModelOption, named_model
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.model import Defect, Finding, Identity, Verdict
from pytest_eyeful.scoring.judges.position import is_inside, too_far
from pytest_eyeful.similarity import measures as similarities
from pytest_eyeful.store.files import digest

FLOORS = {"lexical": 0.10, "minilm": 0.24}


@dataclass(frozen=True, kw_only=True)
class Model:
    """The position gate, then a similarity floor that only filters, then the model decides."""

    similarity: str = "lexical"
    floor: float | None = None
    model: ModelOption = None
    batch: bool = False

    def __post_init__(self) -> None:
        named_model(self.model)
        if similarities.checked(self.similarity) not in FLOORS and self.floor is None:
            raise EyefulError(
                f"{self.similarity} has no default floor. Find one with `pytest-eyeful calibrate "
                f"--judge lexical --similarity {self.similarity}`, and pass it as floor=."
            )
        if not -1 <= self._floor < 1:
            raise EyefulError(f"floor={self.floor} would let nothing through. Use 0 to 1.")

    @property
    def identity(self) -> Identity:
        from pytest_eyeful.scoring.judges.questions import ON_A_BATCH, ON_ONE

        endpoint, measure = self._endpoint(), similarities.named(self.similarity)
        prompts = [ON_ONE, ON_A_BATCH] if self.batch else [ON_ONE]
        version = digest(2, prompts, endpoint.version, measure.version, self._floor)
        # It is named as a reviewer's model is, so that the report sees when they are one.
        model = endpoint.billed_as(endpoint.model, current_log().meter.prices)
        return Identity("model", version, model)

    def compare(self, finding: Finding, defect: Defect) -> Verdict:
        from pytest_eyeful.scoring.judges.questions import Batches, Texts, ask_alone

        if refusal := self._filtered(finding, defect):
            return refusal
        endpoint, texts = self._endpoint(), Texts.of(finding, defect)
        rejection = Batches(endpoint).rejection(texts) if self.batch else None
        match, reason = ask_alone(endpoint, texts) if rejection is None else (False, rejection)
        return Verdict(match, reason, self._alike(finding, defect))

    def ask_ahead(self, pairs: Iterable[tuple[Finding, Defect]]) -> None:
        """Fill the cache in batches. Verdicts come from `compare`, which may be overridden."""
        if self.batch:
            from pytest_eyeful.scoring.judges.questions import Batches, Texts

            worth_asking = (Texts.of(*pair) for pair in pairs if not self._filtered(*pair))
            Batches(self._endpoint()).ask(worth_asking)

    @property
    def own_endpoint(self) -> Endpoint | None:
        return named_model(self.model)

    def _filtered(self, finding: Finding, defect: Defect) -> Verdict | None:
        """Refuse a pair that is not worth a call."""
        if is_inside(finding, defect):
            return None
        if refusal := too_far(finding, defect):
            return refusal
        if (alike := self._alike(finding, defect)) < self._floor:
            return Verdict(False, f"It is {alike:.2f} alike, under the floor of {self._floor:.2f}.")
        return None

    def _alike(self, finding: Finding, defect: Defect) -> float:
        return similarities.named(self.similarity).to_each(finding.message, [defect.description])[0]

    @property
    def _floor(self) -> float:
        return FLOORS[self.similarity] if self.floor is None else float(self.floor)

    def _endpoint(self) -> endpoints.ResolvedEndpoint:
        endpoint = current_log().endpoints.for_judge(self.own_endpoint)
        return endpoints.required(endpoint, "The model judge")
