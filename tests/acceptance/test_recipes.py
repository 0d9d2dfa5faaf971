"""The recipe for PR-Agent in docs/recipes.md, with the real program and a scripted model."""

import os

import pytest
from kit import BUG
from kit.manual import examples
from kit.projects import LEXICAL, fraction
from kit.servers import completion

REVIEW = f"""```yaml
review:
  estimated_effort_to_review_[1-5]: 1
  relevant_tests: "No"
  key_issues_to_review:
    - relevant_file: m0.py
      issue_header: Possible Bug
      issue_content: {BUG}
      start_line: 2
      end_line: 2
  security_concerns: "No"
```"""


@pytest.mark.slow
def test_pr_agent(project, model, monkeypatch):
    if not (folder := os.environ.get("EYEFUL_TEST_PR_AGENT")):
        pytest.skip("EYEFUL_TEST_PR_AGENT names no bin folder that holds pr-agent")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{folder}")
    model.answer = lambda request: completion(REVIEW)
    project.set_up(subjects=1, reviewers="[__import__('recipes').PR_AGENT]", more=LEXICAL)
    project.write({"recipes.py": examples("docs/recipes.md")["recipes.py"]}).run()
    assert fraction(project.result["recall"]) == (1, 1)
    assert project.result["cost"]["output_tokens"] == 10
