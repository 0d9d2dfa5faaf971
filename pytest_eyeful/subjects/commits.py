"""A subject made of two commits of a git repository."""

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Defect, HiddenTests, Subject, Suite
from pytest_eyeful.repo import remotes
from pytest_eyeful.repo.checkouts import RepoBuilder, build_subject, is_changelog
from pytest_eyeful.testruns.run import check_both_states
from pytest_eyeful.text import composed


class Commits(Struct, frozen=True, omit_defaults=True):
    id: str
    project: str
    repo: str
    base: str
    head: str
    defects: tuple[Defect, ...]
    title: str = ""
    tests: Suite | None = None
    hidden: HiddenTests | None = None
    base_patch: str = ""
    head_patch: str = ""


def build(commits: Commits, context: Context) -> Subject:
    def pinned(revision: str) -> str:
        """A branch can move, so the cache goes by the commit that it names now."""
        if remotes.is_pinned(revision):
            return revision
        return remotes.locate(context, commits.repo, revision)[1]

    def make(builder: RepoBuilder) -> Subject:
        base, head = (
            builder.patched(builder.take(*remotes.locate(context, commits.repo, revision)), patch)
            for revision, patch in (
                (commits.base, commits.base_patch),
                (commits.head, commits.head_patch),
            )
        )
        if commits.hidden:  # the defect was fixed once, and a changelog would tell
            base, head = (builder.without(tree, is_changelog) for tree in (base, head))
        files = {composed(path) for tree in (base, head) for path in builder.files(tree)}
        for defect in commits.defects:
            if defect.path and defect.path not in files:
                raise EyefulError(
                    f"A defect is said to be in {defect.path!r}, which neither base nor head "
                    "holds. Write the path from the repository's root."
                )
        change = builder.publish(base, head, commits.title, commits.tests)
        hidden = commits.hidden and check_both_states(context, change, commits.hidden)
        return Subject(commits.id, commits.project, change, commits.defects, hidden)

    commits = replace(commits, base=pinned(commits.base), head=pinned(commits.head))
    return build_subject(context, commits.id, replace(commits, repo=""), make)


def pull_request(bare: Subject, url: str, base: str, head: str, context: Context) -> Subject:
    """`bare` with a checkout that starts where `head` branched off, as GitHub shows it."""
    start = remotes.merge_base(context, url, base, head)
    commits = Commits(bare.id, bare.project, url, start, head, (), bare.change.title)
    return replace(bare, change=build(commits, context).change)
