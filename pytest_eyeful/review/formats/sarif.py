"""SARIF 2.1."""

import re
from typing import Any
from urllib.parse import unquote

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.repo.edits import Suggestion
from pytest_eyeful.review.formats.items import WRONG_SHAPE

_ABSOLUTE = re.compile(r"/|[A-Za-z][\w+.-]*:")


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
    component, rule = _rule(result, run.get("tool", {}))
    location = (result.get("locations") or [{}])[0]
    physical = location.get("physicalLocation", {})
    region = physical.get("region", {})
    artifact = physical.get("artifactLocation") or result.get("analysisTarget", {})
    path = _path(artifact, run)
    fixes = (_suggestions(fix, path, run) for fix in result.get("fixes") or ())
    return {
        "message": _message(result["message"], rule, component),
        "path": path,
        "line": region.get("startLine"),
        "end_line": region.get("endLine"),
        "severity": result.get("level") or _usual_level(result, rule, run),
        "category": _rule_id(result) or rule.get("id"),
        "suggestions": next(filter(None, fixes), ()),
        # Places that we cannot read, under names by which they get reported.
        "region": {name: region.get(name) for name in ("charOffset", "byteOffset")},
        "logicalLocations": None if artifact else location.get("logicalLocations"),
    }


def _suggestions(fix: Any, path: str | None, run: dict[str, Any]) -> tuple[Suggestion, ...]:
    """Read a fix whole or not at all. One that cannot be read must not cost the finding."""
    encoding = "utf-32-le" if run.get("columnKind") == "unicodeCodePoints" else "utf-16-le"
    try:
        [change] = fix["artifactChanges"]
        if _path(change["artifactLocation"], run) == path:
            return tuple(_suggestion(each, encoding) for each in change["replacements"])
    except WRONG_SHAPE:
        pass
    return ()


def _suggestion(replacement: dict[str, Any], encoding: str) -> Suggestion:
    region = replacement["deletedRegion"]
    text = str((replacement.get("insertedContent") or {"text": ""})["text"])
    line, column = int(region["startLine"]), int(region.get("startColumn", 1))
    end_line = int(region.get("endLine", line))
    if "endColumn" in region:
        return Suggestion(line, column, end_line, int(region["endColumn"]), text, encoding)
    if column == 1:
        return Suggestion(line, 0, end_line, 0, text)
    return Suggestion(line, column, end_line + 1, 1, f"{text}\n", encoding)  # to the line's end


def _rule_id(result: dict[str, Any]) -> Any:
    return result.get("ruleId") or result.get("rule", {}).get("id")


def _rule(result: dict[str, Any], tool: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A result's rule, and the driver or extension that defines it."""
    reference = {"index": result.get("ruleIndex", -1), "id": _rule_id(result)}
    reference |= result.get("rule", {})
    driver, extensions = tool.get("driver", {}), tool.get("extensions") or []
    named = _referred(reference.get("toolComponent", {}), extensions, "name") or driver
    if rule := _referred(reference, named.get("rules") or [], "id"):
        return named, rule
    for extension in extensions:
        if rule := _referred({"id": reference["id"]}, extension.get("rules") or [], "id"):
            return extension, rule
    return named, {}


def _referred(reference: dict[str, Any], among: list[Any], key: str) -> dict[str, Any]:
    """By its `key`, its guid or its index. The id `a/b` may stand for a case of the rule `a`."""
    name = reference.get(key)
    wanted = ((key, name), ("guid", reference.get("guid")))
    found = [
        each for field, value in wanted for each in among if value and each.get(field) == value
    ]
    if 0 <= (index := reference.get("index", -1)) < len(among):
        found.insert(0 if among[index] in found else len(found), among[index])
    found += [each for each in among if name and each.get(key) == name.rpartition("/")[0]]
    return found[0] if found else {}


def _usual_level(result: dict[str, Any], rule: dict[str, Any], run: dict[str, Any]) -> Any:
    if result.get("kind", "fail") != "fail":
        return "none"
    configuration = rule.get("defaultConfiguration", {})
    for invocation in run.get("invocations", []):
        for override in invocation.get("ruleConfigurationOverrides", []):
            if rule and _rule({"rule": override["descriptor"]}, run["tool"])[1] is rule:
                configuration = configuration | override["configuration"]
    return configuration.get("level", "warning")


def _message(message: dict[str, Any], rule: dict[str, Any], component: dict[str, Any]) -> str:
    templates = component.get("globalMessageStrings", {}) | rule.get("messageStrings", {})
    source = templates[message["id"]] if "id" in message and "text" not in message else message
    text: str = source.get("text") or source["markdown"]
    arguments = message.get("arguments") or []
    if not arguments and source is message:  # many tools do not double the braces of plain text
        return text
    return re.sub(
        r"\{\{|\}\}|\{(\d+)\}",
        lambda slot: arguments[int(slot[1])] if slot[1] else slot[0][0],
        text,
    )


def _path(location: dict[str, Any], run: dict[str, Any]) -> str | None:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]]["location"]
    if not (uri := location.get("uri")):
        return None
    bases = dict(run.get("originalUriBaseIds", {}))
    while not _ABSOLUTE.match(uri) and (base := bases.pop(name := location.get("uriBaseId"), {})):
        folder, location = base.get("uri", ""), base
        # The root of the sources on another machine is the root of our checkout.
        if "root" in str(name).lower() and _ABSOLUTE.match(folder) and "/checkout/" not in folder:
            break
        if folder:
            uri = f"{folder.removesuffix('/')}/{uri}"
    return unquote(re.sub(r"^file:(//[^/]*)?", "", uri))
