"""Every way to split some examples on one feature, and what each way gains."""

from itertools import product
from typing import NamedTuple

import numpy as np
from toolz import unique

from purtree import criteria
from purtree.growth.recipe import Recipe
from purtree.prediction.questions import grouped
from purtree.split.categories import CategorySplitter, ask_for_branches
from purtree.split.numbers import thresholds_between
from purtree.support.arrays import TIE, Bools, Ints
from purtree.targets.class_measure import ClassMeasure
from purtree.textbook.examples import Examples
from purtree.textbook.missing import SITS_OUT, branch_weights, placements
from purtree.traits import Trait, has
from purtree.tree.schema import Column, step_of
from purtree.tree.splits import Presence, Split, Threshold
from purtree.tree.stats import Stats


class Trial(NamedTuple):
    """A split, each row's `branch` under it (or SITS_OUT), and the branch for missing values."""

    split: Split
    branch: Ints
    missing_to: int | None
    gain: float


def candidates_on(examples: Examples, recipe: Recipe[Stats], feature: Column) -> list[Trial]:
    """Those that respect the limits, in the order that breaks ties."""
    splits = (
        groupings(examples, recipe, feature)
        if feature.is_categorical
        else thresholds(examples, feature)
    )
    return [
        Trial(split, branch, missing_to, gain_of(examples, branch))
        for split, branch, missing_to in placements(examples, feature, splits, recipe.missing)
        if is_large_enough(examples, split, branch) and keeps_direction(examples, split, branch)
    ]


def gain_of(examples: Examples, branch: Ints) -> float:
    """g = ρ (H(D) − H(D|A)), where D is the rows that have a branch, and ρ is their share."""
    measure, placed = examples.measure, branch != SITS_OUT
    known = examples if placed.all() else examples.where(placed)
    if measure.is_score:
        gain = float(measure.decrease(examples.sums(branch)[..., None])[0]) / known.adjusted_weight
    elif isinstance(measure, ClassMeasure):
        counts = np.zeros((measure.n_classes, branch.max() + 1))
        np.add.at(counts, (known.y.astype(np.intp), branch[placed]), known.weights)
        gain = criteria.gain(measure.adjusted(counts), measure.impurity_of_shares)
    else:
        parts = [examples.where(branch == number) for number in range(branch.max() + 1)]
        gain = known.impurity - conditional_impurity(parts)
    return gain * known.adjusted_weight / examples.adjusted_weight


def fall_in_impurity(examples: Examples, parts: list[Examples], chosen: Trial) -> float:
    """The gain of the chosen split, unless that is a split score."""
    if not examples.measure.is_score:
        return chosen.gain
    return max(examples.impurity - conditional_impurity(parts), 0.0)


def conditional_impurity(parts: list[Examples]) -> float:
    """H(D|A) = Σ |Dᵢ|/|D| · H(Dᵢ)"""
    return float(
        np.average([p.impurity for p in parts], weights=[p.adjusted_weight for p in parts])
    )


def thresholds(examples: Examples, feature: Column) -> list[Split]:
    """One between each two neighbouring values, wherever the splitter permits one."""
    values, permitted = examples.values(feature.name), examples.cuts_on(feature.name).thresholds
    distinct = np.unique(values[~np.isnan(values)])
    low, high = distinct[:-1], distinct[1:]
    if permitted is not None:
        has_one = permitted.searchsorted(low) < permitted.searchsorted(high)
        low, high = low[has_one], high[has_one]
    cut_at = thresholds_between(low, high, permitted, step_of(feature))
    return [Threshold(feature.name, value) for value in cut_at.tolist()]


def groupings(examples: Examples, recipe: Recipe[Stats], feature: Column) -> list[Split]:
    """The splitter's answer, and then all the rivals that it claims to beat."""
    values = examples.values(feature.name)
    levels = np.unique(values[~np.isnan(values)]).astype(np.intp)
    if len(levels) < 2:
        return []
    answer = ask_for_branches(recipe.split_categorical, examples.level_table(feature.name))
    every = [answer.branches[0], *rivals(recipe.split_categorical, feature, len(levels))]
    schema, position = examples.problem.rows.schema, np.array([examples.position(feature.name)])

    def as_split(branch: Ints | Bools) -> Split:
        sent = np.array([len(levels)]), levels, branch.astype(np.intp)
        return grouped(schema, position, *sent, answer.unseen).splits(schema)[0]

    return list(unique(as_split(branch) for branch in every if branch.any()))


def rivals(splitter: CategorySplitter, feature: Column, n_levels: int) -> list[Bools]:
    """For each two-way split that the splitter chooses among, the levels of its second branch."""
    level = np.arange(n_levels)
    if has(splitter, Trait.BEST_LEVEL):
        return [level != a for a in level]
    if has(splitter, Trait.BEST_SUBSET) and feature.kind == "ordinal":
        return [level >= cut for cut in level[1:]]
    if has(splitter, Trait.BEST_SUBSET) and n_levels <= 12:
        return [np.array([False, *rest]) for rest in product([False, True], repeat=n_levels - 1)]
    return []


def keeps_direction(examples: Examples, split: Split, branch: Ints) -> bool:
    """Under a monotone constraint, the two branches' means must be in order."""
    objective = examples.objective_on(split.feature)
    if not objective.direction or isinstance(split, Presence):
        return True
    low, high = examples.sums(branch).T
    return bool(objective.keeps_direction(low, high, examples.key_scale))


def is_large_enough(examples: Examples, split: Split, branch: Ints) -> bool:
    recipe, placed = examples.problem.recipe, branch != SITS_OUT
    rows, weight = np.bincount(branch[placed]), branch_weights(examples, branch)
    least_side, side = examples.cuts_on(split.feature).least_side, 0.0
    if least_side:  # C4.5's limit on the two sides of a threshold
        side = float(least_side(weight.sum(), len(examples.problem.target.column.levels)))
    least_weight = max(side, recipe.min_leaf_weight * (1 - TIE))
    return bool(
        rows.min() >= recipe.min_leaf and weight.min() >= least_weight and rows.sum() >= 2 * side
    )
