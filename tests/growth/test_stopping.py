"""Where growth stops, and how it reports its progress."""

import numpy as np
import pytest

import purtree as pt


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


@pytest.mark.parametrize("run", [pt.grow, pt.fit])
def test_progress_rises_to_one(penguins, run):
    shares = []
    run(penguins, "species", pt.cart(), progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[len(shares) // 2] < shares[-1] == 1
