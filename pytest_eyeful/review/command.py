"""A reviewer that is a program."""

import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.endpoint import Endpoint, ModelOption, named_model
from pytest_eyeful.errors import EyefulError, Halt, Unavailable, one_of
from pytest_eyeful.llm.endpoint import Endpoints, ResolvedEndpoint
from pytest_eyeful.llm.secrets import credentials_among, credentials_in, redact, shows_no_credential
from pytest_eyeful.model import Change, Identity, Review, Spend
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.review import withheld
from pytest_eyeful.review.formats.items import FIELDS
from pytest_eyeful.review.github import findings as posted
from pytest_eyeful.review.github import workflow
from pytest_eyeful.review.github.stand_in import StandIn
from pytest_eyeful.review.inputs import Inputs, InputTracker
from pytest_eyeful.review.launch import PLACEHOLDER, Launch, prepare
from pytest_eyeful.review.model_access import ModelAccess
from pytest_eyeful.review.prose import reader as prose
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.review.variables import Reads, is_script_of
from pytest_eyeful.sandbox.programs import PACKAGE
from pytest_eyeful.sandbox.protocol import MEBIBYTE, Job, Outcome
from pytest_eyeful.sandbox.scratch import FIXED_TIME, fix_times, read_left_file
from pytest_eyeful.sandbox.stand_ins import run_with_stand_ins
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.tables import decode
from pytest_eyeful.text import tail

CHECKOUT = "/checkout"
"""The checkout's path in stored output, so that the output is the same on every machine."""
PROGRAMS = PACKAGE / "reviewers" / "programs"
"""Our own standalone programs. Their paths and their text are part of cache keys."""
_ATTEMPTS = 3
_LARGEST_DOCUMENT = 16 * MEBIBYTE
_LEFT_OUT = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_INSTALLED_SOURCE = re.compile(r"/site-packages/(?!pytest_eyeful/).*\.py$")

Paths = Sequence[str | os.PathLike[str]]


class Command(Reviewer):
    """Runs `argv` in the sandbox, in a checkout of the change's head.

    `{diff}`, `{base}`, `{head}`, `{out}` and `{model}` are filled in. Findings come from the file
    `{out}` where it is used, and else from standard output. docs/reviewers.md has every argument.
    """

    # A subclass for one program sets these, and overrides `_prepared`, `_document` or `parse`.
    _usual_format = "json"
    _output: str | None = None
    """The file in the scratch space that holds its findings."""
    _helpers: tuple[str, ...] = ()
    """Other programs that the program starts."""
    _model_is: Literal["optional", "required", "unused"] = "optional"
    """An unused model is no part of the cache key, so naming another does not review again."""
    _adapts_requests = False
    """Whether the gateway may change a setting that the model refuses."""

    def __init__(
        self,
        name: str,
        argv: Paths,
        *,
        sources: Paths = (),
        read: Paths = (),
        env: Mapping[str, str | None] | None = None,
        ok_exit: Collection[int] = (0,),
        timeout: float = 900,
        image: str | None = None,
        hosts: Sequence[str] = (),
        secrets: Sequence[str] = (),
        web_search: bool = False,
        fields: Mapping[str, str | Sequence[str]] | None = None,
        format: str | None = None,
        model: ModelOption = None,
        attempts: int = _ATTEMPTS,
        deterministic: bool = False,
        github: bool | Literal["inline", "all"] = False,
    ) -> None:
        super().__init__(name, deterministic)
        lists = {"argv": argv, "sources": sources, "read": read, "hosts": hosts, "secrets": secrets}
        for option, value in (*lists.items(), ("ok_exit", ok_exit)):
            if isinstance(value, str | int | os.PathLike):
                raise EyefulError(f"Reviewer {name}: {option} must be a list, not {value!r}.")
        if not argv and not image:
            raise EyefulError(f"Reviewer {name}: argv is empty. Name the program to run.")
        if unknown := sorted(set(fields or ()) - {"findings", *FIELDS}):
            known = ", ".join(FIELDS)
            raise EyefulError(f"Reviewer {name}: fields takes findings, {known}; not {unknown[0]}.")
        if not isinstance(web_search, bool):
            raise EyefulError(f"Reviewer {name}: web_search must be True or False.")
        if type(attempts) is not int or attempts < 1:
            raise EyefulError(f"Reviewer {name}: attempts must be 1 or more, not {attempts!r}.")
        self.attempts, self._model = attempts, named_model(model)
        self._format = self._usual_format if format is None else format
        one_of("format", self._format, "json", "prose")
        self.writes_prose = format == "prose"
        self.argv = tuple(map(str, argv))
        self.image = image
        self._sources, self._read = tuple(map(Path, sources)), tuple(map(Path, read))
        self._env = {name: str(value) for name, value in (env or {}).items() if value is not None}
        self._declared = {*(env or ()), *secrets}
        """The variables that the user has passed on, or has withheld on purpose."""
        self._ok_exit, self._timeout = sorted(ok_exit), timeout
        self.hosts, self._secrets, self._fields = tuple(hosts), tuple(secrets), fields
        self._web_search, self._github = web_search, github
        workflow.check_options(name, github, [*self._env, *secrets], hosts)
        self._launches: dict[Path, Launch] = {}
        self._trackers: dict[Path, InputTracker] = {}
        self._reads: dict[Path, Reads] = {}

    @property
    def own_endpoint(self) -> Endpoint | None:
        return self._model

    def check_available(self, endpoints: Endpoints) -> None:
        needs_model = self._model or self._model_is == "required"
        if needs_model and not endpoints.for_reviewer(self._model):
            raise Unavailable(f"{self.name} needs a model. Set EYEFUL_MODEL and EYEFUL_BASE_URL.")

    def check_set_up(self, request: Request) -> None:
        if self.deterministic and self.hosts:
            raise Halt(
                f"Reviewer {self.name} may reach {self.hosts[0]}, where a call to a model cannot "
                "be seen, so one run of it proves nothing. Remove deterministic=True."
            )
        context, read = request.context, self._variables_read(request.context)
        launch, declared = self._launch(context), self._declared
        supplied = workflow.SUPPLIED if self._github else ()
        known = {*declared, *self._credentials(read), *launch.env, *supplied}
        withheld.refuse_variables(self.name, read.keys() - known)
        opened = self._reads_of(context).files
        given = " ".join([*launch.argv, *self._env.values(), self._arguments])
        withheld.refuse_files(
            self.name, opened, launch, context.root, declared=declared, given=given
        )

    def identity(self, context: Context) -> Identity:
        endpoint, version = self._endpoint(context), self._key_version(context)
        # Settings that the cache notices in other ways, and so the key's version leaves out.
        credentials = credentials_among(self._env)
        others: list[object] = [
            *(
                item
                for item in self._env.items()
                if _LEFT_OUT.search(item[0]) and item[0] not in credentials
            ),
            *(each for each in self.argv if os.path.isabs(each) and not os.path.exists(each)),
            *(Path(helper).name for helper in self._helpers),
            *self._launch(context).project_reads,
            *self._program_sources(context),
            *(endpoint.route if endpoint else ()),
            *(("secret", name) for name in sorted(self._secrets)),
            *self._settings_in_secrets(),
        ]
        if self._format != self._usual_format:
            others.append(("format", self._format))
        if self._github:
            others.append(("github", self._github))
        if self.attempts != _ATTEMPTS:
            others.append(("attempts", self.attempts))
        version = digest(version, others) if others else version
        return Identity(self.name, version, endpoint.model if endpoint else None)

    def cache_key(self, request: Request) -> str:
        context = request.context
        endpoint = self._endpoint(context)
        return digest(
            request.change.id,
            request.trial.run,
            context.sandbox.kind,
            endpoint and (endpoint.base_url, sorted(endpoint.headers), *endpoint.routing_headers),
            self._key_version(context),
            self.argv,
            self._env,
            self._launch(context).runtime,
            self.image and context.sandbox.image_id(self.image),
            [str(path) for path in self._read],  # a new grant can lift an exclusion
            *self._settings_in_secrets(),
        )

    def attempt(self, request: Request, number: int) -> Attempt:
        change, context = request.change, request.context
        launch, secrets = self._launch(context), self._secret_values()
        endpoint = self._endpoint(context)
        github = StandIn(change) if self._github else None
        access = ModelAccess(
            endpoint,
            self.hosts,
            context,
            web_search=self._web_search,
            adapts=self._adapts_requests,
            site=github,
            replay=request.replay,
        )
        tracker = self._tracker(context)
        granted = None if context.sandbox.sees_reads else tracker.granted()
        hidden = [*secrets.values(), *credentials_among(self._env).values()]
        hidden += [*credentials_in(self._arguments), *([github.token] if github else [])]
        if request.replay:
            request.replay.secrets = hidden
        name = digest(change.id, request.trial.run, self.name)
        with working_copy(change, name) as (scratch, checkout), access:
            argv = _filled_in(launch.argv, change, scratch, endpoint)
            env = launch.env | _facts(request, number) | access.environment | self._env | secrets
            policy = launch.policy(change, context)
            job = Job(
                argv, scratch, checkout, env, policy, self._timeout, access.address, self.image
            )
            if github:
                job = workflow.in_workflow(job, github.talk, github.token, self._env)
            job = self._prepared(job, request)
            if endpoint:
                fix_times(scratch)
            outcome = run_with_stand_ins(context.sandbox, job)
            document = self._document(job, outcome)
        printed = outcome.stderr
        if github:
            document, printed = github.document, outcome.stdout + outcome.stderr

        def kept(text: str) -> str:
            return redact(text.replace(str(scratch), ""), [*hidden, *access.secrets])

        review = Review(
            failure=self._failure(outcome, document),
            output=kept(outcome.stdout if document is None else document),
            stderr=tail(kept(printed), 16_000),
            spend=Spend(round(outcome.seconds, 3)),
            sandbox=context.sandbox.kind,
            audit=outcome.audit,
        )
        inputs = tracker.take(outcome.seen or granted or tracker.granted(), job.policy, scratch)
        inputs = replace(inputs, secrets=sorted(secrets))
        attempt = access.account_for(review, kept, outcome.timed_out)._replace(inputs=inputs)
        if github:
            attempt = github.account_for(attempt, self.name, access.refused_hosts, kept)
        return attempt

    def parse(self, review: Review, request: Request) -> Review:
        if self._github:
            return posted.read(review, request, self._github)
        if self._format == "prose":
            return prose.read(
                review, request, CHECKOUT, self._fields, expects_prose=self.writes_prose
            )
        return replace(review, findings=request.reader.read(review.output, CHECKOUT, self._fields))

    def was_answered_as_meant(self, review: Review, context: Context) -> bool:
        endpoint = self._endpoint(context)
        return all(endpoint and endpoint.accepts(*pair) for pair in review.answered_as)

    def inputs_hold(self, inputs: Inputs, request: Request) -> bool:
        policy = self._launch(request.context).policy(request.change, request.context)
        has_same_secrets = inputs.secrets in (None, sorted({*self._secrets}))
        return has_same_secrets and self._tracker(request.context).hold(inputs, policy)

    def assumed_inputs(self, review: Review, request: Request) -> Inputs:
        policy = self._launch(request.context).policy(request.change, request.context)
        return self._tracker(request.context).assumed(review.audit, policy)

    def _key_version(self, context: Context) -> str:
        """This formula is part of the key of every stored review, so it must never change."""
        endpoint = self._endpoint(context)
        argv = [Path(each).name if os.path.isabs(each) else each for each in self.argv]
        env = {name: value for name, value in self._env.items() if not _LEFT_OUT.search(name)}
        settings = (env, self._ok_exit, self._timeout, self.image, self.hosts, self._fields)
        version = digest(argv, self._launch(context).content, endpoint and endpoint.model, settings)
        version = digest(version, "github") if self._github else version
        return digest(version, "web_search") if self._web_search else version

    @property
    def _arguments(self) -> str:
        """All that it is started with, in which a user may have put a credential."""
        return shlex.join(self.argv)

    def _program_sources(self, context: Context) -> list[str]:
        """Digest the parts of the program itself that are the same on every machine."""
        launch = self._launch(context)
        found = [each for path, each in launch.digests.items() if _INSTALLED_SOURCE.search(path)]
        for program in launch.programs[:1]:
            if os.path.isabs(self.argv[0]) and is_script_of(program.path, context.root):
                found.append(launch.digests[os.path.realpath(program.path)])
        return found

    def _variables_read(self, context: Context) -> dict[str, str]:
        """Pick those of pytest's variables that its own code reads."""
        return self._reads_of(context).among(os.environ)

    def _reads_of(self, context: Context) -> Reads:
        if context.root not in self._reads:
            self._reads[context.root] = self._new_reads(context)
        return self._reads[context.root]

    def _new_reads(self, context: Context) -> Reads:
        (reads := Reads()).add_command(self._launch(context), context.root)
        return reads

    def _credentials(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Pick the variables that look like credentials, and those that the user named as such."""
        named = {*self._secrets, "EYEFUL_API_KEY", self._model and self._model.key_env}
        names = {*named, *credentials_among(variables)}
        return {name: value for name, value in variables.items() if name in names}

    def _tracker(self, context: Context) -> InputTracker:
        if context.root not in self._trackers:
            tracker = InputTracker(self._launch(context), context.root, context.answers)
            self._trackers[context.root] = tracker
        return self._trackers[context.root]

    def _endpoint(self, context: Context) -> ResolvedEndpoint | None:
        if self._model_is == "unused":
            return None
        return context.endpoints.for_reviewer(self._model)

    def _launch(self, context: Context) -> Launch:
        if context.root not in self._launches:
            try:
                self._launches[context.root] = self._new_launch(context)
            except EyefulError as error:
                raise EyefulError(f"Reviewer {self.name}: {error}") from None
        return self._launches[context.root]

    def _new_launch(self, context: Context) -> Launch:
        parts = (self.argv, self._sources, self._read, self._helpers)
        return prepare(*parts, context, in_image=bool(self.image))

    def _prepared(self, job: Job, request: Request) -> Job:
        """Write the program's settings into the scratch space, and give the job to run."""
        return job

    def _document(self, job: Job, outcome: Outcome) -> str | None:
        if self._output:
            return left_document(job, self._output)
        if any("{out}" in argument for argument in self.argv):
            return left_document(job, "findings.json")
        return outcome.stdout

    def _failure(self, outcome: Outcome, document: str | None) -> str | None:
        if outcome.stopped:
            return outcome.stopped
        if outcome.exit_code < 0:
            return f"was killed by signal {-outcome.exit_code}"
        if outcome.exit_code not in self._ok_exit:
            return f"exited with {outcome.exit_code}, and ok_exit is {self._ok_exit}"
        return "left no findings file of at most 16 MB" if document is None else None

    def _settings_in_secrets(self) -> list[tuple[str, str]]:
        """Give those of `secrets` that may steer it. A credential can be replaced at no cost."""
        given = ((name, os.environ.get(name, "")) for name in sorted(self._secrets))
        return [each for each in given if shows_no_credential(*each)]

    def _secret_values(self) -> dict[str, str]:
        if unset := [name for name in self._secrets if not os.environ.get(name)]:
            raise EyefulError(f"Reviewer {self.name} needs the variable {unset[0]}. Set it.")
        return {name: os.environ[name] for name in self._secrets}


def left_document(job: Job, path: str) -> str | None:
    """Give the text that a job left at `path` in its scratch space."""
    data = read_left_file(job.scratch / path, job.scratch, _LARGEST_DOCUMENT + 1)
    return None if data is None or len(data) > _LARGEST_DOCUMENT else decode(data)


def _filled_in(
    argv: Sequence[str], change: Change, scratch: Path, endpoint: ResolvedEndpoint | None
) -> tuple[str, ...]:
    (diff := scratch / "change.diff").write_bytes(change.diff.encode())
    values = {"base": change.base, "head": change.head}
    values |= {"diff": str(diff), "out": f"{scratch}/findings.json"}
    values["model"] = endpoint.model if endpoint else "{model}"
    return tuple(PLACEHOLDER.sub(lambda name: values[name[1]], argument) for argument in argv)


def _facts(request: Request, attempt: int) -> dict[str, str]:
    change = request.change
    env = {"EYEFUL_RUN": str(request.trial.run), "EYEFUL_ATTEMPT": str(attempt)}
    env |= {"EYEFUL_TITLE": change.title, "EYEFUL_BODY": change.body}
    env |= {"PYTHONHASHSEED": "0", "SOURCE_DATE_EPOCH": str(FIXED_TIME)}  # for equal requests
    if change.corpus:
        env["EYEFUL_CORPUS"] = str(change.corpus)
    return env
