"""The routes of GitHub's REST API that review bots use."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable

from msgspec import convert

from pytest_eyeful.review.github.conversation import Conversation, Json, Kind, Post
from pytest_eyeful.review.github.pull_request import (
    BASE,
    HEAD,
    NUMBER,
    OWNER,
    REPOSITORY,
    URL,
    Lacking,
    Refused,
)
from pytest_eyeful.review.github.resources import DATES, Resources, each, merged, node

_LANGUAGES = merged(
    {".py": "Python", ".js": "JavaScript", ".ts": "TypeScript", ".tsx": "TypeScript"},
    {".go": "Go", ".rs": "Rust", ".java": "Java", ".kt": "Kotlin", ".rb": "Ruby", ".php": "PHP"},
    {".c": "C", ".cpp": "C++", ".cs": "C#", ".swift": "Swift", ".sh": "Shell"},
)
_KINDS: dict[str, Kind] = {"issues": "comment", "pulls": "inline"}
_LIMIT = {"limit": 5000, "remaining": 5000, "used": 0, "reset": 4102444800}
_LIMITS = {"rate": _LIMIT, "resources": each("core graphql search", _LIMIT)}
_MAY_WRITE = {"permission": "write", "role_name": "write", "user": None}


class Call(Resources):
    """One request. A handler answers with an object or a post, a list of them to page, or bytes."""

    def __init__(
        self, talk: Conversation, api: str, query: Json, sent: object, accept: str
    ) -> None:
        super().__init__(talk, api)
        self.query, self.accept = query, accept
        self.sent: Json = convert({"labels": sent} if isinstance(sent, list) else sent or {}, Json)

    def answer(self, method: str, path: str) -> tuple[int, object]:
        # A bot may look for a linked issue or shared settings. A post there would be lost.
        named = re.match(r"/repos/([^/]+/[^/]+)(?:/(?:pulls|issues)/(\d+))?", path)
        if named and (named[1] != REPOSITORY or int(named[2] or NUMBER) != NUMBER):
            raise Refused if method == "GET" else Lacking(f"{method} {path}")
        for (verbs, pattern, status), handler in ROUTES.items():
            if method in verbs.split() and (found := re.fullmatch(pattern, path)):
                return status, self._shown(handler(self, *found.groups()))
        raise Lacking(f"{method} {path}")

    def _shown(self, answer: object) -> object:
        if isinstance(answer, list):
            return list(map(self._shown, answer))
        return self.post(answer) if isinstance(answer, Post) else answer

    def or_diff(self, shown: Json, diff: str) -> Json | bytes:
        return diff.encode() if re.search(r"\b(diff|patch)\b", self.accept) else shown

    def graphql(self) -> Json:
        from pytest_eyeful.review.github import graph  # its parser is slow to load

        return graph.answer(self.talk, self.sent)

    def open_pulls(self) -> list[Json]:
        wanted = {"state": ("open", "all"), "base": (BASE,), "head": (HEAD, f"{OWNER}:{HEAD}")}
        fits = all(self.query.get(name, values[0]) in values for name, values in wanted.items())
        return [self.pull_request()] * fits

    def edit_pull(self) -> Json:
        self.talk.describe(self.sent)
        return self.pull_request()

    def one_commit(self, ref: str) -> Json | bytes:
        is_head = (sha := self.pull.commit(ref)) == self.change.head
        shown = self.commit(sha) | {"files": self.files() * is_head}
        return self.or_diff(shown, self.change.diff * is_head)

    def compare(self, old: str, new: str) -> Json | bytes:
        old, new = self.pull.commit(old), self.pull.commit(new)
        ahead, behind = (int(old != new == sha) for sha in (self.change.head, self.change.base))
        shown = merged(
            each("url html_url permalink_url diff_url patch_url", f"{URL}/files"),
            {"status": "ahead" if ahead else "behind" if behind else "identical"},
            {"ahead_by": ahead, "behind_by": behind, "total_commits": ahead},
            {"base_commit": self.commit(old)},
            {"merge_base_commit": self.commit(new if behind else old)},
            {"commits": [self.commit(new)] * ahead, "files": self.files() * ahead},
        )
        return self.or_diff(shown, self.change.diff * ahead)

    def branch(self, name: str) -> Json:
        url, commit = f"{self.url}/branches/{name}", self.commit(self.pull.commit(name))
        open_to_all = {"protected": False, "protection": {}, "protection_url": f"{url}/protection"}
        return {"name": name, "commit": commit, "_links": each("self html", url), **open_to_all}

    def contents(self, path: str | None) -> object:
        commit, path = self.pull.commit(self.query.get("ref", "")), (path or "").strip("/")
        tree = self.pull.tree(commit)
        if path and path not in tree:
            raise Refused
        if not path or tree[path].type != "blob":  # a tuple, since GitHub does not page a folder
            inside = (name for name in tree if posixpath.dirname(name) == path)
            return tuple(self.content(commit, name, tree[name]) for name in inside)
        blob = self.one_blob(tree[path].sha)
        return blob if isinstance(blob, bytes) else blob | self.content(commit, path, tree[path])

    def one_blob(self, sha: str) -> Json | bytes:
        if not self.pull.holds("blob", sha):
            raise Refused
        data = self.pull.git("cat-file", "blob", sha)
        return data if "raw" in self.accept else self.blob(sha, data)

    def one_tree(self, name: str) -> Json:
        sha = name if self.pull.holds("tree", name) else self.pull.commit(name)
        entries = self.pull.tree(sha).items()
        listed = [(path, e) for path, e in entries if "recursive" in self.query or "/" not in path]
        tree = [{"path": path, **entry._asdict()} for path, entry in listed]
        return {"sha": sha, "truncated": False, "tree": tree}

    def languages(self) -> Json:
        sizes = Counter[str]()
        for path, entry in self.pull.tree(self.change.base).items():
            if language := _LANGUAGES.get(posixpath.splitext(path)[1]):
                sizes[language] += entry.size
        return dict(sizes.most_common())

    def label(self, kept: list[str]) -> list[Json]:
        given = convert(self.sent.get("labels", []), list[str | dict[str, str]])
        names = [label if isinstance(label, str) else label["name"] for label in given]
        self.talk.labels = list(dict.fromkeys([*kept, *names]))
        return self.labels()

    def note(self, kind: str, **fields: object) -> Json:
        """Accept what is no part of a review, such as a reaction or a status."""
        return {**node(kind, next(self.talk.ids)), **DATES, **fields}

    def status(self) -> Json:
        given = {"context": "default", **each("avatar_url description target_url"), **self.sent}
        return self.note("SC", **given | {"url": f"{self.url}/statuses", "creator": self.user()})


_REPO = f"/repos/{REPOSITORY}"
_PULL, _ISSUE = f"{_REPO}/pulls/{NUMBER}", f"{_REPO}/issues/{NUMBER}"
_COMMENT, _REVIEW = rf"{_REPO}/(issues|pulls)/comments/(\d+)", rf"{_PULL}/reviews/(\d+)"
_COMMENTS = f"{_REPO}/(issues|pulls)/(?:{NUMBER}/)?comments"
_REPLIES = rf"{_PULL}/comments/(\d+)/replies"
_REACTIONS = rf"(?:{_ISSUE}|{_REPO}/(?:issues|pulls)/comments/\d+)/reactions"

ROUTES: dict[tuple[str, str, int], Callable[..., object]] = {
    ("POST", "/graphql", 200): Call.graphql,
    ("GET", "/user", 200): Call.profile,
    ("GET", "/users/([^/]+)", 200): Call.profile,
    ("GET", "/rate_limit", 200): lambda c: _LIMITS,
    ("GET", _REPO, 200): Call.repository,
    ("GET", f"{_REPO}/languages", 200): Call.languages,
    ("GET", f"{_REPO}/labels", 200): Call.labels,
    ("GET", f"{_REPO}/collaborators/[^/]+/permission", 200): lambda c: _MAY_WRITE,
    ("GET", f"{_REPO}/branches/([^/]+)", 200): Call.branch,
    ("GET", f"{_REPO}/commits/[^/]+/pulls", 200): Call.open_pulls,
    ("GET", f"{_REPO}/commits/((?:refs/)?(?:heads/)?[^/]+)", 200): Call.one_commit,
    ("GET", rf"{_REPO}/compare/(.+)\.\.\.(.+)", 200): Call.compare,
    ("GET", f"{_REPO}/contents(/.*)?", 200): Call.contents,
    ("GET", rf"{_REPO}/git/blobs/(\w+)", 200): Call.one_blob,
    ("GET", f"{_REPO}/git/trees/(.+)", 200): Call.one_tree,
    ("POST", f"{_REPO}/statuses/[^/]+", 201): Call.status,
    ("GET", f"{_REPO}/pulls", 200): Call.open_pulls,
    ("GET", _PULL, 200): lambda c: c.or_diff(c.pull_request(), c.change.diff),
    ("PATCH", _PULL, 200): Call.edit_pull,
    ("GET", f"{_PULL}/files", 200): Call.files,
    ("GET", f"{_PULL}/commits", 200): lambda c: [c.commit(c.change.head)],
    ("GET", _ISSUE, 200): Call.issue,
    ("GET", f"{_ISSUE}/labels", 200): Call.labels,
    ("POST", f"{_ISSUE}/labels", 200): lambda c: c.label(c.talk.labels),
    ("PUT", f"{_ISSUE}/labels", 200): lambda c: c.label([]),
    ("DELETE", f"{_ISSUE}/labels/(.+)", 200): lambda c, name: c.label(
        [other for other in c.talk.labels if other != name]
    ),
    ("GET", _COMMENTS, 200): lambda c, of: c.talk.shown(_KINDS[of]),
    ("POST", f"{_ISSUE}/comments", 201): lambda c: c.talk.comment(c.sent),
    ("POST", f"{_PULL}/comments", 201): lambda c: c.talk.inline(c.sent),
    ("POST", _REPLIES, 201): lambda c, id: c.talk.inline(c.sent | {"in_reply_to": id}),
    ("GET", _COMMENT, 200): lambda c, of, id: c.talk.get(_KINDS[of], id),
    ("PATCH POST", _COMMENT, 200): lambda c, of, id: c.talk.edit(_KINDS[of], id, c.sent),
    ("DELETE", _COMMENT, 204): lambda c, of, id: c.talk.delete(_KINDS[of], id),
    ("GET", f"{_PULL}/reviews", 200): lambda c: c.talk.all("review"),
    ("POST", f"{_PULL}/reviews", 200): lambda c: c.talk.review(c.sent),
    ("GET", _REVIEW, 200): lambda c, id: c.talk.get("review", id),
    ("PUT", _REVIEW, 200): lambda c, id: c.talk.edit("review", id, c.sent),
    ("DELETE", _REVIEW, 200): lambda c, id: c.talk.delete("review", id),
    ("POST", f"{_REVIEW}/events", 200): lambda c, id: c.talk.submit(id, c.sent),
    ("GET", f"{_REVIEW}/comments", 200): lambda c, id: c.talk.held_by(c.talk.get("review", id)),
    ("GET", _REACTIONS, 200): lambda c: [],
    ("POST", _REACTIONS, 201): lambda c: c.note("RE", user=c.user(), content=c.sent.get("content")),
    ("DELETE", rf"{_REACTIONS}/\d+", 204): lambda c: None,
}
