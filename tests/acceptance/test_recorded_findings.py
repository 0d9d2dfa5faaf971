import pytest
from kit import BUG
from kit.projects import fraction


@pytest.mark.parametrize(
    "files",
    [
        {"f.csv": f"\ufeffSubject;Path;Line;Message\ns0;.\\m0.py;2;{BUG}\n\ns1;;;\n"},
        {
            "f.json": [
                {"subject": "s0", "findings": [{"path": "m0.py", "line": "2", "message": BUG}]},
                {"subject": "s1", "findings": []},
            ]
        },
    ],
)
def test_recorded_findings_need_no_checkout_and_an_absent_subject_is_no_zero(project, files):
    project.set_up(reviewers=f"[reviewers.recorded('mine', {next(iter(files))!r})]").write(files)
    project.run(status=1).assert_outcomes(passed=2, failed=1)
    assert "has no run 1 of s2" in project.said
    assert (fraction(project.result["recall"]), project.result["reviews"]["failed"]) == ((1, 3), 1)
    assert not (project.path / ".eyeful/cache/subjects").exists()


def test_findings_for_a_subject_that_does_not_exist_are_named(project):
    project.set_up(subjects=2, reviewers="[reviewers.recorded('mine', 'said.csv')]")
    project.write({"said.csv": "subject,message\ns0,One\ns1,Two\nso,Three\n"}).run("-k", "s0")
    assert "findings for 1 subject that no dataset of this run holds, such as 'so'" in project.said
