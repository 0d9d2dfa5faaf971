"""What the bot has posted on the pull request, and GitHub's rules for a post."""

import itertools
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct, convert
from msgspec.structs import replace

from pytest_eyeful.review.github.pull_request import Invalid, PullRequest, Refused
from pytest_eyeful.text import count, well_formed

Json = dict[str, Any]
Kind = Literal["comment", "review", "inline", "description"]
Side = Literal["LEFT", "RIGHT"]

_STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
_LONGEST_BODY = 65_536
_PLACE = ("path", "position", "line", "side", "start_line", "start_side")


class Post(Struct, kw_only=True, omit_defaults=True):
    """A list of these is the stored output of a review."""

    id: int
    kind: Kind
    body: str
    state: str | None = None
    review: int | None = None
    """The review that holds an inline comment."""
    reply_to: int | None = None
    path: str | None = None
    position: int | None = None
    line: int | None = None
    side: Side | None = None
    start_line: int | None = None
    start_side: Side | None = None


class Conversation:
    def __init__(self, pull: PullRequest) -> None:
        self.pull = pull
        self.title, self.description = pull.change.title, pull.change.body
        self.labels: list[str] = []
        self.ids = itertools.count(1001)
        self._posts: dict[int, Post] = {}

    def all(self, kind: Kind) -> list[Post]:
        return [post for post in self._posts.values() if post.kind == kind]

    def get(self, kind: Kind, id: int | str) -> Post:
        if not (post := self._posts.get(convert(id, int, strict=False))) or post.kind != kind:
            raise Refused
        return post

    @property
    def pending(self) -> Post | None:
        return next((post for post in self.all("review") if post.state == "PENDING"), None)

    def shown(self, kind: Kind | None = None) -> list[Post]:
        """List what the author sees, which is nothing of a review that was not submitted."""
        added = self.description.replace(self.pull.change.body, "", 1).strip()
        hidden = self.pending.id if self.pending else 0
        posts = [post for post in self._posts.values() if hidden not in (post.id, post.review)]
        posts += [Post(id=0, kind="description", body=added)] if added else []
        return [post for post in posts if kind in (None, post.kind)]

    def describe(self, asked: Json) -> None:
        self.title = _text(asked.get("title") or self.title)
        self.description = _text(asked.get("body", self.description))

    def comment(self, asked: Json) -> Post:
        return self._add(Post(id=0, kind="comment", body=_body(asked)))

    def inline(self, asked: Json) -> Post:
        """GitHub puts a single comment into a review of its own."""
        if parent := asked.get("in_reply_to"):
            first = self.get("inline", parent)
            post = replace(first, body=_body(asked), reply_to=first.reply_to or first.id)
        else:
            self._check_commit(asked.get("commit_id"))
            post = self._placed(asked)
        return self._add(replace(post, review=self._open("", "COMMENTED").id))

    def review(self, asked: Json) -> Post:
        """One comment that cannot be placed makes GitHub refuse the whole review."""
        drafts = convert(asked.get("comments") or [], list[Json])
        self._check_commit(asked.get("commit_id") or self.pull.change.head)
        try:
            if unknown := {name for draft in drafts for name in draft} - {"body", *_PLACE}:
                raise Invalid(f"{min(unknown)} is not defined on DraftPullRequestReviewComment")
            comments = [self._placed(draft) for draft in drafts]
        except Refused as error:
            raise Invalid(f"{error}, in a review of {count(len(drafts), 'comment')}") from None
        body, event = _text(asked.get("body")), asked.get("event")
        review = self._open(body, _state(event, body, comments) if event else "PENDING")
        for comment in comments:
            self._add(replace(comment, review=review.id))
        return review

    def submit(self, id: int | str, asked: Json) -> Post:
        if (review := self.get("review", id)) is not self.pending:
            raise Invalid("Can not submit a non-pending pull request review")
        body = _text(asked.get("body")) or review.body
        review.state, review.body = _state(asked.get("event"), body, self.held_by(review)), body
        return review

    def held_by(self, review: Post) -> list[Post]:
        return [post for post in self.all("inline") if post.review == review.id]

    def edit(self, kind: Kind, id: int | str, asked: Json) -> Post:
        post = self.get(kind, id)
        post.body = _body(asked)
        return post

    def delete(self, kind: Kind, id: int | str) -> Post:
        if (post := self.get(kind, id)).kind == "review" and post is not self.pending:
            raise Invalid("Can not delete a non-pending pull request review")
        for each in (post, *self.held_by(post)):
            del self._posts[each.id]
        return post

    def _add(self, post: Post) -> Post:
        post.id = next(self.ids)
        return self._posts.setdefault(post.id, post)

    def _open(self, body: str, state: str) -> Post:
        if self.pending:
            raise Invalid("User can only have one pending review per pull request")
        return self._add(Post(id=0, kind="review", body=body, state=state))

    def _check_commit(self, commit: object) -> None:
        if commit != self.pull.change.head:
            raise Invalid("commit_id is not part of the pull request")

    def _placed(self, asked: Json) -> Post:
        given = {name: asked[name] for name in _PLACE if asked.get(name) is not None}
        post = convert({"id": 0, "kind": "inline", "body": _body(asked), **given}, Post)
        if not (file := self.pull.files.get(post.path or "")):
            raise Invalid(f"path must be part of the diff, and {post.path} is not")
        if asked.get("subject_type") == "file":
            return Post(id=0, kind="inline", body=post.body, path=post.path)
        rows = list(file.rows())
        if post.line is None:
            if not 0 < (position := post.position or 0) < len(rows):
                raise Invalid(f"a line or a position in the diff of {post.path} must be given")
            # A hunk's header, or a remark on the end of a file, stands for the nearest line.
            near = (*rows[position:], *rows[::-1])
            side, line = max(next(row.numbers for row in near if row.numbers).items())
            return replace(post, line=line, side=side, start_line=None, start_side=None)

        def find(name: str, line: int, side: str) -> int:
            for position, row in enumerate(rows):
                if row.numbers.get(side) == line:
                    return position
            raise Invalid(f"{name} must be part of the diff, and {post.path}:{line} is not")

        post.side = post.side or "RIGHT"
        post.position = find("line", post.line, post.side)
        if post.start_line is not None:
            post.start_side = post.start_side or post.side
            start = find("start_line", post.start_line, post.start_side)
            if rows[start].hunk != rows[post.position].hunk:
                raise Invalid(f"start_line must be part of the same hunk, in {post.path}")
            if start >= post.position:
                raise Invalid(f"start_line must precede the end line, in {post.path}")
        return post


def _text(body: object) -> str:
    text = well_formed(convert(body or "", str))
    if len(text) > _LONGEST_BODY:
        raise Invalid(f"body is too long (maximum is {_LONGEST_BODY} characters)")
    return text


def _body(asked: Json) -> str:
    if not (text := _text(asked.get("body"))).strip():
        raise Invalid("body cannot be blank")
    return text


def _state(event: object, body: str, comments: Sequence[Post]) -> str:
    if not (state := _STATES.get(str(event))):
        raise Invalid(f"event must be one of {', '.join(_STATES)}")
    if state != "APPROVED" and not body.strip() and not comments:
        raise Invalid("a review needs a body or a comment")
    return state
