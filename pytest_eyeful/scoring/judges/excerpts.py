"""The code at the places of findings and defects."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pytest_eyeful.model import Defect, Finding
from pytest_eyeful.text import clip, well_formed

_LINES_AROUND = 8
_LONGEST = 24_000
"""The characters of one excerpt, which is about 500 lines."""
_DEFINITION = re.compile(
    r"\b(?:def|function|func|fn|fun)\s+(?:\([^()]*\)\s*)?(\w+)"
    r"|\b(\w+)\s*[:=]\s*(?:async\s+)?(?:function\b|\([^()]*\)\s*=>)"
    r"|\b(?!(?:if|for|while|switch|catch)\b)(\w+)\s*\([^()]*\)[^;()]*\{\s*$"
)

Placed = Finding | Defect


@dataclass(frozen=True)
class Code:
    read: Callable[[str], str | None]
    """Gives the text of a file at head, if it can be had."""

    def at(self, places: Sequence[Placed]) -> tuple[dict[str, str], str]:
        """Return numbered lines by their place, and a sentence on whatever is left out."""
        excerpts, lacking = {}, []
        for path, first, last in _joined(places):
            lines = enumerate(self._lines(path)[first - 1 : last], start=first)
            if text := "\n".join(f"{number} {line}" for number, line in lines):
                excerpts[f"{path} from line {first}"] = well_formed(clip(text, _LONGEST))
            if not 0 < len(text) <= _LONGEST:
                lacking.append(f"{'only the two ends' if text else 'none'} of the code in {path}")
        return excerpts, f"The model saw {', '.join(dict.fromkeys(lacking))}." if lacking else ""

    def links(self, finding: Finding, defect: Defect) -> bool:
        """Tell whether they are in one function, or one's text or lines name the other's."""
        own = self._function_at(finding)
        if own and (finding.path, own) == (defect.path, self._function_at(defect)):
            return True
        sides = (finding, defect, finding.message), (defect, finding, defect.description)
        return any(
            name in re.findall(r"\w+", " ".join([text, *self.at([one])[0].values()]))
            for one, other, text in sides
            if (name := self._function_at(other))
        )

    def _function_at(self, place: Placed) -> str | None:
        above = self._lines(place.path)[: place.line] if place.path and place.line else []
        found = (_DEFINITION.search(line[:500]) for line in reversed(above))
        return next(("".join(each.groups("")) for each in found if each), None)

    def _lines(self, path: str) -> list[str]:
        text = self.read(path)
        return text.removesuffix("\n").split("\n") if text else []


def place_of(each: Placed) -> str | None:
    lines = "-".join(map(str, dict.fromkeys(filter(None, (each.line, each.end_line)))))
    return ":".join(filter(None, (each.path, lines))) or None


def _joined(places: Sequence[Placed]) -> Iterator[tuple[str, int, int]]:
    """Yield the lines around the places. Those that overlap come as one."""
    spans = sorted(
        (each.path, max(1, each.line - _LINES_AROUND), (each.end_line or each.line) + _LINES_AROUND)
        for each in places
        if each.path and each.line
    )
    while spans:
        path, first, last = spans.pop(0)
        while spans and spans[0][0] == path and spans[0][1] <= last:
            last = max(last, spans.pop(0)[2])
        yield path, first, last
