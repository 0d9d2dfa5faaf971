"""What can be counted in a change without understanding it."""

import difflib
import functools
import re
from collections.abc import Sequence

import numpy as np

from tools.suite.audit import Numbers
from tools.suite.functions import Function
from tools.suite.project import Project

_PATTERNS = {
    "lines": r"\n",
    "characters": r"\S",
    "branches": r"\b(if|elif|case)\b",
    "loops": r"\b(for|while)\b",
    "returns": r"\b(return|yield)\b",
    "raises": r"\b(raise|throw)\b",
    "handlers": r"\b(except|catch)\b",
    "numbers": r"\b\d+\b",
    "quotes": r"['\"`]",
    "calls": r"\w\(",
    "subscripts": r"[\w)]\[",
    "arithmetic": r" [-+*/%]=? ",
    "comparisons": r"[<>=!]=| [<>] ",
    "logic": r"\b(and|or|not)\b|&&|\|\|",
    "attributes": r"\w\.\w",
    "assignments": r" = ",
    "nulls": r"\b(None|null|undefined)\b",
    "comments": r"(?m)^\s*(#|//)",
}
_UNSEEN_PATTERNS = {
    "type checks": r"\b(isinstance|typeof|instanceof)\b",
    "string methods": r"\.(split|[lr]?strip|trim|replace|join|starts[wW]ith|ends[wW]ith|slice)\(",
    "constants": r"\b[A-Z][A-Z_]{2,}\b",
    "else": r"\belse\b",
    "commas": r",",
    "blank lines": r"(?m)^\s*\n",
    "backslashes": r"\\",
}
_OWN = (
    *_PATTERNS,
    *("docstring", "depth", "longest line", "distinct names", "private", "method", "name length"),
    *("lines added", "lines deleted", "net lines", "hunks", "branches deleted", "net characters"),
    *("uses in tests", "file length"),
)
_AMONG_OTHERS = ("place in the diff", "others in its file", "distance", "links", "oddness")

MATCHED = (*_OWN, *_AMONG_OTHERS)
"""The features by which decoys are chosen."""
UNSEEN = (*_UNSEEN_PATTERNS, "uses in the code", "place in its file", "mean line length")
"""Features that the choice never reads. They show how a rule that nobody thought of would do."""


def own(project: Project, version: str, function: Function, base: str) -> Numbers:
    """The matched features that do not depend on the other functions shown."""
    name = function.short_name
    counts = {
        **_of_text(function.text),
        **_of_edit(base, function.text),
        "private": name.startswith("_"),
        "method": "." in function.name,
        "name length": len(name),
        "uses in tests": project.words(version, in_tests=True)[name],
        "file length": project.files(version)[function.path].count("\n"),
    }
    return _scaled([counts[feature] for feature in _OWN])


def matched(functions: Sequence[Function], owns: Numbers, groups: Numbers) -> Numbers:
    """All matched features, by group and member. A group is a row of indices into `functions`."""

    def pairs(table: Sequence[Sequence[float]] | Numbers) -> Numbers:
        """For each member, the sum of its entries against its whole group."""
        return np.asarray(np.asarray(table)[groups[:, :, None], groups[:, None, :]].sum(axis=2))

    words = [set(re.findall(r"\w+", function.text)) for function in functions]
    names = np.array([[other.short_name in each for other in functions] for each in words])
    among_others = [
        pairs([[(a.path, a.line) > (b.path, b.line) for b in functions] for a in functions]),
        pairs([[a.path == b.path for b in functions] for a in functions]),
        pairs([[_distance(a, b) for b in functions] for a in functions]),
        pairs(names | names.T | np.eye(len(functions), dtype=bool)),
        pairs(abs(owns[:, None] - owns[None]).mean(axis=2)),
    ]
    return np.concatenate([owns[groups], np.stack(among_others, axis=2)], axis=2).round(3)


def unseen(project: Project, version: str, function: Function) -> Numbers:
    text, file = function.text, project.files(version)[function.path]
    counts = [len(re.findall(pattern, text)) for pattern in _UNSEEN_PATTERNS.values()]
    uses = project.words(version, in_tests=False)[function.short_name]
    place = function.line / (file.count("\n") + 1)
    return _scaled([*counts, uses, place, len(text) / len(text.splitlines())]).round(3)


def _distance(a: Function, b: Function) -> float:
    return float(np.log1p(abs(a.line - b.line))) if a.path == b.path else 10.0


def _scaled(counts: Sequence[float]) -> Numbers:
    values = np.array(counts, dtype=float)
    return np.asarray(np.sign(values) * np.log1p(abs(values)))


@functools.cache
def _of_text(text: str) -> dict[str, int]:
    code = re.sub(r'(?s)""".*?"""', "", text)
    indents = [len(line) - len(line.lstrip()) for line in code.splitlines() if line.strip()]
    return {name: len(re.findall(pattern, code)) for name, pattern in _PATTERNS.items()} | {
        "docstring": len(text) - len(code),
        "depth": max(indents) - min(indents),
        "longest line": max(map(len, text.splitlines())),
        "distinct names": len(set(re.findall(r"\w+", code))),
    }


def _of_edit(old: str, new: str) -> dict[str, int]:
    diff = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    added, deleted, hunks = ([line for line in diff if line[0] == sign] for sign in "+-@")
    return {
        "lines added": len(added),
        "lines deleted": len(deleted),
        "net lines": len(added) - len(deleted),
        "hunks": len(hunks),
        "branches deleted": len(re.findall(_PATTERNS["branches"], "\n".join(deleted))),
        "net characters": len(new) - len(old),
    }
