"""The reviewer eyeful, read from its result.json."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import replace as with_fields
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable, one_of
from pytest_eyeful.model import (
    Change,
    Check,
    Condition,
    Finding,
    Oracle,
    Repro,
    Review,
    Spend,
    Usage,
    Verification,
)
from pytest_eyeful.repo.edits import Edit, usable_patch
from pytest_eyeful.review.command import Command, left_document
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox.protocol import Job, Outcome

_EXPERTS = {"panel": [], "single": ["generalist"], "fixed": ["correctness", "security"]}
_STRONGEST_FIRST = ("fix_verified", "reproduced", "pre_existing", "confirmed", "unverified")
_VERIFYING = ("repro", "fix", "judge")


class _EyefulRepro(Struct):
    run: str
    fails: str = ""
    oracle: Oracle | None = None
    test: Edit | None = None
    quote: str | None = None
    source: str | None = None


class _EyefulVerification(Struct):
    finding: str
    status: str
    repro: _EyefulRepro | None = None
    change: list[str] | None = None
    fixed: str | None = None
    fix: list[Edit] | None = None
    reason: str = ""


class _EyefulComment(Struct):
    finding: str
    subject: str
    path: str
    line: int
    kind: str
    discussion: str = ""
    severity: str | None = None
    decorations: list[str] | None = None
    repro: _EyefulRepro | None = None
    objection: str = ""


class _EyefulUsage(Struct):
    model: str = ""
    tokens: int = 0
    cached: int = 0
    micro_usd: int = 0


class _Run(Struct):
    role: str
    usage: _EyefulUsage
    error: str = ""


class _EyefulResult(Struct):
    comments: list[_EyefulComment] | None
    verifications: list[_EyefulVerification] | None = None
    runs: list[_Run] | None = None


class _Output(Struct):
    result: _EyefulResult
    match: dict[str, Any]


class Eyeful(Command):
    """Runs eyeful as a "panel", a "single" agent or a "fixed" pair, with Command's `options`."""

    def __init__(
        self,
        configuration: str = "panel",
        *,
        verification: str = "execution",
        agent: str = "claude",
        program: str = "eyeful",
        **options: Any,
    ) -> None:
        experts = _EXPERTS[one_of("configuration", configuration, *_EXPERTS)]
        self._verification = one_of("verification", verification, "execution", "read-only", "none")
        argv = [program, "review", *experts, "--base", "{base}", "--head", "{head}", "--yes"]
        argv += ["--no-detect", "--verification", verification.replace("-", "_")]
        super().__init__(options.pop("name", f"eyeful-{configuration}"), argv, **options)
        self._agent, self._helpers = agent, (agent, "python")

    def _prepared(self, job: Job, request: Request) -> Job:
        change, settings = request.change, {"agent": self._agent.rpartition("/")[2]}
        if key := job.env.get("TYPESAFE_API_KEY"):
            settings["typesafe_api_key"] = key
        home, folder = job.scratch / "home/.config", job.scratch / "run"
        (home / "eyeful").mkdir(parents=True)
        (home / "eyeful/settings.json").write_text(json.dumps(settings))
        (job.scratch / "description").write_text(change.description, encoding="utf-8")
        argv = (*job.argv, "--run", str(folder), "--description", f"{job.scratch}/description")
        env = {**job.env, "XDG_CONFIG_HOME": str(home)}
        return with_fields(job, argv=(*argv, *_test_flags(change)), env=env)

    def _document(self, job: Job, outcome: Outcome) -> str | None:
        result = left_document(job, "run/result.json")
        match = left_document(job, "run/stages/match.json") or "{}"
        return result and f'{{"result": {result}, "match": {match}}}'

    def parse(self, review: Review, request: Request) -> Review:
        change, asked = request.change, self._verification
        try:
            output = msgspec.json.decode(review.output, type=_Output)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Unreadable(f"its result.json is not as documented: {error}") from None
        runs = output.result.runs or []
        if broken := next((run for run in runs if run.error), None):
            raise Unreadable(f"its {broken.role} failed: {broken.error}")
        findings = tuple(_finding(each, output, change) for each in output.result.comments or ())
        # The gateway cannot tell calls that find from calls that verify, so use its own count.
        finding, verifying = (
            tuple(_usage(run.usage) for run in runs if (run.role in _VERIFYING) == part)
            for part in (False, True)
        )
        executed = asked == "execution" and any(_test_flags(change))
        condition: Condition = "execution" if executed else "read-only"
        return replace(
            review,
            findings=findings,
            spend=Spend(review.spend.seconds, finding or review.spend.usage),
            verified={} if asked == "none" else {condition: Spend(usage=verifying)},
        )


def _test_flags(change: Change) -> Iterator[str]:
    """Pass on the tests, unless they need an image or an environment that a reviewer lacks."""
    suite = change.tests
    if suite and not suite.image and suite.requirements is None:
        env = "".join(f"{name}={shlex.quote(value)} " for name, value in suite.env.items())
        for flag, command in (("--test-one", suite.one), ("--test", suite.all)):
            yield from (flag, f"env {env}{command}") if command else ()


def _finding(comment: _EyefulComment, output: _Output, change: Change) -> Finding:
    roots = output.match.get("root") or {}
    problem = roots.get(comment.finding, comment.finding)
    members = [
        each
        for each in output.result.verifications or ()
        if roots.get(each.finding, each.finding) == problem
    ]
    verdict = min(
        members,
        key=lambda each: (not comment.repro or each.repro != comment.repro, _rank(each.status)),
        default=_EyefulVerification(comment.finding, "unverified"),
    )
    repro = verdict.repro
    check = Verification(
        comment.kind == "open",
        comment.objection,
        executed=bool(repro),
        stopped_at=_gate(verdict) if repro else None,
        output=verdict.reason,
        oracle=repro.oracle if repro and _rank(verdict.status) < 2 else None,
        blocking="blocking" in (comment.decorations or ()),
    )
    return Finding(
        f"{comment.subject}\n{comment.discussion}".strip(),
        comment.path or None,
        comment.line or None,
        severity=comment.severity,
        fix=usable_patch(change, verdict.fix or []),
        repro=_repro(repro, change) if repro else None,
        verification=check,
    )


def _rank(status: str) -> int:
    return (*_STRONGEST_FIRST, status).index(status)


def _gate(verdict: _EyefulVerification) -> Check | None:
    if verdict.status == "fix_verified":
        return None
    if verdict.status == "reproduced":
        return "pass_to_pass" if verdict.fixed == "PASSED" else "fail_to_pass"
    if verdict.status == "pre_existing":
        return "introduced"
    if not verdict.change:
        return "runs"
    return "not_flaky" if len(set(verdict.change)) > 1 else "fails_as_claimed"


def _repro(theirs: _EyefulRepro, change: Change) -> Repro:
    patch = usable_patch(change, [theirs.test] if theirs.test else [])
    return Repro(theirs.run, patch, theirs.fails, theirs.oracle, theirs.quote, theirs.source)


def _usage(told: _EyefulUsage) -> Usage:
    usd = told.micro_usd / 1e6 if told.micro_usd or not told.tokens else None
    # It does not part input from output, so the user's prices must not apply to it.
    model = f"{told.model} (by eyeful's count)"
    return Usage(model, input_tokens=told.tokens, cached_tokens=told.cached, usd=usd)
