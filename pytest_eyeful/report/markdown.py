"""The summary as a pull request comment."""

import re
from collections.abc import Iterator, Sequence

from pytest_eyeful.gate.decision import Decision
from pytest_eyeful.gate.regression import MetricChange
from pytest_eyeful.model import Record
from pytest_eyeful.report import advice, overview, variants, verdicts
from pytest_eyeful.report.details import details
from pytest_eyeful.report.sections import label, sections
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.report.tables import Table
from pytest_eyeful.report.top_losses import TopLoss, top_losses
from pytest_eyeful.text import one_line

LARGEST = 60_000
"""It is in bytes. GitHub takes 65,536 characters, and `comment` adds a marker."""
_MOST_ROWS = 60
_SIGNS = {"passed": "✅", "failed": "❌", "partial": "⚠️", "inconclusive": "⚠️", "measured": "📊"}
_CUT = "Some details were left out to fit a comment. report.html has them all."
# A zero-width space keeps GitHub from making mentions, references, emoji and links.
_LINKING = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=[\w/:+])|(?<=www)(?=\.)|(?<=GH)(?=-\d)", re.I)


def render(
    summary: Summary, records: Sequence[Record] = (), baseline: Sequence[Record] = ()
) -> str:
    """Write blocks in order of importance, and leave out those that do not fit."""
    kept, room = [], LARGEST - len(_CUT) - 4
    losses = top_losses(summary, records, baseline)
    for block in (blocks := list(_blocks(summary, losses))):
        if (size := len(block.encode()) + 2) <= room:
            kept.append(block)
            room -= size
    if len(kept) < len(blocks):
        kept.append(_CUT)
    return "\n\n".join(kept) + "\n"


def escape(text: str, limit: int = 400) -> str:
    text = _LINKING.sub("\u200b", one_line(text, limit))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(
        r"[\\`*|~$!]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|\[(?=\^)|^[-+#=](?!\d)", r"\\\g<0>", text
    )
    return text.replace("\\](", "\\]\\(")


def _blocks(summary: Summary, losses: Sequence[TopLoss]) -> Iterator[str]:
    state, headline = verdicts.verdict(summary)
    yield f"## {_SIGNS[state]} {escape(headline)}"
    yield from (f"**{escape(reason)}**" for reason in summary.incomplete_because)
    yield from (f"**{escape(advice.on_overfit(each), 600)}**" for each in summary.overfitting[:3])
    yield from _gates(summary, losses)
    all_sections = list(sections(summary))
    for section in all_sections:
        yield f"### {escape(section.title)}\n\n{_table(section.main)}"
    notes = (*overview.footnotes(summary), f"Plan {summary.fingerprint}.")
    yield "\n".join(f"<sub>{escape(note)}</sub><br>" for note in notes)
    problems = (
        {
            "status": p.status,
            "review": f"{p.reviewer} on {p.subject}, run {p.run}",
            "why": p.message,
        }
        for p in summary.problems
    )
    yield from _folded(Table.of("Reviews that were not scored", problems))
    yield from _advice(summary)
    for section in all_sections:
        alone = variants.found_alone([] if section.ranking else section.unverified_pairs)
        for table in (
            section.ranking or section.pairs,
            Table.of("Defects that each alone finds", alone),
            *details(section),
            *(advice.cutoff_table(r.cutoffs, f" of {label(r)}") for r in section.results),
        ):
            yield from _folded(table, f"{section.dataset}: ")


def _advice(summary: Summary) -> Iterator[str]:
    for own in (advised := advice.worth_telling(summary)):
        title = escape(f"What to change next in {own.reviewer}, on {own.dataset}")
        parts = [escape(" ".join(advice.on_cutoff(own.cutoff)), 1000)]
        for name, groups in own.commonest.items():
            counts = ", ".join(f"{group.name} ({group.count:,})" for group in groups)
            parts.append(f"**Commonest {name}:** {escape(counts)}. For the prompt:")
            parts.append("\n".join(f"- {escape(group.prompt, 700)}" for group in groups))
        body = "\n\n".join(parts + [f"<sub>{advice.MAY_BE_TRUE}</sub>"] * bool(own.false_alarms))
        opened = " open" * (len(advised) == 1 and not summary.gates)
        yield f"<details{opened}><summary>{title}</summary>\n\n{body}\n\n</details>"


def _gates(summary: Summary, losses: Sequence[TopLoss]) -> Iterator[str]:
    for table in (overview.decided(summary), overview.health(summary), overview.compared(summary)):
        if table.rows:
            yield f"{table.title}:\n\n" * bool(table.title) + _table(table)
    if losses:
        yield f"### The most telling loss{'es' * (len(losses) > 1)}"
        yield "\n".join(_loss(number, loss) for number, loss in enumerate(losses, start=1))
        yield "### Gates"
    for gate in summary.gates:
        sentences = " ".join(p.text for p in verdicts.explain(gate) if p.kind == "sentence")
        if gate.outcome == "passed" and gate.decision is None:  # The table has the rest.
            sentences = " ".join(map(verdicts.reach, gate.shifts))
        yield f"- **{verdicts.gate_state(gate)}** {escape(gate.name)}. {escape(sentences, 1200)}"
    drops: list[tuple[str, MetricChange | Decision]] = [(d.reviewer, d) for d in summary.decisions]
    drops += [
        (f"{shift.reviewer}, {shift.metric}", shift) for shift in summary.shifts if shift.fell
    ]
    for name, drop in drops:
        for title, items in (
            ("defects newly missed", drop.newly_missed),
            ("new unconfirmed findings", drop.newly_invalid),
        ):
            yield from _folded(Table.of(f"{name}: {title}", ({title: each} for each in items[:25])))


def _loss(number: int, loss: TopLoss) -> str:
    what, before, after = (escape(text, 600) for text in (loss.what, loss.before, loss.after))
    return f"{number}. **{escape(loss.title)}**: {what}\n   - Before: {before}\n   - Now: {after}"


def _table(table: Table) -> str:
    rows = [list(map(escape, row)) for row in (table.header, *table.rows[:_MOST_ROWS])]
    rows.insert(1, ["---"] * len(table.header))
    notes = list(table.notes[:_MOST_ROWS])
    if (more := len(table.rows) - _MOST_ROWS) > 0:
        notes.insert(0, f"{more} more rows are in report.html.")
    return "\n\n".join(["\n".join(f"| {' | '.join(row)} |" for row in rows), *map(escape, notes)])


def _folded(table: Table, prefix: str = "") -> Iterator[str]:
    if table.rows:
        title = escape(prefix + table.title)
        yield f"<details><summary>{title}</summary>\n\n{_table(table)}\n\n</details>"
