import pytest
from kit.repositories import commit, git, write

from pytest_eyeful import Defect, EyefulError, reviewers
from pytest_eyeful.model import Trial
from pytest_eyeful.review import runner
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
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
    assert not runner.review(reviewers.ruff(), Request(change, trial, context, Reader())).failure
    review = runner.review(reviewers.every_hunk(), Request(change, trial, context, Reader()))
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
