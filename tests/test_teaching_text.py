"""The two files that a student reads: equal to the engine, and readable without it."""

import ast
import datetime
import inspect
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree import split, textbook
from purtree.laws import strategies
from purtree.laws.samples import same_tree
from purtree.textbook import growing, pruning

BY_RATIO = pt.compose_left(split.positive_gain, split.above_average_gain, split.highest_gain_ratio)
RECIPES = {
    textbook.id3: lambda **options: pt.id3(**options),
    textbook.c45: lambda **options: pt.id3(select=BY_RATIO, **options),
    textbook.cart: lambda **options: pt.cart(split_categorical=split.one_vs_rest, **options),
    textbook.cart_regression: lambda **options: pt.cart_regression(
        split_categorical=split.one_vs_rest, **options
    ),
}
MELONS = pt.datasets.watermelon()


def assert_equals_the_engine(algorithm, X, y, epsilon=0):
    ours, engines = (
        algorithm(X, y, epsilon=epsilon),
        pt.grow(X, y, RECIPES[algorithm](min_gain=epsilon)),
    )
    assert same_tree(ours, engines)
    assert (ours.schema, ours.origin) == (engines.schema, engines.origin)
    assert pt.loads(pt.dumps(ours)) == ours


@pytest.mark.filterwarnings("ignore::purtree.DataWarning")
@pytest.mark.parametrize("algorithm", RECIPES)
@given(data=st.data(), epsilon=st.sampled_from([0, 0, 0.1, 0.5]))
def test_the_books_algorithms_equal_the_engine(algorithm, data, epsilon):
    task = "regression" if algorithm is textbook.cart_regression else "classification"
    sample = data.draw(strategies.tables(task, missing=False, weighted=False))
    assert_equals_the_engine(algorithm, sample.X | {"y": sample.y}, "y", epsilon)


@pytest.mark.parametrize("algorithm", RECIPES)
def test_they_equal_it_on_a_data_frame_of_every_plain_type(algorithm):
    frame = pd.DataFrame(pt.datasets.penguins()).dropna()[::3]
    frame["year"] = pd.Categorical(frame["year"], [2009, 2008, 2007, 2006], ordered=True)
    frame["sex"] = frame["sex"] == "male"
    frame["bill_depth_mm"] = frame["bill_depth_mm"].replace(18.7, np.inf).astype(np.float32)
    y = "body_mass_g" if algorithm is textbook.cart_regression else "island"
    assert_equals_the_engine(algorithm, frame, y)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ({"x": [1, None], "y": "ab"}, "y", "'x' has missing values.*pt.grow"),
        ({"x": np.array([1, np.nan]), "y": "ab"}, "y", "'x' has missing values.*pt.grow"),
        ({"x": [1, 2], "y": ["a", None]}, "y", "'y' has missing values"),
        ({"x": [1, "k"], "y": "ab"}, "y", "'x' is not all text.*pt.grow"),
        ({"x": [1, 2**60], "y": "ab"}, "y", "'x' has integers beyond.*Subtract"),
        ({"x": pd.array([1, None]), "y": "ab"}, "y", "'x' has gaps.*pt.grow"),
        ({"x": [datetime.date(2020, 1, 1)], "y": "a"}, "y", "pt.grow"),
        ({"x": np.array([0], "datetime64[ns]"), "y": "a"}, "y", "pt.grow"),
        ({"x": pt.Categorical("km", levels="kl"), "y": "ab"}, "y", "pt.grow"),
        (pd.DataFrame({"x": [1, 2], "y": ["a", "b"]}).to_dict(), "y", "one list of values"),
        (pd.DataFrame([[1, 2, "a"]], columns=["x", "x", "y"]), "y", "one list of values"),
        ({"x": 1, "y": "a"}, "y", "one list of values"),
        ({"x": pd.cut([1, 2], 2), "y": "ab"}, "y", "other than text.*pt.grow"),
        ({"x": np.ma.array([1, 2], mask=[0, 1]), "y": "ab"}, "y", "pt.grow"),
        ({"x": [1, 2]}, ["a", "b"], "y must be one of the names.*pt.grow"),
        (np.eye(2), "x0", "X must map names.*pt.grow"),
        ({"x": [1, 2], "kind": "ab"}, "Kind", "Did you mean 'kind'"),
        ({"x": [1], "y": "ab"}, "y", "one length"),
        ({"x": [], "y": []}, "y", "one length"),
        ({"x": [1, 2], "y": [0.5, 1]}, "y", "cart_regression"),
    ],
)
def test_any_other_table_is_refused_with_the_remedy(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        textbook.id3(X, y)


def test_regression_refuses_classes_and_a_negative_epsilon_is_refused():
    with pytest.raises(ValueError, match="use cart"):
        textbook.cart_regression(MELONS, "好瓜")
    with pytest.raises(ValueError, match="epsilon=-1"):
        textbook.id3(MELONS, "好瓜", epsilon=-1)


@given(strategies.trees())
def test_the_weakest_links_are_the_path(tree):
    steps, path = textbook.weakest_links(tree), pt.prune.path(tree)
    assert [step.alpha for step in steps] == pytest.approx(path.alphas, rel=1e-9, abs=0)
    assert [step.tree for step in steps] == list(map(path.tree, range(len(path))))
    for step in steps:
        for number, g in step.g.items():
            as_leaf = pt.edit.collapse(step.tree, number)
            assert pt.prune.cost(as_leaf, g) == pytest.approx(pt.prune.cost(step.tree, g))
        assert len(step.g) == len(list(pt.nodes(step.tree))) - step.tree.n_leaves


@given(strategies.trees(), st.sampled_from([0, 0.3, 1, 1.4, 3, 50]))
def test_retraction_ends_between_the_tree_and_the_optimum_where_no_step_helps(tree, alpha):
    retracted, best = textbook.retract(tree, alpha), pt.prune.cost_complexity(tree, alpha)
    assert pt.prune.cost_complexity(retracted, alpha) == best
    assert pruning.cost(retracted.root, alpha) == pytest.approx(pt.prune.cost(retracted, alpha))
    for number, node in enumerate(pt.nodes(retracted)):
        if isinstance(node, pt.Branch) and all(isinstance(c, pt.Leaf) for c in node.children):
            further = pt.edit.collapse(retracted, number)
            assert pt.prune.cost(further, alpha) > pt.prune.cost(retracted, alpha)


def test_pruning_keeps_medians_and_refuses_costs():
    table = {"x": [1, 2, 3], "y": [1, 2, 30]}
    medians = pt.grow(table, "y", pt.cart_regression(criterion=pt.criteria.absolute_error))
    for root in textbook.retract(medians, 99), textbook.weakest_links(medians)[-1].tree:
        assert pt.predict_one(root, {"x": 3}) == 2
    with pytest.raises(ValueError, match=r"costs=.*prune\.path"):
        textbook.weakest_links(pt.grow(MELONS, "好瓜", pt.cart(costs={("是", "否"): 2})))


@pytest.mark.parametrize("module", [growing, pruning])
def test_the_text_needs_no_engine(module):
    imports = [n for n in ast.parse(inspect.getsource(module)).body if type(n) is ast.ImportFrom]
    rooms = {node.module.removeprefix("purtree.").split(".")[0] for node in imports}
    assert rooms - sys.stdlib_module_names <= {"tree", "criteria", "support", "toolz", "attrs"}
