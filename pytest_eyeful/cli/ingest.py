"""pytest-eyeful ingest"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.benchmarks.review_comments import comments
from pytest_eyeful.benchmarks.review_comments.comments import Comment, CommentFilter
from pytest_eyeful.cli import ingest_bot
from pytest_eyeful.cli.common import add_cache_option, say
from pytest_eyeful.cli.github import GitHub, Refused, fetching, is_repository
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.progress import Progress, tell
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.tables import as_row
from pytest_eyeful.text import count

_LONGEST_WAIT = 3700
"""GitHub's limits lift every hour."""
_FEW_PULL_REQUESTS = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repositories", nargs="+", metavar="OWNER/REPO")
    option, either = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    either("--out", type=Path, default=Path("comments.jsonl"), metavar="FILE")
    either("--bot", metavar="NAME", help="report what became of this account's comments")
    option("--subjects", type=Path, metavar="FILE", help="with --bot: add subjects to this file")
    option("--since", metavar="DATE", help="with --bot: only pull requests merged from then on")
    for part in ("login", "body"):
        effect = f"also drop comments whose {part} matches; may be repeated"
        option(f"--drop-{part}", action="append", default=[], metavar="REGEX", help=effect)
    add_cache_option(parser)
    parser.epilog = "It reads GITHUB_TOKEN, and GITHUB_API_URL for GitHub Enterprise."


def run(arguments: Namespace) -> None:
    for name in arguments.repositories:
        if not is_repository(name):
            raise EyefulError(f"{name!r} is not a repository. Write it like OWNER/REPO.")
    ingest = _collect if arguments.bot is None else ingest_bot.run
    ingest(arguments, GitHub(_LONGEST_WAIT), Cache(arguments.cache.resolve()))


def _collect(arguments: Namespace, github: GitHub, cache: Cache) -> None:
    out, comment_filter = arguments.out, CommentFilter(arguments.drop_login, arguments.drop_body)
    if out.suffix != ".jsonl":
        raise EyefulError(f"{out} will hold JSON Lines. Give it the suffix .jsonl.")
    if arguments.subjects or arguments.since:
        raise EyefulError("--subjects and --since need --bot NAME.")
    held = comments.read(out) if out.exists() and out.stat().st_size else []
    for name in arguments.repositories:
        with fetching() as shown:
            found = _comments(github, cache, name, shown)
            fetched = _with_authors(github, cache, name, found, shown)
        kept, dropped = comment_filter.split(fetched)
        known = {(each.repository, each.id) for each in fetched}
        held = [each for each in held if (each.repository, each.id) not in known] + kept
        comments.write(out, held)
        say(f"{name}: kept {len(kept):,} of {count(len(fetched), 'comment')}.")
        for why, number in dropped.most_common():
            say(f"  dropped {number:,} {why}")
        if dropped["from a bot account"]:
            tell("To learn from a bot's own comments, run again with --bot NAME.")
    say(f"{out} holds {count(len(held), 'comment')}.")


def _comments(github: GitHub, cache: Cache, name: str, shown: Progress) -> list[Comment]:
    """Each page is cached under a digest of those before it, so the chain never has a gap."""
    key, held = digest(github.url, name.lower()), dict[int, Comment]()
    while page := cache.get("comments", key, list[Comment]):
        key = digest(key, page)
        held |= {each.id: each for each in page}
    query = {"sort": "created", "direction": "asc"}
    if held:  # `since` goes by the last edit, which is never before a comment's creation
        query["since"] = f"{max(each.created_at for each in held.values()):%Y-%m-%dT%H:%M:%SZ}"
    shown.begin(f"{name}: fetching comments")
    for items in github.pages(f"/repos/{name}/pulls/comments", **query):
        arrived = (comments.from_row(as_row(f"A comment of {name}", item)) for item in items)
        if page := [each for each in arrived if held.get(each.id) != each]:
            cache.put("comments", key, page)
            key = digest(key, page)
            held |= {each.id: each for each in page}
        shown.done += 1
        if github.page_count:
            shown.doing, shown.total = f"{name}: fetching page", github.page_count
        shown.show(count(len(held), "comment"))
    return list(held.values())


def _with_authors(
    github: GitHub, cache: Cache, name: str, found: list[Comment], shown: Progress
) -> list[Comment]:
    key = digest(github.url, name.lower())
    authors = cache.get("authors", key, dict[int, str]) or {}
    wanted = {each.pull_request[1] for each in found if not each.in_reply_to_id} - set(authors)
    shown.begin(f"{name}: finding author", len(wanted))

    def note(*pulls: Any) -> None:
        authors.update({pull["number"]: comments.user_of(pull).login for pull in pulls})
        shown.done = len(wanted & authors.keys())

    pages = github.pages(f"/repos/{name}/pulls", state="all")
    try:  # A hundred at a time while many are wanted, and then one by one.
        while len(wanted) - shown.done > _FEW_PULL_REQUESTS and (page := next(pages, None)):
            note(*page)
        for number in sorted(wanted - authors.keys()):
            try:
                note(github.call("GET", f"/repos/{name}/pulls/{number}"))
            except Refused as error:
                if error.status != 404:  # a deleted pull request leaves its comments behind
                    raise
    finally:
        cache.put("authors", key, authors)
    return [replace(each, pull_request_author=authors.get(each.pull_request[1])) for each in found]
