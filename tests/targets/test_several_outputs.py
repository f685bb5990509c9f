"""Each of several outputs is explained, printed and scored in its own right."""

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

import purtree as pt

TABLE = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}


def test_the_reasons_name_each_output():
    tree = pt.grow(TABLE, {"heat": [0, 0, 8, 8], "cold": [0, 6, 0, 6]}, pt.cart_regression())
    explanation = pt.explain(tree, {"a": 1, "b": 1}, ranked=True)
    assert str(explanation).splitlines()[-4:] == [
        "From the overall 4 for heat:",
        "  a is 1: +4",
        "From the overall 3 for cold:",
        "  b is 1: +3",
    ]
    assert explanation.reasons == (("a", pytest.approx(4)),)
    assert "average of 3 for cold" in str(pt.contributions(tree, TABLE, of="cold"))


@pytest.mark.parametrize("start", [1e3, -1e3, 1e7])
def test_different_leaves_print_differently(start):
    y = {"level": start + np.array([0.1, 0.2, 0.3, 0.4]), "flow": [5, 5, 5, 5]}
    tree = pt.grow(TABLE, y, pt.cart_regression())
    for shown in tree, pt.export.to_rules(tree), pt.segments(tree), pt.export.to_svg(tree):
        for level in y["level"]:
            assert f"({level:.1f}5)" in str(shown).replace(", ", "").replace(",", "")


def test_the_rmse_is_the_mean_of_the_outputs_own():
    y, weights = np.array([[0, 0], [1, 50], [4, 20], [9, 0]]), [1, 2, 3, 4]
    tree = pt.grow(TABLE, y, pt.cart_regression(max_depth=1))
    expected = root_mean_squared_error(y, pt.predict(tree, TABLE), sample_weight=weights)
    assert pt.evaluate(tree, TABLE, y, weights=weights).rmse == pytest.approx(expected)


@pytest.mark.parametrize("recipe", [pt.cart(), pt.cart_regression()])
def test_a_list_of_one_name_is_that_column(recipe):
    tree = pt.grow(TABLE, ["b"], recipe)
    assert tree == pt.grow(TABLE, "b", recipe)
    assert pt.evaluate(tree, TABLE, ["b"]) == pt.evaluate(tree, TABLE, "b")
    assert pt.grow({"b": [1]}, ["b"], pt.cart()).classes == ("b",)


def test_each_output_gets_the_digits_that_it_needs():
    y = {"north": [51.50001, 51.50001, 51.50004, 51.50004], "rent": [0, 200, 0, 200]}
    text = str(
        pt.grow({"x": [0, 0, 1, 1]}, y, pt.cart_regression(criterion=pt.criteria.squared_error))
    )
    assert "(51.50001, 100)" in text
    assert "(51.50004, 100)" in text
