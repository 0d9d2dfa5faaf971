"""What tells two reviewers of a run apart, and whether it is real."""

from collections.abc import Iterable

from pytest_eyeful.figures.pairs import Difference
from pytest_eyeful.figures.resampling import Interval
from pytest_eyeful.report.formatting import p_value, under

CONTROLS = frozenset({"every-hunk", "most-deleted", "vague", "wrong-reason"})
FEWEST_COMPARED = 10
"""With fewer subjects, the interval of a difference shows nothing."""


def is_worth_showing(pair: Difference) -> bool:
    return not {name.partition(" (")[0] for name in (pair.a, pair.b)} <= CONTROLS


def label(pair: Difference) -> str:
    return under(f"{pair.a} − {pair.b}", pair.condition)


def mcnemar(pair: Difference) -> str:
    test = pair.mcnemar
    plain, adjusted = map(p_value, (test.p, test.p_holm))
    holm = "" if adjusted == plain else f", Holm {adjusted}"
    return f"{test.only_a} : {test.only_b}, {plain}{holm}"


def leaders(pair: Difference) -> dict[str, str | None]:
    """Name who is really ahead. McNemar's test alone would take defects as independent."""

    def ahead(gap: Interval) -> str | None:
        return pair.a if (gap.low or 0) > 0 else pair.b if (gap.high or 0) < 0 else None

    return {
        "precision": ahead(pair.precision) if pair.subjects >= FEWEST_COMPARED else None,
        "recall": ahead(pair.recall) if pair.mcnemar.p_holm <= 0.05 else None,
    }


def verdict(pair: Difference) -> str:
    needs = [
        f"the gap in {name} takes about {float(f'{more:.2g}'):,.0f} more subjects"
        for name, size in pair.subjects_to_decide.items()
        if not leaders(pair)[name]
        for more in [max(size, FEWEST_COMPARED, pair.subjects + 2) - pair.subjects]
    ]
    return _what_is_real(pair) + f" To decide {', and '.join(needs)}." * bool(needs)


def _what_is_real(pair: Difference) -> str:
    sharper, finder = leaders(pair).values()
    if not finder and not sharper:
        return "No real difference shown: this could be chance."
    if finder == sharper:
        return f"Real: {finder} finds more and is more precise."
    if finder and sharper:
        return f"Real: {finder} finds more, and {sharper} is more precise."
    if finder:
        rest = "" if pair.precision.value is None else " The gap in precision could be chance."
        return f"Real: {finder} finds more.{rest}"
    return f"Real: {sharper} is more precise. The gap in recall could be chance."


def found_alone(pairs: Iterable[Difference]) -> list[dict[str, str]]:
    return [
        {"found by": finder, "missed by": other, "defect": defect}
        for pair in pairs
        for finder, other, named, all_of_them in (
            (pair.a, pair.b, pair.only_a, pair.mcnemar.only_a),
            (pair.b, pair.a, pair.only_b, pair.mcnemar.only_b),
        )
        for more in [all_of_them - len(named)]
        for defect in named + [f"and {more:,} more, in report.html"] * bool(more)
    ]
