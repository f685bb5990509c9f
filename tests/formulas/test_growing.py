"""Trees of formulas find what was planted, and stay sensible on awkward columns."""

from datetime import date, timedelta

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import purtree as pt

N = 600
x, z, noise = np.random.default_rng(0).normal(size=(3, N))
TOWN = np.random.default_rng(1).choice(["Bern", "Oslo", "Rome"], N)
NUMBERS, ODDS = pt.regressor(max_terms=3), pt.classifier(max_terms=3, event=True)
BENT = {"x": x, "z": z}, np.where(z > 0.5, 1 + 2 * x, 5 - x)
WAVY = {"x": x, "z": z}, np.sin(3 * z) * (2 + x) + noise / 10


def leaves(tree):
    return [node for node in pt.nodes(tree) if isinstance(node, pt.Leaf)]


def slopes(node):
    return {term.level or term.feature: term.slope for term in node.formula.terms}


def test_an_exact_formula_is_found_in_the_columns_own_units_and_draws_no_warning():
    X = {"metres": 1000 * x, "z": z, "town": TOWN, "idle": noise}
    tree = pt.fit(X, 3 + 2 * x - z + 4 * (TOWN == "Rome"), pt.regressor(max_terms=5))
    assert (tree.n_leaves, tree.root.formula.intercept) == (1, 3)
    assert slopes(tree.root) == {"metres": 0.002, "z": -1, "Rome": 4}


def test_a_change_of_slope_is_found_exactly():
    tree = pt.fit(*BENT, NUMBERS)
    assert tree.root.split == pt.Threshold("z", 0.5)
    found = [(leaf.formula.intercept, slopes(leaf)) for leaf in leaves(tree)]
    assert found == [(5, {"x": -1}), (1, {"x": 2})]


@pytest.mark.parametrize("recipe", [NUMBERS, ODDS], ids=["numbers", "classes"])
def test_slopes_that_cancel_out_at_the_root_are_found(recipe):
    y = np.where(TOWN == "Oslo", 2 * x, -x) + noise
    tree = pt.fit({"x": x, "z": z, "town": TOWN}, y if recipe is NUMBERS else y > 0, recipe)
    assert tree.root.split.groups == (("Bern", "Rome"), ("Oslo",))
    assert [np.sign(slopes(child)["x"]) for child in tree.root.children] == [-1, 1]


def test_levels_that_differ_only_in_slope_are_grouped():
    shop = np.arange(N) % 8
    y = np.where(shop % 2, 3, -3) * x + noise
    tree = pt.fit({"x": x, "shop": shop}, y, NUMBERS, categorical=["shop"])
    assert (tree.n_leaves, tree.root.split.groups) == (2, ((0, 2, 4, 6), (1, 3, 5, 7)))


def test_log_odds_equal_those_of_a_logistic_regression():
    y = np.random.default_rng(2).random(N) < 1 / (1 + np.exp(1 - x + z / 2))
    root = pt.fit({"x": x, "z": z}, y, pt.classifier(max_terms=2, max_leaves=1, event=True)).root
    peer = LogisticRegression(C=1).fit(np.c_[x, z], y)
    assert [slopes(root)["x"], slopes(root)["z"]] == pytest.approx(peer.coef_[0], rel=0.02)
    assert root.formula.intercept == pytest.approx(peer.intercept_[0], rel=0.02)


def test_the_other_event_turns_the_signs():
    X, y = {"x": x}, x + noise > 0
    one, other = (pt.fit(X, y, pt.classifier(max_terms=1, event=e)) for e in (True, False))
    assert slopes(one.root)["x"] == -slopes(other.root)["x"] > 0
    assert pt.predict_proba(one, X) == pytest.approx(pt.predict_proba(other, X))


def test_slopes_have_three_digits_and_every_node_has_its_own_formula():
    tree = pt.fit(*WAVY, NUMBERS)
    found = [slope for node in pt.nodes(tree) for slope in slopes(node).values()]
    assert len(found) > 5
    assert found == [float(f"{slope:.3g}") for slope in found]
    alone = pt.fit(*WAVY, pt.regressor(max_terms=3, max_leaves=1))
    assert pt.edit.collapse(tree, 0).root == alone.root


def test_a_formula_never_extrapolates():
    tree = pt.fit({"x": x, "z": z}, y := 2 * x + 2 * z, NUMBERS)
    beyond = pt.predict(tree, {"x": [-np.inf, -1e9, 1e9, 1e9], "z": [1, 1, -1, 1e9]})
    assert beyond == pytest.approx([2 * x.min() + 2] * 2 + [2 * x.max() - 2, y.max()])


def test_a_missing_number_counts_as_the_mean():
    tree = pt.fit(
        {"x": np.where(z > 1.5, np.nan, 10 + x)},
        2 * x + noise,
        pt.regressor(max_terms=1, max_leaves=1),
    )
    (term,) = tree.root.formula.terms
    assert term.fill == pytest.approx(10 + x[z <= 1.5].mean(), abs=0.005)
    assert pt.predict_one(tree, {"x": None}) == pt.predict_one(tree, {"x": term.fill})


def test_missing_values_that_mean_something_get_a_leaf():
    tree = pt.fit({"x": np.where(z > 1, np.nan, x)}, np.where(z > 1, 9, 2 * x), NUMBERS)
    assert tree.root.split == pt.Presence("x")
    assert pt.predict(tree, {"x": [None, 1]}).tolist() == [9, 2]


def test_collinear_and_constant_columns_add_no_terms():
    X = {"constant": np.ones(N), "x": x, "double": 2 * x, "near": x + z / 1e9, "none": [None] * N}
    tree = pt.fit(X, 2 * x + noise / 100, NUMBERS)
    assert (tree.n_leaves, slopes(tree.root)) == (1, {"x": 2})


@pytest.mark.parametrize("column", [x, np.where(x > 0, "a", "b")], ids=["number", "level"])
def test_a_separating_column_has_a_finite_slope(column):
    tree = pt.fit({"c": column}, x > 0, pt.classifier(max_terms=2, max_leaves=1))
    (slope,) = slopes(tree.root).values()
    assert 3 < abs(slope) < 15
    assert pt.evaluate(tree, {"c": column}, x > 0).accuracy > 0.99


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_units_change_only_the_slopes(scale):
    usual, scaled = (pt.fit({"x": x * s, "z": z}, BENT[1] / s, NUMBERS) for s in (1, scale))
    assert scaled.root.split == usual.root.split
    found = [slopes(leaf)["x"] * scale**2 for leaf in leaves(scaled)]
    assert found == pytest.approx([-1, 2])


def test_infinities_and_dates_are_left_to_the_splits():
    days = [date(2020, 1, 1) + timedelta(k) for k in range(N)]
    X = {"day": days, "x": np.where(z > 2, np.inf, x)}
    tree = pt.fit(X, 5 * (np.arange(N) >= 366) + x, NUMBERS)
    assert pt.export.to_rules(tree).startswith("IF day <= 2020-12-31")
    assert {name for node in pt.nodes(tree) for name in slopes(node)} == {"x"}
    assert np.isfinite(pt.predict(tree, X)).all()


@pytest.mark.parametrize("y", [noise, np.full(N, 0.1)], ids=["noise", "constant"])
def test_no_signal_gives_a_constant(y):
    tree = pt.fit({"x": x, "z": z}, y, NUMBERS)
    assert (tree.n_leaves, slopes(tree.root)) == (1, {})
    assert tree.root.formula.intercept == pytest.approx(y.mean(), abs=y.std() / 100)


def test_tiny_tables_and_one_class():
    assert pt.predict_one(pt.fit({"x": [1]}, [2.5], NUMBERS), {"x": 7}) == 2.5
    two_rows, one_class = (pt.fit({"x": [1, 2]}, y, ODDS) for y in ([False, True], [True, True]))
    assert pt.predict_proba(two_rows, {"x": [1]}).tolist() == [[0.5, 0.5]]
    assert pt.predict_proba(one_class, {"x": [1]}).tolist() == [[1]]


def test_weights_decide_the_slopes():
    y, recipe = np.where(z > 0, 2 * x, -x), pt.regressor(max_terms=1, max_leaves=1)
    assert slopes(pt.fit({"x": x}, y, recipe, weights=z > 0).root) == {"x": 2}
    weights = np.where(z > 0, 9, 1)
    expected = np.polyfit(x, y, 1, w=np.sqrt(weights))[0]
    found = slopes(pt.fit({"x": x}, y, recipe, weights=weights).root)
    assert found["x"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("rate", [0.01, 0.0001])
def test_events_that_are_weighted_back_to_a_low_rate_keep_their_evidence(rate):
    is_event = np.arange(N) < N / 2
    X, weights = {"x": x + is_event, "z": z}, np.where(is_event, rate, 1 - rate)
    tree = pt.fit(X, is_event, ODDS, weights=weights)
    assert slopes(tree.root) == {"x": pytest.approx(1, abs=0.2)}
    assert weights @ pt.predict_proba(tree, X)[:, 1] == pytest.approx(rate * N / 2, rel=0.02)


def test_a_leaf_without_events_has_a_lower_rate_than_the_rest_under_weights():
    is_event = (z > 0) & (x > 0)
    recipe = pt.classifier(max_terms=1, event=True, first_split=pt.Threshold("z", 0), max_leaves=2)
    tree = pt.fit({"z": z}, is_event, recipe, weights=np.where(is_event, 0.001, 1))
    without, rest = pt.predict_proba(tree, {"z": [-1, 1]})[:, 1]
    assert 0 < 100 * without < rest


def test_a_class_without_weight_leaves_one_class():
    tree = pt.fit({"x": x}, x > 0, pt.classifier(max_terms=1, class_weight={True: 0, False: 1}))
    assert pt.predict_proba(tree, {"x": [1]}).tolist() == [[1, 0]]


def test_one_heavy_row_does_not_silence_the_others():
    tree = pt.fit({"x": x, "z": z}, 3 * x + z, NUMBERS, weights=np.r_[1000, np.ones(N - 1)])
    assert slopes(tree.root) == {"x": 3, "z": 1}


def test_limits_are_kept():
    def fitted(**options):
        return pt.fit(*WAVY, pt.regressor(**{"max_terms": 2} | options))

    assert fitted().n_leaves > 4
    assert fitted(max_leaves=3).n_leaves == 3
    assert fitted(max_depth=1).n_leaves == 2
    assert 100 <= min(leaf.stats.weight for leaf in leaves(fitted(min_leaf=100))) < N
    assert 150 <= min(leaf.stats.weight for leaf in leaves(fitted(min_leaf=0.25))) < N
    assert max(len(slopes(node)) for node in pt.nodes(fitted(max_terms=1))) == 1


def test_a_first_split_is_kept_though_it_saves_nothing():
    first = pt.Groups("town", (("Bern",), ("Oslo",), ("Rome",)))
    tree = pt.fit({"x": x, "town": TOWN}, x + noise, pt.regressor(max_terms=1, first_split=first))
    assert (tree.root.split.groups, tree.n_leaves) == (first.groups, 3)


def test_folds_of_groups_see_through_a_group_that_is_only_remembered():
    customer = np.arange(N) // 20
    X, y = {"age": z[customer], "x": x}, 3 * noise[customer] + x
    by_row, by_group = (pt.fit(X, y, pt.regressor(max_terms=1, folds=f)) for f in (5, customer))
    assert by_group.n_leaves < 4 < by_row.n_leaves


def test_progress_rises_to_one():
    pt.fit(*WAVY, NUMBERS, progress=(shares := []).append)
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert len(shares) > 3


def test_a_step_is_found_in_a_number_that_is_also_a_term():
    tree = pt.fit(pt.datasets.simulated_loans(), "status", pt.classifier(max_terms=5))
    assert "utilisation" in slopes(tree.root)
    assert (tree.root.split, tree.n_leaves) == (pt.Threshold("utilisation", 0.805), 2)
