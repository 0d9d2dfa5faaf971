"""A merged pull request's review threads, with all the evidence of their fate and nobody's name."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.benchmarks.review_comments import comments
from pytest_eyeful.benchmarks.review_comments.comments import Comment, CommentFilter
from pytest_eyeful.benchmarks.review_comments.revisions import Change, Revisions, fetch
from pytest_eyeful.ratings import rated
from pytest_eyeful.store.tables import as_row
from pytest_eyeful.text import clip, well_formed

RULES = 2
"""Raise it when `read` may give another result, since that is cached."""
_CUT = "\n[more changes are left out]"
_LONGEST_COMMON_WORD = 8
_CODE = r"(?s:(?P<fence>`{3,}).*?(?P=fence))|`[^`\n]*`"
_MENTION = re.compile(rf"{_CODE}|(?P<name>(?<![\w/])@[A-Za-z0-9][\w/-]*)")
_ADDRESS = r"(?<![\w.+%-])[\w.+%-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"
# Bots fold away their workings, and later edit in that a comment was addressed.
_TRIMMINGS = re.compile(
    rf"(?m)(?P<code>{_CODE})|(?s:<details\b(?:(?!<details\b).)*?</details>|<!--.*?-->|<sub>.*?</sub>)"
    r"|</?(?:a|img|picture|source|div|h\d|br|p)\b[^<>]*>|!\[[^\]\n]*\]\([^)\n]*\)"
    r"|^[^\w\n]{0,9}(?:Addressed in commits?|Confirmed as addressed|Resolved in) .*"
)
_SUMMARY_BY_A_BOT = re.compile(
    r"(?is)<!--[^>]{0,200}(auto-generated|cursor_summary|greptile|devin-review|ellipsis_hidden).*"
)


class Place(Struct, frozen=True):
    path: str
    line: int | None = None
    end_line: int | None = None

    def overlaps(self, other: "Place") -> bool:
        first = max(self.line or 0, other.line or 0)
        return self.path == other.path and first <= min(self.end_line or 0, other.end_line or 0)


class Thread(Struct, frozen=True):
    id: int
    by_bot: bool
    month: str
    text: str
    replies: list[str]
    """All but the bot's own."""
    thumbs_up: int
    thumbs_down: int
    severity: str | None
    change: Change | None = None
    """None where the commit that it was made on is gone."""
    code: str = ""
    later: str = ""
    """The later changes that bear on it most."""
    place: Place | None = None
    """In the pull request's `head`. None for a comment on code that was not there."""
    is_of_head: bool = False
    has_later_code: bool = False
    """Whether the later changes are more than white space and documents."""


class PullRequest(Struct, frozen=True):
    """As it was when first reviewed: by the bot if it commented, and else by a person."""

    id: str
    repo: str
    title: str
    body: str
    threads: list[Thread]
    base: str
    head: str
    apps: list[str]
    """The bots' accounts that commented."""


def account(login: str) -> str:
    """GitHub adds [bot] to an app's name in some places and not in others."""
    return login.strip().lower().removeprefix("@").removesuffix("[bot]")


def read(
    name: str, pull: Any, items: Sequence[Any], bot: str, others: CommentFilter, clone: Path
) -> PullRequest:
    """Read GitHub's pull request and its comments, and fetch their commits into `clone`."""
    raw = {item["id"]: item for item in items}
    said = comments.in_order(comments.from_row(as_row(f"A comment of {name}", x)) for x in items)
    author = comments.user_of(pull).login
    by_bot = {each.id for each in said if account(each.user.login) == account(bot)}
    firsts = [
        each
        for each in said
        if not each.in_reply_to_id and not others.is_dropped_by_user(each.body)
        if each.id in by_bot or not (others.tool_sign(each) or each.user.login == author)
    ]
    commits = {each.id: raw[each.id].get("original_commit_id") or "" for each in firsts}
    url, ends = pull["base"]["repo"]["clone_url"], (pull["base"]["sha"], pull["head"]["sha"])
    found = fetch(clone, url, [*ends, *commits.values()]) if firsts else set()
    revisions = Revisions(clone, *ends)
    usable = {each for each in found if revisions.start(each)} if found >= set(ends) else set()
    kept = [each for each in firsts if usable >= {ends[1], commits[each.id]}]
    opening = min(kept, key=lambda each: each.id not in by_bot, default=None)
    head = commits[opening.id] if opening else ""
    names = [each for each in revisions.authors() if " " in each] if kept else []
    people = (each.user for each in said if each.id not in by_bot and each.user.type != "Bot")
    nameless = _without([author, *(each.login for each in people), *names])

    def thread(first: Comment) -> Thread:
        commit, reactions = commits[first.id], raw[first.id].get("reactions") or {}
        rating = rated(first.body)
        text = nameless(_trimmed(rating.text))
        replies = [x for x in said if x.in_reply_to_id == first.id and x.id not in by_bot]
        known = Thread(
            first.id,
            first.id in by_bot,
            f"{first.created_at:%Y-%m}",
            text,
            [nameless(_trimmed(each.body)) for each in replies],
            reactions.get("+1", 0),
            reactions.get("-1", 0),
            rating.severity and rating.severity.lower(),
        )
        if not opening or first not in kept:
            return known
        path = revisions.name_at(commit, first.path)
        code = revisions.lines(commit, path)
        if code is None and revisions.lines(revisions.start(commit), path) is None:
            return known
        lines = _lines(first, raw[first.id], len(code or ()))
        shown = list(enumerate(code or (), 1))[max(lines.start - 9, 0) : lines.stop + 7]
        marked = (f"{'>' if n in lines else ' '}{n} {line}" for n, line in shown)
        later = "\n".join(revisions.later_hunks(commit, path, lines.start, text))
        shift, place = revisions.shift(commit, head, path, lines), None
        if shift is not None and (commit == head or first.created_at >= opening.created_at):
            place = Place(path, *([lines[0] + shift, lines[-1] + shift] if lines else []))
        return replace(
            known,
            change=revisions.change(commit, path, lines, text),
            code=nameless(clip("\n".join([path, *marked]), 4000)),
            later=nameless(later[:10_000] + _CUT * (len(later) > 10_000)),
            place=place,
            is_of_head=commit == head,
            has_later_code=revisions.has_later_code(commit, path),
        )

    body = _SUMMARY_BY_A_BOT.sub("", well_formed(pull.get("body") or ""))
    return PullRequest(
        f"{name}/pull/{pull['number']}",
        url,
        nameless(_unmentioned(well_formed(pull["title"]))),
        nameless(_unmentioned(body)).strip(),
        [thread(each) for each in firsts],
        head and revisions.start(head),
        head,
        sorted({each.user.login for each in said if each.user.type == "Bot"}),
    )


def _lines(comment: Comment, item: Any, length: int) -> range:
    """Find its lines at its own commit. It has none if it is on a whole file, or a removed one."""
    first, last = comment.original_start_line, comment.original_line
    if comment.has_hunk:
        first, last = comment.lines
    if item.get("subject_type") == "file" or not (comment.has_hunk or comment.side == "RIGHT"):
        return range(0)
    last = min(last or first or 0, length)
    return range(min(first or last, last), last + 1) if last else range(0)


def _trimmed(body: str) -> str:
    while (shorter := _TRIMMINGS.sub(lambda found: found["code"] or "", body)) != body:
        body = shorter  # folds nest
    return _unmentioned(re.sub(r"\n\s*\n", "\n\n", body).strip())


def _unmentioned(text: str) -> str:
    """Remove mentions, but not from code, where they are decorators and the like."""
    return _MENTION.sub(lambda found: "someone" if found["name"] else found[0], text)


def _without(people: Iterable[str]) -> Callable[[str], str]:
    """Make a function that removes these people, and any e-mail address."""
    names = sorted(filter(None, set(people)), key=len, reverse=True)
    known = re.compile("|".join([_ADDRESS, *map(_as_a_person, names)]), re.IGNORECASE)
    return functools.partial(known.sub, "someone")


def _as_a_person(name: str) -> str:
    """A short login such as "max" may be any word, so it goes only where it plainly is a person."""
    word = rf"(?<!\w){re.escape(name)}(?![\w(])"
    if not name.isalpha() or len(name) > _LONGEST_COMMON_WORD:
        return word
    leads = ("@", r"github\.com/", r"todo\(", "thanks ", "thanks, ", r"\bcc ")
    after_a_lead = "|".join(f"(?<={lead})" for lead in leads)
    return rf"(?:{after_a_lead}){word}|{word}(?= (?:said|wrote|suggested|asked|mentioned)\b)"
