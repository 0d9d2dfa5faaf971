"""pytest takes the DIR of `--eyeful-cache DIR` for a test path, until it has loaded the plugin."""

from pathlib import Path

import pytest
from kit.projects import fraction
from kit.repositories import write

CONFTEST = """
def pytest_addoption(parser):
    parser.addoption("--own", action="store_true")
    with open("loads.txt", "a") as loads:
        loads.write("x")
"""
SETUP = """
@pytest.fixture(autouse=True)
def set_up_as_usual(pytestconfig):
    assert pytestconfig.inipath == pytestconfig.invocation_params.dir / "pytest.ini"
    assert pytestconfig.getoption("own")
"""


@pytest.fixture
def elsewhere(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("else where")
    write(folder, {"pytest.ini": "[pytest]\naddopts = --not-ours"})
    project.set_up(subjects=1, more=SETUP)
    project.write({"pytest.ini": "[pytest]\naddopts = --own", "conftest.py": CONFTEST})
    return str(folder)


def test_a_value_after_a_space_moves_neither_rootdir_nor_ini_file(project, elsewhere):
    project.run("--eyeful-cache", elsewhere, "--eyeful-fresh", "test_evals.py", "--own")
    assert fraction(project.result["recall"]) == (1, 1)
    assert Path(elsewhere, "reviews").is_dir()
    assert (project.path / "loads.txt").read_text() == "x"


@pytest.mark.slow
def test_workers_agree_also_on_a_value_in_the_environment(project, elsewhere, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", f"--eyeful-cache '{elsewhere}'")
    project.run("-n1", "--eyeful-out", elsewhere).assert_outcomes(passed=1)
    assert Path(elsewhere, "reviews").is_dir()
    assert Path(elsewhere, "report.json").is_file()
