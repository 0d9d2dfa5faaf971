"""A model reads the candidates, and fills in the same forms as a person would."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_eyeful.code_reader import Answer, CodeReader, Look
from pytest_eyeful.errors import Unreadable
from pytest_eyeful.llm.answers import Sentence
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.model import Change, Finding
from pytest_eyeful.progress import Progress
from pytest_eyeful.subjects.mining import forms, lines
from pytest_eyeful.subjects.mining.blamed import Pair
from pytest_eyeful.subjects.mining.changes import CommitGraph
from pytest_eyeful.subjects.mining.forms import ACCEPT, HARD, REJECT, UNREAD, UNSURE, Folder, Form

_PARENT = "parent:"
_INSTRUCTIONS = f"""
A later fix edited lines that an earlier change wrote. Decide whether that change brought in the
bug that the fix mends. Blame is wrong about half of the time. `finding` is the fix's title,
`evidence` shows the fix and the blamed lines, and `change` is the change's diff. Ask:

{forms.QUESTIONS}
Answer the first three in `reason`. `brought_in` is true only if the fix mends a real bug, the
parent lacked it, and the code was wrong at the change. It is false for a new feature, a change of
mind, or a bug that `known` already lists. Only if it is true, give the rest. `visible` answers the
fourth question. `description` is what a reviewer who had spotted the bug would have said, in your
own words and the present tense: which function does what wrong, for which input, and with what
result. It mentions no fix, test, person or issue. `place` is PATH:FIRST-LAST at the change, as
short as it can be, and at or beside the change's own edits. `severity` is high for a security
hole, lost data or a failure in common use, low for a rare or slight fault, and otherwise medium.

You look at the repository as the change left it. To look at its parent, put `{_PARENT}` before
the `path` or the text to `search` for.
"""


class _Reading(Answer):
    reason: str
    brought_in: bool
    visible: bool = False
    description: Sentence = ""
    place: str = ""
    category: forms.Category | None = None
    severity: forms.Severity | None = None


class _BothSides(CodeReader):
    def look(self, look: Look) -> tuple[str, str]:
        if not (look.search or look.path).startswith(_PARENT):
            return super().look(look)
        path, search = (each.removeprefix(_PARENT).strip() for each in (look.path, look.search))
        parent = replace(self.change, head=self.change.base)
        reader = CodeReader(self.endpoint, parent, self.numbers_lines)
        heading, found = reader.look(Look(path, look.line, search))
        return f"{heading}, in the parent", found


def read(
    endpoint: ResolvedEndpoint,
    folder: Folder,
    pairs: Sequence[Pair],
    limit: int | None,
    shown: Progress,
) -> None:
    """Fill in the blank forms, from the first on, until `limit` changes are accepted."""
    history, known = folder.history, defaultdict[str, list[str]](list)
    for each in folder.files:
        with contextlib.suppress(Unreadable):
            if (form := forms.read_form(each))["verdict"] == ACCEPT:
                known[form["change"]].append(form["description"])
    shown.begin("reading", len(pairs))
    for pair in pairs:
        shown.done += 1
        is_full = limit is not None and len(known) >= limit and pair.change not in known
        if is_full or not (file := folder.file_of(pair)) or not _is_blank(file, pair):
            continue
        form = {"change": pair.change, "fix": pair.fix}
        try:
            form |= _ask(endpoint, history, pair, known.get(pair.change, ()))
            form["description"] = history.people.scrubbed(form["description"])
            folder.subject(form)
        except Unreadable as error:
            form.update(verdict=UNSURE, note=f"The answer of {endpoint.model} is unfit: {error}.")
        if _is_blank(file, pair):  # Somebody may have read it meanwhile.
            forms.fill_in(file, form)
        if form["verdict"] == ACCEPT:
            known[pair.change].append(form["description"])


def _is_blank(file: Path, pair: Pair) -> bool:
    with contextlib.suppress(Unreadable):
        return {*forms.read_form(file).values()} == {UNREAD, "", pair.change, pair.fix}
    return False


def _ask(
    endpoint: ResolvedEndpoint, history: CommitGraph, pair: Pair, known: Sequence[str]
) -> Form:
    repository, change = history.repository, history.commits[pair.change]
    paths, base = filter(history.is_mined, history.paths(change)), change.parents[0]
    diff = lines.diff_between(repository, base, change.id, *paths, context=3)
    reviewed = Change("", "", diff, repository, base, change.id)
    reader = _BothSides(endpoint, reviewed, numbers_lines=True)
    path, number = pair.lines[0][:2] if pair.lines else (None, None)
    finding = Finding(history.title(history.commits[pair.fix]), path, number)
    given = {"evidence": forms.evidence(history, pair), "change": reader.diff_for(finding)}
    answer = reader.ask(_INSTRUCTIONS, finding, _Reading, given | {"known": "\n".join(known)})
    return {
        "verdict": (ACCEPT if answer.visible else HARD) if answer.brought_in else REJECT,
        "description": answer.description,
        "place": answer.place,
        "category": answer.category or "",
        "severity": answer.severity or "",
        "note": f"Read by {endpoint.model}. {answer.reason}",
    }
