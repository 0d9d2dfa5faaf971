"""A reviewer's missed defects and false alarms, and the kinds that they fall into."""

import functools
import math
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.figures.severity import share_a_place
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Defect, Finding, Kind, Record
from pytest_eyeful.ratings import LEVELS, rank_of
from pytest_eyeful.scoring.judges.lexical import Lexical
from pytest_eyeful.scoring.matching import repeats
from pytest_eyeful.similarity.overlap import Overlap
from pytest_eyeful.text import one_line

NO_CATEGORY = "no category"
_OTHER = Kind("Other", "")
_SAID_AGAIN = Kind("Says again what another finding says", "Report each fault once.")
_EXAMPLES = 3
_NEARLY = 2 / 3
_WORDS = Lexical()


class Group(Struct, frozen=True):
    name: str
    count: int
    out_of: int
    """All the known defects of this category, or all the false alarms."""
    prompt: str
    """What to tell the reviewer. It is empty for those that fit no kind."""
    examples: list[str]


class NearMiss(Struct, frozen=True):
    run: int
    finding: int
    why: str


def category_of(defect: Defect) -> str:
    return one_line(defect.category or "", 60) or NO_CATEGORY


def misses_of(side: ReviewerRuns, dev: Container[str]) -> list[Group]:
    """Group by category. Examples come first from `dev`, which a prompt may learn from."""
    groups = []
    for name, known in grouped(side.found, lambda hit: category_of(side.defect(*hit))).items():
        if missed := [
            (hit[0], side.defect(*hit).description) for hit in known if not side.found[hit]
        ]:
            examples = _examples(missed, dev)
            sort = "defects" if name == NO_CATEGORY else f'defects of the kind "{name}"'
            prompt = f"Look harder for {sort}, such as: {examples[0]}"
            groups.append(Group(name, len(missed), len(known), prompt, examples))
    return _commonest_first(groups)


def false_alarms_of(side: ReviewerRuns, dev: Container[str]) -> list[Group]:
    alarms, groups = list(with_kinds(side)), []
    for name, own in grouped(alarms, lambda alarm: alarm.kind.name).items():
        examples = _examples([(a.record.trial.subject, a.finding.message) for a in own], dev)
        prompt = own[0].kind.advice and f"{own[0].kind.advice} One of this kind was: {examples[0]}"
        groups.append(Group(name, len(own), len(alarms), prompt, examples))
    return _commonest_first(groups)


class Alarm(NamedTuple):
    record: Record
    number: int
    finding: Finding
    kind: Kind


def with_kinds(side: ReviewerRuns) -> Iterator[Alarm]:
    """Yield each false alarm, with the kind that a model gave it or else its own ratings."""
    by_model = any(record.kinds for record in side.records)
    for record in side.records:
        known = said_again(record) | record.kinds
        for number, finding in record.false_alarms().items():
            kind = known.get(number) or (_OTHER if by_model else _as_rated(finding))
            yield Alarm(record, number, finding, kind)


def said_again(record: Record) -> dict[int, Kind]:
    """Find the false alarms that repeat another finding, in its words or about its defect."""
    graded, alarms = record.graded("none"), record.false_alarms()
    repeated = repeats([finding for finding, _ in graded]) if share_a_place(graded) else ()
    runners_up = (n for n, (_, g) in enumerate(graded) if g.is_runner_up and not g.label)
    return {n: _SAID_AGAIN for n in (*repeated, *runners_up) if n in alarms}


def near_misses(side: ReviewerRuns) -> dict[tuple[str, int], NearMiss]:
    """Find the missed defects that a finding came close to earning, each with the closest."""
    verdicts = [v for r in side.records for g in r.score("none").grades for v in g.verdicts]
    judges = {record.by["judge"].name for record in side.records if "judge" in record.by}
    has_scores = judges != {"lexical"} and any(v.strength > 0 and not v.match for v in verdicts)
    weakest = min((v.strength for v in verdicts if v.match and v.strength > 0), default=1)
    found = {}
    for hit in (hit for hit, is_found in side.found.items() if not is_found):
        tries = _tries(side.subjects[hit[0]], hit[1], weakest if has_scores else None)
        if closest := max(tries, default=None, key=lambda each: each[0]):
            found[hit] = closest[1]
    return found


def _tries(
    runs: Sequence[Record], number: int, weakest_match: float | None
) -> Iterator[tuple[float, NearMiss]]:
    """Give each close finding with its score. Shared words stand in for a judge that gives none."""
    enough = weakest_match or _WORDS.threshold
    for run in (run for run in runs if number not in run.score("none").found):
        for index, (finding, grade) in enumerate(run.graded("none")):
            if grade.label or number >= len(grade.verdicts):
                continue
            verdict, defect = grade.verdicts[number], run.defects[number]
            if any(each.match for each in grade.verdicts):
                if verdict.match or verdict.strength >= enough:
                    why = "This finding fits it, but a finding earns one defect."
                    yield math.inf, NearMiss(run.trial.run, index, why)
                continue
            score = (verdict if weakest_match else _WORDS.compare(finding, defect)).strength
            if score >= _NEARLY * enough or _is_on_the_spot(finding, defect):
                why = f"This finding came close, but was not accepted. {verdict.reason}"
                yield score, NearMiss(run.trial.run, index, why)


def _is_on_the_spot(finding: Finding, defect: Defect) -> bool:
    """Tell whether it stands on the defect's own lines, and shares a key word with it."""
    if finding.path != defect.path or not (finding.line and defect.line):
        return False
    is_within = defect.line <= finding.line <= (defect.end_line or defect.line)
    return is_within and bool(Overlap(finding.message, defect.description).key_words)


def _as_rated(finding: Finding) -> Kind:
    level = finding.severity if (rank := rank_of(finding)) is None else LEVELS[rank]
    return _kind_with(category=finding.category, severity=level)


@functools.lru_cache
def _kind_with(**ratings: str | None) -> Kind:
    given = {name: one_line(text.lower(), 60) for name, text in ratings.items() if text}
    rated = " and ".join(f'{name} "{text}"' for name, text in given.items())
    sort = f"findings of {rated}" if given else "findings"
    advice = f"Report {sort} only where you can show a real fault."
    return Kind(", ".join(given.values()) or "no category or severity", advice)


def _examples(texts: Sequence[tuple[str, str]], dev: Container[str]) -> list[str]:
    """Choose among (subject, text), with one of each subject before any second."""
    turns = [
        (subject not in dev, turn, text)
        for subject, own in grouped(texts, lambda pair: pair[0]).items()
        for turn, (_, text) in enumerate(own)
    ]
    examples: dict[str, None] = {}
    for *_, text in sorted(turns, key=lambda each: each[:2]):
        if len(examples) < _EXAMPLES:
            examples[one_line(text, 300)] = None
    return list(examples)


def _commonest_first(groups: list[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (not group.prompt, -group.count, group.name))
