"""Columns of many levels, and targets of many classes."""

import numpy as np
import pytest

import purtree as pt
from tests.growth.tables import messy


def test_levels_are_searched_in_full_when_a_limit_bars_parting_the_missing_rows():
    """The missing row alone would be best. The next best is no cut in the order m, l, k."""
    table = {"x": [*"kkkkllm", None], "y": [0, 0, 0.3, 2, 0, 1, 0, 2]}
    root = pt.grow(table, "y", pt.cart_regression(min_leaf=3)).root
    assert (root.split.groups, root.missing.to) == ((("k", "m"), ("l",)), 1)
    assert root.gain == pytest.approx(15 / 64 * 0.54**2)


def test_ten_thousand_levels():
    rng = np.random.default_rng(0)
    level = rng.integers(0, 10_000, 30_000)
    tree = pt.grow({"c": level}, level % 3 == 0, pt.cart(), categorical=["c"])
    assert tree.n_leaves == 2


def test_many_levels_with_three_classes_are_grouped_well():
    level = np.arange(36).repeat(10)
    tree = pt.grow({"c": level}, level * 7 % 3, pt.cart(), categorical=["c"])
    assert tree.n_leaves == 3


def test_a_thousand_classes():
    y = np.arange(1000).repeat(3)
    X = np.column_stack([y // 32, y % 32])
    assert (pt.predict(pt.grow(X, y, pt.cart()), X) == y).all()


def test_declared_levels_that_never_occur_change_nothing():
    table, y = messy(300, 3)
    sparse = pt.grow(table, y, pt.cart(), categorical={"e": [*"klmno", *map(str, range(5000))]})
    assert sparse.root == pt.grow(table, y, pt.cart()).root
