from itertools import product

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from purtree.laws.comparing import same_tree
from purtree.laws.reference import reference_tree


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("task", ["classification", "regression"])
@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_the_engine_equals_the_reference_grower(task, missing, data):
    recipe = data.draw(strategies.recipes(task, policies=[missing]))
    sample = data.draw(strategies.tables(task))
    if task == "classification" and len(set(sample.y)) > 1 and data.draw(st.booleans()):
        recipe = evolve(recipe, costs=(((min(sample.y), max(sample.y)), 4),))
    reference = reference_tree(pt.prepare(sample.X, sample.y, recipe, weights=sample.weights))
    assert same_tree(sample.grow(recipe), reference)


def test_every_short_column_with_a_missing_value_ties_as_in_the_reference():
    for y in product("ab", repeat=7):
        training = pt.prepare({"x": [*range(6), None]}, y, pt.cart(max_depth=1))
        assert same_tree(training.regrow(), reference_tree(training)), y
