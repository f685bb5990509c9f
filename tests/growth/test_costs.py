import numpy as np
import pytest

import purtree as pt
from purtree.laws.samples import questions
from tests import recorded

CREDIT, TARGET = recorded.table("credit-g")
COSTS = {("bad", "good"): 5}
IS_BAD = np.equal(CREDIT[TARGET], "bad")


@pytest.mark.parametrize("make", [pt.cart, pt.c45])
def test_costs_steer_the_label_and_leave_probabilities_true(make):
    plain, wary = (pt.fit(CREDIT, TARGET, make(costs=costs)) for costs in (None, COSTS))
    assert wary.root.stats == plain.root.stats
    chance = pt.predict_proba(wary, CREDIT)[:, wary.classes.index("bad")]
    assert chance.mean() == pytest.approx(0.3, abs=0.005)
    refused = pt.predict(wary, CREDIT) == "bad"
    assert (refused == (chance > 1 / 6 + 1e-12)).all()
    assert (IS_BAD & ~refused).sum() < (IS_BAD & (pt.predict(plain, CREDIT) == "good")).sum() / 2


def test_two_class_costs_grow_the_tree_that_class_weights_grow():
    by_cost, by_weight = (
        pt.grow(CREDIT, TARGET, pt.cart(max_depth=5, **option))
        for option in ({"costs": COSTS}, {"class_weight": {"bad": 5}})
    )
    assert [q and q[0] for q in questions(by_cost)] == [q and q[0] for q in questions(by_weight)]
    assert pt.prune.path(by_cost, "error").alphas == pytest.approx(
        pt.prune.path(by_weight, "error").alphas
    )
    assert pt.prune.path(by_cost).alphas == pytest.approx(
        np.array(pt.prune.path(by_weight).alphas) / 2.2
    )


def test_cross_validation_reads_costs_as_true_then_predicted():
    training = pt.prepare(CREDIT, TARGET, pt.cart(costs=COSTS))
    table = pt.prune.cross_validation(training.regrow(), training)
    assert table.cv_risks[-1] == 700  # the root refuses everyone, and each good row costs 1
    assert table.n_leaves[table.chosen] < 30


@pytest.mark.parametrize("make", [pt.cart, pt.c45])
def test_equal_costs_change_nothing(penguins, make):
    classes = penguins["species"].levels
    equal = {(true, predicted): 3 for true in classes for predicted in classes if true != predicted}
    assert questions(pt.fit(penguins, "species", make(costs=equal))) == questions(
        pt.fit(penguins, "species", make())
    )


def test_class_weight_multiplies_row_weights():
    weights = np.arange(1000) % 3 + 1.0
    weighted = pt.grow(CREDIT, TARGET, pt.cart(class_weight={"bad": 2}), weights=weights)
    assert weighted == pt.grow(CREDIT, TARGET, pt.cart(), weights=weights * (1 + IS_BAD))
    assert pt.grow(
        CREDIT, TARGET, pt.cart(class_weight="balanced")
    ).root.stats.counts == pytest.approx((500, 500))


def test_costs_on_a_single_class_are_left_out():
    assert pt.grow({"x": [1, 2]}, ["a", "a"], pt.cart(costs={("a", "a"): 2})).costs is None


def test_a_class_of_weight_zero_plays_no_part():
    tree = pt.grow({"x": [1, 2, 3]}, list("abc"), pt.cart(class_weight={"b": 0}))
    assert (tree.root.stats.counts, tree.root.split.value, tree.n_leaves) == ((1, 0, 1), 2, 2)
