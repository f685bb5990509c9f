"""Contributions, ranked reasons, importance and stability."""

import math
import re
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
    with pytest.raises(ValueError, match="Say which class"):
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


def test_along_the_path_each_step_is_credited_to_the_feature_asked():
    table = {"x": [0, 0, 1, 1], "z": [0, 1, 0, 0], "u": [0, 0, 0, 1]}
    tree, row = pt.grow(table, [0, 4, 10, 12], pt.cart_regression()), {"x": 1, "z": 1, "u": 0}
    batch = {name: [value] for name, value in row.items()}
    assert pt.contributions(tree, batch)["z"][0] > 0  # though this row is never asked for z
    parts = pt.contributions(tree, batch, along_path=True)
    assert {name: values[0] for name, values in parts.items()} == {"x": 4.5, "z": 0, "u": -1}
    assert pt.explain(tree, row, along_path=True).reasons == (("x", 4.5), ("u", -1))
    assert dict(pt.reasons(tree, batch, top=2)) == {
        "reason_1": ["x"],
        "effect_1": [4.5],
        "reason_2": [None],
        "effect_2": [None],
    }


def test_the_batchs_reasons_are_the_adverse_ones_of_each_explanation():
    table = pt.reasons(TREE, LATER[:50])
    for number, row in enumerate(LATER[:50].to_dict("records")):
        adverse = [pair for pair in pt.explain(TREE, row, along_path=True).reasons if pair[1] > 0]
        listed = [(table[f"reason_{k}"][number], table[f"effect_{k}"][number]) for k in (1, 2, 3)]
        assert [pair for pair in listed if pair[0]] == adverse


@pytest.mark.parametrize("along_path", [False, True])
def test_a_distilled_or_a_survival_tree_has_one_overall_figure(along_path):
    def teacher(rows):
        high = 1.2 * pt.predict_proba(TREE, rows)[:, 1]
        return np.column_stack([1 - high, high])

    pupil = pt.distill(X, EARLY.bad, pt.classifier(max_leaves=3), teacher=teacher)
    lives = pt.fit(X, {"time": 30 - EARLY.cost, "died": EARLY.bad}, pt.survival(max_leaves=3))
    overall, row = f"{EARLY.bad.mean():.1%}", {"debt": 0.9, "home": "rent", "noise": 0.5}
    assert f"{overall} overall" in pt.export.to_svg(pupil)
    said = str(pt.explain(pupil, row, ranked=True, along_path=along_path))
    assert set(re.findall(r"([\d.]+%) overall", said) + re.findall(r"overall ([\d.]+%)", said)) == {
        overall
    }
    points = sum(map(float, re.findall(r": (\S+) points", said)))
    chance = pt.explain(pupil, row).probabilities[1]
    assert 100 * EARLY.bad.mean() + points == pytest.approx(100 * chance, abs=0.1)
    said = str(pt.explain(lives, row, ranked=True, along_path=along_path))
    parts = map(float, re.findall(r": ([-+][\d.]+)$", said, re.MULTILINE))
    assert "From the overall 1:" in said
    assert 1 + sum(parts) == pytest.approx(pt.predict_one(lives, row), abs=0.02)


def test_reasons_for_the_commoner_class_are_not_given_silently():
    tree = pt.grow(X, np.where(EARLY.bad, "bad", "good"), pt.cart(max_depth=2))
    with pytest.warns(pt.DataWarning, match="'good', is taken for it"):
        pt.reasons(tree, LATER)
    assert "for bad" in str(pt.reasons(tree, LATER[:1], of="bad"))
