"""The reviewer revmux."""

import dataclasses
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Review, Usage
from pytest_eyeful.review.agents.prompts import with_description
from pytest_eyeful.review.command import CHECKOUT, PROGRAMS, Command
from pytest_eyeful.review.formats.reader import located
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.text import line_range


class _RevmuxFinding(Struct):
    title: str
    body: str = ""
    file: str = ""
    line: int = 0
    end_line: int = 0
    severity: str | None = None


class _Agents(Struct):
    degraded: list[str] | None = None


class _Stats(Struct):
    tokens: int = 0


class _RevmuxReport(Struct):
    findings: list[_RevmuxFinding] | None
    sources: _Agents
    stats: _Stats


class Revmux(Command):
    """Runs revmux with one of its profiles. `options` are those of Command."""

    def __init__(
        self,
        profile: str = "claude-only",
        *,
        agent: str = "claude",
        program: str = "revmux",
        **options: Any,
    ) -> None:
        argv = ["python", f"{PROGRAMS}/revmux_round.py", "{base}", "{head}"]
        argv += [program.rpartition("/")[2], "--profile", profile, "--no-tui"]
        argv += ["--preserve-anthropic-api-key"]
        super().__init__(options.pop("name", "revmux"), argv, **{"ok_exit": (0, 1), **options})
        self._helpers = program, agent

    def _prepared(self, job: Job, request: Request) -> Job:
        """Add the description to a copy of the program, since an edit would void cached reviews."""
        if not (change := request.change).body:
            return job
        script, copy = PROGRAMS / "revmux_round.py", job.scratch / "round.py"
        scope = f"(scope + {with_description('', change)!a}, encoding='utf-8')"
        copy.write_text(script.read_text().replace("(scope)", scope))
        return dataclasses.replace(job, argv=(job.argv[0], str(copy), *job.argv[2:]))

    def parse(self, review: Review, request: Request) -> Review:
        try:
            report = msgspec.json.decode(review.output, type=_RevmuxReport)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Unreadable(f"its report is not as documented: {error}") from None
        if report.sources.degraded:
            raise Unreadable(f"some of its agents failed: {', '.join(report.sources.degraded)}")
        findings = (
            Finding(
                f"{each.title}\n{each.body}".strip(),
                each.file or None,
                *line_range(each.line, each.end_line),
                each.severity,
            )
            for each in report.findings or ()
        )
        told = Usage("revmux (by its own count)", input_tokens=report.stats.tokens)
        return replace(
            review,
            findings=tuple(located(finding, CHECKOUT) for finding in findings),
            spend=replace(review.spend, usage=review.spend.usage or (told,)),
        )
