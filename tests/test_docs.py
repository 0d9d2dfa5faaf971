"""The manual's examples run, its commands parse, and its links lead somewhere."""

import importlib
import inspect
import json
import re
import shlex

import pytest
from kit import ROOT, cli, examples, fraction

from pytest_eyeful import cli as command_line
from pytest_eyeful import plugin
from pytest_eyeful.datasets.files import read_subjects
from pytest_eyeful.reviewers import replay
from pytest_eyeful.reviewers.formats import Reader

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
MANUAL = "\n".join((ROOT / page).read_text() for page in PAGES)
PUBLIC = ("", ".datasets", ".reviewers", ".judges", ".stats")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p) and "recipes" not in p])
def test_python_examples_run(project, page, shared_cache, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_eyeful.plugin,syrupy")
    files = examples(page)
    if "conftest.py" in files:
        files |= examples("README.md")
    comment = {"path": "a.py", "diff_hunk": "@@ -1 +1 @@\n+total = sum(basket) / len(basket)"}
    files["comments.jsonl"] = "\n".join(
        json.dumps(comment | {"id": n, "pull_request_url": f"o/r/pull/{n}", "body": "Empty?"} | day)
        for n, day in enumerate({"created_at": f"{year}-06-01"} for year in range(2024, 2028))
    )
    options = ("-k", "interpose or o/r", "--snapshot-update", f"--eyeful-cache={shared_cache}")
    project.write(files).run(*options)
    assert project.report["complete"]
    assert all(result["reviews"]["scored"] for result in project.report["results"])
    if page == "README.md":
        assert fraction(project.result["precision"])[1] > 0


def test_json_examples_are_read(tmp_path):
    findings, recorded = blocks("docs/reviewers.md", "json")
    assert Reader().read(findings)[0].repro.oracle == "implicit"
    (tmp_path / "recorded.json").write_text(recorded)
    assert replay._read(tmp_path / "recorded.json", "")["shop-12", 1][0].line == 41
    (tmp_path / "subjects.json").write_text(*blocks("docs/datasets.md", "json"))
    assert read_subjects(tmp_path / "subjects.json")[0][1].defects[0].end_line == 44


def test_commands_and_options_exist(pytester):
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(x, comments=True)[1:] for x in lines if x.startswith("pytest-eyeful")]
    assert {words[0] for words in commands} == set(command_line.COMMANDS) - {"doctor"}
    for words in commands:
        command_line.parse(words)
    offered = set(re.findall(r"--eyeful-\w+", str(pytester.runpytest("--help").stdout)))
    assert set(re.findall(r"--eyeful-\w+", MANUAL)) == offered


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text()
    for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_public_names_are_pinned_and_documented(snapshot):
    """What this snapshot holds is a promise: it may only grow."""
    public = {}
    for suffix in PUBLIC:
        module = importlib.import_module(f"pytest_eyeful{suffix}")
        for name in module.__all__:
            assert name in MANUAL or name in ("Change", "Defect")
            thing = getattr(module, name)
            opaque = name in ("Results", "EyefulError", "ReviewLost")
            parameters = () if opaque else inspect.signature(thing).parameters.values()
            spelled = (
                "*" * (p.kind == p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
                for p in parameters
            )
            public[f"{suffix}.{name}".lstrip(".")] = " ".join(spelled)
    public["fixtures"] = " ".join(n for n in plugin.__all__ if not n.startswith(("_", "pytest_")))
    for command in command_line.COMMANDS:
        options = sorted(set(re.findall(r"--[\w-]+", cli(command, "--help").stdout)))
        public[f"pytest-eyeful {command}"] = " ".join(options)
    assert public == snapshot
