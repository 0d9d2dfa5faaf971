"""Receives records as they finish, and ends the run in reports. Only this process writes."""

import contextlib
import os
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Record, Spend, Trial
from pytest_eyeful.plugin import link
from pytest_eyeful.plugin.estimates import Estimates
from pytest_eyeful.plugin.gates import Gates
from pytest_eyeful.plugin.items import CACHED, RECORD, RESCORED
from pytest_eyeful.plugin.pacing import Pacer
from pytest_eyeful.plugin.planning import Plan
from pytest_eyeful.plugin.scoring import Standard
from pytest_eyeful.plugin.settings import Settings
from pytest_eyeful.plugin.stored import Earlier, Stored
from pytest_eyeful.repo.source import source_of
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store import runs
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import FORMAT
from pytest_eyeful.text import count, escape_controls


class Controller:
    def __init__(
        self,
        config: pytest.Config,
        settings: Settings,
        run_id: str,
        plan: str,
        gates: list[pytest.Item] | None,
    ) -> None:
        self._config, self._settings, self._run_id = config, settings, run_id
        self._plan = msgspec.json.decode(plan, type=Plan)
        self._cache = Cache(settings.cache)
        config.add_cleanup(self._cache.close)
        self._received: dict[object, Record] = {}
        self._queue: list[int] = []
        """The items that xdist has yet to deal out, where their order matters."""
        self._diffs: dict[str, str] = {}
        self.epilogue = [f"Skipped: {escape_controls(reason)}" for reason in self._plan.unavailable]
        # Both may name .eyeful/latest, so they are read before it moves.
        self.gates = Gates(config, settings, self._plan, gates, self.records, self._is_needed)
        self._given = Stored(record_files.read(settings.records) if settings.records else ())
        self._received |= {record.trial.key: record for record in self._given.as_read}
        if settings.records and not settings.plan_only:
            self._require_none_dropped(settings.records)
        self._left_as_stored: Counter[str] = Counter()
        self.pacer = Pacer(self.gates.deciding.courses(self.gates.stored.as_read))
        self._estimates = Estimates(settings, self._plan.trials, self.gates.stored.as_read)
        has_work = (self._plan.trials or settings.shard) and not settings.plan_only
        self._source = source_of(config.rootpath) if has_work else None
        self._folder = runs.start(settings.home, settings.out) if has_work else None
        if settings.out and not has_work and not settings.plan_only:
            runs.discard_reports(settings.out)

    @property
    def work(self) -> tuple[str, int]:
        """What the items do, and how many there are."""
        trials = self._plan.trials
        if self._settings.records:
            return "checking", len({trial.key[:-1] for trial in trials})
        return "planning" if self._settings.plan_only else "reviewing", len(trials)

    def records(self) -> list[Record]:
        """One for each planned review, with a stand-in where none arrived."""
        return record_files.in_order(map(self._record_of, self._plan.trials))

    def admit(self, node: object, scheduler: Any) -> None:
        """Answer an xdist worker's questions from now on."""
        from xdist.scheduler import LoadScheduling

        if self.pacer.courses and type(scheduler) is LoadScheduling:
            scheduler.maxschedchunk = 1  # it would deal each worker a long stretch of the order
            self._queue = scheduler.pending
        else:
            self.pacer.may_wait = False
        self.pacer.join(node)

        def needed(question: bytes, reply: link.Reply) -> None:
            self.pacer.ask(node, msgspec.json.decode(question, type=Trial), reply)

        def outdated(question: bytes, reply: link.Reply) -> None:
            asked = msgspec.json.decode(question, type=tuple[Trial, Standard])
            reply(msgspec.json.encode(self.outdated(*asked)))

        link.serve(node, {"needed": needed, "outdated": outdated})

    def outdated(self, trial: Trial, standard: Standard) -> Earlier:
        sides = (self._given, self.gates.stored)
        own, baseline = (side.outdated(trial, standard) for side in sides)
        return Earlier(trial, own, baseline)

    def receive(self, report: pytest.TestReport) -> None:
        if str(report.when) == "???":  # a worker died, and xdist has put its next item last
            self._queue.sort()
        sent, cached = vars(report).pop(RECORD, None), vars(report).pop(CACHED, None)
        if rescored := getattr(report, RESCORED, None):
            self._take(msgspec.json.decode(rescored, type=Earlier))
            setattr(report, RESCORED, None)  # reports live to the end of the run
        if cached:
            self._estimates.note_cached(*msgspec.json.decode(cached, type=tuple[Trial, Spend]))
        if not sent or not self._folder:
            return
        record = msgspec.json.decode(sent, type=Record)
        diff = self._diffs.setdefault(record.diff, record.diff)  # one copy for all its reviews
        size = len(self._plan.listed[record.trial.dataset])
        record = replace(
            record, batch=self._plan.batch, diff=diff, run_id=self._run_id, dataset_size=size
        )
        record = replace(record, source=self._source)
        # A rerun replaces the record, but a failure that it discards was still paid for.
        earlier = self._received.get(record.trial.key)
        if earlier and earlier.status == "failed" and earlier.review and record.review:
            spend = earlier.review.spend + record.review.spend
            record = replace(record, review=replace(record.review, spend=spend))
        self._received[record.trial.key] = record
        # The file is written whole at the end, which fails the run if the disk is still full.
        with contextlib.suppress(EyefulError):
            record_files.append(self._folder / record_files.FILE_NAME, record)
        if str(report.outcome) != "rerun":  # pytest-rerunfailures will send another
            self.pacer.finish(record.trial)

    def _require_none_dropped(self, given: Path) -> None:
        """Only the planned records are used and written, so the plan must cover what matters."""
        runs = {trial.series: trial.runs for trial in self._plan.trials}
        for trial in (record.trial for record in self._given.as_read):
            if trial.runs > (planned := runs.get(trial.series, trial.runs)):
                raise EyefulError(
                    f"--eyeful-records holds {trial.runs} runs of {trial.reviewer}, and the plan "
                    f"has {planned}, so the rest would be ignored. Add --eyeful-runs={trial.runs}."
                )
        out = self._settings.out and self._settings.out.resolve()
        in_place = out and given.resolve() in (out, out / record_files.FILE_NAME)
        if in_place and (lost := self._received.keys() - {t.key for t in self._plan.trials}):
            raise EyefulError(
                f"--eyeful-out would overwrite --eyeful-records, and lose the "
                f"{count(len(lost), 'review')} that this run leaves out. Name another folder."
            )

    def _take(self, rescored: Earlier) -> None:
        self.gates.stored.update(rescored.trial, rescored.baseline)
        self._received |= {record.trial.key: record for record in rescored.own}
        if rescored.left_because and self._settings.records:
            self._left_as_stored[rescored.left_because] += 1

    def _is_needed(self, trial: Trial) -> bool:
        return not self.pacer.is_unneeded(trial)

    def _record_of(self, trial: Trial) -> Record:
        record = self._received.get(trial.key) or Record(FORMAT, trial, "missing")
        if self.pacer.is_unneeded(trial):
            # A worker may have been ahead. Without its score, the figures are the same for any -n.
            record = replace(record, status="unneeded", problem="", scores={})
        side = trial.dataset, trial.reviewer
        rejected = side in self.gates.rejected or (
            record.rejected and side not in self.gates.accepted
        )
        return replace(record, batch=self._plan.batch, rejected=rejected)

    def finish(self, session: pytest.Session) -> None:
        if self._settings.plan_only:
            forecasts = self.gates.deciding.forecasts(
                bool(self.gates.baseline_records), self._estimates
            )
            self.epilogue += [self._estimates.in_words(), *map(_wrapped, forecasts)]
        if self._settings.shard and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            empty_by_chance = self._plan.batch.size > 0
            session.exitstatus = pytest.ExitCode.OK if empty_by_chance else session.exitstatus
        if not self.gates.reached and (self._plan.gates or self._settings.baseline):
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        if self._folder:
            try:
                self._report(self._folder, session)
            except EyefulError as error:
                self.epilogue.append(escape_controls(str(error)))
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _report(self, folder: Path, session: pytest.Session) -> None:
        from pytest_eyeful import report
        from pytest_eyeful.report import terminal, transcripts
        from pytest_eyeful.report.summary import Origins, summarise

        cause = session.shouldstop or session.shouldfail
        stopped = f"The run was stopped{f': {cause}'.rstrip('.') if cause else ''}."
        records = self.records()
        reviewed = {r.trial.key[:-1] for r in records if r.status != "unneeded"}
        compared = [r for r in self.gates.baseline_records if r.trial.key[:-1] in reviewed]
        summary = summarise(
            records,
            self.gates.outcomes,
            None if self.gates.reached else stopped,
            self.gates.decisions,
            list(self._notes(records, compared)),
        )
        baseline, labels = (
            path and os.path.relpath(path, self._config.rootpath)
            for path in (self._settings.baseline, self._settings.labels_file)
        )
        summary = replace(summary, baseline=baseline if compared else None, labels=labels)
        if self._settings.records:
            summary = replace(summary, reviews=Origins(made=0, cached=0))
        if summary.unmeasured_reviewers and not self._settings.shard:
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        self.epilogue.append(terminal.render(summary))
        if self.gates.decisions and (note := self.gates.deciding.why_all_were_made()):
            self.epilogue.append(_wrapped(note))
        report.write(folder, summary, records, compared)
        transcripts.export(folder, records, self._cache)
        shown = folder if self._settings.out else self._settings.home / runs.LATEST
        start = self._config.invocation_params.dir
        shown = shown.relative_to(start) if shown.is_relative_to(start) else shown
        self.epilogue.append(f"Reports: {shown}/report.html, .md and .json")
        self._config.hook.pytest_eyeful_report(
            config=self._config, report=msgspec.to_builtins(summary), folder=folder
        )

    def _notes(self, records: list[Record], compared: list[Record]) -> Iterator[str]:
        from pytest_eyeful.report import corrections

        yield from corrections.of_rescoring("This run", self._given.as_read, records)
        yield from corrections.of_rescoring("The baseline", self.gates.stored.as_read, compared)
        for reason, subjects in self._left_as_stored.most_common(3):
            yield (
                f"The stored scores stand for {count(subjects, 'subject')}, without today's judge, "
                f"key or labels. {reason}"
            )
        yield from corrections.of_labels(
            self._settings.labels, records, compared, self._plan.listed
        )


def _wrapped(text: str) -> str:
    return textwrap.fill(escape_controls(text), 80, break_on_hyphens=False)
