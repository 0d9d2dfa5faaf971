"""The commits that changed source and tests together."""

import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import is_changelog
from pytest_eyeful.testruns.runners import is_test_path
from pytest_eyeful.testruns.runners.pytest import TEST_MODULE
from pytest_eyeful.text import clip

_SOURCE = re.compile(r"\.(py|pyi|pyx|c|h|cc|cpp|rs|go|[cm]?js|tsx?|java|rb|sh|sql|html|jinja2?)$")
_PROSE = re.compile(r"\.(md|rst|adoc)$|^docs?/")
_ENTRY = re.compile(r"(?s)\x01(\w+) (\d+) (\w*)\x02(.*?)\x02\0\n?([^\x01]*)")
_FIX = re.compile(
    r"\b(fix\w*|bugs?|regression|crash\w*|wrong\w*|incorrect\w*|broken?|correct(ly)?|repair|mend"
    r"|prevent|avoid|no longer|don't|do not)\b",
    re.IGNORECASE,
)


class Candidate(Struct, frozen=True):
    commit: str
    parent: str
    message: str
    sources: tuple[str, ...]
    test_modules: tuple[str, ...]
    others: tuple[str, ...]
    """The tests, and the data that they may need. The reviewer sees them as they were before."""
    adds_source: bool

    @property
    def title(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def says_fix(self) -> bool:
        return bool(_FIX.search(self.title)) and not self.title.lower().startswith(("feat", "add"))


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path)) and not is_test_path(path) and not _PROSE.search(path)


def find(repository: Path, since: datetime | None) -> tuple[list[Candidate], Counter[str]]:
    """Those that say they fix something come first, and then the newest."""
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-status", "-z")
    log = git.run(repository, "log", *options, "--format=%x01%H %at %P%x02%B%x02", theirs=True)
    found, dropped = [], Counter[str]()
    for commit, written, parent, message, listing in _ENTRY.findall(log.decode(errors="replace")):
        changes = {path: status for status, path in re.findall(r"(\w)\0([^\0]+)\0", listing)}
        sources = tuple(filter(is_source, changes))
        modules = tuple(p for p in changes if TEST_MODULE.search(p) and changes[p] != "D")
        if since and datetime.fromtimestamp(int(written), UTC) < since:
            dropped["it was written before --since"] += 1
        elif not (parent and sources and modules):
            dropped["it does not change both source and tests"] += 1
        else:
            prose = (p for p in changes if not is_test_path(p) and _is_prose(p))
            others = tuple(sorted(set(changes) - {*sources, *prose}))
            added = any(changes[path] == "A" for path in sources)
            text = clip(message.strip(), 1000) or "An earlier fix is undone."
            found.append(Candidate(commit, parent, text, sources, modules, others, added))
    return sorted(found, key=lambda candidate: not candidate.says_fix), dropped


def _is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) or is_changelog(path)
