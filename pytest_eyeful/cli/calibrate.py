"""pytest-eyeful calibrate"""

import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_eyeful import judges
from pytest_eyeful.benchmarks.calibration import Decision, Thresholds, decide, kappa, worst
from pytest_eyeful.benchmarks.code_review_bench.labels import published
from pytest_eyeful.cli.common import add_cache_option, progress, say
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.report import terminal, words
from pytest_eyeful.report.tables import Table
from pytest_eyeful.scoring.judges import labels as labelled
from pytest_eyeful.scoring.judges.labels import Label
from pytest_eyeful.scoring.protocol import Judge
from pytest_eyeful.similarity import measures as similarities
from pytest_eyeful.stats.agreement import confusion
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import count, one_line

_WORST = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "pairs",
        nargs="?",
        type=Path,
        metavar="PAIRS",
        help="rows of finding, defect, same and group (default: Code Review Bench's verdicts)",
    )
    parser.add_argument(
        "--judge", help="lexical, model or MODULE:NAME (default: model where one is named)"
    )
    parser.add_argument("--similarity", default="lexical", help="lexical, minilm or endpoint:MODEL")
    parser.add_argument("--floor", type=float, help="of the model judge")
    parser.add_argument("--limit", type=int, metavar="N", help="judge only N labels, by hash")
    add_cache_option(parser)


def run(arguments: Namespace) -> None:
    name = arguments.judge or ("model" if Endpoints().judge else "lexical")
    judge, cache = _judge(name, arguments), Cache(arguments.cache.resolve())
    if arguments.pairs:
        labels = labelled.from_file(arguments.pairs)
    else:
        labels = published(Downloads(cache, progress))
    tuning, held_out = ([each for each in labels if each.for_tuning == half] for half in (1, 0))
    if not all(any(each.match for each in half) for half in (tuning, held_out)):
        raise EyefulError("Too few pairs: each half of the groups needs a match. Label more.")
    if arguments.limit is not None and arguments.limit < 2:
        raise EyefulError("--limit must be 2 or more.")
    sample = sorted(held_out, key=lambda label: digest(label))[: arguments.limit]
    with track_usage(Meter(cache)):
        decisions = list(decide(judge, _with_progress(judge, sample)))
        blocks = [
            *_agreement(name, decisions, len(sample)),
            *_thresholds(arguments.similarity, tuning, held_out),
            *_worst(decisions),
        ]
    say("\n\n".join("\n".join(block) for block in blocks))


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
    except (ImportError, AttributeError, ValueError) as error:
        raise EyefulError(f"--judge takes lexical, model or MODULE:NAME: {error}.") from None
    judge: Judge = found() if isinstance(found, type) else found
    if not hasattr(judge, "compare"):
        raise EyefulError(f"{name} has no method compare(finding, defect).")
    return judge


def _with_progress(judge: Judge, labels: Sequence[Label]) -> Iterator[Label]:
    for number, label in enumerate(labels):
        if number % 100 == 0 and isinstance(judge, judges.Model):
            progress(f"judging label {number + 1:,} of {len(labels):,}")
        yield label


def _agreement(name: str, decisions: list[Decision], asked: int) -> Iterator[list[str]]:
    labels = [each.label for each in decisions]
    ours = kappa([(each.label, each.verdict.match) for each in decisions])
    groups = count(len({label.group for label in labels}), "held-out group")
    said = f"The judge {name}: κ {words.amount(ours, '.2f')} on {count(len(labels), 'label')}"
    said += f" of {groups}."
    if asked > len(labels):
        said += f" It gave no usable answer on {asked - len(labels)} more."
    if name != "lexical":
        free = decide(judges.Lexical(), labels)
        lexical = kappa([(each.label, each.verdict.match) for each in free])
        better = (ours.value or 0) > (lexical.value or 0)
        said += f" The lexical judge, which is free, has {words.amount(lexical, '.2f')} on them"
        said += "." if better else ", so this judge adds nothing."
    yield terminal.wrap(said)
    table = confusion((each.verdict.match, bool(each.label.match)) for each in decisions)
    rows = [
        ["judged found", str(table.both), str(table.only_judge)],
        ["judged missed", str(table.only_label), str(table.neither)],
    ]
    yield terminal.table(Table("Confusion", ["", "labelled found", "labelled missed"], rows))


def _thresholds(name: str, tuning: list[Label], held_out: list[Label]) -> Iterator[list[str]]:
    tuned, held = (Thresholds(similarities.named(name), half) for half in (tuning, held_out))
    floor, threshold = tuned.highest_safe_floor(), tuned.best_threshold()
    rows = [
        [f"{each:.2f}", f"{held.matches_kept(each):.1%}", f"{held.calls_saved(each):.1%}"]
        for each in sorted({floor, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5})
    ]
    notes = [
        f"On the other groups, {floor:.2f} is the highest floor that keeps every match, "
        f"and {threshold:.2f} is the best threshold with no model. Held out, that threshold has "
        f"κ {words.amount(kappa(held.decided(threshold)), '.2f')}."
    ]
    title = f"Floors of {name} similarity, on all {count(len(held_out), 'held-out label')}"
    yield terminal.table(Table(title, ["floor", "matches kept", "calls saved"], rows, notes))


def _worst(decisions: list[Decision]) -> Iterator[list[str]]:
    """The matches that the judge was surest of, and the misses that it thought least alike."""
    for match, title in ((True, "Judged the same"), (False, "Judged different")):
        for label, finding, verdict in worst(decisions, match)[:_WORST]:
            parts = (label.defect.description, finding.message if finding else "", verdict.reason)
            lines = (
                line
                for role, text in zip(("defect", "finding", "judge"), parts, strict=True)
                for line in terminal.wrap(f"{role}: {one_line(text, 140)}", 2, 2)
            )
            yield [f"{title}, against the label", *lines]
