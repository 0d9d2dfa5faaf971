"""How a repository's tests are run at any of its commits."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from pytest_eyeful.context import Context
from pytest_eyeful.model import Change, Suite
from pytest_eyeful.repo.checkouts import RepoBuilder
from pytest_eyeful.subjects.mining.candidates import is_within
from pytest_eyeful.subjects.mining.frameworks import FRAMEWORKS, JUNIT, PYTEST, Framework
from pytest_eyeful.subjects.mining.outcomes import Dropped

_ERROR = re.compile(
    r"Error\b|[Ee]rror:|undefined|not found|[Cc]annot |No such|No module"
    r"|^go: (?!creating|to add)|\.go:\d+:\d+: |^\[ERROR] .*(\.java:|offline|repository)"
)


@dataclass(frozen=True)
class Harness:
    context: Context
    """Its root is the repository, which is only read."""
    framework: Framework
    command: str
    """With `{test}` where the test files go, unless it always runs them all."""
    setup: str | None = None
    node_modules: str | None = None
    folder: str = "."
    """Where the command runs: the repository's root, or a service's folder."""

    def suite(self, files: Iterable[str]) -> Suite:
        env = {}
        if self.framework in (PYTEST, JUNIT):
            source = posixpath.normpath(f"{self.folder}/src")
            has_source = any(path.startswith(f"{source}/") for path in files)
            env["PYTHONPATH"] = f"{source}:" * has_source + self.folder
        return Suite(
            self._filled(self.framework.one) if "{test}" in self.command else None,
            self._filled(self.framework.all),
            self.framework.log,
            env,
            setup=self.setup,
            node_modules=self.node_modules,
        )

    def checked_out(self, builder: RepoBuilder, commit: str) -> Change:
        tree = builder.take(self.context.root, commit)
        return builder.to_test(tree, self.suite(builder.files(tree)))

    def modules(self, tests: Iterable[str]) -> list[str]:
        own = (path for path in tests if is_within(path, [self.folder]))
        return list(filter(self.framework.module.search, own))

    def command_for(self, tests: Sequence[str], only: Collection[str] = ()) -> str:
        """It runs every test where only data or helpers changed. It may run more than `only`."""
        modules = self.modules(tests)
        other = (each for each in FRAMEWORKS if each.module != self.framework.module)
        if not modules and any(each.module.search(path) for each in other for path in tests):
            raise Dropped(f"its tests are not for {self.framework.name}: see --test")
        named = (self.framework.argument(path.removeprefix(f"{self.folder}/")) for path in modules)
        arguments = self.framework.separator.join(map(shlex.quote, dict.fromkeys(named)))
        arguments = arguments or self.framework.all
        if only:
            arguments += f" {self.framework.only(only)}"
        return self._filled(arguments)

    def _filled(self, arguments: str) -> str:
        cd = f"cd {shlex.quote(self.folder)} && " * (self.folder != ".")
        return cd + self.command.replace("{test}", arguments).strip()


def first_error(output: str) -> str:
    """The line that most likely says why tests did not run."""
    lines = [line.strip() for line in output.split("\n") if line.strip()] or [""]
    by_pytest = [line[1:].strip() for line in lines if line.startswith("E  ")]
    thrown = (line for line in lines if re.match(r"\w*Error\b.*: ", line))
    return next(filter(_ERROR.search, [*by_pytest, *thrown, *lines]), lines[-1])
