"""Examines one candidate, once: the outcome is cached, so that mining resumes."""

from dataclasses import dataclass

from msgspec import Struct

from pytest_eyeful.context import Context
from pytest_eyeful.errors import Unreadable
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import scratch_builder
from pytest_eyeful.store.files import digest
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining import introduced, reverted_fix
from pytest_eyeful.subjects.mining.candidates import Candidate
from pytest_eyeful.subjects.mining.changes import CommitGraph
from pytest_eyeful.subjects.mining.descriptions import Evidence
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.subjects.mining.harness import Dropped, Harness
from pytest_eyeful.testruns.run import surroundings

_RULES = 3
"""Raise it when a candidate's outcome may change. Cached test runs still serve."""


class Examination(Struct, frozen=True):
    subject: Commits | None = None
    evidence: Evidence | None = None
    dropped: str = ""
    detail: str = ""
    is_final: bool = True


@dataclass(frozen=True)
class Miner:
    context: Context
    """Its root is the repository, which is only read."""
    history: CommitGraph
    harness: Harness
    introduced: bool
    mix: int
    features: bool

    def examine(self, candidate: Candidate) -> Examination:
        context, suite = self.context, self.harness.suite(())
        options = (str(context.root), self.introduced, self.mix, self.features, _RULES)
        key = digest(candidate, options, suite, surroundings(context, suite))
        if known := context.cache.get("mined", key, Examination):
            return known
        try:
            outcome = self._examine(candidate)
        except Dropped as why:
            outcome = Examination(dropped=why.reason, detail=why.detail, is_final=why.is_final)
            if not why.is_final:
                return outcome
        except (git.GitError, Unreadable) as error:
            return Examination(dropped="git cannot make or apply its patch", detail=str(error))
        context.cache.put("mined", key, outcome)
        return outcome

    def _examine(self, candidate: Candidate) -> Examination:
        with scratch_builder() as builder:
            fix = Fix(self.context, self.harness, candidate, builder)
            if fix.is_feature and not self.features:
                raise Dropped("its tests need new names or features, which --features would keep")
            if self.introduced:
                subject = introduced.subject_of(fix, self.history, self.features)
            else:
                subject = reverted_fix.subject_of(fix, self.mix)
        hidden = subject.hidden or subject.defect_tests[0]
        tests = hidden.fail_to_pass if hidden else fix.failures
        failures = {test: fix.failures[test] for test in tests}
        return Examination(subject, Evidence(candidate.fix.message, fix.patch, failures))
