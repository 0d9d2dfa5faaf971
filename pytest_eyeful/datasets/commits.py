"""A subject made of two commits of a git repository."""

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Defect, HiddenTests, Subject, Suite
from pytest_eyeful.text import composed
from pytest_eyeful.workbench import Workbench, remotes
from pytest_eyeful.workbench.checkouts import Draft, build_subject, is_changelog
from pytest_eyeful.workbench.suites import check_both_states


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


def build(commits: Commits, bench: Workbench) -> Subject:
    def pinned(revision: str) -> str:
        """A branch can move, so the cache goes by the commit that it names now."""
        if remotes.is_pinned(revision):
            return revision
        return remotes.locate(bench, commits.repo, revision)[1]

    def make(draft: Draft) -> Subject:
        base, head = (
            draft.patched(draft.take(*remotes.locate(bench, commits.repo, revision)), patch)
            for revision, patch in (
                (commits.base, commits.base_patch),
                (commits.head, commits.head_patch),
            )
        )
        if commits.hidden:  # the defect was fixed once, and a changelog would tell
            base, head = (draft.without(tree, is_changelog) for tree in (base, head))
        files = {composed(path) for tree in (base, head) for path in draft.files(tree)}
        for defect in commits.defects:
            if defect.path and defect.path not in files:
                raise EyefulError(
                    f"A defect is said to be in {defect.path!r}, which neither base nor head "
                    "holds. Write the path from the repository's root."
                )
        change = draft.publish(base, head, commits.title, commits.tests)
        hidden = commits.hidden and check_both_states(bench, change, commits.hidden)
        return Subject(commits.id, commits.project, change, commits.defects, hidden)

    commits = replace(commits, base=pinned(commits.base), head=pinned(commits.head))
    return build_subject(bench, commits.id, replace(commits, repo=""), make)


def pull_request(bare: Subject, url: str, base: str, head: str, bench: Workbench) -> Subject:
    """`bare` with a checkout that starts where `head` branched off, as GitHub shows it."""
    start = remotes.merge_base(bench, url, base, head)
    commits = Commits(bare.id, bare.project, url, start, head, (), bare.change.title)
    return replace(bare, change=build(commits, bench).change)
