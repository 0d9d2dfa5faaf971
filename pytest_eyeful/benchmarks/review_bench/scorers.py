"""ReviewBench's grounded and augmented rules, with our judges or with its own."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Finding, Grade, Identity, Review, Score, Subject, Trial
from pytest_eyeful.scoring.augmented import Classifier
from pytest_eyeful.scoring.protocol import Judge, ask
from pytest_eyeful.store.files import write_whole
from pytest_eyeful.store.tables import read_as

_UNCLAIMED = "It claims no golden finding, and grounded precision leaves it out."


@dataclass(frozen=True)
class ByGolden:
    """In order, each finding claims its first unclaimed match, and takes over that one's label."""

    subject: Subject
    context: Context
    augmented: bool

    @property
    def identity(self) -> Identity:
        if not self.augmented:
            return Identity("grounded", "1")
        return Classifier(self.subject, self.context).identity

    def score(self, review: Review, judge: Judge) -> Score:
        defects, grades, novel = self.subject.defects, [], 0
        claimed: set[int | None] = set()
        for finding in review.findings:
            row = ask(judge, finding, defects)
            matched = [index for index, verdict in enumerate(row) if verdict.match]
            covered = tuple(index for index in matched if defects[index].counted)
            claim = next((index for index in matched if index not in claimed), None)
            claimed.add(claim)
            if claim is not None:
                accepted = defects[claim].counted
                reason = row[claim].reason if accepted else "It matches a rejected finding."
                grades.append(Grade(accepted, covered, reason, verdicts=row))
            elif self.augmented:
                said = Classifier(self.subject, self.context).classify(finding)
                grades.append(Grade(said.valid, covered, said.reason, 1, row))
                novel += said.valid
            else:
                grades.append(Grade(False, covered, _UNCLAIMED, 0, row))
        return Score(tuple(grades), novel)


class _JudgedFinding(Struct):
    file: str
    start_line: int
    message: str
    status: str
    covered_golden_indices: list[int] = []


class _Details(Struct):
    pr_key: str
    candidate_findings: list[_JudgedFinding]


@dataclass(frozen=True)
class ByImportedScores:
    """Reads what the official judge said of these findings, or else exports them for it."""

    subject: Subject
    augmented: bool
    trial: Trial
    folder: Path
    pr: Mapping[str, object]
    identity = Identity("review-bench", "1")
    uses_judge = False

    def score(self, review: Review, judge: object = None) -> Score:
        # The judge joins all files for one pull request, so each run has a folder.
        home = self.folder / re.sub(r"[^\w-]", "_", f"{self.trial.reviewer}-r{self.trial.run}")
        details = home / "results.details.json"
        pulls = read_as(details, list[_Details]) if details.exists() else []
        own = (x for pr in pulls if pr.pr_key == self.subject.id for x in pr.candidate_findings)
        unused = grouped(own, lambda judged: (judged.file, judged.start_line, judged.message))
        try:
            statuses = [unused[_key(finding)].pop(0) for finding in review.findings]
        except LookupError:
            raise self._export(review, home) from None
        # A finding that is gone may have claimed what another would claim now.
        gone = (each for own in unused.values() for each in own)
        freed = {index for each in gone for index in each.covered_golden_indices}
        if any(freed.intersection(each.covered_golden_indices) for each in statuses):
            raise self._export(review, home)
        novel = sum(each.status == "novel_tp" for each in statuses) * self.augmented
        return Score(tuple(map(self._grade, statuses)), novel)

    def _grade(self, judged: _JudgedFinding) -> Grade:
        defects = dict(enumerate(self.subject.defects))
        known = re.fullmatch("(matched|novel)_[tf]p", judged.status)
        if not known or not set(judged.covered_golden_indices) <= set(defects):
            raise EyefulError("The official judge used other golden files. Use one revision.")
        covered = tuple(i for i in judged.covered_golden_indices if defects[i].counted)
        if known[1] == "novel" and not self.augmented:
            return Grade(False, covered, _UNCLAIMED, 0)
        return Grade(judged.status.endswith("tp"), covered, f"Judged {judged.status}.")

    def _export(self, review: Review, home: Path) -> EyefulError:
        name = self.trial.reviewer
        findings = [
            dict(zip(("file", "start_line", "message"), _key(each), strict=True))
            | {"end_line": each.end_line or each.line or 1, "producer": name}
            for each in review.findings
        ]
        document = json.dumps({"pr": self.pr, "agent": name, "findings": findings}, indent=1)
        write_whole(home / "candidate" / f"{self.subject.id}.json", document.encode())
        return EyefulError(
            "Exported for the official judge. In its checkout, run `npm run judge -- --candidate "
            f"{home}/candidate --output {home}/results.json --provider P --model M`. "
            "Then run pytest again."
        )


def _key(finding: Finding) -> tuple[str, int, str]:
    """Fill in a file and a line, which the official judge's input must have."""
    return finding.path or "-", finding.line or 1, finding.message
