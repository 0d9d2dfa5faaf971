import json
import re

import pytest
from kit import BUG
from kit.projects import cli
from kit.records import record
from kit.repositories import write
from kit.servers import completion

from pytest_eyeful import Defect, Finding, judges
from pytest_eyeful.model import Review
from pytest_eyeful.store import records


def test_calibrate_on_the_published_verdicts(data, tmp_path):
    said = cli("calibrate", cwd=tmp_path).stdout
    assert "lexical: κ 0.79 [0.53, 0.85] on 2,208 pairs of 26 held-out" in said
    assert "0.10 is the highest floor" in said
    assert f"{judges.Lexical().threshold:.2f} is the best threshold" in " ".join(said.split())
    assert "that threshold has κ 0.80 [0.53, 0.85]" in " ".join(said.split())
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
        {"finding": finding, "defect": defect, "same": finding == findings[0]}
        for defect, findings in pairs.items()
        for finding in findings
    ]
    write(tmp_path, {"pairs.json": rows})
    said = " ".join(cli("calibrate", "pairs.json", cwd=tmp_path).stdout.split())
    assert re.search(r"has 1.00 \[\S+ 1.00\] on them, so this judge adds nothing", said)
    assert float(re.search(r"The judge model: κ (\S+)", said)[1]) < 0.7


def calibrate(folder, *arguments, status=0):
    done = cli("calibrate", *arguments, cwd=folder)
    assert (done.returncode != 0) == bool(status), done.stderr
    assert max(map(len, done.stdout.splitlines()), default=0) <= 80
    return " ".join((done.stderr if status else done.stdout).split())


def pair(finding, same, group):
    return {"finding": finding, "defect": BUG, "same": same, "group": group}


def test_every_pair_of_a_file_counts_though_the_mistakes_are_all_in_one_half(tmp_path):
    right = [pair(BUG, True, "e"), pair("Rename this", False, "e")] * 9
    wrong = [pair(BUG, False, "a"), pair("Rename this", True, "a")] * 3
    write(tmp_path, {"pairs.json": right + wrong})
    said = calibrate(tmp_path, "pairs.json")
    assert re.search(r"κ 0.50 \[.*\] on 24 pairs of 2 groups. It is right on 18.", said)
    assert "held-out" not in said


def test_a_few_pairs_give_a_wide_interval_and_no_floor(tmp_path):
    rows = [pair(BUG if n % 2 else "Rename this", bool(n % 2), f"pr{n}") for n in range(12)]
    write(tmp_path, {"pairs.json": rows})
    said = calibrate(tmp_path, "pairs.json")
    assert float(re.search(r"κ 1.00 \[(\S+), 1.00\] on 12 pairs", said)[1]) < 0.6
    assert "highest floor" not in said


ZERO = Defect("An empty basket divides by zero", "a.py", 10)
LOCK = Defect("The lock is never released", "a.py", 50)
FINDINGS = (
    Finding("Guard against having nothing to average", "a.py", 10),
    Finding(LOCK.description, "a.py", 50),
    Finding("Passwords are logged", "a.py", 90),
    Finding("Consider a docstring", "a.py", 1),
)


def label(finding, kind, **more):
    return {"subject": "s001", "message": FINDINGS[finding].message, "label": kind, **more}


@pytest.fixture
def labelled(tmp_path):
    """Two runs of one subject. Their stored grades agree with the first label."""
    added = Defect(FINDINGS[2].message, labelled=True)
    made = {"review": Review(FINDINGS), "defects": (ZERO, LOCK, added), "noise": 3, "runs": 2}
    (run := tmp_path / ".eyeful/latest").mkdir(parents=True)
    records.write(run / "records.jsonl", [record(1, n, **made) for n in (1, 2)])

    def with_labels(*labels):
        write(tmp_path, {"labels.jsonl": "\n".join(map(json.dumps, labels))})
        return tmp_path

    return with_labels


def test_labels_are_pairs_and_the_judge_is_asked_anew(labelled):
    folder = labelled(
        label(0, "matches", defect=1),
        label(1, "matches", defect=2),
        label(2, "real"),
        label(3, "neutral"),
        label(3, "wrong", subject="gone"),
    )
    said = calibrate(folder, "labels.jsonl")
    assert re.search(r"lexical: κ 0.57 \[.*\] on 6 pairs of 1 group. It is right on 5.", said)
    assert f"Judged different, against the label defect: {ZERO.description}" in said
    assert "from 3 of 5 labels" in said
    assert "fits 1 (labels.jsonl, line 5)" in said
    assert "No pair comes from 1" in said
    assert "biased against the judge" in said
    assert said == calibrate(folder, "labels.jsonl", ".eyeful/latest")


def test_the_model_is_asked_about_a_labelled_finding_in_its_place(labelled, model):
    model.answer = lambda request: completion({"reason": "One fault.", "defects": [1]})
    said = calibrate(labelled(label(0, "matches", defect=1)), "labels.jsonl")
    assert "model: κ 1.00" in said
    assert "The run used another judge, lexical" in said
    assert len(model.requests) == 1  # The other defect is 40 lines away.


def test_a_label_gives_the_same_pairs_by_description_as_by_number(labelled):
    by_number = calibrate(labelled(label(1, "matches", defect=2)), "labels.jsonl")
    folder = labelled(label(1, "matches", defect=LOCK.description))
    assert calibrate(folder, "labels.jsonl") == by_number


def test_labels_of_one_kind_give_no_kappa(labelled):
    said = calibrate(labelled(label(1, "wrong")), "labels.jsonl")
    assert "It is right on 1. No pair is labelled a match" in said


def test_a_labels_file_from_a_spreadsheet(labelled):
    folder = labelled()
    rows = f"Subject;Message;Label;Defect\r\ns001;{LOCK.description};Matches;2\r\n"
    write(folder, {"labels.csv": rows})
    assert "on 2 pairs" in calibrate(folder, "labels.csv")


@pytest.mark.parametrize(
    ("row", "arguments", "error"),
    [
        (label(0, "matches", defect=3), [], "line 1: s001 has 2 known defects"),
        (label(0, "wrong", subject="gone"), [], "gives no pair to judge. No finding of"),
        (label(0, "wrong"), ["absent"], "Cannot read absent"),
        (label(0, "wrong"), ["--floor=0.2"], "--floor belongs to --judge model"),
        (label(0, "wrong"), ["--judge=argparse:Action"], "--judge takes lexical, model or"),
        (pair(BUG, True, "a"), ["run"], "holds pairs, which need no run"),
    ],
)
def test_what_cannot_be_measured_is_named(labelled, row, arguments, error):
    assert error in calibrate(labelled(row), "labels.jsonl", *arguments, status=1)
