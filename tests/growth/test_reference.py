from itertools import product

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from purtree.laws.samples import same_tree


@pytest.mark.parametrize("missing", ["learned", "fractional", "impute", "drop"])
@pytest.mark.parametrize("task", ["classification", "regression"])
@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_the_engine_equals_the_reference_grower(task, missing, data):
    recipe = data.draw(strategies.recipes(task, policies=[missing]))
    sample = data.draw(strategies.tables(task))
    if task == "classification" and len(set(sample.y)) > 1 and data.draw(st.booleans()):
        recipe = evolve(recipe, costs=(((min(sample.y), max(sample.y)), 4),))
    reference = pt.textbook.grow(sample.X, sample.y, recipe, weights=sample.weights)
    assert same_tree(sample.grow(recipe), reference)


def test_every_short_column_with_a_missing_value_ties_as_in_the_reference():
    for y in product("ab", repeat=7):
        problem = {"x": [*range(6), None]}, y, pt.cart(max_depth=1)
        assert same_tree(pt.grow(*problem), pt.textbook.grow(*problem)), y


@pytest.mark.parametrize("make", [pt.id3, pt.c45, pt.cart])
def test_real_tables_give_equal_trees(make, penguins):
    for table, y in (pt.datasets.watermelon(), "好瓜"), (penguins, "species"):
        assert same_tree(pt.textbook.grow(table, y, make()), pt.grow(table, y, make()))


def test_the_textbook_grower_names_what_it_lacks():
    with pytest.raises(ValueError, match="no missing='surrogate'"):
        pt.textbook.grow({"x": [1, 2]}, [0, 1], pt.cart(missing="surrogate"))
