"""How alike texts are: by their words, by MiniLM, or by an embeddings endpoint."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.similarity import lexical

_ENDPOINT = "endpoint:"


class Similarity(Protocol):
    @property
    def version(self) -> str: ...

    def to_each(self, text: str, others: Sequence[str]) -> list[float]: ...


class Words:
    version = "lexical 1"

    def to_each(self, text: str, others: Sequence[str]) -> list[float]:
        return [lexical.similarity(text, other) for other in others]


def checked(name: str) -> str:
    if name not in ("lexical", "minilm") and not (name.startswith(_ENDPOINT) and name != _ENDPOINT):
        raise EyefulError(
            f"similarity={name!r} is unknown. Use 'lexical', 'minilm' or '{_ENDPOINT}MODEL'."
        )
    return name


def named(name: str) -> Similarity:
    if checked(name) == "lexical":
        return Words()
    from pytest_eyeful.llm.usage_log import current_log

    return _embeddings(name, current_log().meter.cache.root)


@functools.cache
def _embeddings(name: str, _cache: Path) -> Similarity:
    """One for each cache, since it keeps the vectors that it has read."""
    from pytest_eyeful.similarity import embeddings

    return embeddings.MiniLM() if name == "minilm" else embeddings.Remote(name[len(_ENDPOINT) :])
