"""What must be known of a test framework."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pytest_eyeful.text import without_colour

TestStatus = Literal["passed", "failed", "skipped"]
TestStatuses = dict[str, TestStatus]


class Logged(NamedTuple):
    name: str
    result: TestStatus
    failure: str = ""
    """What the test said as it failed."""


@dataclass(frozen=True, kw_only=True)
class Runner:
    parse_log: Callable[[str], Iterable[Logged | tuple[str, TestStatus]]]
    reports: str | None = None
    """A pattern for the names of the files that it writes, which are read in place of its log."""
    own_files: str
    """A pattern for the paths of its tests, and of the settings that could change their results."""
    env: Mapping[str, str] = field(default_factory=dict)
    installer: Literal["pip", "npm"] = "pip"
    """What installs a subject's `requirements`."""
    did_not_run: tuple[int, ...] = ()
    """Exit codes that mean that no test was run."""
    found_no_tests: Callable[[int, str], bool] = lambda exit_code, log: False
    """Whether an exit code and a log are those of a sound command in a project without tests."""
    result_of: Callable[[str, TestStatuses], TestStatus | None] = lambda test, results: results.get(
        test
    )
    """Looks up a test as a dataset spells it."""
    selects_by_logged_name: bool = False
    """Whether a name from its log can stand for `{test}` in a command."""
    is_test: Callable[[str], bool] = lambda name: True
    """False for a name in its log that is no test, such as a module that did not load."""
    without_source: Callable[[str], str] = lambda log: log
    """Its log, less the source code that it quotes."""

    def read(self, *logs: str) -> list[Logged]:
        """Read the logs. Where a name stands twice, a failure wins."""
        tests: dict[str, Logged] = {}
        for log in logs:
            for test in (Logged(*each) for each in self.parse_log(without_colour(log))):
                if test.name not in tests or tests[test.name].result != "failed":
                    tests[test.name] = test
        return list(tests.values())
