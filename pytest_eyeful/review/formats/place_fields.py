"""The fields in which programs and people write a place."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.text import line_range, one_line, repository_path, well_formed

_PATH = (
    *("path", "file", "file_path", "filepath", "filename", "file_name", "relevant_file"),
    *("new_path", "old_path", "absolute_file_path", "location"),
)
_START = (
    *("start_line", "line_start", "from_line", "line_from", "first_line"),
    *("range.start.line", "line_range.start"),
)
_LINE = ("line", "line_number", "line_no", "lineno", "lines", "line_range", "new_line")
_END = (
    *("end_line", "line_end", "to_line", "line_to", "last_line"),
    *("range.end.line", "line_range.end"),
)
PLACE_FIELDS = frozenset((*_PATH, *_START, *_LINE, *_END, "old_line", "side"))

_OLD_SIDES = ("left", "old", "base", "before", "removed", "deleted")
_NEW_SIDES = ("right", "new", "head", "after", "added")
_EITHER = r"|(^|[._])(loc|locations?|where|place)$"
_LIKE_A_PATH = re.compile(r"(^|[._])((file)?paths?|files?|filenames?|uri|flie|fiel|pth)$" + _EITHER)
_LIKE_A_LINE = re.compile(
    r"(^|[._])(lines?|lien|ln|rows?|range|span|region|position|pos)"
    r"(_?(no|nr|num|numbers?|start|begin|range))?(\.|$)|(^|[._])(start|begin)(_?line)?$" + _EITHER
)


class WrittenPlace(NamedTuple):
    path: str | None
    line: int | None
    end_line: int | None
    on_old_side: bool
    problem: str | None
    """Why a part of it could not be read."""


def read_place(item: Mapping[str, Any]) -> WrittenPlace:
    fields = {
        snake_case(name).removeprefix("location.").removeprefix("code_location."): value
        for name, value in leaves(item).items()
        if value not in (None, "", [])
    }

    def first(names: tuple[str, ...]) -> Any:
        return next((fields[name] for name in names if name in fields), None)

    spelled = first(_PATH)
    path = repository_path(well_formed(spelled)) if isinstance(spelled, str) else None
    start, line, end = first(_START), first(_LINE), first(_END)
    side = str(fields.get("side", "new")).strip().lower()
    if start is None and line is None and "old_line" in fields:
        line, side = fields["old_line"], "old"
    if start is None:
        start = line
    elif end is None and line != start:  # GitHub's `line` is the last of a range
        end = line
    try:
        lines = line_range(start, end)
        if lines[0] and side not in _OLD_SIDES + _NEW_SIDES:
            raise Unreadable(f"{one_line(side, 40)!r} is no side of a diff. Write LEFT or RIGHT")
    except Unreadable as error:
        return WrittenPlace(path or None, None, None, False, str(error))
    unknown = [name for name in fields if name not in PLACE_FIELDS]
    if fields.get("location", spelled) != spelled:  # it stands beside a path, and may hold a line
        unknown.append("location")
    is_text = spelled is None or path is not None
    problem = _overlooked(unknown, path, lines[0]) if is_text else "its path is not text"
    return WrittenPlace(path or None, *lines, side in _OLD_SIDES, problem)


def _overlooked(names: list[str], path: str | None, line: int | None) -> str | None:
    for ours, value, alike in (("path", path, _LIKE_A_PATH), ("line", line, _LIKE_A_LINE)):
        if not value and (name := next(filter(alike.search, names), None)):
            return f"`{one_line(name, 40)}` is unknown. Rename it to `{ours}`"
    return None


def leaves(item: Mapping[str, Any], depth: int = 4) -> dict[str, Any]:
    """Return the values of nested objects, under dotted names. A `repro` stays whole."""
    flat: dict[str, Any] = {}
    for name, value in item.items():
        if isinstance(value, dict) and depth and name.lower() != "repro":
            flat |= {f"{name}.{inner}": leaf for inner, leaf in leaves(value, depth - 1).items()}
        else:
            flat[name] = value
    return flat


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s-]+", "_", name.strip()).lower()
