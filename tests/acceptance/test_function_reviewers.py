"""A Python function as a reviewer: what it gets, what it may read, and when it runs again."""

import functools
import textwrap
from pathlib import Path

import pytest
from kit import BUG
from kit.projects import LEXICAL, fraction
from kit.repositories import commit, git
from kit.servers import in_turn, pointed, reading

from pytest_eyeful import EyefulError, reviewers

HEAD = """\
from pathlib import Path
import pytest
from pytest_eyeful import Finding, datasets, judges, reviewers
"""
TAIL = """
MARGIN = 0.05

@pytest.mark.eyeful(datasets.from_file("shop.json"), REVIEWERS)
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)

@pytest.mark.eyeful_gate
def test_gate():
    assert MARGIN < 1
"""


def evals(project, code, files=None, listed="[reviewers.Function('mine', review)]"):
    text = f"{HEAD}{textwrap.dedent(code)}\nREVIEWERS = {listed}\n{TAIL}"
    return project.set_up(subjects=1).write({"test_evals.py": text, **(files or {})})


def edit(project, name, old, new):
    text = (project.path / name).read_text()
    assert old in text
    return project.write({name: text.replace(old, new)})


def made(project, *options):
    """The reviewers that the next run really calls."""
    project.run(*options)
    return {r["trial"]["reviewer"] for r in project.records if r["origin"] == "made"}


def messages(project):
    return [f["message"] for record in project.records for f in record["review"]["findings"]]


@pytest.mark.slow
def test_every_kind_of_answer_is_read_and_prints_are_kept_apart(project, model):
    model.answer = in_turn(reading(pointed(1, None, "m0.py", 2)))
    code = f"""
        import asyncio, json, subprocess

        async def review(change, kind):
            await asyncio.sleep(0)
            print('{{"findings": []}}')
            subprocess.run(["echo", "from a child"])
            assert change.title == "Change 0" and "+    return x" in change.diff
            assert (change.checkout / "m0.py").read_text().endswith("return x\\n")
            found = {{"path": str(change.checkout / "m0.py"), "line": 2, "message": {BUG!r}}}
            return {{
                "findings": [Finding(**found)],
                "dicts": (each for each in [found]),
                "document": "Here: " + json.dumps({{"findings": [found]}}),
                "prose": "- m0.py:2: " + found["message"],
            }}[kind]
    """
    kinds = ("findings", "dicts", "document", "prose")
    listed = f"[reviewers.Function(k, review, params={{'kind': k}}) for k in {kinds}]"
    evals(project, textwrap.dedent(code) + LEXICAL, listed=listed).run()
    assert [fraction(each["recall"]) for each in project.report["results"]] == [(1, 1)] * 4
    assert all(r["review"]["findings"][0]["path"] == "m0.py" for r in project.records)
    assert all("from a child" in r["review"]["stderr"] for r in project.records)


def test_in_a_test_module_only_what_the_function_needs_reviews_again(project):
    code = """
        WORDS = {"start": "one"}
        WORDS["end"] = "two"
        RULES = []

        def rule(function):
            RULES.append(function)

        @rule
        def third():
            return "three"

        def review(change):
            return [{"message": " ".join([*WORDS.values(), *(each() for each in RULES)])}]
    """
    assert made(evals(project, code))
    assert not made(edit(project, "test_evals.py", "MARGIN = 0.05", "# Wider\nMARGIN = 0.1"))
    assert made(edit(project, "test_evals.py", '"two"', '"2"'))
    assert made(edit(project, "test_evals.py", '"three"', '"3"'))
    assert messages(project) == ["one 2 3"]


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["native", "none"])
def test_a_project_module_with_its_imports_and_prompts(project, sandbox):
    files = {
        "pytest.ini": f"[pytest]\npythonpath = src\neyeful_sandbox = {sandbox}",
        "src/bot/__init__.py": "",
        "src/bot/agent.py": textwrap.dedent("""
            from pathlib import Path
            from . import style

            def review(change, prompt):
                import wording
                text = (Path(__file__).parent / "prompts" / f"{prompt}.md").read_text()
                return [{"message": f"{text} {style.TONE} {wording.END}"}]
        """),
        "src/bot/style.py": "TONE = open(__file__.replace('style.py', 'tone.txt')).read()",
        "src/bot/tone.txt": "kind",
        "src/bot/prompts/a.md": "first",
        "src/bot/prompts/b.md": "second",
        "src/bot/unrelated.py": "X = 1",
        "src/wording.py": "END = 'end'",
    }
    listed = "[reviewers.Function(p, review, params={'prompt': p}) for p in 'ab']"
    assert made(evals(project, "from bot.agent import review", files, listed)) == {"a", "b"}
    versions = {record["by"]["reviewer"]["version"] for record in project.records}
    assert not made(project.write({"src/bot/unrelated.py": "X = 2", "notes.md": "new"}))
    readers = {"b"} if sandbox == "native" else {"a", "b"}
    assert made(project.write({"src/bot/prompts/b.md": "other"})) == readers
    assert project.records[1]["by"]["reviewer"]["version"] not in versions
    assert made(project.write({"src/wording.py": "END = 'finish'"})) == {"a", "b"}
    assert made(project.write({"src/bot/tone.txt": "stern"})) == {"a", "b"}
    assert messages(project) == ["first stern finish", "other stern finish"]


def test_a_function_in_conftest(project):
    conftest = """
        import pytest
        from pathlib import Path

        def review(change, prompt):
            return [{"message": Path(__file__).with_name(prompt).read_text()}]

        @pytest.fixture
        def unrelated():
            return 1
    """
    files = {"conftest.py": textwrap.dedent(conftest), "prompt.md": "It is wrong"}
    listed = "[reviewers.Function('mine', review, params={'prompt': 'prompt.md'})]"
    assert made(evals(project, "from conftest import review", files, listed))
    assert messages(project) == ["It is wrong"]
    assert not made(edit(project, "conftest.py", "return 1", "return 2"))


@pytest.mark.slow
def test_a_vendors_sdk_from_a_package_of_tests_on_workers(project, model):
    code = """
        from dataclasses import dataclass
        from .wording import START

        @dataclass
        class Note:
            message: str

        async def review(change):
            from openai import AsyncOpenAI

            prompt = (Path(__file__).parents[1] / "prompts/short.md").read_text()
            messages = [{"role": "user", "content": prompt}]
            reply = await AsyncOpenAI().chat.completions.create(model="own", messages=messages)
            return [Note(START + reply.choices[0].message.content)]
    """
    listed = "[reviewers.Function('mine', review, model='own')]"
    evals(project, code, {"prompts/short.md": "Be short."}, listed)
    text = (project.path / "test_evals.py").read_text()
    package = {"test_mine.py": text, "__init__.py": "", "wording.py": "START = 'It said '"}
    project.write({f"evals/{name}": content for name, content in package.items()})
    project.write(
        {
            "test_evals.py": None,
            "conftest.py": f"import pytest\nfrom pytest_eyeful import judges\n{LEXICAL}",
        }
    )
    project.run("--import-mode=importlib", "-n1")
    assert messages(project) == ["It said hello"]
    assert model.requests[0].body["messages"][0]["content"] == "Be short."


@pytest.mark.usefixtures("engine")
def test_in_docker(project):
    files = {"bot.py": "def say():\n    return [{'message': 'one'}]\n"}
    evals(project, "import bot\ndef review(change):\n    return bot.say()", files)
    assert made(project, "--eyeful-sandbox=docker")
    assert made(edit(project, "bot.py", "one", "another"), "--eyeful-sandbox=docker")
    assert messages(project) == ["another"]


def test_it_cannot_read_answers_even_where_its_code_names_them(project, shop):
    code = """
        def review(change, name):
            return [{"message": (Path(__file__).parent / name).read_text()}]
    """
    names = ["shop.json", "unused.json", "baseline.jsonl", "test_evals.py", f"{shop}/fix.txt"]
    listed = f"[reviewers.Function(n[-9:], review, params={{'name': n}}) for n in {names}]"
    evals(project, code, listed=listed)
    project.write({"unused.json": project.subjects, "baseline.jsonl": BUG}).run(status=1)
    assert [record["status"] for record in project.records] == ["excluded"] * len(names)


def test_among_its_own_subjects_it_reads_its_code_but_no_fixed_file(project):
    files = {
        "bot.py": "def review(change):\n    return [{'message': 'one'}]\n",
        "peek.py": "def review(change):\n    import cart\n    return []\n",
    }
    listed = "[reviewers.Function('bot', bot.review), reviewers.Function('peek', peek.review)]"
    evals(project, "import bot, peek", files, listed)
    for total in (1, 2, 3):
        commit(project.path, {"cart.py": f"TOTAL = {total}\n"})
    _, head, base = git(project.path, "rev-list", "main").split()
    own = {"repo": ".", "base": base, "head": head, "defects": []}
    project.write({"shop.json": [project.subjects[0] | own]})
    project.run(status=1)
    assert [record["status"] for record in project.records] == ["scored", "excluded"]
    edit(project, "bot.py", "one", "another").run("-k", "bot-r1")
    assert messages(project) == ["another"]


@pytest.mark.parametrize(
    ("body", "said"),
    [("pass", "It returned None"), ("return ''", "it is empty"), ("1 / 0", "line 7, in review")],
)
def test_a_function_that_gives_no_answer_has_failed(project, body, said):
    listed = "[reviewers.Function('mine', review, attempts=1)]"
    evals(project, f"\n\ndef review(change):\n    {body}", listed=listed).run(status=1)
    assert project.records[0]["status"] == "failed"
    assert said in project.said


def review(change, depth=1):
    return []


def closure():
    def review(change):
        return []

    return review


@pytest.mark.parametrize(
    ("function", "options", "said"),
    [
        (lambda change: [], {}, "top level of a file"),
        (closure(), {}, "top level of a file"),
        (functools.partial(review, depth=2), {}, "Pass its settings as params="),
        ("review", {}, "top level of a file"),
        (review, {"params": {"depth": [Path()]}}, "Give a path as text"),
        (review, {"params": {"width": 2}}, "unexpected keyword argument 'width'"),
        (review, {"image": "python"}, "takes no image="),
        (review, {"format": "markdown"}, "Use 'json' or 'prose'"),
    ],
)
def test_what_cannot_work_is_refused_at_once(function, options, said):
    with pytest.raises(EyefulError, match=said):
        reviewers.Function("mine", function, **options)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["test_evals.py", "conftest.py"])
def test_a_setting_that_the_sandbox_would_miss_stops_the_run(project, file):
    files = {"bot.py": "STRICT = True\ndef review(change):\n    return []\n"}
    evals(project, "import bot", files, "[reviewers.Function('mine', bot.review)]")
    text = (project.path / file).read_text() if file == "test_evals.py" else ""
    project.write({file: f"import bot\nbot.STRICT = False\n{text}"}).run(status=2)
    assert "pytest and the sandbox differ in bot.STRICT." in project.said
    assert "Pass the setting in params=" in project.said
