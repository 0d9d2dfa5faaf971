import shutil
import subprocess
import sys

from kit import needs
from kit.projects import cli


def test_init_writes_a_workflow_that_actionlint_accepts_and_overwrites_nothing(tmp_path):
    actionlint = needs(shutil.which("actionlint"), "actionlint is not installed")
    assert cli("init", tmp_path).returncode == 0
    linted = subprocess.run(
        [actionlint, tmp_path / ".github/workflows/eyeful.yml"], capture_output=True
    )
    assert linted.returncode == 0, linted.stdout
    (evals := tmp_path / "evals/test_reviewer.py").write_text("mine")
    assert "Kept" in cli("init", tmp_path).stdout
    assert evals.read_text() == "mine"


def test_the_command_line_also_runs_as_a_module(tmp_path):
    subprocess.run([sys.executable, "-m", "pytest_eyeful", "init", tmp_path], check=True)
    assert (tmp_path / "evals/test_reviewer.py").is_file()
