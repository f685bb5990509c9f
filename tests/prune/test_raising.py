"""After subtree raising, each node counts the training rows that reach it."""

import numpy as np
import pytest

import purtree as pt

pytestmark = pytest.mark.filterwarnings("ignore:Pruning left a bare root")


def gappy(seed):
    draws = np.random.default_rng(seed)
    values = draws.normal(size=(3, 40))
    y = np.digitize(values.sum(axis=0) + draws.normal(size=40), [-1, 1])
    columns = (np.where(draws.random(40) < 0.3, np.nan, column.round(1)) for column in values)
    return dict(zip("abc", columns, strict=True)), y


# In the first, a raised subtree loses all the rows of a leaf. In the others, a row that no
# surrogate routes was counted in one child, and the route names the other.
@pytest.mark.parametrize("seed", [9, 87, 126])
def test_raising_with_surrogates_counts_the_rows_that_reach_each_leaf(seed):
    X, y = gappy(seed)
    tree = pt.fit(X, y, pt.c45(missing="surrogate"))
    pt.validate(tree)
    assert pt.segments(tree)["weight"] == pt.segments(tree, X, y)["weight"]


@pytest.mark.parametrize("seed", [87, 126])
def test_edits_count_training_rows_as_growth_and_rpart_do(seed):
    X, y = gappy(seed)
    training = pt.prepare(X, y, pt.cart(missing="surrogate"))
    tree = training.regrow()
    assert pt.segments(tree)["weight"] != pt.segments(tree, X, y)["weight"]
    assert pt.edit.refit(tree, X, y) == tree
    for number, node in enumerate(pt.nodes(tree)):
        if isinstance(node, pt.Branch):
            assert pt.edit.resplit(tree, number, node.split, training) == tree


def test_a_leaf_that_trades_fractions_of_rows_is_counted_again():
    """Its weight stays as it was, but its mix of classes does not."""
    X = {
        "a": [2, 0, None, 2, 1, 0, 2, None, 2, None],
        "b": [1, None, None, 2, 0, 1, 2, 0, 2, 0],
        "c": [0, 1, 2, 1, 1, 0, None, None, 2, 1],
    }
    y = [0, 1, 0, 1, 0, 0, 0, 1, 1, 0]
    tree = pt.fit(X, y, pt.c45(min_cases=1, prune=pt.prune.pessimistic))
    assert pt.segments(tree)["confidence"] == pytest.approx(pt.segments(tree, X, y)["confidence"])
