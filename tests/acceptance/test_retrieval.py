from kit.benchmarks import raw
from kit.projects import LEXICAL, fraction
from kit.servers import completion

OTHER = "@@ -1,2 +1,2 @@\n+connection = database.connect(address, timeout=None)"
SHARED = "Guard against an empty basket"
HISTORY = [
    raw(1, -9, body=SHARED),
    raw(2, -8, "o/till", body=SHARED.upper()),
    *(raw(n, n) for n in range(3, 6)),
    raw(6, 6, body="An empty basket needs a guard"),
    raw(7, 7, body="Rename it"),
    raw(8, 8, diff_hunk=OTHER),
]


def history(project, reviewers="[reviewers.retrieval(similarity='lexical')]", split="test"):
    dataset = f"datasets.review_comments('c.json', cutoff='2025-01-01', split={split!r})"
    return project.set_up(dataset=dataset, reviewers=reviewers, more=LEXICAL).write(
        {"c.json": HISTORY}
    )


def test_the_report_says_which_stage_lost_a_comment(project, request):
    history(project).run()
    stages = project.result["retrieval"]
    assert fraction(project.result["recall"]) == fraction(stages["cold_start"]) == (1, 3)
    misses = ("nothing_retrieved", "nothing_said", "judged_different")
    assert [stages[name] for name in (*misses, "same_project")] == [1, 0, 1, 2]
    assert project.records[0]["review"]["retrieved"][0]["body"] == SHARED
    assert "ptimistic" not in project.said

    model = request.getfixturevalue("model")
    model.answer = lambda r: completion({"concerns": [SHARED] * ("sum(basket)" in str(r.body))})
    both = "[reviewers.retrieval(similarity='lexical', show_code=x) for x in (True, False)]"
    history(project, both).run()
    seeing, blind = project.report["results"]
    assert (fraction(seeing["recall"]), blind["retrieval"]["nothing_said"]) == ((1, 3), 2)
    assert seeing["cost"]["output_tokens"] == 20


def test_a_sweep_is_for_the_tune_split_and_is_marked_optimistic(project):
    sweep = "[reviewers.retrieval(similarity='lexical', floor=f) for f in (0.2, 0.9)]"
    history(project, sweep).run(status=2)
    assert "Sweep it with split='tune'" in project.said
    history(project, sweep, "tune").run()
    assert project.result["optimistic"]
    assert all("Optimistic: thresholds" in x for x in (project.said, project.read("report.md")))


def test_the_sandbox_grants_the_corpus_and_not_the_pool(project):
    reads = "import os; assert 'Rename it' not in open(os.environ['EYEFUL_CORPUS']).read()\n"
    history(project, "[MINE]").write({"review.py": reads + "print([])"}).run()
    project.write({"review.py": f"open({str(project.path / 'c.json')!r})"}).run(status=1)
    assert project.result["reviews"]["excluded"] == 3
