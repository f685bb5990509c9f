"""The recommended recipes grow less, and lose nothing by it where real tables hide the danger."""

import sys
import warnings
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import purtree as pt
from purtree import distributed
from purtree.prune import early_stopping


def xor(rng, n_rows):
    X = rng.random((n_rows, 4))
    return X, (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)


def parity(rng, n_rows, n_flags=3, n_columns=8):
    X = rng.integers(2, size=(n_rows, n_columns)).astype(float)
    return X, X[:, :n_flags].sum(axis=1) % 2 == 1


def checkerboard(rng, n_rows):
    X = rng.random((n_rows, 2))
    return X, (X * 4).astype(int).sum(axis=1) % 2 == 1


def parity_beside_a_plain_effect(rng, n_rows):
    X, y = parity(rng, n_rows, n_columns=6)
    plain = rng.random(n_rows)
    return np.column_stack([X, plain]), y | (plain > 0.7)


def slopes(rng, n_rows):
    X = rng.random((n_rows, 6))
    return X, X[:, :3].sum(axis=1) + rng.normal(0, 0.5, n_rows) > 1.5


def drawn(table, seed, n_rows=4000):
    """With one label in twenty flipped."""
    rng = np.random.default_rng(seed)
    X, y = table(rng, n_rows)
    return X, (y ^ (rng.random(n_rows) < 0.05)).astype(int)


def skill(tree, X, y):
    rate = pt.predict_proba(tree, X)[:, 1] if tree.classes else pt.predict(tree, X)
    return 1 - np.mean((rate - y) ** 2) / y.var()


def growing_in_full(make, **options):
    return make(prune=partial(make().prune, stop_early=False), **options)


@pytest.mark.parametrize("make", [pt.classifier, pt.regressor])
@pytest.mark.parametrize(
    "table",
    [
        xor,
        parity,
        partial(parity, n_flags=7, n_columns=7),
        checkerboard,
        parity_beside_a_plain_effect,
    ],
)
def test_splits_that_lie_below_useless_ones_are_found(make, table):
    rows, later = drawn(table, 0), drawn(table, 1)
    found, in_full = (skill(pt.fit(*rows, r), *later) for r in (make(), growing_in_full(make)))
    assert in_full > 0.5
    assert found > in_full - 0.005


@pytest.mark.parametrize("n_effects", [5, 6])
def test_an_xor_is_found_below_effects_that_use_up_the_early_leaves(n_effects):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(20_000, n_effects + 2))
    mean = 3 * X[:, 2:].sum(axis=1) + 6 * (X[:, 0] != X[:, 1])
    tree = pt.fit(X, mean + rng.normal(size=len(X)), pt.regressor())
    assert np.mean((pt.predict(tree, X) - mean) ** 2) < 0.1


@pytest.mark.parametrize("most", [sys.maxsize, np.int8(100), 5000])
def test_a_cap_that_does_not_bind_changes_nothing(most):
    rows = drawn(slopes, 0, 500)
    assert pt.fit(*rows, pt.regressor(max_leaves=most)) == pt.fit(*rows, pt.regressor())


def test_a_cap_below_the_first_splits_width_does_not_blame_the_features():
    recipe = pt.regressor(split_categorical=pt.split.multiway, max_leaves=5)
    with warnings.catch_warnings(action="error"):
        assert pt.fit({"k": list("abcdefgh") * 20}, list(range(8)) * 20, recipe).n_leaves == 1


def test_without_its_guards_the_rule_would_lose_a_parity(monkeypatch):
    guards = {"_EARLY_LEAVES": 2, "_BY_CHANCE": 0, "_STRONG": np.inf, "_HEAVY_SHARE": 1}
    for name, value in guards.items():
        monkeypatch.setattr(early_stopping, name, value)
    with pytest.warns(pt.DataWarning, match="bare root"):
        pt.fit(*drawn(parity, 0), pt.classifier())


def nodes_searched(recipe, X, y):
    counts = []

    def counting(candidates):
        counts.append(len(candidates.weight))
        return pt.split.fair_gain(candidates)

    return pt.fit(X, y, recipe(select=counting)), sum(counts)


@pytest.mark.parametrize(("max_leaves", "share"), [(None, 0.5), (8, 0.25)])
@pytest.mark.parametrize("make", [pt.classifier, pt.regressor])
def test_fewer_nodes_are_searched(make, max_leaves, share):
    rows = drawn(slopes, 0)
    tree, n_nodes = nodes_searched(partial(make, max_leaves=max_leaves), *rows)
    full, n_all = nodes_searched(partial(growing_in_full, make, max_leaves=max_leaves), *rows)
    assert n_nodes < share * n_all
    if make is pt.regressor:  # a classifier's steps also count mistakes, so late ones may differ
        assert tree.root == full.root


def test_a_classifier_is_as_good_on_average():
    later, recipes = drawn(slopes, 99, 20_000), [pt.classifier(), growing_in_full(pt.classifier)]
    skills = [[skill(pt.fit(*drawn(slopes, s), r), *later) for s in range(8)] for r in recipes]
    assert np.mean(skills[0]) > np.mean(skills[1]) - 0.001


@pytest.mark.parametrize("max_leaves", [None, 1, 2, 5, 40])
@pytest.mark.parametrize("options", [{}, {"missing": "fractional", "class_weight": "balanced"}])
def test_the_table_explains_the_fit(max_leaves, options):
    X, y = drawn(slopes, 0, 2000)
    X[::9, 0] = np.nan
    recipe = pt.classifier(max_leaves=max_leaves, **options)
    training, tree = pt.prepare(X, y, recipe), pt.fit(X, y, recipe)
    table = pt.prune.cross_validation(training.regrow(), training)
    assert (table.n_leaves[table.chosen], table.shrinkage) == (tree.n_leaves, tree.shrinkage)
    assert pt.prune.cross_validated(training.regrow(), training) == tree


def test_a_capped_tree_has_the_shrinkage_that_suits_its_size():
    """A small group lies far from the rest, and many more groups differ only a little."""
    rng = np.random.default_rng(0)
    X = rng.random((3000, 3))
    y = 3 * (X[:, 0] > 0.98) + X[:, 1] + X[:, 2] + rng.normal(size=3000)
    make = partial(pt.regressor, split_numeric=pt.split.midpoint)
    capped, free = pt.fit(X, y, make(max_leaves=2)), pt.fit(X, y, make())
    training = pt.prepare(X, y, make(max_depth=1))
    assert capped.shrinkage == pt.prune.cross_validation(training.regrow(), training).shrinkage
    assert capped.shrinkage != free.shrinkage
    assert capped.root == pt.prune.to_leaves(free, 2).root


def test_a_cap_finds_the_best_subtree_and_not_the_greedy_one():
    rows = drawn(partial(parity, n_columns=3), 0)
    assert skill(pt.fit(*rows, pt.classifier(max_leaves=8)), *rows) > 0.75


def test_a_cap_is_not_filled_with_noise():
    X, _ = drawn(slopes, 0, 1000)
    y = (X[:, 0] > 0.5) ^ (np.random.default_rng(1).random(1000) < 0.2)
    assert pt.fit(X, y, pt.classifier(max_leaves=8)).n_leaves == 2


def test_grow_is_not_stopped_early():
    rows = drawn(slopes, 0)
    assert pt.grow(*rows, pt.classifier()) == pt.grow(*rows, pt.classifier(prune=None))


def test_a_common_factor_on_the_weights_changes_no_step():
    X, y = drawn(slopes, 0, 2000)
    trainings = [pt.prepare(X, y, pt.classifier(), weights=[w] * len(y)) for w in (1, 1 / 1024)]
    plain, scaled = (pt.prune.cross_validation(each.regrow(), each) for each in trainings)
    assert (plain.n_leaves, plain.chosen) == (scaled.n_leaves, scaled.chosen)


@pytest.mark.parametrize("max_leaves", [None, 4])
def test_on_dask(max_leaves):
    X, y = drawn(slopes, 0)
    frame = dd.from_pandas(pd.DataFrame(X.round(2)).add_prefix("x").assign(y=y), npartitions=2)
    with dask.config.set(scheduler="sync"):
        tree = distributed.fit(frame, "y", pt.classifier(max_leaves=max_leaves))
        full = distributed.fit(frame, "y", growing_in_full(pt.classifier, max_leaves=max_leaves))
    assert tree.root == full.root


@pytest.mark.parametrize("make", [pt.classifier, pt.regressor])
def test_the_weakest_link_order_grows_every_tree_in_full(make):
    X, y = drawn(slopes, 0, 500)
    by_links = partial(make().prune, order="weakest_link")
    in_full = partial(by_links, stop_early=False)
    tree, full = (pt.fit(X, y, make(prune=prune)) for prune in (by_links, in_full))
    assert tree.n_leaves > 1
    assert (tree.root, tree.shrinkage) == (full.root, full.shrinkage)


def test_another_order_is_no_error_for_a_recommended_recipe():
    training = pt.prepare(*drawn(slopes, 0, 500), pt.classifier())
    table = pt.prune.cross_validation(training.regrow(), training, order="weakest_link")
    assert table.alphas == pt.prune.path(training.regrow(), "both").alphas
