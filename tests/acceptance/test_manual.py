"""The manual's examples run, and its links lead somewhere."""

import json
import re

import pytest
from kit import ROOT
from kit.manual import PAGES, examples

# test_first_eval.py runs these.
RUN_APART = ("README.md", "docs/tutorial.md", "docs/agents.md")


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p) and p not in RUN_APART])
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
    subjects = "toolz" if "conftest.py" in files else "interpose or o/r"
    options = ("-k", subjects, "--snapshot-update", f"--eyeful-cache={shared_cache}")
    project.write(files).run(*options)
    assert project.report["complete"]
    assert all(result["reviews"]["scored"] for result in project.report["results"])


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text()
    for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
