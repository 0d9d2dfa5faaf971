"""Records made from plain values, for unit tests."""

from pytest_eyeful.model import Defect, Finding, Grade, Identity, Record, Review, Score, Trial


def record(subject, run=1, *, hits=1, noise=0, known=1, runs=1, reviewer="mine", **fields):
    """A record that found `hits` of `known` defects, and made `noise` invalid findings."""
    trial = Trial("shop", "judge", reviewer, f"s{subject:03}", run, "shop", runs, runs // 2 + 1)
    status = fields.pop("status", "scored")
    grades = (*(Grade(True, (n,)) for n in range(hits)), *[Grade(False)] * noise)
    message = fields.pop("message", "finding")
    findings = tuple(Finding(f"{message} {n}", "a.py", n + 1) for n in range(len(grades)))
    usual = {
        "answers_id": "1",
        "defects": tuple(Defect(f"defect {n}", category="bug") for n in range(known)),
    }
    if status == "scored":
        usual |= {"review": Review(findings), "scores": {"none": Score(grades)}}
        usual["by"] = {"judge": Identity("lexical", "1"), "scorer": Identity("judge", "2")}
    return Record(1, trial, status, **usual | fields)
