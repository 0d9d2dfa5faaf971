"""As much of GitHub's GraphQL API as `gh pr` uses. A query picks fields from plain dicts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import graphql

from pytest_eyeful.review.github.conversation import Conversation, Json, Post
from pytest_eyeful.review.github.pull_request import (
    AUTHOR,
    BASE,
    BOT,
    DATE,
    HEAD,
    NAME,
    NUMBER,
    OWNER,
    REPOSITORY,
    URL,
    Invalid,
    Lacking,
    Refused,
)
from pytest_eyeful.review.github.resources import Resources, each, merged

_INTERFACES = ("Node", "Actor", "Comment")


def answer(talk: Conversation, sent: Json) -> Json:
    try:
        definitions: Any = graphql.parse(str(sent.get("query"))).definitions
    except graphql.GraphQLError as error:
        raise Invalid(error.message) from None
    named = {each.name and each.name.value: each for each in definitions}
    operations = (each for each in definitions if each.kind == "operation_definition")
    operation = named.get(sent.get("operationName") or "") or next(operations)
    defaults = (each for each in operation.variable_definitions or () if each.default_value)
    variables = {
        d.variable.name.value: graphql.value_from_ast_untyped(d.default_value) for d in defaults
    }
    variables |= sent.get("variables") or {}

    def arguments(of: Any) -> Json:
        given = {
            a.name.value: graphql.value_from_ast_untyped(a.value, variables)
            for a in of.arguments or ()
        }
        return {
            name: value for name, value in given.items() if value not in (None, graphql.Undefined)
        }

    def fields(selections: Sequence[Any], kind: str) -> Iterator[Any]:
        for part in selections:
            if any(arguments(d)["if"] == (d.name.value == "skip") for d in part.directives or ()):
                continue
            part = named[part.name.value] if part.kind == "fragment_spread" else part
            if part.kind == "field":
                yield part
            elif not part.type_condition or part.type_condition.name.value in (kind, *_INTERFACES):
                yield from fields(part.selection_set.selections, kind)

    def picked(value: Any, selections: Sequence[Any]) -> Any:
        if isinstance(value, list):
            return [picked(item, selections) for item in value]
        if not isinstance(value, dict):
            return value
        asked: dict[str, list[Any]] = {}
        for field in fields(selections, value["__typename"]):
            if field.name.value not in value:
                raise Lacking(f"the GraphQL field {value['__typename']}.{field.name.value}")
            asked.setdefault((field.alias or field.name).value, []).append(field)
        return {name: resolved(value[same[0].name.value], same) for name, same in asked.items()}

    def resolved(value: Any, same: list[Any]) -> Any:
        inner = [part for f in same if f.selection_set for part in f.selection_set.selections]
        return picked(value(**arguments(same[0])) if callable(value) else value, inner)

    graph = _Graph(talk, "")
    root = graph.mutation() if operation.operation.value == "mutation" else graph.query()
    return {"data": picked(root, operation.selection_set.selections)}


def _of(kind: str, *parts: Json, **fields: object) -> Json:
    return merged({"__typename": kind}, *parts, fields)


def _connection(nodes: Sequence[Json] = ()) -> Callable[..., Json]:
    def page(first: int = 100, last: int = 0, after: str = "0", **_: object) -> Json:
        start = max(len(nodes) - last, 0) if last else int(after)
        shown = list(nodes[start : start + (last or first)])
        end = start + len(shown)
        about = _of("PageInfo", hasNextPage=end < len(nodes), endCursor=str(end))
        edges = [_of("Edge", node=node) for node in shown]
        return _of("Connection", nodes=shown, edges=edges, totalCount=len(nodes), pageInfo=about)

    return page


def _found(value: Json, is_asked_for: bool) -> Json:
    if not is_asked_for:
        raise Refused("Could not resolve to a node")
    return value


def _id(node_id: str) -> str:
    return node_id.rpartition("_")[2]


class _Graph(Resources):
    def query(self) -> Json:
        pull = self.pull_node()
        repository = self.repository_node() | {
            "pullRequest": lambda number: _found(pull, number == NUMBER),
            "pullRequests": lambda headRefName=HEAD, **_: _connection(
                [pull] * (headRefName == HEAD)
            )(),
        }
        return _of(
            "Query",
            viewer=self.actor(BOT),
            repository=lambda owner, name: _found(repository, f"{owner}/{name}" == REPOSITORY),
        )

    def mutation(self) -> Json:
        talk = self.talk

        def review(input: Json) -> Post:
            spelled = {"startLine": "start_line", "startSide": "start_side"}
            drafts = [*input.get("threads", ()), *input.get("comments", ())]
            comments = [{spelled.get(k, k): v for k, v in draft.items()} for draft in drafts]
            return talk.review(input | {"comments": comments, "commit_id": input.get("commitOID")})

        def done(action: Callable[[Json], Post]) -> Callable[..., Json]:
            def payload(input: Json) -> Json:
                post = self.post_node(action(input))
                named = each("issueComment pullRequestReview", post) | each("clientMutationId")
                return _of("Payload", named, commentEdge=_of("Edge", node=post))

            return payload

        return _of(
            "Mutation",
            addComment=done(talk.comment),
            updateIssueComment=done(lambda i: talk.edit("comment", _id(i["id"]), i)),
            deleteIssueComment=done(lambda i: talk.delete("comment", _id(i["id"]))),
            addPullRequestReview=done(review),
            submitPullRequestReview=done(lambda i: talk.submit(_id(i["pullRequestReviewId"]), i)),
        )

    def actor(self, login: str) -> Json:
        user = self.user(login)
        return _of(user["type"], id=user["node_id"], login=login.removesuffix("[bot]"), name=None)

    def repository_node(self) -> Json:
        named = {"id": "R_1", "name": NAME, "nameWithOwner": REPOSITORY, "owner": self.actor(OWNER)}
        return _of("Repository", named, defaultBranchRef=_of("Ref", name=BASE))

    def commit_node(self) -> Json:
        author = _of("GitActor", name=AUTHOR, email="", user=self.actor(AUTHOR))
        return _of(
            "Commit",
            each("message messageHeadline", "Change") | each("authoredDate committedDate", DATE),
            {"oid": self.change.head, "messageBody": "", "statusCheckRollup": None},
            {"author": author, "authors": _connection([author])},
        )

    def post_node(self, post: Post) -> Json:
        shown = self.post(post)
        kinds = {"comment": "IssueComment", "review": "PullRequestReview"}
        return _of(
            kinds.get(post.kind, "PullRequestReviewComment"),
            {"id": shown["node_id"], "databaseId": post.id, "url": shown["html_url"]},
            {"body": post.body, "state": post.state, "path": post.path, "line": post.line},
            {"author": self.actor(BOT), "authorAssociation": "NONE", "viewerDidAuthor": True},
            each("createdAt updatedAt submittedAt", DATE) | each("lastEditedAt minimizedReason"),
            each("includesCreatedEdit isMinimized", False),
            {"reactionGroups": [], "commit": self.commit_node()},
            comments=_connection([*map(self.post_node, self.talk.held_by(post))]),
        )

    def pull_node(self) -> Json:
        talk, files = self.talk, self.pull.files
        comments, reviews = ([*map(self.post_node, talk.all(k))] for k in ("comment", "review"))
        changed = [
            _of(
                "PullRequestChangedFile",
                {"path": path, "additions": file.count("+"), "deletions": file.count("-")},
                changeType=file.status.replace("removed", "deleted").upper(),
            )
            for path, file in files.items()
        ]
        inline = talk.shown("inline")
        threads = [
            _of(
                "PullRequestReviewThread",
                {"id": f"PRRT_{first.id}", "path": first.path, "line": first.line},
                each("isOutdated isResolved", False),
                comments=_connection(
                    [self.post_node(p) for p in inline if first.id in (p.id, p.reply_to)]
                ),
            )
            for first in inline
            if not first.reply_to
        ]
        labels = [_of("Label", label, id=label["node_id"]) for label in self.labels()]
        return _of(
            "PullRequest",
            {"id": "PR_1", "number": NUMBER, "url": URL, "state": "OPEN", "fullDatabaseId": "1"},
            {"title": talk.title, "body": talk.description, "author": self.actor(AUTHOR)},
            {"baseRefName": BASE, "baseRefOid": self.change.base},
            {"headRefName": HEAD, "headRefOid": self.change.head},
            {"headRepository": self.repository_node(), "headRepositoryOwner": self.actor(OWNER)},
            {"additions": self.pull.count("+"), "deletions": self.pull.count("-")},
            {"changedFiles": len(files), "files": _connection(changed)},
            {"mergeable": "MERGEABLE", "mergeStateStatus": "CLEAN", "reactionGroups": []},
            {"comments": _connection(comments), "reviewThreads": _connection(threads)},
            {"reviews": _connection(reviews), "latestReviews": _connection(reviews[-1:])},
            {"commits": _connection([_of("PullRequestCommit", commit=self.commit_node())])},
            {"labels": _connection(labels), **each("createdAt updatedAt", DATE)},
            each("closed isCrossRepository isDraft maintainerCanModify", False),
            each("autoMergeRequest closedAt lastEditedAt mergeCommit mergedAt mergedBy milestone"),
            each("potentialMergeCommit reviewDecision"),
            each("assignedActors assignees closingIssuesReferences", _connection()),
            each("projectCards projectItems reviewRequests", _connection()),
        )
