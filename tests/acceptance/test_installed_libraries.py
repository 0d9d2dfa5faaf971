"""A reviewer may depend on the very library that a subject of the bugs suite shows."""

import pytest

EVAL = """
import pytest
from pytest_eyeful import datasets, reviewers

@pytest.mark.eyeful(datasets.bugs(), [reviewers.Command("mine", ["python", "review.py"])])
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
"""
COMPARES_WITH_ITS_OWN_COPY = """
import importlib.util, json, pathlib, types
import httpx, requests

assert httpx.URL("http://bücher.example").raw_host == b"xn--bcher-kva.example"

def functions(code):
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return {each.co_name: (each.co_code, each.co_names) for each in inner}

findings = []
for path in pathlib.Path("idna").glob("[!_]*.py"):
    spec = importlib.util.find_spec(f"idna.{path.stem}")
    own = functions(spec.loader.get_code(spec.name))
    shown = functions(compile(path.read_bytes(), path, "exec"))
    findings += [{"message": name} for name in shown if shown[name] != own.get(name)]
print(json.dumps(findings))
"""


@pytest.mark.usefixtures("data")
def test_the_copy_that_it_imports_singles_out_no_function(project, shared_cache):
    project.write({"test_eval.py": EVAL, "review.py": COMPARES_WITH_ITS_OWN_COPY})
    project.run(f"--eyeful-cache={shared_cache}", "-k", "idna")
    assert {record["status"] for record in project.records} == {"scored"}
    assert not [each for record in project.records for each in record["review"].get("findings", ())]


@pytest.mark.usefixtures("data")
def test_a_function_that_uses_an_sdk_runs_on_the_checkouts_version(project, shared_cache):
    function = """
def review(change):
    import idna, openai
    openai.OpenAI(api_key="none", base_url="http://bücher.example")
    assert open(idna.core.__file__).read() == (change.checkout / "idna/core.py").read_text()
    return []
"""
    command = 'Command("mine", ["python", "review.py"])'
    project.write({"test_eval.py": function + EVAL.replace(command, 'Function("mine", review)')})
    project.run(f"--eyeful-cache={shared_cache}", "-k", "idna")
    assert {record["status"] for record in project.records} == {"scored"}
