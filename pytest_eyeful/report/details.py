"""The tables that follow a dataset's main figures. One that has no rows is left out."""

from collections.abc import Iterator

from pytest_eyeful.figures.pairs import Side
from pytest_eyeful.figures.resampling import FEW_SUBJECTS, Estimate
from pytest_eyeful.report import variants
from pytest_eyeful.report.formatting import UNDEFINED, amount, estimate, fraction, percent, points
from pytest_eyeful.report.sections import OPTIMISTIC, Section, label
from pytest_eyeful.report.tables import Table, Tradeoff

_DOLLARS, _TOKENS = "${:.3g}", "{:,.0f} tokens"


def details(section: Section) -> list[Table]:
    makers = _verification, _ablations, _execution, _retrieval, _groups, _precision, _cost, _parts
    return [table for make in makers for table in make(section) if table.rows]


def _verification(section: Section) -> Iterator[Table]:
    header = ["reviewer", "conditions", "precision", section.recall]
    rows = [
        [each.reviewer, f"{each.a} − {each.b}", points(each.precision), points(each.recall)]
        for each in section.between_conditions
    ]
    few = any(result.subjects < FEW_SUBJECTS for result in section.results)
    yield Table("What verification changes, in points", header, rows, [OPTIMISTIC] * few)


def _ablations(section: Section) -> Iterator[Table]:
    def cost(side: Side) -> str:
        if side.usd_per_subject is not None:
            return _DOLLARS.format(side.usd_per_subject)
        return UNDEFINED if (tokens := side.tokens_per_subject) is None else _TOKENS.format(tokens)

    rows = (
        {
            "a − b": variants.label(pair),
            section.recall: points(pair.recall),
            "McNemar": variants.mcnemar(pair),
            "cost a subject": f"{cost(each.a)} : {cost(each.b)}",
        }
        for each in section.ablations
        if variants.is_worth_showing(pair := each.comparison)
    )
    found = ", ".join(f"{r.reviewer} {r.categories_found}" for r in section.unverified)
    title = "Against a first run, and against the union of runs"
    yield Table.of(title, rows, f"Categories found: {found}.")


def _execution(section: Section) -> Iterator[Table]:
    rates, blocks, notes = [], [], []
    for result in section.results:
        if (detail := result.execution) and result.verifiable_rate and result.verification_loss:
            figures = (result.verifiable_rate, result.verification_loss)
            rates.append([result.reviewer, *map(estimate, figures)])
            figures = (detail.blocking_precision, detail.reproduced_precision)
            gap = points(detail.blocking_minus_reproduced)
            blocks.append([result.reviewer, *map(estimate, figures), gap])
            if stops := ", ".join(f"{gate} {n}" for gate, n in detail.stopped_at.items() if n):
                notes.append(f"{result.reviewer} was stopped at: {stops}.")
    yield Table("Execution", ["reviewer", "verifiable rate", "verification loss"], rates, notes)
    header = ["reviewer", "graded oracles", "any reproduction", "difference"]
    yield Table("Precision of blocking findings", header, blocks)


def _retrieval(section: Section) -> Iterator[Table]:
    found = [(r.reviewer, r.retrieval) for r in section.unverified if r.retrieval]
    stages = (
        {
            "reviewer": name,
            "cold start": estimate(each.cold_start),
            "hits": f"{each.same_project} / {each.other_project}",
            "misses": f"{each.nothing_retrieved} / {each.nothing_said} / {each.judged_different}",
        }
        for name, each in found
    )
    note = (
        "Hits are from the same repository / another. "
        "Misses are nothing retrieved / nothing said / judged different."
    )
    yield Table.of("Retrieval", stages, note)
    rows = [
        [name, project, fraction(figure), estimate(figure)]
        for name, each in found
        for project, figure in each.cold_start_by_project.items()
    ]
    header = ["reviewer", "repository", "subjects", "cold start"]
    yield Table("Cold start by repository", header, rows, minor=True)


def _groups(section: Section) -> Iterator[Table]:
    """Give each value a row. The terminal shows only the first way of grouping."""
    results = section.unverified
    for number, name in enumerate(dict.fromkeys(n for r in results for n in r.recall_by_group)):
        by_reviewer = [result.recall_by_group.get(name, {}) for result in results]
        rows = [
            [value, *(_in_full(own.get(value)) for own in by_reviewer)]
            for value in sorted({value for own in by_reviewer for value in own})
        ]
        title = f"{section.recall.capitalize()} by {name}"
        yield Table(title, [name, *map(label, results)], rows, minor=number > 0)


def _precision(section: Section) -> Iterator[Table]:
    if any(result.refuted for result in section.results):
        header = ["reviewer", "refuted", "unconfirmed"]
        counts = [[label(r), f"{r.refuted:,}", f"{r.unconfirmed:,}"] for r in section.results]
        note = "A refuted finding matches a known false alarm. An unconfirmed one may be true."
        yield Table("Findings that count against precision", header, counts, [note])
    rows = (
        {"reviewer": label(result), "severity": severity, "precision": _in_full(figure)}
        for result in section.results
        for severity, figure in result.precision_by_severity.items()
    )
    yield Table.of("Precision by the reviewer's own severity", rows)


def _cost(section: Section) -> Iterator[Table]:
    costs = [(result, result.cost) for result in section.results if result.cost]
    amounts = (
        {
            "reviewer": label(result),
            "tokens": amount(cost.tokens_per_review, ",.0f", absent="unknown"),
            "seconds": amount(cost.seconds_per_review, ".1f"),
            "cost": amount(cost.usd_per_review, ".3g", "$", "unknown"),
            "cost a defect found": amount(
                cost.usd_per_defect_found, ".3g", "$", "unknown" if cost.usd is None else UNDEFINED
            ),
        }
        for result, cost in costs
    )
    yield Table.of("Cost of one review", amounts)
    # An unmetered reviewer may not be free, so it is left out of the choice.
    costs = [(result, cost) for result, cost in costs if result.recall.value is not None]
    in_dollars = all(cost.usd is not None for _, cost in costs)
    metered = [
        (result, ", ".join(cost.models), each)
        for result, cost in costs
        if (each := (cost.usd_per_review if in_dollars else cost.tokens_per_review).value)
        is not None
    ]
    if len({result.reviewer for result, *_ in metered}) > 1:
        chart = Tradeoff(sorted(metered, key=lambda p: p[-1]), _DOLLARS if in_dollars else _TOKENS)
        rows = [
            [f"{n}. {label(result)}", models, estimate(result.recall), chart.style.format(each)]
            for n, (result, models, each) in enumerate(chart.points, start=1)
        ]
        header = ["reviewer", "model", section.recall, "a review"]
        yield Table("Recall against cost, cheapest first", header, rows, chart=chart)


def _parts(section: Section) -> Iterator[Table]:
    for by, by_reviewer in (
        ("category", {r.reviewer: r.recall_by_category for r in section.unverified}),
        ("project", {r.reviewer: r.recall_by_project for r in section.unverified}),
    ):
        names = sorted({name for own in by_reviewer.values() for name in own})
        table = [["", *names]]
        table += ([who, *map(fraction, map(own.get, names))] for who, own in by_reviewer.items())
        if len(names) > len(by_reviewer):  # the longer side runs down the page
            table = [list(column) for column in zip(*table, strict=True)]
        if names:
            yield Table(f"{section.recall.capitalize()} by {by}", table[0], table[1:], minor=True)
    sizes = max(section.results, key=lambda result: result.subjects).subjects_by_project
    if len(sizes) > 1:
        rows = [[name, str(size), percent(size / section.subjects)] for name, size in sizes.items()]
        yield Table("Subjects by project", ["project", "subjects", "share"], rows, minor=True)


def _in_full(figure: Estimate | None) -> str:
    return f"{estimate(figure)}, {fraction(figure)}" if figure else ""
