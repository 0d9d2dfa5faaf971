"""No confinement: only a clean environment, scratch space and limits of time and output."""

from pytest_eyeful.sandbox.process import run_as_group
from pytest_eyeful.sandbox.protocol import Job, Outcome, Sandbox


class Unconfined(Sandbox):
    kind = "none"

    def run(self, job: Job) -> Outcome:
        return run_as_group(self, job, job.argv)
