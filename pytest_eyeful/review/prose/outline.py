"""Markdown as reviewers write it, cut into sections and blocks."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

_FENCE = re.compile(r"\s*(```|~~~)[^`]*")
_HEADING = re.compile(r"(#{1,6})\s+(.+)|\*\*([^*]+)\*\*:?|(\*\*\d{1,3}[.)] .+)")
_BULLET = re.compile(r" {0,3}(?:[-*+•]|\(?\d{1,3}[.)])\s+")
# Lines that start an item with no bullet: "[P1] ..." and "cart.py:12: ...".
_BARE_ITEM = re.compile(r"\[P\d\]|`?[\w./-]+\.\w+:\d+(?:[-:]\d+)?`?(?::| [-–—]) ")
_RULER = re.compile(r"\s*([-=*_]\s*){3,}+")
_TABLE_RULER = re.compile(r"\|[-:| ]+")
_BOLD_LEVEL = 7


@dataclass
class Block:
    kind: Literal["item", "paragraph", "code"]
    lines: list[str]

    @property
    def text(self) -> str:
        return f"{self.lines[0]}\n{self.rest}".strip()

    @property
    def rest(self) -> str:
        return textwrap.dedent("\n".join(self.lines[1:]))


@dataclass
class OutlineNode:
    heading: str = ""
    level: int = 0
    blocks: list[Block] = field(default_factory=list)
    children: list["OutlineNode"] = field(default_factory=list)

    @property
    def text(self) -> str:
        blocks = (f"- {b.text}" if b.kind == "item" else b.text for b in self.blocks)
        return "\n".join([self.heading, *blocks, *(child.text for child in self.children)]).strip()


def outline(text: str) -> OutlineNode:
    path = [OutlineNode()]
    for block in blocks(text):
        if block.kind == "paragraph" and (heading := _HEADING.fullmatch(block.text)):
            title = heading[2] or heading[3] or heading[4]
            section = OutlineNode(title, len(heading[1] or "") or _BOLD_LEVEL)
            path = [above for above in path if above.level < section.level]
            path[-1].children.append(section)
            path.append(section)
        else:
            path[-1].blocks.append(block)
    return path[0]


def blocks(text: str) -> list[Block]:
    """Cut text into blocks. A heading is a paragraph. An item holds all that is indented below."""
    found: list[Block] = []
    in_fence, is_open, margin = False, False, 0
    for line in _with_tables_as_items(textwrap.dedent(text).splitlines()):
        indent = len(line) - len(line.lstrip())
        is_fence, in_item = bool(_FENCE.fullmatch(line)), bool(found) and found[-1].kind == "item"
        if in_fence or (in_item and (indent > margin or not line)):
            found[-1].lines.append(line)
        elif is_fence:
            found.append(Block("code", [line]))
        elif not line or _RULER.fullmatch(line):
            if is_open and line and not in_item and len(found[-1].lines) == 1:
                found[-1].lines[0] = f"{'#' if '=' in line else '##'} {found[-1].text}"
        elif bullet := _BULLET.match(line):
            found.append(Block("item", [line[bullet.end() :]]))
            margin = indent
        elif _HEADING.fullmatch(line):
            found.append(Block("paragraph", [line]))
        elif _BARE_ITEM.match(line):
            found.append(Block("item", [line]))
            margin = 0
        elif is_open:
            found[-1].lines.append(line)
        else:
            found.append(Block("paragraph", [line]))
        in_fence ^= is_fence
        is_open = bool(line) and not any(x.fullmatch(line) for x in (_FENCE, _RULER, _HEADING))
    return found


def _with_tables_as_items(lines: list[str]) -> Iterator[str]:
    header: list[str] = []
    for line in map(str.rstrip, lines):
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip("|"))]
        if not line.startswith("|"):
            header = []
            yield line
        elif not header:
            header = cells
        elif not _TABLE_RULER.fullmatch(line):
            yield "- " + "; ".join(map(": ".join, zip(header, cells, strict=False)))
