"""Code Review Bench's own counting rule, with our judges or with its own."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_eyeful.benchmarks.code_review_bench.leaderboard import Evaluation, Judged
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.llm.session import GatewaySession
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.model import Grade, Identity, Review, Score, Spend, Subject
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.scoring.protocol import Judge, ask
from pytest_eyeful.store.files import digest, file_digest
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.text import tail

_CAVEAT = (
    "Under Code Review Bench's own rule one finding can count several times, and the order of "
    "findings matters."
)
_STEP = "code_review_benchmark.step3_judge_comments"


@dataclass(frozen=True)
class ByBenchmarkRule:
    subject: Subject
    identity = Identity("benchmark-rule", "1", caveat=_CAVEAT)

    def score(self, review: Review, judge: Judge) -> Score:
        defects = self.subject.defects
        first: dict[str, int] = {}
        for index, finding in enumerate(review.findings):
            first.setdefault(finding.message, index)
        verdicts = {index: ask(judge, review.findings[index], defects) for index in first.values()}
        best: dict[int, int] = {}
        cleared = set()
        for index, row in verdicts.items():
            for defect, verdict in enumerate(row):
                rival = verdicts[best[defect]][defect] if defect in best else None
                if verdict.match and (not rival or verdict.strength > rival.strength):
                    best[defect] = index
                    cleared.add(index)

        def grade(index: int) -> Grade:
            if index not in verdicts:
                return Grade(False, reason="It repeats another finding.", weight=0)
            row = verdicts[index]
            won = sorted(d for d, winner in best.items() if winner == index and defects[d].counted)
            if won:
                return Grade(True, tuple(won), row[won[0]].reason, len(won), row)
            if index in cleared:
                return Grade(False, (), "It matches, but counts neither way.", 0, row)
            return Grade(False, reason="Unmatched: it is credited with no comment.", verdicts=row)

        return Score(tuple(map(grade, range(len(review.findings)))))


@dataclass(frozen=True)
class ByOfficialJudge:
    """Runs the judging step of the user's checkout, through our gateway."""

    subject: Subject
    context: Context
    checkout: Path
    uses_judge = False

    @property
    def identity(self) -> Identity:
        script = self.checkout / "offline" / f"{_STEP.replace('.', '/')}.py"
        if not script.is_file():
            raise EyefulError(f"{script} is absent. official= names a checkout of the benchmark.")
        model = self._endpoint.model
        version = digest(file_digest(script), model)
        return Identity("official-judge", version, model, _CAVEAT, self._endpoint.version)

    def score(self, review: Review, judge: object = None) -> Score:
        texts = [finding.message for finding in review.findings]
        if not texts:
            return Score()
        goldens = [defect.description for defect in self.subject.defects]
        endpoint = self._endpoint
        key = digest(self.identity.version, endpoint.address, goldens, texts, *endpoint.routing)
        evaluation, current_log().calls[key] = self.context.cache.remember(
            "verdicts", key, tuple[Evaluation, Spend], lambda: self._run(goldens, texts)
        )
        return ByBenchmarkRule(self.subject).score(review, Judged(texts, evaluation))

    def _run(self, goldens: Sequence[str], texts: Sequence[str]) -> tuple[Evaluation, Spend]:
        from pytest_eyeful.llm.gateway import Gateway

        entry = {
            "golden_comments": [{"comment": text, "severity": None} for text in goldens],
            "reviews": [{"tool": "ours", "review_comments": [{"body": text} for text in texts]}],
        }
        session = GatewaySession(self._endpoint, self.context.meter)
        with scratch_space() as scratch, Gateway(session) as gateway:
            (scratch / "results").mkdir()
            (scratch / "results/benchmark_data.json").write_text(json.dumps({"pr": entry}))
            ours = gateway.environment()
            env = {f"MARTIAN_{n}": ours[f"EYEFUL_{n}"] for n in ("MODEL", "BASE_URL", "API_KEY")}
            env |= {"PYTHONPATH": str(self.checkout / "offline"), "PATH": os.defpath}
            argv = [sys.executable, "-B", "-m", _STEP, "--tool", "ours"]
            done = subprocess.run(argv, cwd=scratch, env=env, capture_output=True, text=True)
            written = next(scratch.glob("results/*/evaluations.json"), None)
            results = read_as(written, dict[str, dict[str, Evaluation]]) if written else {}
        if trouble := session.trouble:
            raise trouble if isinstance(trouble, EyefulError) else trouble.error
        evaluation = results.get("pr", {}).get("ours")
        # It exits with 0 when its input is absent, and counts a failed call as no match.
        if done.returncode or not evaluation or evaluation.errors_count:
            raise EyefulError(
                "The official judge failed on some or all pairs. It needs openai and tqdm in "
                f"pytest's environment. It said:\n{tail(done.stdout + done.stderr, 800)}"
            )
        return evaluation, Spend(usage=tuple(session.usage))

    @property
    def _endpoint(self) -> endpoints.ResolvedEndpoint:
        return endpoints.required(self.context.endpoints.judge, "The official judge")
