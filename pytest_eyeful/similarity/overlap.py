"""What a finding and a defect's description have in common. It uses no corpus."""

import functools
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pytest_eyeful.similarity.lexical import STOCK_WORD, terms
from pytest_eyeful.text import composed

# Two texts about the same lines share a word or two, whatever they say. perf/judge.py has the
# data on which this was chosen.
_SHARED_BY_CHANCE = 2.0
_CHANCE_OF_A_WORD = 0.1
"""A very long description shares about this much of itself with any text."""
_SHARED_WITH_A_NEIGHBOUR = 0.6
_LONG = 3.7
"""The length of a description of about 14 key words."""
_MOST_OPENINGS = 12

_LINK = re.compile(r"https?://[!-~]+")
_CODE = re.compile(r"(?a)(```(?s:.*?)```|`[^`\n]+`|(?<![\w/])[\w/]+(?:\.\w+)+|\b\w+(?=\())")
_CODE_OR_END = re.compile(r"```(?s:.*?)```|`[^`\n]+`|(?P<end>(?:[.!?]|\*\*)\s+|\n+|\u3002)")
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese are read in pairs of characters
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]+)")
# Unrelated defects end in the same TypeError, so it says no more than "error" does.
_FAILURE = re.compile(r"(?i)rais(e[sd]?|ing)|throw(s|n|ing)?|\w*(error|exception)s?")


class _Term(NamedTuple):
    weight: float
    is_prose: bool
    """Whether it is a word of a sentence, rather than a name from the code."""
    spelling: str

    @property
    def is_key(self) -> bool:
        return self.weight > STOCK_WORD

    @property
    def explains(self) -> bool:
        return self.is_key and self.is_prose


class Overlap:
    """A *key word* is any word or name but those that every review uses."""

    def __init__(self, finding: str, description: str) -> None:
        self._said, self._known = _read(finding), _read(description)
        pairs = [(term, self._known[key]) for key, term in self._said.items() if key in self._known]
        self._shared = math.fsum(said.weight * known.weight for said, known in pairs)
        self._keys = [said for said, known in pairs if said.is_key and known.is_key]
        self._in_common = [said for said, _ in pairs]

    @property
    def key_words(self) -> list[str]:
        """Those that both texts have, as the finding spells them."""
        return [term.spelling for term in self._keys]

    @property
    def is_only_names(self) -> bool:
        """Whether the finding names the code, and has none of the words that say what is wrong."""
        known, shared = self._known.values(), self._in_common
        if not self._keys:
            return False
        if any(term.explains for term in known):
            return not any(term.explains for term in shared)
        # "getUser returns the incorrect value" says what is wrong in common words alone.
        return any(term.is_prose for term in known) and not any(term.is_prose for term in shared)

    @property
    def is_too_little(self) -> bool:
        """Whether they share under two key words, where the description has as many."""
        return len(self._keys) < min(2, sum(term.is_key for term in self._known.values()))

    @property
    def cosine(self) -> float:
        """From 0 to 1. It falls as either text says more that the other does not."""
        return _ratio(self._shared, _length(self._said) * _length(self._known))

    @property
    def at_one_place(self) -> float:
        """From 0 to 1: the cosine, less what any two texts about the same lines have in common.

        Of a long description, only the shared part may count instead. So a brief finding loses
        nothing to it, and a padded one still loses.
        """
        said, known = _length(self._said), _length(self._known)
        by_chance = min(_SHARED_WITH_A_NEIGHBOUR, self._shared / 2)
        beyond_chance = self._shared - max(_SHARED_BY_CHANCE, known**2 * _CHANCE_OF_A_WORD)
        focus = _ratio(math.sqrt(max(0, beyond_chance)), said)
        cosine = _ratio(self._shared - by_chance, said * known - by_chance)
        return max(cosine, focus) if known > _LONG else cosine


def openings(text: str) -> list[str]:
    """Give the whole text, and then its first sentence, its first two, and so on."""
    ends = (found.end() for found in _CODE_OR_END.finditer(text) if found["end"])
    return [text, *(text[:end] for end in islice(ends, _MOST_OPENINGS))]


@functools.lru_cache(maxsize=8192)
def _read(text: str) -> dict[str, _Term]:
    read: dict[str, _Term] = {}
    for word, is_code in _words(text):
        parts = list(terms(word))
        most = STOCK_WORD if _FAILURE.fullmatch(word) else math.inf
        is_name = any(key.startswith("#") for key, _ in parts)
        for key, weight in parts:
            term = _Term(min(weight, most), not (is_code or is_name), word)
            read[key] = max(read.get(key, term), term, key=lambda each: each[:2])
    return read


def _words(text: str) -> Iterator[tuple[str, bool]]:
    """Each word, and whether it is written as code."""
    for index, piece in enumerate(_CODE.split(_LINK.sub(" ", composed(text)))):
        for pair, word in _WORD.findall(piece):
            yield pair or word, index % 2 == 1


def _length(read: dict[str, _Term]) -> float:
    return math.hypot(*(term.weight for term in read.values()))


def _ratio(part: float, whole: float) -> float:
    return min(1.0, round(part / whole, 6)) if whole else 0.0
