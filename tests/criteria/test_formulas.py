import math

import numpy as np
import pytest

import purtree as pt
from purtree import criteria
from tests.messages import refused


def test_units():
    assert criteria.entropy([0.5, 0.5], base=math.e) == pytest.approx(math.log(2))
    assert criteria.information([1, 0.01, 0], base=10).tolist() == pytest.approx([0, 2, math.inf])
    assert criteria.split_information([[1, 1, 1]], base=3) == pytest.approx(1)
    assert str(criteria.entropy([1.0])) == "0.0"


def test_formulas_take_any_criterion_and_ignore_empty_branches():
    counts = [[3, 0, 0], [1, 0, 4]]
    assert criteria.conditional(counts, criteria.gini) == pytest.approx(0.1875)
    assert criteria.gain_ratio(counts, criteria.gini) == pytest.approx(0.28125)
    assert criteria.relative_gain(counts, criteria.gini) == pytest.approx(0.6)
    assert criteria.gain_ratio([[1], [1]]) == criteria.relative_gain([[1, 1]]) == 0


@pytest.mark.parametrize("counts", [[1, 2], [[0, 0]], [[1, -1]], [[1, np.nan]]])
def test_bad_tables(counts):
    with refused(ValueError, r"counts=.*\[class, branch\]"):
        criteria.gain(counts)


def test_bad_probabilities_and_bases():
    for p in -0.1, 1.1:
        with refused(ValueError, "from 0 to 1"):
            criteria.information([0.5, p])
    with refused(ValueError, "base=1 "):
        criteria.entropy([1], base=1)


def test_regression_impurities():
    assert criteria.squared_error([0, 4], np.array([3.0, 1.0])) == 3
    assert criteria.poisson([1, 3]) == pytest.approx((math.log(0.5) + 3 * math.log(1.5)) / 2)
    assert criteria.poisson([1e9, 1e9 + 2]) == pytest.approx(0.5e-9, rel=1e-5)


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
@pytest.mark.parametrize("mark", [lambda f: f, criteria.concave])
def test_a_users_copy_of_gini_gives_the_very_same_tree(penguins, target, mark):
    weights = [value is not None for value in penguins[target]]
    own = pt.cart(criterion=mark(lambda p: 1 - (p**2).sum(axis=0)))
    assert pt.grow(penguins, target, own, weights=weights) == pt.grow(
        penguins, target, pt.cart(), weights=weights
    )


def test_a_users_copy_of_squared_error_gives_the_very_same_tree(penguins):
    own = criteria.RegressionCriterion(
        lambda y, c: np.array([y - c, (y - c) ** 2]), lambda m: m[1] - m[0] ** 2
    )
    assert pt.grow(penguins, "year", pt.cart_regression(criterion=own)) == pt.grow(
        penguins, "year", pt.cart_regression()
    )


def test_statistics_of_the_wrong_shape_are_refused():
    own = criteria.RegressionCriterion(lambda y, centre: y, lambda means: means[0])
    with refused(ValueError, r"<lambda>, gave the shape \(2,\).*\[statistic, row\]"):
        pt.grow({"x": [1, 2]}, [1, 2], pt.cart_regression(criterion=own))


@pytest.mark.parametrize("impurity", [criteria.entropy, criteria.gini, criteria.misclassification])
def test_counts_are_not_taken_for_shares(impurity):
    for wrong in (
        [8, 9],
        [1, 1],
        [0.3],
        [1.5, -0.5],
        [[8, 1], [9, 0]],
        0.5,
        np.array([8.0, 9]),
        np.eye(2, dtype=int) + 1,
    ):
        with pytest.raises(ValueError, match="shares"):
            impurity(wrong)
    assert impurity([0.33, 0.33, 0.33]) == pytest.approx(impurity([1 / 3] * 3), abs=0.01)
    assert isinstance(impurity([0.5, 0.5]), float)


def test_a_criterion_may_apply_an_impurity_to_other_figures_than_shares(penguins):
    def one_against_the_rest(p):
        return criteria.entropy(p) + criteria.entropy(1 - p)

    assert pt.grow(penguins, "species", pt.cart(criterion=one_against_the_rest)).n_leaves > 3
    assert pt.laws.check_criterion(one_against_the_rest, examples=3).passed
