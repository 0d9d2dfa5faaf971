"""A library under review is imported from the checkout, and its installed copies are hidden."""

import shutil
import venv
import zipfile

import pytest
from kit import needs
from kit.repositories import commit, write
from kit.reviews import review_by
from msgspec.structs import replace

from pytest_eyeful import EyefulError, reviewers
from pytest_eyeful.model import Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.subjects.commits import Commits, build

TRIAL = Trial("kit", "judge", "mine", "kit", 1, "kit", 1, 1)
PACKAGE = {"kit/__init__.py": "from .core import N", "kit/core.py": "N = 'fixed'", "one.py": ""}
WHEEL = "virtualenv/seed/wheels/embed/pip.whl"
BYTECODE = ("kit/__pycache__/core.cpython-311.pyc", "__pycache__/one.cpython-311.pyc")


@pytest.fixture
def site(tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    for home in ("", "pip/_vendor", "deep/core/vendored"):
        write(site / home, PACKAGE)
    write(site, dict.fromkeys((*BYTECODE, WHEEL), "fixed"))
    write(site / "kit-2.dist-info", {"RECORD": "kit/core.py,,", "METADATA": "A: b\n\n2.0: fixed"})
    with zipfile.ZipFile(site / WHEEL, "w") as wheel:
        wheel.writestr("pip/_vendor/kit/core.py", "fixed")
    return site


def library(context, *trees):
    base, head = (commit(context.root / "repo", tree) for tree in trees)
    commits = Commits("kit", "kit", str(context.root / "repo"), base, head, ())
    return replace(build(commits, context).change, is_library=True)


@pytest.fixture
def review(context, site):
    base = {"src/kit/__init__.py": PACKAGE["kit/__init__.py"]}
    change = library(context, base, {"src/kit/core.py": "N = 'head'", "src/one.py": "N = 'head'"})
    python = site.parents[2] / "bin/python"

    def run(code, argv=(python, "review.py"), **options):
        script = f"#!{python} -E\nimport os, subprocess, sys\n{code}\nprint('[]')"
        write(context.root, {"review.py": script})
        (context.root / "review.py").chmod(0o755)
        command = reviewers.Command("mine", argv, attempts=1, **options)
        return review_by(command, Request(change, TRIAL, context, Reader()))

    run.python = python
    return run


@pytest.mark.parametrize("module", ["kit", "one", "pip._vendor.kit", "deep.core.vendored.one"])
def test_an_import_gives_the_checkouts_version_here_and_in_a_child(review, module):
    code = f"import {module} as library; assert library.N == 'head'"
    done = review(f"{code}; subprocess.run([sys.executable, '-c', {code!r}], check=True)")
    assert (done.failure, done.audit.forbidden) == (None, ()), done.stderr


def test_a_python_that_ignores_variables_gets_the_stand_in(review):
    for argv in (["./review.py"], [review.python, "-I", "review.py"]):
        assert not review("import kit; assert kit.N == 'head'", argv).failure


def test_an_isolated_python_still_imports_nothing_from_its_folder(context):
    change = library(context, {"idna/core.py": "1"}, {"idna/core.py": "2"})
    code = "import sys; assert sys.flags.safe_path; print('[]')"
    command = reviewers.Command("mine", ["python", "-I", "-c", code])
    assert not review_by(command, Request(change, TRIAL, context, Reader())).failure


def test_a_need_for_a_newer_release_is_an_error_and_other_crashes_are_failures(review):
    with pytest.raises(EyefulError, match=r"cannot import name 'newer'.*read="):
        review("from kit import newer")
    assert review("import kit; 1 / 0").failure
    assert review("import absent").failure


def test_six_is_lent_from_a_vendored_copy(review, site):
    write(site, {"pip/_vendor/six.py": "PY3 = True"})
    assert not review("import kit; from six import PY3").failure


def test_the_environments_own_sitecustomize_still_runs(review, site):
    write(site, {"sitecustomize.py": "import sys; sys.customized = True"})
    assert not review("import kit; assert sys.customized").failure


@pytest.mark.parametrize("path", ["kit/core.py", "pip/_vendor/kit/core.py", *BYTECODE, WHEEL])
def test_no_form_of_the_installed_copy_can_be_read(review, site, path):
    done = review(f"open({str(site / path)!r})")
    assert "PermissionError" in done.stderr
    assert done.audit.forbidden == (str(site / path),)


def test_a_changelog_in_metadata_is_hidden_and_a_look_at_all_metadata_is_innocent(review):
    done = review(
        "from importlib.metadata import distributions\n"
        "assert [each.read_text('METADATA') for each in distributions()] == [None]"
    )
    assert (done.failure, done.audit.forbidden) == (None, ())


def test_a_copy_that_is_granted_or_is_the_program_is_kept(review, site):
    code = "import kit; assert kit.N == 'fixed'; print('[]')"
    assert not review(code.rpartition(";")[0], read=[site / "kit"]).failure
    write(site, {"kit/__main__.py": code})
    assert not review("", [review.python, "-m", "kit"]).failure


@pytest.mark.parametrize(("module", "is_reused"), [("json", True), ("kit", False), ("one", False)])
def test_a_review_that_could_read_the_copy_is_reused_only_if_it_did_not(
    review, monkeypatch, module, is_reused
):
    code = f"import {module}; print(os.urandom(8).hex(), file=sys.stderr)"
    with monkeypatch.context() as earlier:
        earlier.setattr("pytest_eyeful.review.launch.changed_packages", lambda diff: frozenset())
        first = review(code).stderr
    second = review(code).stderr
    assert (first == second, review(code).stderr) == (is_reused, second)


@pytest.mark.slow
def test_node_gets_the_stand_in_with_the_dependencies_of_the_copy(context):
    needs(shutil.which("node"), "Node.js is not installed")
    manifest = {"package.json": {"name": "kit"}}
    head = {"index.js": "module.exports = 'head' + require('helper')"}
    request = Request(library(context, manifest, head), TRIAL, context, Reader())
    copy = context.root / "node_modules/sdk/node_modules/kit"
    write(copy, {**manifest, "index.js": "// fixed", "node_modules/helper.js": "module.exports=1"})
    write(copy.parents[1], {"index.js": "module.exports = require('kit')"})
    script = f"""
        import sdk from "sdk"; import kit from "kit"; import fs from "fs";
        if (process.env.LOOK) fs.readFileSync("{copy}/index.js");
        console.log(JSON.stringify([{{message: sdk}}, {{message: kit + "!"}}]));
    """
    write(context.root, {"review.mjs": script})
    honest, looking = (
        review_by(
            reviewers.Command("mine", ["node", "review.mjs"], read=["node_modules"], env=env),
            request,
        )
        for env in ({}, {"LOOK": "1"})
    )
    assert [each.message for each in honest.findings] == ["head1", "head1!"], honest.stderr
    assert (honest.audit.forbidden, looking.audit.forbidden) == ((), (str(copy / "index.js"),))
    assert "EACCES" in looking.stderr
