"""pytest-eyeful cache"""

import math
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_eyeful.cli.common import add_cache_option, say
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.progress import Progress
from pytest_eyeful.store.cache import alone_in
from pytest_eyeful.store.contents import KINDS, Contents, Item, disk_use
from pytest_eyeful.store.sharing import POOL
from pytest_eyeful.text import count, one_line

_DAY = 86_400


def add_arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("--prune", action="store_true", help="remove what can be rebuilt without a model")
    option("--paid", action="store_true", help="prune reviews, verdicts and the like too")
    option("--unused", type=float, metavar="DAYS", help="prune only what no run used for so long")
    add_cache_option(parser)


def run(arguments: Namespace) -> None:
    root, days = arguments.cache, arguments.unused
    if not arguments.prune and (arguments.paid or days is not None):
        raise EyefulError("--paid and --unused say what to remove. Add --prune to remove it.")
    if days is not None and not 0 < days < math.inf:
        raise EyefulError(f"--unused takes a number of days above 0, like 14; not {days:g}.")
    if not root.is_dir():
        raise EyefulError(f"There is no cache at {root}. Name yours with --cache.")
    with Progress("reading the cache") as shown:
        lines, contents = [], Contents(root)
        if not contents.is_a_cache:
            raise EyefulError(
                f"{root} holds no cache of pytest-eyeful, and is left as it is. "
                "With --cache, name the folder that --eyeful-cache names."
            )
        if arguments.prune:
            since = time.time() - days * _DAY if days else math.inf
            lines.append(_prune(root, since, arguments.paid, shown))
            contents = Contents(root)
        lines += _table(root, contents)
    say("\n".join(lines))


def _prune(root: Path, since: float, paid: bool, shown: Progress) -> str:
    with alone_in(root):
        items = [each for each in Contents(root).items if paid or not each.kind.is_paid]
        before = _size_of(items)
        shown.begin("pruning", len(items))
        # Shared files come last, when it is known which of them a subject still holds.
        for item in sorted(items, key=lambda each: each.namespace == POOL):
            if not item.is_wanted(since):
                item.remove()
            shown.done += 1
        return f"Freed {_in_words(before - _size_of(items))}."


def _table(root: Path, contents: Contents) -> Iterator[str]:
    sizes = {
        kind: _size_of(own)
        for kind in KINDS
        if (own := [item for item in contents.items if item.kind is kind])
    }
    yield f"{root} holds {_in_words(sum(sizes.values())) if sizes else 'nothing'}."
    for is_paid, heading in (
        (False, "Can be rebuilt, and --prune removes it:"),
        (True, "May have been paid for, and only --prune --paid removes it:"),
    ):
        if kinds := [kind for kind in sizes if kind.is_paid == is_paid]:
            yield heading
            yield from (f"  {kind.name:<18}{_in_words(sizes[kind]):>10}" for kind in kinds)
    if others := contents.others:
        first = one_line(os.path.relpath(others[0], root), 45)
        yield f"Not known to this release, and never removed: {count(len(others), 'name')}."
        yield f"  The first is {first}"


def _size_of(items: Iterable[Item]) -> int:
    return disk_use(path for item in items for path in item.paths)


def _in_words(size: int) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
