"""How often the lexical judge credits right findings, and wrong ones, beside a plain cosine.

Subjects are split in two by the hash of their name. Choose a change to the judge on the tuning half
alone. EYEFUL_DATA must hold repeated-runs/findings.jsonl: 18 reviews of each of 29 changes, by
frankekn/needlefish at commit d72f064. A finding counts as right if that project's regular
expressions credit it. docs/judges.md describes bot_review.jsonl, which is held out as a whole.

Usage: python perf/judge.py [--minilm]
"""

import json
import os
import re
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

import msgspec

from pytest_eyeful import Defect, Finding, judges
from pytest_eyeful.benchmarks.bugs import building, controls, manifest
from pytest_eyeful.benchmarks.code_review_bench.published import published_pairs
from pytest_eyeful.grouping import is_in_dev
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.model import Change, Review, Subject
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.judges.position import nearest, too_far
from pytest_eyeful.similarity import measures
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads

CACHE = Path(".eyeful/cache").resolve()
HALVES = ("tuning", "held out")


class Cosine:
    """The position gate, then the threshold with the best kappa on the tuning half."""

    def __init__(self, similarity, threshold):
        self.measure, self.threshold = measures.named(similarity), threshold

    def compare(self, finding, defect):
        if refusal := too_far(finding, defect):
            return refusal
        [alike] = self.measure.to_each(finding.message, [defect.description])
        return judges.Verdict(alike >= self.threshold, "", alike)


class ReadReview(msgspec.Struct):
    """A review, and the defects that a separate reading says each of its findings reports."""

    defects: tuple[Defect, ...]
    findings: tuple[Finding, ...]
    reports: list[list[int]]

    def compare(self, finding, defect):
        reported = self.reports[self.findings.index(finding)]
        described = [self.defects[number].description for number in reported]
        return judges.Verdict(defect.description in described, "", 1.0)


def bot_review(judge=None):
    """Give each figure as a part and a whole. With no judge, the separate reading decides."""
    file = Path(__file__).with_name("bot_review.jsonl")
    trials = defaultdict(list)
    for review in msgspec.json.Decoder(ReadReview).decode_lines(file.read_bytes()):
        subject = Subject("subject", "project", Change(""), review.defects)
        score = ByJudge(subject).score(Review(review.findings), judge or review)
        trials["recall"] += [n in score.found for n, d in enumerate(review.defects) if d.counted]
        trials["precision"] += [grade.valid for grade in score.grades if grade.weight]
        for finding, defect in product(review.findings, review.defects):
            pair = finding, nearest(finding, defect)
            if (is_right := review.compare(*pair).match) or not too_far(*pair):
                row = "right pairs" if is_right else "another bug at the place"
                trials[row].append((judge or review).compare(*pair).match)
    return {row: (sum(outcomes), len(outcomes)) for row, outcomes in trials.items()}


def half(name):
    return HALVES[not is_in_dev(name)]


def at(defect, message):
    return Finding(message, defect.path, defect.line)


def real_reviewer(rows):
    """Trials, each a row of the table, a subject's defects and a review."""
    credited = {
        Defect(**row["defect"]): [
            each for review in row["reviews"] for each in review["findings"] if each["credited"]
        ]
        for row in rows
    }
    for defect, own in credited.items():
        for each in own:
            place = each["path"], each["line"], each["end_line"]
            names = ", ".join(re.findall("`[^`]+`", text(each)))
            yield "credited findings", [defect], [Finding(text(each), *place)]
            yield "their titles alone", [defect], [Finding(each["title"], *place)]
            yield "their names alone", [defect], [Finding(f"{names} may have a bug.", *place)]
        for each in (each for other in credited if other != defect for each in credited[other]):
            yield "other defects' findings, moved", [defect], [at(defect, text(each))]


def text(finding):
    return f"{finding['title']}\n{finding['body']}"


def suite(recipes, everything):
    for recipe in recipes:
        defects = building.defects(recipe)
        yield "suite: vague", defects, controls.suspect_all(recipe, everything)
        yield "suite: wrong reason", defects, controls.describe_another(recipe, everything)
        others = [
            each.bugs[0].description
            for each in everything
            if each.project == recipe.project and faulty(each) != faulty(recipe)
        ]
        if len(others) >= 5:
            yield (
                "suite: five wrong reasons in one",
                defects,
                [at(defects[0], " ".join(others[:5]))],
            )


def faulty(recipe):
    return recipe.functions[recipe.bugs[0].function].name


def is_credited(judge, defects, findings):
    subject = Subject("subject", "project", Change(""), tuple(defects))
    return bool(ByJudge(subject).score(Review(tuple(findings)), judge).found)


def kappa(judge, labels):
    pairs = [
        (any(judge.compare(each, label.defect).match for each in label.findings), bool(label.match))
        for label in labels
    ]
    judged, labelled = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    chance = judged * labelled + (1 - judged) * (1 - labelled)
    return (sum(a == b for a, b in pairs) / len(pairs) - chance) / (1 - chance)


def repeated_runs():
    file = Path(os.environ.get("EYEFUL_DATA", ""), "repeated-runs/findings.jsonl")
    if not file.is_file():
        sys.exit(f"There is no {file}. Set EYEFUL_DATA to the folder that holds repeated-runs.")
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def bench_labels(cache):
    return published_pairs(Downloads(Cache(cache.resolve()), print))


def main():
    rows, labels = repeated_runs(), bench_labels(CACHE)
    recipes = [each for each in manifest.load().subjects if each.kind != "clean"]
    columns = {"cosine": Cosine("lexical", 0.30), "lexical": judges.Lexical()}
    if "--minilm" in sys.argv:
        columns["minilm"] = Cosine("minilm", 0.55)
    heads = "".join(f"{head:>14}" for head in columns)
    figures = [bot_review(judge) for judge in (*columns.values(), None)]
    print(f"{'a bot-style review':43}{heads}{'reading':>14}")
    for row in figures[0]:
        print(f"{row:43}" + "".join("{}/{}".format(*each[row]).rjust(14) for each in figures))
    for name in HALVES:
        own = [row for row in rows if half(row["subject"]) == name]
        outcomes = defaultdict(list)
        for row, *trial in (
            *real_reviewer(own),
            *suite([each for each in recipes if half(each.id) == name], recipes),
        ):
            outcomes[row].append([is_credited(judge, *trial) for judge in columns.values()])
        print(f"\n{f'{name}, {len(own)} changes':36}{'trials':>7}{heads}")
        for row, trials in outcomes.items():
            counts = map(sum, zip(*trials, strict=True))
            shares = "".join(f"{count:7}{count / len(trials):7.1%}" for count in counts)
            print(f"{row:36}{len(trials):7}{shares}")
        judged = [label for label in labels if half(label.group) == name]
        kappas = "".join(f"{kappa(judge, judged):14.3f}" for judge in columns.values())
        print(f"{'Code Review Bench, kappa':36}{len(judged):7}{kappas}")


if __name__ == "__main__":
    with track_usage(Meter(Cache(CACHE))):
        main()
