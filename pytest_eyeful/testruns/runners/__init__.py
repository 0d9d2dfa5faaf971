"""The test frameworks, one a file."""

import re

from pytest_eyeful.testruns.runners.django import DJANGO
from pytest_eyeful.testruns.runners.go import GO
from pytest_eyeful.testruns.runners.jest import JEST
from pytest_eyeful.testruns.runners.junit import JUNIT
from pytest_eyeful.testruns.runners.node import NODE
from pytest_eyeful.testruns.runners.protocol import Runner
from pytest_eyeful.testruns.runners.pytest import PYTEST
from pytest_eyeful.testruns.runners.sympy import SYMPY

RUNNERS: dict[str, Runner] = {
    "pytest": PYTEST,
    "django": DJANGO,
    "sympy": SYMPY,
    "node": NODE,
    "go": GO,
    "jest": JEST,
    "junit": JUNIT,
}
"""By the name that a subject gives as `tests.log`."""

CODE = re.compile(
    r"\.(pyi?|pyx|[ch]|cc|[ch]pp|cs|rs|go|[cm]?[jt]sx?|vue|svelte|java|kt|scala|swift|exs?|php|p[lm]"
    r"|lua|rb|sh|sql|html|jinja2?)$"
)
_OWN_FILES = "|".join(runner.own_files for runner in RUNNERS.values())
_TEST_PATH = re.compile(
    r"(^|/)(tests?|testing|__tests__|spec)/"
    rf"|(^|/)(test_[^/]*|[^/]*(_test|\.test|\.spec)\.\w+|{_OWN_FILES})$"
)
_SETTINGS = re.compile(
    rf"(^|/)(\.|node_modules/|setupTests\.|({_OWN_FILES})$)|\.(conf|config|setup)\.\w+$"
)


def is_plain_code(path: str) -> bool:
    """Tell code from data, and from the files that a runner loads of its own accord."""
    return bool(CODE.search(path)) and not _SETTINGS.search(path)


def is_test_path(path: str) -> bool:
    """By the usual names in any language, and by those that a runner adds."""
    return bool(_TEST_PATH.search(path))
