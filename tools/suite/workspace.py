"""What every step works with."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pytest_eyeful.benchmarks.bugs import building
from pytest_eyeful.benchmarks.bugs.manifest import Recipe
from pytest_eyeful.benchmarks.bugs.proof import Prover
from pytest_eyeful.context import Context
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.sandbox.choice import choose
from pytest_eyeful.store.cache import Cache
from tools.suite import facts
from tools.suite.facts import Label, Release
from tools.suite.project import Project

T = TypeVar("T")
R = TypeVar("R")
_TEST_SECONDS = 60
_TEST = re.compile(r"(?m)^(?:def test_|test\(['\"])(\w+)")


class Workspace:
    def __init__(self, folder: Path, jobs: int = 1) -> None:
        cache = Cache(folder.resolve() / "cache")
        root = Path(__file__).resolve().parents[2]
        self.folder, self._jobs = folder, jobs
        self.context = Context(root, cache, choose("auto"), Meter(cache), (), lambda _: None)
        self.settings = facts.settings()
        self.labels = {label.key: label for label in facts.read("labels", Label)}
        written = facts.reproductions()
        self.reproduced = {
            name: set(_TEST.findall(written.get(name, ""))) for name in self.settings.projects
        }
        """The names of the bugs that have a reproduction, by project."""
        self.projects: dict[str, Project] = {}
        releases = facts.read("releases", Release)
        for name in self.settings.projects:
            self.set_releases(name, [each for each in releases if each.project == name])

    def set_releases(self, name: str, releases: list[Release]) -> None:
        listing = self.settings.projects[name]
        self.projects[name] = Project(self.context.downloads, name, listing, releases)

    def save_releases(self) -> None:
        projects = self.projects.values()
        facts.write("releases", (each for one in projects for each in one.releases.values()))

    def prover(self, recipe: Recipe) -> Prover:
        """Builds the subject and runs its tests as the product does, in its sandbox."""
        subject = building.build(self.context, recipe, self.settings.requirements[recipe.language])
        return Prover(self.context, recipe, subject.change, _TEST_SECONDS)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with ThreadPoolExecutor(self._jobs) as pool:
            return list(pool.map(function, items))
