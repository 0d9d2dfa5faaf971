"""pytest-eyeful ingest --bot"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from pytest_eyeful.benchmarks.review_comments import threads
from pytest_eyeful.benchmarks.review_comments.comments import CommentFilter
from pytest_eyeful.benchmarks.review_comments.fates import Fate, fate_of, subjects_of
from pytest_eyeful.benchmarks.review_comments.threads import PullRequest, Thread
from pytest_eyeful.cli.common import paragraph, read_since, say
from pytest_eyeful.cli.github import GitHub, fetching
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures.resampling import ratio
from pytest_eyeful.grouping import grouped
from pytest_eyeful.llm.client import Client
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.progress import Progress
from pytest_eyeful.repo import git
from pytest_eyeful.report.formatting import estimate
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store import dates
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import digest
from pytest_eyeful.subjects.mining.subject_file import SubjectFile
from pytest_eyeful.text import count

_DECIDED: tuple[Fate, ...] = ("acted on", "dismissed", "ignored")
_COLUMNS: tuple[Fate, ...] = (*_DECIDED, "unclear", "unknown", "no request")
_CALLS_AT_ONCE = 4
_THUMBS_COME_WITHIN = timedelta(days=30)


def run(arguments: Namespace, github: GitHub, cache: Cache) -> None:
    if arguments.subjects and arguments.subjects.suffix not in (".json", ".jsonl"):
        raise EyefulError("--subjects must end in .json or .jsonl.")
    file = SubjectFile(arguments.subjects) if arguments.subjects else None
    model, pulls = Endpoints().judge, list(_merged(arguments, github, cache))
    if not any(thread.by_bot for pull in pulls for thread in pull.threads):
        apps = ", ".join(sorted({app for pull in pulls for app in pull.apps})) or "none"
        merged = count(len(pulls), "merged pull request")
        raise EyefulError(
            f"{arguments.bot} made no inline comment on {merged}. The bots that did: {apps}."
        )
    wanted = [x for pull in pulls for x in pull.threads if x.by_bot or (file and x.place)]
    read, fates = partial(fate_of, model=Client(model) if model else None), dict[int, Fate]()
    shown = Progress("reading comment", len(wanted))
    meter = Meter(cache, on_charge=shown.spent.add)
    with shown, track_usage(meter), ThreadPool(_CALLS_AT_ONCE) as pool:
        for thread, fate in zip(wanted, pool.imap(read, wanted), strict=True):
            fates[thread.id] = fate
            shown.done += 1
    _report(pulls, fates)
    _paragraph(
        f"The comments were read by {', '.join(filter(None, [model.model, str(shown.spent)]))}."
        if model
        else "The comments were read by rules, which take any change to a comment's lines for "
        "action. Set EYEFUL_MODEL and EYEFUL_BASE_URL to have a model read them."
    )
    if file:
        _add_subjects(file, pulls, fates)


def _merged(arguments: Namespace, github: GitHub, cache: Cache) -> Iterator[PullRequest]:
    """The clone holds people's names, so it is thrown away, and only what it showed is cached."""
    since, patterns = read_since(arguments.since), (arguments.drop_login, arguments.drop_body)
    others = CommentFilter(*patterns)
    settings = (threads.account(arguments.bot), patterns, threads.RULES)

    def read(name: str, pull: Any, clone: Path) -> PullRequest:
        items = list(github.items(f"/repos/{name}/pulls/{pull['number']}/comments"))
        git.init_bare(clone, pull["head"]["sha"])
        return threads.read(name, pull, items, arguments.bot, others, clone)

    for name in dict.fromkeys(map(str.lower, arguments.repositories)):
        with fetching() as shown, scratch_space() as clone:
            shown.begin(f"{name}: listing pull requests")
            merged = {
                pull["number"]: pull
                for pull in github.items(f"/repos/{name}/pulls", state="closed", direction="asc")
                if pull.get("merged_at") and not (since and dates.read(pull["merged_at"]) < since)
            }
            shown.begin(f"{name}: fetching pull request", len(merged))
            for number, pull in sorted(merged.items()):
                key = digest(github.url, name, number, _state_of(pull), settings)
                yield cache.remember("comments", key, PullRequest, partial(read, name, pull, clone))
                shown.done += 1


def _state_of(pull: Any) -> object:
    """A thumb does not move `updated_at`, so a recent pull request is read anew each day."""
    today = datetime.now(UTC).date()
    settled = dates.read(pull["merged_at"]).date() + _THUMBS_COME_WITHIN
    return pull.get("updated_at"), min(today, settled)


def _report(pulls: list[PullRequest], fates: dict[int, Fate]) -> None:
    def row(label: str, own: list[tuple[str, Thread]]) -> Counter[Fate]:
        by_pull = grouped(own, lambda pair: pair[0]).values()
        counts = [Counter(fates[thread.id] for _, thread in each) for each in by_pull]
        share = ratio([(each["acted on"], sum(each[f] for f in _DECIDED)) for each in counts])
        total = sum(counts, Counter[Fate]())
        cells = "".join(f"{total[fate]:{len(fate) + 1},}" for fate in _COLUMNS)
        say(f"{label:8}{estimate(share):>15}{cells}")
        return total

    own = [(pull.id, thread) for pull in pulls for thread in pull.threads if thread.by_bot]
    commented = count(len(dict(own)), "merged pull request")
    say(f"The bot made {count(len(own), 'comment')} on {commented}.\n")
    say(f"{'Month':8}{'Share [95%]':>15} {' '.join(map(str.capitalize, _COLUMNS))}")
    for month, some in sorted(grouped(own, lambda pair: pair[1].month).items()):
        row(month, some)
    total = row("all", own)
    said = "The share is what was acted on, of the first three counts. Ignored is not wrong."
    if undecided := total["unclear"] + total["unknown"]:
        asking = len(own) - total["no request"]
        low, high = total["acted on"] / asking, (total["acted on"] + undecided) / asking
        said += f" Counting the unclear and unknown too, it is between {low:.0%} and {high:.0%}."
    _paragraph(said)


def _add_subjects(file: SubjectFile, pulls: list[PullRequest], fates: dict[int, Fate]) -> None:
    new = file.extend(list(subjects_of(pulls, fates)))
    origins = Counter(defect["origin"] for each in new for defect in each["defects"])
    _paragraph(
        f"{file.path} gained {count(len(new), 'subject')}, with {count(origins['bot'], 'defect')} "
        f"from the bot, {origins['people']:,} from people, and "
        f"{count(sum(len(each['false_alarms']) for each in new), 'false alarm')}. It holds "
        f"{len(file.rows):,}. Keys made from a bot's own comments favour that bot."
    )


def _paragraph(text: str) -> None:
    say(f"\n{paragraph(text)}")
