"""Reviewers that are programs, in real pytest runs."""

import json
from pathlib import Path

import pytest
from kit import BUG
from kit.projects import fraction


@pytest.mark.slow
@pytest.mark.parametrize("target", ["shop.json", ".eyeful/cache/subjects", "{repo}/fix.txt"])
def test_a_look_for_the_answers_is_excluded_and_counted(project, target):
    path = project.path / target.format(repo=project.repo)
    reviewer = f"""
        if n == 0:
            os.system("grep -r . {path} >&2")
        say(HIT)
    """
    project.set_up(reviewer, options=", read=['.']").run(status=1)
    assert project.result["reviews"]["excluded"] == 1
    assert fraction(project.result["recall"]) == (2, 2)
    paths = project.report["problems"][0]["paths"]
    assert {Path(each).is_relative_to(path) for each in paths} == {True}
    assert str(path) in project.read("report.md").replace("\\", "")
    assert not {"SECRET", BUG} & set(project.records[0]["review"]["stderr"].split('"'))


@pytest.mark.slow
def test_a_denied_need_names_the_grant(project):
    project.set_up("open(sys.argv[0].replace('review.py', 'prompt.txt')); say()", subjects=1)
    project.write({"prompt.txt": "x", "helper.py": ""}).run(status=1)
    assert f"read=['{project.path}/prompt.txt']" in project.output
    project.reviewer("import helper").run(status=1)
    assert "sources=['helper.py']" in project.said
    assert "sources=['helper.py'], so that an edit" in project.said.partition("= eyeful =")[2]


def test_a_prompt_that_is_found_by_a_pattern_is_read_or_named(project):
    reviewer = """
        import pathlib
        rules = [each.read_text() for each in pathlib.Path(sys.argv[0]).parent.glob("*.md")]
        say() if "quiet" in rules else say(HIT)
    """
    project.write({"rules.md": "quiet"}).set_up(reviewer, subjects=1).run(status=1)
    assert f"it tried to read {project.path}/rules.md" in project.said
    project.set_up(reviewer, subjects=1, options=", sources=['rules.md']").run()
    assert fraction(project.result["recall"]) == (0, 1)


@pytest.mark.slow
def test_a_hundred_honest_reviews_give_no_exclusion(project):
    reviewer = """
        import ssl, subprocess, tempfile, urllib.request
        subprocess.run("git status; git diff base; grep -r total . | wc", shell=True, stdout=2)
        tempfile.mkdtemp()
        say(HIT)
    """
    project.set_up(reviewer, subjects=10, runs=10).run("-n2")
    assert project.result["reviews"]["scored"] == 100


def test_an_image_runs_in_docker_and_is_not_audited(project, make_image):
    image = make_image("eyeful-test-plain")
    found = {"path": "m0.py", "message": BUG}
    script = f"grep -q 'return x' $1 && cat m0.py >&2 && echo '{json.dumps([found])}'"
    mine = f"[reviewers.Command('boxed', ['sh', 'review.sh', '{{diff}}'], image='{image}')]"
    project.set_up(subjects=1, reviewers=mine).write({"review.sh": script}).run()
    assert fraction(project.result["recall"]) == (1, 1)
    assert "not audited" in project.said
    project.run("--eyeful-sandbox=native", status=1)
    assert "needs Docker" in project.said
    assert project.result["recall"]["value"] is None


def test_an_agent_under_review_benchs_contract(project, make_image, model, monkeypatch):
    agent = r"""#!/busybox/sh
        set -e
        grep -q '^+' $RB_DIFF; grep -q $RB_HEAD $RB_PR_JSON; test -d /work/repo/.git
        wget -qO- --header "authorization: Bearer $OPENAI_API_KEY" --post-data '{}' \
            $RB_MODEL_BASE_URL/chat/completions | grep -q hello
        echo '{"pr": {"pr_number": '$RB_PR_NUMBER', "head": "'${HEAD:-$RB_HEAD}'"}, "findings":
            [{"file": "m0.py", "start_line": 2, "message": "'$RB_CONFIG_MY_TEXT'"}]}' > $RB_OUT
    """
    image = make_image("eyeful-test-agent", {"agent": agent}, ['ENTRYPOINT ["/agent"]'])
    agents = f"""[
        reviewers.review_bench_agent(name, "{image}", config={{"my-text": "{BUG}"}}, env=env)
        for name, env in (("right", {{}}), ("wrong", {{"HEAD": "0"}}))]"""
    lexical = "@pytest.fixture\ndef judge(): return judges.Lexical()"
    project.set_up(subjects=1, reviewers=agents, more=lexical).run(status=1)
    right, wrong = project.report["results"]
    assert fraction(right["recall"]) == (1, 1)
    assert right["cost"]["input_tokens"] == 100
    assert wrong["reviews"]["failed"] == 1
    assert "must repeat the head" in project.said


@pytest.mark.slow
def test_editing_a_prompt_that_was_granted_with_read_reviews_again(project):
    reviewer = "say(*[HIT] * int(open(sys.argv[0].replace('review.py', 'prompt.txt')).read()))"
    project.set_up(reviewer, subjects=1, options=", read=['prompt.txt']")
    project.write({"prompt.txt": "1"}).run()
    project.write({"prompt.txt": "0"}).run()
    assert fraction(project.result["recall"]) == (0, 1)
