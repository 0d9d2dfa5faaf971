"""Puts each review's transcript in the run's folder, as data and as a page."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pytest_eyeful.model import Record
from pytest_eyeful.report.html import TEMPLATES
from pytest_eyeful.store import transcripts
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import FORMAT, cannot_write, write_whole
from pytest_eyeful.store.transcripts import FOLDER, Call
from pytest_eyeful.text import json_object, well_formed

_SPOKEN = ("delta", "content", "text", "thinking", "reasoning_content", "partial_json", "arguments")
"""The names under which the four APIs send a piece of an answer."""


def export(folder: Path, records: Sequence[Record], cache: Cache) -> None:
    names = _names(records)
    for stale in set(filter(transcripts.is_name, _listing(folder))) - names:
        for file in _files(folder, stale):
            file.unlink(missing_ok=True)
    for name in names:
        if calls := transcripts.read(cache, name):
            turns = list(_turns(calls))
            data, page = _files(folder, name)
            write_whole(data, json.dumps({"format": FORMAT, "calls": turns}, indent=1).encode())
            shown = TEMPLATES.get_template("transcript.html").render(calls=turns)
            write_whole(page, well_formed(shown).encode())


def copy(folder: Path, records: Sequence[Record], runs: Iterable[Path]) -> None:
    """From the folders of earlier runs, where they have them."""
    for run in runs:
        for name in _names(records) & set(_listing(run)):
            for source, target in zip(_files(run, name), _files(folder, name), strict=True):
                try:
                    target.parent.mkdir(exist_ok=True)
                    shutil.copyfile(source, target)
                except (FileNotFoundError, shutil.SameFileError):
                    continue
                except OSError as error:
                    raise cannot_write(target, error) from None


def _names(records: Sequence[Record]) -> set[str]:
    named = (record.review.transcript for record in records if record.review)
    return {name for name in named if name and transcripts.is_name(name)}


def _listing(folder: Path) -> Iterator[str]:
    return (file.name for file in (folder / FOLDER).glob("*.json"))


def _files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / FOLDER / name, (folder / FOLDER / name).with_suffix(".html")


def _turns(calls: Sequence[Call]) -> Iterator[dict[str, Any]]:
    """Every request repeats the conversation, so only what is new in each is kept."""
    seen: set[str] = set()

    def is_new(name: str, value: object) -> bool:
        # Anthropic's clients move this mark to the end of the conversation.
        key = re.sub(r'(, )?"cache_control": \{.*?\}', "", json.dumps([name, value]))
        was_seen = key in seen
        seen.add(key)
        return not was_seen

    for call in calls:
        sent = {}
        for name, value in call.body.items():
            if isinstance(value, list):
                if new := [item for item in value if is_new(name, item)]:
                    sent[name] = new
            elif is_new(name, value):
                sent[name] = value
        facts = {"route": call.route, "status": call.status, "seconds": call.seconds}
        yield {**facts, "sent": sent, "answer": _answer(call.response)}


def _answer(response: str) -> object:
    """A whole answer as it came, or the pieces of a streamed one, joined."""
    stream = [json_object(data) for data in re.findall(r"(?m)^data:(.*)", response)]
    if not stream:
        return json_object(response) or response
    whole = [event["item"] for event in stream if event.get("type") == "response.output_item.done"]
    return whole or "".join(piece for event in stream for piece in _pieces(event)) or response


def _pieces(value: object, name: str = "") -> Iterator[str]:
    if name == "args":
        yield json.dumps(value, ensure_ascii=False)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _pieces(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _pieces(inner, name)
    elif isinstance(value, str) and name == "name":
        yield f"\n{value} "  # of a tool that is called
    elif isinstance(value, str) and name in _SPOKEN:
        yield value
