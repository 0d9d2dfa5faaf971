"""pytest-eyeful comment"""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from pytest_eyeful.cli.common import LATEST, say
from pytest_eyeful.cli.github import GitHub, Refused, is_repository
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.store.tables import as_row, read_json, read_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "report", nargs="?", type=Path, default=LATEST, metavar="RUN", help=f"default: {LATEST}"
    )
    parser.add_argument("--repo", metavar="OWNER/REPO", help="default: GITHUB_REPOSITORY")
    parser.add_argument("--pr", type=int, metavar="N", help="default: the workflow's pull request")
    parser.add_argument("--key", default="report", help="tells apart comments of several jobs")


def run(arguments: Namespace) -> None:
    path = arguments.report
    text = read_text(path / "report.md" if path.is_dir() else path)
    repo = arguments.repo or os.environ.get("GITHUB_REPOSITORY", "")
    if not is_repository(repo):
        raise EyefulError("Name the repository: --repo OWNER/REPO.")
    event_file = os.environ.get("GITHUB_EVENT_PATH")
    event = as_row(event_file, read_json(Path(event_file))).fields if event_file else {}
    number = arguments.pr or _pull_request(event)
    if not number and event_file:
        return say("This workflow is not on a pull request, so there is nowhere to comment.")
    if not number:
        raise EyefulError("Name the pull request: --pr N.")
    github = GitHub(longest_wait=300)
    if not github.token:
        raise EyefulError("Set GITHUB_TOKEN to a token that may write to pull requests.")
    marker = f"<!-- pytest-eyeful:{re.sub(r'[^A-Za-z0-9]+', '_', arguments.key)} -->"
    try:
        say(_post(github, repo, number, marker, text))
    except Refused as refusal:
        if refusal.status != 403:
            raise
        if not _has_read_only_token(event, repo):
            fix = "Give the job `permissions: pull-requests: write`."
            raise EyefulError(f"{refusal} {fix}") from None
        say("A fork's token is read-only, so nothing was posted. The job's summary has the report.")
    return None


def _pull_request(event: dict[str, Any]) -> int | None:
    started_by = (event.get("workflow_run") or {}).get("pull_requests") or [{}]
    number = (event.get("pull_request") or event.get("issue") or started_by[0]).get("number")
    return int(number) if number else None


def _has_read_only_token(event: dict[str, Any], repo: str) -> bool:
    head = (event.get("pull_request") or {}).get("head") or {}
    from_fork = "repo" in head and (head["repo"] or {}).get("full_name") != repo
    return from_fork or os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"


def _post(github: GitHub, repo: str, number: int, marker: str, text: str) -> str:
    comments, body = f"/repos/{repo}/issues/{number}/comments", {"body": f"{marker}\n{text}"}
    marked = [x for x in github.items(comments) if (x.get("body") or "").startswith(marker)]
    # Anyone can paste the marker, and a token with write access could edit their comment.
    me = _login(github) if marked else None
    for comment in reversed(marked):
        author = comment.get("user") or {}
        if author.get("login") == me if me else author.get("type") == "Bot":
            github.call("PATCH", f"/repos/{repo}/issues/comments/{comment['id']}", body)
            return f"Updated the comment on {repo}#{number}."
    github.call("POST", comments, body)
    return f"Commented on {repo}#{number}."


def _login(github: GitHub) -> str | None:
    """None for a workflow's or an app's token, which has no user."""
    try:
        return str(github.call("GET", "/user")["login"])
    except Refused:
        return None
