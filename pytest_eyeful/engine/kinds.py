"""Has the judge's model sort a finished run's false alarms, so that its records hold the kinds."""

from collections.abc import Sequence

from pytest_eyeful.engine.ledger import Ledger
from pytest_eyeful.errors import explain
from pytest_eyeful.grouping import grouped
from pytest_eyeful.llm.endpoint import Endpoints, required
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.model import Kind, Record, Trial
from pytest_eyeful.report.kinds import said_again
from pytest_eyeful.report.variants import CONTROLS
from pytest_eyeful.scoring.judges.model import JudgeModel
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.text import one_line

_FEWEST = 10
"""Fewer false alarms are read sooner than their kinds."""


def sort_false_alarms(ledger: Ledger, cache: Cache) -> list[str]:
    """Return a note if that failed. Nothing here may change how the run ends."""
    settings = ledger.settings
    meter = Meter(cache, ledger.run_id, settings.prices, settings.budget, settings.concurrency)
    scored = (record for record in ledger.records() if record.status == "scored")
    for series, own in grouped(scored, lambda record: record.trial.series).items():
        is_done = any(r.kinds for r in own) and not any(r.rescored_for for r in own)
        if is_done or series[2] in CONTROLS or not (judge := ledger.judge_models.get(series)):
            continue
        with track_usage(meter) as log:
            try:
                for trial, kinds in _kinds(own, judge).items():
                    ledger.amend(trial, kinds=kinds)
            except (Exception, KeyboardInterrupt) as error:
                return [f"No model grouped {series[2]}'s false alarms. {one_line(explain(error))}"]
            finally:
                ledger.amend(own[0].trial, sorting=log.spend.usage)
    return []


def _kinds(records: Sequence[Record], judge: JudgeModel) -> dict[Trial, dict[int, Kind]]:
    from pytest_eyeful.scoring.kinds import ask_kinds

    again = {record.trial: said_again(record) for record in records}
    alarms = {
        record.trial: {
            n: said.message
            for n, said in record.false_alarms().items()
            if n not in again[record.trial]
        }
        for record in records
    }
    if len(texts := {text for own in alarms.values() for text in own.values()}) < _FEWEST:
        return {}
    confirmed = {f.message for r in records for f, grade in r.graded("none") if grade.valid}
    endpoint = required(Endpoints(judge.of_reviewers).for_judge(judge.own), "The judge")
    found = ask_kinds(endpoint, texts, confirmed)
    return {
        trial: again[trial] | {n: found[text] for n, text in own.items() if text in found}
        for trial, own in alarms.items()
        if found
    }
