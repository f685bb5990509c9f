from datetime import date
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import purtree as pt

RECIPE = pt.cart(split_numeric=pt.split.rounded)


def threshold(low, high):
    return pt.grow({"x": [low, high]}, ["a", "b"], RECIPE).root.split.value


def thresholds(tree):
    return [node.split.value for node in pt.nodes(tree) if isinstance(node, pt.Branch)]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 1, 0),
        (-1, 0, -1),
        (3, 5, 4),
        (0.5, 1.5, 1),
        (0.80, 0.81, 0.805),
        (0.0309, 0.0452, 0.04),
        (27_310, 28_990, 28_000),
        (18, 30, 25),
        (-70, 90, 0),
        (1e-300, 3e-300, 2e-300),
        (1, np.inf, 1),
        (-np.inf, np.inf, 0),
    ],
)
def test_the_threshold_is_one_that_a_person_would_write(low, high, expected):
    assert repr(threshold(low, high)) == repr(float(expected))


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_it_parts_any_two_numbers(first, second):
    low, high = sorted([first, second])
    assume(low < high and high > -np.finfo(float).max)
    assert low <= threshold(low, high) < high


@given(st.integers(-(10**6), 10**6), st.integers(2, 10**6), st.integers(-6, 3))
def test_no_rounder_number_lies_in_the_middle_half(start, width, power):
    low, high = (Decimal(n).scaleb(power) for n in (start, start + width))
    assume(high - low != 1)
    least, most = low + (high - low) / 4, high - (high - low) / 4
    found = Decimal(repr(threshold(float(low), float(high)))).normalize()
    assert least <= found <= most
    rounder = Decimal(1).scaleb(found.as_tuple().exponent + 1)
    multiples = ((least // rounder + step) * rounder for step in (0, 1))
    assert not found or not any(least < multiple < most for multiple in multiples)


def test_dates_are_cut_halfway():
    tree = pt.grow({"x": [date(2020, 1, 1), date(2020, 1, 11)]}, ["a", "b"], RECIPE)
    assert "x <= 2020-01-06" in str(tree)


def test_the_recommended_recipes_divide_their_rows_as_by_midpoints():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = X[:, 0] + X[:, 1] ** 2
    ours = pt.grow(X, y, pt.regressor())
    plain = pt.grow(X, y, pt.regressor(split_numeric=pt.split.midpoint))
    assert pt.apply(ours, X).tolist() == pt.apply(plain, X).tolist()
    assert [round(value, 6) for value in thresholds(ours)] == thresholds(ours)


def test_the_edges_of_dasks_bins_are_round_too():
    x = np.random.default_rng(0).normal(size=2000)
    frame = dd.from_pandas(pd.DataFrame({"x": x, "y": x**2}), npartitions=2)
    found = thresholds(pt.distributed.grow(frame, "y", pt.regressor(max_depth=3)))
    assert [round(value, 7) for value in found] == found


def test_a_threshold_outside_the_gap_is_refused():
    recipe = pt.cart(split_numeric=lambda column: pt.split.Cuts(between=np.maximum))
    with pytest.raises(ValueError, match="low <= threshold < high"):
        pt.grow({"x": [1, 2]}, ["a", "b"], recipe)
