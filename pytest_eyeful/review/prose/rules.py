"""Splits prose into findings with no model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding
from pytest_eyeful.review.prose import approval, phrases
from pytest_eyeful.review.prose.mentions import SEVERITY, MentionFinder, severity_of
from pytest_eyeful.review.prose.outline import Block, OutlineNode, blocks, outline
from pytest_eyeful.review.prose.phrases import DETAIL, Topic
from pytest_eyeful.text import one_line

VERSION = "2"
"""Raise it when any text would be split another way, so that gates refuse older baselines."""
_DEEPEST = 6
_TITLE_WORDS = 4
_STARTS_FIELDS = re.compile(r"(?i)\W*(file|location)\**:[^\n;]*\Z")


@dataclass(frozen=True)
class _Scope:
    """What the headings above a finding say of it."""

    topic: Topic = "review"
    path: str | None = None
    severity: str | None = None
    depth: int = 0


class Rules:
    def __init__(self, text: str, places: MentionFinder) -> None:
        self._text, self._places, self._blocks = text, places, blocks(text)
        self._loose: list[Finding] = []
        """Findings outside the lists. Each counts unless a listed one has its place."""
        self._unclear: list[Finding] = []
        """What may or may not be a finding. Each prevents a count, with the same exception."""

    def refuse_error(self) -> None:
        if not re.search(r"\w|[👍✅]", self._text) or not self._blocks:
            raise Unreadable("it is empty. A review that finds nothing must say so")
        # An error comes in place of a review, or after the part that was written.
        first, last = self._blocks[0], self._blocks[-1]
        lines = [] if first.kind == "item" and first is not last else [first.lines[0]]
        lines += [last.lines[0]] if last.kind == "paragraph" else []
        lines += [line for line in last.lines[1:][-1:] if not line.startswith(" ")]
        for line in lines:
            is_finding = phrases.foretells_exception(line) and self._has_path(line)
            if phrases.is_error(line) and not is_finding and not self._has_line(line):
                raise Unreadable(f"it is an error message: {one_line(line)}")
        if phrases.admits_failure(self._text) and not self._has_line(self._text):
            raise Unreadable(f"it says that it could not review: {one_line(self._text)}")

    def by_structure(self) -> list[Finding] | None:
        """Split by lists and headings, or return None where they do not settle it."""
        whole = outline(self._text)
        findings = list(self._section(whole, _Scope()))
        if not findings:
            if self._loose:  # The review may all stand below a title such as "Review summary".
                self._unclear = [f for f in self._unclear if phrases.opens_with_approval(f.message)]
            is_clean = approval.says_all_is_well(self._text) and self._is_harmless(whole)
            return [] if is_clean else None
        taken = {(finding.path, finding.line) for finding in findings}
        findings += [each for each in self._loose if (each.path, each.line) not in taken]
        self._unclear = [f for f in self._unclear if not f.line or (f.path, f.line) not in taken]
        return findings if self._reads_as_review() and not self._unclear else None

    def by_paragraph(self) -> list[Finding]:
        """Take each paragraph that names a line, or failing that each that names a file.

        It follows `by_structure`, and never gives an empty list.
        """
        texts = (block.text for block in self._blocks if block.kind != "code")
        found = [self._finding(text, _Scope()) for text in texts if not approval.is_harmless(text)]
        placed = [each for each in found if each.line]
        placed = placed or [f for f in found if f.path and not phrases.describes(f.message)]
        if any(map(phrases.finds_nothing, phrases.sentences(self._text))):
            # Beside "no issues", a place may be named only to say why it is fine.
            self._unclear += [each for each in placed if not phrases.objects(each.message)]
        if placed and not self._unclear:
            return placed
        doubt = self._unclear[0].message if self._unclear else self._text
        raise Unreadable(
            f"the rules cannot tell what it found, if anything: {one_line(doubt)}\n"
            "Name a model for the judge, or have the reviewer print JSON"
        )

    def _reads_as_review(self) -> bool:
        """Tell a review from an error's list, which seldom names a file or announces findings."""
        leads = [block.text for block in self._blocks if block.kind == "paragraph"]
        if not leads or self._has_path(self._text) or self._has_line(self._text):
            return True
        tests = (phrases.topic_of, phrases.names_problems, phrases.is_numbered, approval.approves)
        return any(test(lead) for lead in leads for test in tests)

    def _is_harmless(self, section: OutlineNode) -> bool:
        heading = section.heading
        is_title = len(heading.split()) <= _TITLE_WORDS and not phrases.objects(heading)
        return (
            (is_title or approval.is_harmless(heading))
            and all(approval.is_harmless(block.text) for block in section.blocks)
            and all(map(self._is_harmless, section.children))
        )

    def _section(self, section: OutlineNode, scope: _Scope) -> Iterator[Finding]:
        if heading := section.heading:
            if scope.topic != "praise" and self._is_one_finding(section):
                if not self._is_left_out(section.text.removeprefix(heading), scope):
                    yield self._finding(section.text, scope)
                return
            scope = self._below(heading, scope)
        yield from self._list(section.blocks, scope)
        for child in section.children:
            yield from self._section(child, scope)

    def _is_one_finding(self, section: OutlineNode) -> bool:
        heading = section.heading
        if phrases.topic_of(heading) or self._places.is_path(heading):
            return False
        if self._has_line(heading):
            return True
        if not all(DETAIL.match(child.heading) for child in section.children):
            return False
        listed = self._joined([block for block in section.blocks if block.kind == "item"])
        items = [block.text for block in listed if not DETAIL.match(block.text)]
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
        is_clear = any(approval.clears_list(b.text) for b in listed if b.kind == "paragraph")
        for block in self._joined(listed):
            text, first = block.text, block.lines[0]
            if block.kind == "paragraph":
                scope = self._led_by(text, outer) if has_items else outer
                if outer.topic in ("summary", "praise"):
                    self._set_aside(text, outer)
                elif outer.topic == "problems" and not has_items and not text.endswith(":"):
                    if not self._is_left_out(text, outer):
                        yield self._finding(text, outer)
                elif self._is_placed_claim(text) and not self._is_left_out(text, outer):
                    self._loose.append(self._finding(text, outer))
            elif block.kind == "code":
                continue
            elif scope.topic in ("summary", "praise"):
                self._set_aside(text, scope)
            elif self._is_group(block) and scope.depth < _DEEPEST:
                inner = replace(self._below(first, scope), depth=scope.depth + 1)
                yield from self._list(blocks(block.rest), inner)
            elif ":" in text and phrases.topic_of(text.partition(":")[0]) in ("summary", "praise"):
                self._set_aside(text, scope)
            elif not self._is_left_out(text, scope, is_clear):
                yield self._finding(text, scope)

    def _set_aside(self, text: str, scope: _Scope) -> None:
        """Keep a summary or praise aside, since it may be all that is said of a faulty line."""
        if not self._has_line(text) or approval.is_harmless(text):
            return
        if phrases.objects(text) and scope.topic != "praise":
            self._loose.append(self._finding(text, scope))
        elif phrases.objects(text) or scope.topic != "praise":
            self._unclear.append(self._finding(text, scope))

    def _is_left_out(self, text: str, scope: _Scope, is_clear: bool = False) -> bool:
        """Tell whether it approves or is unclear. `is_clear` marks an item beside "no issues"."""
        if approval.approves(text) or (is_clear and approval.is_harmless(text)):
            return True
        if phrases.objects(text):
            return False
        if phrases.opens_with_approval(text) or (is_clear and not self._has_line(text)):
            self._unclear.append(self._finding(text, scope))
            return True
        return False

    def _joined(self, listed: list[Block]) -> list[Block]:
        """Join code, a labelled fix and the steps below a placed paragraph to what went before."""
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
        if not _STARTS_FIELDS.match(block.text):
            in_fields = bool(_STARTS_FIELDS.match(before.text.partition("\n")[0]))
            is_placed = self._has_line(block.text)
            if DETAIL.match(block.text):
                return in_fields or (block.kind == "paragraph" and not is_placed)
            if in_fields and phrases.is_field(block.text) and not is_placed:
                return True
        leads = before.kind == "paragraph" and before.lines[0].endswith(":")
        leads = leads and self._is_placed_claim(before.text)
        return leads and block.kind == "item" and not self._has_line(block.text)

    def _led_by(self, paragraph: str, scope: _Scope) -> _Scope:
        if phrases.finds_nothing(phrases.sentences(paragraph)[-1]):
            return scope
        if self._places.is_path(paragraph) or phrases.topic_of(paragraph) == "problems":
            return self._below(paragraph, scope)
        return replace(scope, topic=phrases.topic_of_lead(paragraph) or scope.topic)

    def _is_group(self, item: Block) -> bool:
        first = item.lines[0]
        is_label = phrases.topic_of(first) or self._places.is_path(first)
        return bool(is_label) and any(block.kind == "item" for block in blocks(item.rest))

    def _is_placed_claim(self, text: str) -> bool:
        return self._has_line(text) and not phrases.describes(text)

    def _has_path(self, text: str) -> bool:
        return self._places.first(text).path is not None

    def _has_line(self, text: str) -> bool:
        return self._places.first(text).line is not None

    def _finding(self, text: str, scope: _Scope) -> Finding:
        path, line, end_line = self._places.first(text)
        return Finding(
            text, path or scope.path, line, end_line, severity_of(text) or scope.severity
        )
