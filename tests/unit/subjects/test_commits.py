import pytest
from kit.repositories import commit, git, write
from kit.reviews import review_by

from pytest_eyeful import Defect, EyefulError, reviewers
from pytest_eyeful.model import Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.subjects import commits
from pytest_eyeful.subjects.commits import Commits, build
from pytest_eyeful.testruns.patches import effect_of


def test_awkward_changes_are_built_and_each_hunk_can_be_undone(context, tmp_path):
    repo = tmp_path / "awkward repo"
    long = "".join(f"line {n}\n" for n in range(30))
    edited = {"my café.py": "a\n", "crlf.py": "a\r\nb\r\n", "no end.txt": "a", 'q"uote.py': "a\n"}
    edited |= {"dashes.sql": "-- a\nb\n", "form\x0cfeed.txt": "a\x0cb\n"}
    base = commit(repo, {**edited, "old.py": long, "gone.py": "x\n", "image.png": b"\0\1"})
    (repo / "link").symlink_to("/etc/hostname")
    write(repo, {name: text.replace("a", "z") for name, text in edited.items()})
    write(repo, {"old.py": None, "new.py": long + "more\n", "gone.py": None, "image.png": b"\0\2"})
    write(repo, {"added.py": "y\n", ".gitattributes": "*.py export-ignore\n"})
    git(repo, "add", "-A")
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{base},vendor")
    git(repo, "commit", "-m", "awkward")
    before = git(repo, "status", "--porcelain")

    defects = (Defect("x", "my café.py"), Defect("y", "gone.py"))
    change = build(Commits("a", "a", str(repo), base, "main", defects), context).change
    assert git(change.checkout, "rev-parse", "HEAD^{tree}") == git(repo, "rev-parse", "HEAD^{tree}")
    assert (change.checkout / "crlf.py").read_bytes() == b"z\r\nb\r\n"
    assert (change.checkout / "link").is_symlink()
    assert "rename to new.py" in change.diff
    assert git(repo, "status", "--porcelain") == before

    trial = Trial("a", "judge", "a", "a", 1, "a", 1, 1)
    assert not review_by(reviewers.ruff(), Request(change, trial, context, Reader())).failure
    review = review_by(reviewers.every_hunk(), Request(change, trial, context, Reader()))
    assert not review.failure, review.stderr
    fixes = {finding.path: finding.fix for finding in review.findings}
    for path in (*edited, "new.py", "gone.py", "added.py"):
        effect = effect_of(context, change, fixes[path])
        assert (effect.problem, effect.paths) == (None, (path,))


def test_a_url_gives_the_same_change_as_a_path(context, shop):
    base, head = git(shop, "rev-parse", "main~2", "main~1").split()
    ways = [
        (str(shop), base),
        (shop.as_uri(), base),
        (shop.as_uri(), base[:8]),
        (shop.as_uri(), "main~2"),
    ]
    subjects = [Commits(f"s{n}", "shop", repo, rev, head, ()) for n, (repo, rev) in enumerate(ways)]
    assert len({build(subject, context).change.id for subject in subjects}) == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"base": "1.23E+45"}, "has no commit '1.23E"),
        ({"base": "--help"}, "has no commit '--help'"),
        ({"repo": "/absent"}, "no git repository"),
        ({"head": "main~1"}, "there is no change"),
        ({"defects": (Defect("x", "m00.py"),)}, "neither base nor head holds"),
    ],
)
def test_a_subject_that_cannot_be_built_says_why(context, shop, fields, message):
    usual = {"id": "a", "project": "a", "repo": str(shop), "base": "main~1", "head": "main"}
    with pytest.raises(EyefulError, match=message):
        build(Commits(**usual | {"defects": ()} | fields), context)


@pytest.fixture
def branched(tmp_path):
    """A repository whose main has moved on since `feature` branched off."""
    repo = tmp_path / "branched"
    commit(repo, {"cart.py": "a\nb\n", "old.py": "1\n2\n3\n", "gone.py": "x\n"})
    git(repo, "checkout", "-qb", "feature")
    commit(repo, {"cart.py": "a\nc\n"})
    commit(repo, {"old.py": None, "new.py": "1\n2\n3\n", "gone.py": None})
    git(repo, "checkout", "-q", "main")
    commit(repo, {"tax.py": "t\n"})
    return repo


@pytest.mark.parametrize("is_url", [False, True])
def test_a_change_starts_at_the_merge_base(context, branched, is_url):
    main, fork, feature = git(branched, "rev-parse", "main", "main~", "feature").split()
    repo = branched.as_uri() if is_url else str(branched)
    built_earlier = commits._between(Commits("s", "p", repo, main, feature, ()), context)
    assert "tax.py" in built_earlier.change.diff
    moved_on, exact = (
        build(Commits("s", "p", repo, base, feature, ()), context).change for base in (main, fork)
    )
    assert moved_on == exact
    assert "tax.py" not in moved_on.diff


@pytest.mark.parametrize("is_url", [False, True])
def test_a_later_or_unrelated_base_is_meant(context, branched, is_url):
    unrelated = git(branched, "commit-tree", "-m", "alone", "feature^{tree}")
    git(branched, "branch", "alone", unrelated)
    repo = branched.as_uri() if is_url else str(branched)
    for base in ("feature", "alone"):
        assert "-c\n+b" in build(Commits("s", "p", repo, base, "main~", ()), context).change.diff


def test_a_shallow_clone_hides_the_merge_base_and_is_refused(context, branched, tmp_path):
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", branched.as_uri(), "shallow")
    with pytest.raises(EyefulError, match=r"is shallow.*unshallow"):
        build(Commits("s", "p", str(tmp_path / "shallow"), "main", "origin/feature", ()), context)


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (("cart.py", 82), "line 82 of 'cart.py', which has 2 lines"),
        (("cart.py", 1, 3), "line 3 of"),
        (("gone.py", 2), "which has 1 line"),
        (("old.py", 1), "renames. Write 'new.py'"),
    ],
)
def test_a_defect_outside_its_file_is_refused_though_cached(context, branched, place, message):
    base, head = git(branched, "rev-parse", "main~", "feature").split()
    subject = Commits("s", "p", str(branched), base, head, (Defect("x", *place),))
    commits._between(subject, context)
    with pytest.raises(EyefulError, match=message):
        build(subject, context)
