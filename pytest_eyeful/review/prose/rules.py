"""Splits prose into findings with no model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding
from pytest_eyeful.review.prose import phrases
from pytest_eyeful.review.prose.mentions import SEVERITY, Places, severity_of
from pytest_eyeful.review.prose.outline import Block, Section, blocks, outline
from pytest_eyeful.review.prose.phrases import DETAIL, Topic
from pytest_eyeful.text import one_line

VERSION = "1"
"""Raise it when any text would be split another way, so that gates refuse older baselines."""
_DEEPEST = 6
_STARTS_FIELDS = re.compile(r"(?i)\W*(file|location)\**:[^\n;]*\Z")


@dataclass(frozen=True)
class _Scope:
    """What the headings above a finding say of it."""

    topic: Topic = "review"
    path: str | None = None
    severity: str | None = None
    depth: int = 0


class Rules:
    def __init__(self, text: str, places: Places) -> None:
        self._text, self._places, self._blocks = text, places, blocks(text)
        self._loose: list[Finding] = []

    def refuse_error(self) -> None:
        if not re.search(r"\w|[👍✅]", self._text) or not self._blocks:
            raise Unreadable("it is empty. A review that finds nothing must say so")
        # An error comes in place of a review, or after the part that was written.
        first, last = self._blocks[0], self._blocks[-1]
        lines = [] if first.kind == "item" and first is not last else [first.lines[0]]
        lines += [last.lines[0]] if last.kind == "paragraph" else []
        lines += [line for line in last.lines[1:][-1:] if not line.startswith(" ")]
        for line in lines:
            if phrases.is_error(line) and not self._has_line(line):
                raise Unreadable(f"it is an error message: {one_line(line)}")
        if phrases.admits_failure(self._text) and not self._has_line(self._text):
            raise Unreadable(f"it says that it could not review: {one_line(self._text)}")

    def by_structure(self) -> list[Finding] | None:
        """None where lists and headings do not settle it."""
        if findings := list(self._section(outline(self._text), _Scope())):
            taken = {(finding.path, finding.line) for finding in findings}
            return findings + [each for each in self._loose if (each.path, each.line) not in taken]
        said = phrases.sentences(self._text)
        only_approves = all(map(phrases.approves, said)) and not self._has_line(self._text)
        return [] if only_approves and any(map(phrases.finds_nothing, said)) else None

    def by_paragraph(self) -> list[Finding]:
        """Each paragraph that names a line is a finding, or failing that each that names a file."""
        said = [sentence for block in self._blocks for sentence in phrases.sentences(block.text)]
        is_clean = any(map(phrases.finds_nothing, said))
        kinds = ("paragraph",) if is_clean else ("paragraph", "item")
        texts = (block.text for block in self._blocks if block.kind in kinds)
        findings = [self._finding(text, _Scope()) for text in texts if not self._approves(text)]
        if placed := [each for each in findings if each.line]:
            return placed
        if is_clean and not any(map(phrases.objects, said)):
            return []
        if placed := [f for f in findings if f.path and not phrases.describes(f.message)]:
            return placed
        raise Unreadable(
            "it has no list, heading or place to split it by, and does not say that it found "
            "nothing. Ask the reviewer for a list, or name a model for the judge"
        )

    def _section(self, section: Section, scope: _Scope) -> Iterator[Finding]:
        if heading := section.heading:
            if scope.topic != "praise" and self._is_one_finding(section):
                if not self._approves(section.text.removeprefix(heading)):
                    yield self._finding(section.text, scope)
                return
            scope = self._below(heading, scope)
        yield from self._list(section.blocks, scope)
        for child in section.children:
            yield from self._section(child, scope)

    def _is_one_finding(self, section: Section) -> bool:
        heading = section.heading
        if phrases.topic_of(heading) or self._places.is_path(heading):
            return False
        if self._has_line(heading):
            return True
        if not all(DETAIL.match(child.heading) for child in section.children):
            return False
        items = [b.text for b in section.blocks if b.kind == "item" and not DETAIL.match(b.text)]
        if phrases.is_numbered(heading) or not items:
            return True
        return section.blocks[0].kind != "item" and sum(map(self._has_line, items)) < 2

    def _below(self, heading: str, scope: _Scope) -> _Scope:
        if self._places.is_path(heading):
            topic: Topic = "problems" if scope.topic == "review" else scope.topic
            return replace(scope, topic=topic, path=self._places.first(heading).path)
        topic = phrases.topic_of(heading) or ("praise" if scope.topic == "praise" else "review")
        rating = re.match(rf"(?i)[\W\d]*({SEVERITY})\b", heading)
        return replace(scope, topic=topic, severity=rating[1] if rating else scope.severity)

    def _list(self, listed: list[Block], outer: _Scope) -> Iterator[Finding]:
        scope, has_items = outer, any(block.kind == "item" for block in listed)
        is_clear = any(phrases.is_all_clear(b.text) for b in listed if b.kind == "paragraph")
        for block in self._joined(listed):
            text, first = block.text, block.lines[0]
            if block.kind == "paragraph":
                scope = self._led_by(text, outer) if has_items else outer
                if outer.topic in ("summary", "praise") or self._approves(text):
                    continue
                if outer.topic == "problems" and not has_items and not text.endswith(":"):
                    yield self._finding(text, outer)
                elif self._has_line(text) and not phrases.describes(text):
                    self._loose.append(self._finding(text, outer))
            elif block.kind == "code" or scope.topic in ("summary", "praise"):
                continue
            elif self._is_group(block) and scope.depth < _DEEPEST:
                inner = replace(self._below(first, scope), depth=scope.depth + 1)
                yield from self._list(blocks(block.rest), inner)
            elif not self._approves(text) and not self._is_aside(text, is_clear):
                yield self._finding(text, scope)

    def _joined(self, listed: list[Block]) -> list[Block]:
        """Code, a labelled fix and the steps below a placed paragraph join what went before."""
        joined: list[Block] = []
        for block in listed:
            if joined and self._continues(joined[-1], block):
                joined[-1] = Block(joined[-1].kind, [joined[-1].text, block.text])
            else:
                joined.append(block)
        return joined

    def _continues(self, before: Block, block: Block) -> bool:
        if block.kind == "code":
            return True
        if DETAIL.match(block.text) and not _STARTS_FIELDS.match(block.text):
            is_fix = block.kind == "paragraph" and not self._has_line(block.text)
            return is_fix or bool(_STARTS_FIELDS.match(before.text.partition("\n")[0]))
        leads = before.kind == "paragraph" and before.lines[0].endswith(":")
        leads = leads and self._has_line(before.text) and not phrases.describes(before.text)
        return leads and block.kind == "item" and not self._has_line(block.text)

    def _led_by(self, paragraph: str, scope: _Scope) -> _Scope:
        if self._places.is_path(paragraph) or phrases.topic_of(paragraph) == "problems":
            return self._below(paragraph, scope)
        return replace(scope, topic=phrases.topic_of_lead(paragraph) or scope.topic)

    def _is_group(self, item: Block) -> bool:
        first = item.lines[0]
        is_label = phrases.topic_of(first) or self._places.is_path(first)
        return bool(is_label) and any(block.kind == "item" for block in blocks(item.rest))

    def _is_aside(self, text: str, is_clear: bool) -> bool:
        """An item that sums up, or that gives a reason why all is well."""
        label, colon, _ = text.partition(":")
        if colon and phrases.topic_of(label) in ("summary", "praise"):
            return True
        return is_clear and not self._has_line(text) and not phrases.objects(text)

    def _approves(self, text: str) -> bool:
        first, *rest = phrases.sentences(text)
        says_more = any(phrases.objects(each) or self._has_line(each) for each in rest)
        return phrases.approves(first) and not says_more

    def _has_line(self, text: str) -> bool:
        return self._places.first(text).line is not None

    def _finding(self, text: str, scope: _Scope) -> Finding:
        path, line, end_line = self._places.first(text)
        return Finding(
            text, path or scope.path, line, end_line, severity_of(text) or scope.severity
        )
