"""The ONNX model, in onnxruntime, equals `predict`."""

import attrs
import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree.data.scalars import as_number
from purtree.laws import strategies
from purtree.laws.samples import strange_rows
from tests.export.test_code import with_thresholds
from tests.export.test_databases import COLUMNS
from tests.messages import with_strange_rows


def assert_agrees(tree, table):
    model = pt.export.to_onnx(tree)
    onnx.checker.check_model(model, full_check=True)
    (ensemble,) = (
        n for n in onnx.load_from_string(model).graph.node if n.op_type == "TreeEnsemble"
    )
    ids = {attribute.name: attribute.ints for attribute in ensemble.attribute}
    # onnxruntime 1.21 to 1.23 would take such a root for a leaf.
    assert ids["nodes_truenodeids"][0] != ids["nodes_falsenodeids"][0]
    session, feed = onnxruntime.InferenceSession(model), {}
    for given_input in session.get_inputs():
        values = table[given_input.name]
        if given_input.type == "tensor(string)":
            feed[given_input.name] = np.array([v or "" for v in values], dtype=object)
        else:
            feed[given_input.name] = np.array(
                [np.nan if v is None else as_number(v, "") for v in values]
            )
    assert session.run(["prediction"], feed)[0].tolist() == pt.predict(tree, table).tolist()
    if tree.classes:
        # A constant is looked up, but a formula's exponential may differ in the last digit.
        within = 1e-15 if tree.root.formula else 0
        chances = session.run(["probabilities"], feed)[0]
        assert chances == pytest.approx(pt.predict_proba(tree, table), rel=0, abs=within)


@with_strange_rows
@given(data=st.data(), task=st.sampled_from(["classification", "regression"]))
@settings(max_examples=3 * settings().max_examples)
def test_any_tree(data, task):
    sample = data.draw(strategies.tables(task))
    tree = sample.grow(data.draw(strategies.recipes(task, policies=["learned", "impute", "drop"])))
    assert_agrees(pt.prune.shrink(tree, 2), with_thresholds(tree, strange_rows(sample)))


@pytest.mark.parametrize("categorical", [(), ["v"]])
@pytest.mark.parametrize(
    "values", [*COLUMNS.values(), [-np.inf, -1e308, 0.1, 0.1 + 1e-16, 1e308, np.inf]]
)
def test_every_kind_of_column(values, categorical):
    table = {"v": [*values, None]}
    assert_agrees(
        pt.grow(table, [0, 1, 0, 1, 0, 2, 2], pt.id3(missing="learned"), categorical=categorical),
        table,
    )


@pytest.mark.slow
def test_deep_trees_nested_sets_and_several_outputs(chain):
    assert_agrees(chain[1], {"x": [0, 2501, 5000, None]})
    rng = np.random.default_rng(0)
    table = {name: [f"v{k}" for k in rng.integers(60, size=1500)] for name in ("_0", "_1")}
    assert_agrees(pt.grow(table, rng.normal(size=(1500, 2)), pt.cart_regression()), table)


@pytest.mark.parametrize(
    ("table", "recipe", "cause"),
    [
        ({"x": [1, 2]}, pt.id3(), "missing='learned'"),
        ({"x": ["", "a"]}, pt.cart(), "empty text"),
        ({"prediction": [1, 2]}, pt.cart(), "Rename"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(table, recipe, cause):
    with pytest.raises(ValueError, match=cause):
        pt.export.to_onnx(pt.grow(table, ["a", "b"], recipe))


@with_strange_rows
@pytest.mark.parametrize("values", [[1.0, 2.0, 3.0, np.inf], ["a", "b", "c", "d"]])
def test_a_missing_value_may_stop_at_a_branch(values):
    """As under missing="impute", where the commonest level has no branch of a multiway split."""
    tree = pt.grow({"x": values}, [1, 2, 4, 8], pt.cart_regression())
    stop = pt.MissingRoute("stop", 0.0)
    stopping = pt.transform(
        tree, lambda node: attrs.evolve(node, missing=stop) if isinstance(node, pt.Branch) else node
    )
    assert pt.predict_one(stopping, {"x": None}) == 3.75
    assert_agrees(stopping, {"x": [*values, None]})
