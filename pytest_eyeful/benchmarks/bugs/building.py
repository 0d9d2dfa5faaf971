"""Makes a subject's checkout. Nothing is parsed, and none of the subject's code runs."""

import io
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import archives
from pytest_eyeful.benchmarks.bugs.manifest import Bug, Excerpt, Language, Recipe, Shown, Splice
from pytest_eyeful.context import Context
from pytest_eyeful.model import Defect, Span, Subject, Suite
from pytest_eyeful.repo.checkouts import RepoBuilder, build_subject
from pytest_eyeful.store.downloads import unpack

_PYTEST = (
    "python -m pytest -c /dev/null --rootdir . --confcutdir . -p no:cacheprovider -p pytest_mock"
)
# A few test files need more than the suite installs, and werkzeug's server needs a network.
_WHAT_CAN_RUN = "--continue-on-collection-errors -m 'not dev_server'"
_PYTHON_ENV = {
    "PYTHONPATH": "src:lib:.",
    "PYTHONHASHSEED": "0",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
}
_NODE = "node --test-reporter=tap"
_SUITES: dict[Language, Suite] = {
    "python": Suite(f"{_PYTEST} {{test}}", f"{_PYTEST} {_WHAT_CAN_RUN}", env=_PYTHON_ENV),
    "javascript": Suite(f"{_NODE} {{test}}", f"{_NODE} --test", log="node"),
}


def build(context: Context, recipe: Recipe, requirements: tuple[str, ...]) -> Subject:
    """The subject as a judge scores it. `requirements` are installed only if its tests run."""
    seen = (recipe.archives, recipe.head, recipe.functions, recipe.title)
    subject = build_subject(context, recipe.id, seen, partial(_make, context, recipe))
    suite = replace(_SUITES[recipe.language], requirements=requirements)
    change = replace(subject.change, tests=suite, is_library=True)
    return replace(subject, change=change, defects=defects(recipe))


def archive(context: Context, recipe: Recipe, version: str) -> Path:
    sha256 = recipe.archives[version]
    return archives.fetch(context.downloads, recipe.project, recipe.language, version, sha256)


def apply(context: Context, recipe: Recipe, splices: Iterable[Splice], folder: Path) -> None:
    """Edit `folder`, which holds head."""

    def lines_of(excerpt: Excerpt) -> list[bytes]:
        data = archives.read(archive(context, recipe, excerpt.version), excerpt.path)
        return _lines(data)[excerpt.line - 1 : excerpt.end_line]

    # From the bottom up, so that the line numbers still to be used stay right.
    for splice in sorted(splices, key=lambda splice: splice.line, reverse=True):
        file = folder / splice.path
        lines = _lines(file.read_bytes())
        new = [line for excerpt in splice.text for line in lines_of(excerpt)]
        lines[splice.line - 1 : splice.end_line] = new
        ended = [line.removesuffix(b"\n") + b"\n" for line in lines[:-1]]
        file.write_bytes(b"".join(ended + lines[-1:]))


def _lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()


def _make(context: Context, recipe: Recipe, builder: RepoBuilder) -> Subject:
    unpack(archive(context, recipe, recipe.head), builder.folder, archives.is_kept)
    if recipe.language == "python":
        _write_metadata(recipe, builder.folder)
    head = builder.snapshot()
    apply(context, recipe, (function.undo for function in recipe.functions), builder.folder)
    change = builder.publish(builder.snapshot(), head, recipe.title)
    return Subject(recipe.id, recipe.project, change)


def _write_metadata(recipe: Recipe, folder: Path) -> None:
    """Some packages look up their own version. The real file quotes the changelog."""
    homes = sorted([*folder.glob("*.egg-info"), *folder.glob("*/*.egg-info")])
    home = homes[0] if homes else folder / f"{recipe.project.replace('-', '_')}.egg-info"
    home.mkdir(exist_ok=True)
    metadata = f"Metadata-Version: 2.1\nName: {recipe.project}\nVersion: {recipe.head}\n"
    (home / "PKG-INFO").write_text(metadata)


def defects(recipe: Recipe) -> tuple[Defect, ...]:
    return tuple(_defect(bug, recipe.functions[bug.function]) for bug in recipe.bugs)


def _defect(bug: Bug, function: Shown) -> Defect:
    at, *others = bug.places or [Span(function.path, function.line, function.end_line)]
    return Defect(
        bug.description,
        at.path,
        at.line,
        at.end_line,
        bug.category,
        bug.severity,
        counted=not bug.optional,
        also_at=tuple(others),
        origin="fixed upstream" if bug.fixed_in else "found by a model",
    )
