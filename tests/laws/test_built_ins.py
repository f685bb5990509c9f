"""Every law holds for every built-in part, alone and mixed at random."""

from operator import attrgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toolz import groupby

from purtree import laws
from purtree.laws import built_in, of_growth, strategies

EXAMPLES = settings().max_examples


def drawn(strategy, n):
    examples = []

    @settings(max_examples=n)
    @given(strategy)
    def keep(example):
        examples.append(example)

    keep()
    return examples


@pytest.mark.parametrize(
    ("part", "laws_of"), [pytest.param(*rest, id=name) for name, *rest in built_in.PARTS]
)
def test_laws(part, laws_of):
    """Drawing a table costs more than checking it, so laws that take the same kind share them."""
    quick = [law for law in laws_of(part) if law is not of_growth.threads_do_not_matter]
    for examples_for, alike in groupby(attrgetter("_examples"), quick).items():
        examples = drawn(examples_for(part), EXAMPLES // 2)
        for law in alike:
            for example in examples[-max(round(len(examples) * law._effort), 3) :]:
                if failure := law._failure(part, example):
                    raise law._violation(part, failure)


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe",
    [
        pytest.param(part, id=name)
        for name, part, laws_of in built_in.PARTS
        if laws_of is laws.recipe_laws
    ],
)
def test_threads_do_not_matter(recipe):
    of_growth.threads_do_not_matter.check(recipe, examples=EXAMPLES // 2)


@pytest.mark.parametrize("task", ["classification", "regression"])
@given(data=st.data())
def test_mixed_recipes_obey_the_laws_of_growth(task, data):
    recipe = data.draw(strategies.recipes(task))
    for law in laws.recipe_laws(recipe):
        if law is not of_growth.threads_do_not_matter:  # slow, and checked above for each policy
            assert law._failure(recipe, data.draw(law._examples(recipe))) is None, law.name
