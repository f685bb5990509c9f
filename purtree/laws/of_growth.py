"""Laws of growth and prediction."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from purtree import criteria, split
from purtree.data.categorical import Categorical
from purtree.growth.fitting import grow
from purtree.growth.recipe import Recipe, steps_of
from purtree.growth.training import prepare
from purtree.laws.comparing import at_most, close, questions, same_tree
from purtree.laws.law import (
    EXAMPLES,
    Example,
    Law,
    Report,
    applicable,
    check_all,
    expect,
    given,
    law,
)
from purtree.laws.reference import KNOWN_SPLITTERS, reference_tree
from purtree.laws.strategies import CLASSES, Sample, tables
from purtree.prediction.batch import predict, predict_proba
from purtree.prediction.single import predict_one
from purtree.tree.node import Branch
from purtree.tree.schema import Label
from purtree.tree.stats import ClassStats, Stats
from purtree.tree.whole import Tree, nodes

_Recipe: TypeAlias = Recipe[Stats]
_BY_RANK = (split.midpoint, split.observed, split.binned, split.least_side)
_COUNTING = (
    split.least_side,
    split.two_branches,
    split.mdl_charge,
    split.many_level_exception,
    split.slack,
)


def _samples(
    *, missing: bool = True, weighted: bool = True
) -> Callable[[_Recipe], st.SearchStrategy[Example]]:
    def examples(recipe: _Recipe) -> st.SearchStrategy[Example]:
        samples = tables(recipe.task, missing=missing, weighted=weighted)
        return given(sample=samples.map(lambda sample: _with_classes_of(recipe, sample)))(recipe)

    return examples


def _with_classes_of(recipe: _Recipe, sample: Sample) -> Sample:
    """The sample over the classes that the recipe's costs and class weights name, if any."""
    weighted = [] if isinstance(recipe.class_weight, str) else list(recipe.class_weight or ())
    named = list(
        dict.fromkeys(
            [*(k for k, _ in weighted), *(k for pair, _ in recipe.costs or () for k in pair)]
        )
    )
    if not named:
        return sample
    if len(named) == 1:
        named.append(
            next(
                k
                for k in ("a", "b", 0, 1, False, True, 0.0, 1.0)
                if type(k) is type(named[0]) and k != named[0]
            )
        )
    y = [named[CLASSES.index(str(label)) % len(named)] for label in sample.y]
    y[0] = next(label for label in named if dict(weighted).get(label, 1))
    return evolve(sample, y=Categorical(y, levels=named))


def _uses(recipe: _Recipe, parts: Sequence[object]) -> bool:
    return any(
        step in parts for step in (*steps_of(recipe.split_numeric), *steps_of(recipe.select))
    )


def _weights(tree: Tree[Stats]) -> list[float]:
    return [node.stats.weight for node in nodes(tree)]


def _mapped(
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


@law(_samples())
def children_sum_to_the_parent(recipe: _Recipe, sample: Sample) -> None:
    """The children's statistics add up to their parent's."""

    def sums(stats: Stats) -> Sequence[float]:
        if isinstance(stats, ClassStats):
            return stats.counts
        return [
            stats.weight,
            stats.weight * stats.mean,
            stats.squared_deviation + stats.weight * stats.mean**2,
        ]

    for node in nodes(sample.grow(recipe)):
        if isinstance(node, Branch):
            expect(
                close(
                    np.sum([sums(child.stats) for child in node.children], axis=0), sums(node.stats)
                )
            )


@law(_samples(weighted=False), applies=lambda recipe: recipe.class_weight is None)
def limits_are_respected(recipe: _Recipe, sample: Sample) -> None:
    """No split breaks a limit on depth, size, gain or impurity.

    Unit weights, so that a node's weight counts its rows. `min_leaf` counts a fractional row
    whole, so it is not checked under that policy.
    """
    tree = sample.grow(recipe)
    expect(recipe.max_depth is None or tree.depth <= recipe.max_depth, "max_depth")
    least = max(recipe.min_leaf_weight, 0 if recipe.missing == "fractional" else recipe.min_leaf)
    for node in nodes(tree):
        if isinstance(node, Branch):
            expect(node.stats.weight > recipe.min_split - 1, "min_split")
            expect(at_most(recipe.min_gain, node.gain, node.impurity), "min_gain")
            expect(at_most(recipe.min_impurity, node.impurity), "min_impurity")
            expect(all(at_most(least, child.stats.weight) for child in node.children), "min_leaf")


@law(
    _samples(),
    applies=lambda r: (
        r.split_categorical in KNOWN_SPLITTERS and r.missing not in ("surrogate", "impute")
    ),
)
def equals_the_reference_grower(recipe: _Recipe, sample: Sample) -> None:
    """The tree is the one that the textbook's recursion finds by brute force.

    The built-in splitters for categories, without surrogates or imputation: what it implements.
    """
    reference = reference_tree(prepare(sample.X, sample.y, recipe, weights=sample.weights))
    expect(same_tree(sample.grow(recipe), reference), f"The reference gives\n{reference}")


@law(_samples())
def row_order_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Reordering the rows changes no split."""
    shuffled = sample.take(np.random.default_rng(0).permutation(len(sample)).tolist())
    for other in shuffled, sample.take(range(len(sample))[::-1]):
        expect(same_tree(sample.grow(recipe), other.grow(recipe)))


@law(
    _samples(),
    applies=lambda r: (
        r.missing not in ("surrogate", "impute")
        and all(s in _BY_RANK for s in steps_of(r.split_numeric))
    ),
)
def only_a_features_order_matters(recipe: _Recipe, sample: Sample) -> None:
    """A strictly increasing map of the features leaves the partition of the rows as it is.

    Splitters that go by rank, without imputation or surrogates: a mean, and a value that falls
    between a threshold's neighbours, move with the map.
    """
    mapped = _mapped(sample, lambda x: 1e-12 * 2**x, str)
    expect(close(_weights(sample.grow(recipe)), _weights(mapped.grow(recipe))))


@law(
    _samples(),
    applies=lambda recipe: not recipe.costs and not isinstance(recipe.class_weight, tuple),
)
def names_do_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Renaming the levels and classes, in order, changes no statistic.

    Recipes that name no class.
    """
    renamed = _mapped(sample, float, lambda level: f"级 {level}")
    if recipe.task == "classification":
        renamed = evolve(renamed, y=[CLASSES.index(str(label)) * 7 for label in sample.y])
    expect(
        [n.stats for n in nodes(sample.grow(recipe))]
        == [n.stats for n in nodes(renamed.grow(recipe))]
    )


@law(_samples(), applies=lambda recipe: recipe.criterion == criteria.squared_error)
def a_shift_of_the_target_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Adding a constant to the target changes no split.

    Squared error, which depends on differences only, and a shift that floats represent exactly.
    """
    whole = np.rint(np.array(sample.y, dtype=float) * 10)
    trees = [evolve(sample, y=(whole + shift).tolist()).grow(recipe) for shift in (0, 1e9)]
    expect(questions(trees[0]) == questions(trees[1]))


@law(
    _samples(),
    applies=lambda r: (
        r.criterion in (criteria.squared_error, criteria.poisson)
        and not (r.min_gain or r.min_impurity)
    ),
)
def the_scale_of_the_target_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Multiplying the target by a positive constant changes no split.

    Squared error and Poisson deviance, which are homogeneous, without `min_gain` and
    `min_impurity`, which are in the target's units.
    """
    for factor in 1e-30, 7e20:
        scaled = evolve(sample, y=(np.array(sample.y, dtype=float) * factor).tolist())
        expect(
            questions(sample.grow(recipe)) == questions(scaled.grow(recipe)),
            f"At the factor {factor}.",
        )


@law(_samples(), effort=0.04)
def threads_do_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """The tree does not depend on the number of threads."""
    # Enough copies of the rows that the threads are used at all.
    large = sample.take(list(range(len(sample))) * (150_000 // (len(sample) * len(sample.X))))
    shallow = evolve(recipe, max_depth=2)
    expect(
        len({grow(large.X, large.y, shallow, weights=large.weights, threads=n) for n in (1, 3)})
        == 1
    )


def _counts_no_rows(recipe: _Recipe) -> bool:
    by_rows = recipe.min_split > 2 or recipe.min_leaf > 1 or recipe.missing == "surrogate"
    return not by_rows and not _uses(recipe, (split.least_side, split.many_level_exception))


@law(
    lambda recipe: _samples(missing=recipe.missing != "fractional")(recipe), applies=_counts_no_rows
)
def weights_are_frequencies(recipe: _Recipe, sample: Sample) -> None:
    """A weight of k equals k copies of the row, and a weight of 0 its absence.

    No rule that counts rows: `min_split`, `min_leaf`, surrogates, `least_side` and
    `many_level_exception`. `min_split` also stops fractional rows, so those are left out.
    """
    counts = [1.0, *((row * 5 + len(sample)) % 4 for row in range(1, len(sample)))]
    copies = sample.take([row for row, count in enumerate(counts) for _ in range(int(count))])
    expect(
        same_tree(
            evolve(sample, weights=counts).grow(recipe), evolve(copies, weights=None).grow(recipe)
        )
    )


@law(_samples(), applies=lambda recipe: not recipe.min_leaf_weight and not _uses(recipe, _COUNTING))
def the_scale_of_the_weights_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """A common factor in the weights changes no split.

    No `min_leaf_weight`, and none of release 8's rules, which read weights as counts.
    """
    for factor in 1e-150, 3e40:
        scaled = evolve(sample, weights=[factor * w for w in sample.weights or [1.0] * len(sample)])
        expect(
            questions(sample.grow(recipe)) == questions(scaled.grow(recipe)),
            f"At the factor {factor}.",
        )


def _is_full_cart(recipe: _Recipe) -> bool:
    limits = (
        recipe.min_leaf_weight,
        recipe.min_gain,
        recipe.min_impurity,
        recipe.costs,
        recipe.class_weight,
    )
    is_unlimited = (
        recipe.max_depth is None
        and recipe.min_split <= 2
        and recipe.min_leaf == 1
        and not any(limits)
    )
    is_exact = (
        recipe.split_numeric in (split.midpoint, split.observed)
        and recipe.split_categorical in KNOWN_SPLITTERS
    )
    return is_unlimited and is_exact and recipe.select is split.highest_gain


@law(_samples(missing=False), applies=_is_full_cart)
def fits_any_consistent_table(recipe: _Recipe, sample: Sample) -> None:
    """A fully grown tree predicts its own rows, if equal rows have equal targets.

    Complete data, exact splitters, no limits or costs, and splits of zero gain allowed.
    """
    rows = list(zip(*sample.X.values(), strict=True))
    consistent = evolve(sample, y=[sample.y[rows.index(row)] for row in rows])
    expect(predict(consistent.grow(recipe), sample.X).tolist() == consistent.y)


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


@law(_samples(), applies=lambda recipe: recipe.task == "classification")
def probabilities_sum_to_one(recipe: Recipe[ClassStats], sample: Sample) -> None:
    """Every row gets probabilities that sum to 1, with missing and unseen values too.

    Classes.
    """
    chances = predict_proba(sample.grow(recipe), strange_rows(sample))
    expect((chances >= 0).all() and close(chances.sum(axis=1), np.ones(len(chances))))


@law(_samples())
def predict_one_equals_predict(recipe: _Recipe, sample: Sample) -> None:
    """A row gets the same answer alone as in a table."""
    tree, query = sample.grow(recipe), strange_rows(sample)
    rows = [dict(zip(query, row, strict=True)) for row in zip(*query.values(), strict=True)]
    alone, together = [predict_one(tree, row) for row in rows], predict(tree, query)
    expect(alone == together.tolist() if tree.classes else close(np.array(alone), together))


LAWS: tuple[Law[Any], ...] = (
    children_sum_to_the_parent,
    limits_are_respected,
    equals_the_reference_grower,
    row_order_does_not_matter,
    only_a_features_order_matters,
    names_do_not_matter,
    a_shift_of_the_target_does_not_matter,
    the_scale_of_the_target_does_not_matter,
    threads_do_not_matter,
    weights_are_frequencies,
    the_scale_of_the_weights_does_not_matter,
    fits_any_consistent_table,
    probabilities_sum_to_one,
    predict_one_equals_predict,
)


def recipe_laws(recipe: Recipe[Stats]) -> tuple[Law[Recipe[Stats]], ...]:
    """The laws of growth and prediction whose scope includes this recipe."""
    return applicable(LAWS, recipe)


def check_recipe(
    recipe: Recipe[Stats], *, waive: Iterable[str] = (), examples: int = EXAMPLES, seed: int = 0
) -> Report:
    """Check `recipe_laws`, but for those named in `waive`. Raises `LawViolation`."""
    return check_all(recipe_laws(recipe), recipe, waive, examples, seed)
