"""Mines by tests: examines the candidates on all cores, and adds their subjects to a file."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.progress import Progress, tell
from pytest_eyeful.repo.checkouts import scratch_builder
from pytest_eyeful.store.files import append_to, write_whole
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining import introduced, reverted_fix
from pytest_eyeful.subjects.mining.candidates import Candidate
from pytest_eyeful.subjects.mining.changes import CommitGraph
from pytest_eyeful.subjects.mining.descriptions import Evidence, describe
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.subjects.mining.harness import Harness
from pytest_eyeful.subjects.mining.outcomes import Dropped, Outcome, outcome_of
from pytest_eyeful.subjects.mining.subject_file import SubjectFile
from pytest_eyeful.testruns.run import surroundings
from pytest_eyeful.text import one_line

_Examined = Outcome[tuple[Commits, Evidence]]
_ENOUGH = _Examined(dropped="--limit was reached")
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


@dataclass(frozen=True)
class Miner:
    history: CommitGraph
    harness: Harness
    introduced: bool
    mix: int
    features: bool
    limit: int | None

    def mine(
        self, found: Sequence[Candidate], file: SubjectFile, log: Path, shown: Progress
    ) -> tuple[list[str], Counter[str]]:
        """Add subjects in the order of `found`. Return their fixes, and why the rest made none."""
        context, suite = self.harness.context, self.harness.suite(())
        options = (str(context.root), self.introduced, self.mix, self.features, suite)
        fixes, dropped, errors = [], Counter[str](), Counter[str]()

        def is_full() -> bool:
            return self.limit is not None and len(file.rows) - len(file.clean) >= self.limit

        def examine(candidate: Candidate) -> _Examined:
            recipe = (candidate, options, surroundings(context, suite))
            make = partial(self._subject, candidate)
            outcome = _ENOUGH if is_full() else outcome_of(context.cache, recipe, _Examined, make)
            shown.done += 1
            return outcome

        write_whole(log, b"")
        shown.begin("mining", len(found))
        with ThreadPool(_CORES) as pool:
            for candidate, outcome in zip(found, pool.imap(examine, found), strict=True):
                fix, outcome = candidate.fix, _ENOUGH if is_full() else outcome
                if outcome.kept:
                    fixes.append(fix.id)
                    self._add(file, fix.id, *outcome.kept)
                    said = f"kept as {outcome.kept[0].id}"
                else:
                    dropped[outcome.dropped] += 1
                    errors[outcome.detail] += not outcome.is_final
                    said = f"dropped: {outcome.dropped}\n  {one_line(outcome.detail)}".rstrip()
                append_to(log, f"{fix.id[:10]} {one_line(fix.title, 68)}\n  {said}\n".encode())
                shown.note = f"{len(fixes):,} kept"
        for error, n in errors.most_common(1):
            if error and n > 1:
                tell(f"{n:,} commits were dropped for one error, which --setup or --test may mend:")
                tell(f"  {one_line(error)}")
        return fixes, dropped

    def _subject(self, candidate: Candidate) -> tuple[Commits, Evidence]:
        """Make the subject, whose defect has no description yet."""
        with scratch_builder() as builder:
            fix = Fix(self.harness, candidate, builder)
            if fix.is_feature and not self.features:
                raise Dropped("its tests need new names or features, which --features would keep")
            if self.introduced:
                subject = introduced.Tracer(fix, self.history, self.features).subject()
            else:
                subject = reverted_fix.subject_of(fix, self.mix)
        hidden = subject.hidden or subject.defect_tests[0]
        tests = hidden.fail_to_pass if hidden else fix.failures
        failures = {test: fix.failures[test] for test in tests}
        return subject, Evidence(candidate.fix.message, fix.patch, failures)

    def _add(self, file: SubjectFile, fix: str, subject: Commits, evidence: Evidence) -> None:
        if file.wants(subject, fix):
            told = describe(evidence, self.history.people, self.harness.context.endpoints.judge)
            defect = replace(subject.defects[0], description=told, origin="confirmed by a test")
            file.add(replace(subject, defects=(defect,)), fix)
