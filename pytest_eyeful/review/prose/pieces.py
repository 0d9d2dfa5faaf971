"""A review's text as numbered pieces, which a model can point to."""

import re
from collections.abc import Iterable
from itertools import groupby, pairwise

BOUNDARY = re.compile(
    r"\n(?=[^\S\n]*\S)"
    r"|(?<=[^\d\s.][.!?]) +(?=\S)|(?<=\d\d\.) +(?=[A-Z])|[。！？](?=\S)"  # noqa: RUF001
    r"|(?:<br ?/?>|</(?:td|li|p|summary|details)>)(?=[^\n])"
)
"""A piece ends with its line, its sentence or its HTML block. A needless cut does no harm."""


class Pieces:
    """Together they are the whole text. They are numbered from 1."""

    def __init__(self, text: str) -> None:
        cuts = [0, *(found.end() for found in BOUNDARY.finditer(text)), len(text)]
        self._pieces = [text[start:end] for start, end in pairwise(cuts)]

    def __len__(self) -> int:
        return len(self._pieces)

    def numbered(self) -> str:
        """Put each piece on a line of its own, and keep the gaps between paragraphs."""
        return "\n".join(
            f"§{number} {piece.rstrip()}" + "\n" * (piece.count("\n") > 1)
            for number, piece in enumerate(self._pieces, start=1)
        )

    def quote(self, numbers: Iterable[int]) -> str:
        """Give these pieces as they were written, with a line break for what lies between."""
        runs = groupby(enumerate(sorted(set(numbers))), lambda each: each[1] - each[0])
        stretches = ("".join(self._pieces[number - 1] for _, number in run) for _, run in runs)
        return "\n".join(map(str.strip, stretches))
