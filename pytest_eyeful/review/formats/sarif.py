"""SARIF 2.1."""

import re
from typing import Any
from urllib.parse import unquote

from pytest_eyeful.errors import Unreadable


def items(log: Any) -> list[Any] | None:
    if not (isinstance(log, dict) and "runs" in log and {"version", "$schema"} & set(log)):
        return None
    if not log["runs"]:
        raise Unreadable("its SARIF holds no run")
    found = []
    for run in log["runs"]:
        # By the standard, only an empty list means that the tool ran and found nothing.
        failed = any(
            each.get("executionSuccessful") is False for each in run.get("invocations", [])
        )
        if failed or run.get("results") is None:
            raise Unreadable("its SARIF says that the analysis did not finish")
        found += [_item(result, run) for result in run["results"] if _is_problem(result)]
    return found


def _is_problem(result: dict[str, Any]) -> bool:
    suppressions = result.get("suppressions") or []
    suppressed = any(each.get("status", "accepted") == "accepted" for each in suppressions)
    is_failure = result.get("kind", "fail") in ("fail", "review", "open")
    return is_failure and not suppressed and result.get("baselineState") != "absent"


def _item(result: dict[str, Any], run: dict[str, Any]) -> dict[str, Any]:
    driver = run.get("tool", {}).get("driver", {})
    rules = driver.get("rules") or []
    rule: dict[str, Any] = next((r for r in rules if r.get("id") == result.get("ruleId")), {})
    if not rule and 0 <= result.get("ruleIndex", -1) < len(rules):
        rule = rules[result["ruleIndex"]]
    location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    region = location.get("region", {})
    return {
        "message": _message(result["message"], rule, driver),
        "path": _path(location.get("artifactLocation", {}), run),
        "line": region.get("startLine"),
        "end_line": region.get("endLine"),
        "severity": result.get("level")
        or rule.get("defaultConfiguration", {}).get("level", "warning"),
        "category": result.get("ruleId") or rule.get("id"),
    }


def _message(message: dict[str, Any], rule: dict[str, Any], driver: dict[str, Any]) -> str:
    templates = driver.get("globalMessageStrings", {}) | rule.get("messageStrings", {})
    source = templates[message["id"]] if "id" in message and "text" not in message else message
    text: str = source.get("text") or source["markdown"]
    if arguments := message.get("arguments"):
        text = re.sub(r"(?<!\{)\{(\d+)\}", lambda slot: arguments[int(slot[1])], text)
        return text.replace("{{", "{").replace("}}", "}")
    return text


def _path(location: dict[str, Any], run: dict[str, Any]) -> str | None:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]]["location"]
    if not (uri := location.get("uri")):
        return None
    bases = dict(run.get("originalUriBaseIds", {}))
    while not re.match("/|file:", uri) and (location := bases.pop(location.get("uriBaseId"), {})):
        uri = location.get("uri", "") + uri
    return unquote(re.sub(r"^file:(//[^/]*)?", "", uri))
