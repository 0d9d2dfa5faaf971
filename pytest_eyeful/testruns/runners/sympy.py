"""SymPy's own runner, bin/test."""

import re
from collections.abc import Iterable

from pytest_eyeful.testruns.runners.protocol import Runner, TestStatus


def _parse_log(log: str) -> Iterable[tuple[str, TestStatus]]:
    for name, said in re.findall(r"(?m)^(test_\w+) (?:.* )?(ok|F|E)(?: +\[(?:OK|FAIL)\])? *$", log):
        yield name, "passed" if said == "ok" else "failed"


SYMPY = Runner(parse_log=_parse_log, own_files=r"test_[^/]*\.py", did_not_run=(2,))
