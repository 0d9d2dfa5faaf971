from kit.projects import cli


def test_saving_over_a_baseline_says_how_the_standard_moves(project):
    project.set_up("say(HIT)", subjects=2).run()
    assert "standard" not in cli("baseline", "baseline.jsonl", cwd=project.path).stdout
    project.reviewer("say(HIT) if n else say(NOISE, NOISE, NOISE)").run()
    said = " ".join(cli("baseline", "baseline.jsonl", cwd=project.path).stdout.split())
    assert "was precision 100% and recall 100%, and is now precision 25% and recall 50%" in said


def test_a_reviewer_that_falls_silent_has_no_precision(project):
    project.set_up("say(HIT)").run()
    cli("baseline", "baseline.jsonl", cwd=project.path)
    project.reviewer("say()").run()
    said = cli("baseline", "baseline.jsonl", cwd=project.path).stdout
    assert "is now precision n/a and recall 0%" in " ".join(said.split())
