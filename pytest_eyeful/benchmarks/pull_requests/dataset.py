"""Builds the manifest's pull requests from their own repositories."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from pytest_eyeful.benchmarks.pull_requests import manifest, messages
from pytest_eyeful.benchmarks.pull_requests.manifest import PullRequest
from pytest_eyeful.context import Context
from pytest_eyeful.errors import one_of
from pytest_eyeful.model import Change, Subject
from pytest_eyeful.repo import git, remotes
from pytest_eyeful.repo.checkouts import RepoBuilder, build_subject
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.subjects.commits import described
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.subjects.samples import sampled

_CAVEAT = (
    "Its defects are model-labelled, and no test confirms them. Any of its changes may hold bugs "
    "that nobody has found, so precision is a lower bound."
)


def pull_requests(
    *, language: str | None = None, sample: int | None = None, score: str = "judge"
) -> Dataset:
    """Load real pull requests with defects that later commits fixed, and some with none known.

    `language` is in lower case, such as "go" or "c#". `sample` keeps that many subjects, always
    the same ones, spread over the projects. `score` is "judge" or "augmented".
    """
    rule = one_of("score", score, "judge", "augmented")
    return sampled("pull-requests", rule, partial(_entries, rule), language, sample)


def _entries(rule: str, _: Sources) -> Iterator[Entry]:
    for pr in manifest.load():
        bare = Subject(pr.id, pr.project, Change(""), pr.defects)
        yield Entry(
            pr.id,
            pr.project,
            partial(_build, pr),
            RULES[rule],
            caveats=(_CAVEAT,),
            without_checkout=Entry.ready(bare) if rule == "judge" else None,
            groups={"language": pr.language, "month merged": f"{pr.merged:%Y-%m}"},
            files=tuple(each.path for each in pr.defects if each.path and each.counted),
        )


def _build(pr: PullRequest, context: Context) -> Subject:
    def make(builder: RepoBuilder) -> Subject:
        repository, _ = remotes.locate(context, pr.url, pr.head, depth=2)  # which brings the base
        commit = git.run(repository, "cat-file", "commit", pr.head, theirs=True)
        base, head = (builder.take(*remotes.locate(context, pr.url, c)) for c in (pr.base, pr.head))
        diff = builder.patch(base, head)
        title, body = messages.title_and_body(commit.decode(errors="replace"), diff)
        return Subject(pr.id, pr.project, described(builder.publish(base, head, title), body))

    built = build_subject(context, pr.id, (pr.base, pr.head, messages.VERSION), make)
    return replace(built, defects=pr.defects)
