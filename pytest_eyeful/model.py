"""The product's data, as frozen types."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from msgspec import Meta, Struct, field
from msgspec.structs import replace

Condition = Literal["none", "read-only", "execution"]
Check = Literal[
    "runs", "not_flaky", "fails_as_claimed", "introduced", "fail_to_pass", "pass_to_pass"
]
Oracle = Literal["specified", "implicit", "derived", "human"]
Status = Literal["scored", "failed", "excluded", "error", "missing", "unneeded"]
"""The last is a planned review that came after the point at which the gates had decided."""
Origin = Literal["made", "cache", "old cache"]
"""The last is an entry that was stored without the list of what the reviewer read."""
LabelKind = Literal["matches", "real", "wrong", "neutral"]
Series = tuple[str, str, str]
"""A dataset, its rule and a reviewer: the reviews that one figure or one decision is made of."""

CONDITIONS: tuple[Condition, ...] = get_args(Condition)
CHECKS: tuple[Check, ...] = get_args(Check)
ALLOWANCE = 0.05
"""The share of a reviewer's reviews that may fail or be excluded."""


# What is reviewed


class Span(Struct, frozen=True):
    path: str
    line: int
    end_line: int


class Defect(Struct, frozen=True, omit_defaults=True):
    """A known problem of a subject."""

    description: str
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    category: str | None = None
    severity: str | None = None
    counted: bool = True
    """False for an optional defect, which is left out of recall."""
    labelled: bool = False
    """Whether a user's label added it to the key."""
    also_at: tuple[Span, ...] = ()
    """Its other places, as when a caller and a callee share one fault."""
    origin: str | None = None
    """How it became known. Reports give recall for each value."""


class Suite(Struct, frozen=True, omit_defaults=True):
    """Shell commands that run a checkout's tests. `one` holds `{test}`."""

    one: str | None = None
    all: str | None = None
    log: str = "pytest"
    """The name of its test framework."""
    env: dict[str, str] = {}
    image: str | None = None
    requirements: tuple[str, ...] | None = None
    """Pinned packages for an environment of its own. None means pytest's environment."""
    setup: str | None = None
    """A shell command that prepares a checkout, before each run of its tests."""
    node_modules: str | None = None
    """A folder of installed packages, which each checkout borrows."""


class HiddenTests(Struct, frozen=True, omit_defaults=True):
    """The tests that expose a subject's defect, which only the scorer sees."""

    patch: str
    """Adds them to head."""
    command: str
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...] = ()
    harmless: tuple[Span, ...] = ()
    """Edits of the change that a fix must leave alone."""


class Change(Struct, frozen=True):
    """All that a reviewer or a verifier may see of a subject."""

    id: str
    """A digest of the content, which says nothing of the subject."""
    title: str = ""
    diff: str = ""
    checkout: Path | None = None
    """A repository at head, shared by all reviews: copy it before writing."""
    base: str = ""
    head: str = ""
    tests: Suite | None = None
    corpus: Path | None = None
    """Earlier review comments that a reviewer may retrieve from."""
    is_library: bool = False
    """Whether it is of a public library, which a reviewer may itself depend on."""
    body: str = ""
    """The pull request's description."""

    @property
    def description(self) -> str:
        """The title, and below it the body."""
        return f"{self.title}\n\n{self.body}".lstrip() if self.body else self.title


class Subject(Struct, frozen=True):
    """One change under review, with its known defects."""

    id: str
    project: str
    change: Change
    defects: tuple[Defect, ...] = ()
    hidden: HiddenTests | None = None
    defect_tests: tuple[HiddenTests | None, ...] = ()
    """These stand in for `hidden`, where each defect has tests of its own."""
    false_alarms: tuple[Defect, ...] = ()
    """Remarks that are known to be wrong or unwanted."""

    @property
    def body(self) -> str:
        return self.change.body


# What a reviewer says


class Repro(Struct, frozen=True, omit_defaults=True):
    """A test that should fail because of a finding. With no `patch`, an existing one."""

    test: str
    patch: str | None = None
    fails: str = ""
    oracle: str | None = None
    quote: str | None = None
    source: str | None = None


class Verification(Struct, frozen=True, omit_defaults=True):
    """What the verifier learned of one finding."""

    disputed: bool | None = None
    """It is None where no model read the code."""
    objection: str = ""
    executed: bool = False
    stopped_at: Check | None = None
    output: str = ""
    oracle: Oracle | None = None
    blocking: bool = False
    unanswered: bool = False
    """Whether the verifier's model gave something unusable for an answer."""

    @property
    def reproduced(self) -> bool:
        return self.executed and self.stopped_at in (None, "fail_to_pass", "pass_to_pass")

    @property
    def verified(self) -> bool:
        return self.executed and self.stopped_at is None

    def keeps(self, condition: Condition) -> bool:
        if condition != "execution" or not self.executed:
            return condition == "none" or not self.disputed
        # A finding that its test did not reproduce is dropped, unless a model agreed with it.
        return self.reproduced or (self.disputed is False and self.stopped_at != "introduced")


class Finding(Struct, frozen=True, omit_defaults=True):
    """One problem that a reviewer reports. Lines refer to head."""

    message: str
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    severity: str | None = None
    category: str | None = None
    fix: str | None = None
    repro: Repro | None = None
    verification: Verification | None = None
    unresolved: str | None = None
    """Why its place could not be read, or is none in the change."""
    confidence: float | None = None
    """How sure the reviewer says that it is, from 0 to 1."""
    unscaled: float | None = None
    """The bare number that it gave, if that was no share. Its scale may be unknown, as 9's is."""

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.path, self.line) if part)


class Usage(Struct, frozen=True, omit_defaults=True):
    """Calls to one model. Input tokens exclude cached ones; `usd` is None when unknown."""

    model: str
    calls: int = 1
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    metered: bool = True
    """False where the endpoint did not count its tokens, or a subscription paid for them."""
    usd: float | None = None
    estimated: int = 0
    """How many of the calls broke off before their counts came, so that we estimated them."""
    hour_write_tokens: int = 0
    """The part of `cache_write_tokens` that is kept for an hour or longer, which costs more."""


class Spend(Struct, frozen=True, omit_defaults=True):
    seconds: float = 0.0
    usage: tuple[Usage, ...] = ()

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(round(self.seconds + other.seconds, 3), self.usage + other.usage)


class Audit(Struct, frozen=True, omit_defaults=True):
    """Paths outside its scratch space that a process tree opened or tried to."""

    opened: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    """The paths that exist and that the sandbox refused."""
    forbidden: tuple[str, ...] = ()
    """The denied paths that no program needs in order to start. They exclude the review."""


class ToolCalls(Struct, frozen=True):
    """What an agent's model asked its program to do."""

    made: int
    failed: int
    """The calls that were refused or that ended in an error."""


class Retrieved(Struct, frozen=True):
    """An earlier comment that a retrieving reviewer drew on."""

    comment: int
    project: str
    similarity: float
    body: str


class Identity(Struct, frozen=True, omit_defaults=True):
    """Which reviewer, verifier, judge or scorer did the work. An edit changes `version`."""

    name: str
    version: str
    model: str | None = None
    caveat: str | None = None
    settings: str = ""
    """A digest of what a user's own judge or scorer uses, beyond `version`."""
    program: str = ""
    """An agent's package, and that package's version."""

    def agrees_with(self, other: "Identity | None") -> bool:
        """Tell whether both do the same work. Settings that were not recorded are not compared."""
        if not other or (self.name, self.version) != (other.name, other.version):
            return False
        return len({self.settings, other.settings} - {""}) < 2


class Divergence(Struct, frozen=True, omit_defaults=True):
    """The first request of a review that had no stored answer, beside the one that it replaced."""

    call: int
    field: str = ""
    """It is empty for a request that replaced none."""
    was: str = ""
    now: str = ""


class Review(Struct, frozen=True, omit_defaults=True):
    """One run of one reviewer on one change."""

    findings: tuple[Finding, ...] = ()
    failure: str | None = None
    attempts: int = 1
    output: str = ""
    stderr: str = ""
    spend: Spend = field(default_factory=Spend)
    transcript: str | None = None
    """The name of a file in the `transcripts` folder of the cache, and of the run."""
    sandbox: str | None = None
    audit: Audit | None = None
    retrieved: tuple[Retrieved, ...] | None = None
    verified: dict[Condition, Spend] = {}
    """The conditions beyond `none`, each with what it alone would add to the review's spend."""
    refused_calls: int = 0
    """Calls at the gateway, in all attempts, that got an error or a refusal for an answer."""
    retried_calls: int = 0
    """Calls that repeated one which had met a provider's trouble."""
    request_changes: tuple[str, ...] = ()
    """What the gateway changed in its requests, such as "removed web_search"."""
    splitter: Identity | None = None
    """The model that read its prose."""
    tool_calls: ToolCalls | None = None
    answered_as: tuple[tuple[str, str], ...] = ()
    """Each model that it asked for and that the server answered as another, with that other."""
    void_attempts: int = 0
    """How many of the attempts were thrown away for trouble that was not the reviewer's."""
    replayed: tuple[Usage, ...] = ()
    """The part of `spend` that stored answers saved."""
    draw: str = ""
    """Names the --eyeful-fresh run with whose answers its own are stored, if any."""
    divergence: Divergence | None = None
    unposted: tuple[str, ...] = ()
    """Why each of its posts to the stand-in for GitHub did not reach the pull request."""

    @property
    def crashes(self) -> int:
        """Count the attempts before the last that failed through the reviewer's own fault."""
        return max(0, self.attempts - self.void_attempts - 1)

    @property
    def forbidden_reads(self) -> tuple[str, ...]:
        return self.audit.forbidden if self.audit else ()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(each for each in CONDITIONS if each == "none" or each in self.verified)

    def under(self, condition: Condition) -> Self:
        """Keep only the findings that `condition` keeps."""
        kept = (f for f in self.findings if not f.verification or f.verification.keeps(condition))
        return replace(self, findings=tuple(kept))


# How it is scored


class Verdict(Struct, frozen=True, omit_defaults=True):
    """A judge's answer on one finding and one defect."""

    match: bool
    reason: str = ""
    strength: float = 0.0
    """Decides between rival matches: the higher wins."""


class Label(Struct, frozen=True, omit_defaults=True):
    """A user's word on the findings of one subject that have this text and place."""

    subject: str
    message: str
    label: LabelKind
    defect: str | int | None = None
    """The description of the one that it matches, or else its number, from 1."""
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    dataset: str | None = None
    note: str | None = None
    defect_path: str | None = None
    defect_line: int | None = None
    """This and `defect_path` tell apart defects that share a description."""


class Grade(Struct, frozen=True, omit_defaults=True):
    """How the scorer rated one finding."""

    valid: bool
    defects: tuple[int, ...] = ()
    """The indices of the subject's defects that it finds."""
    reason: str = ""
    weight: int = 1
    """How many times it counts in precision. Only benchmarks' own rules depart from 1."""
    verdicts: tuple[Verdict, ...] = ()
    """The judge's, one for each defect."""
    remark: str | None = None
    """A caveat that reports count, such as "offers no fix"."""
    label: LabelKind | None = None
    """It is set where a user's label decided, in place of the scorer."""
    refuted: bool = False
    """Whether it is not valid and matches one of the subject's false alarms."""

    @property
    def is_runner_up(self) -> bool:
        """Whether it matches a defect that it did not earn."""
        return any(v.match and n not in self.defects for n, v in enumerate(self.verdicts))


class Kind(Struct, frozen=True):
    """What some false alarms have in common, and a sentence against it for a prompt."""

    name: str
    advice: str


class Score(Struct, frozen=True, omit_defaults=True):
    """One grade for each finding, in order."""

    grades: tuple[Grade, ...] = ()
    novel: int = 0
    """Valid findings beyond the known defects that the rule adds to both sides of recall."""

    @property
    def valid(self) -> int:
        return sum(grade.weight for grade in self.grades if grade.valid)

    @property
    def reported(self) -> int:
        return sum(grade.weight for grade in self.grades)

    @property
    def found(self) -> frozenset[int]:
        return frozenset(index for grade in self.grades for index in grade.defects)


# What is kept


class Trial(Struct, frozen=True, order=True):
    """One planned review."""

    dataset: str
    rule: str
    reviewer: str
    subject: str
    run: int
    project: str
    runs: int
    quorum: int
    """How many of the runs must find a defect."""

    @property
    def key(self) -> tuple[str, str, str, str, int]:
        return *self.series, self.subject, self.run

    @property
    def series(self) -> Series:
        return self.dataset, self.rule, self.reviewer


class Batch(Struct, frozen=True, omit_defaults=True):
    """The plan that a record belongs to, by which a merge notices what is absent."""

    id: str
    size: int
    shard: tuple[int, int] | None = None


class Source(Struct, frozen=True, omit_defaults=True):
    """When a run started, and the state of the user's project if that is in git."""

    date: Annotated[datetime, Meta(tz=True)]
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False
    """Whether a tracked file had uncommitted edits."""


class Record(Struct, frozen=True, omit_defaults=True):
    """All that is known of one review."""

    format: int
    trial: Trial
    status: Status
    problem: str = ""
    batch: Batch | None = None
    answers_id: str = ""
    """A digest of the subject's defects and hidden tests."""
    change_id: str = ""
    """It is empty where findings were replayed without a checkout."""
    title: str = ""
    diff: str = ""
    defects: tuple[Defect, ...] = ()
    caveats: tuple[str, ...] = ()
    """What the dataset wants said beside its figures."""
    groups: dict[str, str] = {}
    """What the dataset says of the subject, such as its language, for recall by each."""
    deterministic: bool = False
    """Whether the reviewer is declared never to vary."""
    for_tuning: bool = False
    """Whether thresholds are chosen on this subject."""
    by: dict[str, Identity] = {}
    """The roles are reviewer, verifier, judge, scorer, and prose reader."""
    review: Review | None = None
    absent_fields: tuple[str, ...] = ()
    """The entries of the reviewer's `fields=` that none of its findings had."""
    scores: dict[Condition, Score] = {}
    judging: tuple[Usage, ...] = ()
    versions: dict[str, str] = {}
    origin: Origin | None = None
    """It is None for replayed findings."""
    run_id: str = ""
    """Names the pytest run that made the record."""
    dataset_size: int = 0
    """How many subjects the dataset held, whether or not they were selected."""
    rejected: bool = False
    """Whether a gate of its run failed when it compared this reviewer with a baseline."""
    rescored_for: tuple[str, ...] = ()
    """What had changed, where stored findings were scored again: judge, scorer, key or labels."""
    source: Source | None = None
    omitted: tuple[str, ...] = ()
    """The fields of its findings that a baseline left out."""
    cut: tuple[int, ...] = ()
    """The indices of the findings whose text a baseline shortened."""
    kinds: dict[int, Kind] = {}
    """What the judge's model made of its false alarms, by the finding's index."""
    sorting: tuple[Usage, ...] = ()
    """The calls that gave all this reviewer's kinds on this dataset. One record has them."""

    @property
    def is_from_cache(self) -> bool:
        return self.origin in ("cache", "old cache")

    @property
    def calls(self) -> tuple[int, int]:
        """Count the reviewer's model calls in this run: those paid for, and those replayed."""
        if not self.review or self.is_from_cache:
            return 0, 0
        replayed = sum(each.calls for each in self.review.replayed)
        return sum(each.calls for each in self.review.spend.usage) - replayed, replayed

    @property
    def measured(self) -> bool:
        """Whether it counts in precision and recall. A failed review found nothing."""
        return self.status in ("scored", "failed")

    def false_alarms(self, condition: Condition = "none") -> dict[int, Finding]:
        """Give its unconfirmed and refuted findings, by their index."""
        graded = enumerate(self.graded(condition))
        return {n: finding for n, (finding, grade) in graded if grade.weight and not grade.valid}

    def score(self, condition: Condition) -> Score:
        """Give a score. Without tests, execution is read-only, and without a model, none."""
        if condition in self.scores:
            return self.scores[condition]
        weaker = reversed(CONDITIONS[: CONDITIONS.index(condition) + 1])
        return next((self.scores[each] for each in weaker if each in self.scores), Score())

    def graded(self, condition: Condition) -> list[tuple[Finding, Grade]]:
        if not self.review or not self.scores:
            return []
        findings = self.review.under(condition).findings
        return list(zip(findings, self.score(condition).grades, strict=True))
