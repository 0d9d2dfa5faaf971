"""The benchmark's pull requests as subjects."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.benchmarks.review_bench.scorers import ByGolden, ByImportedScores
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Change, Defect, Subject, Trial
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.store.downloads import data_folder
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects import commits
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.text import line_range

REVISION = "6ff0673df63afc62cb981287532431b4fd6ca005"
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
    if sample is not None and not (type(sample) is int and sample > 0):
        raise EyefulError(f"sample={sample!r} must be a whole number from 1, or None.")
    rule = f"{'official-' if official else ''}{one_of('score', score, *_CAVEATS)}"
    return Dataset("review-bench", rule, partial(_entries, str(revision), sample, score, official))


def pick(languages: Mapping[str, str], size: int) -> list[str]:
    """Give seats to languages by largest remainder, and within a language by the key's hash."""
    by_hash = sorted(languages, key=lambda key: hashlib.sha256(key.encode()).hexdigest())
    groups = grouped(by_hash, languages.__getitem__)
    shares = {name: divmod(size * len(keys), len(languages)) for name, keys in groups.items()}
    spare = size - sum(seats for seats, _ in shares.values())
    lucky = sorted(shares, key=lambda name: (-shares[name][1], name))[:spare]
    return [key for name in groups for key in groups[name][: shares[name][0] + (name in lucky)]]


def _entries(
    revision: str,
    sample: int | None,
    score: str,
    official: str | os.PathLike[str] | None,
    sources: Sources,
) -> Sequence[Entry]:
    folder = sources.revision_folder(revision)
    exchange = sources.locate(Path(official)) if official else None
    home = "reviewbench" if revision == REVISION else f"reviewbench-{revision}"
    is_local = not folder and (data := data_folder()) and any((data / home).glob("*/*.json"))
    unchecked = (_UNCHECKED,) if is_local else ()

    def file(name: str) -> Path:
        if folder:
            return folder / name
        url = f"https://raw.githubusercontent.com/review-bench/ReviewBench/{revision}/{name}"
        return sources.downloads.data_file(f"{home}/{name}", url, None)

    def bare(pr: _PullRequest, _: Context) -> Subject:
        defects = tuple(
            Defect(
                each.message,
                each.file,
                *line_range(each.start_line, each.end_line),
                each.category,
                each.severity,
                counted=each.tp_fp == "tp",
            )
            for each in read_as(file(f"golden/{pr.key}.json"), _Golden).findings
        )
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
    listed = read_as(file("corpus/manifest.json"), list[_PullRequest])
    pool = {pr.key: pr for pr in listed if pr.key not in development}
    languages = {key: pr.language or "" for key, pr in pool.items()}
    return [
        Entry(
            pr.key,
            pr.nwo,
            partial(build, pr),
            partial(scorer, pr),
            tuple(filter(None, [folder, exchange])),
            (_CAVEATS[score], *unchecked),
            # Our classifier reads the code.
            without_checkout=partial(bare, pr) if score == "grounded" or exchange else None,
        )
        for pr in (pool[key] for key in sorted(pick(languages, sample or len(pool))))
    ]
