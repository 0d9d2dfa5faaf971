"""Dates as people and spreadsheets spell them. One without a zone is in UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.text import one_line

_NUMERIC = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
_ZONE = re.compile(r"(?<![A-Za-z])(?!UTC|GMT|[AP]M)[A-Z]{2,4}T$")


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What a column of dates like 03/04/2025 gives away of its order."""
    numeric = filter(None, map(_NUMERIC.match, texts))
    signs = {int(n[3]) <= 12 for n in numeric if n[2] == "." or max(int(n[1]), int(n[3])) > 12}
    return signs.pop() if len(signs) == 1 else None


def read(text: str, day_first: bool | None = None) -> datetime:
    fix = "Write it like 2025-04-03 or 2025-04-03T14:30:00Z"
    if numeric := _NUMERIC.match(text):
        day_first = day_comes_first([text]) if day_first is None else day_first
        if day_first is None and int(numeric[1]) != int(numeric[3]):
            raise Unreadable(f"{one_line(text, 40)!r} could be day or month first. {fix}")
    try:
        moment = _parse(text, bool(numeric and day_first))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        raise Unreadable(f"{one_line(text, 40)!r} is not a whole date. {fix}") from None


def _parse(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.match(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?$", text):
        return datetime.fromisoformat(text)
    from dateutil import parser

    if len(text) > 100 or _ZONE.search(text) or re.fullmatch(r"\d{5,7}([.,]\d+)?", text):
        raise ValueError  # a zone by its letters, or a spreadsheet's count of days
    # Its parser fills in what is absent, and two defaults show where it did.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
    first, second = (parser.parse(text, default=each, dayfirst=day_first) for each in defaults)
    if first != second:
        raise ValueError
    moment: datetime = first
    return moment
