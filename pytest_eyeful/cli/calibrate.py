"""pytest-eyeful calibrate"""

import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pytest_eyeful import judges
from pytest_eyeful.benchmarks import calibration
from pytest_eyeful.benchmarks.calibration import JudgedPair, Thresholds, confusion, decide
from pytest_eyeful.benchmarks.code_review_bench.published import published_pairs
from pytest_eyeful.cli.common import LATEST, add_cache_option, say
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.progress import Progress
from pytest_eyeful.report import formatting, terminal
from pytest_eyeful.report.tables import Table
from pytest_eyeful.scoring.judges.pairs import Pair, from_file, holds_labels
from pytest_eyeful.scoring.labelled_pairs import pairs_of
from pytest_eyeful.scoring.protocol import Judge
from pytest_eyeful.similarity import measures as similarities
from pytest_eyeful.store import labels as label_files
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.label_numbers import EarlierKeys
from pytest_eyeful.text import count, one_line

_in_words = partial(formatting.amount, style=".2f")
_WORST = 3
_FLOORS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
_MATCHES_TO_TUNE = 20
"""A floor that keeps n matches loses the next with a chance of 1 in n + 1."""
_BIAS = (
    "Corrections alone are a sample biased against the judge: they are the verdicts that it got "
    "wrong. For a fair figure, label every finding of some subjects, right verdicts too."
)


def add_arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    pairs = "a labels file, or rows of finding, defect, same and group"
    pairs += " (default: Code Review Bench's verdicts)"
    option("pairs", nargs="?", type=Path, metavar="PAIRS", help=pairs)
    records = f"the run that a labels file is about (default: {LATEST})"
    option("records", nargs="?", type=Path, metavar="RUN", help=records)
    option("--judge", help="lexical, model or MODULE:NAME (default: model where one is named)")
    option("--similarity", default="lexical", help="lexical, minilm or endpoint:MODEL")
    option("--floor", type=float, help="of the model judge")
    option("--limit", type=int, metavar="N", help="judge only N pairs, by hash")
    add_cache_option(parser)


def run(arguments: Namespace) -> None:
    name = arguments.judge or ("model" if Endpoints().judge else "lexical")
    judge, cache = _judge(name, arguments), Cache(arguments.cache.resolve())
    if arguments.limit is not None and arguments.limit < 2:
        raise EyefulError("--limit must be 2 or more.")
    pairs, notes = _pairs(arguments, judge, cache)
    # Our judges' defaults were tuned on half of the published verdicts, and on no user's pairs.
    is_tuned = not arguments.pairs and isinstance(judge, judges.Lexical | judges.Model)
    fair = [each for each in pairs if not (is_tuned and each.for_tuning)]
    sample = sorted(sorted(fair, key=digest)[: arguments.limit], key=lambda pair: pair.group)
    with Progress() as shown, track_usage(Meter(cache, on_charge=shown.spent.add)):
        decisions = list(decide(judge, _counted(sample, shown)))
        if not decisions:
            raise EyefulError("The judge gave no usable answer. Try `pytest-eyeful doctor`.")
        blocks = [
            terminal.wrap(_agreement(name, decisions, len(sample), is_tuned)),
            *map(terminal.wrap, notes),
            _confusion(decisions),
            *_thresholds(arguments.similarity, pairs),
            *_worst(decisions),
        ]
    say("\n\n".join("\n".join(block) for block in blocks))


def _pairs(arguments: Namespace, judge: Judge, cache: Cache) -> tuple[list[Pair], list[str]]:
    """Return the pairs, and what a reader must know of them."""
    if not (path := arguments.pairs):
        with Progress() as shown:
            return published_pairs(Downloads(cache, shown.show)), []
    if holds_labels(path):
        return _labelled(path, arguments.records or LATEST, judge, cache)
    pairs = from_file(path)
    if arguments.records:
        raise EyefulError(f"{path} holds pairs, which need no run. Leave out {arguments.records}.")
    return pairs, []


def _labelled(path: Path, run: Path, judge: Judge, cache: Cache) -> tuple[list[Pair], list[str]]:
    written, records = label_files.read(path), record_files.read(run)
    labelled = pairs_of(written, records, EarlierKeys(cache))
    notes = [f"The pairs come from {len(labelled.used):,} of {count(len(written), 'label')}."]
    if unfitted := labelled.unfitted:
        places = "; ".join(each.row.place for each in unfitted[:_WORST])
        more = f"; and {len(unfitted) - _WORST:,} more" if unfitted[_WORST:] else ""
        notes.append(f"No finding of {run} fits {len(unfitted):,} ({places}{more}).")
    if idle := len(written) - len(labelled.used) - len(unfitted):
        notes.append(
            f"No pair comes from {idle:,}, which are neutral, have no known defect to be compared "
            "with, or give way to a label with a more exact place."
        )
    if not labelled.pairs:
        raise EyefulError(
            f"{path} gives no pair to judge. {' '.join(notes[1:])} "
            "Name the run that was labelled, or label more findings."
        )
    theirs = {who.name for record in records if (who := record.by.get("judge"))}
    ours = getattr(getattr(judge, "identity", None), "name", type(judge).__name__)
    if theirs and ours not in theirs:
        used = one_line(", ".join(sorted(theirs)))
        notes.append(f"The run used another judge, {used}. To measure that one, use --judge.")
    return labelled.pairs, [" ".join(notes), _BIAS]


def _judge(name: str, arguments: Namespace) -> Judge:
    if name != "model" and arguments.floor is not None:
        raise EyefulError("--floor belongs to --judge model.")
    if name == "lexical":
        return judges.Lexical()
    if name == "model":
        return judges.Model(similarity=arguments.similarity, floor=arguments.floor)
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        judge: Judge = found() if isinstance(found, type) else found
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise EyefulError(f"--judge takes lexical, model or MODULE:NAME: {error}.") from None
    if not hasattr(judge, "compare"):
        raise EyefulError(f"{name} has no method compare(finding, defect).")
    return judge


def _counted(pairs: Sequence[Pair], shown: Progress) -> Iterator[Pair]:
    shown.begin("judging pair", len(pairs))
    for pair in pairs:
        yield pair
        shown.done += 1
    shown.begin("comparing with thresholds")


def _agreement(name: str, decisions: list[JudgedPair], asked: int, held_out: bool) -> str:
    pairs = [each.label for each in decisions]
    ours = calibration.kappa(decisions)
    groups = count(len({pair.group for pair in pairs}), "held-out group" if held_out else "group")
    right = sum(each.verdict.match == bool(each.label.match) for each in decisions)
    said = f"The judge {name}: κ {_in_words(ours)} on {count(len(pairs), 'pair')}"
    said += f" of {groups}. It is right on {right:,}."
    if asked > len(pairs):
        said += f" It gave no usable answer on {asked - len(pairs)} more."
    if len({bool(pair.match) for pair in pairs}) == 1:
        absent = "non-match" if pairs[0].match else "match"
        return f"{said} No pair is labelled a {absent}, so κ says nothing. Label some."
    if name != "lexical":
        lexical = calibration.kappa(decide(judges.Lexical(), pairs))
        better = (ours.value or 0) > (lexical.value or 0)
        said += f" The lexical judge, which is free, has {_in_words(lexical)} on them"
        said += "." if better else ", so this judge adds nothing here."
    return said


def _confusion(decisions: list[JudgedPair]) -> list[str]:
    table = confusion(decisions)
    rows = [
        ["judged found", str(table.both), str(table.only_judge)],
        ["judged missed", str(table.only_label), str(table.neither)],
    ]
    return terminal.table(Table("Confusion", ["", "labelled found", "labelled missed"], rows))


def _thresholds(name: str, pairs: list[Pair]) -> Iterator[list[str]]:
    """Tabulate floors, holding out half of the groups if there are enough to choose one on."""
    measure = similarities.named(name)
    tuning, held_out = ([each for each in pairs if each.for_tuning == half] for half in (1, 0))
    tuned, shown = Thresholds(measure, tuning), Thresholds(measure, held_out)
    if min(tuned.matches, shown.matches) >= _MATCHES_TO_TUNE:
        floor, threshold = tuned.highest_safe_floor(), tuned.best_threshold()
        floors, scope = sorted({floor, *_FLOORS}), count(len(held_out), "held-out pair")
        note = (
            f"On the other groups, {floor:.2f} is the highest floor that keeps every match, "
            f"and {threshold:.2f} is the best threshold with no model. Held out, that threshold "
            f"has κ {_in_words(calibration.kappa(shown.decided(threshold)))}."
        )
    else:
        shown, floors, scope = Thresholds(measure, pairs), [*_FLOORS], count(len(pairs), "pair")
        note = f"Choosing a floor takes {_MATCHES_TO_TUNE} matches in each half of the groups."
    if shown.matches:
        rows = [
            [f"{each:.2f}", f"{shown.matches_kept(each):.1%}", f"{shown.pairs_dropped(each):.1%}"]
            for each in floors
        ]
        title = f"Floors of {name} similarity, on all {scope}"
        yield terminal.table(Table(title, ["floor", "matches kept", "pairs dropped"], rows, [note]))


def _worst(decisions: list[JudgedPair]) -> Iterator[list[str]]:
    """Show the matches that the judge was surest of, and the misses it thought least alike."""
    for match, title in ((True, "Judged the same"), (False, "Judged different")):
        for label, finding, verdict in calibration.worst(decisions, match)[:_WORST]:
            parts = (label.defect.description, finding.message if finding else "", verdict.reason)
            lines = (
                line
                for role, text in zip(("defect", "finding", "judge"), parts, strict=True)
                for line in terminal.wrap(f"{role}: {one_line(text, 140)}", 2, 2)
            )
            yield [f"{title}, against the label", *lines]
