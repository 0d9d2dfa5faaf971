"""Counting must not tell the faulty function from its decoys."""

import numpy as np
import pytest
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import manifest
from tools.suite import audit, facts, growing, shapes
from tools.suite.workspace import Workspace

SHAPES = facts.read("shapes", audit.Shape)
FAULTY = [recipe for recipe in manifest.load().subjects if recipe.kind != "clean"]


def over_limit(rows):
    return audit.over_limit(audit.audit(rows, shapes.MATCHED, shapes.UNSEEN))


def with_clue(field, columns, amount):
    """The suite, with some features drawn at random and the defect's raised by `amount`."""
    random = np.random.default_rng(0)
    rows = []
    for shape in SHAPES:
        features = np.array(getattr(shape, field))
        features[:, columns] = random.normal(size=features[:, columns].shape)
        features[0, columns] += amount
        rows.append(replace(shape, **{field: features.tolist()}))
    return rows


def test_shape_does_not_give_the_defect_away():
    assert audit.LIMITS == {"best rule": 0.35, "ranker": 0.33, "best unseen rule": 0.45}
    assert over_limit(SHAPES) == []


@pytest.mark.parametrize(
    ("field", "columns", "amount", "caught_by"),
    [
        ("matched", slice(0, 1), -0.8, "best rule"),
        ("unseen", slice(0, 1), 1.2, "best unseen rule"),
        ("matched", slice(0, 25), 0.15, "ranker"),
    ],
)
def test_the_audit_catches_a_planted_clue(field, columns, amount, caught_by):
    assert caught_by in over_limit(with_clue(field, columns, amount))


def test_ties_are_broken_by_lot():
    features = np.array([[5, 1, 2], [1, 1, 2], [2, 1, 3], [3, 1, 0]])
    assert audit.ranks(features).tolist() == [[0, 0, 0, 1], [0.25] * 4, [0, 0.5, 0.5, 0]]


def test_the_shapes_are_those_of_the_manifest():
    assert [shape.subject for shape in SHAPES] == [recipe.id for recipe in FAULTY]
    for shape, recipe in zip(SHAPES, FAULTY, strict=True):
        faulty = recipe.functions[recipe.bugs[0].function]
        shown = [faulty, *(each for each in recipe.functions if each != faulty)]
        assert shape.functions == [each.name for each in shown]


@pytest.mark.slow
def test_the_shapes_are_what_the_archives_give(tmp_path):
    workspace = Workspace(tmp_path)
    for shape, recipe in list(zip(SHAPES, FAULTY, strict=True))[::80]:
        assert growing.shape(workspace, recipe) == shape
