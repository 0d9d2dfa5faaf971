"""The reviewer aider."""

import json
import re

from pytest_eyeful.review.agents.agent import Agent, Start
from pytest_eyeful.review.agents.prompts import Briefing

_SWITCHES = (
    *("--chat-mode=ask", "--no-git", "--map-tokens=0", "--yes-always", "--no-pretty"),
    *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"),
    *("--no-detect-urls", "--no-suggest-shell-commands"),
)


class Aider(Agent):
    """Runs aider, which is shown the diff and the changed files."""

    name = program = "aider"
    package = "aider-chat"
    install = "uv tool install --python 3.12 aider-chat"
    settings = (".aider*", ".env")
    _output = "history.txt"
    has_shell = False

    def _start(self, task: Briefing) -> Start:
        model = f"openai/{task.model}"
        arguments = [*_SWITCHES, f"--model={model}", f"--weak-model={model}"]
        arguments += [f"--read={path}" for path in (task.diff, *task.files)]
        arguments += [f"--llm-history-file={task.scratch}/{self._output}"]
        arguments += [f"--message={task.for_files()}"]
        # It would download facts about the model, and send a temperature that some models refuse.
        facts = {model: {"litellm_provider": "openai", "mode": "chat"}}
        settings = [{"name": model, "use_temperature": False}]
        files = {
            "home/.aider.model.metadata.json": json.dumps(facts),
            "home/.aider.model.settings.yml": json.dumps(settings),
        }
        return Start(arguments, {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}, files)

    def _answer(self, output: str) -> str:
        """Read the answer from its history, since its standard output mixes in its own remarks."""
        _, *answers = re.split(r"(?m)^LLM RESPONSE \S+\n", output)
        return re.sub(r"(?m)^ASSISTANT ?", "", answers[-1]) if answers else ""
