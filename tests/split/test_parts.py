from functools import partial
from itertools import product

import numpy as np
import pytest
from toolz import compose_left

import purtree as pt
from purtree import split
from purtree.engine import bounds
from purtree.targets.measure import Measure


def root_gain(counts, **options):
    """Of `subsets` on one column with these weights `[class, level]`."""
    y, level = np.indices(counts.shape).reshape(2, -1)
    return pt.gains({"c": level}, y, pt.cart(**options), weights=counts.ravel(), categorical=["c"])[
        0
    ].gain


@pytest.mark.parametrize("n_classes", [3, 6, 12])
def test_the_heuristic_for_many_levels_comes_close_to_the_best(monkeypatch, n_classes):
    tables = np.random.default_rng(0).integers(1, 30, (12, n_classes, 13))
    found = np.array([root_gain(counts) for counts in tables])
    monkeypatch.setattr(Measure, "most_levels_exhaustive", lambda *_: 13)
    best = np.array([root_gain(counts) for counts in tables])
    assert (found <= best * (1 + 1e-9)).all()
    assert (found / best).mean() > 0.99


def test_a_leaf_limit_can_make_the_best_groups_no_cut_in_the_order():
    counts = np.array([[4, 10, 0], [0, 10, 3]])
    assert root_gain(counts, min_leaf_weight=5) == pytest.approx(
        pt.criteria.gain([[4, 10], [3, 10]], pt.criteria.gini)
    )


@pytest.mark.parametrize(
    ("weights", "expected"),
    [(None, [1.5, 3.5, 5.5]), ([9, 1, 1, 1, 1, 1, 1, 1], [0.5, 3.5]), ([1] * 7 + [99], [6.5])],
)
def test_bins_are_weighted_quantiles(weights, expected):
    tree = pt.grow(
        {"x": range(8)},
        range(8),
        pt.cart(split_numeric=partial(split.binned, bins=4)),
        weights=weights,
    )
    assert sorted(n.split.value for n in pt.nodes(tree) if isinstance(n, pt.Branch)) == expected


def test_a_cut_takes_the_permitted_threshold_nearest_below_the_midpoint():
    def threshold(permitted):
        recipe = pt.cart(split_numeric=lambda column: split.Cuts(permitted))
        return pt.gains({"x": [0, 10]}, ["a", "b"], recipe)[0].split

    assert [threshold(p).value for p in ([1, 4, 6, 10], [-1, 7, 8], [0], [5, 4, 12])] == [
        4,
        7,
        0,
        5,
    ]
    assert threshold([-1, 10]) is None


def test_a_splitter_sees_a_columns_distinct_values_and_their_weights():
    seen = []
    recipe = pt.cart(
        split_numeric=lambda c: (
            seen.append((c.name, c.values.tolist(), c.weights.tolist())) or split.Cuts()
        )
    )
    pt.grow({"x": [3, None, 1, 3], "gone": [None] * 4}, list("abab"), recipe, weights=[1, 2, 4, 8])
    assert seen == [("x", [1, 3], [4, 9]), ("gone", [], [])]


def test_any_branch_numbers_will_do():
    def by_majority(table):
        return split.Grouping(table.stats.argmax(axis=0) * -7)

    tree = pt.grow({"c": list("klmn")}, list("abac"), pt.cart(split_categorical=by_majority))
    assert tree.root.split.groups == (("n",), ("l",), ("k", "m"))
    for same in True, False:
        together = pt.cart(
            split_categorical=lambda table, same=same: split.Grouping(
                np.full(table.weights.shape, same)
            )
        )
        assert pt.grow({"c": list("kl")}, list("ab"), together).n_leaves == 1


@pytest.mark.parametrize(("n_rows", "least"), [(30, 2), (100, 5), (1000, 25)])
def test_least_side(n_rows, least):
    recipe = pt.cart(split_numeric=compose_left(split.observed, split.least_side))
    assert pt.gains({"x": range(n_rows)}, np.arange(n_rows) > 0, recipe)[0].split.value == least - 1


def test_many_level_features_are_left_out_of_the_average_unless_all_are():
    table = {"id": list("klmnopqrst"), "weak": list("uuuuvvvvvu")}
    y = list("aaaaabbbbb")
    plain = compose_left(split.above_average_gain, lambda c: c.keep_highest(-c.gain))
    excepting = pt.id3(select=compose_left(split.many_level_exception, plain))
    assert pt.grow(table, y, pt.id3(select=plain)).root.split.feature == "id"
    assert pt.grow(table, y, excepting).root.split.feature == "weak"
    assert pt.grow({"id": table["id"]}, y, excepting).n_leaves == 10
    assert pt.grow(table | {"weak": ["u"] * 10}, y, excepting).n_leaves == 1


def test_the_mdl_charge_is_for_entropy_only():
    charges = [
        pt.gains({"x": range(8)}, list("aababbab"), pt.c45(criterion=f))[0].charge
        for f in (pt.criteria.entropy, pt.criteria.gini)
    ]
    assert charges == [pytest.approx(np.log2(5) / 8), 0]


def test_a_number_needs_twice_the_least_side_in_rows():
    sizes = [
        pt.grow({"x": range(n)}, np.arange(n) > 1, pt.c45(), weights=[4] * n).n_leaves
        for n in (3, 4)
    ]
    assert sizes == [1, 2]


def test_one_node_of_a_batch_may_decline_to_split():
    def unless_pure_first(table):
        return split.Grouping((table.stats[0, :, :1] == 0) | (np.arange(2) > 0))

    table = {"declines": list("llkk"), "splits": list("kkll")}
    found = pt.gains(table, list("aabb"), pt.cart(split_categorical=unless_pure_first))
    assert (found["declines"].split, found["splits"].gain) == (None, 0.5)


def test_an_absent_ordered_level_goes_with_the_nearest():
    size = pt.Categorical(list("cchh"), levels="abcdefghi", ordered=True)
    root = pt.grow({"size": size}, list("ppqq"), pt.cart()).root
    assert root.split.groups == (tuple("abcde"), tuple("fghi"))


@pytest.mark.parametrize("offset", [0, -1])
def test_a_marked_criterion_is_bounded_only_if_it_is_never_negative(monkeypatch, offset):
    def shifted(p):
        return pt.criteria.gini(p) + offset

    calls, contenders = [], bounds.contenders
    monkeypatch.setattr(bounds, "contenders", lambda *a: calls.append(a) or contenders(*a))
    x = np.arange(6000)
    marked = pt.cart(criterion=pt.criteria.concave(shifted), max_depth=1)
    assert pt.grow({"x": x}, (x > 1234) ^ (x % 7 == 0), marked).root.split.value == 1234.5
    assert bool(calls) == (offset == 0)


def best_gain(counts, least=0):
    sides = np.array(list(product([0, 1], repeat=counts.shape[1])))
    tables = (np.column_stack([counts @ side, counts @ (1 - side)]) for side in sides)
    return max(
        pt.criteria.gain(t, pt.criteria.gini) for t in tables if t.sum(axis=0).min() >= least
    )


def test_subsets_is_the_best_under_a_leaf_limit():
    for counts in np.random.default_rng(0).integers(1, 9, (30, 2, 5)):
        least = counts.sum() * 2 // 5
        assert root_gain(counts, min_leaf_weight=least) == pytest.approx(best_gain(counts, least))


def test_levels_are_not_ordered_for_a_criterion_of_two_statistics():
    three_classes = pt.criteria.RegressionCriterion(
        lambda y, centre: np.array([y == 0, y == 1]),
        pt.criteria.concave(lambda m: pt.criteria.gini([*m, 1 - m.sum(axis=0)])),
    )
    recipe = pt.cart_regression(criterion=three_classes, max_depth=1)
    y, level = np.indices((3, 5)).reshape(2, -1)
    for counts in np.random.default_rng(0).integers(1, 9, (10, 3, 5)):
        tree = pt.grow({"c": level}, y, recipe, weights=counts.ravel(), categorical=["c"])
        assert tree.root.gain == pytest.approx(best_gain(counts))


def test_a_multiway_split_is_not_judged_by_its_best_two_groups():
    table = {"two": list("uuuuuuuvuvvvvvvv"), "three": list("kkkkkllllllmmmmm")}
    y = list("aaaaaaaabbbbbbbb")
    winners = [
        pt.grow(table, y, pt.cart(split_categorical=splitter)).root.split.feature
        for splitter in (split.subsets, split.multiway)
    ]
    assert winners == ["two", "three"]
