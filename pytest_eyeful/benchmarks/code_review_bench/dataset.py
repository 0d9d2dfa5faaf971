"""The benchmark's pull requests as subjects."""

import os
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.benchmarks.code_review_bench.scorers import ByBenchmarkRule, ByOfficialJudge
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Change, Defect, Subject
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects import commits
from pytest_eyeful.subjects.dataset import Dataset, Entry, ScorerFactory, Sources
from pytest_eyeful.text import subject_id

_STRICT = {"bug", "security", "concurrency", "data", "api"}
_CORE = _STRICT | {"perf", "test_gap", "doc_defect"}
_PROFILES = {"strict": _STRICT, "core": _CORE, "all": _CORE | {"style", "speculative"}}
_SCORERS: dict[str, ScorerFactory] = {
    "one-to-one": RULES["judge"],
    "benchmark": lambda subject, trial, context: ByBenchmarkRule(subject),
    "augmented": RULES["augmented"],
}
COMMITS = SHIPPED_ANSWERS / "code-review-bench-commits.json"


class _GoldenComment(Struct):
    comment: str
    severity: str | None = None
    category: str | None = None

    def as_defect(self, counted: Collection[str | None]) -> Defect:
        kind = self.category
        return Defect(self.comment, category=kind, severity=self.severity, counted=kind in counted)


class _GoldenPullRequest(Struct):
    pr_title: str
    url: str
    comments: list[_GoldenComment]


def code_review_bench(
    profile: str = "core",
    revision: str | os.PathLike[str] = leaderboard.REVISION,
    *,
    score: str = "one-to-one",
    official: str | os.PathLike[str] | None = None,
) -> Dataset:
    """Load Code Review Bench at `revision`, a commit or a folder that holds a checkout.

    `score` is "one-to-one", "benchmark" or "augmented". `official` is a checkout whose own judge
    then scores.
    """
    one_of("profile", profile, *_PROFILES)
    one_of("score", score, *_SCORERS)

    def entries(sources: Sources) -> Iterator[Entry]:
        files = leaderboard.FILES.at(str(revision), sources)
        theirs = sources.locate(Path(official)) if official else None
        scorer = _official(theirs) if theirs else _SCORERS[score]
        answers = tuple(filter(None, [files.checkout, theirs]))
        for project, name in leaderboard.GOLDEN.items():
            pull_requests = read_as(files.file(sources.downloads, name), list[_GoldenPullRequest])
            categories = {each.category for pr in pull_requests for each in pr.comments}
            counted = categories if categories == {None} else _PROFILES[profile]
            caveats = tuple(_caveats(profile, categories, bool(files.edits(name))))
            for pr in pull_requests:
                defects = tuple(each.as_defect(counted) for each in pr.comments)
                bare = Subject(subject_id(pr.url), project, Change("", pr.pr_title), defects)
                build = partial(_build, bare, pr.url)
                without_checkout = None if score == "augmented" else Entry.ready(bare)
                yield Entry(bare.id, project, build, scorer, answers, caveats, without_checkout)

    rule = "benchmark-rule" if score == "benchmark" else score
    return Dataset("code-review-bench", "official-judge" if official else rule, entries)


def _official(checkout: Path) -> ScorerFactory:
    return lambda subject, trial, context: ByOfficialJudge(subject, context, checkout)


def _caveats(profile: str, categories: set[str | None], edited: bool) -> Iterator[str]:
    yield "Its golden comments are incomplete, so precision is a lower bound."
    if edited:
        yield "The golden comments in EYEFUL_DATA differ from those of the pinned revision."
    if categories == {None}:
        yield "This revision has no categories, so no profile applies: every comment counts."
    else:
        yield f"Only comments of the {profile} profile count."
        if unknown := sorted(map(str, categories - _PROFILES["all"])):
            yield f"Comments of unknown categories are left out: {', '.join(unknown)}."


def _build(bare: Subject, url: str, context: Context) -> Subject:
    known = read_as(COMMITS, dict[str, dict[str, str]])
    if url not in known:
        raise EyefulError("Its commits are not known, so only recorded findings can be scored.")
    repo = url.partition("/pull/")[0]
    return commits.pull_request(bare, repo, known[url]["base"], known[url]["head"], context)
