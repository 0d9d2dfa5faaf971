"""Follows lines of source back through history."""

import difflib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Span
from pytest_eyeful.repo import diffs, git
from pytest_eyeful.text import git_unquoted

_INERT = re.compile(
    r"\s*(#(?!\w)|//|/\*|\*( |/|$)|import\b|from \S+ import\b|(\"\"\"|''')|[\])}{;,\s]*$)"
)
_BLAMED = re.compile(r"(?ms)^([0-9a-f]{40,64}) (\d+) (\d+).*?^filename (.*?)\n\t(.*?)$")
_ALIKE = 0.6
_SHORTEST_VALUE = 8
NEAR = 10
"""Lines, as for the judge's position gate."""
LONGEST_PLACE = 40


class Line(NamedTuple):
    path: str
    number: int
    text: str
    is_changed: bool = True
    """False for a line beside which the fix only added code."""


class Hunk(NamedTuple):
    old_path: str | None
    new_path: str | None
    old_start: int
    """How many lines stand before it."""
    new_start: int
    removed: list[str]
    added: list[str]

    @property
    def old_lines(self) -> list[Line]:
        numbered = enumerate(self.removed, self.old_start + 1)
        return [Line(self.old_path or "", number, text) for number, text in numbered]

    @property
    def span(self) -> Span:
        """Its lines on the new side. A removal stands on the line before it."""
        line = max(self.new_start + bool(self.added), 1)
        return Span(self.new_path or self.old_path or "", line, line + len(self.added[1:]))

    def distance_to(self, line: Line) -> float:
        """From its new side."""
        if line.path != self.new_path:
            return float("inf")
        return max(
            self.new_start + 1 - line.number, line.number - self.new_start - len(self.added), 0
        )


def is_inert(text: str) -> bool:
    """Blank lines, comments, imports and lone brackets say nothing of where a bug is."""
    return bool(_INERT.match(text))


def hunks_of(diff: str) -> list[Hunk]:
    """Of a diff with no context."""
    return [
        Hunk(
            *diffs.names(file),
            hunk.source_start - (hunk.source_length > 0),
            hunk.target_start - (hunk.target_length > 0),
            [line.value.removesuffix("\n") for line in hunk if line.is_removed],
            [line.value.removesuffix("\n") for line in hunk if line.is_added],
        )
        for file in diffs.parse(diff)
        for hunk in file
    ]


def diff_between(repository: Path, old: str, new: str, *paths: str, context: int = 0) -> str:
    options = ("-p", f"-U{context}", "-M", old, new, "--", *(f":(literal){path}" for path in paths))
    return git.run(repository, "diff-tree", *options, theirs=True).decode(errors="replace")


def hunks_between(repository: Path, old: str, new: str, *paths: str) -> list[Hunk]:
    return hunks_of(diff_between(repository, old, new, *paths))


def lines_of(repository: Path, commit: str, path: str) -> list[str]:
    content = git.run(repository, "cat-file", "blob", f"{commit}:{path}", theirs=True)
    return content.decode(errors="replace").removesuffix("\n").split("\n")


def touched(repository: Path, before: str, hunks: Sequence[Hunk]) -> list[Line]:
    """The lines that `hunks` change, and those beside which they only add code."""
    changed: list[Line] = []
    inside: list[Line] = []
    between: list[Line] = []
    for hunk in hunks:
        added = [text for text in hunk.added if not is_inert(text)]
        if own := [line for line in hunk.old_lines if not is_inert(line.text)]:
            changed += own
        elif added:  # unindented code is likely a new function, which the others call
            beside = _beside(repository, before, hunk)
            (inside if added[0][0].isspace() else between).extend(beside)
    return changed + inside or between or [line for hunk in hunks for line in hunk.old_lines]


def blame(
    repository: Path, commit: str, lines: Iterable[Line], copies: bool = True
) -> dict[str, list[Line]]:
    """The commits that wrote `lines`, each with them as it left them. Moves are seen through."""
    origins: dict[str, list[Line]] = {}
    for path, own in grouped(lines, lambda line: line.path).items():
        asked = {line.number: line for line in reversed(own)}  # The first of a number stands.
        options = ("--line-porcelain", "--no-textconv", "-w", "-M", *["-C"] * copies)
        ranges = (f"-L{number},{number}" for number in asked)
        said = git.run(repository, "blame", *options, *ranges, commit, "--", path, theirs=True)
        for origin, then, now, name, text in _BLAMED.findall(said.decode(errors="replace")):
            line = Line(git_unquoted(name), int(then), text, asked[int(now)].is_changed)
            origins.setdefault(origin, []).append(line)
    return origins


def earlier(
    repository: Path, before: str, hunks: Sequence[Hunk], lines: Iterable[Line]
) -> list[Line]:
    """What `lines` were before `hunks` wrote them, or else the lines beside which they came."""
    found = []
    for line in lines:
        own = [hunk for hunk in hunks if hunk.distance_to(line) == 0]
        if not own:
            found.append(_before(line, hunks))
        elif old := _most_alike(line, own, 0) or _most_alike(line, hunks, _ALIKE):
            found.append(old._replace(is_changed=line.is_changed))
        else:
            found += _pulled_out_of(line, hunks) or _beside(repository, before, own[0])
    return found


def carried(repository: Path, old: str, new: str, lines: Iterable[Line], *paths: str) -> list[Line]:
    """Where lines of `old` stand in `new`, which may be the earlier commit."""
    hunks = hunks_between(repository, new, old, *paths)
    gone = {hunk.new_path for hunk in hunks if not hunk.old_path}
    return [_before(line, hunks) for line in lines if line.path not in gone]


def _before(line: Line, hunks: Sequence[Hunk]) -> Line:
    path, number = line.path, line.number
    for hunk in (hunk for hunk in hunks if hunk.new_path == line.path):
        path = hunk.old_path or path
        if hunk.distance_to(line) == 0:
            number = hunk.old_start + min(line.number - hunk.new_start, len(hunk.removed))
        elif hunk.new_start < line.number:
            number += len(hunk.removed) - len(hunk.added)
    return line._replace(path=path, number=max(number, 1))


def _most_alike(line: Line, hunks: Iterable[Hunk], least: float) -> Line | None:
    old = [each for hunk in hunks for each in hunk.old_lines if not is_inert(each.text)]
    by_text = {each.text.strip(): each for each in old}
    best = difflib.get_close_matches(line.text.strip(), by_text, 1, least)
    return by_text[best[0]] if best else None


def _pulled_out_of(line: Line, hunks: Iterable[Hunk]) -> list[Line]:
    """The lines that held the value to which `line` gives a name."""
    value = line.text.partition(" = ")[2].strip("; ")
    least = max(_ALIKE * len(value), _SHORTEST_VALUE)
    return [
        old._replace(is_changed=line.is_changed)
        for hunk in hunks
        if hunk.new_path == line.path
        for old in hunk.old_lines
        if difflib.SequenceMatcher(None, value, old.text).find_longest_match().size >= least
    ]


def _beside(repository: Path, commit: str, hunk: Hunk) -> list[Line]:
    if not hunk.old_path:
        return []
    numbered = enumerate(lines_of(repository, commit, hunk.old_path), 1)
    code = [Line(hunk.old_path, n, text, False) for n, text in numbered if not is_inert(text)]
    above = [line for line in code if line.number <= hunk.old_start]
    below = code[len(above) :][:1]
    if hunk.added and hunk.added[-1].lstrip().startswith("@"):  # a decorator
        return below
    # An unindented line below starts another function.
    is_apart = above and above[-1].text[0].isspace() and below and not below[0].text[0].isspace()
    return above[-1:] + ([] if is_apart else below)
