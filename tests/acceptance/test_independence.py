"""Acceptance tests use public names only, so a change of layout never edits them."""

import importlib
import re

from kit import ROOT

PUBLIC = ("", ".datasets", ".reviewers", ".judges", ".stats")
FOR_UNIT_TESTS = ("records", "reviews")


def test_acceptance_tests_and_what_they_load_import_no_internals():
    allowed = {"pytest_eyeful.*", "pytest_eyeful.__file__", "pytest_eyeful.plugin"}  # for `-p`
    for module in (f"pytest_eyeful{suffix}" for suffix in PUBLIC):
        allowed |= {module, *(f"{module}.{n}" for n in importlib.import_module(module).__all__)}
    tests = ROOT / "tests"
    files = {tests / "conftest.py", *tests.glob("acceptance/*.py"), *tests.glob("kit/*.py")}
    for file in files - {
        *(tests / f"kit/{name}.py" for name in FOR_UNIT_TESTS),
        tests / "acceptance/test_independence.py",
    }:
        text = file.read_text()  # as text, to include the code that tests write into projects
        used = set(re.findall(r"pytest_eyeful(?:\.\w+)+", text))
        imports = r"from (pytest_eyeful\S*) import (\([^)]*|[\w, *]*)"
        for module, names in re.findall(imports, text):
            used |= {f"{module}.{name}" for name in re.findall(r"[\w*]+", names)}
        assert used <= allowed, file
        assert not any(f"from kit.{name}" in text for name in FOR_UNIT_TESTS), file
