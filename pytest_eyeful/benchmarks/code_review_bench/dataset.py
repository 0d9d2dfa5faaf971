"""The benchmark's pull requests as subjects."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.benchmarks.code_review_bench.scorers import ByBenchmarkRule, ByOfficialJudge
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Change, Defect, Subject, Trial
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects import commits
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.text import subject_id

_PROJECTS = ("cal_dot_com", "discourse", "grafana", "keycloak", "sentry")
_STRICT = {"bug", "security", "concurrency", "data", "api"}
_CORE = _STRICT | {"perf", "test_gap", "doc_defect"}
_PROFILES = {"strict": _STRICT, "core": _CORE, "all": _CORE | {"style", "speculative"}}
_RULES = {"one-to-one": "one-to-one", "benchmark": "benchmark-rule", "augmented": "augmented"}
COMMITS = SHIPPED_ANSWERS / "code-review-bench-commits.json"


class _GoldenComment(Struct):
    comment: str
    severity: str | None = None
    category: str | None = None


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
    rule = "official-judge" if official else _RULES[one_of("score", score, *_RULES)]
    return Dataset(
        "code-review-bench", rule, partial(_entries, profile, str(revision), score, official)
    )


def _entries(
    profile: str,
    revision: str,
    score: str,
    official: str | os.PathLike[str] | None,
    sources: Sources,
) -> list[Entry]:
    checkout = sources.locate(Path(official)) if official else None

    def scorer(subject: Subject, trial: Trial, context: Context) -> object:
        if checkout:
            return ByOfficialJudge(subject, context, checkout)
        if score == "benchmark":
            return ByBenchmarkRule(subject)
        return RULES["augmented" if score == "augmented" else "judge"](subject, trial, context)

    folder = sources.revision_folder(revision)
    answers = tuple(filter(None, [folder, checkout]))
    entries = []
    for project in _PROJECTS:
        name = f"golden_comments/{project}.json"
        if folder:
            path = folder / "offline" / name
        else:
            path = leaderboard.file(sources.downloads, name, revision)
        pull_requests = read_as(path, list[_GoldenPullRequest])
        categories = {each.category for pr in pull_requests for each in pr.comments}
        edited = revision == leaderboard.REVISION and bool(leaderboard.edits(name).names)
        caveats = tuple(_caveats(profile, categories, edited))
        for pr in pull_requests:
            defects = tuple(
                Defect(
                    each.comment,
                    category=each.category,
                    severity=each.severity,
                    counted=categories == {None} or each.category in _PROFILES[profile],
                )
                for each in pr.comments
            )
            bare = Subject(subject_id(pr.url), project, Change("", pr.pr_title), defects)
            entries.append(
                Entry(
                    bare.id,
                    project,
                    partial(_build, bare, pr.url),
                    scorer,
                    answers,
                    caveats,
                    without_checkout=None if score == "augmented" else Entry.ready(bare),
                )
            )
    return entries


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
