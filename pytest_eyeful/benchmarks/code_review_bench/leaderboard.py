"""Code Review Bench's files: where they are, and what its judges said."""

import functools
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects.upstream import Upstream
from pytest_eyeful.text import one_line, subject_id

DEFAULT_MODEL = "claude-opus-4-5"
MODELS = {DEFAULT_MODEL: "anthropic_claude-opus-4-5-20251101", "gpt-5.2": "openai_gpt-5.2"}
_GOLDEN_HASHES = {
    "cal_dot_com": "a1361509202cdaea0842838cd03253b82345c85fde320480ef874084ab2af470",
    "discourse": "e18c62708f72066e5dc99eba05caf61572b73f93bdfa4c14374e56b44a1265a5",
    "grafana": "15055ffefa1714d60cd18aab46612497087240ae99f93170e91b226696bc8182",
    "keycloak": "a77fe83c5efbe50555d18083e58a65130882a293070c7fb79d1734223d6dcdc7",
    "sentry": "d69844d950fac34f63fee221276074238c60e19344803ecd1375e52c4fef5b36",
}
GOLDEN = {project: f"offline/golden_comments/{project}.json" for project in _GOLDEN_HASHES}
_OPUS, _GPT = (f"offline/results/{folder}" for folder in MODELS.values())
_HASHES = {GOLDEN[project]: sha256 for project, sha256 in _GOLDEN_HASHES.items()} | {
    f"{_OPUS}/candidates.json": "f1583319e305cac872767edb3fc862613d0615029fa10ee5263e9021045dcfc4",
    f"{_OPUS}/evaluations.json": "3ac317fc84be94b5850eee0af76c25d25fec212bf051bd2c5eeefcdcf707dd07",
    f"{_GPT}/candidates.json": "8ee49e20c93dceca255a6dd6802bda9d887925e3d11c2fa6b256a7125582dec8",
    f"{_GPT}/evaluations.json": "bc0b9488eda2bb8867d10c3f9db11fcd8efffa57908684b822bb4f5931c6071d",
}
REVISION = "f927245819b953949766d62c174b345b83e49c3e"
FILES = Upstream("code-review-bench", "withmartian/code-review-benchmark", REVISION, _HASHES)


class _Extracted(Struct):
    text: str


class _Match(Struct):
    golden_comment: str
    matched_candidate: str
    confidence: float
    reasoning: str | None = None


class _Stray(Struct):
    candidate: str


class _Miss(Struct):
    golden_comment: str


class Evaluation(Struct):
    true_positives: list[_Match]
    false_positives: list[_Stray]
    false_negatives: list[_Miss]
    errors_count: int = 0


@dataclass(frozen=True)
class Judged:
    """One tool's review of one pull request, as the official judge left it."""

    candidates: list[str]
    evaluation: Evaluation

    @functools.cached_property
    def credited(self) -> dict[str, str | None]:
        """Map each golden comment to the candidate that found it."""
        missed = dict.fromkeys(each.golden_comment for each in self.evaluation.false_negatives)
        matches = self.evaluation.true_positives
        return missed | {m.golden_comment: m.matched_candidate for m in matches}

    def compare(self, finding: Finding, defect: Defect) -> Verdict:
        candidate, golden = finding.message, defect.description
        if golden not in self.credited or candidate not in self.candidates:
            raise EyefulError(
                f"No verdict was published on {one_line(candidate, 60)!r} against "
                f"{one_line(golden, 60)!r}. Use the default revision, and one model throughout."
            )
        return self._verdicts.get((candidate, golden), Verdict(False, "It was not credited."))

    @functools.cached_property
    def _verdicts(self) -> dict[tuple[str, str], Verdict]:
        matches = self.evaluation.true_positives
        verdicts = {
            (m.matched_candidate, m.golden_comment): Verdict(True, m.reasoning or "", m.confidence)
            for m in matches
        }
        # The files keep only each best match. A candidate that is neither that nor a false
        # positive was the best until a later one beat it.
        listed = {*self.credited.values(), *(s.candidate for s in self.evaluation.false_positives)}
        for place, candidate in enumerate(self.candidates):
            later = (m for m in matches if m.matched_candidate in self.candidates[place:])
            if candidate not in listed and (match := next(later, None)):
                weaker = match.confidence * (place + 1) / (len(self.candidates) + 1)
                reason = "Inferred: it matched, and a later finding matched better."
                verdicts.setdefault(
                    (candidate, match.golden_comment), Verdict(True, reason, weaker)
                )
        return verdicts


def results_of(model: str) -> list[str]:
    """Name the files that hold what `model` extracted and judged."""
    folder = MODELS[one_of("model", model, *MODELS)]
    return [f"offline/results/{folder}/{part}.json" for part in ("candidates", "evaluations")]


def reviews(downloads: Downloads, model: str) -> dict[tuple[str, str], Judged]:
    """Return the judged reviews by tool and subject."""
    return _reviews(*(FILES.file(downloads, name) for name in results_of(model)))


def review(downloads: Downloads, model: str, tool: str, subject: str) -> Judged:
    published = reviews(downloads, model)
    if (tool, subject) not in published:
        tools = ", ".join(sorted({name for name, _ in published}))
        raise EyefulError(f"{model} judged no review of {subject} by {tool}. Its tools: {tools}.")
    return published[tool, subject]


@functools.cache
def _reviews(candidates: Path, evaluations: Path) -> dict[tuple[str, str], Judged]:
    extracted = read_as(candidates, dict[str, dict[str, list[_Extracted]]])
    found = {}
    for url, tools in read_as(evaluations, dict[str, dict[str, Evaluation]]).items():
        for tool, judged in tools.items():
            texts = [each.text for each in extracted.get(url, {}).get(tool, ()) if each.text]
            # Where extraction failed the judge read raw comments, which only its lists hold.
            texts = texts or [
                *dict.fromkeys(match.matched_candidate for match in judged.true_positives),
                *(stray.candidate for stray in judged.false_positives),
            ]
            found[tool, subject_id(url)] = Judged(texts, judged)
    return found
