"""A whole gated run on plain values, with no pytest session and no reviewer."""

from kit.records import record
from msgspec.structs import replace

from pytest_eyeful.engine.gates import Gatekeeper, Inquiry
from pytest_eyeful.engine.ledger import Ledger
from pytest_eyeful.engine.messages import Receipt, Stored
from pytest_eyeful.engine.plan import Gate, Gated, Plan, Selection
from pytest_eyeful.engine.settings import Settings
from pytest_eyeful.gate.spec import GateSpec
from pytest_eyeful.store import records
from pytest_eyeful.store.batches import batch_of

SPEC = GateSpec(reviewer="mine", margin=0.1)
GATE = Gate("evals.py::test_gate", "test_gate", SPEC, uses_baseline=True)
OWN_GATE = Gate("evals.py::test_floor", "test_floor", reads_all=True)


def run_of(**fields):
    return [record(n, run, runs=3, **fields) for n in range(100) for run in (1, 2, 3)]


def ledger_for(folder, gates=(GATE,), baseline=None, **options):
    trials = [each.trial for each in run_of()]
    records.write(folder / "baseline.jsonl", baseline or run_of())
    plan = Plan(
        trials,
        batch_of([trial.key for trial in trials], None),
        Selection(list(gates)),
        [Gated(trials[0].series, [SPEC], "seed", deterministic=False)],
        [("mine", "shop")],
        {"shop": sorted({trial.subject for trial in trials})},
        [],
        {},
    )
    places = {"root": folder, "start": folder, "cache": folder / "cache"}
    return Ledger(Settings(**places, baseline=folder / "baseline.jsonl", **options), plan)


def review(ledger, answers, rescore=lambda stored: None):
    """Act as one worker. Return how many reviews were made, and the decision."""
    by_trial, made = {each.trial: each for each in answers}, 0
    for trial in ledger.plan.order_of(ledger.plan.gated[0]):
        if (ticket := ledger.ticket(trial)).is_needed:
            made += 1
            ledger.add(Receipt(trial, by_trial[trial], rescored=rescore(ticket.stored)))
            ledger.finish(trial)
    Gatekeeper(ledger).examine(inquiry := Inquiry(GATE))
    return made, inquiry.decision


def test_reviews_stop_once_the_gate_has_decided(tmp_path):
    made, decision = review(ledger := ledger_for(tmp_path), run_of())
    assert (made, decision.reviews, decision.outcome) == (67, 67, "not worse")
    assert [each.status for each in ledger.records()].count("unneeded") == 300 - 67
    made, decision = review(ledger_for(tmp_path), run_of(hits=0))
    assert (made, decision.outcome) == (30, "worse")


def test_every_review_is_made_if_asked_for_or_if_a_gate_may_read_it(tmp_path):
    assert review(ledger_for(tmp_path, full=True), run_of())[0] == 300
    assert review(ledger_for(tmp_path, gates=(GATE, OWN_GATE)), run_of())[0] == 300


def test_a_review_that_a_worker_made_ahead_of_the_decision_does_not_count(tmp_path):
    ledger = ledger_for(tmp_path)
    last = ledger.plan.order_of(ledger.plan.gated[0])[-1]
    ledger.add(Receipt(last, replace(record(0, hits=0), trial=last)))
    assert review(ledger, run_of())[1].not_worse
    [ahead] = (each for each in ledger.records() if each.trial == last)
    assert (ahead.status, ahead.scores) == ("unneeded", {})


def test_the_gate_compares_with_the_baseline_as_it_was_scored_again(tmp_path):
    def credit(stored):
        better = record(0, hits=2, known=2)
        return Stored(baseline=[replace(better, trial=each.trial) for each in stored.baseline])

    poor = run_of(hits=1, known=2)
    assert review(ledger_for(tmp_path, baseline=poor), poor)[1].not_worse
    assert review(ledger_for(tmp_path, baseline=poor), poor, credit)[1].outcome == "worse"
