"""Monotone constraints."""

from functools import partial

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import purtree as pt
from purtree.prediction.table import node_table
from tests.messages import with_strange_rows
from tests.targets.tables import X, Y


@with_strange_rows
@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute"])
@pytest.mark.parametrize("splitter", [pt.split.subsets, pt.split.multiway, pt.split.one_vs_rest])
@pytest.mark.parametrize("is_classes", [False, True])
def test_a_deep_tree_is_monotone_for_every_row(missing, splitter, is_classes):
    rng = np.random.default_rng(1)
    gaps = np.where(rng.random((300, 3)) < 0.15, np.nan, X[:300, :3].round(1))
    table = dict(zip("abc", gaps.T, strict=True)) | {"k": rng.choice([*"pqrs", None], 300)}
    make = partial(pt.cart, event=False) if is_classes else pt.cart_regression
    recipe = make(
        monotone={"a": 1, "b": -1}, missing=missing, split_categorical=splitter, min_split=6
    )
    tree = pt.prune.shrink(pt.grow(table, Y[:300] < 1 if is_classes else Y[:300], recipe), 3)
    assert node_table(tree).is_pooled.any()
    query = table | {"k": rng.choice([*"pqrs", None, "new"], 300)}
    for name, direction in tree.monotone:
        rows = [query | {name: np.full(300, value)} for value in np.linspace(-3, 3, 25)]
        answers = [
            pt.predict_proba(tree, r)[:, 0] if is_classes else pt.predict(tree, r) for r in rows
        ]
        assert (direction * np.diff(answers, axis=0)).min() > -1e-12


@pytest.mark.parametrize("n_features", [2, 4])
def test_constrained_trees_predict_better_than_scikit_learns(n_features):
    many = np.random.default_rng(0).random((6000, n_features + 1))
    many, y = many[:, 1:], many.sum(axis=1)
    recipe = pt.regressor(monotone={f"x{i}": 1 for i in range(n_features)})
    peer = DecisionTreeRegressor(monotonic_cst=[1] * n_features, min_samples_leaf=10)
    ours = pt.evaluate(pt.fit(many[:2000], y[:2000], recipe), many[2000:], y[2000:]).r2
    assert ours > peer.fit(many[:2000], y[:2000]).score(many[2000:], y[2000:]) + 0.05


def test_ordered_levels_can_be_constrained():
    grade = pt.Categorical(list("abcd") * 10, levels="abcd", ordered=True)
    tree = pt.grow({"grade": grade}, [1, 5, 3, 9] * 10, pt.cart_regression(monotone={"grade": 1}))
    assert pt.predict(tree, {"grade": list("abcd")}).tolist() == [1, 4, 4, 9]
