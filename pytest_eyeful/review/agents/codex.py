"""The reviewer Codex."""

from collections.abc import Iterator

from pytest_eyeful.review.agents.agent import Agent, Event, Start, ToolCall, events, of_type
from pytest_eyeful.review.agents.prompts import Briefing

# Its own sandbox cannot start inside ours, and its built-in provider would try WebSockets.
_CONFIG = """\
model_provider = "gateway"
sandbox_mode = "danger-full-access"
approval_policy = "never"
allow_login_shell = false
web_search = "{search}"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.gateway]
name = "gateway"
base_url = "{base_url}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


class Codex(Agent):
    """Runs Codex, which speaks OpenAI's Responses API."""

    name = program = "codex"
    package = "@openai/codex"
    install = "npm install -g @openai/codex"
    settings = (".codex", ".agents")

    def _start(self, task: Briefing) -> Start:
        arguments = ["exec", "--json", "--ephemeral", "--model", task.model, task.for_a_shell()]
        search = "live" if task.web_search else "disabled"
        config = _CONFIG.format(base_url=task.base_url, search=search)
        return Start(arguments, files={"home/.codex/config.toml": config})

    def _answer(self, output: str) -> str:
        messages = of_type("agent_message", _items(events(output)))
        return str(messages[-1]["text"]) if messages else ""

    def _calls(self, stream: list[Event], requests: list[Event]) -> Iterator[ToolCall]:
        for item in _items(stream):
            if "status" in item:
                said = str(item.get("aggregated_output", item))
                yield ToolCall(item["status"] != "completed", said)
        yield from (ToolCall(True, refusal) for refusal in _refusals(requests))


def _refusals(requests: list[Event]) -> Iterator[str]:
    """Find the calls that never ran. They make no event, and only the model is told."""
    items = [item for sent in requests for item in sent.get("input", ()) if "call_id" in item]
    names = {item["call_id"]: item["name"] for item in items if "name" in item}
    outputs = {item["call_id"]: item["output"] for item in items if "output" in item}
    for call, output in outputs.items():
        text = output if isinstance(output, str) else "".join(p.get("text", "") for p in output)
        never_started = names.get(call) == "exec_command" and "Wall time" not in text
        # Its newer models call tools from a script.
        if never_started or text.startswith(("unsupported call", "Script failed")):
            yield text


def _items(stream: list[Event]) -> list[Event]:
    return [event["item"] for event in of_type("item.completed", stream)]
