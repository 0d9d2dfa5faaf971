"""Pull request review comments: their file, and which of them are a reviewer's own remarks."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Unreadable
from pytest_eyeful.repo import diffs
from pytest_eyeful.store import dates
from pytest_eyeful.store.files import FORMAT, write_whole
from pytest_eyeful.store.tables import Row, read_rows
from pytest_eyeful.text import repository_path, well_formed

_TOOL_LOGIN = re.compile(
    r"\[bot\]$|(^|[-_])(ro)?bot($|[-_])|^(copilot|coderabbit|greptile|qodo|codium|sourcery-ai"
    r"|gemini-code-assist|cursor$|devin-ai|sonar(cloud|qube)|codecov|reviewdog|github-actions)",
    re.IGNORECASE,
)
_TOOL_BODY = re.compile(
    r"\*\*Confidence:\*\*|^\W*Suggested fix:|<!--[^>]{0,200}\b(ai-review|auto-generated|coderabbit"
    r"|fingerprint|bugbot|reviewdog)|^\W*Generated (by|with) \[?(Claude|Copilot|Codex|Gemini)"
    r"|reported by \[reviewdog",
    re.IGNORECASE | re.MULTILINE,
)
_PLEASANTRY = re.compile(
    r"(?:@[\w-]++|:[\w+-]++:|\+1|[\W_]|\b(?:(?:very|really|so|much|a lot|to me|this|that|is|it"
    r"|for (?:\w+ing )?(?:this|that|it|the \w+)(?: up)?|thanks?|you|thx|ty|nice|great|good|cool"
    r"|neat|awesome|perfect|excellent|love|looks|lgtm|well|done|ok|okay|job|work|catch|find|one"
    r"|idea|clean-?up|refactor(?:ing)?)\b))*+",
    re.IGNORECASE,
)
_PRAISE = re.compile(
    r"(?i)\+1|\b(thanks?|thx|ty|nice|great|good|cool|neat|awesome|perfect|excellent|love|lgtm"
    r"|done|ok|okay)\b|[👍🎉🙏🚀💯❤]"
)
_PULL_REQUEST = re.compile(r"([\w.-]+/[\w.-]+)/pulls?/(\d{1,9})\b")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_COLUMNS = ("id", "pull_request_url", "path", "diff_hunk", "body", "created_at")


class User(Struct, frozen=True, omit_defaults=True):
    login: str = ""
    type: str = ""


class Comment(Struct, frozen=True, omit_defaults=True):
    """Under the names of GitHub's API, which has all but `pull_request_author`."""

    format: int
    id: int
    pull_request_url: str
    created_at: datetime
    path: str
    body: str
    diff_hunk: str
    user: User
    line: int | None = None
    in_reply_to_id: int | None = None
    pull_request_author: str | None = None
    original_line: int | None = None
    original_start_line: int | None = None
    side: str | None = None
    start_side: str | None = None

    @property
    def pull_request(self) -> tuple[str, int]:
        [(repository, number), *_] = _PULL_REQUEST.findall(self.pull_request_url)
        return repository.lower(), int(number)

    @property
    def repository(self) -> str:
        return self.pull_request[0]

    @property
    def has_hunk(self) -> bool:
        return bool(self.path and _HUNK.match(self.diff_hunk))

    @property
    def diff(self) -> str:
        """Rebuild the diff, since GitHub cuts the hunk off and leaves its header as it was."""
        old, new, lines = self._hunk
        sizes = (sum(line[0] in (" ", sign) for line in lines) for sign in "-+")
        names = f"--- a/{self.path}\t\n+++ b/{self.path}\t\n"
        return f"{names}@@ -{old},{next(sizes)} +{new},{next(sizes)} @@\n" + "\n".join([*lines, ""])

    @property
    def position(self) -> int:
        """Find its line in the hunk by `original_line`, since `line` follows later pushes."""
        _, first, lines = self._hunk
        last = max(1, first, first + sum(line[0] != "-" for line in lines) - 1)
        line = self._on_new_side(self.original_line or self.line, self.side)
        return line if line and first <= line <= last else last

    @property
    def lines(self) -> tuple[int, int | None]:
        """Return its first line and, for a comment on several, its last."""
        start = self._on_new_side(self.original_start_line, self.start_side or self.side)
        return (start, self.position) if start and start < self.position else (self.position, None)

    def _on_new_side(self, line: int | None, side: str | None) -> int | None:
        if not line or side != "LEFT":
            return line
        return diffs.line_at_head(diffs.parse(self.diff)[0], line)

    def for_corpus(self) -> Self:
        """Drop the fields that retrieval does not read, and that would change a corpus's id."""
        return replace(
            self, original_line=None, original_start_line=None, side=None, start_side=None
        )

    @property
    def _hunk(self) -> tuple[int, int, list[str]]:
        header, *lines = re.split(r"\r?\n", self.diff_hunk.rstrip("\r\n"))
        [(old, new), *_] = _HUNK.findall(header)
        kept = (line for line in lines if not line.startswith("\\"))
        return int(old), int(new), [x if x[:1] in (" ", "+", "-") else f" {x}" for x in kept]


class CommentFilter:
    """Keeps what a person said on reading someone else's code, and counts the rest."""

    def __init__(self, logins: Sequence[str] = (), bodies: Sequence[str] = ()) -> None:
        if isinstance(logins, str) or isinstance(bodies, str):
            raise EyefulError("Patterns of comments to drop come in a list.")
        try:
            self._logins = [_TOOL_LOGIN, *(re.compile(each, re.IGNORECASE) for each in logins)]
            self._bodies = [_TOOL_BODY, *(re.compile(each, re.IGNORECASE) for each in bodies)]
        except re.error as error:
            raise EyefulError(f"{error.pattern!r} is no regular expression: {error}.") from None

    def split(self, comments: Iterable[Comment]) -> tuple[list[Comment], Counter[str]]:
        judged = [(comment, self._objection(comment)) for comment in comments]
        kept = [comment for comment, objection in judged if not objection]
        return kept, Counter(objection for _, objection in judged if objection)

    def is_dropped_by_user(self, body: str) -> bool:
        return any(each.search(body) for each in self._bodies[1:])

    def tool_sign(self, comment: Comment) -> str | None:
        signs = {
            "from a bot account": comment.user.type.lower() == "bot",
            "from a tool, by login": any(each.search(comment.user.login) for each in self._logins),
            "from a tool, by content": any(each.search(comment.body) for each in self._bodies),
        }
        return next((sign for sign, holds in signs.items() if holds), None)

    def _objection(self, comment: Comment) -> str | None:
        login = comment.user.login
        objections = {
            "replies": comment.in_reply_to_id not in (None, comment.id),
            "by the pull request's author": login and login == comment.pull_request_author,
            "without a hunk": not comment.has_hunk,
            "empty": not comment.body,
            "that only thank or praise": is_pleasantry(comment.body),
        }
        found = (objection for objection, holds in objections.items() if holds)
        return self.tool_sign(comment) or next(found, None)


def is_pleasantry(text: str) -> bool:
    """Tell whether it has no word but those of thanks or praise, as in "Nice, thanks!"."""
    return "?" not in text and bool(_PRAISE.search(text) and _PLEASANTRY.fullmatch(text))


def in_words(dropped: Counter[str]) -> str:
    return ", ".join(f"{number:,} {why}" for why, number in dropped.most_common()) or "none"


def read(path: Path) -> list[Comment]:
    """Read the comments in order of time. Of two rows with one id, the later stands."""
    rows = read_rows(path, _COLUMNS)
    day_first = dates.day_comes_first(row.text("created_at") or "" for row in rows)
    return in_order(from_row(row, day_first) for row in rows)


def write(path: Path, comments: Iterable[Comment]) -> None:
    write_whole(path, msgspec.json.Encoder().encode_lines(in_order(comments)))


def in_order(comments: Iterable[Comment]) -> list[Comment]:
    distinct = {(comment.repository, comment.id): comment for comment in comments}
    return sorted(distinct.values(), key=lambda comment: (comment.created_at, comment.id))


def from_row(row: Row, day_first: bool | None = None) -> Comment:
    row.refuse_newer_format()
    row.refuse_misspellings((*_COLUMNS, "in_reply_to_id", "pull_request_author"))
    url = row.need("pull_request_url")
    if not _PULL_REQUEST.search(url):
        raise row.error("`pull_request_url` must end like OWNER/REPO/pulls/12")
    try:
        created = dates.read(row.need("created_at"), day_first)
    except Unreadable as error:
        raise row.error(f"`created_at`: {error}") from None
    reply = row.text("in_reply_to_id")
    return Comment(
        FORMAT,
        _number(row, "id"),
        url,
        created,
        repository_path(row.text("path") or ""),
        (row.text("body") or "").replace("\r\n", "\n"),
        (row.text("diff_hunk") or "").replace("\r\n", "\n"),
        user_of(row.fields),
        row.lines()[0],
        _number(row, "in_reply_to_id") if reply and reply.lower() not in ("null", "nan") else None,
        row.text("pull_request_author"),
        row.line("original_line"),
        _original_start_line(row),
        *((row.text(name) or "").upper() or None for name in ("side", "start_side")),
    )


def _original_start_line(row: Row) -> int | None:
    """Find the first line. Where only `start_line` is given, it has moved as far as `line`."""
    start, line = row.line("start_line"), row.line("line")
    moved = line - (row.line("original_line") or line) if line else 0
    return row.line("original_start_line") or (max(start - moved, 1) if start else None)


def _number(row: Row, name: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,18})(\.0+)?", row.need(name))):
        raise row.error(f"`{name}` must be a whole number. In a spreadsheet, keep it as text")
    return int(found[1])


def user_of(fields: dict[str, Any]) -> User:
    """Read a user that is nested as in the API, or flattened into columns."""
    user = fields.get("user")
    nested = {str(n).lower(): v for n, v in user.items()} if isinstance(user, dict) else {}
    flat = (fields.get(name) for name in ("user.login", "user_login", "login"))
    login = nested.get("login") if nested else next(filter(None, flat), user)
    kind = nested.get("type") or fields.get("user.type") or fields.get("user_type")
    return User(*(well_formed(str(each or "").strip()) for each in (login, kind)))
