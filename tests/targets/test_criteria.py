"""Split scores, quantiles, deviances and a user's own target."""

import json
import math
import pickle

import numpy as np
import pytest
from attrs import evolve
from scipy.stats import chi2_contingency
from sklearn.metrics import mean_absolute_error, mean_squared_error, mean_tweedie_deviance
from sklearn.tree import DecisionTreeRegressor

import purtree as pt
from purtree.criteria.scores import SplitScore
from purtree.laws.samples import same_tree
from tests import recorded
from tests.targets.tables import WEIGHTS, X, Y, between_groups


def test_the_scores_formulas():
    counts = np.array([[30, 10], [5, 25], [5, 25]])
    assert pt.criteria.chi_square(counts) == pytest.approx(chi2_contingency(counts).statistic)
    assert pt.criteria.twoing(counts) == pytest.approx(0.4 * 0.6 / 4 * (2 * (0.75 - 1 / 6)) ** 2)
    roots = np.sqrt([[0.75, 0.25], [1 / 6, 5 / 6]])
    assert pt.criteria.hellinger(counts[:2] * [[1], [50]]) == pytest.approx(math.dist(*roots))


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_a_scores_unit_changes_nothing(unit):
    score = SplitScore(lambda sums: unit * between_groups(sums))
    trees = [
        pt.grow(X, Y, pt.cart_regression(criterion=c), weights=WEIGHTS)
        for c in (score, pt.criteria.squared_error)
    ]
    assert same_tree(*trees)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("name", "y"),
    [("absolute_error", Y), ("squared_error", np.column_stack([Y, X[:, 2] * 3, X[:, 3] > 0]))],
)
def test_training_loss_equals_scikit_learns(name, y, weights):
    tree = pt.grow(
        X, y, pt.cart_regression(criterion=getattr(pt.criteria, name), max_depth=3), weights=weights
    )
    peer = DecisionTreeRegressor(criterion=name, max_depth=3).fit(X, y, weights)
    loss = mean_absolute_error if name == "absolute_error" else mean_squared_error
    ours, theirs = (
        loss(y, guess, sample_weight=weights) for guess in (pt.predict(tree, X), peer.predict(X))
    )
    assert ours == pytest.approx(theirs, rel=1e-9)
    assert pt.prune.cost(tree, 0) == pytest.approx(ours * tree.root.stats.weight)


@pytest.mark.parametrize("q", [0.1, 0.5])
def test_the_bounds_on_quantiles_change_no_split(q):
    rng = np.random.default_rng(1)
    many = rng.normal(size=(4000, 3))
    y = (many[:, 0] + rng.normal(size=4000)).round(1)
    recipe = pt.cart_regression(criterion=pt.criteria.quantile(q), max_depth=3)
    unbounded = evolve(recipe, select=lambda candidates: pt.split.highest_gain(candidates))
    assert pt.grow(many, y, recipe) == pt.grow(many, y, unbounded)


def test_a_quantile_tree_covers_its_share_and_is_sized_by_its_loss():
    tree = pt.fit(X, Y, pt.regressor(criterion=pt.criteria.quantile(0.9)))
    assert np.mean(pt.predict(tree, X) >= Y) == pytest.approx(0.9, abs=0.03)
    assert "quantile 0.9 " in str(tree)


@pytest.mark.parametrize("power", [1.2, 2, 3])
def test_tweedie_deviances_equal_scikit_learns(power):
    y = np.exp(X[:, 0])
    expected = mean_tweedie_deviance(y, np.full(600, y.mean()), power=power) / 2
    assert pt.criteria.tweedie(power)(y) == pytest.approx(expected)


SURVIVAL = json.loads(recorded.read_text(recorded.HERE / "survival.json"))


@pytest.mark.parametrize("name", SURVIVAL)
def test_survival_trees_equal_rparts(name):
    case = SURVIVAL[name]
    tree = pt.grow(case["table"], ["time", "event"], pt.survival(max_depth=3, missing="surrogate"))
    assert pt.predict(tree, case["table"]) == pytest.approx(case["rates"], rel=1e-7)


def test_a_custom_tree_needs_none_of_its_code():
    def statistics(y, centre):
        return np.vstack([y, y**2])

    spread = pt.criteria.CustomTarget(
        statistics,
        lambda m: m[1] - m[0] ** 2,
        lambda m, weight: np.array([m[0] - 1, m[0] + 1]),
        lambda y, answers: (y[0] - answers.mean(axis=0)) ** 2,
        name="range",
    )
    tree = pt.loads(
        pt.dumps(pickle.loads(pickle.dumps(pt.fit(X, Y, pt.regressor(criterion=spread)))))
    )
    plain = pt.fit(X, Y, pt.regressor())
    assert pt.predict(tree, X) == pytest.approx(pt.predict(plain, X)[:, None] + [-1, 1])
    assert "range (" in str(pt.prune.to_leaves(tree, 2))
    with pytest.raises(ValueError, match="does not hold its CustomTarget's loss"):
        pt.prune.reduced_error(tree, X, Y)


@pytest.mark.parametrize(
    ("y", "recipe", "cause"),
    [
        ([1, 2, 3], pt.cart_regression(monotone={"c": 1}), "levels of 'c' have no order"),
        ([1, 2, 3], pt.cart_regression(monotone={"z": 1}), "no feature 'z'"),
        ([1, 2, 3], pt.cart(monotone={"x": 1}), "3 classes"),
        ([[1, 2]] * 3, pt.cart_regression(monotone={"x": 1}), "one number"),
        ([[1, 2]] * 3, pt.cart_regression(criterion=pt.criteria.absolute_error), "one column"),
        ([[-1, 1]] * 3, pt.survival(), "the time -1"),
        ([[1, 2]] * 3, pt.survival(), "the event 2"),
        ([1, 2, 3], pt.survival(), "two columns"),
        ([0, 2, 3], pt.regressor(criterion=pt.criteria.gamma), "more than 0"),
        ([1, 2, 3], pt.cart(criterion=SplitScore(lambda c: c.sum(axis=0))), "gave the shape"),
        ([1, 2, 3], pt.cart(criterion=SplitScore(lambda c: c[0, 0] * np.nan)), "gave nan"),
        ([1, 2, 3], pt.cart(event=7), "no class"),
    ],
)
def test_bad_input(y, recipe, cause):
    with pytest.raises(ValueError, match=cause):
        pt.grow({"x": [1, 2, 3], "c": list("kkl")}, y, recipe)
