"""Thresholds and sums keep their precision, at any scale."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.laws.samples import questions

SPLITTERS = [pt.split.midpoint, pt.split.observed, pt.split.binned]


MAX = np.finfo(float).max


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


def test_between_the_infinities_the_threshold_is_finite():
    thresholds = [
        pt.grow({"x": x}, [0, 1], pt.cart()).root.split.value
        for x in ([-np.inf, np.inf], [-np.inf, 1], [1, np.inf])
    ]
    assert thresholds == [0, -MAX, 1]
