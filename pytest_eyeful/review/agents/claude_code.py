"""The reviewer Claude Code."""

from collections.abc import Iterator

from pytest_eyeful.review.agents.agent import Agent, Event, Start, ToolCall, events, of_type
from pytest_eyeful.review.agents.prompts import Briefing

_TOOLS = "Bash,Read,Grep,Glob,Write,Edit,Task"
# Its subagents and its small jobs would each take a model of their own.
_MODEL_VARIABLES = (
    *("ANTHROPIC_SMALL_FAST_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL"),
    *(f"ANTHROPIC_DEFAULT_{tier}_MODEL" for tier in ("HAIKU", "SONNET", "OPUS", "FABLE")),
)


class ClaudeCode(Agent):
    """Runs Claude Code, which speaks Anthropic's Messages API."""

    name = "claude-code"
    program = "claude"
    package = "@anthropic-ai/claude-code"
    install = "npm install -g @anthropic-ai/claude-code"
    settings = (".claude", ".mcp.json")

    def _start(self, task: Briefing) -> Start:
        tools = f"{_TOOLS},WebSearch" if task.web_search else _TOOLS
        arguments = ["--print", task.for_a_shell(), "--model", task.model]
        arguments += ["--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        arguments += ["--tools", tools, "--allowedTools", tools, "--permission-mode", "dontAsk"]
        arguments += ["--add-dir", f"{task.scratch}/tmp", "--strict-mcp-config"]
        env = dict.fromkeys(_MODEL_VARIABLES, task.model)
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        env["CLAUDE_CODE_TMPDIR"] = f"{task.scratch}/tmp"
        return Start(arguments, env)

    def _answer(self, output: str) -> str:
        results = of_type("result", events(output))
        return str(results[-1].get("result") or "") if results else ""

    def _calls(self, stream: list[Event], requests: list[Event]) -> Iterator[ToolCall]:
        for event in of_type("user", stream):
            content = event["message"]["content"]
            for block in of_type("tool_result", content) if isinstance(content, list) else ():
                yield ToolCall(bool(block.get("is_error")), str(block.get("content")))
