"""The test frameworks that mining can drive, and which of them a project uses."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from pytest_eyeful.testruns.runners import CODE, jest
from pytest_eyeful.text import json_object

_JS_MODULE = re.compile(
    r"(\.(test|spec)|[-_]test|(^|/)test"
    r"|(^|/)(tests?|spec|__tests__)/(?!(.*/)?(_|fixtures?\b|helpers?\b|support/|utils/|setup\.)).*)"
    r"\.[cm]?[jt]sx?$"
)
_HOW_TO_LOAD = re.compile(
    r" (?:(?:--(?:require|import|loader|ui|config)|-[ruc])[ =][^\s&|;]+|--experimental-[\w-]+)"
)


@dataclass(frozen=True, kw_only=True)
class Framework:
    """The defaults are those of most frameworks for JavaScript."""

    name: str
    program: str
    named_by: str
    """A pattern for the commands that run it."""
    log: str = "junit"
    options: str = ""
    """Those that make it report each test."""
    module: re.Pattern[str] = _JS_MODULE
    """A pattern for the files that hold tests, as opposed to helpers and data."""
    argument: Callable[[str], str] = lambda module: module
    separator: str = " "
    one: str = "{test}"
    all: str = ""
    only: Callable[[Collection[str]], str] = lambda tests: ""
    """Options that leave out most tests but these."""
    how_to_install: str = "Install what they need: for Node.js, run `npm ci` in the repository"

    def with_options(self, command: str) -> str:
        if not self.options:
            return command
        before, test, after = command.partition("{test}")
        return f"{before.rstrip()} {self.options} {test}{after}".rstrip()


def go_functions(tests: Iterable[str]) -> list[str]:
    """The top-level functions of tests such as cart.TestTotal/empty."""
    return sorted({name.partition("/")[0].rpartition(".")[2] for name in tests})


def _by_keyword(tests: Collection[str]) -> str:
    names = sorted({name.partition("[")[0].rpartition("::")[2] for name in tests})
    return f"-k '{' or '.join(names)}'" if all(map(str.isidentifier, names)) else ""


PYTEST = Framework(
    name="pytest",
    program="python -m pytest -p no:cacheprovider",
    named_by=r"\bpy\.?test\b",
    log="pytest",
    module=re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"),
    only=_by_keyword,
    how_to_install="Install the project's test dependencies beside pytest-eyeful",
)
GO = Framework(
    name="go test",
    program="go test",
    named_by=r"\bgo test\b",
    log="go",
    module=re.compile(r"_test\.go$"),
    argument=lambda module: f"./{posixpath.dirname(module)}",
    one="./... -run {test}",
    all="./...",
    only=lambda tests: f"-run '^({'|'.join(go_functions(tests))})$'",
    how_to_install="Run `go mod download` in the repository",
)
VITEST = Framework(
    name="Vitest",
    program="vitest run",
    named_by=r"\bvitest\b",
    options="--coverage.enabled=false --reporter=default --reporter=junit "
    "--outputFile.junit=junit-report.xml",
)
JEST = Framework(
    name="Jest",
    program="jest",
    named_by=r"\bjest\b",
    log="jest",
    options=f"--coverage=false --watchman=false --json --outputFile={jest.REPORT}",
)
MOCHA = Framework(
    name="Mocha",
    program="mocha",
    named_by=r"(\b|_)mocha\b",
    options="--exit --no-bail --reporter=xunit --reporter-options=output=junit-report.xml",
)
NODE = Framework(
    name="node --test",
    program="node --test",
    named_by=r"\bnode\b.* --test\b",
    options="--test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination=junit-report.xml",
)
MAVEN = Framework(
    name="Maven",
    program="mvn --offline --batch-mode test -DfailIfNoTests=false "
    "-Dsurefire.failIfNoSpecifiedTests=false -Dtest=",
    named_by=r"\bmvn\b",
    module=re.compile(r"(^|/)src/test/(.*/)?(Test\w*|\w*Tests?|\w*TestCase)\.(java|kt)$"),
    argument=lambda module: posixpath.basename(module).partition(".")[0],
    separator=",",
    how_to_install="Run `mvn test` once in the repository, so that Maven downloads what they need",
)
JUNIT = Framework(name="JUnit XML", program="", named_by="(?!)", module=CODE)
_FOR_JAVASCRIPT = (VITEST, JEST, MOCHA, NODE)
FRAMEWORKS = (PYTEST, GO, MAVEN, *_FOR_JAVASCRIPT)


def named_in(command: str) -> Framework | None:
    return next((each for each in FRAMEWORKS if re.search(each.named_by, command)), None)


def detect(tests: Iterable[str], package_json: str) -> tuple[Framework, str] | None:
    """The framework that runs the most of these test files, and its command."""
    javascript, options = _for_javascript(json_object(package_json))
    counts = {PYTEST: 0, GO: 0, MAVEN: 0, javascript: 0}
    for path in tests:
        for framework in counts:
            counts[framework] += bool(framework.module.search(path))
    if not counts[most := max(counts, key=counts.__getitem__)]:
        return None
    between = f"{options} " if most is javascript else " " * (most is not MAVEN)
    return most, f"{most.program}{between}{{test}}"


def _for_javascript(package: Mapping[str, object]) -> tuple[Framework, str]:
    """By the project's scripts, whose options for loading code are kept, or else its packages."""
    scripts, packages = (
        found if isinstance(found := package.get(part), dict) else {}
        for part in ("scripts", "devDependencies")
    )
    for name in sorted(scripts, key=lambda name: (name != "test", not name.startswith("test"))):
        for command in re.split(r"&&|\|\||;", str(scripts[name])):
            if (framework := named_in(command)) and framework in _FOR_JAVASCRIPT:
                own = command[command.find(framework.program.split()[0]) :]
                return framework, "".join(_HOW_TO_LOAD.findall(own))
    return next((each for each in _FOR_JAVASCRIPT if each.program.split()[0] in packages), NODE), ""
