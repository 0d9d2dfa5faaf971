"""The state of a process that runs reviews: its cache, sandboxes and built subjects."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import msgspec
import pytest

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Halt
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.model import Series, Subject, Trial
from pytest_eyeful.plugin.items import CACHED, RECORD, Case, case_of
from pytest_eyeful.plugin.recording import RECORDER, Recorder
from pytest_eyeful.plugin.settings import Settings
from pytest_eyeful.review.reviewer import Reviewer
from pytest_eyeful.sandbox import canary, choice, scratch
from pytest_eyeful.sandbox.protocol import Sandbox
from pytest_eyeful.scoring.labelled import Key
from pytest_eyeful.store import runs
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads, data_folder
from pytest_eyeful.store.label_numbers import EarlierKeys
from pytest_eyeful.store.labels import Written, is_about
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources


class Worker:
    def __init__(
        self,
        config: pytest.Config,
        settings: Settings,
        run_id: str,
        say: Callable[[str], None],
        on_charge: Callable[[float | None], None],
    ) -> None:
        self.settings = settings
        self.unavailable: list[str] = []
        self.gated: set[Series] = set()
        """Reviews that a deciding gate will set against a baseline."""
        self.leading: set[Trial] = set()
        """The first review of each subject, whose item also scores the stored ones again."""
        self.fallback_judge: object = None
        """The judge that stands in where no model is named."""
        self.listed: dict[str, list[str]] = {}
        self._config, self._say = config, say
        self._cache = Cache(settings.cache)
        config.add_cleanup(self._cache.close)
        self._meter = Meter(
            self._cache, run_id, settings.prices, settings.budget, settings.concurrency, on_charge
        )
        ours = (settings.home, settings.cache, settings.out, settings.baseline, data_folder())
        self._answers = dict.fromkeys(
            [*filter(None, (*ours, settings.labels_file)), config.rootpath / ".git"]
        )
        self._sandboxes: dict[str, Sandbox] = {}
        self._proven: list[Sandbox] = []
        self._subjects: dict[int, Subject] = {}
        self._labels: dict[str, list[Written]] = {}
        for each in settings.labels:
            self._labels.setdefault(each.label.subject, []).append(each)
        scratch.sweep()

    def entries(self, dataset: Dataset, beside: Path) -> Sequence[Entry]:
        folders = (self._config.rootpath, beside, self._config.invocation_params.dir)
        try:
            entries = dataset.entries(Sources(Downloads(self._cache, self._say), folders))
        finally:
            self._say("")
        if not entries:
            raise EyefulError(f"The dataset {dataset.name} has no subjects.")
        known = self.listed.get(dataset.name, [])
        self.listed[dataset.name] = sorted({*known, *(entry.id for entry in entries)})
        return entries

    def hide(self, case: Case) -> None:
        """Every reviewer is kept from the answers of every dataset, selected or not."""
        paths = (*case.entry.answers, *case.reviewer.answers(self._config.rootpath))
        self._answers |= dict.fromkeys(paths)

    def sandbox(self, kind: str) -> Sandbox:
        if kind not in self._sandboxes:
            self._sandboxes[kind] = choice.choose(kind)
            self._proven.append(self._sandboxes[kind])
        return self._sandboxes[kind]

    def context(self, case: Case, sandbox: Sandbox) -> Context:
        needs_docker = case.reviewer.image or case.entry.needs_docker
        if needs_docker and sandbox is self._sandboxes.get("auto"):
            sandbox = self.sandbox("docker")
        if sandbox not in self._proven and sandbox.kind != "none":
            try:
                canary.prove(sandbox)
            except EyefulError as error:
                raise Halt(f"The sandbox fixture failed the canary check. {error}") from None
            self._proven.append(sandbox)
        return self._context(sandbox)

    def version_of(self, reviewer: Reviewer) -> str:
        """Empty where the reviewer cannot run, which its items then report."""
        try:
            return reviewer.identity(self._context(Sandbox())).version
        except EyefulError:
            return ""

    def _context(self, sandbox: Sandbox) -> Context:
        root, fresh = self._config.rootpath, self.settings.fresh
        return Context(
            root,
            self._cache,
            sandbox,
            self._meter,
            self._hidden,
            self._say,
            fresh,
            subjects=self._ids,
        )

    @functools.cached_property
    def _ids(self) -> frozenset[str]:
        return frozenset(subject for own in self.listed.values() for subject in own)

    @functools.cached_property
    def _hidden(self) -> tuple[Path, ...]:
        return tuple(self._answers)

    def subject(self, entry: Entry, context: Context) -> Subject:
        key = id(entry)
        if key not in self._subjects:
            try:
                self._subjects[key] = entry.build(context)
            except Halt:
                raise
            except EyefulError as error:
                place = f" ({entry.place})" if entry.place else ""
                raise EyefulError(f"Cannot build the subject {entry.id}{place}. {error}") from None
        return self._subjects[key]

    def key(self, case: Case, subject: Subject) -> Key:
        labels = self._labels.get(case.trial.subject, ())
        key = Key(subject.defects, [each for each in labels if is_about(each.label, case.trial)])
        if key.numbers:
            self._earlier_keys.check(case.trial.dataset, key.written, key.defects)
        return key

    @functools.cached_property
    def _earlier_keys(self) -> EarlierKeys:
        named = filter(None, (self.settings.baseline, self.settings.records))
        this_and_the_last = runs.earlier(self.settings.home)[:2]
        return EarlierKeys(self._cache, [*named, *this_and_the_last])

    def watching(self, item: pytest.Function) -> AbstractContextManager[None]:
        recorder = item.stash.get(RECORDER, None)
        return recorder.watching(item.funcargs) if recorder else nullcontext()

    def attach_record(
        self, item: pytest.Item, report: pytest.TestReport, error: BaseException | None
    ) -> None:
        if (case := case_of(item)) and not self.settings.records:
            recorder = item.stash.get(RECORDER, None) or Recorder(case)
            if recorder.cached is not None:
                cached = (case.trial, recorder.cached)
                setattr(report, CACHED, msgspec.json.encode(cached).decode())
            elif not self.settings.plan_only:
                setattr(report, RECORD, msgspec.json.encode(recorder.record(error)).decode())
            if RECORDER in item.stash:
                del item.stash[RECORDER]  # items live to the end of the run, and reviews are large
