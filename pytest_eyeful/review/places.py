"""Takes each finding's path and lines to a file of the change, or notes why it cannot."""

import functools
import hashlib
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from urllib.parse import unquote

from msgspec.structs import astuple, replace

from pytest_eyeful.errors import EyefulError, Halt
from pytest_eyeful.model import Change, Defect, Finding, Review, Subject
from pytest_eyeful.ratings import as_share
from pytest_eyeful.repo.edits import suggested_patch
from pytest_eyeful.repo.files import Files, files_of
from pytest_eyeful.review.formats.items import Draft
from pytest_eyeful.text import composed, count, one_line, repository_path, split_lines

# What stands for the root itself: in a diff, on GitHub's runners, in a link, or a bare slash.
_ROOT = re.compile(
    r"[ab]/|(?:/home/runner/work|/Users/runner/work|/__w|/?[A-Z]:/a)/([^/]+)/\1/"
    r"|/github/workspace/|https?:/.+?/blob/[0-9a-f]{7,}/|/"
)
_ANCHOR = re.compile(r"(?:^|#)diff-([0-9a-f]{64})")
"""GitHub's links to a pull request's diff name a file by the SHA-256 of its path."""
_ABSOLUTE = re.compile(r"/|[A-Za-z]+:/")
_INSTALLED = re.compile(r"(^|/)(site-packages|dist-packages|node_modules)/|^/usr/(lib|include)/")
_LONGEST_PATH = 4096


class _Unresolved(Exception):
    pass


def resolve(
    review: Review,
    change: Change,
    project: str,
    defects: Sequence[Defect],
    build: Callable[[], Subject],
) -> Review:
    """Return `review` with its places as head has them, and its confidences as shares.

    A replayed review comes with an empty change. `build` is then called only for a place that may
    be a defect's, and that the real files must decide.
    """
    places = _PlaceResolver(change, project, defects, build)
    return replace(review, findings=tuple(map(places.resolve, map(as_share, review.findings))))


def absent_fields(review: Review) -> tuple[str, ...]:
    return next((each.absent_fields for each in review.findings if isinstance(each, Draft)), ())


class _PlaceResolver:
    def __init__(
        self, change: Change, project: str, defects: Sequence[Defect], build: Callable[[], Subject]
    ) -> None:
        self._given = files_of(change) if change.checkout or change.diff else None
        self._project = project.rpartition("/")[2]
        paths = [defect.path for defect in defects] + [p.path for d in defects for p in d.also_at]
        self._defect_paths = set(map(composed, filter(None, paths)))
        self._build = build

    def resolve(self, said: Finding) -> Finding:
        draft = said if isinstance(said, Draft) else Draft(*astuple(said))
        finding = Finding(*astuple(said)[: len(Finding.__struct_fields__)])
        try:
            if finding.path:
                finding = self._in_file(finding, finding.path)
            if draft.on_old_side and finding.line:
                finding = self._at_head(finding, finding.line)
        except _Unresolved as why:
            finding = replace(finding, unresolved=str(why))
            return replace(finding, line=None, end_line=None) if draft.on_old_side else finding
        if not finding.path:
            return finding
        if self._given:
            finding = _checked(finding, finding.path, draft, self._given)
        return self._told_from_a_prefix(finding)

    def _in_file(self, finding: Finding, spelled: str) -> Finding:
        if len(spelled) > _LONGEST_PATH:
            raise _Unresolved("its path is too long to be one")
        spelled = repository_path(spelled)
        if anchor := _ANCHOR.search(spelled):
            return replace(finding, path=self._anchored(anchor[1]))
        path, line, end_line = split_lines(spelled)
        if line and self._given and self._given.exact(spelled):
            path, line = spelled, None
        if line and not finding.line:
            finding = replace(finding, line=line, end_line=end_line)
        path = posixpath.normpath(path)
        found = self._only_file(path, self._given) if self._given else self._by_defects(path)
        return replace(finding, path=found)

    def _anchored(self, anchor: str) -> str:
        def among(paths: Iterable[str]) -> str | None:
            hashed = {hashlib.sha256(p.encode(errors="replace")).hexdigest(): p for p in paths}
            return hashed.get(anchor)

        if path := among(self._defect_paths) or among(self._files("its link").names.values()):
            return path
        raise _Unresolved("its link leads to no file of the change")

    def _only_file(self, path: str, files: Files) -> str:
        for spelling in _spellings(path):
            if found := files.exact(spelling):
                return found
        path = composed(path)
        fits = {file for name, file in files.names.items() if name.endswith(f"/{path}")}
        if files.checkout or _ABSOLUTE.match(path):  # else the folders in front may be real ones
            fits |= set(self._behind_folders(path, files))
        if len(fits) == 1:
            return fits.pop()
        shown = repr(one_line(path, 120))
        if fits:
            raise _Unresolved(f"{shown} fits {len(fits)} files, such as {one_line(min(fits))!r}")
        raise _Unresolved(f"{shown} is no file of the change")

    def _behind_folders(self, path: str, files: Files) -> Iterator[str]:
        """Drop leading folders up to one that the repository has: tests/a.py is not a.py.

        A folder may also be the repository itself, if it has the project's name, or if it leads
        to no file and its name comes again.
        """
        parts = [] if _INSTALLED.search(path) else path.split("/")
        for start, folder in enumerate(parts):
            rest = "/".join(parts[start:])
            if rest in files.names:
                yield files.names[rest]
            comes_again = rest not in files.names and folder in parts[start + 1 : -1]
            if folder in files.folders and folder != self._project and not comes_again:
                return

    def _by_defects(self, path: str) -> str:
        """Resolve a path by the defects' alone, where cart.py may be shop/cart.py or another."""
        for spelling in _spellings(composed(path)):
            if spelling in self._defect_paths:
                return spelling
        names = {posixpath.basename(each).casefold() for each in self._defect_paths}
        if posixpath.basename(composed(path)).casefold() in names:
            return self._only_file(path, self._files(f"{one_line(path, 120)!r}"))
        return path

    def _at_head(self, finding: Finding, line: int) -> Finding:
        if not (path := finding.path):
            raise _Unresolved("it has lines of the old side, and no path")
        if not self._given and composed(path) not in self._defect_paths:
            raise _Unresolved("it has lines of the old side, and there is no checkout")
        files = self._files("a line of the old side")
        end_line = finding.end_line and files.line_at_head(path, finding.end_line)
        return replace(finding, line=files.line_at_head(path, line), end_line=end_line)

    def _told_from_a_prefix(self, finding: Finding) -> Finding:
        """Mark a path in a real folder b, since judges take b/x.py for x.py, as in a diff."""
        path = composed(finding.path or "")
        is_alike = path[:2] in ("a/", "b/") and path[2:] in self._defect_paths
        if is_alike and path not in self._defect_paths:
            return replace(finding, path=f"./{finding.path}")
        return finding

    def _files(self, need: str) -> Files:
        if isinstance(files := self._given or self._built, EyefulError):
            raise _Unresolved(f"{need} needs a checkout. {one_line(str(files)).rstrip('.')}")
        return files

    @functools.cached_property
    def _built(self) -> Files | EyefulError:
        try:
            return files_of(self._build().change)
        except Halt:
            raise
        except EyefulError as error:
            return error


def _spellings(path: str) -> Iterator[str]:
    """Yield what `path` may stand for with no guess at a folder."""
    yield path
    if "%" in path:
        yield unquote(path)
    if root := _ROOT.match(path):
        yield path[root.end() :]


def _checked(finding: Finding, path: str, draft: Draft, files: Files) -> Finding:
    if draft.suggestions and not finding.fix and (content := files.content(path)) is not None:
        finding = replace(finding, fix=suggested_patch(path, content, draft.suggestions))
    length = files.length(path) if finding.line else None
    if finding.line and length is not None and finding.line > length + 1:
        why = f"{one_line(path, 120)!r} has {count(length, 'line')}, and no line {finding.line}"
        return replace(finding, unresolved=why)
    return finding
