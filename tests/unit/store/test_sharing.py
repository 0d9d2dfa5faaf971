"""Subjects of one repository share files and packs, and still reach only their own."""

import os
import shutil

import pytest
from kit.repositories import commit, git

from pytest_eyeful.repo import packs
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.subjects.commits import Commits, build


@pytest.fixture
def change(context, tmp_path, monkeypatch):
    """Builds the change that brings a bug in, or the one that fixes it."""
    monkeypatch.setattr(packs, "_OBJECTS_IN_A_PACK", 8)
    repo = tmp_path / "repo"
    history = [commit(repo, {f"d{n % 4}/m{n}.py": f"a = {n}\n" for n in range(40)})]
    history += [commit(repo, {"d0/m0.py": text}) for text in ("bug\n", "SECRET fix\n")]
    return lambda n: (
        build(Commits(f"s{n}", "a", str(repo), *history[n : n + 2], ()), context).change
    )


def inodes(folder, pattern):
    return {path.stat().st_ino for path in folder.glob(pattern)}


def test_they_share_what_is_equal_and_hold_no_object_of_another(change):
    fix, bug = change(1), change(0)
    assert len(inodes(bug.checkout, "d*/*") & inodes(fix.checkout, "d*/*")) == 39
    own, other = (inodes(each.checkout, ".git/objects/pack/*.pack") for each in (bug, fix))
    assert (len(own), len(own - other)) == (9, 3)  # the commits, head's m0.py and base's
    shutil.rmtree(fix.checkout)
    with working_copy(bug) as (_, copy):
        assert not inodes(copy, "**/*") & inodes(bug.checkout, "**/*")
        for repository in (bug.checkout, copy):
            held = git(repository, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
            reached = git(repository, "rev-list", "--objects", "--no-object-names", bug.head)
            assert set(held.split()) == set(reached.split())
            assert set(git(repository, "rev-list", "--all").split()) == {bug.head, bug.base}
            assert git(repository, "fsck", "--strict") == git(repository, "status", "-s") == ""


def test_a_write_to_a_shared_file_reaches_no_new_subject_and_is_undone(change):
    (change(0).checkout / "d1/m1.py").write_text("a = 7\n")
    assert (change(1).checkout / "d1/m1.py").read_text() == "a = 1\n"
    (change(0).checkout / "d2/m2.py").write_text("")
    for n in (0, 1):
        assert git(change(n).checkout, "status", "-s") == ""


def test_without_hard_links_each_keeps_its_own_files(change, monkeypatch):
    def refuse(*names):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert [git(change(n).checkout, "status", "-s") for n in (0, 1)] == ["", ""]
