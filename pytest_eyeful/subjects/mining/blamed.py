"""Pairs each fix with the change that wrote its lines. Blame only proposes: a reader decides."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from pytest_eyeful.progress import Progress
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.subjects.mining import lines
from pytest_eyeful.subjects.mining.candidates import Commit, says_fix
from pytest_eyeful.subjects.mining.changes import MOST_LINES, CommitGraph, size
from pytest_eyeful.subjects.mining.fixes import LARGEST_FIX
from pytest_eyeful.subjects.mining.lines import Hunk, Line
from pytest_eyeful.subjects.mining.outcomes import Dropped, Outcome, outcome_of

_NO_BUG = re.compile(
    r"(?i)^\W*(feat|chore|refactor|perf|style|build|bump|release)|\b(typos?|spelling|docs?|javadocs?"
    r"|documentation|docstrings?|comments?|lint\w*|clippy|warnings?|ci|tests?|flaky|deps|builds?)\b"
)
_NAMES_A_CAUSE = re.compile(
    r"(?i)\b(?:reverts?|(?:regress\w*|introduced|broken?|caused) (?:in|by|from|since|of|with))\b"
    r"[^.#;]{0,25}?"
    r"(?:https://\S+/)?(?:(?:#|pull/)(\d+)|\b([0-9a-f]{7,64}))\b"
)
_REVERT = re.compile(r"(?i)^\W*revert|\breverts commit\b")
_OLDER = "its lines are older than --since, or come from many changes"
_NUMBER = re.compile(r"\(#(\d+)\)$|^Merge pull request #(\d+)")
_LAYOUT = re.compile(r"""[\s,;'"]""")


class Pair(Struct, frozen=True):
    fix: str
    change: str
    lines: list[Line]
    """The lines that the fix changed, as the change left them."""
    signs: list[str]
    """Why it is worth reading, or is not."""
    rank: int


def find(history: CommitGraph, cache: Cache, shown: Progress) -> tuple[list[Pair], Counter[str]]:
    """List the pairs, with the likeliest first and those of one change together."""
    changes = {change.id: change for change in map(history.change_of, history.commits)}
    fixes = [change for change in changes.values() if _is_fix(history, change)]
    by_change, dropped = defaultdict[str, list[Pair]](list), Counter[str]()
    shown.begin("tracing fixes", len(fixes))
    for fix in fixes:
        recipe = (fix.id, history.start, history.folders)
        outcome = outcome_of(cache, recipe, Outcome[Pair], partial(_pair, history, fix))
        if outcome.kept and outcome.kept.change in history.commits:
            by_change[outcome.kept.change].append(outcome.kept)
        else:
            dropped[outcome.dropped or _OLDER] += 1
        shown.done += 1
    groups = [sorted(pairs, key=lambda pair: -pair.rank) for pairs in by_change.values()]
    groups.sort(key=lambda pairs: (-pairs[0].rank, pairs[0].change))
    return [pair for pairs in groups for pair in pairs], dropped


def _is_fix(history: CommitGraph, change: Commit) -> bool:
    title = history.title(change)
    is_said = says_fix(title) or _NAMES_A_CAUSE.search(change.message)
    return bool(history.is_whole(change) and is_said and not _NO_BUG.search(title))


def _pair(history: CommitGraph, fix: Commit) -> Pair:
    if not any(map(history.is_mined, history.paths(fix))):
        raise Dropped("it changes no source" + " in --path" * ("." not in history.folders))
    if size(history.hunks(fix.id)) > LARGEST_FIX:
        raise Dropped(f"it changes over {LARGEST_FIX} lines of source")
    own = (hunk for hunk in history.hunks(fix.id) if history.is_mined(hunk.old_path or ""))
    hunks = [hunk for hunk in own if " ".join(hunk.removed).split() != " ".join(hunk.added).split()]
    touched = lines.touched(history.repository, fix.parents[0], hunks)
    touched = [line for line in touched if line.is_changed] or touched
    if not (touched := [line for line in touched if not lines.is_inert(line.text)]):
        raise Dropped("it changes no line of code")
    written, named = _writers(history, fix.parents[0], touched), _named(history, fix)
    if named and named not in written:  # as when the change only removed a check
        paths = {line.path for line in touched}
        written[named] = lines.carried(history.repository, fix.parents[0], named, touched, *paths)
    id = named or max(written, key=lambda each: len(written[each]), default="")
    if not named and 2 * len(written.get(id, ())) < len(touched):
        raise Dropped(_OLDER)
    at_fault, title = written[id], history.title(history.commits[id])
    if not history.is_whole(history.commits[id]):
        raise Dropped("its lines come from a commit that was not reviewed as one change")
    if size(edits := history.hunks(id)) > MOST_LINES:
        raise Dropped(f"its lines come from a change of over {MOST_LINES:,} lines of source")
    gone = _code(edits, "removed") - _code(edits, "added")
    is_restored = bool(gone & (_code(hunks, "added") - _code(hunks, "removed")))
    is_old = 2 * sum(_resembles(line, edits) for line in at_fault[:20]) > len(at_fault[:20])
    has_test = any("test" in path.lower() or "spec" in path for path in history.paths(fix))
    is_revert = _REVERT.search(f"{history.title(fix)}\n{fix.message}")
    signs = [  # Whether each holds, and what it then adds to the rank.
        (bool(named), 4, "The fix names the change."),
        (is_restored, 2, "The fix puts back a line that the change removed."),
        (not is_old, 3, "The change wrote these lines anew."),
        (is_old, 0, "These lines resemble ones that the change removed, so the bug may be older."),
        (len(at_fault) >= len(touched), 1, "All the lines come from the change."),
        (not touched[0].is_changed, -2, "The fix only adds code beside these lines."),
        (size(hunks) <= 40, 2, "The fix is small."),
        (has_test and not is_revert, 1, "The fix comes with a test."),
        (says_fix(title), -2, "The change calls itself a fix, so the bug may be older."),
    ]
    held = {sign: weight for holds, weight, sign in signs if holds}
    return Pair(fix.id, id, sorted(set(at_fault)), list(held), sum(held.values()))


def _code(hunks: Sequence[Hunk], side: str) -> set[str]:
    texts = (text for hunk in hunks for text in getattr(hunk, side))
    return {_bare(text) for text in texts if not lines.is_inert(text)}


def _writers(history: CommitGraph, commit: str, asked: list[Line]) -> dict[str, list[Line]]:
    """Find the changes that wrote these lines of `commit`, and not those that only moved them."""
    repository, writers = history.repository, defaultdict[str, list[Line]](list)
    waiting = [(commit, asked)]
    while waiting:
        commit, asked = waiting.pop()
        if commit not in history.commits:
            continue
        revisions = f"{history.start}..{commit}" if history.start else commit
        for id, written in lines.blame(repository, revisions, asked, copies=False).items():
            if not (writer := history.commits.get(id)):
                continue
            hunks = history.hunks(id) if len(writer.parents) == 1 else []
            before = {line: _before_a_move(line, hunks) for line in written}
            if moved := [old for old in before.values() if old]:
                waiting.append((writer.parents[0], moved))
            own, change = [line for line in written if not before[line]], history.change_of(id)
            if own and change != writer:
                own = lines.carried(repository, id, change.id, own, *{line.path for line in own})
            if own:
                writers[change.id] += own
    return writers


def _before_a_move(line: Line, hunks: Sequence[Hunk]) -> Line | None:
    """Find where `line` stood before, if `hunks` only moved it or laid it out anew."""
    wanted = _bare(line.text)
    for hunk in (hunk for hunk in hunks if hunk.removed and hunk.distance_to(line) == 0):
        if _bare("".join(hunk.removed)) == _bare("".join(hunk.added)):
            return max(hunk.old_lines, key=lambda old: _overlap(_bare(old.text), wanted))
    if len(wanted) < 15:  # such as `return None`, which is anybody's
        return None
    word = max(_LAYOUT.split(line.text), key=len)
    near = (hunk for hunk in hunks if any(word in text for text in hunk.removed))
    return next((old for hunk in near for old in hunk.old_lines if _bare(old.text) == wanted), None)


def _resembles(line: Line, hunks: Sequence[Hunk]) -> bool:
    removed = [_bare(text)[:200] for hunk in hunks for text in hunk.removed]
    wanted = _bare(line.text)[:200]
    return wanted in "".join(removed) or bool(difflib.get_close_matches(wanted, removed, 1, 0.8))


def _named(history: CommitGraph, fix: Commit) -> str | None:
    """Find the earlier change that a fix reverts, or gives as the cause."""
    for number, hash in _NAMES_A_CAUSE.findall(fix.message):
        for commit in list(history.commits.values())[history.age[fix.id] + 1 :]:
            own = _NUMBER.search(commit.title)
            is_it = commit.id.startswith(hash) if hash else own and number in own.groups()
            if is_it and (change := history.change_of(commit.id)) != fix and change.parents:
                return change.id
    return None


def _bare(text: str) -> str:
    """Remove what a formatter may change."""
    return _LAYOUT.sub("", text)


def _overlap(one: str, other: str) -> int:
    return difflib.SequenceMatcher(None, one, other).find_longest_match().size
