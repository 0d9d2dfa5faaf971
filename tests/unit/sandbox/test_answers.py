"""Files of answers are told from others by their content."""

import json

import pytest
from kit import ROOT
from kit.repositories import commit, git, write

from pytest_eyeful import Defect, EyefulError
from pytest_eyeful.repo import checkouts
from pytest_eyeful.sandbox.answers import answers_in
from pytest_eyeful.subjects.commits import Commits, build

SUBJECT = {"id": "a", "repo": ".", "base": "b", "head": "c", "defects": [{"description": "SECRET"}]}
LINE = json.dumps(SUBJECT) + "\n"
TABLE = "Our bugs\n\nID;Repo;Base;Head;Description\na;.;b;c;SECRET\n"
ANSWERS = {
    "cases.jsonl": LINE * 2,
    "cases.old": LINE,
    "wrapped.json": json.dumps({"subjects": [SUBJECT]}, indent=2).encode("utf-16"),
    "long.json": {"id": "a", "head_patch": "x" * 200_000, **SUBJECT},
    "cases.csv": TABLE.encode("utf-8-sig"),
    "cases.TSV": TABLE.replace(";", "\t").encode("utf-16"),
    "baseline": (ROOT / "tests/format-1/baseline.jsonl").read_bytes(),
    "labels.jsonl": {"subject": "a", "message": "b", "label": "real"},
    "labels.csv": "subject,message,label\na,b,Wrong\n",
    "recorded.json": [{"subject": "a", "findings": []}],
    "recorded.csv": "subject,path,line,message\na,b.py,1,c\n",
}
OTHERS = {
    "mail.csv": "subject,message,label\nHi,Buy now,spam\n",
    "schema.json": {"properties": {"defects": {}}, "pull": {"id": 1, "base": 2, "repo": 3}},
    "pulls.json": [{"id": 1, "repo": "a", "base": "b", "head": "c", "description": "d"}],
    "manual.md": f"## Subjects\n\n{LINE}",
    "report.html": "<!doctype html><title>Coverage</title>",
    "torn.json": '{"subject": "a", "fin',
    "deep.json": '{"repo": ' + "[" * 100_000,
    "binary.csv": bytes(range(256)),
    "empty.jsonl": "",
}


def test_answers_are_found_and_files_like_them_are_not(tmp_path):
    write(tmp_path, ANSWERS | OTHERS)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken").symlink_to("absent")
    assert {path.name for path in answers_in([tmp_path])} == set(ANSWERS)


def test_a_cache_and_the_history_of_answers_are_found(context, tmp_path):
    commit(tmp_path / "with", {"cases.jsonl": LINE})
    base, head = (commit(tmp_path / "without", {"a.txt": text}) for text in "12")
    build(Commits("a", "a", str(tmp_path / "without"), base, head, ()), context)
    found = {str(path.relative_to(tmp_path)) for path in answers_in([tmp_path])}
    assert found == {"cache", "with/cases.jsonl", "with/.git/objects"}


@pytest.fixture
def commits(tmp_path):
    base = commit(tmp_path / "repo", {**ANSWERS, **OTHERS, "a.py": "1"})
    run = {"out/records.jsonl": ANSWERS["baseline"], "out/transcripts/a.json": "SECRET"}
    head = commit(tmp_path / "repo", {**run, "cases.jsonl": None, "cases.old": "", "a.py": "2"})
    return Commits("a", "a", str(tmp_path / "repo"), base, head, ())


def test_a_checkout_holds_no_answers_in_its_files_diff_or_objects(context, commits):
    change = build(commits, context).change
    objects = git(change.checkout, "rev-list", "--objects", "--all").splitlines()
    assert {line[41:] for line in objects} == {"", "a.py", *OTHERS}
    assert git(change.checkout, "fsck", "--unreachable") == ""
    assert {path.name for path in change.checkout.iterdir()} == {".git", "a.py", *OTHERS}
    assert change.diff.count("diff --git") == 1


def test_a_defect_cannot_be_in_a_file_that_is_left_out(context, commits):
    places = (commits.repo, commits.base, commits.head)
    with pytest.raises(EyefulError, match="left out as a file of answers"):
        build(Commits("a", "a", *places, (Defect("x", "cases.csv"),)), context)


def test_a_subject_that_was_built_with_answers_is_built_again(context, commits, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(checkouts, "_answers_among", lambda *_: set())
        before = build(commits, context).change
    [key] = context.cache.keys("subjects")
    entry = context.cache.get("subjects", key, dict)
    del entry["screened"]
    context.cache.put("subjects", key, entry)
    after = build(commits, context).change
    assert after.id != before.id
    assert not (after.checkout / "cases.csv").exists()
