"""The rule for incomplete keys: a model classifies the findings that match no known defect."""

from dataclasses import dataclass

from msgspec.structs import replace

from pytest_eyeful.code_reader import Answer, CodeReader
from pytest_eyeful.context import Context
from pytest_eyeful.llm.answers import Sentence
from pytest_eyeful.llm.endpoint import required
from pytest_eyeful.model import Defect, Finding, Grade, Identity, Review, Score, Subject
from pytest_eyeful.scoring.by_judge import REPEAT, ByJudge
from pytest_eyeful.scoring.matching import canonical_order, repeats
from pytest_eyeful.scoring.protocol import Judge, ask
from pytest_eyeful.store.files import digest

_CLASSIFY = """
A code reviewer reported the finding below on a change. Check it against the code. It is valid when
what it says is true of this code, concerns this change, and is worth a maintainer's time. It is
not when it misreads the code, guesses at what might happen, or is a matter of taste.
"""
_CAVEAT = "Findings that match no known defect were classified by {}, which read the code."


class _Classification(Answer):
    reason: Sentence
    valid: bool


@dataclass(frozen=True)
class Classifier:
    """Asks the judge's model whether a finding is true of the code."""

    subject: Subject
    context: Context

    @property
    def identity(self) -> Identity:
        return Identity("augmented", self._reader.version(_CLASSIFY), self._reader.endpoint.model)

    def classify(self, finding: Finding) -> Grade:
        given = {"diff": self._reader.diff_for(finding)}
        said = self._reader.ask(_CLASSIFY, finding, _Classification, given)
        return Grade(said.valid, reason=f"Classified: {said.reason}")

    @property
    def _reader(self) -> CodeReader:
        endpoint = required(self.context.endpoints.judge, "The augmented rule's classifier")
        return CodeReader(endpoint, self.subject.change)


@dataclass(frozen=True)
class Augmented:
    """Only precision gains. Recall stays that of the key, so its base is the same for everyone."""

    classifier: Classifier

    @property
    def identity(self) -> Identity:
        identity = self.classifier.identity
        version = digest(identity.version, ByJudge.identity.version)
        return replace(identity, version=version, caveat=_CAVEAT.format(identity.model))

    def score(self, review: Review, judge: Judge) -> Score:
        grades = list(ByJudge(self.classifier.subject).score(review, judge).grades)
        accepted: list[Defect] = []
        repeated = repeats(review.findings)
        for index in canonical_order(review.findings):
            finding, grade = review.findings[index], grades[index]
            is_known = grade.refuted or any(verdict.match for verdict in grade.verdicts)
            if is_known or index in repeated:
                continue
            if any(verdict.match for verdict in ask(judge, finding, accepted)):
                grades[index] = replace(grade, reason=REPEAT)
                continue
            grades[index] = replace(self.classifier.classify(finding), verdicts=grade.verdicts)
            if grades[index].valid:
                accepted.append(
                    Defect(finding.message, finding.path, finding.line, finding.end_line)
                )
        return Score(tuple(grades))
