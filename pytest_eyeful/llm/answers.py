"""Typed answers from a model: the schema to ask for, and the answer within a reply."""

import ast
import contextlib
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


def content_of(body: dict[str, Any]) -> str:
    try:
        choice = body["choices"][0]
        if choice.get("finish_reason") in ("length", "content_filter"):
            raise Unreadable(f"its reply was cut off ({choice['finish_reason']})")
        content = choice["message"]["content"] or ""
        return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    except (LookupError, TypeError, AttributeError):
        raise Unreadable("its reply is not a chat completion") from None


def parse(text: str, kind: type[T]) -> T:
    """The one answer in `text`, which may be fenced, in prose, after thinking, or Python's."""
    text = without_thinking(text)
    if not text.lstrip().startswith(("{", "`")):  # some templates open the think block themselves
        text = text.rpartition("</think>")[2]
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
