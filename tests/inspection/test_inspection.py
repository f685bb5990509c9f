from datetime import date

import matplotlib.figure
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import purtree as pt
from purtree.laws import strategies
from purtree.laws.samples import same_tree
from tests.test_textbook import EXPECTED, exact

TABLE = {"x": [1, 2, 3, 4, 5, 6, 7, None], "z": [9, 8, 7, 6, 3, 2, 1, 0], "c": list("kkkklmmm")}


@pytest.mark.parametrize(
    ("columns", "recipe", "row", "reason", "words"),
    [
        (
            "x",
            pt.cart(),
            {"x": None},
            "missing",
            "x is missing, so it takes the branch for missing values, x > 4.5",
        ),
        (
            "x",
            pt.cart(missing="drop"),
            {"x": None},
            "missing",
            "the branch with the most rows, x <= 4.5",
        ),
        ("x", pt.cart(missing="impute"), {"x": None}, "missing", "x is missing and counts as 4"),
        ("x", pt.id3(), {"x": None}, "missing", "shared out: 57% to x <= 4.5; 43% to x > 4.5"),
        (
            "zx",
            pt.cart(missing="surrogate"),
            {"z": None, "x": 9},
            "surrogate",
            "its surrogate x is 9 (> 4.5)",
        ),
        ("c", pt.id3(), {"c": "new"}, "unseen", "never saw, so it ends at this node"),
        ("c", pt.cart(costs={("b", "a"): 5}), {"c": "m"}, "test", "least expected cost: a 5, b 0"),
    ],
)
def test_explain_says_why(columns, recipe, row, reason, words):
    tree = pt.grow({name: TABLE[name] for name in columns}, list("aaaabbbb"), recipe)
    explanation = pt.explain(tree, row)
    assert explanation.steps[0].reason == reason
    assert words in str(explanation)
    assert explanation.probabilities == pytest.approx(
        pt.predict_proba(tree, {k: [v] for k, v in row.items()})[0]
    )
    assert all(pt.edit.node_at(tree, step.path).stats == step.stats for step in explanation.steps)


def test_trace_reads_like_the_worked_example():
    trace = pt.trace(pt.datasets.watermelon(), "好瓜", pt.id3())
    assert trace[0] == pt.gains(pt.datasets.watermelon(), "好瓜", pt.id3())
    expected = EXPECTED["watermelon-2.0"]["gain_given_纹理_清晰"]
    assert {name: trace[1][name].gain for name in expected} == {
        name: exact(g) for name, g in expected.items()
    }
    assert (
        "纹理 = 清晰, 根蒂 = 蜷缩  [5 rows: 是 ×5]  impurity 0\n  A leaf, 是: all its rows"
        in str(trace)
    )


@pytest.mark.parametrize(
    ("x", "recipe", "rule"),
    [
        ([1, 1, 1], pt.cart(), "no_split"),
        ([1, 2, 3], pt.c45(), "no_split"),
        (list("klm"), pt.c45(), "select"),
    ]
    + [
        ([1, 2, 3], pt.cart(**{k: v}), k)
        for k, v in {
            "max_depth": 0,
            "min_split": 4,
            "min_leaf": 2,
            "min_gain": 1,
            "min_impurity": 1,
        }.items()
    ],
)
def test_trace_says_why_a_leaf_stopped(x, recipe, rule):
    trace = pt.trace({"x": x}, list("aba"), recipe)
    assert [table.stopped for table in trace] == [rule]
    assert "A leaf, a: " in str(trace)


@given(strategies.tables(), strategies.recipes())
def test_trace_follows_the_tree(sample, recipe):
    trace = pt.trace(sample.X, sample.y, recipe, weights=sample.weights)
    for table, node in zip(trace, pt.nodes(sample.grow(recipe)), strict=True):
        assert [row.split for row in table if row.chosen] == (
            [node.split] if isinstance(node, pt.Branch) else []
        )
        assert pt.edit.node_at(trace.tree, table.path) == node


def test_gains_show_the_mdl_charge():
    found = pt.gains(pt.datasets.weather(numeric=True), "play", pt.c45())
    assert found["humidity"].charge == pytest.approx(np.log2(6) / 14)
    assert "charge" in str(found)


def test_apply():
    tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    query = {
        "outlook": ["sunny", "rain", "overcast", None, "rain"],
        "humidity": ["normal"] * 5,
        "windy": ["true"] * 4 + [None],
    }
    assert pt.apply(tree, query).tolist() == [3, 7, 4, 0, 5]


def test_evaluate_equals_scikit_learns_metrics(penguins):
    weights = np.arange(344) % 3
    tree = pt.grow(penguins, "island", pt.cart(max_depth=2))
    scores = pt.evaluate(tree, penguins, "island", weights=weights)
    predicted = pt.predict(tree, penguins)
    assert scores.accuracy == pytest.approx(
        metrics.accuracy_score(penguins["island"], predicted, sample_weight=weights)
    )
    assert np.array_equal(
        scores.confusion,
        metrics.confusion_matrix(penguins["island"], predicted, sample_weight=weights),
    )
    tree = pt.grow(penguins, "year", pt.cart_regression(max_depth=3))
    scores = pt.evaluate(tree, penguins, "year", weights=weights)
    predicted = pt.predict(tree, penguins)
    assert scores.r2 == pytest.approx(
        metrics.r2_score(penguins["year"], predicted, sample_weight=weights)
    )
    assert scores.rmse == pytest.approx(
        metrics.root_mean_squared_error(penguins["year"], predicted, sample_weight=weights)
    )


def test_evaluate_counts_new_classes_and_costs():
    tree = pt.grow({"x": [1, 2]}, ["b", "c"], pt.cart(costs={("b", "c"): 4}))
    scores = pt.evaluate(tree, {"x": [1, 2]}, ["a", "b"])
    assert (scores.classes, scores.accuracy, scores.cost) == (("b", "c", "a"), 0, 2.5)


@given(st.sampled_from(["classification", "regression"]), st.data())
def test_imposing_a_nodes_own_split_changes_nothing(task, data):
    sample = data.draw(strategies.tables(task))
    recipe = data.draw(strategies.recipes(task, limits=False))
    if recipe.missing == "learned" and recipe.split_numeric not in (
        pt.split.midpoint,
        pt.split.observed,
    ):
        return  # least_side can bar the better side for missing values, and limits do not bind here
    training = pt.prepare(sample.X, sample.y, recipe, weights=sample.weights)
    tree, path = training.regrow(), ()
    while isinstance(node := pt.edit.node_at(tree, path), pt.Branch):
        assert same_tree(pt.edit.impose(tree, path, node.split, training), tree)
        assert (
            pt.edit.collapse(tree, path).n_leaves
            == tree.n_leaves + 1 - pt.Tree(node, tree.schema).n_leaves
        )
        path += (len(node.children) - 1,)


def test_forcing_a_first_split(penguins):
    training = pt.prepare(penguins, "species", pt.cart(max_depth=2))
    tree = pt.edit.impose(
        training.regrow(), (), pt.Groups("island", (("Dream",), ("Biscoe", "Torgersen"))), training
    )
    on_dream = np.equal(penguins["island"], "Dream")
    assert (
        tree.root.children[0]
        == pt.grow(penguins, "species", pt.cart(max_depth=1), weights=on_dream).root
    )
    timed = pt.prepare({"d": [date(2020, 1, 1), date(2020, 1, 9)]}, ["a", "b"], pt.cart())
    assert "d <= 2020-01-02" in str(
        pt.edit.impose(timed.regrow(), (), pt.Threshold("d", date(2020, 1, 2)), timed)
    )


@pytest.mark.parametrize(
    ("path", "split", "message"),
    [
        ((0, 0), pt.Presence("sex"), "leads nowhere"),
        ((), pt.Presence("Sex"), "Did you mean 'sex'"),
        ((), pt.Presence("year"), "lacks a value for 'year'"),
        ((), pt.Threshold("year", 1990), "no training row here to child 0"),
        ((), pt.Threshold("sex", 1), "Split it with Groups"),
        ((), pt.Groups("sex", (("male",), ("mal",))), "no level 'mal'"),
        ((), pt.Groups("sex", (("male",), ("male",))), "share no level"),
        ((), pt.Groups("island", (("Dream",), ("Biscoe",)), "stop"), "leaves out 'Torgersen'"),
    ],
)
def test_bad_edits(penguins, path, split, message):
    training = pt.prepare(penguins, "species", pt.cart(max_depth=1))
    with pytest.raises(ValueError, match=message):
        pt.edit.impose(training.regrow(), path, split, training)


def test_plots_show_the_trees_figures():
    table = {"$a$": [0, 1, 2, 3.0], "b": [0, 1, 0, 1.0], "y": list("ppqq")}
    training = pt.prepare(table, "y", pt.cart())
    tree, figure = training.regrow(), matplotlib.figure.Figure()
    first, second, third = figure.subplots(1, 3)
    curve = pt.prune.cross_validation(tree, training)
    assert tuple(pt.plot.cross_validation(curve, ax=first).lines[0].get_ydata()) == curve.cv_risks
    assert [bar.get_width() for bar in pt.plot.importance(tree, ax=second).patches] == [1]
    image = pt.plot.regions(tree, table, "y", ["$a$", "b"], ax=third).images[0].get_array()
    assert (image[:, :200] == 0).all()
    assert (image[:, 200:] == 1).all()
    with pytest.raises(pt.DataError, match="Did you mean 'b'"):
        pt.plot.regions(tree, table, "y", ["$a$", "B"], ax=third)
