"""The numerical rules, the limits, and tables of unusual shape."""

from functools import partial

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.engine import bounds, category_search, context, number_search, scorers, search
from purtree.growth import division
from purtree.laws.samples import questions, same_tree

SPLITTERS = [pt.split.midpoint, pt.split.observed, pt.split.binned]
MAX = np.finfo(float).max


def watched(monkeypatch, owner, name):
    """A list that gets the arguments and the result of each call of `owner.name`."""
    calls, function = [], getattr(owner, name)

    def spy(*arguments):
        calls.append((arguments, function(*arguments)))
        return calls[-1][1]

    monkeypatch.setattr(owner, name, spy)
    return calls


@pytest.mark.parametrize("splitter", SPLITTERS)
@given(
    st.lists(
        st.floats(allow_nan=False) | st.sampled_from([-MAX, MAX, 5e-324]),
        min_size=2,
        max_size=4,
        unique=True,
    )
)
def test_any_two_floats_are_separated(splitter, values):
    labels = list(range(len(values)))
    tree = pt.grow({"x": values}, labels, pt.cart(split_numeric=splitter))
    assert pt.predict(tree, {"x": values}).tolist() == labels
    assert np.isfinite(tree.root.split.value) or -MAX in values


@pytest.mark.parametrize("outliers", [[], [1e300], [-MAX, MAX], [np.inf], [np.nan, -np.inf]])
def test_values_that_share_a_sort_key_are_still_told_apart(outliers):
    x = np.append(1 + np.random.default_rng(0).permutation(200) * 1e-13, [0, *outliers])
    y = x > 1 + 99.5e-13
    tree = pt.grow({"x": x}, y, pt.cart())
    assert tree.n_leaves == 2
    assert (pt.predict(tree, {"x": x}) == y).all()


def test_a_nodes_scale_does_not_leak_into_its_neighbours():
    rng = np.random.default_rng(0)
    x, y = rng.random((200, 2)), rng.random(200)
    alone = pt.grow(x, y * 1e-9, pt.cart_regression(), weights=np.full(200, 1e-6))
    X = np.column_stack([np.repeat([0, 1], 200), np.vstack([x, x])])
    table = {"side": X[:, 0], "x0": X[:, 1], "x1": X[:, 2]}
    both = pt.grow(
        table,
        np.append(1e12 + y * 1e9, y * 1e-9),
        pt.cart_regression(),
        weights=np.repeat([1, 1e-6], 200),
    )
    assert questions(both.root.children[1]) == questions(alone)


def test_weights_of_very_different_sizes():
    tree = pt.grow({"x": [1, 2, 3, 4]}, list("abab"), pt.cart(), weights=[1e-100, 1e100, 1, 1e-30])
    assert pt.predict(tree, {"x": [1, 2, 3, 4]}).tolist() == list("abab")


@pytest.mark.parametrize(
    ("limit", "passes", "stops"),
    [
        ("max_depth", 1, 0),
        ("min_split", 4, 5),
        ("min_leaf", 2, 3),
        ("min_leaf_weight", 0.3, 0.31),
        ("min_gain", 0.5, 0.51),
        ("min_impurity", 0.5, 0.51),
    ],
)
@pytest.mark.parametrize("x", [[1, 1, 2, 2], list("kkll")])
def test_each_limit_is_inclusive(limit, passes, stops, x):
    trees = [
        pt.grow({"x": x}, list("aabb"), pt.cart(**{limit: v}), weights=[0.1, 0.2, 0.15, 0.15])
        for v in (passes, stops)
    ]
    assert [tree.n_leaves for tree in trees] == [2, 1]


def test_id3_stops_at_zero_gain_and_an_average_gain_passes():
    xor = {"p": [0, 0, 1, 1], "q": [0, 1, 0, 1]}
    assert pt.grow(xor, list("abba"), pt.id3()).n_leaves == 1
    same = {name: [0, 0, 1, 1, 1, 1, 1] for name in "pqr"}
    assert pt.grow(same, list("aabbbba"), pt.id3(select=pt.split.above_average_gain)).n_leaves == 2


def test_fractional_rows_do_not_multiply_the_leaves():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((100, 8)) < 0.5, np.nan, rng.random((100, 8)))
    assert pt.grow(X, rng.integers(0, 2, 100), pt.id3()).n_leaves < 200


def test_an_unmarked_criterion_is_scored_at_every_cut():
    def cubed(p):
        return pt.criteria.gini(p) ** 3

    rng = np.random.default_rng(3)
    misses = 0
    for _ in range(40):
        y = rng.integers(0, 2, 12).repeat(3)
        tables = (
            [[np.sum(part == k) for part in np.split(y, [cut])] for k in (0, 1)]
            for cut in range(1, 36)
        )
        best = max(pt.criteria.gain(table, cubed) for table in tables)
        found = [
            pt.gains({"x": range(36)}, y, pt.cart(criterion=f))[0].gain
            for f in (cubed, pt.criteria.concave(cubed))
        ]
        assert found[0] == pytest.approx(best)
        misses += found[1] < best - 1e-9
    assert misses, "the shortcut must be on for a marked criterion, or this shows nothing"


def messy(n_rows, n_classes):
    rng = np.random.default_rng(1)
    X = rng.random((n_rows, 4))
    y = (X[:, 0] * n_classes + X[:, 1] + rng.random(n_rows)).astype(int) % n_classes
    X[:, 1:3][rng.random((n_rows, 2)) < 0.2] = np.nan
    table = {
        "a": X[:, 0],
        "b": X[:, 1],
        "c": X[:, 2].round(1),
        "d": X[:, 3],
        "e": rng.choice(list("klmno"), n_rows),
    }
    return table, y


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate"])
@pytest.mark.parametrize(
    ("make", "n_classes"), [(pt.cart, 2), (pt.cart, 11), (pt.c45, 3), (pt.cart_regression, 5)]
)
def test_blocks_batches_and_threads_do_not_change_the_tree(monkeypatch, make, n_classes, missing):
    grow = partial(pt.grow, *messy(1500, n_classes), make(missing=missing, max_depth=6))
    whole = grow(threads=1)
    monkeypatch.setattr(search, "_CELLS_AT_ONCE", 500)
    monkeypatch.setattr(scorers, "_CELLS_AT_ONCE", 500)
    monkeypatch.setattr(context, "_CELLS_FOR_THREADS", 0)
    assert grow(threads=3) == whole
    monkeypatch.setattr(division, "entry_budget", lambda n_rows: 300)
    assert same_tree(grow(), whole)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, None),
        ({"min_leaf": 40}, np.arange(3000) % 7 + 0.1),
        ({"criterion": pt.criteria.entropy, "costs": {(0, 1): 4}}, None),
    ],
)
def test_block_bounds_skip_no_winner(monkeypatch, missing, n_classes, options, weights):
    grow = partial(
        pt.grow,
        *messy(3000, n_classes),
        pt.cart(missing=missing, max_depth=6, **options),
        weights=weights,
    )
    monkeypatch.setattr(bounds, "_LEAST_ENTRIES", 0)
    monkeypatch.setattr(bounds, "_LEAST_RUN", 0)
    calls = watched(monkeypatch, bounds, "contenders")
    bounded = grow()
    assert any(len(kept) < starts[-1] / 2 for (_, starts, *_), kept in calls)
    calls.clear()
    monkeypatch.setattr(bounds, "_LEAST_ENTRIES", 10**9)
    assert same_tree(bounded, grow())
    assert not calls


def many_levels(seed, task):
    """Text columns of 2 to 30 levels and a number, in which gains often tie."""
    rng = np.random.default_rng(seed)
    X = rng.random((400, 6))
    y = X.sum(axis=1) + rng.normal(0, 0.3, len(X))
    X = np.floor(X * [2, 5, 11, 14, 30, 9])
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, y > 3 if task is pt.cart else y.round().clip(0)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (pt.cart, {}),
        (pt.cart, {"min_leaf": 7}),
        (pt.cart, {"criterion": pt.criteria.misclassification, "min_leaf": 3}),
        (pt.cart, {"costs": {(True, False): 4}, "min_leaf_weight": 5}),
        (pt.cart, {"split_categorical": pt.split.one_vs_rest, "min_leaf": 2}),
        (pt.cart, {"split_categorical": pt.split.multiway}),
        (pt.cart_regression, {"min_leaf": 5}),
        (pt.cart_regression, {"criterion": pt.criteria.poisson}),
    ],
)
def test_padding_levels_changes_no_split(monkeypatch, make, options, seed, missing):
    recipe = make(missing=missing, max_depth=6, **options)

    def own_splitter(table):
        assert table.weights.all(), "a user's splitter sees no empty level"
        return recipe.split_categorical(table)

    grow = partial(
        pt.grow,
        *many_levels(seed, make),
        weights=np.arange(400) % 7 + 0.1 if seed else None,
        categorical=["x0", "x1", "x2", "x3", "x4"],
    )
    paddings = watched(monkeypatch, category_search, "_sizes_together")

    def was_padded():
        return any(len(sizes) > 1 for _, together in paddings for sizes in together)

    quick = grow(recipe)
    assert was_padded()
    paddings.clear()
    assert same_tree(quick, grow(evolve(recipe, split_categorical=own_splitter)))
    assert not was_padded()


def test_threads_do_not_change_predictions():
    X, y = messy(40_000, 3)
    tree = pt.grow(X, y, pt.cart(max_depth=11))
    assert (pt.predict_proba(tree, X, threads=3) == pt.predict_proba(tree, X, threads=1)).all()
    last = {name: values[-1] for name, values in X.items()}
    assert pt.predict(tree, X, threads=3)[-1] == pt.predict_one(tree, last)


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


@pytest.mark.parametrize("run", [pt.grow, pt.fit])
def test_progress_rises_to_one(penguins, run):
    shares = []
    run(penguins, "species", pt.cart(), progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[len(shares) // 2] < shares[-1] == 1


def test_declared_levels_that_never_occur_change_nothing():
    table, y = messy(300, 3)
    sparse = pt.grow(table, y, pt.cart(), categorical={"e": [*"klmno", *map(str, range(5000))]})
    assert sparse.root == pt.grow(table, y, pt.cart()).root


@pytest.mark.parametrize("criterion", [pt.criteria.gini, pt.criteria.entropy])
def test_the_shortcut_for_many_classes_equals_counting_each(monkeypatch, criterion):
    table, y = messy(400, 40)
    calls = watched(monkeypatch, number_search, "separable_risks")
    plain = pt.grow(table, y, pt.cart(criterion=lambda p: criterion(p), max_depth=6))
    assert not calls
    assert same_tree(pt.grow(table, y, pt.cart(criterion=criterion, max_depth=6)), plain)
    assert calls


def test_between_the_infinities_the_threshold_is_finite():
    thresholds = [
        pt.grow({"x": x}, [0, 1], pt.cart()).root.split.value
        for x in ([-np.inf, np.inf], [-np.inf, 1], [1, np.inf])
    ]
    assert thresholds == [0, -MAX, 1]
