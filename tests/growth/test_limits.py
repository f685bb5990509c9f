"""Small inputs that ask for much end in a result, or in a refusal that names the column."""

import tracemalloc

import numpy as np
import pytest
from attrs import evolve

import purtree as pt
from purtree.growth import division, refit
from purtree.support.threads import Workers


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def half_missing(n):
    rng = np.random.default_rng(0)
    codes = {name: rng.integers(n // 4, size=n) for name in "ab"}
    X = {
        name: [None if rng.random() < 0.5 else f"v{i}" for i in some]
        for name, some in codes.items()
    }
    return X, rng.integers(2, size=n)


def test_fractional_rows_are_copied_a_batch_at_a_time():
    X, y = half_missing(8000)
    assert peak_megabytes(lambda: pt.predict(pt.grow(X, y, pt.id3(max_depth=1)), X)) < 100


def test_small_batches_give_the_same_pruned_tree(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = half_missing(120)
    X["x"] = 2 * y + rng.normal(size=120)
    whole = pt.fit(X, y, pt.c45(min_cases=1, max_features=2))
    monkeypatch.setattr(division, "entry_budget", lambda n_rows: 50)
    assert pt.fit(X, y, pt.c45(min_cases=1, max_features=2)) == whole


def test_an_exploding_tree_is_refused_unless_the_limit_is_raised():
    X, y = half_missing(200)
    with pytest.raises(
        pt.DataError, match=r"lack '[ab]' \(\d+ levels\).*missing='learned'.*size_limit"
    ):
        pt.grow(X, y, pt.id3(size_limit=1e5))
    assert pt.grow(X, y, pt.id3(size_limit=1e7)).n_leaves > 1000


def test_an_id_is_refused_as_the_classes():
    with pytest.raises(pt.DataError, match="'y' has 6000 classes"):
        pt.fit({"x": range(6000)}, range(6000), pt.cart())


def test_raising_sends_rows_only_where_they_are_new(monkeypatch):
    calls, divide = [], refit.divide
    monkeypatch.setattr(refit, "divide", lambda *given: calls.append(1) or divide(*given))
    tree = pt.fit({"time": range(3000)}, np.arange(3000) // 30 % 2, pt.c45())
    assert tree.depth > 50
    assert len(calls) < 5 * tree.depth


def test_halving_a_wide_tree_stays_small():
    rng = np.random.default_rng(0)
    X = {"k": [f"v{i}" for i in rng.integers(2000, size=20_000)], "x": rng.normal(size=20_000)}
    tree = pt.grow(X, rng.integers(2, size=20_000), pt.id3())
    assert peak_megabytes(lambda: pt.prune.to_leaves(tree, tree.n_leaves // 2)) < 25
    with pytest.raises(pt.DataError, match="best_first"):
        pt.prune.to_leaves(tree, 5000, size_limit=1e6)


@pytest.mark.parametrize("make", [pt.classifier, pt.regressor])
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_the_shortcuts_under_the_fair_gain_change_no_split(make, missing):
    rng = np.random.default_rng(0)
    X = {
        f"x{i}": np.where(rng.random(4000) < 0.1 * i, np.nan, rng.random(4000).round(i + 1))
        for i in range(3)
    }
    X |= {f"c{n}": rng.choice([*"abcdefghijklmnopqrst"[:n], None], 4000) for n in (2, 5, 20)}
    y = rng.random(4000) < 0.3 + 0.2 * X["x0"]
    recipe = make(missing=missing, max_depth=6)
    unmarked = evolve(recipe, select=lambda candidates: pt.split.fair_gain(candidates))
    assert pt.grow(X, y, recipe) == pt.grow(X, y, unmarked)


def test_the_default_threads_follow_openmps_setting(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert (Workers.of(None).count, Workers.of(2).count) == (7, 2)
