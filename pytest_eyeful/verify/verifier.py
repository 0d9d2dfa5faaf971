"""Filters findings without the answers: by reading the code, and by running reproductions."""

from msgspec.structs import replace

from pytest_eyeful.code_reader import CodeReader
from pytest_eyeful.context import Context
from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Change, Condition, Finding, Identity, Review, Spend, Verification
from pytest_eyeful.verify import questions
from pytest_eyeful.verify.checks import ReproChecker

_NO_MODEL = (
    "The verifier had no model: only the reproductions that findings brought were run, and all "
    "other findings were kept."
)


class Verifier:
    def __init__(self, change: Change, context: Context) -> None:
        endpoint = context.endpoints.reviewers
        self._code_reader = CodeReader(endpoint, change) if endpoint else None
        self._change, self._context = change, context

    @property
    def identity(self) -> Identity:
        if not self._code_reader:
            return Identity("verifier", "1", caveat=_NO_MODEL)
        endpoint = self._code_reader.endpoint
        version = self._code_reader.version_at_any_address(questions.DISPUTE, questions.REPRODUCE)
        # A baseline cannot be verified again. One that holds no settings stays comparable.
        return Identity("verifier", version, endpoint.model, settings=endpoint.version)

    def verify(self, review: Review) -> Review:
        """Add to each finding what was learned. A reviewer's own verdicts stand."""
        if review.verified:
            return review
        checker = ReproChecker(self._change, self._context)
        findings, reading, executing = [], Spend(), Spend()
        for finding in review.findings:
            if (finding.severity or "").lower() == "note":  # it claims no fault
                findings.append(finding)
                continue
            with self._context.track_usage() as read:
                finding = replace(finding, verification=self._read(finding))
            with self._context.track_usage() as written:
                finding = self._execute(finding, checker) if checker.can_run else finding
            findings.append(finding)
            reading += read.spend
            # Execution alone would read only what it could not reproduce.
            reproduced = finding.verification and finding.verification.reproduced
            executing += written.spend + (Spend() if reproduced else read.spend)
        spends: dict[Condition, Spend] = {"read-only": reading} if self._code_reader else {}
        if checker.can_run:
            spends["execution"] = executing + Spend(checker.seconds)
        return replace(review, findings=tuple(findings), verified=spends)

    def _read(self, finding: Finding) -> Verification:
        if not self._code_reader:
            return Verification()
        try:
            return questions.dispute(self._code_reader, finding)
        except Unreadable:
            return Verification(unanswered=True)

    def _execute(self, finding: Finding, checker: ReproChecker) -> Finding:
        if not (code_reader := self._code_reader):
            return checker.run(finding)
        try:
            # Reproduced or not: else only reproduced findings could be valid, and none be lost.
            finding = replace(finding, fix=finding.fix or code_reader.fix(finding))
            if finding.repro:
                return checker.run(finding)
            first = checker.run(replace(finding, repro=questions.reproduce(code_reader, finding)))
            check = first.verification
            miswritten = check and check.stopped_at in ("runs", "fails_as_claimed")
            if not miswritten or checker.passes_on_head(first):
                return first
            again = questions.reproduce(code_reader, first)
            return checker.run(replace(finding, repro=again)) if again else first
        except Unreadable:
            unanswered = replace(finding.verification or Verification(), unanswered=True)
            return checker.run(replace(finding, verification=unanswered))
