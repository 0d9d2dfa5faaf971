"""Finds the commit that brought a fix's bug in. Blame proposes, and the fix's tests decide."""

import contextlib
from collections.abc import Sequence

from msgspec.structs import replace

from pytest_eyeful.model import Defect, HiddenTests
from pytest_eyeful.repo import git
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining import lines
from pytest_eyeful.subjects.mining.candidates import Commit, is_source, says_fix
from pytest_eyeful.subjects.mining.changes import MOST_LINES, CommitGraph, in_source, size
from pytest_eyeful.subjects.mining.fixes import REPEATS, Fix
from pytest_eyeful.subjects.mining.harness import first_error
from pytest_eyeful.subjects.mining.lines import LONGEST_PLACE, NEAR, Hunk, Line
from pytest_eyeful.subjects.mining.outcomes import Dropped
from pytest_eyeful.subjects.mining.probing import Probe

REGRESSION, WRONG_WHEN_ADDED = "regression", "wrong when added"
_MOST_PROPOSALS = 15


class Tracer:
    def __init__(self, fix: Fix, history: CommitGraph, features: bool) -> None:
        self.fix, self.history, self.features = fix, history, features
        self.repository, self.probe = history.repository, Probe(fix)
        self.lines = lines.touched(self.repository, fix.candidate.parent, self.probe.hunks)
        """The lines that the fix had to change, as they stood just before it."""

    def subject(self) -> Commits:
        if not self.lines:
            raise Dropped("it only adds files, so there is no line to trace")
        commit, at_fault = self._culprit()
        if merge := self.history.pull_request(commit.id):
            with contextlib.suppress(Dropped):  # such as where the same pull request mended it
                moved = lines.carried(self.repository, commit.id, merge.id, at_fault)
                return self._proven(merge, moved)
        return self._proven(commit, at_fault)

    def _culprit(self) -> tuple[Commit, list[Line]]:
        """Find the newest commit that shows the bug although its parent does not."""
        repository, known_bad = self.repository, self.fix.candidate.parent
        proposed, restored = lines.blame(repository, known_bad, self.lines), self.probe.restored
        for _ in range(_MOST_PROPOSALS):
            if not proposed:
                raise Dropped("its bug is older than the lines that it changed", known_bad[:10])
            commit = self.history.commits[min(proposed, key=self.history.age.__getitem__)]
            at_fault = proposed.pop(commit.id)
            if not self.probe.state(commit.id).showing:
                return self._by_bisection(commit.id, known_bad)
            if not commit.parents:
                raise Dropped("its bug is as old as the first commit")
            known_bad = commit.parents[0]
            if self._regressed(commit) or not self.probe.state(known_bad).showing:
                return commit, at_fault
            hunks = lines.hunks_between(repository, known_bad, commit.id)
            before = lines.earlier(repository, known_bad, hunks, at_fault)
            if before and all(x.is_changed and x.text.strip() in restored for x in before):
                why = "another bug fails its test before the commit that blame names"
                raise Dropped(why, commit.id[:10])
            for origin, written in lines.blame(repository, known_bad, before).items():
                proposed.setdefault(origin, []).extend(written)
        raise Dropped(f"its bug is older than the last {_MOST_PROPOSALS} edits of its lines")

    def _by_bisection(self, good: str, bad: str) -> tuple[Commit, list[Line]]:
        """Bisect for a commit that blame cannot name, such as one that only removed a check."""
        bisect = ["rev-list", "--bisect", f"^{good}"]
        while (middle := git.git(self.repository, *bisect, bad, theirs=True)) not in (bad, ""):
            if self.probe.state(middle).showing:
                bad = middle
            else:
                bisect.append(f"^{middle}")
        commit = self.history.commits[bad]
        if not commit.parents or not self._regressed(commit):
            raise self._undecided(good)
        return commit, lines.carried(self.repository, self.fix.candidate.parent, bad, self.lines)

    def _undecided(self, commit: str) -> Dropped:
        run = self.probe.state(commit).run
        if not run.named("passed") and (trouble := self.probe.trouble(commit)):
            return Dropped("no test runs at the commit that blame names", trouble, is_final=False)
        if said := [run.failures[t] for t in sorted(self.fix.failing) if t in run.failures]:
            why = "its test fails in another way at the commit that blame names"
            return Dropped(why, f"{commit[:10]}: {said[0]}")
        if self.probe.state(commit).passing:
            return Dropped("its test stopped running before its bug showed", commit[:10])
        why = "its test does not run at the commit that blame names"
        return Dropped(why, f"{commit[:10]}: {first_error(run.output)}", is_final=False)

    def _regressed(self, commit: Commit) -> set[str]:
        return self.probe.state(commit.id).showing & self.probe.state(commit.parents[0]).passing

    def _proven(self, commit: Commit, at_fault: list[Line]) -> Commits:
        hunks = lines.hunks_between(self.repository, commit.parents[0], commit.id)
        if size(hunks) > MOST_LINES:
            why = f"the commit that brought it in changes over {MOST_LINES:,} lines of source"
            raise Dropped(why, commit.id[:10])
        kind = REGRESSION if self._regressed(commit) else WRONG_WHEN_ADDED
        failing = self._regressed(commit) or self._wrong_when_added(commit, at_fault, hunks)
        defect = Defect("", *_place(_in_view(at_fault, hunks, commit)), category=kind)
        hidden: HiddenTests | None = self._hidden_tests(commit, failing, kind)
        mended = self.probe.mended(commit.id) if kind == WRONG_WHEN_ADDED else None
        if mended is not None and not failing <= mended:  # The tests need code that came later.
            hidden = None
        subject = self.history.subject(commit, self.fix.harness)
        return replace(subject, defects=(defect,), defect_tests=(hidden,))

    def _wrong_when_added(
        self, commit: Commit, at_fault: Sequence[Line], hunks: Sequence[Hunk]
    ) -> set[str]:
        """Find the tests that show it. None passes before, so only its author can call it a bug."""
        showing, before = self.probe.state(commit.id).showing, self.probe.state(commit.parents[0])
        if not showing or before.showing:
            raise Dropped("its bug does not start at the commit that blame names", commit.id[:10])
        if not (self.features or self.fix.candidate.fix.says_fix):
            raise Dropped("it calls itself no fix and mends no regression: see --features")
        trouble = not before.run.named("passed") and self.probe.trouble(commit.parents[0])
        if trouble and not self.probe.trouble(commit.id):
            why = "the commit that blame names made the tests run here, so the bug may be older"
            raise Dropped(why, trouble, is_final=False)
        # A commit can also change how an older bug shows. Any one of these signs may mislead.
        mended = showing & (self.probe.mended(commit.id) or set())
        is_new = any(_mostly_add([h]) for h in hunks for at in at_fault if h.distance_to(at) == 0)
        if is_new + bool(mended) + before.lacks_code(showing) < 2:
            doubt: str | None = "its test fails before the commit that blame names too"
        else:
            doubt = _inherits(self.history.title(commit), at_fault, in_source(hunks))
        if doubt:
            raise Dropped(f"{doubt}, so the bug may be older", commit.id[:10])
        return mended or showing

    def _hidden_tests(self, commit: Commit, failing: set[str], kind: str) -> HiddenTests:
        if meant := self.fix.reversed_tests():
            why = "it reverses what a test asserted, so the old behaviour was meant"
            raise Dropped(why, min(meant))
        self.fix.steady_tests(self.fix.narrow_command)
        repeats = range(1, REPEATS + 1)
        runs = [self.probe.run(commit.id, repeat=repeat, whole=True) for repeat in repeats]
        failing = failing.intersection(*(run.named("failed") for run in runs))
        for repeat in repeats if kind == REGRESSION else ():
            failing &= self.probe.run(commit.parents[0], repeat=repeat).named("passed")
        if not failing:
            raise Dropped("its failing tests are flaky", commit.id[:10])
        steady = set.intersection(*(run.named("passed") for run in runs))
        patch = self.probe.tests_patch(commit.id)
        return HiddenTests(patch, self.fix.command, tuple(sorted(failing)), tuple(sorted(steady)))


def _inherits(title: str, at_fault: Sequence[Line], hunks: Sequence[Hunk]) -> str | None:
    """Tell whether a commit is a fix, a rewrite or a move, each of which can carry a bug along."""
    paths = {line.path for line in at_fault}
    removed = {text.strip() for hunk in hunks for text in hunk.removed}
    if says_fix(title):
        return "the commit that blame names is itself a fix"
    if not (_mostly_add(hunks) and _mostly_add([h for h in hunks if h.new_path in paths])):
        return "the commit that blame names rewrote code"
    if all(line.text.strip() in removed for line in at_fault):
        return "the commit that blame names only moved its lines"
    return None


def _mostly_add(hunks: Sequence[Hunk]) -> bool:
    return sum(len(hunk.added) - 4 * len(hunk.removed) for hunk in hunks) > 0


def _in_view(at_fault: Sequence[Line], hunks: Sequence[Hunk], commit: Commit) -> list[Line]:
    """Pick the lines that a reviewer of the commit would see, or else all its edits, if few."""
    if near := [line for line in at_fault if any(h.distance_to(line) <= NEAR for h in hunks)]:
        return near
    edits = [hunk.span for hunk in hunks if is_source(hunk.new_path or "")]
    paths = {edit.path for edit in edits}
    if len(paths) != 1 or edits[-1].end_line - edits[0].line >= LONGEST_PLACE:
        why = "the commit that broke its test is far from the lines that it changed"
        raise Dropped(why, commit.id[:10])
    return [Line(edits[0].path, number, "") for number in (edits[0].line, edits[-1].end_line)]


def _place(at_fault: Sequence[Line]) -> tuple[str, int, int]:
    """Find the short stretch that holds most of them. Lines that the fix changed come first."""
    chosen = sorted({line for line in at_fault if line.is_changed} or set(at_fault))
    stretches = (
        [b for b in chosen if b.path == a.path and 0 <= b.number - a.number < LONGEST_PLACE]
        for a in chosen
    )
    best = max(stretches, key=len)
    return best[0].path, best[0].number, best[-1].number
