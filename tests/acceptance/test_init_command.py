import shutil
import subprocess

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
