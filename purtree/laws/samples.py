"""The tables that the laws of growth are tried on, and changed copies of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from attrs import evolve
from hypothesis import strategies as st

from purtree.criteria.survival import relative_rate
from purtree.data.categorical import Categorical
from purtree.growth.recipe import Recipe
from purtree.laws.checking import given
from purtree.laws.outcomes import Example
from purtree.laws.strategies import CLASSES, Sample, tables
from purtree.tree.schema import Label
from purtree.tree.stats import Stats


def samples_for(
    *, missing: bool = True, weighted: bool = True
) -> Callable[[Recipe[Stats]], st.SearchStrategy[Example]]:
    def examples(recipe: Recipe[Stats]) -> st.SearchStrategy[Example]:
        samples = tables(recipe.task, missing=missing, weighted=weighted)
        return given(sample=samples.map(partial(_suited, recipe)))(recipe)

    return examples


def _suited(recipe: Recipe[Stats], sample: Sample) -> Sample:
    """The sample with the columns, and the kind of target, that the recipe asks for."""
    n_rows, y = len(sample), cast("Any", sample.y)
    constrained = {
        name: [float(row * (5 + 2 * number) % 7) for row in range(n_rows)]
        for number, (name, _) in enumerate(recipe.monotone or ())
    }
    if recipe.criterion == relative_rate:
        y = [(time + 1, (row + 1) % 3 > 0) for row, time in enumerate(y)]
    elif getattr(recipe.criterion, "least_target", 0) > 0:
        y = [value + 1 for value in y]
    elif constrained and recipe.task == "classification":
        y = [CLASSES[CLASSES.index(label) % 2] for label in y]
    return _with_classes_of(recipe, evolve(sample, X={**sample.X, **constrained}, y=y))


def _with_classes_of(recipe: Recipe[Stats], sample: Sample) -> Sample:
    """The sample over the classes that the recipe's costs and class weights name, if any."""
    weighted = [] if isinstance(recipe.class_weight, str) else list(recipe.class_weight or ())
    named = list(
        dict.fromkeys(
            [
                *([] if recipe.event is None or callable(recipe.event) else [recipe.event]),
                *(k for k, _ in weighted),
                *(k for pair, _ in recipe.costs or () for k in pair),
            ]
        )
    )
    if not named:
        return sample
    if len(named) == 1:  # a second class, of the same type
        spares = ("a", "b", 0, 1, False, True, 0.0, 1.0)
        named += [k for k in spares if type(k) is type(named[0]) and k != named[0]][:1]
    y = [named[CLASSES.index(str(label)) % len(named)] for label in sample.y]
    y[0] = next(label for label in named if dict(weighted).get(label, 1))
    return evolve(sample, y=Categorical(y, levels=named))


def with_values_mapped(
    sample: Sample, number: Callable[[float], float], level: Callable[[str], str]
) -> Sample:
    def cell(value: Label | None) -> Label | None:
        return (
            level(value)
            if isinstance(value, str)
            else number(value)
            if isinstance(value, float)
            else value
        )

    def column(values: Sequence[Label | None]) -> Sequence[Label | None]:
        if isinstance(values, Categorical):
            return Categorical(
                map(cell, values), levels=[level(str(v)) for v in values.levels], ordered=True
            )
        return list(map(cell, values))

    return evolve(sample, X={name: column(values) for name, values in sample.X.items()})


def strange_rows(sample: Sample) -> dict[str, list[Label | None]]:
    """The sample's rows, then the same with missing and unseen values scattered in."""

    def column(number: int, values: Sequence[Label | None]) -> list[Label | None]:
        unseen = "new" if isinstance(values[0], str) else 0.25
        return [
            *values,
            *(
                [v, None, unseen, None][(row // 2**number + row) % 4]
                for row, v in enumerate(values)
            ),
        ]

    return {name: column(number, values) for number, (name, values) in enumerate(sample.X.items())}
