"""The summary for a terminal of 80 columns."""

import itertools
import textwrap
from collections.abc import Iterator

from pytest_eyeful.report import advice, overview, variants, verdicts
from pytest_eyeful.report.details import details
from pytest_eyeful.report.formatting import points
from pytest_eyeful.report.sections import Section, sections
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.report.tables import Table
from pytest_eyeful.text import clip, escape_controls, one_line

WIDTH = 80
_MOST_PROBLEMS = 5
_MOST_ADVISED = 3


def render(summary: Summary) -> str:
    blocks = [block for section in sections(summary) for block in _section(section)]
    blocks += _advice(summary)
    notes = [line for note in overview.footnotes(summary) for line in wrap(note, 0, 2)]
    blocks += [list(_problems(summary)), notes, list(_gates(summary))]
    blocks.append(wrap(" ".join([f"{verdicts.verdict(summary)[1]}.", *summary.incomplete_because])))
    return escape_controls("\n\n".join("\n".join(block) for block in blocks if block))


def wrap(text: str, indent: int = 0, hang: int = 0) -> list[str]:
    return textwrap.wrap(
        one_line(text, 1000),
        WIDTH,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + hang),
        break_on_hyphens=False,
    )


def table(shown: Table) -> list[str]:
    """Lay out a table. Columns that do not fit go into further blocks, after the first again."""
    rows = [[one_line(cell, 60) for cell in row] for row in (shown.header, *shown.rows)]
    names, *columns = (
        [cell.ljust(max(map(len, c))) for cell in c] for c in zip(*rows, strict=True)
    )
    blocks: list[list[str]] = []
    for column in columns:
        if not blocks or len(blocks[-1][0]) + 2 + len(column[0]) > WIDTH:
            blocks.append([f"  {name}" for name in names])
        blocks[-1] = list(map("  ".join, zip(blocks[-1], column, strict=True)))
    lines = wrap(shown.title)
    for line in (line.rstrip() for block in blocks for line in block):
        lines += [line] if len(line) <= WIDTH else wrap(line, 2, 2)
    return lines + [line for note in shown.notes for line in wrap(note, 2, 2)]


def _section(section: Section) -> Iterator[list[str]]:
    yield table(section.main)
    if ranking := section.ranking:
        yield table(ranking)
    elif section.unverified_pairs:
        lines = [section.pairs.title]
        for pair in section.unverified_pairs:
            lines += wrap(f"{variants.label(pair)}. {variants.verdict(pair)}", 2, 4)
            lines += wrap(f"precision {points(pair.precision)}", 4)
            recall = f"{section.recall} {points(pair.recall)}"
            lines += wrap(f"{recall}; McNemar {variants.mcnemar(pair)}", 4, 2)
        yield lines + [line for note in section.pairs.notes for line in wrap(note, 2)]
    yield from (table(detail) for detail in details(section) if not detail.minor)


def _advice(summary: Summary) -> Iterator[list[str]]:
    """Tell only of a cut-off that was found, and of kinds where there are several."""
    advised = advice.worth_telling(summary)
    for own in advised if len(advised) <= _MOST_ADVISED else ():
        told = [" ".join(advice.on_cutoff(own.cutoff))] if own.cutoff and own.cutoff.level else []
        told += [
            f"Commonest {name}: {'; '.join(f'{g.name} ({g.count:,})' for g in groups)}."
            for name, groups in own.commonest.items()
            if len(groups) > 1
        ]
        if lines := [line for text in told for line in wrap(text, 2, 2)]:
            yield wrap(f"To improve {own.reviewer} on {own.dataset} (more in report.html)") + lines
    yield from (wrap(advice.on_overfit(each), 0, 2) for each in summary.overfitting[:_MOST_ADVISED])


def _problems(summary: Summary) -> Iterator[str]:
    for problem in summary.problems[:_MOST_PROBLEMS]:
        where = f"{problem.reviewer} on {problem.subject}, run {problem.run}"
        # A traceback ends in its cause. One line is ours, and ends in the remedy.
        said = one_line(clip(problem.message, 240 if "\n" in problem.message else 600), 700)
        yield from wrap(f"{problem.status}: {where}: {said}", 0, 2)
    if (more := len(summary.problems) - _MOST_PROBLEMS) > 0:
        yield f"and {more} more, in report.html"


def _gates(summary: Summary) -> Iterator[str]:
    for paragraphs, gates in itertools.groupby(summary.gates, verdicts.explain):
        for gate in gates:
            yield from wrap(f"{verdicts.gate_state(gate).upper()} {gate.name}", 0, 2)
        for paragraph in paragraphs:
            yield from wrap(paragraph.text, 2)
            yield from (line for item in paragraph.items for line in wrap(item, 4, 2))
