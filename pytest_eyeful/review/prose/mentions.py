"""The place and the severity that a stretch of prose names."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pytest_eyeful.text import line_range

_SOURCE_FILE = re.compile(
    r"\w\.(pyi?|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|cc|[ch]pp|swift|scala|vue|sh|sql|ya?ml|toml)$"
)
_TOKEN = r"(?<![\w@./\\~+-])[\w@./\\~+-]++"
_LINES = r"L?(\d{1,9})(?:(?:[-–]| [-–] (?=\d+\b[^ ])| to )L?(\d{1,9}))?"
_MARKS = r"[`*\"']{0,3}"
_AFTER_PATH = re.compile(
    rf"{_MARKS}(?:[:#]|[,:;]? ?[-–—(]? ?(?:(?:at|on|around|near) )?(?:[Ll]ines?:? |L)){_LINES}"
)
_BEFORE_PATH = re.compile(rf"(?i)\blines? {_LINES}{_MARKS},? (?:of|in) (?:the file )?{_MARKS}$")
_LINE_ALONE = re.compile(rf"(?:\b[Ll]ine(?:s|\(s\))?[*:]{{0,3}} {_MARKS}|\b(?=L\d+\b)){_LINES}")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
SEVERITY = r"P[0-3]|critical|blocker|blocking|high|major|medium|moderate|low|minor|nit(?:pick)?"
_RATING = re.compile(
    rf"(?i)\A[\W\d]*({SEVERITY})(?: severity| priority)?(?:[\]):*]| [-–—]|$)"
    rf"|\A[^\n]*?[\[(]({SEVERITY})[\])]|\b(?:severity|priority)\W{{1,6}}({SEVERITY})\b"
)


class Mention(NamedTuple):
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


class MentionFinder:
    """A word is a path if it ends like a changed file, or has a source file's extension."""

    def __init__(self, changed: Collection[str]) -> None:
        self._names = {path.rpartition("/")[2] for path in changed}
        spaced = sorted(re.escape(path) for path in changed if not re.fullmatch(_TOKEN, path))
        self._token = re.compile("|".join([*spaced, _TOKEN]))

    def first(self, text: str) -> Mention:
        """Find the first path with a line, or else the first path and the first line."""
        text = _CODE.sub("", text)
        paths = list(self._paths(text))
        for path, start in paths:
            lines = _AFTER_PATH.match(text, start + len(path))
            if lines := lines or _BEFORE_PATH.search(text, max(start - 60, 0), start):
                return Mention(path, *line_range(*lines.groups()))
        lines = _LINE_ALONE.search(text)
        return Mention(
            paths[0][0] if paths else None, *line_range(*lines.groups()) if lines else ()
        )

    def is_path(self, text: str) -> bool:
        """Tell whether `text` is a path and no more, as in a heading for one file's findings."""
        path, line, _ = self.first(text)
        if not path or line:
            return False
        return bool(re.fullmatch(r"(?i)[\W\d]*+((in|file)\W*)?", text.replace(path, "")))

    def _paths(self, text: str) -> Iterator[tuple[str, int]]:
        for token in self._token.finditer(text):
            path = token[0].rstrip(".")
            if re.split(r"[/\\]", path)[-1] in self._names or _SOURCE_FILE.search(path):
                yield path, token.start()


def severity_of(text: str) -> str | None:
    rating = _RATING.search(text)
    return next(filter(None, rating.groups())) if rating else None
