"""The reviewer opencode."""

import json
import re
from collections.abc import Iterator

from pytest_eyeful.review.agents.agent import Agent, Event, Start, ToolCall, events, of_type
from pytest_eyeful.review.agents.prompts import Briefing


class Opencode(Agent):
    """Runs opencode, with the API that the model's name suggests."""

    name = program = "opencode"
    package = "opencode-ai"
    install = "npm install -g opencode-ai"
    settings = (".opencode", "opencode.json*", ".claude", ".agents", ".env")

    def _start(self, task: Briefing) -> Start:
        model = f"gateway/{task.model}"
        provider = {
            "npm": _client(task.model),
            "options": {"baseURL": task.base_url, "apiKey": "{env:OPENAI_API_KEY}"},
            "models": {task.model: {}},
        }
        denied = dict.fromkeys(("webfetch", "websearch", "question"), "deny")
        config = {
            "model": model,
            "small_model": model,
            "provider": {"gateway": provider},
            "enabled_providers": ["gateway"],
            "permission": {"*": "allow", **denied},
            "share": "disabled",
            "autoupdate": False,
            "snapshot": False,
        }
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        for download in ("MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"):
            env[f"OPENCODE_DISABLE_{download}"] = "1"
        # Without a title it asks the model for one. In an argument it escapes the prompt's quotes.
        files = {"prompt.txt": task.for_a_shell()}
        return Start(["run", "--format=json", "--title=review"], env, files, stdin="prompt.txt")

    def _answer(self, output: str) -> str:
        parts = [event["part"] for event in of_type("text", events(output))]
        last = (part for part in parts if part["messageID"] == parts[-1]["messageID"])
        return "\n".join(part["text"] for part in last)

    def _calls(self, stream: list[Event], requests: list[Event]) -> Iterator[ToolCall]:
        for event in of_type("tool_use", stream):
            tool, state = event["part"]["tool"], event["part"]["state"]
            failed = state["status"] != "completed" or state.get("metadata", {}).get("exit", 0) != 0
            said = str(state.get("error") or state.get("output"))
            # A call of a tool that does not exist goes to one named "invalid", which succeeds.
            if tool != "todowrite":
                yield ToolCall(failed or tool == "invalid", said)


def _client(model: str) -> str:
    """Pick a client. OpenAI's reasoning models refuse the plain one, and Claude needs its cache."""
    if model.startswith("claude-"):
        return "@ai-sdk/anthropic"
    return "@ai-sdk/openai" if re.match(r"(gpt-|o)\d", model) else "@ai-sdk/openai-compatible"
