"""Filters findings without the answers: by reading the code, and by running reproductions."""

from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.llm.tab import open_tab
from pytest_eyeful.model import Change, Condition, Finding, Identity, Review, Spend, Verification
from pytest_eyeful.verify import questions
from pytest_eyeful.verify.gates import Gauntlet
from pytest_eyeful.workbench import Workbench
from pytest_eyeful.workbench.inquiry import Inquiry

_NO_MODEL = (
    "The verifier had no model: only the reproductions that findings brought were run, and all "
    "other findings were kept."
)


class Verifier:
    def __init__(self, change: Change, bench: Workbench) -> None:
        endpoint = endpoints.for_reviewers()
        self._inquiry = Inquiry(endpoint, change) if endpoint else None
        self._change, self._bench = change, bench

    @property
    def identity(self) -> Identity:
        if not self._inquiry:
            return Identity("verifier", "1", caveat=_NO_MODEL)
        version = self._inquiry.version(questions.DISPUTE, questions.REPRODUCE)
        return Identity("verifier", version, self._inquiry.endpoint.model)

    def verify(self, review: Review) -> Review:
        """The same findings, each with what was learned. A reviewer's own verdicts stand."""
        if review.verified:
            return review
        gauntlet = Gauntlet(self._change, self._bench)
        findings, reading, executing = [], Spend(), Spend()
        for finding in review.findings:
            if (finding.severity or "").lower() == "note":  # it claims no fault
                findings.append(finding)
                continue
            with open_tab(self._bench.meter) as read:
                finding = replace(finding, verification=self._read(finding))
            with open_tab(self._bench.meter) as written:
                finding = self._execute(finding, gauntlet) if gauntlet.can_run else finding
            findings.append(finding)
            reading += read.spend
            # Execution alone would read only what it could not reproduce.
            reproduced = finding.verification and finding.verification.reproduced
            executing += written.spend + (Spend() if reproduced else read.spend)
        spends: dict[Condition, Spend] = {"read-only": reading} if self._inquiry else {}
        if gauntlet.can_run:
            spends["execution"] = executing + Spend(gauntlet.seconds)
        return replace(review, findings=tuple(findings), verified=spends)

    def _read(self, finding: Finding) -> Verification:
        try:
            return questions.dispute(self._inquiry, finding) if self._inquiry else Verification()
        except Unreadable:
            return Verification(unanswered=True)

    def _execute(self, finding: Finding, gauntlet: Gauntlet) -> Finding:
        if not (inquiry := self._inquiry):
            return gauntlet.run(finding)
        try:
            # Reproduced or not: else only reproduced findings could be valid, and none be lost.
            finding = replace(finding, fix=finding.fix or inquiry.fix(finding))
            if finding.repro:
                return gauntlet.run(finding)
            first = gauntlet.run(replace(finding, repro=questions.reproduce(inquiry, finding)))
            check = first.verification
            miswritten = check and check.stopped_at in ("runs", "fails_as_claimed")
            if not miswritten or gauntlet.passes_on_head(first):
                return first
            again = questions.reproduce(inquiry, first)
            return gauntlet.run(replace(finding, repro=again)) if again else first
        except Unreadable:
            unanswered = replace(finding.verification or Verification(), unanswered=True)
            return gauntlet.run(replace(finding, verification=unanswered))
