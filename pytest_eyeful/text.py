"""Handling of text that someone else wrote."""

import codecs
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from pytest_eyeful.errors import Unreadable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL)
_JSON_START = re.compile(r'\{\s*"|\[\s*[{\]]')
_LINES = re.compile(r"[Ll]?(\d{1,9})(?:[.,]0{1,2})?(?:\s*[-–]\s*[Ll]?(\d{1,9}))?")
_GIT_QUOTED = re.compile(r'"((?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*)"')
_WITH_LINES = re.compile(
    r"(.+?)(?:[:#]| ?\((?:lines? )?|,? lines? )(L?\d{1,9}(?:[-–]L?\d{1,9})?)(?:[:,]\d+)?[:)]?"
)
_MOST_BROKEN_VALUES = 1000


def escape_controls(text: str) -> str:
    """`text` with terminal escapes spelled out and CI workflow commands defused."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", text).replace("##[", "## [")


def without_colour(text: str) -> str:
    return re.sub(r"(\x1b|\\u001b)\[[0-9;]*[mK]", "", text)


def one_line(text: str, limit: int = 200) -> str:
    """The start of `text` as one inert line."""
    line = escape_controls(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def well_formed(text: str) -> str:
    """`text` without lone surrogates, which JSON escapes can spell but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)


def composed(text: str) -> str:
    """macOS writes é as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", text)


def tail(text: str, limit: int = 2000) -> str:
    text = text.strip()
    return text if len(text) <= limit else "…" + text[-limit:]


def clip(text: str, limit: int) -> str:
    """`text`, less its middle if it is longer than `limit`."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def repository_path(path: str) -> str:
    """`path` as git spells it, from a Windows path, a file's URI or a quoted one."""
    path = git_unquoted(path.strip())
    if quoted := re.fullmatch(r"""([`'"])(.+)\1""", path):
        path = quoted[2]
    if path.startswith("file:/"):
        path = unquote(re.sub(r"^file:(//[^/]*)?", "", path))
    return re.sub(r"^(\./)+", "", path.replace("\\", "/"))


def git_unquoted(path: str) -> str:
    """git puts an unusual name in quotes, and spells its bytes in octal."""
    if not (quoted := _GIT_QUOTED.fullmatch(path)):
        return path
    spelled = codecs.decode(well_formed(quoted[1]).encode(), "unicode_escape")
    return spelled.encode("latin-1").decode(errors="replace")


def split_lines(path: str) -> tuple[str, int | None, int | None]:
    """The parts of cart.py:41, cart.py:41-44, cart.py:41:7, cart.py#L41 or cart.py(41)."""
    found = _WITH_LINES.fullmatch(path)
    return (repository_path(found[1]), *line_range(found[2])) if found else (path, None, None)


def line_range(start: object, end: object = None) -> tuple[int | None, int | None]:
    """Lines as people and programs write them: 41, "41", "41.0", "L41", "41-44", 0 for none."""
    first, last = _lines(start)
    last = _lines(end)[0] or last
    if first is None or last is None:
        return first or last, None
    return min(first, last), max(first, last)


def _lines(value: object) -> tuple[int | None, int | None]:
    spelled = "" if value is None else str(value).strip()
    if spelled.lower() in ("", "-", "-1", "n/a", "na", "nan", "null", "none"):
        return None, None
    if not (found := _LINES.fullmatch(spelled)):
        raise Unreadable(f"{one_line(spelled, 40)!r} is not a line number. Write one like 41")
    return int(found[1]) or None, int(found[2] or 0) or None


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text.removeprefix("\ufeff"))


class Embedded(NamedTuple):
    """A stretch of text that starts like JSON. `value` is None where it breaks off."""

    value: Any
    start: int
    end: int


def embedded_json(text: str) -> Iterator[Embedded]:
    """The outermost JSON objects and lists in `text`, whether bare, fenced or in prose."""
    decoder = json.JSONDecoder(strict=False)
    position = broken = 0
    while found := _JSON_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            # Skipping to the fault keeps parts of a cut-off document from passing for a whole.
            value, position = None, max(error.pos, found.start() + 1)
            broken += 1
            if broken > _MOST_BROKEN_VALUES:
                raise Unreadable("it is full of broken JSON") from None
        except (RecursionError, ValueError):
            raise Unreadable("its JSON is nested too deeply, or holds a huge number") from None
        yield Embedded(value, found.start(), position)


def subject_id(name: str) -> str:
    """A pull request's URL stands for the subject OWNER/REPO/pull/N."""
    return name.removeprefix("https://github.com/")


def json_object(text: str) -> dict[str, Any]:
    """Empty where `text` is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
