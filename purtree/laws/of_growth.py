"""Laws of growth and prediction."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import TypeAlias, cast

import numpy as np
from attrs import evolve
from toolz import valmap

from purtree import criteria, prune, split, textbook
from purtree.criteria.custom import CustomTarget
from purtree.criteria.scores import SplitScore, custom_target_of
from purtree.criteria.survival import relative_rate
from purtree.fitting import grow
from purtree.growth.preparation import constraints_of
from purtree.growth.recipe import Recipe
from purtree.laws import of_rules
from purtree.laws.checking import expect, law_of, laws_among
from purtree.laws.samples import (
    at_most,
    close,
    in_order,
    mapped,
    questions,
    same_tree,
    samples_for,
    strange_rows,
)
from purtree.laws.strategies import Sample
from purtree.prediction.batch import predict, predict_proba
from purtree.prediction.single import predict_one
from purtree.prediction.table import node_table
from purtree.traits import Trait, has, steps_of, unwrapped
from purtree.tree.node import Branch
from purtree.tree.stats import ClassStats, RegressionStats, Stats, TableStats
from purtree.tree.whole import Tree, nodes

_Recipe: TypeAlias = Recipe[Stats]


# The built-in parts that the scopes of the laws single out.
_BY_RANK = split.midpoint, split.rounded, split.observed, split.binned, split.least_side
_EXACT = (
    *(split.midpoint, split.rounded, split.observed),
    *(split.multiway, split.one_vs_rest, split.subsets),
)
_COUNTING_ROWS = split.least_side, split.many_level_exception, split.fair_gain, relative_rate.answer
_COUNTING_WEIGHT = (
    split.least_side,
    split.many_level_exception,
    split.two_branches,
    split.mdl_charge,
    split.slack,
)


def _uses(recipe: _Recipe, functions: Collection[object]) -> bool:
    parts = (
        recipe.split_numeric,
        recipe.select,
        getattr(custom_target_of(recipe.criterion), "answer", None),
    )
    return any(unwrapped(step) in functions for part in parts for step in steps_of(part))


def _weights(tree: Tree[Stats]) -> list[float]:
    return [node.stats.weight for node in nodes(tree)]


@law_of(samples_for())
def children_sum_to_the_parent(recipe: _Recipe, sample: Sample) -> None:
    """The children's statistics add up to their parent's."""

    def sums(stats: Stats) -> Sequence[float]:
        if isinstance(stats, ClassStats):
            return stats.counts
        if isinstance(stats, TableStats):
            return [stats.weight, *(stats.weight * mean for mean in stats.means)]
        squares = stats.squared_deviation + stats.weight * stats.mean**2
        return [stats.weight, stats.weight * stats.mean, squares]

    for node in nodes(sample.grow(recipe)):
        if isinstance(node, Branch):
            of_children = np.sum([sums(child.stats) for child in node.children], axis=0)
            expect(close(of_children, sums(node.stats)))


@law_of(samples_for(weighted=False), applies=lambda recipe: recipe.class_weight is None)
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
            if not isinstance(recipe.criterion, SplitScore):
                expect(at_most(recipe.min_gain, node.gain, node.impurity), "min_gain")
            if recipe.min_impurity:
                expect(at_most(recipe.min_impurity, node.impurity), "min_impurity")
            expect(all(at_most(least, child.stats.weight) for child in node.children), "min_leaf")


@law_of(samples_for(), applies=lambda recipe: recipe.missing != "surrogate")
def equals_the_reference_grower(recipe: _Recipe, sample: Sample) -> None:
    """The tree is the one that `textbook.grow` finds by brute force.

    No surrogates, which the textbook grower lacks.
    """
    reference = textbook.grow(sample.X, sample.y, recipe, weights=sample.weights)
    expect(same_tree(sample.grow(recipe), reference), f"The textbook grower gives\n{reference}")


@law_of(samples_for())
def row_order_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Reordering the rows changes no split."""
    shuffled = sample.take(np.random.default_rng(0).permutation(len(sample)).tolist())
    for other in shuffled, sample.take(range(len(sample))[::-1]):
        expect(same_tree(sample.grow(recipe), other.grow(recipe)))


@law_of(
    samples_for(),
    applies=lambda r: (
        r.missing not in ("surrogate", "impute")
        and all(unwrapped(step) in _BY_RANK for step in steps_of(r.split_numeric))
    ),
)
def only_a_features_order_matters(recipe: _Recipe, sample: Sample) -> None:
    """A strictly increasing map of the features leaves the partition of the rows as it is.

    Splitters that go by rank, without imputation or surrogates: a mean, and a value that falls
    between a threshold's neighbours, move with the map.
    """
    X = valmap(lambda values: mapped(values, float, lambda rank: 1e-12 * 1.4**rank), sample.X)
    expect(close(_weights(sample.grow(recipe)), _weights(evolve(sample, X=X).grow(recipe))))


@law_of(
    samples_for(),
    applies=lambda recipe: (
        not recipe.costs
        and not isinstance(recipe.class_weight, tuple)
        and (recipe.event is None or callable(recipe.event))
    ),
)
def names_do_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Renaming the levels and classes, in order, changes no statistic.

    Recipes that name no class.
    """
    X = valmap(lambda values: mapped(values, str, "级 {:06}".format), sample.X)
    renamed = evolve(sample, X=X, y=mapped(sample.y, str, lambda rank: 7 * rank))
    before, after = ([n.stats for n in nodes(each.grow(recipe))] for each in (sample, renamed))
    expect(before == after)


@law_of(samples_for(), applies=lambda recipe: recipe.criterion == criteria.squared_error)
def a_shift_of_the_target_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """Adding a constant to the target changes no split.

    Squared error, which depends on differences only, and a shift that floats represent exactly.
    """
    whole = np.rint(np.array(sample.y, dtype=float) * 10)
    trees = [evolve(sample, y=(whole + shift).tolist()).grow(recipe) for shift in (0, 1e9)]
    expect(questions(trees[0]) == questions(trees[1]))


@law_of(
    samples_for(),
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
        is_same = questions(sample.grow(recipe)) == questions(scaled.grow(recipe))
        expect(is_same, f"At the factor {factor}.")


@law_of(samples_for(), effort=0.04)
def threads_do_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """The tree does not depend on the number of threads."""
    # Enough copies of the rows that the threads are used at all.
    large = sample.take(list(range(len(sample))) * (150_000 // (len(sample) * len(sample.X))))
    shallow = evolve(recipe, max_depth=2)
    trees = {grow(large.X, large.y, shallow, weights=large.weights, threads=n) for n in (1, 3)}
    expect(len(trees) == 1)


def _counts_no_rows(recipe: _Recipe) -> bool:
    by_rows = recipe.min_split > 2 or recipe.min_leaf != 1 or recipe.missing == "surrogate"
    return not by_rows and not _uses(recipe, _COUNTING_ROWS)


@law_of(
    lambda recipe, **own: samples_for(missing=recipe.missing != "fractional")(recipe, **own),
    applies=_counts_no_rows,
)
def weights_are_frequencies(recipe: _Recipe, sample: Sample) -> None:
    """A weight of k equals k copies of the row, and a weight of 0 its absence.

    No rule that counts rows: `min_split`, `min_leaf`, surrogates, `least_side`,
    `many_level_exception` and survival's prior. `min_split` also stops fractional rows, so those
    are left out.
    """
    counts = [1.0, *((row * 5 + len(sample)) % 4 for row in range(1, len(sample)))]
    copies = sample.take([row for row, count in enumerate(counts) for _ in range(int(count))])
    weighted, copied = evolve(sample, weights=counts), evolve(copies, weights=None)
    expect(same_tree(weighted.grow(recipe), copied.grow(recipe)))


@law_of(
    samples_for(),
    applies=lambda recipe: not recipe.min_leaf_weight and not _uses(recipe, _COUNTING_WEIGHT),
)
def the_scale_of_the_weights_does_not_matter(recipe: _Recipe, sample: Sample) -> None:
    """A common factor in the weights changes no split.

    No `min_leaf_weight`, and none of release 8's rules, which read weights as counts.
    """
    # A score may multiply several weights, and the product must stay within the range of a float.
    for factor in (1e-30, 3e20) if isinstance(recipe.criterion, SplitScore) else (1e-150, 3e40):
        scaled = evolve(sample, weights=[factor * w for w in sample.weights or [1.0] * len(sample)])
        is_same = questions(sample.grow(recipe)) == questions(scaled.grow(recipe))
        expect(is_same, f"At the factor {factor}.")


def _is_full_cart(recipe: _Recipe) -> bool:
    least = recipe.min_leaf_weight, recipe.min_gain, recipe.min_impurity
    is_steered = recipe.costs or recipe.class_weight or recipe.monotone
    is_special = isinstance(recipe.criterion, SplitScore | CustomTarget)
    has_any_size = recipe.max_depth is None and recipe.min_split <= 2 and recipe.min_leaf == 1
    is_unlimited = has_any_size and not (any(least) or is_steered or is_special)
    is_exact = all(unwrapped(s) in _EXACT for s in (recipe.split_numeric, recipe.split_categorical))
    return is_unlimited and is_exact and has(recipe.select, Trait.HIGHEST_GAIN)


@law_of(samples_for(missing=False), applies=_is_full_cart)
def fits_any_consistent_table(recipe: _Recipe, sample: Sample) -> None:
    """A fully grown tree predicts its own rows, if equal rows have equal targets.

    Complete data, exact splitters, no limits or costs, and splits of zero gain allowed.
    """
    rows = list(zip(*sample.X.values(), strict=True))
    consistent = evolve(sample, y=sample.take([rows.index(row) for row in rows]).y)
    expect(predict(consistent.grow(recipe), sample.X).tolist() == list(consistent.y))


@law_of(samples_for(), applies=lambda recipe: recipe.task == "classification")
def probabilities_sum_to_one(recipe: Recipe[ClassStats], sample: Sample) -> None:
    """Every row gets probabilities that sum to 1, with missing and unseen values too.

    Classes.
    """
    chances = predict_proba(sample.grow(recipe), strange_rows(sample))
    expect((chances >= 0).all() and close(chances.sum(axis=1), np.ones(len(chances))))


@law_of(samples_for())
def predict_one_equals_predict(recipe: _Recipe, sample: Sample) -> None:
    """A row gets the same answer alone as in a table."""
    tree, query = sample.grow(recipe), strange_rows(sample)
    rows = [dict(zip(query, row, strict=True)) for row in zip(*query.values(), strict=True)]
    alone, together = [predict_one(tree, row) for row in rows], predict(tree, query)
    expect(alone == together.tolist() if tree.classes else close(np.array(alone), together))


@law_of(samples_for(), applies=lambda recipe: recipe.monotone)
def answers_are_monotone(recipe: _Recipe, sample: Sample) -> None:
    """No row's answer moves against a constraint, after pruning and shrinkage too.

    Recipes with `monotone`. The other values of the row may be missing or unseen.
    """
    full, query = sample.grow(recipe), strange_rows(sample)
    pruned = prune.to_leaves(full, full.n_leaves // 2 + 1)
    for tree, (name, direction) in product([full, prune.shrink(pruned, 2)], constraints_of(recipe)):
        values = in_order(sample.X[name])
        if all(isinstance(value, float) for value in values) and not tree.schema[name].levels:
            values = sorted({*values, *range(-1, 8)})  # those that the sample lacks, too
        if len(values) < 2:
            continue
        rows = [query | {name: [value] * (2 * len(sample))} for value in values]
        if tree.classes:
            followed = node_table(tree).target.followed
            of_classes = cast("Tree[ClassStats]", tree)
            answers = [predict_proba(of_classes, each)[:, followed] for each in rows]
        else:
            answers = [predict(cast("Tree[RegressionStats]", tree), each) for each in rows]
        against = float((-direction * np.diff(answers, axis=0)).max())
        scale = float(np.abs(answers).max())
        expect(at_most(against, 0, scale), f"One moves by {against} in\n{tree}")


LAWS = (*of_rules.LAWS, *laws_among(globals()))
