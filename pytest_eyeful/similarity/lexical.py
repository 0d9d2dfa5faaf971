"""Similarity by shared words. It uses no corpus, so two texts always score the same."""

import functools
import math
import re
from collections.abc import Iterator

from pytest_eyeful.text import composed

_WORD_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_ENDINGS = ("ations", "ation", "ingly", "ing", "edly", "ed", "ies", "es", "ly", "s", "e", "y")
_STEM_LENGTH = 5
# A name like getUserId says where a problem is. Its parts would drown the words that say what.
_NAME, _NAME_PART, STOCK_WORD = 1.2, 0.3, 0.3

_FUNCTION_WORDS = """
    a about after again all also an and any are as at be because been before being both but by can
    could did do does doing due each either else etc for from had has have here how however if in
    instead into is it its just like may might more most must no nor not now of off on once one
    only or other our out over own same shall should since so some still such than that the their
    them then there these they this those though through thus to too under until up upon use used
    uses using very via was we were what when where whether which while who why will with within
    without would yet you your
"""
_STOCK_WORDS = """
    add allow behavior bug call case cause change check code consider correct current ensure error
    existing expected fail file fix function handle incorrect introduce issue lead line logic make
    method missing need new potential problem properly result return runtime set value variable
"""


def _stem(word: str) -> str:
    endings = (e for e in _ENDINGS if word.endswith(e) and len(word) - len(e) >= 3)
    return word.removesuffix(next(endings, ""))


_IGNORED = frozenset(_FUNCTION_WORDS.split())
_STOCK = frozenset(map(_stem, _STOCK_WORDS.split()))


def terms(word: str) -> Iterator[tuple[str, float]]:
    """The stem of a word, or a name and the stems of its parts, each with its weight."""
    parts = [part.lower() for part in _WORD_PARTS.findall(word)]
    if is_name := len(parts) > 1:
        yield "#" + "".join(parts), _NAME
    for stem in (_stem(part) for part in parts if len(part) > 1 and part not in _IGNORED):
        weight = (STOCK_WORD if stem in _STOCK else 1) * (_NAME_PART if is_name else 1)
        yield stem[:_STEM_LENGTH], weight


@functools.lru_cache(maxsize=8192)
def _vector(text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for word in re.findall(r"\w+", composed(text)):
        for term, weight in terms(word):
            weights[term] = max(weight, weights.get(term, 0))
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def similarity(a: str, b: str) -> float:
    """From 0, for no word in common, to 1."""
    other = _vector(b)
    return round(math.fsum(weight * other.get(term, 0) for term, weight in _vector(a).items()), 6)
