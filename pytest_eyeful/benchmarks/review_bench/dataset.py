"""The benchmark's pull requests as subjects."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.benchmarks.review_bench.scorers import ByGolden, ByImportedScores
from pytest_eyeful.context import Context
from pytest_eyeful.errors import one_of
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Change, Defect, Subject, Trial
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.store.downloads import data_folder
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects import commits
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.subjects.samples import check_sample
from pytest_eyeful.subjects.upstream import Upstream
from pytest_eyeful.text import line_range

REVISION = "6ff0673df63afc62cb981287532431b4fd6ca005"
_FILES = Upstream("reviewbench", "review-bench/ReviewBench", REVISION)
_UNCHECKED = "Its files in EYEFUL_DATA were used unchecked: no hash of them is pinned."
_CAVEATS = {
    "grounded": "Grounded precision leaves out findings that match no golden one, so it does not "
    "measure noise.",
    "augmented": "The denominator of augmented recall depends on the reviewer. Compare reviewers "
    "by grounded recall.",
}


class _PullRequest(Struct, frozen=True):
    repo: str
    nwo: str
    pr_number: int
    base: str
    head: str
    title: str = ""
    language: str | None = None

    @property
    def key(self) -> str:
        return f"{self.nwo.replace('/', '_')}_{self.pr_number}-{self.head[:8]}"


class _GoldenFinding(Struct):
    file: str
    message: str
    tp_fp: str
    start_line: int | None = None
    end_line: int | None = None
    category: str | None = None
    severity: str | None = None

    def as_defect(self) -> Defect:
        lines, counted = line_range(self.start_line, self.end_line), self.tp_fp == "tp"
        return Defect(self.message, self.file, *lines, self.category, self.severity, counted)


class _Golden(Struct):
    findings: list[_GoldenFinding]


def review_bench(
    revision: str | os.PathLike[str] = REVISION,
    *,
    sample: int | None = 50,
    score: str = "grounded",
    official: str | os.PathLike[str] | None = None,
) -> Dataset:
    """Load ReviewBench at `revision`, a commit or a folder that holds a checkout.

    `sample=None` takes all but the development pull requests. `score` is "grounded" or
    "augmented". `official` is a folder through which the benchmark's own judge scores.
    """
    check_sample(sample)
    rule = f"{'official-' if official else ''}{one_of('score', score, *_CAVEATS)}"
    folder = Path(official) if official else None
    return Dataset("review-bench", rule, partial(_entries, str(revision), sample, score, folder))


def pick(languages: Mapping[str, str], size: int) -> list[str]:
    """Give seats to languages by largest remainder, and within a language by the key's hash."""
    by_hash = sorted(languages, key=lambda key: hashlib.sha256(key.encode()).hexdigest())
    groups = grouped(by_hash, languages.__getitem__)
    shares = {name: divmod(size * len(keys), len(languages)) for name, keys in groups.items()}
    spare = size - sum(seats for seats, _ in shares.values())
    lucky = sorted(shares, key=lambda name: (-shares[name][1], name))[:spare]
    return [key for name in groups for key in groups[name][: shares[name][0] + (name in lucky)]]


def _entries(
    revision: str, sample: int | None, score: str, official: Path | None, sources: Sources
) -> Iterator[Entry]:
    files = _FILES.at(revision, sources)
    exchange = sources.locate(official) if official else None
    data = None if files.checkout else data_folder()
    unchecked = (_UNCHECKED,) if data and any(data.glob(f"{files.home}/*/*.json")) else ()

    def bare(pr: _PullRequest, _: Context) -> Subject:
        golden = read_as(files.file(sources.downloads, f"golden/{pr.key}.json"), _Golden)
        defects = tuple(each.as_defect() for each in golden.findings)
        return Subject(pr.key, pr.nwo, Change("", pr.title), defects)

    def build(pr: _PullRequest, context: Context) -> Subject:
        mirror = f"https://github.com/review-bench/{pr.nwo.replace('/', '_')}"
        return commits.pull_request(bare(pr, context), mirror, pr.base, pr.head, context)

    def scorer(pr: _PullRequest, subject: Subject, trial: Trial, context: Context) -> object:
        if exchange:
            facts = {"repo": pr.repo, "pr_number": pr.pr_number, "base": pr.base, "head": pr.head}
            return ByImportedScores(subject, score == "augmented", trial, exchange, facts)
        return ByGolden(subject, context, score == "augmented")

    development = (SHIPPED_ANSWERS / "review-bench-development.txt").read_text().split()
    listed = read_as(files.file(sources.downloads, "corpus/manifest.json"), list[_PullRequest])
    pool = {pr.key: pr for pr in listed if pr.key not in development}
    languages = {key: pr.language or "" for key, pr in pool.items()}
    for pr in (pool[key] for key in sorted(pick(languages, sample or len(pool)))):
        yield Entry(
            pr.key,
            pr.nwo,
            partial(build, pr),
            partial(scorer, pr),
            tuple(filter(None, [files.checkout, exchange])),
            (_CAVEATS[score], *unchecked),
            # Our classifier reads the code.
            without_checkout=partial(bare, pr) if score == "grounded" or exchange else None,
        )
