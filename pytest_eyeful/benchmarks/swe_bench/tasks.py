"""SWE-bench's rows, and the subject that a row makes of a fixed tree."""

import json
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_eyeful.errors import EyefulError, Unavailable
from pytest_eyeful.model import Defect, HiddenTests, Subject, Suite
from pytest_eyeful.repo import diffs
from pytest_eyeful.repo.checkouts import RepoBuilder
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.tables import read_rows
from pytest_eyeful.subjects.upstream import Upstream
from pytest_eyeful.text import one_line

ALL_ROWS, _EXCERPT = "test.parquet", "from-sdists.rows.jsonl"
FILES = Upstream(
    "swe-bench-verified",
    "SWE-bench/SWE-bench",
    "52b72b35d5b416fa50afe338ba60d59de07c7879",
    {
        ALL_ROWS: "9cf3c8d406a3878dffdec80e1933b2601d00fd5868aabbe6f268c0a29484f21a",
        _EXCERPT: "b3bb455a0305cf37ee3344e08c751f2167abd2b32e934db6b9bd21526a5f7dca",
    },
    "data/SWE-bench_Verified/",
)


class Task(Struct, frozen=True):
    instance_id: str
    repo: str
    base_commit: str
    patch: str
    test_patch: str
    problem_statement: str
    image: str
    eval_script: str
    fail_to_pass: str | list[str]
    pass_to_pass: str | list[str]

    @property
    def project(self) -> str:
        return self.repo.partition("/")[2]

    @property
    def log(self) -> str:
        return self.project if self.project in ("django", "sympy") else "pytest"

    def reverted(
        self,
        builder: RepoBuilder,
        fixed: str,
        suite: Suite,
        command: str,
        withheld: Callable[[str], bool],
    ) -> Subject:
        """Take the patch and the test patch out of the tree `fixed`. No test runs yet."""
        untested = builder.patched(fixed, self.test_patch, "--reverse")
        broken = builder.patched(untested, self.patch, "--reverse")
        base, head = (builder.without(tree, withheld) for tree in (untested, broken))
        change = builder.publish(base, head, "Simplify some code", suite)
        listed = (self.fail_to_pass, self.pass_to_pass)
        failing, passing = (tuple(json.loads(x) if isinstance(x, str) else x) for x in listed)
        hidden = HiddenTests(builder.patch(untested, fixed), command, failing, passing)
        title = one_line(self.problem_statement.strip().partition("\n")[0])
        defect = Defect(title, diffs.parse(change.diff)[0].path, category="bug")
        return Subject(self.instance_id, self.project, change, (defect,), hidden)


def file_for_releases() -> str:
    """Prefer an excerpt of their 30 rows in EYEFUL_DATA, which needs no parquet library."""
    return _EXCERPT if FILES.users_copy(_EXCERPT) else ALL_ROWS


def read(downloads: Downloads, name: str = ALL_ROWS) -> list[Task]:
    path = FILES.file(downloads, name)
    rows = _parquet_rows(path) if name == ALL_ROWS else [row.fields for row in read_rows(path, ())]
    try:
        return msgspec.convert(rows, list[Task])
    except msgspec.ValidationError as error:
        raise EyefulError(f"{path} is not as SWE-bench 5 writes it: {error}.") from None


def _parquet_rows(path: Path) -> list[dict[str, object]]:
    try:
        from pyarrow import parquet
    except ImportError:
        extra = "pip install 'pytest-eyeful[parquet]'"
        raise Unavailable(f"SWE-bench's rows need an extra: {extra}") from None
    try:
        rows = parquet.read_table(path).to_pylist()
    except (OSError, ValueError) as error:
        raise EyefulError(f"Cannot read {path}: {one_line(str(error))}. Replace it.") from None
    return [{name.lower(): value for name, value in row.items()} for row in rows]
