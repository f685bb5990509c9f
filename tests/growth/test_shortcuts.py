"""The engine's shortcuts, blocks and threads change no tree."""

from functools import partial

import numpy as np
import pytest
from attrs import evolve

import purtree as pt
from purtree.engine import bounds, category_search, context, number_search, scorers, search
from purtree.growth import division
from purtree.laws.samples import same_tree
from purtree.targets import quantiles
from tests.growth.tables import messy


def watched(monkeypatch, owner, name):
    """A list that gets the arguments and the result of each call of `owner.name`."""
    calls, function = [], getattr(owner, name)

    def spy(*arguments):
        calls.append((arguments, function(*arguments)))
        return calls[-1][1]

    monkeypatch.setattr(owner, name, spy)
    return calls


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
def test_screening_and_padding_levels_change_no_split(monkeypatch, make, options, seed, missing):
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

    screenings = watched(monkeypatch, bounds, "contending_levels")

    def shortcuts_taken():
        screened = any(len(kept) < len(cells.node) for (_, _, cells, _), kept in screenings)
        padded = any(len(sizes) > 1 for _, together in paddings for sizes in together)
        screenings.clear()
        paddings.clear()
        return screened, padded

    quick = grow(recipe)
    assert shortcuts_taken() == ("split_categorical" not in options, True)
    assert same_tree(quick, grow(evolve(recipe, split_categorical=own_splitter)))
    assert shortcuts_taken() == (False, False)


def test_threads_do_not_change_predictions():
    X, y = messy(40_000, 3)
    tree = pt.grow(X, y, pt.cart(max_depth=11))
    assert (pt.predict_proba(tree, X, threads=3) == pt.predict_proba(tree, X, threads=1)).all()
    last = {name: values[-1] for name, values in X.items()}
    assert pt.predict(tree, X, threads=3)[-1] == pt.predict_one(tree, last)


@pytest.mark.parametrize("criterion", [pt.criteria.gini, pt.criteria.entropy])
def test_the_shortcut_for_many_classes_equals_counting_each(monkeypatch, criterion):
    table, y = messy(400, 40)
    calls = watched(monkeypatch, number_search, "separable_risks")
    plain = pt.grow(table, y, pt.cart(criterion=lambda p: criterion(p), max_depth=6))
    assert not calls
    assert same_tree(pt.grow(table, y, pt.cart(criterion=criterion, max_depth=6)), plain)
    assert calls


@pytest.mark.parametrize("q", [0.5, 0.9])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_grids_of_targets_change_no_split_of_a_quantile(monkeypatch, q, weighted):
    rng = np.random.default_rng(0)
    level = rng.integers(40, size=2000).astype(float)
    y = level + rng.normal(0, 3, len(level))
    level[::17] = np.nan
    criterion = pt.criteria.quantile(q)
    recipe = pt.cart_regression(criterion=criterion, missing="learned", max_depth=3)
    weights = rng.uniform(0.5, 2, len(y)) if weighted else None
    grow = partial(pt.grow, level[:, None], y, recipe, weights=weights, categorical=["x0"])
    calls, trees, n_needed = (
        watched(monkeypatch, quantiles.QuantileMeasure, "needed_statistics"),
        [],
        [],
    )
    for name, limit in ("_FINE_GRID_FROM", 50), ("_FINE_GRID_FROM", 10**9), ("_MANY_VALUES", 10**9):
        monkeypatch.setattr(quantiles, name, limit)
        calls.clear()
        trees.append(grow())
        (_, n_statistics, _), needed = calls[0]
        n_needed.append(len(np.arange(n_statistics)[needed]))
    assert n_needed[0] < n_needed[1] < n_needed[2]
    assert all(same_tree(tree, trees[-1]) for tree in trees[:-1])
