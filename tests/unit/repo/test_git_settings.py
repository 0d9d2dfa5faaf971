"""The same files make the same change, however the user's git and repository are set up."""

import os
import shutil

import pytest
from kit.repositories import commit, git, write

from pytest_eyeful import EyefulError
from pytest_eyeful.model import Subject
from pytest_eyeful.repo import git as our_git
from pytest_eyeful.repo import remotes
from pytest_eyeful.repo.checkouts import build_subject
from pytest_eyeful.store.files import digest

FILES = {"cart.py": "a = 1\n", 'odd "é\t/ name ': b"\0\xff\r\n", "empty": ""}
SETTINGS = """
[safe]
bareRepository = explicit
[init]
defaultObjectFormat = sha256
defaultRefFormat = reftable
[protocol]
version = 0
[core]
autocrlf = true
hooksPath = {hooks}
[diff]
noprefix = true
[color]
ui = always
"""


def repository(folder, files=FILES, kind="sha1"):
    git(folder.parent, "init", "-q", "-b", "trunk", f"--object-format={kind}", folder)
    (folder / "link").symlink_to("cart.py")
    commit(folder, files)
    commit(folder, {"cart.py": "a = 2\n"})
    return folder


def change_of(context, repo, base="HEAD~1", head="HEAD"):
    def make(builder):
        trees = [builder.take(*remotes.locate(context, str(repo), each)) for each in (base, head)]
        return Subject("s", "shop", builder.publish(*trees), ())

    return build_subject(context, "s", (str(repo), base, head), make).change


@pytest.fixture
def plain(context, tmp_path):
    return change_of(context, repository(tmp_path / "plain"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sha1", "sha256"])
def test_any_settings_and_hashes_give_one_change(context, plain, tmp_path, monkeypatch, kind):
    repo = repository(tmp_path / "repo", kind=kind)
    commits = git(repo, "rev-parse", "HEAD~1", "HEAD").split()
    git(repo, "clone", "-q", "--bare", ".", tmp_path / "bare.git")
    write(tmp_path, {"config": SETTINGS.format(hooks=tmp_path)})
    write(tmp_path, {"reference-transaction": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "reference-transaction").chmod(0o755)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_EXTERNAL_DIFF"):
        monkeypatch.setenv(name, "/nonexistent")
    url = repo.as_uri()
    for place in ([repo], [tmp_path / "bare.git"], [url], [url, *commits]):
        change = change_of(context, *place)
        assert (change.id, change.diff) == (plain.id, plain.diff)
    assert remotes.merge_base(context, url, *commits) == commits[0]


def test_a_git_with_other_defaults_gives_the_same_change(context, plain, tmp_path, monkeypatch):
    """Git 3.0 has announced these. A git before 2.45 knows no reftable, and ignores that one."""
    repo = repository(tmp_path / "repo")
    defaults = "GIT_DEFAULT_HASH=sha256 GIT_DEFAULT_REF_FORMAT=reftable"
    write(tmp_path, {"bin/git": f'#!/bin/sh\n{defaults} exec {shutil.which("git")} "$@"\n'})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    change = change_of(context, repo.as_uri())
    assert change.id == plain.id
    assert git(change.checkout, "rev-parse", "base", "HEAD").split() == [plain.base, plain.head]


def test_a_replaced_commit_is_read_as_other_clones_have_it(context, plain, tmp_path):
    repo = repository(tmp_path / "repo")
    base, head = git(repo, "rev-parse", "HEAD~1", "HEAD").split()
    git(repo, "replace", base, commit(repo, {"cart.py": "a = 3\n"}))
    assert change_of(context, repo, base, head).id == plain.id


def test_a_sha256_repository_may_hold_a_submodule(context, tmp_path):
    repo = repository(tmp_path / "repo", kind="sha256")
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{'a' * 64},lib")
    git(repo, "commit", "-qm", "Add a submodule")
    assert "+Subproject commit aaaa" in change_of(context, repo).diff


def test_names_at_a_url_follow_the_repository(context, tmp_path):
    repo = repository(tmp_path / "repo")
    git(repo, "branch", "gone")
    for name in ("HEAD", "gone"):
        assert remotes.locate(context, repo.as_uri(), name)[1] == git(repo, "rev-parse", "HEAD")
    git(repo, "branch", "-D", "gone")
    newest = commit(repo, {"cart.py": "a = 3\n"})
    assert remotes.locate(context, repo.as_uri(), "HEAD")[1] == newest
    with pytest.raises(EyefulError, match="has no commit 'gone'"):
        remotes.locate(context, repo.as_uri(), "gone")


@pytest.mark.parametrize(
    ("attributes", "hides"),
    [("-diff", True), ("binary", True), ("diff=python text eol=crlf ident export-ignore", False)],
)
def test_attributes_hide_no_text(context, tmp_path, attributes, hides):
    repo = repository(tmp_path / "repo", FILES | {".gitattributes": f"*.py {attributes}\n"})
    change = change_of(context, repo)
    assert change.diff.endswith("-a = 1\n+a = 2\n")
    assert git(change.checkout, "diff", "base").endswith("-a = 1\n+a = 2")
    assert (change.checkout / "cart.py").read_bytes() == b"a = 2\n"
    assert (change.id != digest(change.head, "")) == hides


def test_a_change_to_a_real_binary_keeps_its_id(context, tmp_path):
    commit(repo := repository(tmp_path / "repo"), {"logo.png": b"\0PNG"})
    change = change_of(context, repo)
    assert "Binary files" in change.diff
    assert change.id == digest(change.head, "")


def test_a_cached_subject_that_hid_its_text_is_built_again(context, tmp_path, monkeypatch):
    repo = repository(tmp_path / "repo", FILES | {".gitattributes": "*.py -diff\n"})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(our_git, "show_all_text", lambda repository: None)
        hidden = change_of(context, repo)
    readable = change_of(context, repo)
    assert ("Binary files" in hidden.diff, "Binary files" in readable.diff) == (True, False)
    assert readable.id != hidden.id
