"""The engine equals the textbook grower on every kind of target."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree.criteria.scores import SplitScore
from purtree.laws import strategies
from purtree.laws.samples import same_tree
from tests.targets.tables import between_groups


def large_enough(counts):
    gini = pt.criteria.gini(counts / counts.sum(axis=0))
    return np.where(counts.sum(axis=0).min(axis=0) > 1.55, -gini.max(axis=0), -np.inf)


CRITERIA = {
    "classification": [
        pt.criteria.gini,
        pt.criteria.twoing,
        pt.criteria.hellinger,
        pt.criteria.chi_square,
        SplitScore(large_enough),
    ],
    "regression": [
        pt.criteria.squared_error,
        pt.criteria.absolute_error,
        pt.criteria.quantile(0.8),
        pt.criteria.tweedie(1.5),
        SplitScore(between_groups),
    ],
}


@pytest.mark.parametrize(
    ("task", "criterion"), [(t, c) for t, some in CRITERIA.items() for c in some]
)
@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_the_engine_equals_the_textbook(task, criterion, data):
    policies = ["learned", "fractional", "impute", "drop"]
    recipe = data.draw(strategies.recipes(task, policies=policies))
    sample = data.draw(strategies.tables(task))
    recipe = evolve(
        recipe, criterion=criterion, max_features=data.draw(st.sampled_from([None, 1, 0.7]))
    )
    recipe = evolve(
        recipe, select=data.draw(st.sampled_from([pt.split.highest_gain, pt.split.fair_gain]))
    )
    is_constrained = data.draw(st.booleans())
    if is_constrained or criterion == pt.criteria.twoing:
        recipe = evolve(recipe, split_categorical=pt.split.subsets)
    if is_constrained:
        ordered = [
            n for n, v in sample.X.items() if hasattr(v, "levels") or isinstance(v[0], float)
        ]
        recipe = evolve(
            recipe, monotone=tuple((n, data.draw(st.sampled_from([1, -1]))) for n in ordered)
        )
        sample = evolve(sample, y=[y > "a" if isinstance(y, str) else y for y in sample.y])
    assert same_tree(
        sample.grow(recipe), pt.textbook.grow(sample.X, sample.y, recipe, weights=sample.weights)
    )


@pytest.mark.parametrize(
    "recipe",
    [
        pt.cart_regression(),
        pt.cart_regression(criterion=pt.criteria.poisson),
        pt.survival(min_split=2, min_leaf=1),
    ],
)
@given(sample=strategies.tables("regression"), missing=st.sampled_from(["learned", "fractional"]))
def test_the_engine_equals_the_textbook_on_two_columns(recipe, sample, missing):
    y = [(value, (row + 1) % 3 > 0) for row, value in enumerate([1.5, *sample.y[1:]])]
    problem = sample.X, y, evolve(recipe, missing=missing)
    tree = pt.grow(*problem, weights=sample.weights)
    assert same_tree(tree, pt.textbook.grow(*problem, weights=sample.weights))
    assert pt.loads(pt.dumps(tree)) == tree
