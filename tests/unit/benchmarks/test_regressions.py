import os

from kit.repositories import git

from pytest_eyeful import datasets
from pytest_eyeful.benchmarks.regressions import functions
from pytest_eyeful.subjects.dataset import Sources


def test_functions_are_moved_whole_and_removed_without_a_trace():
    source = "class A:\r\n    @overload\r\n    def f(): ...\r\n\r\n    @new\r\n    def f(): 2\r\n"
    older = "class A:\n    def f():\n        1\n"
    assert functions.transplant(source, older, "A.f").endswith(
        "...\r\n\r\n    def f():\n        1\n"
    )
    assert functions.remove("def a(): 1\n\n\ndef b(): 2\n", "b") == "def a(): 1\n"
    assert functions.remove(older, "A.f") == "class A:\n    pass\n"


def test_real_regressions_hide_their_tests_and_changelogs(real_context, snapshot):
    entries = datasets.regressions().entries(Sources(None, ()))
    assert len(entries) == 36
    for name in ("toolz-interpose", "humanize-natural-list", "sqlparse-clean"):
        subject = next(entry for entry in entries if entry.id == name).build(real_context)
        change = subject.change
        files = git(change.checkout, "ls-files").split("\n")
        assert not {"CHANGELOG", "PKG-INFO"} & set(map(os.path.basename, files))
        for test in subject.hidden.fail_to_pass:
            path, function = test.partition("[")[0].split("::")
            assert f"def {function}(" not in (change.checkout / path).read_text()
            assert f"+def {function}(" in subject.hidden.patch
        assert (change.head, subject.defects, len(subject.hidden.pass_to_pass)) == snapshot(
            name=name
        )
