"""Typed answers from a model: the schema to ask for, and the answer within a reply."""

import ast
import contextlib
import re
from typing import Annotated, Any, TypeVar

import msgspec

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.text import embedded_json, one_line, without_thinking

T = TypeVar("T")
Sentence = Annotated[str, msgspec.Meta(extra_json_schema={"maxLength": 300})]
"""Short, where the server enforces schemas: small models ramble until they are cut off."""


def schema_of(kind: type) -> Any:
    """With its definitions written in place, which more servers take."""
    [top], definitions = msgspec.json.schema_components([kind], ref_template="{name}")

    def inline(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(inline, part))
        if not isinstance(part, dict):
            return part
        return (
            inline(definitions[part["$ref"]])
            if "$ref" in part
            else {k: inline(v) for k, v in part.items()}
        )

    return inline(top)


def require_bare(text: str) -> None:
    """Refuse words around an answer, since they may take it back or make it a mere example."""
    if not re.fullmatch(r"(```\w*\s*)?\{.*\}(\s*```)?", _said(text).strip(), re.DOTALL):
        raise Unreadable(f"its reply holds more than the answer: {one_line(text)!r}")


def parse(text: str, kind: type[T]) -> T:
    """Read the one answer in `text`, which may be fenced, in prose, after thinking, or Python's."""
    text = _said(text)
    values = [found.value for found in embedded_json(text)]
    if not any(values):
        with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            values = [ast.literal_eval(text[text.index("{") : text.rindex("}") + 1])]
    answers: list[T] = []
    for value in values:
        with contextlib.suppress(msgspec.ValidationError, UnicodeError):
            if (answer := msgspec.convert(value, kind, strict=False)) not in answers:
                answers.append(answer)
    if len(answers) != 1:
        problem = "holds answers that differ" if answers else "is not the JSON that was asked for"
        raise Unreadable(f"its reply {problem}: {one_line(text)!r}")
    return answers[0]


def _said(text: str) -> str:
    text = without_thinking(text)
    if text.lstrip().startswith(("{", "`")):
        return text
    return text.rpartition("</think>")[2]  # Some templates open the think block themselves.
