"""Candidates as files: a short form for the verdict, and the evidence below it."""

import contextlib
import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Defect, Span
from pytest_eyeful.repo import git, remotes
from pytest_eyeful.store.files import write_whole
from pytest_eyeful.store.tables import read_text
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining import lines
from pytest_eyeful.subjects.mining.blamed import Pair
from pytest_eyeful.subjects.mining.changes import CommitGraph, size
from pytest_eyeful.subjects.mining.lines import LONGEST_PLACE, NEAR, Line
from pytest_eyeful.subjects.mining.subject_file import SubjectFile
from pytest_eyeful.text import clip, count, escape_controls, one_line, repository_path, split_lines

ACCEPT, HARD, REJECT, UNSURE, UNREAD = "accept", "hard", "reject", "unsure", "unread"
Category = Literal[
    "boundary", "error handling", "state", "security", "input type", "text", "arithmetic",
    "resources", "logic",
]  # fmt: skip
Severity = Literal["low", "medium", "high"]
Form = dict[str, str]
QUESTIONS = """\
1. Which input goes wrong, and how? Take that from the code, since a message can overstate.
2. Did the change's parent have the bug already, perhaps in another file? Moves, merged copies,
   reformatting and an added argument all attract blame.
3. Was the code wrong at the change, or did a later change elsewhere make it wrong?
4. Could a careful reviewer see it, from the change and the repository alone?
5. Which lines should a finding point at? A fix also edits lines that are not the defect.
"""
_GUIDE = f"""\
# Candidates

Each file pairs a fix with the change that blame names, and the likeliest come first. Ask:

{QUESTIONS}
Fill in the form at the file's top, and run the same `pytest-eyeful mine` command again.

- verdict: `{ACCEPT}` if the change brought the bug in and a careful reviewer could see it,
  `{HARD}` if it did but none could, or else `{REJECT}` or `{UNSURE}`, which need nothing more.
- description: what the code does wrong, for which input, and with what result.
- place: PATH:LINE or PATH:FIRST-LAST, at the change. Put commas between several.
- category: {", ".join(get_args(Category))}.
- severity: {", ".join(get_args(Severity))}.
- note: anything, such as your reason. It is not read.
- change: correct it if another commit brought the bug in.
"""
_FIELDS = ("verdict", "description", "place", "category", "severity", "note", "change", "fix")
_FIELD = re.compile(rf"(?im)^[ \t]*({'|'.join(_FIELDS)})[ \t]*:")
_STRAY_FIELD = re.compile(r"\n[ \t]*(\w+)[ \t]*:")
_EVIDENCE = re.compile(r"(?m)^# ")
_AROUND = 10


@dataclass(frozen=True)
class Folder:
    """A file is written once, and a model fills in only a blank form, so no edit is lost."""

    path: Path
    history: CommitGraph

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]*.md"))

    def add(self, pairs: Sequence[Pair]) -> None:
        new = [pair for pair in pairs if not self.file_of(pair)]
        for number, pair in enumerate(new, len(self.files) + 1):
            form = _form({"change": pair.change, "fix": pair.fix})
            text = f"{form}\n{evidence(self.history, pair)}"
            write_whole(self.path / f"{number:04}-{pair.fix[:10]}.md", text.encode())
        if new and not (self.path / "README.md").exists():
            write_whole(self.path / "README.md", _GUIDE.encode())

    def file_of(self, pair: Pair) -> Path | None:
        return next(self.path.glob(f"[0-9]*-{pair.fix[:10]}.md"), None)

    def settle(self, subjects: SubjectFile) -> tuple[Counter[str], list[str]]:
        """Make `subjects` follow the verdicts. Return their counts, and each form's problem."""
        problems: list[str] = []
        read, older = [], 0
        for file in self.files:
            with _noting(file, problems):
                if self._is_before_since(form := read_form(file)):
                    older += 1  # What it gave in an earlier run stays.
                else:
                    read.append((file, form, self.subject(form)))
        accepted = {each.head for _, form, each in read if each and form["verdict"] == ACCEPT}
        for file, form, subject in read:
            with _noting(file, problems):  # A bug that is hard to see makes no subject alone.
                is_wanted = subject and subject.head in accepted
                subjects.settle(file.name, form["fix"], subject if is_wanted else None)
        verdicts = Counter(form["verdict"] for _, form, _ in read)
        others = {"before --since": older, "to mend": len(self.files) - len(read) - older}
        return verdicts + Counter(others), problems

    def _is_before_since(self, form: Form) -> bool:
        change = form["verdict"] in (ACCEPT, HARD) and self._commit(form)
        if not change or change in self.history.commits:
            return False
        unmerged = ("rev-list", "-1", change, "^HEAD", "--")
        return not git.git(self.history.repository, *unmerged, theirs=True)

    def _commit(self, form: Form) -> str:
        return remotes.resolve(self.history.repository, form["change"] or "-") or ""

    def subject(self, form: Form) -> Commits | None:
        """Check a form, and make the subject that it confirms."""
        if _choice(form, "verdict", (ACCEPT, HARD, REJECT, UNSURE, UNREAD)) not in (ACCEPT, HARD):
            return None
        history, repository = self.history, self.history.repository
        if not (change := history.commits.get(self._commit(form))):
            raise Unreadable("`change` must be a commit of this branch, from --since on")
        if (whole := history.change_of(change.id)) != change:
            raise Unreadable(f"`change` is part of the pull request {whole.id}. Name that")
        if not history.is_whole(change):
            raise Unreadable("`change` was not reviewed as one change, so it can be no subject")
        if history.age.get(form["fix"], len(history.age)) >= history.age[change.id]:
            raise Unreadable("`fix` must be the whole hash of a commit that is later than `change`")
        if not form["description"]:
            raise Unreadable("`description` is missing. Say what goes wrong")
        first, *others = (self._span(change.id, each) for each in re.split(r"[,;] ", form["place"]))
        hunks = lines.hunks_between(repository, change.parents[0], change.id, first.path)
        own = (Line(first.path, number, "") for number in range(first.line, first.end_line + 1))
        if not any(hunk.distance_to(line) <= NEAR for line in own for hunk in hunks):
            raise Unreadable(f"the first `place` must be within {NEAR} lines of the change's edits")
        defect = Defect(
            form["description"],
            *(first.path, first.line, first.end_line),
            _choice(form, "category", get_args(Category)),
            _choice(form, "severity", get_args(Severity)),
            counted=form["verdict"] == ACCEPT,
            also_at=tuple(others),
            origin="confirmed by reading",
        )
        return replace(history.subject(change, None), defects=(defect,))

    def _span(self, change: str, place: str) -> Span:
        path, line, end_line = split_lines(place.strip("` "))
        end_line = end_line or line
        if not line or not end_line or end_line - line >= LONGEST_PLACE:
            raise Unreadable(f"write `place` like cart.py:41-44, with up to {LONGEST_PLACE} lines")
        try:
            length = len(lines.lines_of(self.history.repository, change, repository_path(path)))
        except git.GitError:
            raise Unreadable(f"there is no file {one_line(path)!r} at the change") from None
        if end_line > length:
            raise Unreadable(f"{path} has {count(length, 'line')} at the change")
        return Span(path, line, end_line)


def read_form(file: Path) -> Form:
    """Read the fields above the evidence. A value may go on over several lines."""
    _, *parts = _FIELD.split(_EVIDENCE.split(read_text(file).replace("\r", "\n"))[0])
    names = [name.lower() for name in parts[::2]]
    if twice := [name for name in names if names.count(name) > 1]:
        raise Unreadable(f"`{twice[0]}` stands twice. Remove one")
    if "verdict" not in names:
        raise Unreadable("the line `verdict:` is missing from its top")
    for name, value in zip(names, parts[1::2], strict=True):
        for stray in _STRAY_FIELD.findall(value) if name != "note" else ():
            if alike := difflib.get_close_matches(stray.lower(), _FIELDS, 1, 0.8):
                raise Unreadable(f"`{stray}` is no field. Write `{alike[0]}`")
            if name not in ("description", "place"):
                raise Unreadable(f"`{stray}` is no field. Put remarks in `note`")
    values = (" ".join(value.split()) for value in parts[1::2])
    form = dict.fromkeys(_FIELDS, "") | dict(zip(names, values, strict=True))
    return form | {"verdict": _word(form["verdict"]).removesuffix("ed") or UNREAD}


def fill_in(file: Path, form: Form) -> None:
    below = _EVIDENCE.split(read_text(file), maxsplit=1)[1:]
    write_whole(file, "\n# ".join([_form(form), *below]).encode())


@contextlib.contextmanager
def _noting(file: Path, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        problems.append(f"{file}: {error}.")


def _form(values: Form) -> str:
    return "".join(one_line(f"{name}: {values.get(name, '')}", 2000) + "\n" for name in _FIELDS)


def _word(value: str) -> str:
    return re.sub(r"[-_]", " ", value.lower().strip("`'\". "))


def _choice(form: Form, name: str, choices: Sequence[str]) -> str:
    if (word := _word(form[name])) not in choices:
        raise Unreadable(f"`{name}` must be one of {', '.join(choices)}")
    return word


def evidence(history: CommitGraph, pair: Pair) -> str:
    fix, change = history.commits[pair.fix], history.commits[pair.change]
    paths = filter(history.is_mined, history.paths(fix))
    diff = lines.diff_between(history.repository, fix.parents[0], fix.id, *paths, context=4)
    diff = re.sub(r"(?m)^(diff --git|index|--- (a/|/dev)).*\n", "", diff)
    body = re.sub(r"(?s)<!--.*?-->|(?m:^[\w-]+-[bB]y:[^\n]*)", "", fix.message.partition("\n")[2])
    body = one_line(body, 700)
    days = max(fix.written - change.written, 0) // 86_400
    parts = [
        f"# The fix: {one_line(history.title(fix))}",
        body and f"> {body}",
        f"````diff\n{clip(diff, 5000).rstrip()}\n````",
        f"# The change: {one_line(history.title(change))}",
        f"It edits {count(size(history.hunks(change.id)), 'line')} of source, and was written "
        f"{count(days, 'day')} before the fix.\n" + "\n".join(pair.signs),
    ]
    for path in dict.fromkeys(line.path for line in pair.lines):
        excerpt = clip("\n".join(_excerpt(history, pair, path)), 5000)
        parts.append(f"{path}, with > where the fix edits:\n````diff\n{excerpt}\n````")
    return escape_controls("\n\n".join(filter(None, parts[:8]))) + "\n"


def _excerpt(history: CommitGraph, pair: Pair, path: str) -> Iterator[str]:
    """Show the change around the blamed lines, with the line numbers that a place needs."""
    hunks = [hunk for hunk in history.hunks(pair.change) if hunk.new_path == path]
    blamed, last = {line.number for line in pair.lines if line.path == path}, 0
    removed = {hunk.new_start + 1: hunk.removed for hunk in hunks}
    added = {hunk.new_start + n + 1 for hunk in hunks for n in range(len(hunk.added))}
    shown = {number + offset for number in blamed for offset in range(-_AROUND, _AROUND + 1)}
    for number, text in enumerate(lines.lines_of(history.repository, pair.change, path), 1):
        if number in shown:
            yield from ["..."] * (0 < last < number - 1)
            yield from (f"-       {old.rstrip()}" for old in removed.get(number, ()))
            yield f"{' +'[number in added]}{' >'[number in blamed]}{number:5} {text}".rstrip()
            last = number
