"""Each message names the column or option, the value and the remedy."""

from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import purtree as pt
from tests.messages import refused

X, Y = {"x": [1, 2]}, ["a", "b"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": []}, "no rows"),
        ({"x": [1, 2], "z": [1]}, "'x' has 2 and 'z' has 1"),
        ({"x": [1, 2, 3]}, "'y' has 2 values, but the table has 3 rows"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]), "repeats.*'x'"),
        (pa.table([[1, 2], [3, 4]], names=["x", "x"]), "repeats.*'x'"),
        ({1: [1, 2], "1": [1, 2]}, "repeats the column name '1'"),
        ({"x": [1, "b"]}, r"'x' mixes numbers \(1\) and text \('b'\)"),
        ({"x": [1, True]}, "'x' mixes"),
        (pd.DataFrame({"x": ["b", 1]}), "'x' mixes"),
        ({"x": [[1], [2]]}, r"'x' holds \[1\], of the unsupported type list"),
        (pl.DataFrame({"x": [[1], [2]]}), "unsupported type list"),
        ({"x": np.array([1j, 2j])}, "unsupported type complex"),
        ({"x": [b"a", b"b"]}, "unsupported type bytes"),
        (pd.DataFrame({"x": [timedelta(1), timedelta(2)]}), "unsupported type timedelta"),
        ({"x": np.array([2**53, 2**53 + 1])}, "9007199254740993, which cannot be compared exactly"),
        ({"x": np.array([1, 2**64 - 1], dtype=np.uint64)}, "exactly"),
        ({"x": [0.5, 10**400]}, "exactly"),
        (pd.DataFrame({"x": pd.array([None, 2**53 + 1], dtype="Int64")}), "exactly"),
        ({"x": np.array([1, 2], dtype="datetime64[ns]")}, "Round it to microseconds"),
        ({"x": [pd.Timestamp(1), pd.Timestamp(2)]}, "Round it to microseconds"),
        ({"x": 1}, "not a sequence"),
        ({"x": "ab"}, "not a sequence"),
        ({"x": np.ones((2, 2))}, "shape"),
        (np.ones(2), "reshape"),
        ([{"x": 1}, {"x": 2}], "list of mappings"),
        (np.ones((2, 0)), "no feature columns"),
        ("file.csv", "A str is not a table"),
        (pl.LazyFrame(X), "Collect"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(pt.DataError, match=message):
        pt.grow(table, Y, pt.cart())


@pytest.mark.parametrize(
    ("y", "recipe", "options", "message"),
    [
        (["a", None], pt.cart(), {}, "missing in 1 of 2 rows"),
        ([np.nan, np.nan], pt.cart_regression(), {}, "missing in 2 of 2 rows"),
        ([0.5, 1], pt.cart(), {}, "0.5.*cart_regression"),
        (Y, pt.cart_regression(), {}, "holds text.*regression needs numbers"),
        ([1, np.inf], pt.cart_regression(), {}, "inf"),
        ([0, 1e-200], pt.cart_regression(), {}, "Rescale"),
        ([1, -1], pt.cart_regression(criterion=pt.criteria.poisson), {}, "holds -1.0.*0 or more"),
        ("X", pt.cart(), {}, "no column 'X'. Did you mean 'x'"),
        (Y, pt.cart(), {"weights": [1, np.nan]}, "nan in row 1"),
        (Y, pt.cart(), {"weights": [np.inf, 1]}, "inf in row 0"),
        (Y, pt.cart(), {"weights": [1e308, 1e308]}, "Rescale"),
        (Y, pt.cart(), {"weights": Y}, "Give numbers"),
        (Y, pt.cart(), {"weights": [1]}, "'weights' has 1 values"),
        (Y, pt.cart(), {"validation": (X, ["A", "B"])}, "None of these labels"),
        (Y, pt.cart(), {"categorical": ["xx"]}, "Did you mean 'x'"),
        (Y, pt.cart(), {"categorical": {"x": [1]}}, "holds 2, which is not among"),
        (Y, pt.cart(), {"categorical": {"x": [1, 1, 2]}}, "List each level once"),
        (Y, pt.cart(), {"categorical": {"x": "12"}}, "list of levels"),
        (Y, pt.cart(class_weight={"A": 2}), {}, "Did you mean 'a'"),
        (Y, pt.cart(class_weight={"a": 0, "b": 0}), {}, "zero for every row"),
        (Y, pt.cart(costs={("a", "c"): 2}), {}, "costs names 'c'"),
    ],
)
def test_bad_targets_and_weights(y, recipe, options, message):
    with refused(pt.DataError, message):
        pt.grow(X, y, recipe, **options)


@pytest.mark.parametrize(
    ("trained", "query", "message"),
    [
        ([1, 2], {"x": ["1"]}, "held numbers in training, but now holds text"),
        (["01", "02"], {"x": [1]}, "held text in training, but now holds numbers"),
        ([1, 2], {"X": [1]}, "column 'x', which is absent.*Did you mean 'X'"),
    ],
)
def test_bad_queries(trained, query, message):
    tree = pt.grow({"x": trained}, Y, pt.cart())
    with refused(pt.DataError, message):
        pt.predict(tree, query)
    with refused(pt.DataError, message):
        pt.predict_one(tree, {name: values[0] for name, values in query.items()})


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (pt.cart, {"max_depth": -1}, "max_depth=-1"),
        (pt.cart, {"min_leaf": 0}, "min_leaf=0"),
        (pt.cart, {"min_split": 0}, "min_split=0"),
        (pt.cart, {"min_split": 2.5}, "min_split=2.5"),
        (pt.cart, {"min_gain": float("nan")}, "min_gain=nan"),
        (pt.cart, {"min_leaf_weight": -1}, "min_leaf_weight=-1"),
        (pt.cart, {"min_impurity": "1"}, "min_impurity='1'"),
        (pt.c45, {"min_cases": -1}, "min_cases=-1"),
        (pt.cart, {"missing": "surogate"}, "Did you mean 'surrogate'"),
        (pt.cart, {"criterion": "gini"}, "not a function.*criteria.gini"),
        (pt.cart, {"criterion": pt.criteria.poisson}, "cart_regression"),
        (pt.cart, {"prune": pt.prune.collapse}, "prune.lift"),
        (
            pt.cart,
            {"prune": partial(pt.prune.cross_validated, k=3)},
            "option that the function lacks",
        ),
        (pt.cart, {"split_numeric": pt.split.subsets}, "split_categorical="),
        (pt.cart, {"split_categorical": pt.split.binned}, "split_numeric="),
        (pt.cart, {"split_numeric": 1}, "split.midpoint"),
        (pt.cart, {"split_categorical": 1}, "split.subsets"),
        (pt.cart, {"select": 1}, "split.highest_gain"),
        (pt.cart, {"class_weight": "even"}, "'balanced'"),
        (pt.cart, {"class_weight": {"a": -1}}, r"class_weight\['a'\]=-1"),
        (pt.cart, {"costs": {"a": 1}}, "true, predicted"),
        (pt.cart, {"costs": {("a", "b", "c"): 1}}, "true, predicted"),
        (pt.cart, {"costs": [[0, 1], [1, 0]]}, "true, predicted"),
        (pt.cart, {"costs": {("a", "b"): 1e200}}, "out of range"),
        (pt.cart_regression, {"criterion": pt.criteria.gini}, "not for regression"),
        (pt.cart_regression, {"class_weight": "balanced"}, "need classes"),
        (pt.cart_regression, {"prune": pt.prune.pessimistic}, "needs classes"),
        (pt.cart_regression, {"split_numeric": pt.c45().split_numeric}, "needs classes"),
    ],
)
def test_bad_options_are_refused_when_the_recipe_is_made(make, options, message):
    with refused(ValueError, message):
        make(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": lambda p: -(p * np.log(p)).sum(axis=0)}, r"gave nan for \[0.0, 1.0\]"),
        ({"criterion": lambda p: 1 - (p**2).sum()}, "shape.*axis 0"),
        ({"criterion": lambda p: 1 - max(p) if p.ndim < 2 else float(p)}, "numpy operations"),
        ({"split_numeric": lambda column: [1.5]}, "Return split.Cuts"),
        ({"split_numeric": lambda column: pt.split.Cuts([np.nan])}, "threshold nan"),
        ({"split_numeric": partial(pt.split.binned, bins=1)}, "bins=1"),
        ({"split_categorical": lambda table: pt.split.Grouping([0, 1])}, r"shape \(1, 2\)"),
        ({"split_numeric": lambda table: table.stats}, "splitter for numbers"),
        (
            {"split_categorical": lambda table: pt.split.Grouping([[0, 1]], unseen="Stop")},
            "unseen='Stop'",
        ),
        ({"prune": partial(pt.prune.cross_validated, rule="1se")}, "rule='1se'"),
        ({"prune": partial(pt.prune.cross_validated, rule=-1)}, "rule=-1"),
        ({"prune": partial(pt.prune.cross_validated, seed=None)}, "seed=None"),
        ({"prune": lambda tree, training: training.regrow([])}, "picks no rows"),
        ({"prune": lambda tree, training: pt.prune.pessimistic(tree, X)}, "no Training"),
        ({"prune": lambda tree, training: pt.prune.shrink(tree, np.inf)}, "finite strength"),
        ({"select": lambda candidates: 0}, "candidates.keep"),
        ({"prune": lambda tree, training: None}, "Return a Tree"),
        ({"costs": {("a", "b"): 0}}, "every answer free for the class 'a'"),
    ],
)
def test_bad_parts(options, message):
    with refused((ValueError, TypeError), message):
        pt.fit(X | {"c": Y}, Y, pt.cart(**options))


def test_wrong_arguments():
    with refused(TypeError, "Did you mean 'max_depth'"):
        pt.cart(maxdepth=3)
    with refused(TypeError, r"pt.cart\(\)"):
        pt.fit(X, Y, pt.cart)
    with refused(TypeError, "Expected a Tree"):
        pt.predict(X, X)
    with refused(TypeError, "regression tree"):
        pt.predict_proba(pt.grow(X, [1, 2], pt.cart_regression()), X)
    with refused(ValueError, "threads=0"):
        pt.grow(X, Y, pt.cart(), threads=0)
    with refused(ValueError, "validation="):
        pt.grow(X, Y, pt.cart(), validation=X)


GRID = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    "use", [pt.predict, pt.apply, lambda tree, X: pt.evaluate(tree, X, ["a"] * len(X))]
)
@pytest.mark.parametrize(
    ("grown_on", "array", "message"),
    [
        (GRID, np.column_stack([np.zeros(4), GRID]), "has 4 columns.*are 3 columns"),
        (GRID, GRID[:, 1:], r"has 2 columns \(x0, x1\)"),
        (GRID, GRID[:, 2:].tolist(), r"has 1 column \(x0\)"),
        (GRID, np.tile(GRID.T, 2), r"has 8 columns \(x0, x1, x2, \.\.\., x7\)"),
        (pd.DataFrame(GRID, columns=["x1", "x2", "x3"]), GRID, r"are 3 columns \(x1, x2, x3\)"),
        (pd.DataFrame(GRID, columns=["x1", "x0", "x2"]), GRID, r"are 3 columns \(x1, x0, x2\)"),
        (pd.DataFrame(GRID, columns=["a", "b", "c"]), GRID, "a table with names"),
    ],
)
def test_an_array_whose_columns_may_have_moved_is_refused(use, grown_on, array, message):
    tree = pt.grow(grown_on, list("aabb"), pt.cart())
    with pytest.raises(pt.DataError, match=message):
        use(tree, array)


def test_an_array_may_hold_the_target_and_weights_that_are_named():
    tree = pt.grow(GRID, "x2", pt.cart_regression())
    assert pt.predict(tree, GRID).tolist() == [2, 5, 8, 11]
    assert pt.predict(tree, GRID[:, :2]).tolist() == [2, 5, 8, 11]
    weighted = np.column_stack([GRID, [1, 2, 3, 4]])
    assert pt.evaluate(tree, weighted, "x2", weights="x3").r2 == 1
