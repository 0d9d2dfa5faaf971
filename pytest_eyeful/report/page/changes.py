"""All that differs between a reviewer and what it was compared with, subject by subject."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_eyeful.gate.comparison import BASELINE, Comparison
from pytest_eyeful.model import Record
from pytest_eyeful.report.compared import Compared
from pytest_eyeful.report.page.subjects import Subjects
from pytest_eyeful.report.summary import Summary


def compared(
    summary: Summary, records: Sequence[Record], baseline: Sequence[Record], subjects: Subjects
) -> list[dict[str, Any]]:
    """List what the gates compared, failures first, and then the baseline's other reviewers."""
    gated = [(each.not_worse, Compared.by(each)) for each in summary.decisions]
    gated += [(g.outcome != "failed", Compared.by(s)) for g in summary.gates for s in g.shifts]
    asked = [each for _, each in sorted(gated, key=lambda pair: pair[0])]
    seen = {(each.dataset, each.reviewer) for each in asked if each.against == BASELINE}
    sides = dict.fromkeys((record.trial.dataset, record.trial.reviewer) for record in records)
    asked += [Compared(*side) for side in sides if side not in seen]
    return [
        {
            **each._asdict(),
            "rule": comparison.now.rule,
            "subjects": shared,
            "uncompared": len(comparison.current.needed.planned) - shared,
            "net": _net(comparison),
            "changes": [
                change | {"subject": subjects[each.dataset, comparison.now.rule, subject].number}
                for subject, change in _changes(comparison)
            ],
        }
        for each in dict.fromkeys(asked)
        for comparison in each.among(records, baseline)
        if (shared := len(comparison.now.subjects))
    ]


def _net(comparison: Comparison) -> dict[str, float]:
    """Give the change in what one run of all the subjects finds, whatever each side's runs."""
    now, then = comparison.now, comparison.then
    found = unconfirmed = 0.0
    for subject in now.subjects:
        for sign, side in ((1, now), (-1, then)):
            totals, runs = side.totals[subject], len(side.subjects[subject])
            found += sign * totals.found / runs
            unconfirmed += sign * (totals.reported - totals.valid) / runs
    return {"found": round(found, 1), "unconfirmed": round(unconfirmed, 1)}


def _doubt(now: tuple[int, int], then: tuple[int, int]) -> dict[str, bool]:
    """It merely varies if under half of the runs differ, or the earlier rate explains it."""
    (hits, runs), rate = now, then[0] / then[1]
    as_far = range(hits + 1) if hits / runs < rate else range(hits, runs + 1)
    chance = sum(math.comb(runs, n) * rate**n * (1 - rate) ** (runs - n) for n in as_far)
    return {"varies": abs(hits / runs - rate) < 0.5 or chance > 0.05}


def _changes(comparison: Comparison) -> Iterator[tuple[str, dict[str, Any]]]:
    for kind, losses in (("lost", comparison.losses), ("gained", comparison.gains)):
        for each in losses.missed:
            now, then = (each.now, each.then) if kind == "lost" else (each.then, each.now)
            change = {"kind": kind, "defect": each.number, "now": now, "then": then}
            yield each.subject, change | _doubt(now, then)
    for kind, side, losses in (
        ("new", comparison.current, comparison.losses),
        ("gone", comparison.baseline, comparison.gains),
    ):
        for subject, run, finding, _, *shares in losses.unconfirmed:
            [review] = (r.review for r in side.subjects[subject] if r.trial.run == run and r.review)
            index = next(n for n, said in enumerate(review.findings) if said is finding)
            now, then = shares if kind == "new" else reversed(shares)
            # Words that only one run has used say nothing of how often it complains there.
            doubt = _doubt(now, then) if then[0] and now[0] + then[0] > 1 else {}
            yield subject, {"kind": kind, "run": run, "finding": index, **doubt}
