"""Picks changes whose lines no later fix touched, to stand beside those with defects."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.progress import Progress, tell
from pytest_eyeful.repo import git
from pytest_eyeful.subjects.mining import lines
from pytest_eyeful.subjects.mining.candidates import Commit, says_fix
from pytest_eyeful.subjects.mining.changes import CommitGraph, in_source, size
from pytest_eyeful.subjects.mining.harness import Harness
from pytest_eyeful.subjects.mining.lines import Hunk
from pytest_eyeful.subjects.mining.subject_file import SubjectFile
from pytest_eyeful.text import one_line

_TIMES_APART = 3
_SMALL = 10
"""Lines. Below this, sizes hardly differ."""
_RENAME = re.compile(r"(?m)^rename from (.+)\nrename to (.+)$")

Writers = frozenset[str]
"""Every change that wrote a line, or an earlier form of it."""


def add_to(
    file: SubjectFile,
    history: CommitGraph,
    harness: Harness | None,
    fixes: Collection[str],
    shown: Progress,
) -> None:
    """Add one for each subject with defects, and name the earlier ones that a fix now touches."""
    shown.begin("choosing clean subjects")
    own = [row for row in file.rows if row.get("head") in history.commits]
    mined = (row for row in own if any("fixed_by" in defect for defect in row["defects"]))
    clean = [row for row in own if row.get("unchecked")]
    taken = [*fixes, *(row["head"] for row in own), *filter(file.has_had, history.commits)]
    try:
        survey, sizes = Survey(history, fixes), [size(history.hunks(row["head"])) for row in mined]
        for commit in survey.like(sizes[len(clean) :], taken):
            file.add(history.subject(commit, harness))
    except (git.GitError, Unreadable) as error:  # as in a clone that lacks large files
        tell(f"No clean subjects were added, since a commit cannot be read: {one_line(str(error))}")
        return
    for row in clean:
        if row["head"] in survey.fixed_later:
            tell(f"A fix has since touched the lines of {row['id']}. Remove it from {file.path}.")


class Survey:
    """Replays the mainline, and notes each change's size and whether a fix touched its lines."""

    def __init__(self, history: CommitGraph, fixes: Collection[str]) -> None:
        """Replay history. `fixes` are known to be so, beyond the commits that say it."""
        self._history = history
        self.sizes: dict[str, int] = {}
        self.fixed_later: set[str] = set()
        self._files: defaultdict[str | None, list[Writers]] = defaultdict(list)
        said = (c.id for c in history.commits.values() if c.says_fix or says_fix(history.title(c)))
        landed = history.landed_in([*fixes, *said])
        for commit, diff in _mainline_diffs(history):
            hunks = in_source(lines.hunks_of(diff))
            self._replay(commit, hunks, _RENAME.findall(diff), is_fix=commit in landed)
            own = (hunk for hunk in hunks if history.is_mined(hunk.new_path or ""))
            if not all(lines.is_inert(text) for hunk in own for text in hunk.added):
                self.sizes[commit] = size(hunks)

    def like(self, sizes: Sequence[int], taken: Collection[str]) -> Iterator[Commit]:
        """Yield an untouched change for each of `sizes`, where there is one of like size."""
        history = self._history
        unfit = self.fixed_later | history.landed_in(taken)
        pool = {
            commit.id: max(self.sizes[commit.id], _SMALL)
            for commit in reversed(history.mainline)
            if commit.parents and commit.id in self.sizes and commit.id not in unfit
            if len(commit.parents) == 1 or history.pull_request(commit.id)
        }
        for wanted in sizes:
            apart = {id: abs(math.log(each / max(wanted, _SMALL))) for id, each in pool.items()}
            nearest = min(apart, key=apart.__getitem__, default=None)
            if nearest and apart[nearest] <= math.log(_TIMES_APART):
                del pool[nearest]
                yield history.commits[nearest]

    def _replay(
        self, commit: str, hunks: list[Hunk], renames: list[tuple[str, str]], is_fix: bool
    ) -> None:
        files, nobody = self._files, Writers()
        moved = {
            line.text.strip(): writers
            for hunk in hunks
            for line, writers in zip(hunk.old_lines, self._around(hunk, 0), strict=False)
            if not lines.is_inert(line.text)
        }
        for hunk in hunks if is_fix else ():
            self.fixed_later.update(*self._around(hunk, 0 if hunk.removed else 1))
        for hunk in reversed(hunks):
            written = nobody.union({commit}, *self._around(hunk, 0))
            new = [written | moved.get(text.strip(), nobody) for text in hunk.added]
            file = files[hunk.old_path or hunk.new_path]
            file += [nobody] * (hunk.old_start + len(hunk.removed) + 1 - len(file))  # older lines
            file[hunk.old_start : hunk.old_start + len(hunk.removed)] = new
            if not new:  # a fix that puts the lines back stands beside this one
                beside = slice(max(hunk.old_start - 1, 0), hunk.old_start + 1)
                file[beside] = [writers | {commit} for writers in file[beside]]
        files.update({new: files.pop(old, []) for old, new in renames})

    def _around(self, hunk: Hunk, margin: int) -> list[Writers]:
        end = hunk.old_start + len(hunk.removed) + margin
        return self._files[hunk.old_path][max(hunk.old_start - margin, 0) : end]


def _mainline_diffs(history: CommitGraph) -> Iterator[tuple[str, str]]:
    """Yield diffs of source files only, a few hundred commits at a time to bound memory."""
    changed = {path for commit in history.commits.values() for path in commit.sources}
    endings = sorted({f"*.{path.rpartition('.')[2]}" for path in changed})
    aside = (f":(exclude,glob)**/{folder}/**" for folder in ("dist", "vendor", "node_modules"))
    options = ("--stdin", "--root", "-p", "-U0", "-M", "--", *endings, *aside)
    pairs = [" ".join((commit.id, *commit.parents[:1])) + "\n" for commit in history.mainline]
    for start in range(0, len(pairs), 200):
        feed = "".join(pairs[start : start + 200]).encode()
        log = git.run(history.repository, "diff-tree", *options, feed=feed, theirs=True)
        parts = re.split(r"(?m)^([0-9a-f]{40,64})\n", log.decode(errors="replace"))
        yield from zip(parts[1::2], parts[2::2], strict=True)
