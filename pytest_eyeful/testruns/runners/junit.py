"""Any command that writes JUnit XML, as Vitest, Mocha and `node --test` can."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

from pytest_eyeful.testruns.runners.protocol import Logged, Runner

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_SAYS_NOTHING = ("", "test", "pytest", "Mocha Tests")
"""What some programs call every suite or class."""


def _parse_log(report: str) -> Iterable[Logged]:
    try:
        return list(_cases(ElementTree.fromstring(_NOT_XML.sub("", report).strip()), ()))
    except ElementTree.ParseError:
        return []  # tests write other XML too


def _cases(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterable[Logged]:
    if element.tag in ("testsuites", "testsuite"):
        own = (element.get("name", ""),) if element.tag == "testsuite" else ()
        for child in element:
            yield from _cases(child, (*suites, *own))
    elif element.tag == "testcase":
        groups = (
            each for each in (*suites, element.get("classname", "")) if each not in _SAYS_NOTHING
        )
        name = " > ".join(dict.fromkeys([*groups, element.get("name", "")]))
        failures = [*element.findall("failure"), *element.findall("error")]
        if element.find("skipped") is not None:
            yield Logged(name, "skipped")
        elif failures:
            said = failures[0].get("message") or failures[0].text or ""
            yield Logged(name, "failed", said.replace("&quot;", '"'))  # Node escapes it twice
        else:
            yield Logged(name, "passed")


JUNIT = Runner(
    parse_log=_parse_log,
    reports="*.xml",
    own_files=r"vitest\.config\.\w+|\.mocharc\.\w+",
    env={"CI": "true", "NO_COLOR": "1"},
    installer="npm",
    is_test=lambda name: not re.search(r"\.[cm]?[jt]sx?$", name),
)
