"""The tables and footnotes that are about a whole run, and no one dataset."""

from pytest_eyeful.gate.spec import margins_of
from pytest_eyeful.report import decisions, verdicts
from pytest_eyeful.report.formatting import p_value, points
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.report.tables import Table

TWO_RECALLS = (
    "Recall is the share of defects that one review finds, and is what gates check. Quorum recall "
    "is the share that enough of the runs find: most of them, by default."
)


def decided(summary: Summary) -> Table:
    rows = (
        {
            "reviewer": f"{decisions.who(each)} on {each.dataset}",
            "decision": each.outcome,
            "margin": " / ".join(
                {f"{100 * m:.3g}": None for m in margins_of(each.margin).values()}
            ),
            "precision": decisions.span(each.precision),
            "recall": decisions.span(each.recall),
            "reviews": f"{each.reviews:,} of {each.planned:,}",
        }
        for each in summary.decisions
    )
    return Table.of(f"Changes against {_others(summary)}, in points", rows)


def health(summary: Summary) -> Table:
    """List the signs of bad health that either side of a decision shows at all."""
    rows = [
        [decisions.who(each), sign.name, f"{sign.before:.1%}", f"{sign.after:.1%}", sign.state]
        for each in summary.decisions
        for sign in each.health
        if sign.before or sign.after
    ]
    header = ["reviewer", "share of", "was", "now", ""]
    return Table(f"Health against {_others(summary)}", header, rows)


def compared(summary: Summary) -> Table:
    rows = (
        {
            "reviewer": shift.reviewer,
            "metric": shift.metric,
            "subjects": str(shift.subjects),
            "before": f"{shift.before:.1%} ({shift.against})",
            "now": f"{shift.after:.1%}",
            "change, in points": points(shift),
            "test": p_value(shift.p),
            "verdict": verdicts.shift_state(shift),
        }
        for shift in summary.shifts
    )
    return Table.of("", rows)


def footnotes(summary: Summary) -> list[str]:
    made, cached = summary.reviews.made, summary.reviews.cached
    origins = f"Reviews: {made:,} made in this run, and {cached:,} from the cache."
    if (calls := summary.calls).live or calls.replayed:
        saved = f", which saved ${calls.saved_usd:,.2f}" if calls.saved_usd else ""
        origins += (
            f" Their model calls: {calls.live:,} live, and {calls.replayed:,} replayed{saved}."
        )
    method = "Brackets hold 95% intervals from 10,000 resamples of whole subjects."
    if any("korn-graubard" in (r.precision.method, r.recall.method) for r in summary.results):
        method += " Precision and recall use Korn-Graubard under 30 subjects, and at 0 or 100%."
    told = [origins] * bool(made or cached) + [TWO_RECALLS] * summary.has_quorums
    return [*told, method, *summary.caveats]


def _others(summary: Summary) -> str:
    return " or ".join({each.against: None for each in summary.decisions})
