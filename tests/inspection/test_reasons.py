"""Contributions, ranked reasons, importance and stability."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from purtree.laws.samples import strange_rows
from tests.export.running import rows_of
from tests.inspection.loans import EARLY, LATER, TREE, X
from tests.messages import with_strange_rows


def by_brute_force(tree, row, output):
    """A feature that is left out is made missing, in a tree that then blends."""

    def value(known):
        def blending(node):
            if isinstance(node, pt.Leaf) or node.split.feature in known:
                return node
            return evolve(
                node,
                split=pt.Groups("absent", tuple((k,) for k in range(len(node.children)))),
                missing=pt.MissingRoute("blend"),
            )

        schema = evolve(
            tree.schema,
            features=(*tree.schema.features, pt.Column("absent", "nominal", tuple(range(20)))),
        )
        blind = evolve(pt.transform(tree, blending), schema=schema)
        table = {k: [v] for k, v in row.items()} | {"absent": [None]}
        return (
            pt.predict_proba(blind, table)[0, output]
            if tree.classes
            else pt.predict(blind, table)[0]
        )

    n = len(row)
    return [
        sum(
            (value({*some, name}) - value(some)) / (n * math.comb(n - 1, k))
            for k in range(n)
            for some in combinations(row.keys() - {name}, k)
        )
        for name in row
    ]


@with_strange_rows
@given(data=st.data(), task=st.sampled_from(["classification", "regression"]))
def test_contributions_equal_brute_force(data, task):
    sample = data.draw(strategies.tables(task))
    tree = pt.prune.shrink(sample.grow(data.draw(strategies.recipes(task))), 2)
    table = strange_rows(sample)
    values = np.array(list(pt.contributions(tree, table, of=(*tree.classes, None)[0]).values())).T
    size = 1 if tree.classes else max(map(abs, sample.y))
    for number in data.draw(st.lists(st.integers(0, len(values) - 1), min_size=2, max_size=2)):
        assert values[number] == pytest.approx(
            by_brute_force(tree, rows_of(table)[number], 0), abs=1e-9 * size
        )


def test_reasons_are_ranked_toward_the_event(chain):
    row = {"debt": 0.9, "home": "own", "noise": 0.5}
    values = pt.contributions(TREE, pd.DataFrame([row]))
    said = pt.explain(TREE, row, ranked=True)
    assert said.reasons[:2] == (("debt", values["debt"][0]), ("home", values["home"][0]))
    assert values["debt"][0] > 0 > values["home"][0]
    assert "debt is 0.9: +" in str(said)
    assert pt.contributions(chain[1], {"x": [4001]})["x"] == pytest.approx([1 - 2500 / 5001])
    with pytest.raises(ValueError, match="of=None"):
        pt.contributions(pt.grow(X, EARLY.grade, pt.cart(max_depth=1)), X)


def test_shuffling_exposes_a_feature_that_only_fits_the_training_rows():
    tree, matrix = pt.grow(X, EARLY.bad, pt.cart()), LATER.copy()
    held_out = pt.importance(tree, matrix, "bad")
    assert pt.importance(tree)["noise"] > 0.3
    assert abs(held_out["noise"]) < held_out["debt"] / 4
    assert held_out == pt.importance(tree, LATER, "bad")
    assert matrix.equals(LATER)


def test_stability_tells_signal_from_noise():
    table = pt.stability(X, EARLY.bad, pt.classifier(max_leaves=3), samples=30)
    assert (table["root"], table["used"][1] > 0.8 > 0.2 > table["used"][2]) == ([1, 0, 0], True)
    assert 0.65 < table["low"][0] <= table["threshold"][0] <= table["high"][0] < 0.75
    assert table == pt.stability(X, EARLY.bad, pt.classifier(max_leaves=3), samples=30, threads=1)
