"""A gate that is lost by accident, and not left out on purpose, turns the run red."""

import pytest

pytestmark = pytest.mark.slow

GATE = """
@pytest.mark.eyeful_gate(reviewer="mine", margin=0.5)
def test_gate(decision): pass
"""
SETTING = "-o", "eyeful_baseline=baseline.jsonl"


@pytest.fixture
def gated(project):
    project.set_up(subjects=2).run()
    project.save_baseline()
    evals = (project.path / "test_evals.py").read_text()
    return project.write({"test_evals.py": evals + GATE, "test_unit.py": "def test_unit(): pass"})


def test_selecting_the_reviews_by_their_marker_excuses_no_gate(gated):
    gated.run(*SETTING, "-m", "eyeful", status=1)
    assert gated.junit["eyeful_verdict"][0] == "failure"
    gated.run(*SETTING, "-m", "eyeful and not eyeful_gate")
    gated.run(*SETTING, "-m", "not eyeful")


def test_a_gate_that_ran_does_not_excuse_one_that_was_not_selected(gated):
    evals = (gated.path / "test_evals.py").read_text().replace(GATE, "")
    marked = f"\n@pytest.mark.filterwarnings('default')\n{GATE.strip()}\n"
    other = "@pytest.mark.eyeful_gate\ndef test_other(baseline): baseline.of('mine')\n"
    gated.write({"test_evals.py": evals + marked + other})
    gated.run(*SETTING, "-m", "not filterwarnings", status=1)
    assert "was not selected" in gated.said
    gated.run(*SETTING, "-n2", "test_evals.py::test_review", "test_evals.py::test_other", status=1)
    assert "was not selected" in gated.said
    gated.run(*SETTING, "-m", "not (filterwarnings and eyeful_gate)")


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_skipped_file_with_a_gate_is_red_where_a_baseline_is_named(gated, workers):
    evals = (gated.path / "test_evals.py").read_text()
    skip = "import pytest\npytest.importorskip('absent_sdk')\n"
    gated.write({"test_evals.py": skip + evals}).run(*SETTING, workers, status=1)
    assert "test_evals.py was skipped, so its gate gave no verdict" in gated.said
    gated.run(*SETTING, workers, "-m", "not eyeful_gate")
    gated.run(workers)
    gated.write({"test_evals.py": skip}).run(*SETTING, workers)
