import json

import pytest
from kit.projects import LEXICAL, fraction
from kit.repositories import commit
from kit.servers import completion


@pytest.fixture
def till(project, tmp_path):
    """A subject whose change breaks a test that it already has."""
    test = "from m0 import total\ndef test_total():\n    assert total(1) == 0\n"
    base = commit(tmp_path, {"m0.py": "def total(x):\n    return x - 1\n", "test_m0.py": test})
    head = commit(tmp_path, {"m0.py": "def total(x):\n    return x\n"})
    project.set_up(subjects=1)
    tests = {"one": "python -m pytest {test}", "all": "python -m pytest"}
    tests["env"] = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # plugins only cost time here
    subject = project.subjects[0] | {"repo": str(tmp_path), "base": base, "head": head}
    evals = (project.path / "test_evals.py").read_text().replace("scorer):", "scorer, verifier):")
    evals = evals.replace("reviewer.review(", "verifier.verify(reviewer.review(")
    evals = evals.replace("change), judge", "change)), judge")
    evals += LEXICAL
    project.subject = subject
    return project.write({"shop.json": [subject | {"tests": tests}], "test_evals.py": evals})


def precisions(project):
    return {r["condition"]: fraction(r["precision"]) for r in project.report["results"]}


@pytest.mark.slow
def test_without_a_model_only_brought_reproductions_run(till):
    till.reviewer("""
        repro = {"test": "test_m0.py::test_total", "fails": "assert 1 == 0"}
        say({**HIT, "repro": repro}, {**NOISE, "repro": {**repro, "fails": "Other"}},
            {**NOISE, "message": "Unproven"})
    """).run()
    assert precisions(till) == {"none": (1, 3), "execution": (1, 2)}
    assert "The verifier had no model" in till.said
    first = till.records[0]["review"]["findings"][0]["verification"]
    assert (first["oracle"], first["blocking"]) == ("derived", True)
    assert first["stopped_at"] == "fail_to_pass"


def test_without_tests_execution_is_not_shown_and_no_answer_is_seen(till, model):
    def answer(request):
        asked = json.loads(request.body["messages"][1]["content"])
        assert "SECRET" not in json.dumps(request.body)
        return completion({"reason": "Taste.", "disputed": "Rename" in asked["finding"]})

    model.answer = answer
    till.subject["defects"].append({"description": "SECRET"})
    till.write({"shop.json": [till.subject]}).reviewer("say(HIT, NOISE)").run()
    assert precisions(till) == {"none": (1, 2), "read-only": (1, 1)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "broken",
    [{"one": "pytst {test}"}, {"one": "pytst {test}", "all": None}, {"all": "pytest absent"}],
)
def test_a_test_command_that_does_not_work_is_an_error_and_not_the_findings_fault(till, broken):
    tests = {"one": "python -m pytest {test}", "all": "python -m pytest"} | broken
    till.write({"shop.json": [till.subject | {"tests": tests}]})
    till.reviewer("say({**HIT, 'repro': {'test': 'test_m0.py'}})").run(status=1)
    assert "test command does not work" in till.said
    assert not till.report["complete"]


def test_a_users_verifier_need_only_mark_the_findings(till):
    mine = """
from msgspec.structs import replace
class Mine:
    def verify(self, review):
        marks = (Verification(disputed=each.line == 1) for each in review.findings)
        return Review([replace(f, verification=v) for f, v in zip(review.findings, marks)])
@pytest.fixture
def verifier(): return Mine()
"""
    evals = (till.path / "test_evals.py").read_text()
    till.write({"test_evals.py": evals + mine}).reviewer("say(HIT, NOISE)").run()
    assert precisions(till) == {"none": (1, 2), "read-only": (1, 1)}
    assert till.nonces


def test_nonsense_is_noted_but_an_outage_is_an_error(till, model):
    model.answer = lambda request: (400, {"error": "down"}, {})
    till.run(status=1)
    assert not till.report["complete"]
    model.answer = lambda request: completion("Potatoes.")
    till.run()
    assert "gave no usable answer on 1 finding" in till.said
