"""The commits that changed source and tests, together or one after the other."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from pytest_eyeful.repo.checkouts import is_changelog
from pytest_eyeful.testruns.runners import CODE, is_test_path

_PROSE = re.compile(r"\.(md|rst|adoc)$|^docs?/")
_FIX = re.compile(
    r"\b(fix\w*|(bug|hot)fix\w*|bugs?|regression|crash\w*|panics?|wrong\w*|incorrect\w*|broken?"
    r"|correct(ly)?|repair|mend|revert|prevent|avoid|no longer|don't|do not)\b",
    re.IGNORECASE,
)


class Commit(Struct, frozen=True):
    id: str
    written: int
    parents: tuple[str, ...]
    message: str
    changes: dict[str, str]
    """Each path's status, such as A for added. Empty for a merge."""

    @property
    def title(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def says_fix(self) -> bool:
        return says_fix(self.title)

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(filter(is_source, self.changes))

    @property
    def tests(self) -> tuple[str, ...]:
        """Test files and their data, less those that it deletes."""
        return tuple(p for p, status in self.changes.items() if is_test_path(p) and status != "D")


class Candidate(Struct, frozen=True):
    fix: Commit
    tested_in: Commit
    """The fix itself, or the next commit."""

    @property
    def parent(self) -> str:
        return self.fix.parents[0]

    @property
    def others(self) -> tuple[str, ...]:
        """The tests, and the data that they may need. The reviewer sees them as they were."""
        paths = {*self.fix.changes, *self.tested_in.changes}
        data = (p for p in paths if not (is_source(p) or _PROSE.search(p) or is_changelog(p)))
        return tuple(sorted({*filter(is_test_path, paths), *data}))


def says_fix(title: str) -> bool:
    return bool(_FIX.search(title)) and not title.lower().startswith(("feat", "add"))


def is_source(path: str) -> bool:
    return bool(CODE.search(path)) and not is_test_path(path) and not _PROSE.search(path)


def is_within(path: str, folders: Sequence[str]) -> bool:
    """Tell whether `path` is in one of `folders`, in which "." is the repository's root."""
    return "." in folders or any(f"{path}/".startswith(f"{folder}/") for folder in folders)


def find(
    commits: Iterable[Commit], since: datetime | None, folder: str
) -> tuple[list[Candidate], Counter[str]]:
    """Those that say they fix something come first, and then the newest."""
    ordinary = [commit for commit in commits if len(commit.parents) < 2]
    tests_after = {c.parents[0]: c for c in ordinary if c.parents and c.tests and not c.sources}
    found, dropped, used = [], Counter[str](), set()
    for commit in reversed(ordinary):
        tested_in = commit if commit.tests else tests_after.get(commit.id)
        if commit.id in used:
            continue
        if since and datetime.fromtimestamp(commit.written, UTC) < since:
            dropped["it was written before --since"] += 1
        elif not commit.parents:
            dropped["it has no commit before it"] += 1
        elif not commit.sources:
            dropped["it changes no source"] += 1
        elif not any(is_within(path, [folder]) for path in commit.sources):
            dropped["it changes no source in --path"] += 1
        elif not tested_in:
            dropped["no test comes with it, or alone in the next commit"] += 1
        else:
            found.append(Candidate(commit, tested_in))
            used.add(tested_in.id)
    found.reverse()
    return sorted(found, key=lambda candidate: not candidate.fix.says_fix), dropped
