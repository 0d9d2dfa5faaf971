"""A `Command` that runs an agent program, and tells a review that never happened from a miss."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.endpoint import ModelOption
from pytest_eyeful.errors import EyefulError, Transient, Unreadable
from pytest_eyeful.llm.endpoint import required
from pytest_eyeful.model import Change, Identity, Review, ToolCalls
from pytest_eyeful.repo import diffs
from pytest_eyeful.review.agents.own_settings import leave_out, settings_in
from pytest_eyeful.review.agents.prompts import DEFAULT_FOCUS, Briefing, with_description
from pytest_eyeful.review.agents.shell import with_shell
from pytest_eyeful.review.agents.versions import version_of
from pytest_eyeful.review.command import Command
from pytest_eyeful.review.formats.envelopes import refuse_failure
from pytest_eyeful.review.launch import Launch
from pytest_eyeful.review.reviewer import Attempt, Request
from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.store import transcripts
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import count, json_object, one_line, tail

Event = dict[str, Any]

_MOST_BYTES_SHOWN = 200_000


class Start(NamedTuple):
    arguments: Sequence[str]
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    """Its settings, by their paths in the scratch space. HOME is `home`."""
    stdin: str | None = None
    """One of `files`."""


class ToolCall(NamedTuple):
    failed: bool
    result: str


class Agent(Command):
    """A subclass knows one program: how to start it, and how to read what it says."""

    program: str
    package: str
    """Its name on npm or PyPI."""
    install: str
    settings: tuple[str, ...] = ()
    """Patterns of the files and folders, at the top of a checkout, that would configure it."""
    has_shell = True
    """False where its model gets no tools."""
    can_post = False
    """Whether it can post its review on a pull request."""
    _usual_format, _model_is = "prose", "required"

    def __init__(
        self,
        name: str | None = None,
        *,
        model: ModelOption = None,
        prompt: str | None = None,
        **options: Any,
    ) -> None:
        """`prompt` says what to look for, and `options` are those of Command."""
        name = self.name if name is None else name
        super().__init__(name, [self.program], model=model, **options)
        if prompt is not None and not (isinstance(prompt, str) and prompt.strip()):
            raise EyefulError(
                f"Reviewer {name}: prompt must be text that says what to look for, not {prompt!r}."
            )
        if self._github and not self.can_post:
            raise EyefulError(f"Reviewer {name}: {self.program} takes no github=.")
        self._focus = prompt or DEFAULT_FOCUS
        self._helpers = ("python",) if self.has_shell else ()

    def identity(self, context: Context) -> Identity:
        plain, version = super().identity(context), self._version(context)
        return replace(
            plain,
            version=digest(plain.version, self._settings(context)),
            program=f"{self.package} {version}".strip(),
        )

    def cache_key(self, request: Request) -> str:
        left_out = settings_in(request.change.checkout, self.settings)
        return digest(super().cache_key(request), self._settings(request.context), *left_out)

    def attempt(self, request: Request, number: int) -> Attempt:
        attempt = super().attempt(request, number)
        review, context, calls = attempt.review, request.context, []
        made = transcripts.read(context.cache, review.transcript) if review.transcript else []
        if self.has_shell:
            calls = list(self._calls(events(review.output), [call.body for call in made]))
            failed = sum(call.failed for call in calls)
            review = replace(review, tool_calls=ToolCalls(len(calls), failed))
        review = self._with_answer(review)
        # A retry would erase the evidence of a forbidden read.
        if attempt.trouble or review.forbidden_reads:
            return attempt._replace(review=review)
        asked = {call.model for call in made if call.model}
        cause = _why_void(review, calls, asked, self._model_name(context))
        if cause and request.replay:
            request.replay.drop_attempt()  # The same answers would void every later attempt.
        trouble = Transient(EyefulError(f"{self.name} {cause}"), wait=0) if cause else None
        return attempt._replace(review=review, trouble=trouble)

    def _start(self, task: Briefing) -> Start:
        raise NotImplementedError

    def _answer(self, output: str) -> str:
        """Take the final message from its output."""
        return output

    def _calls(self, stream: list[Event], requests: list[Event]) -> Iterable[ToolCall]:
        """Find the model's tool calls, less those that keep notes, in its events or requests."""
        raise NotImplementedError

    def _new_launch(self, context: Context) -> Launch:
        try:
            if not self.image:
                programs.find(self.program, context.root)
        except EyefulError:
            raise EyefulError(
                f"The program {self.program!r} is not on PATH. Install it with: {self.install}"
            ) from None
        launch = super()._new_launch(context)
        return dataclasses.replace(launch, runs_models_code=self.has_shell)

    def _prepared(self, job: Job, request: Request) -> Job:
        change, launch = request.change, self._launch(request.context)
        left_out = leave_out(job.cwd, self.settings)
        task = Briefing(
            model=self._model_name(request.context),
            focus=with_description(self._focus, change),
            web_search=self._web_search,
            base=change.base,
            head=change.head,
            base_url=job.env["EYEFUL_BASE_URL"],
            scratch=str(job.scratch),
            files=() if self.has_shell else tuple(_files_to_show(change, job.cwd)),
            left_out=tuple(left_out),
            site_folders=launch.programs[0].site_folders if launch.programs else (),
        )
        start = self._start(task)
        for path, text in start.files.items():
            (job.scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (job.scratch / path).write_bytes(text.encode())
        argv, env = (*job.argv, *start.arguments), {**start.env, **job.env}
        if start.stdin:
            argv = ("/bin/sh", "-c", 'exec "$@" <"$0"', str(job.scratch / start.stdin), *argv)
        job = dataclasses.replace(job, argv=argv, env=env)
        return with_shell(job, launch, request) if self.has_shell and not self.image else job

    def _with_answer(self, review: Review) -> Review:
        """Make the final message the review's output. The transcript holds the rest."""
        try:
            if self.has_shell:
                refuse_failure(events(review.output))
        except Unreadable as error:
            return replace(review, failure=review.failure or f"failed: {error}")
        if review.failure:
            return review
        if not (answer := self._answer(review.output)).strip():
            return replace(review, failure="gave no answer")
        return replace(review, output=answer)

    def _model_name(self, context: Context) -> str:
        return required(self._endpoint(context), self.name).model

    def _settings(self, context: Context) -> object:
        """Return all that the plain command's identity lacks."""
        start = self._start(Briefing("{model}", self._focus))
        return self._version(context), start.arguments, start.env, start.files

    def _version(self, context: Context) -> str:
        """Return the program's version, which is empty where it comes from an image."""
        used = self._launch(context).programs
        return version_of(used[0], self.package) if used else ""


def events(output: str) -> list[Event]:
    """List the JSON objects in an output that has one on each line."""
    return list(filter(None, map(json_object, output.split("\n"))))


def of_type(kind: str, stream: list[Event]) -> list[Event]:
    return [event for event in stream if event.get("type") == kind]


def _why_void(review: Review, calls: list[ToolCall], asked: set[str], named: str) -> str | None:
    """Tell why a review is void. It called the models `asked`, and should have called `named`."""
    if not asked:
        ending = f", and {review.failure}" if review.failure else ""
        said = tail(f"{review.output}\n{review.stderr}".strip())
        return f"never called the model{ending}.\n{said}".strip()
    if others := sorted(asked - {named}):
        return f"called {one_line(others[0])}, and its model is {named}."
    if calls and all(call.failed for call in calls):
        return (
            f"could not look at the change, since it made {count(len(calls), 'tool call')} "
            f"and none succeeded. The first gave: {one_line(calls[0].result, 500)}"
        )
    return None


def _files_to_show(change: Change, checkout: Path) -> Iterator[str]:
    """Yield the changed files, as far as they fit."""
    room = _MOST_BYTES_SHOWN
    for file in diffs.parse(change.diff):
        name = diffs.names(file)[1]
        if not name or file.is_binary_file or (path := checkout / name).is_symlink():
            continue
        if path.is_file() and (size := path.stat().st_size) <= room:
            room -= size
            yield name
