"""The objects of GitHub's REST API, with every field that its description requires."""

import base64
import posixpath
from urllib.parse import quote

from pytest_eyeful.review.github.conversation import Conversation, Json, Post
from pytest_eyeful.review.github.pull_request import (
    AUTHOR,
    BASE,
    BOT,
    DATE,
    HEAD,
    HOST,
    NAME,
    NUMBER,
    OWNER,
    REPOSITORY,
    URL,
    Entry,
)

DATES = {"created_at": DATE, "updated_at": DATE}
_WEB = f"http://{HOST}/{REPOSITORY}"
_USER_LINKS = "avatar events followers following gists organizations received_events repos starred"
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare
    contents contributors deployments downloads events forks git_commits git_refs git_tags hooks
    issue_comment issue_events issues keys labels languages merges milestones notifications pulls
    releases stargazers statuses subscribers subscription tags teams trees"""
_REPOSITORY_COUNTS = """forks forks_count network_count open_issues open_issues_count size
    stargazers_count subscribers_count watchers watchers_count"""
_REPOSITORY_FLAGS = """archived disabled fork has_discussions has_downloads has_issues has_pages
    has_projects has_wiki"""


def merged(*parts: Json) -> Json:
    return {name: value for part in parts for name, value in part.items()}


def each(names: str, value: object = None) -> Json:
    return dict.fromkeys(names.split(), value)


def node(kind: str, id: int) -> Json:
    return {"id": id, "node_id": f"{kind}_{id}"}


def _links(url: str, names: str) -> Json:
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _hrefs(**urls: str) -> Json:
    return {"_links": {name: {"href": url} for name, url in urls.items()}}


class Resources:
    """Links to the API start with `api`, which is the address that the bot itself used."""

    def __init__(self, talk: Conversation, api: str) -> None:
        self.talk, self.pull, self.change, self.api = talk, talk.pull, talk.pull.change, api
        self.url = f"{api}/repos/{REPOSITORY}"
        self.pull_url, self.issue_url = f"{self.url}/pulls/{NUMBER}", f"{self.url}/issues/{NUMBER}"

    def user(self, login: str = BOT) -> Json:
        url = f"{self.api}/users/{quote(login)}"
        id, kind = {BOT: (1, "Bot"), OWNER: (2, "Organization")}.get(login, (3, "User"))
        return merged(
            {"login": login, **node("U", id), "type": kind, "site_admin": False, "url": url},
            {"html_url": f"http://{HOST}/{quote(login)}", "gravatar_id": ""},
            _links(url, f"{_USER_LINKS} subscriptions"),
        )

    def profile(self, login: str = BOT) -> Json:
        unsaid = each("bio blog company email hireable location name")
        counts = each("followers following public_gists public_repos", 0)
        return self.user(login) | unsaid | counts | DATES

    def repository(self) -> Json:
        return merged(
            {**node("R", 1), "name": NAME, "full_name": REPOSITORY, "owner": self.user(OWNER)},
            {"url": self.url, "private": True, "default_branch": BASE, "pushed_at": DATE},
            each("html_url svn_url", _WEB) | each("clone_url git_url ssh_url", f"{_WEB}.git"),
            each("description homepage language license mirror_url") | DATES,
            each(_REPOSITORY_COUNTS, 0) | each(_REPOSITORY_FLAGS, False),
            _links(self.url, _REPOSITORY_LINKS),
        )

    def issue(self) -> Json:
        links = {"html_url": URL, "diff_url": f"{URL}.diff", "patch_url": f"{URL}.patch"}
        return merged(
            {**node("PR", 1), "number": NUMBER, "url": self.issue_url, "html_url": URL},
            {"title": self.talk.title, "body": self.talk.description or None, "state": "open"},
            {"user": self.user(AUTHOR), "author_association": "MEMBER", "assignees": []},
            {"labels": self.labels(), "comments": len(self.talk.all("comment"))},
            {"repository_url": self.url, "pull_request": {"url": self.pull_url, **links}},
            each("assignee closed_at milestone") | each("draft locked", False) | DATES,
            _links(self.issue_url, "comments events labels"),
        )

    def pull_request(self) -> Json:
        url, issue = self.pull_url, self.issue()
        links = {"issue": self.issue_url, "comments": issue["comments_url"]}
        links |= {"commits": f"{url}/commits", "statuses": f"{self.url}/statuses/{HEAD}"}
        links |= {"review_comments": f"{url}/comments"}
        links |= {"review_comment": f"{self.url}/pulls/comments{{/number}}"}
        owned = {"repo": self.repository(), "user": self.user(OWNER)}
        return merged(
            issue.pop("pull_request") | issue | {"url": url},
            {f"{name}_url": link for name, link in links.items()},
            _hrefs(self=url, html=URL, **links),
            {
                side: {"label": f"{OWNER}:{ref}", "ref": ref, "sha": self.pull.commit(ref), **owned}
                for side, ref in (("base", BASE), ("head", HEAD))
            },
            {"additions": self.pull.count("+"), "deletions": self.pull.count("-"), "commits": 1},
            {"changed_files": len(self.pull.files), "merge_commit_sha": self.change.head},
            {"review_comments": len(self.talk.shown("inline"))},
            {"mergeable": True, "mergeable_state": "clean"},
            each("auto_merge merged_at merged_by") | each("maintainer_can_modify merged", False),
            each("requested_reviewers requested_teams", []),
        )

    def labels(self) -> list[Json]:
        plain = {"color": "ededed", "default": False, "description": ""}
        plain |= each("archived_at archived_by")
        return [
            {**node("LA", id), "name": name, "url": f"{self.url}/labels/{quote(name)}", **plain}
            for id, name in enumerate(self.talk.labels, 1)
        ]

    def files(self) -> list[Json]:
        return [
            merged(
                {"filename": path, "status": file.status, "sha": self.pull.tree(sha)[path].sha},
                {"additions": file.count("+"), "deletions": file.count("-")},
                {"changes": file.count("+") + file.count("-")},
                {f"{kind}_url": f"{_WEB}/{kind}/{sha}/{quote(path)}" for kind in ("blob", "raw")},
                {"contents_url": f"{self.url}/contents/{quote(path)}?ref={sha}"},
                ({"patch": file.patch} if file.patch else {}),
                ({"previous_filename": file.old} if file.status == "renamed" else {}),
            )
            for path, file in self.pull.files.items()
            for sha in [self.change.head if file.new else self.change.base]
        ]

    def commit(self, sha: str) -> Json:
        base, url = self.change.base, f"{self.url}/commits/{sha}"
        tree = self.pull.root(sha)
        inner = merged(
            {"message": "Base" if sha == base else "Change", "comment_count": 0, "url": url},
            each("author committer", {"name": AUTHOR, "email": f"{AUTHOR}@{HOST}", "date": DATE}),
            {"tree": {"sha": tree, "url": f"{self.url}/git/trees/{tree}"}},
        )
        return merged(
            {"sha": sha, "node_id": f"C_{sha}", "url": url, "html_url": f"{_WEB}/commit/{sha}"},
            {"commit": inner, **each("author committer", self.user(AUTHOR))},
            {"parents": [{"sha": base, "url": f"{self.url}/commits/{base}"}] * (sha != base)},
            _links(url, "comments"),
        )

    def content(self, commit: str, path: str, entry: Entry) -> Json:
        url = f"{self.url}/contents/{quote(path)}?ref={commit}"
        git, html = f"{self.url}/git/{entry.type}s/{entry.sha}", f"{_WEB}/blob/{commit}/"
        return merged(
            {"type": "dir" if entry.type == "tree" else "file", "name": posixpath.basename(path)},
            {"path": path, "sha": entry.sha, "size": entry.size, "url": url, "git_url": git},
            each("html_url download_url", html + quote(path)),
            {"_links": {"self": url, "git": git, "html": html + quote(path)}},
        )

    def blob(self, sha: str, data: bytes) -> Json:
        about = {"sha": sha, "node_id": f"B_{sha}", "url": f"{self.url}/git/blobs/{sha}"}
        content = base64.encodebytes(data).decode()
        return about | {"size": len(data), "encoding": "base64", "content": content}

    def post(self, post: Post) -> Json:
        prefix, route, anchor = {
            "comment": ("IC", f"{self.url}/issues/comments", "issuecomment-"),
            "review": ("PRR", f"{self.pull_url}/reviews", "pullrequestreview-"),
            "inline": ("PRRC", f"{self.url}/pulls/comments", "discussion_r"),
        }[post.kind]
        url, html = f"{route}/{post.id}", f"{URL}#{anchor}{post.id}"
        shown = {**node(prefix, post.id), "url": url, "html_url": html, "body": post.body}
        shown |= {"user": self.user(), "author_association": "NONE", **DATES}
        if post.kind == "comment":
            return shown | {"issue_url": self.issue_url}
        shown |= {"pull_request_url": self.pull_url}
        shown |= each("commit_id original_commit_id", self.change.head)
        shown |= _hrefs(self=url, html=html, pull_request=self.pull_url)
        if post.kind == "review":
            submitted = {} if post is self.talk.pending else {"submitted_at": DATE}
            return shown | {"state": post.state, **submitted}
        rows = self.pull.files[post.path or ""].patch.split("\n")[: (post.position or -1) + 1]
        place = {"side": post.side, "start_side": post.start_side, "in_reply_to_id": post.reply_to}
        place |= each("line original_line", post.line)
        place |= each("start_line original_start_line", post.start_line)
        return merged(
            shown | {name: value for name, value in place.items() if value},
            each("position original_position", post.position or 1),
            {"path": post.path, "subject_type": "line" if post.line else "file"},
            {"diff_hunk": "@@" + "\n".join(["", *rows]).rpartition("\n@@")[2] if rows else ""},
            {"pull_request_review_id": post.review},
        )
