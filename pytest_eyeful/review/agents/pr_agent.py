"""The reviewer PR-Agent."""

import json
from typing import Any

from pytest_eyeful.endpoint import ModelOption
from pytest_eyeful.review.agents.agent import Agent
from pytest_eyeful.review.agents.tool import Briefing, Start, Tool
from pytest_eyeful.review.command import Command


def pr_agent(
    name: str = "pr-agent", *, model: ModelOption = None, prompt: str | None = None, **options: Any
) -> Command:
    """Run PR-Agent's `review`, which has a prompt of its own. `prompt` says what to look for."""
    return Agent(
        _TOOL, name, prompt, model=model, **{"fields": _FIELDS, "format": "json", **options}
    )


_REVIEW = "review.json"
_FIELDS = {
    "findings": "review.key_issues_to_review",
    "path": "relevant_file",
    "line": "start_line",
    "message": "issue_content",
}
_TOKENIZERS = "litellm/litellm_core_utils/tokenizers"


def _start(task: Briefing) -> Start:
    env = {
        "CONFIG__MODEL": f"openai/{task.model}",
        "CONFIG__FALLBACK_MODELS": "[]",
        "CONFIG__CUSTOM_MODEL_MAX_TOKENS": "128000",
        "CONFIG__LOG_LEVEL": "WARNING",
        "CONFIG__PROPAGATE_TOOL_ERRORS": "true",
        # A value is read as TOML, whose strings are like those of JSON.
        "PR_REVIEWER__EXTRA_INSTRUCTIONS": json.dumps(task.focus, ensure_ascii=False),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    # It would download a tokenizer, of which its own environment holds a copy.
    for site in task.site_folders:
        if (site / _TOKENIZERS).is_dir():
            env["TIKTOKEN_CACHE_DIR"] = str(site / _TOKENIZERS)
    review = f"{task.scratch}/{_REVIEW}"
    return Start(["--diff-file", task.diff, "--json-output", review, "review"], env)


_TOOL = Tool(
    program="pr-agent",
    package="pr-agent",
    install="uv tool install --python 3.12 pr-agent",
    start=_start,
    answer=lambda output: output,
    output=_REVIEW,
)
