import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies


def outcome_of(split, value):
    if value is None:
        return None
    if isinstance(split, pt.Threshold):
        return int(value > split.value)
    listed = [number for number, group in enumerate(split.groups) if value in group]
    return listed[0] if listed else len(split.groups) - 1 if split.unseen == "last" else None


@given(st.sampled_from(["classification", "regression"]), st.data())
def test_a_surrogates_figures_are_those_of_its_rows(task, data):
    sample = data.draw(strategies.tables(task))
    root = sample.grow(data.draw(strategies.recipes(task, policies=["surrogate"]))).root
    if not isinstance(root, pt.Branch):
        return
    weights = np.array(sample.weights or np.ones(len(sample)))
    primary = np.array([outcome_of(root.split, v) for v in sample.X[root.split.feature]], float)
    shares = weights / weights[~np.isnan(primary)].sum()
    majority = max(shares[primary == child].sum() for child in range(len(root.children)))
    earlier = 1
    for surrogate in root.missing.surrogates:
        outcomes = [outcome_of(surrogate.split, v) for v in sample.X[surrogate.split.feature]]
        sent = [-1 if outcome is None else surrogate.children[outcome] for outcome in outcomes]
        agreement = shares[primary == sent].sum()
        assert surrogate.split.feature != root.split.feature
        assert surrogate.agreement == pytest.approx(agreement)
        assert surrogate.adjusted == pytest.approx((agreement - majority) / (1 - majority))
        assert majority < agreement <= earlier + 1e-9
        earlier = agreement


def test_an_ordered_surrogate_is_cut_in_its_order():
    size = pt.Categorical([*"aabbffgg", None], levels="abcdefg", ordered=True)
    table = {"x": [9, 8, 7, 6, 3, 2, 1, None, 0], "size": size}
    first_feature = pt.cart(missing="surrogate", select=lambda candidates: candidates)
    tree = pt.grow(table, list("ppppqqqqq"), first_feature)
    (surrogate,) = tree.root.missing.surrogates
    assert surrogate.split.groups == (tuple("abcd"), tuple("efg"))
    assert (surrogate.children, surrogate.agreement) == ((1, 0), 7 / 8)
    assert pt.predict(tree, {"x": [None] * 2, "size": ["d", "e"]}).tolist() == ["p", "q"]


def test_at_most_five_surrogates_are_kept_in_the_columns_order():
    tree = pt.grow(np.tile(np.arange(4.0)[:, None], 8), list("aabb"), pt.cart(missing="surrogate"))
    assert [s.split.feature for s in tree.root.missing.surrogates] == ["x1", "x2", "x3", "x4", "x5"]
