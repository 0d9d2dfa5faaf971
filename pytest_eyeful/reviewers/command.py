"""A reviewer that is a program."""

import contextlib
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Halt, Unreadable
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.model import Change, Identity, Review, Spend, Trial
from pytest_eyeful.reviewers.formats import FIELDS, Reader
from pytest_eyeful.reviewers.launch import PLACEHOLDER, Launch, prepare
from pytest_eyeful.reviewers.reviewer import Reviewer
from pytest_eyeful.sandbox.protocol import MEBIBYTE, Door, Job, Outcome
from pytest_eyeful.sandbox.scratch import read_left_file
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.tables import decode
from pytest_eyeful.text import clip, tail
from pytest_eyeful.workbench import Workbench
from pytest_eyeful.workbench.checkouts import working_copy

if TYPE_CHECKING:
    from pytest_eyeful.llm.gateway import Gateway

ATTEMPTS = 3
CHECKOUT = "/checkout"
"""Stands for the scratch checkout in kept output, which is then the same on every machine."""
_LARGEST_DOCUMENT = 16 * MEBIBYTE
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)

Paths = Sequence[str | os.PathLike[str]]


class Command(Reviewer):
    """Runs `argv` in the sandbox, in a checkout of the change's head.

    `{diff}`, `{base}`, `{head}` and `{out}` are filled in. Findings come from the file `{out}`
    where it is used, and else from standard output. docs/reviewers.md has every argument.
    """

    helpers: tuple[str, ...] = ()
    """Other programs that an adapter's program starts."""

    def __init__(
        self,
        name: str,
        argv: Paths,
        *,
        sources: Paths = (),
        read: Paths = (),
        env: Mapping[str, str] | None = None,
        ok_exit: Collection[int] = (0,),
        timeout: float = 900,
        image: str | None = None,
        hosts: Sequence[str] = (),
        secrets: Sequence[str] = (),
        fields: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(name)
        lists = {"argv": argv, "sources": sources, "read": read, "hosts": hosts, "secrets": secrets}
        for option, value in (*lists.items(), ("ok_exit", ok_exit)):
            if isinstance(value, str | int | os.PathLike):
                raise EyefulError(f"Reviewer {name}: {option} must be a list, not {value!r}.")
        if not argv and not image:
            raise EyefulError(f"Reviewer {name}: argv is empty. Name the program to run.")
        if unknown := sorted(set(fields or ()) - {"findings", *FIELDS}):
            known = ", ".join(FIELDS)
            raise EyefulError(f"Reviewer {name}: fields takes findings, {known}; not {unknown[0]}.")
        self.argv = tuple(map(str, argv))
        self.image = image
        self._sources, self._read = tuple(map(Path, sources)), tuple(map(Path, read))
        self._env = {variable: str(value) for variable, value in (env or {}).items()}
        self._ok_exit, self._timeout = sorted(ok_exit), timeout
        self._hosts, self._secrets, self._fields = tuple(hosts), tuple(secrets), fields
        self._launches: dict[Path, Launch] = {}

    def identity(self, bench: Workbench) -> Identity:
        endpoint = self._endpoint()
        model = endpoint.model if endpoint else None
        argv = [Path(each).name if os.path.isabs(each) else each for each in self.argv]
        env = {name: value for name, value in self._env.items() if not _SECRET_NAME.search(name)}
        settings = (env, self._ok_exit, self._timeout, self.image, self._hosts, self._fields)
        return Identity(
            self.name, digest(argv, self._launch(bench).content, model, settings), model
        )

    def is_cached(self, change: Change, trial: Trial, bench: Workbench) -> bool:
        key = self._key(change, trial.run, bench)
        return not bench.fresh and bench.cache.get("reviews", key, Review) is not None

    def review(self, change: Change, trial: Trial, bench: Workbench, reader: Reader) -> Review:
        key = self._key(change, trial.run, bench)
        with bench.cache.lock("reviews", key):
            review = None if bench.fresh else bench.cache.get("reviews", key, Review)
            # Output is read anew, so that a better reader needs no new review.
            review = review and self._with_findings(review, change, reader)
            if review is None or _failed(review):
                review = self._until_it_works(change, trial.run, bench, reader)
                if not _failed(review):
                    bench.cache.put("reviews", key, replace(review, findings=()))
        spend = bench.meter.priced(review.spend)
        return replace(review, output=clip(review.output, 256_000), spend=spend)

    # Steps that adapters for particular programs replace

    def _endpoint(self) -> endpoints.Endpoint | None:
        return endpoints.for_reviewers()

    def _run(self, job: Job, change: Change, bench: Workbench) -> tuple[Outcome, str | None]:
        """The outcome, and the findings document where there is one."""
        outcome = bench.sandbox.run(job)
        if not any("{out}" in argument for argument in self.argv):
            return outcome, outcome.stdout
        return outcome, left_document(job.scratch / "findings.json", job)

    def _parse(self, review: Review, change: Change, reader: Reader) -> Review:
        return replace(review, findings=reader.read(review.output, CHECKOUT, self._fields))

    # The rest is the same for all

    def _launch(self, bench: Workbench) -> Launch:
        if bench.root not in self._launches:
            try:
                self._launches[bench.root] = prepare(
                    self.argv,
                    self._sources,
                    self._read,
                    self.helpers,
                    bench,
                    in_image=bool(self.image),
                )
            except EyefulError as error:
                raise EyefulError(f"Reviewer {self.name}: {error}") from None
        return self._launches[bench.root]

    def _key(self, change: Change, run: int, bench: Workbench) -> str:
        endpoint = self._endpoint()
        return digest(
            change.id,
            run,
            bench.sandbox.kind,
            endpoint and (endpoint.base_url, sorted(endpoint.headers)),
            self.identity(bench).version,
            self.argv,
            self._env,
            self._launch(bench).runtime,
            self.image and bench.sandbox.image_id(self.image),
            [str(path) for path in self._read],  # a new grant can lift an exclusion
        )

    def _until_it_works(self, change: Change, run: int, bench: Workbench, reader: Reader) -> Review:
        spent = Spend()
        for number in range(1, ATTEMPTS + 1):
            review, trouble = self._attempt(change, run, number, bench)
            review = self._with_findings(review, change, reader)
            spent += review.spend
            if isinstance(trouble, Halt) or (trouble and number == ATTEMPTS):
                raise trouble
            if not trouble and not _failed(review):
                break
        return replace(review, attempts=number, spend=spent)

    def _with_findings(self, review: Review, change: Change, reader: Reader) -> Review:
        try:
            return review if review.failure else self._parse(review, change, reader)
        except Unreadable as error:
            return replace(review, failure=f"gave output that cannot be read: {error}")

    def _attempt(
        self, change: Change, run: int, number: int, bench: Workbench
    ) -> tuple[Review, EyefulError | None]:
        """One try, and any trouble at the gateway, which voids it whatever the reviewer said."""
        launch, secrets = self._launch(bench), self._secret_values()
        with working_copy(change) as (scratch, checkout), self._gateway(bench) as gateway:
            (scratch / "change.diff").write_bytes(change.diff.encode())
            values = {"base": change.base, "head": change.head}
            values |= {"diff": f"{scratch}/change.diff", "out": f"{scratch}/findings.json"}
            argv = tuple(PLACEHOLDER.sub(lambda name: values[name[1]], a) for a in launch.argv)
            env = launch.env | {"EYEFUL_RUN": str(run), "EYEFUL_ATTEMPT": str(number)}
            env |= {"EYEFUL_TITLE": change.title}
            env |= {"EYEFUL_CORPUS": str(change.corpus)} if change.corpus else {}
            env |= (gateway.environment() if gateway else {}) | self._env | secrets
            door = Door(gateway.port, gateway.socket) if gateway else None
            policy = launch.policy(change, bench)
            job = Job(argv, scratch, checkout, env, policy, self._timeout, door, self.image)
            outcome, document = self._run(job, change, bench)

        hidden = [*secrets.values(), *(v for n, v in self._env.items() if _SECRET_NAME.search(n))]

        def kept(text: str) -> str:
            text = endpoints.redact(text.replace(str(scratch), ""), hidden)
            return gateway.visit.redact(text) if gateway else text

        review = Review(
            failure=self._failure(outcome, document),
            output=kept(outcome.stdout if document is None else document),
            stderr=tail(kept(outcome.stderr), 16_000),
            spend=Spend(round(outcome.seconds, 3)),
            sandbox=bench.sandbox.kind,
            audit=outcome.audit,
        )
        if not gateway:
            return review, None
        visit = gateway.visit
        if visit.calls:
            transcript = [
                replace(call, request=kept(call.request), response=kept(call.response))
                for call in visit.calls
            ]
            bench.cache.put("transcripts", name := digest(transcript), transcript)
            usage = tuple(call.usage for call in visit.calls if call.usage)
            spend = replace(review.spend, usage=usage)
            review = replace(review, spend=spend, transcript=f"{name}.json")
        if visit.refusal and not review.failure:
            review = replace(review, failure=f"had every model call refused, with {visit.refusal}")
        if visit.refused_hosts:
            advice = f"The gateway refused it. To allow it: hosts={sorted(visit.refused_hosts)}"
            review = replace(review, stderr=f"{review.stderr}\n{advice}")
        return review, visit.trouble

    def _failure(self, outcome: Outcome, document: str | None) -> str | None:
        if outcome.stopped:
            return outcome.stopped
        if outcome.exit_code < 0:
            return f"was killed by signal {-outcome.exit_code}"
        if outcome.exit_code not in self._ok_exit:
            return f"exited with {outcome.exit_code}, and ok_exit is {self._ok_exit}"
        return "left no findings file of at most 16 MB" if document is None else None

    def _gateway(self, bench: Workbench) -> "contextlib.AbstractContextManager[Gateway | None]":
        endpoint = self._endpoint()
        if not endpoint and not self._hosts:
            return contextlib.nullcontext()
        from pytest_eyeful.llm.gateway import Gateway

        return Gateway(endpoint, bench.meter, self._hosts)

    def _secret_values(self) -> dict[str, str]:
        if unset := [name for name in self._secrets if not os.environ.get(name)]:
            raise EyefulError(f"Reviewer {self.name} needs the variable {unset[0]}. Set it.")
        return {name: os.environ[name] for name in self._secrets}


def left_document(path: Path, job: Job) -> str | None:
    data = read_left_file(path, job.scratch, _LARGEST_DOCUMENT + 1)
    return None if data is None or len(data) > _LARGEST_DOCUMENT else decode(data)


def _failed(review: Review) -> bool:
    """An excluded review is final however it ended: another try would hide the look."""
    return bool(review.failure) and not (review.audit and review.audit.forbidden)
