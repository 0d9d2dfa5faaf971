from kit import BUG
from kit.projects import fraction

OWN_JUDGE = """
class Exact:
    def compare(self, finding, defect):
        return judges.Verdict((finding.path, finding.line) == (defect.path, defect.line))

@pytest.fixture
def judge(): return Exact()
"""


def test_a_users_judge_sees_resolved_places_and_each_report_names_the_rest(project):
    reviewer = "say(HIT | {'path': f'repo/m{n}.py:2', 'line': None}, NOISE | {'line': 12.5})"
    options = ", fields={'findings': 'findings', 'severity': 'levle'}"
    project.set_up(reviewer, subjects=2, more=OWN_JUDGE, options=options)
    project.subjects[0]["defects"][0]["counted"] = False
    project.write({"shop.json": project.subjects}).run()
    assert fraction(project.result["recall"]) == (2, 2)
    assert fraction(project.result["precision"]) == (2, 4)
    for report in (project.said, *(project.read(f"report.{e}") for e in ("json", "md", "html"))):
        for note in ("the place of 2 of mine", "is not a line number", "levle", "are not read"):
            assert note in report


def test_replayed_findings_get_a_checkout_where_it_decides(project):
    rows = f"subject,file,line_start,message\ns0,/ci/repo/m0.py,2,{BUG}\ns1,m1.py,70,{BUG}\n"
    project.set_up(subjects=2, reviewers="[reviewers.recorded('mine', 'f.csv')]")
    project.write({"f.csv": rows}).run()
    assert fraction(project.result["recall"]) == (1, 2)


def test_the_parse_hooks_findings_are_resolved(project):
    hook = f"""
from pytest_eyeful import Finding
def pytest_eyeful_parse(output):
    return [Finding({BUG!r}, output.strip())]
"""
    project.set_up("print('b/m0.py:2')", subjects=1).write({"conftest.py": hook}).run()
    assert project.records[0]["review"]["findings"] == [
        {"message": BUG, "path": "m0.py", "line": 2}
    ]
