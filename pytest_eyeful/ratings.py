"""The scales on which reviewers rate their findings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pytest_eyeful.model import Finding, Record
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

    A bare number stays as it is, since only `on_one_scale` can tell what it is out of.
    """
    written = re.sub("(out )?of", "/", str(value)).replace(",", ".").replace("%", "/100")
    if not (found := re.fullmatch(r"\s*(\d*\.?\d+(?:e-\d+)?)\s*(?:/\s*(10{0,2}|5))?\s*", written)):
        return None
    number = float(found[1]) / float(found[2] or 1)
    return round(number, 6) if number <= (1 if found[2] else 100) else None


def on_one_scale(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Make shares of one review's confidences. A number over 10 shows that they are percentages.

    Without one, 9 may be out of 10 or of 100. Beside any larger number, 1 may be least or most.
    """
    numbers = [confidence_in(finding.confidence) for finding in findings]
    highest = max(filter(None, numbers), default=0)
    for finding, number in zip(findings, numbers, strict=True):
        if number is None or number < 1 or highest == 1:
            yield replace(finding, confidence=number)
        else:
            share = round(number / 100, 6) if number > 1 and highest > 10 else None
            yield replace(finding, confidence=share, unscaled=number)


def on_their_reviewers_scale(records: Sequence[Record]) -> list[Record]:
    """Read a small number as a percentage too, if any review by that reviewer has one over 10."""

    def marks(record: Record) -> list[float]:
        findings = record.review.findings if record.review and record.measured else ()
        return [finding.unscaled for finding in findings if finding.unscaled]

    def as_percent(finding: Finding) -> Finding:
        mark = finding.unscaled
        return replace(finding, confidence=round(mark / 100, 6)) if mark else finding

    in_percent = {each.trial.series for each in records if max(marks(each), default=0) > 10}
    return [
        replace(each, review=replace(review, findings=tuple(map(as_percent, review.findings))))
        if each.trial.series in in_percent and (review := each.review)
        else each
        for each in records
    ]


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
            confidences.add(None if value == "1" else confidence_in(value))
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
