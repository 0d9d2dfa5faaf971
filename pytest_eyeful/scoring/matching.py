"""Pairs findings with defects one to one, whatever order the findings came in."""

from collections.abc import Iterable, Sequence

import msgspec

from pytest_eyeful.model import Finding, Verdict

Strengths = dict[tuple[int, int], float]
"""The strength of each pair that matches, by finding and defect."""


def canonical_order(findings: Sequence[Finding]) -> list[int]:
    return sorted(range(len(findings)), key=lambda index: msgspec.json.encode(findings[index]))


def wording(finding: Finding) -> tuple[object, ...]:
    return finding.path, finding.line, *finding.message.casefold().split()


def repeats(findings: Sequence[Finding]) -> set[int]:
    """Findings that say again what another says in the same place."""
    first: dict[object, int] = {}
    for index in canonical_order(findings):
        first.setdefault(wording(findings[index]), index)
    return set(range(len(findings))) - set(first.values())


def strengths_in(rows: Iterable[Sequence[Verdict]]) -> Strengths:
    """Pick the matches, given the judge's row of verdicts on each finding."""
    return {
        (finding, defect): verdict.strength
        for finding, row in enumerate(rows)
        for defect, verdict in enumerate(row)
        if verdict.match
    }


def assign(findings: Sequence[Finding], strengths: Strengths) -> dict[int, int]:
    """The defect of each paired finding: as many pairs as can be, the strongest tried first."""
    rank = {index: place for place, index in enumerate(canonical_order(findings))}
    candidates: dict[int, list[int]] = {}
    for finding, defect in sorted(strengths, key=lambda p: (-strengths[p], rank[p[0]], p[1])):
        candidates.setdefault(defect, []).append(finding)
    pairs: dict[int, int] = {}

    def pair_up(defect: int, tried: set[int]) -> bool:
        for finding in sorted(candidates[defect], key=pairs.__contains__):
            if finding not in tried:
                tried.add(finding)
                if finding not in pairs or pair_up(pairs[finding], tried):
                    pairs[finding] = defect
                    return True
        return False

    for defect in candidates:
        pair_up(defect, set())
    return pairs
