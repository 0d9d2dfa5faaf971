"""Makes a subject of a fix by undoing it."""

import re

from pytest_eyeful.model import Defect, HiddenTests, Span
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining import decoys
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.subjects.mining.outcomes import Dropped

_UNMARKED = re.compile(
    r"(?m)^-.*(\b(xfail|skip|expectedFailure|xit|t\.Skip)\b|\.(todo|fails|failing)\()"
)


def subject_of(fix: Fix, mix: int) -> Commits:
    repository, builder, candidate = fix.harness.context.root, fix.builder, fix.candidate
    if _UNMARKED.search(fix.tests_patch):
        raise Dropped("the reviewer would see its test, marked as failing or skipped")
    if fix.failing & fix.run(fix.broken, fix.command).named("failed"):
        raise Dropped("the reviewer would see its test, which fails already")
    steady = tuple(sorted(fix.steady_tests(fix.command)))
    mixed = decoys.mix_in(fix, mix)
    harmless = tuple(hunk.span for hunk in fix.hunks(fix.broken, mixed))
    spans = (hunk.span for hunk in fix.hunks(fix.fixed, mixed))
    category = "bug" if candidate.fix.says_fix else None
    return Commits(
        f"{repository.name}-{candidate.fix.id[:10]}",
        repository.name,
        str(repository),
        candidate.parent,
        candidate.parent,
        (_defect([span for span in spans if span not in harmless], category),),
        "Rework some code",
        fix.suite,
        HiddenTests(fix.tests_patch, fix.command, tuple(sorted(fix.failing)), steady, harmless),
        base_patch=fix.patch,
        head_patch=builder.patch(fix.broken, mixed),
    )


def _defect(spans: list[Span], category: str | None) -> Defect:
    if len({span.path for span in spans}) != 1:
        return Defect("", category=category)
    return Defect("", spans[0].path, spans[0].line, spans[-1].end_line, category)
