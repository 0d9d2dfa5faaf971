"""What to change next in each reviewer, in words."""

import json
from collections.abc import Iterator, Mapping, Sequence

from pytest_eyeful.figures.cutoffs import Cutoff
from pytest_eyeful.report.formatting import amount, estimate, points
from pytest_eyeful.report.halves import FEWEST_SUBJECTS, Overfit, Suggestion
from pytest_eyeful.report.improvement import Advice
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.report.tables import Table
from pytest_eyeful.report.variants import CONTROLS
from pytest_eyeful.text import count

MAY_BE_TRUE = "A false alarm earned no known defect, and may still be true. Read a few first."
EVERY_CUTOFF = (
    "Each row is what one review would score with only the findings rated that high or higher, and "
    "the unrated ones. These are of all the subjects, so the best row flatters itself."
)


def worth_telling(summary: Summary) -> list[Advice]:
    """Leave out controls, test halves that their dev half speaks for, and faultless reviewers."""
    return [
        a for a in summary.advice if a.commonest and not a.held_out and a.reviewer not in CONTROLS
    ]


def argument(level: Mapping[str, str | float]) -> str:
    """Spell a cut-off as `eyeful_gate` takes it."""
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in level.items())


def on_cutoff(found: Suggestion | None) -> Iterator[str]:
    if not found:
        yield "Its findings have no severity or confidence. Ask for both, to choose a cut-off."
        return
    dev = f"the dev half ({count(found.dev_subjects, 'subject')})"
    test = f"the test half ({count(found.test_subjects, 'subject')})"
    if found.dev_subjects < FEWEST_SUBJECTS:
        yield f"There is too little to choose a cut-off on: {dev} needs {FEWEST_SUBJECTS}."
    elif not found.level:
        yield f"Post every finding: no cut-off raises F1 on {dev}."
    else:
        yield f"The cut-off {argument(found.level)} gives the best F1 on {dev}."
        yield _on_test(found, test)
    if found.level and found.is_worth_trying:
        sure = found.level.get("confidence")
        which = f"such findings ({float(sure) * 100:g}% sure or more)" if sure else "such findings"
        yield f"Post only {which}, and add {argument(found.level)} to eyeful_gate(...)."


def _on_test(found: Suggestion, test: str) -> str:
    before, after, gain = found.before, found.after, found.f1_gain
    if not (before and after and gain):
        return f"It is unchecked, and may flatter itself: {test} needs {FEWEST_SUBJECTS}."
    verdict = "a real gain" if (gain.low or 0) > 0 else "which could be chance"
    return (
        f"On {test}, it takes precision from {estimate(before.precision)} to "
        f"{estimate(after.precision)}, recall from {estimate(before.recall_per_run)} to "
        f"{estimate(after.recall_per_run)}, and false alarms from {before.false_alarms.value:.1f} "
        f"to {after.false_alarms.value:.1f} a review. F1 changes by {points(gain)} points, "
        f"{verdict if found.is_worth_trying else 'so the gain on dev is missing on test'}."
    )


def cutoff_table(cutoffs: Sequence[Cutoff], whose: str = "") -> Table:
    def row(cut: Cutoff) -> dict[str, str]:
        figures = {
            "precision": estimate(cut.precision),
            "recall": estimate(cut.recall_per_run),
            "false alarms a review": amount(cut.false_alarms, ".1f"),
        }
        unbroken = {name: x.replace(", ", ",\N{NO-BREAK SPACE}") for name, x in figures.items()}
        return {"cut-off": argument({cut.by: cut.at}), **unbroken}

    return Table.of(f"Every cut-off{whose}", map(row, cutoffs))


def on_overfit(found: Overfit) -> str:
    is_clear = (found.test.high or 0) < (found.dev.value or 0)
    reading = "It may be overfitted to dev." if is_clear else "Test is too small to rule it out."
    return (
        f"A gain on dev is missing on test. Against {found.against}, the {found.metric} of "
        f"{found.reviewer} is {points(found.dev)} points on {found.dataset}, and "
        f"{points(found.test)} on the test half. {reading}"
    )
