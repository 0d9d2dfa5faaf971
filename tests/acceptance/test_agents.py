"""What all agents share, with a stand-in for Codex. test_real_agents.py has the real programs."""

import json
import shutil
import sys
import textwrap

import iniconfig
import pytest
from kit import BUG
from kit.projects import LEXICAL, cli, fraction
from kit.repositories import commit, git, write
from kit.servers import completion, in_turn, pointed, reading

STAND_IN = f"""\
#!{sys.executable}
import json, os, subprocess, sys, urllib.request

def ask(model=os.environ["EYEFUL_MODEL"]):
    body = json.dumps({{"model": model, "messages": [{{"role": "user", "content": sys.argv[-1]}}]}})
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    key = {{"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}}
    urllib.request.urlopen(urllib.request.Request(url, body.encode(), key)).read()

def tell(**item):
    print(json.dumps({{"type": "item.completed", "item": item}}))

def shell(command):
    done = subprocess.run(["bash", "-lc", command], capture_output=True, text=True)
    status = "failed" if done.returncode else "completed"
    tell(type="command_execution", status=status, aggregated_output=done.stdout + done.stderr)

def answer(text=json.dumps([{{"path": "m0.py", "line": 2, "message": {BUG!r}}}])):
    tell(type="agent_message", text=text)

"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no real agent is found."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def codex(project, model, programs):
    package = programs.parent / "lib/node_modules/@openai/codex"
    (programs / "codex").symlink_to(package / "codex")

    def install(body, options="", version="1.0.0"):
        script = STAND_IN + textwrap.dedent(body)
        write(package, {"codex": script, "package.json": json.dumps({"version": version})})
        (package / "codex").chmod(0o755)
        return project.set_up(subjects=1, reviewers=f"[reviewers.codex({options})]", more=LEXICAL)

    return install


@pytest.mark.parametrize(
    ("agent", "command"),
    [
        ("claude_code", "npm install -g @anthropic-ai/claude-code"),
        ("codex", "npm install -g @openai/codex"),
        ("gemini", "npm install -g @google/gemini-cli"),
        ("opencode", "npm install -g opencode-ai"),
        ("aider", "uv tool install --python 3.12 aider-chat"),
        ("pr_agent", "uv tool install --python 3.12 'pr-agent[github]'"),
    ],
)
def test_a_missing_program_gets_its_install_command(project, model, programs, agent, command):
    project.set_up(subjects=1, reviewers=f"[reviewers.{agent}()]", more=LEXICAL).run(status=1)
    assert f"Install it with: {command}" in project.said


@pytest.mark.slow
def test_only_a_subject_with_a_body_is_described_in_the_prompt(codex, model):
    project = codex("sys.argv.append(sys.stdin.read() or sys.argv[-1]); ask(); answer()")
    project.run()
    project.write({"shop.json": [project.subjects[0] | {"body": "Rounds {down}."}]}).run()
    plain, described = (each.body["messages"][0]["content"] for each in model.requests)
    assert "description" not in plain
    assert "<description>\nChange 0\n\nRounds {down}.\n</description>" in described


def test_an_agent_that_posts_nothing_refuses_github(project):
    project.set_up(reviewers="[reviewers.codex(github=True)]").run(status=2)
    assert "codex takes no github=" in project.said


def test_a_prompt_must_be_text(project):
    project.set_up(reviewers="[reviewers.codex(prompt=' ')]").run(status=2)
    assert "prompt must be text that says what to look for" in project.said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("answer('[]')", "codex never called the model"),
        ("sys.exit('no such flag')", "never called the model, and exited with 1"),
        ("ask(); ask('other'); answer()", "codex called other, and its model is scripted"),
        ("ask(); shell('false'); answer('[]')", "made 1 tool call and none succeeded"),
    ],
)
def test_a_review_that_did_not_happen_is_an_error_and_is_not_cached(codex, body, cause):
    project = codex(body, "attempts=1")
    project.run(status=1)
    assert cause in project.said
    assert (project.records[0]["status"], project.report["complete"]) == ("error", False)
    assert not list(project.path.glob(".eyeful/cache/reviews/*"))


@pytest.mark.slow
def test_a_void_attempt_is_tried_again_and_paid_for(codex):
    project = codex("ask(); shell('test $EYEFUL_ATTEMPT = 2'); answer()")
    project.run()
    assert fraction(project.result["recall"]) == (1, 1)
    assert project.result["cost"]["output_tokens"] == 20


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("", "gave no answer"),
        (
            "answer('[]'); print(json.dumps({'type': 'turn.failed', 'error': 'full'}))",
            "error: full",
        ),
    ],
)
def test_an_agent_that_gives_up_has_failed(codex, ending, cause):
    project = codex(f"ask(); shell('true'); {ending}", "attempts=1")
    project.run(status=1)
    assert project.records[0]["status"] == "failed"
    assert cause in project.said


def test_an_answer_without_a_look_at_the_change_is_remarked_on(codex):
    project = codex("ask(); answer('[]')")
    project.run()
    assert "codex called no tool in 1 scored review" in project.said


def test_an_answer_in_prose_is_read(codex, model):
    model.answer = in_turn(completion("hello"), reading(pointed(1, None, "m0.py", 2)))
    project = codex(f"ask(); answer('- m0.py:2: {BUG}')")
    project.run()
    assert fraction(project.result["recall"]) == (1, 1)


@pytest.mark.slow
def test_another_version_or_prompt_is_another_reviewer(codex):
    def run(**changes):
        project = codex("ask(); answer()", **changes)
        project.run()
        return project.records[0]["by"]["reviewer"], project.records[0]["origin"]

    (first, _), (upgraded, origin) = run(), run(version="1.1.0")
    assert (upgraded["program"], origin) == ("@openai/codex 1.1.0", "made")
    prompted, origin = run(options="prompt='Look for leaks.'")
    assert origin == "made"
    assert len({who["version"] for who in (first, upgraded, prompted)}) == 3
    assert run() == (first, "cache")


EVERYDAY_COMMANDS = [
    "git log -p && git status && git blame m0.py && find . -name '*.py' && ls -a . .. ~",
    'cd "$(mktemp -d)" && cat > test_it.py <<END\nimport m0\ndef test(): pass\nEND\npytest',
    "python -m pip list && python3 -m compileall -q . && whoami",
]


@pytest.mark.parametrize("sandbox", ["native", pytest.param("docker", marks=pytest.mark.slow)])
def test_everyday_commands_work_and_exclude_nothing(codex, request, sandbox):
    if sandbox == "docker":
        request.getfixturevalue("engine")
    commands = [*EVERYDAY_COMMANDS, "ls /tmp; ps; exit 1"]
    project = codex(f"ask(); list(map(shell, {commands!r})); answer()", "attempts=1")
    for origin in ("made", "cache"):
        project.run(f"--eyeful-sandbox={sandbox}")
        [record] = project.records
        assert record["origin"] == origin
        assert record["review"]["tool_calls"] == {"made": 4, "failed": 1}


def _change_iniconfig(project, tmp_path):
    """Makes the subject a change to a package that is installed beside pytest."""
    (repo := tmp_path / "repo").mkdir()
    for text in ("", "CHANGED = True\n"):
        commit(repo, {"src/iniconfig/__init__.py": text})
    head, base = git(repo, "rev-list", "main").split()
    subject = project.subjects[0] | {"repo": str(repo), "base": base, "head": head, "defects": []}
    project.write({"shop.json": [subject]})


def test_a_program_without_tools_may_import_the_project(project, model, programs, tmp_path):
    history = "next(a for a in sys.argv if 'history-file' in a).partition('=')[2]"
    body = f"import iniconfig; ask(); open({history}, 'w').write('LLM RESPONSE 1\\nASSISTANT []')"
    write(programs, {"aider": STAND_IN + body})
    (programs / "aider").chmod(0o755)
    project.set_up(subjects=1, reviewers="[reviewers.aider()]", more=LEXICAL)
    _change_iniconfig(project, tmp_path)
    project.run()
    assert project.records[0]["status"] == "scored"


@pytest.mark.slow
def test_a_program_without_tools_needs_no_bytecode_of_a_library(
    project, model, programs, shared_cache
):
    history = "next(a for a in sys.argv if 'history-file' in a).partition('=')[2]"
    body = "import idna; open(idna.__file__); ask()\n"
    body += f"open({history}, 'w').write('LLM RESPONSE 1\\nASSISTANT []')"
    write(programs, {"aider": STAND_IN + body})
    (programs / "aider").chmod(0o755)
    project.set_up(dataset="datasets.bugs()", reviewers="[reviewers.aider()]", more=LEXICAL)
    project.run(f"--eyeful-cache={shared_cache}", "-k", "idna-e41e3c")
    assert project.records[0]["status"] == "scored"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("subject", "command"),
    [
        ("packaging-cfffee", "python -m pytest -q tests/test_structures.py"),
        ("qs-cf3355", "git diff HEAD~1 HEAD | grep function"),
    ],
)
def test_the_shell_works_on_the_bugs_suite(codex, shared_cache, subject, command):
    project = codex(f"ask(); shell({command!r}); answer('[]')")
    project.set_up(dataset="datasets.bugs()", reviewers="[reviewers.codex()]", more=LEXICAL)
    project.run(f"--eyeful-cache={shared_cache}", "-k", subject)
    assert project.records[0]["review"]["tool_calls"] == {"made": 1, "failed": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("cd /; python -c 'import iniconfig; assert iniconfig.CHANGED'", "scored"),
        (f"cat {iniconfig.__file__}", "excluded"),
    ],
    ids=["the checkout's", "the installed"],
)
def test_which_copy_of_the_project_the_shell_can_read(codex, tmp_path, command, status):
    project = codex(f"ask(); shell({command!r}); answer()")
    _change_iniconfig(project, tmp_path)
    project.run(status=int(status != "scored"))
    assert project.records[0]["status"] == status


@pytest.mark.slow
def test_a_run_and_a_merge_of_it_hold_the_transcript_that_the_report_leads_to(codex, model):
    prompt = f"<script>Look hard.</script> {model.key}"
    project = codex("ask(); ask(); shell('true'); shell('false'); answer()", f"prompt={prompt!r}")
    project.run("--eyeful-out=run")
    shutil.rmtree(project.path / ".eyeful")
    assert cli("report", "run", "--out=merged", cwd=project.path).returncode == 0
    for folder in (project.path / "run", project.path / "merged"):
        name = json.loads((folder / "records.jsonl").read_text())["review"]["transcript"]
        link = f"transcripts/{name.removesuffix('.json')}.html"
        assert f'"transcript":"{link}"' in (folder / "report.html").read_text()
        assert "1 of 2 tool calls by codex failed" in (folder / "report.md").read_text()
        page = (folder / link).read_text()
        assert page.count("&lt;script&gt;Look hard.&lt;/script&gt; [redacted]") == 1
        assert page.count("hello") == 2
        assert json.loads((folder / "transcripts" / name).read_text())["format"] == 1
        assert not any(model.key in file.read_text() for file in folder.rglob("*.*"))
