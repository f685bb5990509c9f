"""Every law holds for every built-in part, alone and mixed at random."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from purtree import laws
from purtree.laws import built_in, of_growth, strategies

EXAMPLES = settings().max_examples


@pytest.mark.parametrize(
    ("part", "law"),
    [
        pytest.param(part, law, id=f"{name}-{law}")
        for name, part, laws_of in built_in.PARTS
        for law in laws_of(part)
    ],
)
def test_law(part, law):
    law.check(part, examples=EXAMPLES // 2)


@pytest.mark.parametrize("task", ["classification", "regression"])
@given(data=st.data())
def test_mixed_recipes_obey_the_laws_of_growth(task, data):
    recipe = data.draw(strategies.recipes(task))
    for law in laws.recipe_laws(recipe):
        if law is not of_growth.threads_do_not_matter:  # slow, and checked above for each policy
            assert law._failure(recipe, data.draw(law._examples(recipe))) is None, law.name
