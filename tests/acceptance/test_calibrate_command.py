import json
import re

from kit import BUG
from kit.projects import cli
from kit.repositories import write

from pytest_eyeful import judges


def test_calibrate_on_the_published_verdicts(data, tmp_path):
    said = cli("calibrate", cwd=tmp_path).stdout
    assert "lexical: κ 0.81 [0.76, 0.85] on 2,208 labels of 26 held-out" in said
    assert "0.10 is the highest floor" in said
    assert f"{judges.Lexical().threshold:.2f} is the best threshold" in " ".join(said.split())
    assert max(map(len, said.splitlines())) <= 80


def test_calibrate_measures_any_judge_on_labelled_pairs(tmp_path):
    rows = [f"{BUG} {n},{BUG},yes,pr{n}\nRename {n},{BUG},no,pr{n}" for n in range(12)]
    always = "from pytest_eyeful.judges import Verdict\nclass Always:\n"
    always += "    def compare(self, finding, defect): return Verdict(True, 'Why not?')"
    write(tmp_path, {"pairs.csv": "Finding,Defect,Same,Group\n" + "\n".join(rows), "j.py": always})
    assert "κ 1.00" in cli("calibrate", "pairs.csv", cwd=tmp_path).stdout
    said = " ".join(cli("calibrate", "pairs.csv", "--judge=j:Always", cwd=tmp_path).stdout.split())
    assert "j:Always: κ 0.00" in said
    assert "this judge adds nothing" in said
    assert "judge: Why not?" in said
    write(tmp_path, {"pairs.jsonl": json.dumps({"finding": "a", "defect": "b", "same": "perhaps"})})
    assert "line 1: `same` must be" in cli("calibrate", "pairs.jsonl", cwd=tmp_path).stderr


def test_calibrate_exposes_a_tiny_real_model(llama, tmp_path):
    """Every pair is on one topic and clears the floor, so the model alone decides."""
    pairs = {
        "The cache is never cleared, so memory grows": (
            "Memory grows because the cache is never cleared",
            "The cache key ignores the user",
        ),
        "The file is not closed when parsing fails": (
            "If parsing fails, the file is left open and never closed",
            "The file name is wrong in the log",
        ),
        "The loop skips the last row": (
            "The last row is skipped by this loop",
            "The loop variable hides a builtin",
        ),
    }
    rows = [
        {"finding": finding, "defect": defect, "same": finding == findings[0], "group": group}
        for defect, findings in pairs.items()
        for finding in findings
        for group in ("a", "e")  # one of each half
    ]
    write(tmp_path, {"pairs.json": rows})
    said = " ".join(cli("calibrate", "pairs.json", cwd=tmp_path).stdout.split())
    assert "has 1.00 [1.00, 1.00] on them, so this judge adds nothing" in said
    assert float(re.search(r"The judge model: κ (\S+)", said)[1]) < 0.7
