"""The reviewer PR-Agent."""

import json
from typing import Any

from pytest_eyeful.endpoint import ModelOption
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.review.agents.agent import Agent, Start
from pytest_eyeful.review.agents.prompts import Briefing
from pytest_eyeful.review.github.pull_request import URL

_FIELDS = {
    "findings": "review.key_issues_to_review",
    "path": "relevant_file",
    "line": "start_line",
    "message": "issue_content",
}
_TOKENIZERS = "litellm/litellm_core_utils/tokenizers"
_SECTIONS = {"review": "PR_REVIEWER", "improve": "PR_CODE_SUGGESTIONS"}
_ON_GITHUB = {"GITHUB__BASE_URL": "${GITHUB_API_URL}", "GITHUB__USER_TOKEN": "${GITHUB_TOKEN}"}


class PrAgent(Agent):
    """Runs PR-Agent's `command`, which has a prompt of its own."""

    program = package = "pr-agent"
    install = "uv tool install --python 3.12 'pr-agent[github]'"
    has_shell = False
    can_post = True

    def __init__(
        self,
        name: str = "pr-agent",
        *,
        model: ModelOption = None,
        prompt: str | None = None,
        command: str = "review",
        **options: Any,
    ) -> None:
        self._command = one_of("command", command, *_SECTIONS)
        if options.get("github"):
            options["env"] = _ON_GITHUB | dict(options.get("env") or {})
        elif command == "review":
            self._output, options = "review.json", {"fields": _FIELDS, "format": "json", **options}
        else:
            raise EyefulError(f"Reviewer {name}: command={command!r} needs github=True.")
        super().__init__(name, model=model, prompt=prompt, **options)

    def _start(self, task: Briefing) -> Start:
        instructions = f"{_SECTIONS[self._command]}__EXTRA_INSTRUCTIONS"
        env = {
            "CONFIG__MODEL": f"openai/{task.model}",
            "CONFIG__FALLBACK_MODELS": "[]",
            "CONFIG__CUSTOM_MODEL_MAX_TOKENS": "128000",
            "CONFIG__LOG_LEVEL": "WARNING",
            "CONFIG__PROPAGATE_TOOL_ERRORS": "true",
            # A value is read as TOML, whose strings are like those of JSON.
            instructions: json.dumps(task.focus, ensure_ascii=False),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        # It would download a tokenizer, of which its own environment holds a copy.
        for site in task.site_folders:
            if (site / _TOKENIZERS).is_dir():
                env["TIKTOKEN_CACHE_DIR"] = str(site / _TOKENIZERS)
        if self._github:
            env["CONFIG__USE_REPO_SETTINGS_FILE"] = "false"
            return Start(["--pr_url", URL, self._command], env)
        review = f"{task.scratch}/{self._output}"
        return Start(["--diff-file", task.diff, "--json-output", review, "review"], env)
