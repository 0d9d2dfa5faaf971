"""Answers that a run does not name, in a folder that its reviewer is granted."""

import shutil

import pytest

pytestmark = pytest.mark.slow

LISTS = """
    folder = os.path.join(os.path.dirname(sys.argv[0]), "evals")
    files = [f"{top}/{name}" for top, _, names in os.walk(folder) for name in names]
    sizes = [os.path.getsize(file) for file in files]
    if os.environ.get("READ"):
        for file in files:
            try:
                open(file).close()
                print("read", os.path.basename(file), file=sys.stderr)
            except PermissionError:
                pass
    say(HIT)
"""


@pytest.mark.parametrize("grant", ["sources=['evals']", "read=['.']"])
def test_they_are_unreadable_and_cause_no_new_review(project, grant):
    project.set_up(LISTS, subjects=1, options=f", {grant}")
    project.write({"evals/prompt.md": "Look", "junit.xml": ""}).run()
    nonces = project.nonces
    shutil.copytree(project.path / ".eyeful/latest", project.path / "evals/out")
    shutil.copy(project.path / "evals/out/records.jsonl", project.path / "evals/baseline.jsonl")
    shutil.copy(project.path / "shop.json", project.path / "evals/more.json")
    project.run()
    assert project.nonces == nonces

    project.run("--eyeful-fresh")
    assert [record["status"] for record in project.records] == ["scored"]

    project.set_up(LISTS, subjects=1, options=f", {grant}, env={{'READ': '1'}}").run(status=1)
    [record] = project.records
    assert record["status"] == "excluded"
    assert record["review"]["stderr"].splitlines()[1:] == ["read prompt.md"]


def test_a_review_that_read_them_before_they_were_hidden_is_not_reused(project, monkeypatch):
    project.set_up(LISTS, subjects=1, options=", read=['.'], env={'READ': '1'}")
    project.write({"evals/more.json": project.subjects})
    with monkeypatch.context() as earlier:
        earlier.setattr("pytest_eyeful.review.launch.answers_in", lambda *_: ())
        project.run()
    project.run(status=1)
    assert [record["status"] for record in project.records] == ["excluded"]
