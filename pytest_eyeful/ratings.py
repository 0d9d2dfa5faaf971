"""The scales on which reviewers rate their findings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pytest_eyeful.model import Finding, Record, Series
from pytest_eyeful.text import count

_SCALE = (
    "info information informational note none hint nit nitpick trivial p4",
    "low minor suggestion style p3",
    "medium moderate warning warn normal p2",
    "high major error important severe p1",
    "critical blocker blocking fatal p0",
)
RANKS = {word: rank for rank, words in enumerate(_SCALE) for word in words.split()}
LEVELS = tuple(words.split()[0] for words in _SCALE)
_DECORATION = re.compile(r"[\W_]|risk|severity|priority")

_LEVEL = rf"(?:{'|'.join(RANKS)})(?![^\W_])"
_NUMBER = r"\d*[.,]?\d+(?:[ ]?%)?"
_BOLD = r"(?:\*\*|__|</?(?:b|strong)>)"
_LABEL = re.compile(
    rf"""(?imx) (?s:(?<!`)(?P<ticks>`+)(?!`).+?(?P=ticks))  # Code holds no rating.
    | ^[^\w\n`]{{0,9}} (?P<heading>{_LEVEL})\ severity [^\w\n]{{0,9}}$
    | \ ?[(\[]? (?P<bold>{_BOLD})? ["*_]? (?<![^\W_]) (?<![^\W_][_.]) (?P<name>severity|confidence)
      (?:[ _](?:score|level))? {_BOLD}? (?P<sign>"?\ ?[:=]) (?:{_BOLD}|[^\w\n.-]|_){{0,12}}
      (?: (?P<number>{_NUMBER} (?:\ ?(?:/|out\ of|of|to|-|\u2013)\ ?{_NUMBER})?)
        | (?P<word>[^\W_]+ (?:(?:[-/ ]|\ to\ |\ or\ ){_LEVEL}|\ risk)?) )
      (?:{_BOLD}|[`"*_)\]]){{0,3}} (?:\ ?[|,;\u00b7]|\ [-\u2013\u2014](?=\ ))?"""
)
_STANDS_APART = re.compile(r"(?:\n|[.,;!|(\[\0\u00b7\u2014]|<!--|<\w+/?>| -)[^\w\n]*\Z")
_SENTENCE_GOES_ON = re.compile(r" ?(?!\w+ ?[:=])[a-z]")
_OPENING_TAG = re.compile(
    rf"""(?imx) \A (?P<before>(?:\s|(?s:<!--(?:(?!-->).)*-->))* (?:[^\w\n`<]|<[^<>]*>){{0,12}}?)
    (?: (?:_[^_\n]+_\ \|\ )* _[^\w\n]*(?P<italic>{_LEVEL})_ (?:\ \|\ _[^_\n]+_)* [ \r]*$
      | !\[(?P<badge>{_LEVEL})(?:\ badge)?\]\([^)\n]*\) | <img\ alt="(?P<alt>{_LEVEL})"[^<>]*>
      | (?P<stars>\*\*)? \[(?P<bracket>{_LEVEL})\](?!\() (?(stars)\*\*)
      | \*\*[^\w\n]*(?P<strong>{_LEVEL})(?:\ severity)? (?::\*\*|\*\*:|\*\*(?!\ (?-i:[a-z]))) )"""
)
_LEFT_OVER = re.compile(r"(?m)^[^\w\n`<]*\0[^\w\n`>]*$|\0")


class Rated(NamedTuple):
    severity: str | None
    confidence: float | None
    text: str
    """What the comment says apart from its ratings."""


def rank_of(finding: Finding) -> int | None:
    """Return None where the finding has no severity, or one that we do not know."""
    return RANKS.get(_DECORATION.sub("", (finding.severity or "").lower()))


def confidence_in(value: object) -> float | None:
    """Read a percentage, or a mark such as 8/10, as a share. A word says nothing that is certain.

    A bare number stays as it is, for `as_share` and `on_their_reviewers_scale` to read.
    """
    written = re.sub("(out )?of", "/", str(value)).replace(",", ".").replace("%", "/100")
    if not (found := re.fullmatch(r"\s*(\d*\.?\d+(?:e-\d+)?)\s*(?:/\s*(10{0,2}|5))?\s*", written)):
        return None
    number = float(found[1]) / float(found[2] or 1)
    return round(number, 6) if number <= (1 if found[2] else 100) else None


def as_share(finding: Finding) -> Finding:
    """Read its confidence as far as one number can tell. A 9 may be out of 10 or of 100."""
    if (number := confidence_in(finding.confidence)) is None or number <= 1:
        return replace(finding, confidence=number)
    return _scaled(replace(finding, unscaled=number), in_percent=False)


def on_their_reviewers_scale(records: Sequence[Record]) -> list[Record]:
    """Read the numbers up to 10 by the scale that their reviewer mostly uses.

    A few stray numbers of another scale change nothing, and 0 and 1 belong to every scale.
    """
    lead = Counter[Series]()
    for record in records:
        for finding in record.review.findings if record.review and record.measured else ():
            if (number := finding.unscaled or finding.confidence) and number != 1:
                lead[record.trial.series] += 1 if number > 10 else -1

    def read(record: Record) -> Record:
        if not record.review or record.trial.series not in lead:
            return record
        in_percent = lead[record.trial.series] >= 0
        findings = tuple(_scaled(each, in_percent=in_percent) for each in record.review.findings)
        return replace(record, review=replace(record.review, findings=findings))

    return list(map(read, records))


def _scaled(finding: Finding, *, in_percent: bool) -> Finding:
    number = finding.unscaled or finding.confidence
    if number == 1:  # Among percentages, it may be the least or the most.
        known, unscaled = (None, number) if in_percent else (number, None)
        return replace(finding, confidence=known, unscaled=unscaled)
    if not number or number < 1:
        return finding
    return replace(
        finding, confidence=round(number / 100, 6) if in_percent or number > 10 else None
    )


def unknown_scale(findings: Iterable[Finding], whose: str) -> str | None:
    """Tell of the confidences whose scale nothing has shown."""
    if not (marks := [f.unscaled for f in findings if f.unscaled and f.confidence is None]):
        return None
    return (
        f"the confidence of {count(len(marks), 'finding')} of {whose} is unknown, since a bare "
        f"{max(marks):g} does not say what it is out of. Have the reviewer give a number from 0 "
        'to 1, or a scale, as in "4/5", "8/10" or "80%".'
    )


def rated(comment: str) -> Rated:
    """Take the ratings out of a comment. One that is ambiguous, or contradicted, is None."""
    severities, confidences = dict[str, str](), set[float | None]()
    text, end = "\n", 0
    for found in _LABEL.finditer(comment):
        text, end = text + comment[end : found.start()], found.end()
        if not (found["heading"] or (found["name"] and _is_rating(found, text))):
            text += found[0]
            continue
        text += "\0"
        value = found["heading"] or found["number"] or found["word"]
        if (found["name"] or "").lower() == "confidence":
            # The words after a 1 may give its scale, as in "1 (of 5)".
            has_own_scale = value == "1" and comment[end:].lstrip(" ").startswith("(")
            confidences.add(None if has_own_scale else confidence_in(value))
        else:
            severities[value.lower()] = value
    text = _LEFT_OVER.sub("", text + comment[end:])[1:]
    if tag := _OPENING_TAG.match(text):
        text = tag["before"] + text[tag.end() :]
        word = next(filter(None, tag.group("italic", "badge", "alt", "bracket", "strong")))
        severities = severities or {word: word}
    severity = severities.popitem()[1] if len(severities) == 1 else None
    return Rated(severity, confidences.pop() if len(confidences) == 1 else None, text.strip())


def _is_rating(label: re.Match[str], before: str) -> bool:
    """Tell a rating from a sentence about the code, such as "The alert has severity: low"."""
    if label["sign"].strip() != ":":
        return before.rfind("<!--") > before.rfind("-->")
    goes_on = label["word"] and _SENTENCE_GOES_ON.match(label.string, label.end())
    if label["bold"]:
        return not goes_on or label["word"].lower() in RANKS
    is_apart = label[0].lstrip()[0] in "([" or _STANDS_APART.search(before[-20:])
    return bool(is_apart) and (not goes_on or label[0].endswith(("|", "-", "\u2013", "\u2014")))
