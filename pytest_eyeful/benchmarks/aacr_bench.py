"""AACR-Bench: pull requests in ten languages, with comments that engineers accepted or rejected."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from msgspec import Struct, field

from pytest_eyeful.context import Context
from pytest_eyeful.errors import one_of
from pytest_eyeful.model import Change, Defect, Subject
from pytest_eyeful.repo.files import Files, files_of
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects import commits
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.subjects.samples import sampled
from pytest_eyeful.subjects.upstream import Upstream
from pytest_eyeful.text import line_range, subject_id

_FILES = Upstream(
    "aacr-bench",
    "alibaba/aacr-bench",
    "540dd9bdcc4de89427e156f8a47253a69fd18cb1",
    {
        "positive_samples.json": "d8683cb240249bc4e0aff6428802bdffa7b7573ace600552cab1cd0cb7e905c9",
        "negative_samples.json": "c0601008ec5f444317143b0ee59d7f99a0bc2b45735710d25c2f1a305ee519d0",
    },
    "dataset/",
)
_COUNTED = {"Code Defect": "bug", "Security Vulnerability": "security"}
_CAVEAT = (
    "Models wrote most of AACR-Bench's comments, which may favour those models. Only defects and "
    "security issues count, so these figures are not those of its paper."
)


class _Comment(Struct, frozen=True):
    note: str
    path: str
    side: Literal["left", "right"]
    from_line: int | None
    to_line: int | None
    category: str
    is_ai_comment: bool

    def as_defect(self, files: Files | None) -> Defect:
        """Only a comment on the old side needs `files`."""
        path, (line, end_line) = self.path, line_range(self.from_line, self.to_line)
        if files and self.side == "left":
            path = files.exact(path) or path
            line, end_line = (each and files.line_at_head(path, each) for each in (line, end_line))
        category = _COUNTED.get(self.category, self.category.lower())
        origin = "written by a model" if self.is_ai_comment else "written by a person"
        counted = self.category in _COUNTED
        return Defect(
            self.note.strip(), path, line, end_line, category, None, counted, origin=origin
        )


class _PullRequest(Struct, frozen=True):
    url: str = field(name="githubPrUrl")
    language: str = field(name="project_main_language")
    base: str = field(name="source_commit")
    head: str = field(name="target_commit")
    comments: list[_Comment]


def aacr_bench(
    *, language: str | None = None, sample: int | None = None, score: str = "judge"
) -> Dataset:
    """Load the 175 pull requests of AACR-Bench that have a defect or a security issue.

    `language` is in lower case, such as "go" or "c++". `sample` keeps that many subjects, always
    the same ones, spread over the projects. `score` is "judge" or "augmented".
    """
    rule = one_of("score", score, "judge", "augmented")
    return sampled("aacr-bench", rule, partial(_entries, rule), language, sample)


def _entries(rule: str, sources: Sources) -> Iterator[Entry]:
    paths = (_FILES.file(sources.downloads, name) for name in _FILES.hashes)
    accepted, others = (read_as(path, list[_PullRequest]) for path in paths)
    rejected = {each.url: each.comments for each in others}
    caveats = (_CAVEAT, *_FILES.caveats(*_FILES.hashes))
    for pr in accepted:
        if not (counted := [each for each in pr.comments if each.category in _COUNTED]):
            continue
        said = {each.note.strip() for each in pr.comments}  # One comment stands in both files.
        wrong = [each for each in rejected.get(pr.url, ()) if each.note.strip() not in said]
        bare = _subject(pr, wrong, Change(""))
        needs_checkout = rule != "judge" or any(c.side == "left" for c in (*pr.comments, *wrong))
        yield Entry(
            bare.id,
            bare.project,
            partial(_build, pr, wrong, bare),
            RULES[rule],
            caveats=caveats,
            without_checkout=None if needs_checkout else Entry.ready(bare),
            groups={"language": pr.language.lower()},
            files=tuple(each.path for each in counted),
        )


def _subject(pr: _PullRequest, wrong: Sequence[_Comment], change: Change) -> Subject:
    id, files = subject_id(pr.url), files_of(change) if change.checkout else None
    defects = tuple(each.as_defect(files) for each in pr.comments)
    false_alarms = tuple(each.as_defect(files) for each in wrong)
    return Subject(id, id.partition("/pull/")[0], change, defects, false_alarms=false_alarms)


def _build(pr: _PullRequest, wrong: Sequence[_Comment], bare: Subject, context: Context) -> Subject:
    built = commits.pull_request(bare, pr.url.partition("/pull/")[0], pr.base, pr.head, context)
    return _subject(pr, wrong, built.change)
