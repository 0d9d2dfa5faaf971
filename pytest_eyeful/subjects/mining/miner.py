"""Makes subjects of a repository's own fixes, by undoing them."""

import re
import shlex
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.model import Change, Defect, HiddenTests, Suite
from pytest_eyeful.repo import diffs, git
from pytest_eyeful.repo.checkouts import RepoBuilder, is_changelog
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store.files import digest
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining import decoys
from pytest_eyeful.subjects.mining.candidates import Candidate
from pytest_eyeful.testruns.run import TestRun, run_tests, surroundings
from pytest_eyeful.text import one_line

REPEATS = 3
_MOST_LINES = 300
# No reviewer could guess a name that only the hidden tests ask for.
_NEW_NAME = re.compile(r"(?m)^E +(ImportError|ModuleNotFoundError|AttributeError: <?module )")
_NEW_ABILITY = re.compile(r"has no attribute|unexpected keyword")
_UNMARKED = re.compile(r"(?m)^-.*\b(xfail|skip|expectedFailure)\b")
_NOT_PASSING = "no test passes with the fix"


class Outcome(Struct, frozen=True):
    subject: Commits | None = None
    dropped: str = ""
    detail: str = ""


class _Dropped(Exception):
    pass


@dataclass(frozen=True)
class Miner:
    context: Context
    """Its root is the repository, which is only read."""
    command: str
    mix: int
    features: bool

    def examine(self, candidate: Candidate) -> Outcome:
        key = digest(candidate, self.command, self.mix, self.features, surroundings(self.context))
        outcome = self.context.cache.get("mined", key, Outcome) or self._examine(candidate)
        if outcome.dropped != _NOT_PASSING:  # the user may yet install what they need
            self.context.cache.put("mined", key, outcome)
        return outcome

    def _examine(self, candidate: Candidate) -> Outcome:
        try:
            with scratch_space() as scratch:
                return Outcome(
                    self._subject(candidate, RepoBuilder(scratch / "draft", scratch / "tree"))
                )
        except _Dropped as why:
            return Outcome(None, *why.args)
        except git.GitError as error:
            return Outcome(None, "its patch does not apply alone", one_line(str(error)))

    def _subject(self, candidate: Candidate, builder: RepoBuilder) -> Commits:
        repository = self.context.root
        before, after = (builder.take(repository, c) for c in (candidate.parent, candidate.commit))
        fix = builder.patch(before, after, *candidate.sources)
        if len(re.findall(r"(?m)^[-+](?![-+]{2} )", fix)) > _MOST_LINES:
            raise _Dropped(f"it changes over {_MOST_LINES} lines of source")
        if not fix:
            raise _Dropped("it changes no source")
        head = builder.without(before, is_changelog)
        base = builder.patched(head, fix)
        layout = "src:." if any(path.startswith("src/") for path in builder.files(head)) else "."
        everything = " ".join(self.command.replace("{test}", "").split())
        suite = Suite(self.command, everything, env={"PYTHONPATH": layout})
        change = builder.publish(base, head, "Rework some code", suite)
        command = self.command.replace("{test}", shlex.join(candidate.test_modules))
        tests = builder.patch(before, after, *candidate.others)
        if _UNMARKED.search(tests):
            raise _Dropped("the reviewer would see its test, marked as failing or skipped")
        hidden = self._tell_apart(change, HiddenTests(tests, command, ()), candidate)
        mixed = decoys.mix_in(self.context, builder, candidate, change, hidden, self.mix)
        harmless = tuple(diffs.new_spans(git.diff(builder.folder, "-U0", head, mixed)))
        defect = _defect(candidate, git.diff(builder.folder, "-U0", base, mixed), harmless)
        return Commits(
            f"{repository.name}-{candidate.commit[:10]}",
            repository.name,
            str(repository),
            candidate.parent,
            candidate.parent,
            (defect,),
            change.title,
            suite,
            replace(hidden, harmless=harmless),
            base_patch=fix,
            head_patch=builder.patch(head, mixed),
        )

    def _tell_apart(self, change: Change, hidden: HiddenTests, candidate: Candidate) -> HiddenTests:
        def run(on_base: bool, repeat: int) -> TestRun:
            patches = [hidden.patch]
            done = run_tests(
                self.context,
                change,
                hidden.command,
                patches,
                on_base=on_base,
                repeat=repeat,
                keep_if=lambda run: run.works or not on_base,
            )
            if done.exit_code is None:
                raise _Dropped("its tests did not finish", one_line(done.output[-200:]))
            return done

        fixed = run(True, 1)
        if not fixed.named("passed"):
            raise _Dropped(_NOT_PASSING, one_line(fixed.output[-200:]))
        broken = run(False, 1)
        if not (failing := fixed.named("passed") - broken.named("passed")):
            raise _Dropped("no test fails without the fix")
        adds = candidate.adds_source or _NEW_ABILITY.search(broken.output)
        if not self.features and (
            _NEW_NAME.search(broken.output) or (adds and not candidate.says_fix)
        ):
            raise _Dropped("its tests need new names or features, which --features would keep")
        steady = fixed.named("passed") - failing
        for repeat in range(2, REPEATS + 1):
            with_fix, without = (run(side, repeat).named("passed") for side in (True, False))
            if failing - with_fix or failing & without:
                raise _Dropped("its failing tests are flaky")
            steady &= with_fix & without
        return replace(
            hidden, fail_to_pass=tuple(sorted(failing)), pass_to_pass=tuple(sorted(steady))
        )


def _defect(candidate: Candidate, diff: str, harmless: tuple[object, ...]) -> Defect:
    spans = [span for span in diffs.new_spans(diff) if span not in harmless]
    category = "bug" if candidate.says_fix else None
    if len({span.path for span in spans}) != 1:
        return Defect(candidate.message, category=category)
    return Defect(candidate.message, spans[0].path, spans[0].line, spans[-1].end_line, category)
