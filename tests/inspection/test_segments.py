"""Segments, against independent counts."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import purtree as pt
from tests.inspection.loans import EARLY, LATER, TREE, WEIGHTS, X


@pytest.mark.parametrize("given_rows", [(), (EARLY, "bad"), (LATER, "bad")])
def test_segments_count_each_leafs_rows(given_rows):
    rows, table = (given_rows or [EARLY])[0], pt.segments(TREE, *given_rows)
    groups = rows.bad.groupby(pt.apply(TREE, rows))
    assert (table["node"], table["weight"]) == (list(groups.groups), groups.size().tolist())
    assert table["rate"] == pytest.approx(groups.mean().tolist())
    assert table["lift"] == pytest.approx((groups.mean() / rows.bad.mean()).tolist())
    intervals = [binomtest(int(g.sum()), len(g)).proportion_ci(method="wilson") for _, g in groups]
    assert pytest.approx(np.array(intervals)) == np.array([table["low"], table["high"]]).T
    assert pd.DataFrame(table).shape == pl.DataFrame(table).shape == (TREE.n_leaves, len(table))


def test_segments_of_numbers_and_of_several():
    for y, column in ("cost", "mean"), (["debt", "cost"], "mean(cost)"):
        tree = pt.grow(X, EARLY[y], pt.cart_regression(max_depth=2))
        repeated = LATER.loc[LATER.index.repeat(WEIGHTS)]
        groups = repeated.cost.groupby(pt.apply(tree, repeated))
        table = pt.segments(tree, LATER, LATER[y], weights=WEIGHTS)
        assert table[column] == pytest.approx(groups.mean().tolist())
        assert column != "mean" or table["sd"] == pytest.approx(groups.std(ddof=0).tolist())


def test_no_row_is_lost_from_the_segments():
    tree = pt.grow({"k": list("aab")}, [0, 0, 1], pt.id3(event=1))
    table = pt.segments(tree, {"k": ["a", "new", "new"]}, [1, 0, 1])
    assert (table["node"], table["weight"]) == ([0, 1, 2], [2, 1, 0])
    assert (table["rule"][0], np.isnan(table["rate"][2])) == ("k not in {a, b}", True)


def test_a_rule_names_what_later_rows_lack_and_every_known_level():
    tree = pt.grow({"x": [0] * 3 + [9] * 6, "k": list("aabaabbcc")}, list("ppqrrrrrr"), pt.cart())
    assert pt.segments(tree)["rule"][0] == "x <= 4.5 AND k in {a, c}"
    tree = pt.grow({"x": [1, 1, 2]}, list("aab"), pt.cart())
    assert pt.segments(tree, {"x": [None]}, ["a"])["rule"] == ["(x <= 1.5 or missing)", "x > 1.5"]


def test_segments_of_a_users_own_target():
    double = pt.criteria.CustomTarget(
        lambda y, _: np.vstack([y, y * y]), lambda m: m[1] - m[0] ** 2, lambda m, _: 2 * m[0]
    )
    tree = pt.grow(X, EARLY.cost, pt.cart_regression(criterion=double, max_depth=2))
    assert pt.segments(tree, LATER, "cost")["mean(cost)"] == pytest.approx(
        LATER.cost.groupby(pt.apply(tree, LATER)).mean().tolist()
    )
    assert "no scores" in pt.export.to_html(tree, LATER, "cost")
