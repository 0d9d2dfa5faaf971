"""SWE-bench's own harness in place of our test runs: writes its predictions, reads its reports."""

import contextlib
import itertools
import json
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import HiddenTests, Review, Score
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.store.files import digest, write_whole
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.testruns.patches import effect_of


class _Outcomes(Struct):
    failure: list[str]


class _HarnessReport(Struct):
    resolved: bool
    infra_failure: bool = False
    tests_status: dict[str, _Outcomes] = {}


class _Pending(EyefulError):
    pass


@dataclass(frozen=True, kw_only=True)
class ByHarness(ByTests):
    folder: Path
    name = "official-harness"

    def score(self, review: Review, judge: object = None) -> Score:
        for finding in review.findings:  # so that all are exported before the first one raises
            with contextlib.suppress(_Pending):
                self.grade(finding)
        return super().score(review)

    def unmet(self, fix: str, hidden: HiddenTests) -> list[str]:
        patch, task = effect_of(self.context, self.subject.change, fix).patch, self.subject.id
        # The harness reuses a report even when the patch has changed, so the name is the patch's.
        model = f"eyeful-{digest(patch)[:12]}"
        paths = sorted(self.folder.glob(f"logs/run_evaluation/*/{model}/{task}/report.json"))
        if not paths:
            self._export({"instance_id": task, "model_name_or_path": model, "model_patch": patch})
            raise _Pending(
                f"Exported for the official harness. In {self.folder}, run `swebench eval verified "
                "-p FILE --run-id eyeful` on each predictions file. Then run pytest again."
            )
        report = read_as(paths[-1], dict[str, _HarnessReport]).get(task)
        if not report or report.infra_failure:
            raise EyefulError(
                f"{paths[-1]} holds no verdict. Delete it, and run the harness again."
            )
        failures = [test for each in report.tests_status.values() for test in each.failure]
        return [] if report.resolved else failures or list(hidden.fail_to_pass)

    def _export(self, prediction: dict[str, str]) -> None:
        """Write one prediction a task to each file, since the harness keeps only the last."""
        with self.context.cache.lock("predictions", digest(str(self.folder))):
            for number in itertools.count(1):
                path = self.folder / f"predictions-{number}.json"
                held = read_as(path, dict[str, dict[str, str]]) if path.exists() else {}
                if held.setdefault(self.subject.id, prediction) == prediction:
                    write_whole(path, json.dumps(held, indent=1, sort_keys=True).encode())
                    return
