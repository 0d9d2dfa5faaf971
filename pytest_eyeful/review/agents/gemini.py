"""The reviewer Gemini CLI."""

import json
from collections.abc import Iterator
from typing import Any

from pytest_eyeful.llm.named import ModelOption
from pytest_eyeful.review.agents import prompts
from pytest_eyeful.review.agents.agent import Agent
from pytest_eyeful.review.agents.tool import Event, Start, Task, Tool, ToolCall, events, of_type
from pytest_eyeful.review.command import Command

_SUBAGENTS = ("codebase_investigator", "cli_help", "generalist")


def gemini(
    name: str = "gemini", *, model: ModelOption = None, prompt: str | None = None, **options: Any
) -> Command:
    """Gemini CLI, which speaks Gemini's API. `prompt` says what to look for."""
    return Agent(_TOOL, name, prompt, model=model, **options)


def _start(task: Task) -> Start:
    arguments = ["--prompt", prompts.for_a_shell(task), "--model", task.model, "--skip-trust"]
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
        "tools": {"exclude": ["google_web_search", "web_fetch"]},
        "agents": {"overrides": {name: {"modelConfig": model} for name in _SUBAGENTS}},
        "experimental": {"dynamicModelConfiguration": True},
        "modelConfigs": models,
    }
    files = {"home/.gemini/settings.json": json.dumps(settings)}
    return Start(arguments, {"GEMINI_CLI_NO_RELAUNCH": "true"}, files)


def _answer(output: str) -> str:
    pieces: list[str] = []
    for event in events(output):
        if event.get("type") == "tool_result":
            pieces.clear()
        elif event.get("type") == "message" and event["role"] == "assistant":
            pieces.append(event["content"])
    return "".join(pieces)


def _calls(stream: list[Event]) -> Iterator[ToolCall]:
    for event in of_type("tool_result", stream):
        yield ToolCall(event["status"] != "success", str(event.get("error") or event.get("output")))


_TOOL = Tool(
    program="gemini",
    package="@google/gemini-cli",
    install="npm install -g @google/gemini-cli",
    start=_start,
    answer=_answer,
    calls=_calls,
)
