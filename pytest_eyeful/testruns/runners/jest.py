"""Jest, which writes JSON of its own and needs another package for JUnit XML."""

from collections.abc import Iterable

import msgspec

from pytest_eyeful.testruns.runners.protocol import Logged, Runner, TestStatus

REPORT = "jest-report.json"
_RESULTS: dict[str, TestStatus] = {"passed": "passed", "failed": "failed"}


class _JestTest(msgspec.Struct, rename="camel"):
    full_name: str
    status: str
    failure_messages: list[str] = []


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    message: str = ""
    assertion_results: list[_JestTest] = []


class _JestReport(msgspec.Struct, rename="camel"):
    test_results: list[_File]


def _parse_log(report: str) -> Iterable[Logged]:
    try:
        files = msgspec.json.decode(report, type=_JestReport).test_results
    except msgspec.DecodeError:
        return
    for file in files:
        if file.status == "failed" and not file.assertion_results:
            yield Logged(file.name, "failed", file.message)
        for test in file.assertion_results:
            result = _RESULTS.get(test.status, "skipped")
            yield Logged(
                f"{file.name} > {test.full_name}", result, "\n".join(test.failure_messages)
            )


JEST = Runner(
    parse_log=_parse_log,
    reports=REPORT,
    own_files=r"jest\.config\.\w+|__(snapshots|mocks)__/.*",
    env={"CI": "true", "NO_COLOR": "1"},
    installer="npm",
    is_test=lambda name: " > " in name,
)
