"""A team's review comments as subjects, with the earlier ones as a corpus to retrieve from."""

import os
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pytest_eyeful.benchmarks.review_comments import comments
from pytest_eyeful.benchmarks.review_comments.comments import Comment, CommentFilter
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Unreadable, one_of
from pytest_eyeful.model import Change, Defect, Subject
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store import dates
from pytest_eyeful.store.files import digest, file_digest
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources

_CORPUS = "corpus.jsonl"
_CAVEAT = "A finding is valid only if a person said the same, so precision is a lower bound."

CommentedHunk = list[Comment]
"""The comments on one hunk of one pull request."""


class Parts(NamedTuple):
    corpus: list[Comment]
    tune: list[CommentedHunk]
    test: list[CommentedHunk]


def review_comments(
    path: str | os.PathLike[str],
    cutoff: str | date,
    split: str = "test",
    *,
    sizes: tuple[int, int] = (15, 35),
    drop_logins: Sequence[str] = (),
    drop_bodies: Sequence[str] = (),
) -> Dataset:
    """Load commented hunks from `cutoff` on. `sizes` are the targets for "tune" and "test"."""
    one_of("split", split, "tune", "test")
    is_pair = isinstance(sizes, Sequence) and len(sizes) == 2
    if not (is_pair and all(type(size) is int and size > 0 for size in sizes)):
        raise EyefulError(f"sizes={sizes!r} must be two whole numbers, such as (15, 35).")
    try:
        moment = dates.read(str(cutoff).strip())
    except Unreadable as error:
        raise EyefulError(f"cutoff: {error}.") from None
    comment_filter = CommentFilter(drop_logins, drop_bodies)

    def entries(sources: Sources) -> Iterator[Entry]:
        file = sources.locate(Path(path))
        kept, dropped = comment_filter.split(comments.read(file))
        parts, reasons = divide(kept, moment, sizes), comments.in_words(dropped)
        if not (hunks := parts.tune if split == "tune" else parts.test):
            raise EyefulError(
                f"{file} has too few comments from {moment:%Y-%m-%d} on for a {split} split. "
                f"Choose an earlier cutoff. Kept: {len(kept):,}. Dropped: {reasons}."
            )
        caveats = [_CAVEAT, f"The corpus holds {len(parts.corpus):,} comments. Dropped: {reasons}."]
        if not any(comment.pull_request_author for comment in kept):
            caveats.append("The file names no pull request's author, so their own comments remain.")
        earlier = [comment.for_corpus() for comment in parts.corpus]
        corpus_id = digest(earlier)
        for hunk in hunks:
            project, files = hunk[0].repository, (hunk[0].path,)
            name = f"{project}/{hunk[0].id}"
            build = partial(_build, name, hunk, earlier, corpus_id)
            yield Entry(name, project, build, RULES["judge"], (file,), tuple(caveats), files=files)

    return Dataset(f"{Path(path).stem}-{split}", "judge", entries, for_tuning=split == "tune")


def divide(kept: Sequence[Comment], cutoff: datetime, sizes: tuple[int, int]) -> Parts:
    """Split comments in order of time. A pull request belongs to the first part that it is in."""
    corpus = [comment for comment in kept if comment.created_at < cutoff]
    earlier = {comment.pull_request for comment in corpus}
    pools: dict[str, dict[object, CommentedHunk]] = {}
    for comment in kept:
        if comment.pull_request not in earlier:
            pool = pools.setdefault(comment.repository, {})
            pool.setdefault((comment.pull_request, comment.diff), []).append(comment)
    parts = Parts(corpus, [], [])
    for hunks in (list(pools[name].values()) for name in sorted(pools)):
        first_half = hunks[: len(hunks) // 2]
        taken = {hunk[0].pull_request for hunk in first_half}
        rest = [hunk for hunk in hunks if hunk[0].pull_request not in taken]
        parts.tune.extend(_evenly(first_half, sizes[0] // len(pools)))
        parts.test.extend(_evenly(rest, sizes[1] // len(pools)))
    return parts


def _evenly(hunks: list[CommentedHunk], quota: int) -> list[CommentedHunk]:
    quota = min(max(quota, 1), len(hunks))
    return [hunks[n * len(hunks) // quota] for n in range(quota)]


def _build(
    name: str, hunk: CommentedHunk, earlier: list[Comment], corpus_id: str, context: Context
) -> Subject:
    def fill(folder: Path) -> str:
        comments.write(folder / _CORPUS, earlier)
        return file_digest(folder / _CORPUS)

    def is_sound(folder: Path, written: str) -> bool:
        return (folder / _CORPUS).exists() and file_digest(folder / _CORPUS) == written

    corpus = context.cache.build("corpora", corpus_id, str, fill, is_sound)[0] / _CORPUS
    change = Change(digest(hunk[0].diff, corpus_id), diff=hunk[0].diff, corpus=corpus)
    defects = tuple(Defect(each.body, each.path, *each.lines) for each in hunk)
    return Subject(name, hunk[0].repository, change, defects)
