"""The reviewer Gemini CLI."""

import json
import re
from collections.abc import Iterator

from pytest_eyeful.review.agents.agent import Agent, Event, Start, ToolCall, events
from pytest_eyeful.review.agents.prompts import Briefing

_BAD_EXIT = r"(?m)^(Exit Code: -?[1-9]|Signal: )"
_SUBAGENTS = ("codebase_investigator", "cli_help", "generalist")


class Gemini(Agent):
    """Runs Gemini CLI, which speaks Gemini's API."""

    name = program = "gemini"
    package = "@google/gemini-cli"
    install = "npm install -g @google/gemini-cli"
    settings = (".gemini*", ".agents", ".env")

    def _start(self, task: Briefing) -> Start:
        arguments = ["--prompt", task.for_a_shell(), "--model", task.model, "--skip-trust"]
        arguments += ["--approval-mode", "yolo", "--output-format", "stream-json"]
        arguments += ["--include-directories", f"{task.scratch}/tmp"]
        # It would swap some models for newer ones, and take others for its small jobs.
        model = {"model": task.model}
        models = {
            "modelIdResolutions": {task.model: {"default": task.model, "contexts": []}},
            "customOverrides": [{"match": {"overrideScope": "core"}, "modelConfig": model}],
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"exclude": [] if task.web_search else ["google_web_search", "web_fetch"]},
            "agents": {"overrides": {name: {"modelConfig": model} for name in _SUBAGENTS}},
            "experimental": {"dynamicModelConfiguration": True},
            "modelConfigs": models,
        }
        files = {"home/.gemini/settings.json": json.dumps(settings)}
        return Start(arguments, {"GEMINI_CLI_NO_RELAUNCH": "true"}, files)

    def _answer(self, output: str) -> str:
        pieces: list[str] = []
        for event in events(output):
            if event.get("type") == "tool_result":
                pieces.clear()
            elif event.get("type") == "message" and event["role"] == "assistant":
                pieces.append(event["content"])
        return "".join(pieces)

    def _calls(self, stream: list[Event], requests: list[Event]) -> Iterator[ToolCall]:
        """Read calls from the requests, since its events count any exit code as a success."""
        contents = (content for request in requests for content in request.get("contents", ()))
        parts = (part for content in contents for part in content.get("parts", ()))
        results = (part["functionResponse"] for part in parts if "functionResponse" in part)
        for result in {result.get("id"): result for result in results}.values():
            response = result["response"]
            text = str(response.get("error") or response.get("output"))
            exited = result["name"] == "run_shell_command" and re.search(_BAD_EXIT, text)
            if result["name"] not in ("update_topic", "write_todos"):
                yield ToolCall("error" in response or bool(exited), text)
