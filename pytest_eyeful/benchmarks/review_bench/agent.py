"""A reviewer packaged to ReviewBench's agent contract."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Review
from pytest_eyeful.review.command import CHECKOUT, Command
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.text import embedded_json

# The real names would let an agent recall the pull request.
_NWO, _NUMBER = "subject/change", 1


class ReviewBenchAgent(Command):
    """The agent in `image`. `config` becomes RB_CONFIG_*, and `options` are those of Command."""

    _output = "out/findings.json"

    def __init__(
        self, name: str, image: str, *, config: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        settings = {
            f"RB_CONFIG_{re.sub('[^A-Z0-9]', '_', key.upper())}": value
            for key, value in (config or {}).items()
        }
        env = {**settings, **options.pop("env", {})}
        super().__init__(name, [], image=image, env=env, **options)

    def _prepared(self, job: Job, request: Request) -> Job:
        change = request.change
        mounts = {
            "/work/repo": job.cwd,
            "/work/pr": job.scratch / "pr",
            "/work/out": job.scratch / "out",
        }
        for folder in mounts.values():
            folder.mkdir(exist_ok=True)
        pull_request = {"repo": f"https://github.com/{_NWO}", "nwo": _NWO, "pr_number": _NUMBER}
        pull_request |= {
            "base": change.base,
            "head": change.head,
            "title": change.title,
            "body": change.body,
        }
        (job.scratch / "pr/pr.json").write_text(json.dumps(pull_request))
        (job.scratch / "pr/diff.patch").write_bytes(change.diff.encode())
        env = {
            "RB_NWO": _NWO,
            "RB_PR_NUMBER": str(_NUMBER),
            "RB_BASE": change.base,
            "RB_HEAD": change.head,
            "RB_AGENT": self.name,
            "RB_DIFF": "/work/pr/diff.patch",
            "RB_PR_JSON": "/work/pr/pr.json",
            "RB_OUT": "/work/out/findings.json",
            "RB_ATTEMPT": job.env["EYEFUL_ATTEMPT"],
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "safe.directory",
            "GIT_CONFIG_VALUE_0": "/work/repo",
            **job.env,
        }
        if "OPENAI_BASE_URL" in env:
            env["RB_MODEL_BASE_URL"] = env["OPENAI_BASE_URL"]
        return replace(job, env=env, mounts=mounts)

    def parse(self, review: Review, request: Request) -> Review:
        document = next((each.value for each in embedded_json(review.output)), None)
        about = document.get("pr") if isinstance(document, dict) else None
        told = (about.get("head"), about.get("pr_number")) if isinstance(about, dict) else None
        if told != (request.change.head, _NUMBER):
            raise Unreadable("its `pr` must repeat the head and pr_number of pr.json")
        findings = request.reader.read(review.output, CHECKOUT, self._fields)
        return msgspec.structs.replace(review, findings=findings)
