"""Removes from a request all that lets the provider search or fetch for the model.

Routers take one vendor's spelling in another's API, so each spelling is looked for in any request.
"""

import re
from collections.abc import Callable, Iterable

from pytest_eyeful.llm.apis.protocol import Json, part, parts

_OPTIONS = ("web_search_options", "search_parameters", "enable_search", "mcp_servers")
"""OpenAI's, xAI's, Alibaba's and Anthropic's."""
_TOOL_TYPE = re.compile(r"search|fetch|mcp|url_context")
_GEMINI_TOOL = re.compile(r"search|retrieval|url_?context|maps|mcp", re.IGNORECASE)


def remove_search(request: Json) -> list[str]:
    """Name each thing that was removed."""
    removed = _remove_gemini_tools(request) + _remove_tools(request)
    removed += _remove_fields(request, _OPTIONS)
    for item in parts(request, "input"):  # A conversation can add tools as it goes.
        removed += _remove_items(item, "tools", _reaches_out)
    for message in parts(request, "messages"):
        removed += _remove_items(message, "content", _adds_search)
    if _remove_items(request, "plugins", lambda plugin: plugin.get("id") == "web"):
        removed.append("the web plugin")
    if str(request.get("model")).endswith(":online"):
        request["model"] = request["model"].removesuffix(":online")
        removed.append(":online")
    return removed


def _remove_gemini_tools(request: Json) -> list[str]:
    """Such a tool has no type, and is known by its field."""
    tools = parts(request, "tools") or [part(request, "tools")]
    removed = []
    for tool in (each for each in tools if "type" not in each):
        removed += _remove_fields(tool, filter(_GEMINI_TOOL.search, tool))
    if removed:
        request["tools"] = [tool for tool in tools if tool]
    return removed


def _remove_tools(request: Json) -> list[str]:
    """Also remove any `tool_choice` that the provider would then refuse."""
    names = [tool.get("name") for tool in filter(_reaches_out, parts(request, "tools"))]
    if not (removed := _remove_items(request, "tools", _reaches_out)):
        return []
    choice = part(request, "tool_choice")
    _remove_items(choice, "tools", _reaches_out)
    is_named = "name" in choice and choice["name"] in names
    if is_named or _reaches_out(choice) or choice.get("tools") == []:
        del request["tool_choice"]
    if not request["tools"]:
        _remove_fields(request, ("tools", "tool_choice", "parallel_tool_calls"))
    return removed


def _reaches_out(tool: Json) -> bool:
    """Tell whether it searches, or is a shell with a network. `tool_search` looks among tools."""
    kind, place = str(tool.get("type")), part(tool, "environment") or part(tool, "container")
    searches = bool(_TOOL_TYPE.search(kind)) and not kind.startswith("tool_search")
    return searches or part(place, "network_policy").get("type") == "allowlist"


def _adds_search(block: Json) -> bool:
    tool = part(block, "tool")
    return block.get("type") == "tool_addition" and _reaches_out(part(tool, "definition") or tool)


def _remove_items(holder: Json, name: str, is_unwanted: Callable[[Json], bool]) -> list[str]:
    """Take the unwanted items out of the list `holder[name]`, and give their types."""
    if removed := list(filter(is_unwanted, parts(holder, name))):
        holder[name] = [each for each in holder[name] if each not in removed]
    return [str(each.get("type")) for each in removed]


def _remove_fields(holder: Json, names: Iterable[str]) -> list[str]:
    """Take these fields out, and name those that asked for something."""
    return [name for name in list(names) if holder.pop(name, None) not in (None, False, [])]
