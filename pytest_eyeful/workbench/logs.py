"""Reads which tests passed from the logs of pytest, Django's runner and sympy's."""

import re
from collections.abc import Iterable
from typing import Literal

from pytest_eyeful.model import LogFormat

Result = Literal["passed", "failed", "skipped"]

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PYTEST_SUMMARY = re.compile(r"(?m)^=+ short test summary info =+$")
_PYTEST_LINE = re.compile(r"(PASSED|XFAIL|XPASS|FAILED|ERROR) (.+)")
_PYTEST_SUBTEST = re.compile(r"SUBFAIL(?:ED)?.*?[\])] (\S+\.py::.+)")
_PYTEST_ID = re.compile(r"([^\[]+?(?:\[.*?\])?)(?: - .*)?")
_PATH_PARAMETER = re.compile(r"\[/[^/*][^*]*/(?=[^/*]*\]$)")
_DJANGO_TEST = re.compile(r"(test\w*) \(([\w.]+?)(?:\.\1)?\)")
_DJANGO_RESULTS: dict[str, Result] = {
    "ok": "passed",
    "OK": "passed",
    "expected failure": "passed",
    "FAIL": "failed",
    "ERROR": "failed",
    "unexpected success": "failed",
}


def read(log: str, style: LogFormat) -> dict[str, Result]:
    """Each test's result. Where a name stands twice, a failure wins."""
    reader = {"pytest": _pytest, "django": _django, "sympy": _sympy}[style]
    results: dict[str, Result] = {}
    for name, result in reader(_COLOUR.sub("", log)):
        if results.get(name) != "failed":
            results[name] = result
    return results


def result_of(test: str, results: dict[str, Result]) -> Result | None:
    """SWE-bench cuts ids at a space, and paths in them to a name. All matches must agree."""
    if django := _DJANGO_TEST.fullmatch(test):  # from Python 3.11 on, it repeats the method
        test = f"{django[1]} ({django[2]})"
    if test in results:
        return results[test]
    cut_short = test.count("[") > test.count("]")
    found = {
        result
        for name, result in results.items()
        if (cut_short and name.startswith(test)) or _PATH_PARAMETER.sub("[/", name) == test
    }
    return found.pop() if len(found) == 1 else None


def _pytest(log: str) -> Iterable[tuple[str, Result]]:
    # Only the last summary is pytest's own: tests can print anything before it.
    *before, summary = _PYTEST_SUMMARY.split(log)
    for line in summary.split("\n") if before else ():
        if subtest := _PYTEST_SUBTEST.fullmatch(line):
            line = f"FAILED {subtest[1]}"
        if found := _PYTEST_LINE.fullmatch(line):
            word, rest = found.groups()
            named = None if word == "PASSED" else _PYTEST_ID.fullmatch(rest)
            yield named[1] if named else rest, "failed" if word in ("FAILED", "ERROR") else "passed"


def _django(log: str) -> Iterable[tuple[str, Result]]:
    """A test with a docstring goes by its first line as well as by its name."""
    names: list[str] = []
    for line in log.splitlines():
        label, dots, said = line.strip().rpartition(" ... ")
        if not dots and line.rstrip().endswith(" ..."):
            label, dots, said = line.strip().removesuffix(" ..."), " ... ", ""
        if failed := re.match(rf"(?:FAIL|ERROR): {_DJANGO_TEST.pattern}", line):
            yield f"{failed[1]} ({failed[2]})", "failed"
        elif test := _DJANGO_TEST.match(line.strip()):
            names = [f"{test[1]} ({test[2]})"]
        elif dots and len(names) == 1:
            names.append(label)
        result = "skipped" if said.startswith("skipped") else _DJANGO_RESULTS.get(said)
        if result:
            yield from ((name, result) for name in names)
            names = []


def _sympy(log: str) -> Iterable[tuple[str, Result]]:
    for name, said in re.findall(r"(?m)^(test_\w+) (?:.* )?(ok|F|E)(?: +\[(?:OK|FAIL)\])? *$", log):
        yield name, "passed" if said == "ok" else "failed"
