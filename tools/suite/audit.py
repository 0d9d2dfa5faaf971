"""How often a rule that only counts picks the defect among the four functions shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Numbers = NDArray[Any]

LIMITS = {"best rule": 0.35, "ranker": 0.33, "best unseen rule": 0.45}


class Shape(Struct, frozen=True):
    """One subject's features. Each lists its four functions, with the defect's first."""

    subject: str
    project: str
    functions: list[str]
    matched: list[list[float]]
    unseen: list[list[float]]


class Figure(Struct, frozen=True):
    rate: float
    rule: str = ""


def ranks(features: Numbers) -> Numbers:
    """From (…, function, feature) to (…, feature, rank): the defect's chance of each rank.

    Ties are broken by lot.
    """
    defect = features[..., :1, :]
    below, tied = ((test).sum(-2)[..., None] for test in (features < defect, features == defect))
    rank = np.arange(features.shape[-2])
    return np.asarray(((below <= rank) & (rank < below + tied)) / tied)


def audit(
    shapes: Sequence[Shape], matched_names: Sequence[str], unseen_names: Sequence[str]
) -> dict[str, Figure]:
    matched = np.array([shape.matched for shape in shapes])
    unseen = np.array([shape.unseen for shape in shapes])
    projects = np.array([shape.project for shape in shapes])
    return {
        "best rule": _best_rule(matched, matched_names),
        "ranker": Figure(_ranker(np.concatenate([matched, unseen], axis=2), projects)),
        "best unseen rule": _best_rule(unseen, unseen_names),
    }


def over_limit(figures: dict[str, Figure]) -> list[str]:
    return [name for name, limit in LIMITS.items() if figures[name].rate > limit]


def _best_rule(features: Numbers, names: Sequence[str]) -> Figure:
    """Of the rules "pick the function with the least of this" and "with the most"."""
    rates = ranks(features).mean(axis=0)
    rules = (
        Figure(float(rate[rank]), f"{word} {name}")
        for name, rate in zip(names, rates, strict=True)
        for word, rank in (("least", 0), ("most", -1))
    )
    return max(rules, key=lambda figure: figure.rate)


def _ranker(features: Numbers, projects: Numbers) -> float:
    """A linear ranker's rate on each project, after training on all the others."""
    centred = features - features.mean(axis=1, keepdims=True)
    scaled = centred / (centred.std(axis=(0, 1)) + 1e-9)
    hits = 0.0
    for project in np.unique(projects):
        weights = _train(scaled[projects != project])
        scores = (scaled[projects == project] @ weights).round(9)
        hits += ranks(scores[..., None])[:, 0, -1].sum()
    return float(hits / len(features))


def _train(features: Numbers) -> Numbers:
    """Softmax regression with a small ridge penalty, by gradient ascent."""
    flat, defects = features.reshape(-1, features.shape[2]), features[:, 0].sum(axis=0)
    weights = np.zeros(features.shape[2])
    for _ in range(200):
        odds = np.exp(flat @ weights).reshape(features.shape[:2])
        chances = (odds / odds.sum(axis=1, keepdims=True)).ravel()
        weights += 0.1 * ((defects - chances @ flat) / len(features) - 0.05 * weights)
    return weights
