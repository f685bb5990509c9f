"""A batch gets a warning if a fifth of it holds what training never had, in a tested column."""

import attrs
import numpy as np
import pandas as pd
import pytest

import purtree as pt
from purtree.sklearn import TreeClassifier

TRAINING = {
    "term": pt.Categorical(["36", "60"] * 50, levels=["36", "48", "60"]),
    "debt": [0.1, 0.1, 0.9, 0.9] * 25,
    "age": [20, 60, None, 40, 30] * 20,
    "untested": ["k"] * 100,
}
Y = [(n % 2) + 2 * (n % 4 > 1) + 4 * (n % 5 == 0) for n in range(100)]
TREE = pt.loads(pt.dumps(pt.grow(TRAINING, Y, pt.cart())))


def batch(n_rows, changed=slice(0), **values):
    table = {name: (list(column) * 1000)[:n_rows] for name, column in TRAINING.items()}
    for name, value in values.items():
        table[name][changed] = [value] * len(table[name][changed])
    return table


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"term": "36 months"}, "'term' holds levels .* such as '36', '48', '60'"),
        ({"term": "48"}, "'term' holds levels"),  # declared, but in no training row
        ({"term": None}, "'term' holds missing values"),
        ({"debt": None}, "'debt' holds missing values"),
    ],
)
@pytest.mark.parametrize("n_rows", [20, 100, 100_000])
def test_a_fifth_is_the_threshold(values, said, n_rows):
    for changed in slice(1, None, 5), slice(n_rows * 4 // 5, None):
        with pytest.warns(
            pt.DataWarning, match=f"In {n_rows // 5} of {n_rows} rows, column {said}"
        ):
            pt.predict(TREE, batch(n_rows, changed, **values))
    pt.predict(TREE, batch(n_rows, slice(n_rows // 5 - 1), **values))


@pytest.mark.parametrize(
    "table",
    [
        batch(19, slice(None), term="36 months"),
        batch(100, slice(None), age=None),
        batch(100, slice(None), untested="new"),
        batch(100, slice(None), debt=-np.inf),
        batch(100, slice(None), debt=np.inf),
    ],
)
def test_an_ordinary_batch_is_quiet(table, recwarn):
    pt.predict(TREE, table)
    assert not recwarn


@pytest.mark.parametrize(
    "score",
    [
        *(pt.predict, pt.predict_proba, pt.apply),
        lambda tree, X: pt.contributions(tree, X, of=0),
        lambda tree, X: pt.evaluate(tree, X, Y),
        lambda tree, X: pt.segments(tree, X, Y),
        lambda tree, X: TreeClassifier().fit(pd.DataFrame(batch(100)), Y).predict(pd.DataFrame(X)),
    ],
)
def test_every_way_of_scoring_warns_at_the_callers_line(score):
    with pytest.warns(pt.DataWarning, match="'term'") as caught:
        score(TREE, batch(100, slice(50), term="36 months"))
    assert [warning.filename for warning in caught] == [__file__]


def test_gaps_count_as_known_if_training_dropped_them_or_a_refit_had_them(recwarn):
    gappy = batch(100, slice(0, None, 3), debt=None)
    pt.predict(pt.grow(gappy, Y, pt.cart(missing="drop")), gappy)
    assert not recwarn
    with pytest.warns(pt.DataWarning, match="'debt'"):
        refitted = pt.edit.refit(pt.prune.to_leaves(TREE, 4), gappy, Y)
    pt.predict(refitted, gappy)
    assert not recwarn


def test_an_older_tree_knows_its_levels_but_not_its_gaps():
    old = attrs.evolve(TREE, origin=None)
    with pytest.warns(pt.DataWarning) as caught:
        pt.predict(old, batch(100, slice(None), term="36 months", debt=None))
    assert ["'term'" in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize(("n_rows", "period"), [(267, 3), (699, 3), (288, 4), (360, 5), (720, 5)])
def test_a_change_in_every_nth_row_is_noticed(n_rows, period):
    for first in range(period):
        with pytest.warns(pt.DataWarning, match="'term'"):
            pt.predict(TREE, batch(n_rows, slice(first, None, period), term="36 months"))


@pytest.mark.parametrize("score", [pt.evaluate, pt.segments])
def test_a_renamed_class_is_noticed(score):
    rows, y = {"x": range(40)}, ["good"] * 38 + ["bad"] * 2
    tree = pt.grow(rows, y, pt.cart())
    with pytest.warns(pt.DataWarning, match="'Bad' is new to it. Did you mean 'bad'"):
        score(tree, rows, [*y[:38], "Bad", "Bad"])
    score(tree, rows, [*y[:39], "ugly"])
    score(tree, rows, ["good"] * 40)
