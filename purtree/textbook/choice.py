"""Choosing a node's split: the best on each feature, then one of those by the recipe's rule."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from toolz import unique

from purtree import criteria
from purtree.growth.position import Position, drawn, n_drawn
from purtree.growth.recipe import Recipe
from purtree.prediction.split_table import grouped
from purtree.split.categories import CategorySplitter, ask_for_branches
from purtree.split.numbers import thresholds_between
from purtree.split.selection import Candidates, ask_for_selection, without_noise
from purtree.support.arrays import TIE, Bools, Ints, first_best
from purtree.targets.classes import ClassMeasure
from purtree.textbook.examples import SITS_OUT, Examples, branch_weights, placements
from purtree.traits import Trait, has
from purtree.tree.schema import Column, count_levels, step_of
from purtree.tree.splits import Presence, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath


class Trial(NamedTuple):
    """A split, each row's `branch` under it (or SITS_OUT), and the branch for missing values."""

    split: Split
    branch: Ints
    missing_to: int | None
    gain: float


def choose(
    examples: Examples, recipe: Recipe[Stats], path: NodePath, by_feature: list[list[Trial]]
) -> Trial | None:
    best = [best_of(examples, trials) for trials in by_feature]
    if (draws := Position.at(recipe, path).draws(len(best))) is not None:  # under `max_features`
        can_split = column([trial is not None for trial in best])
        counts = drawn(draws, n_drawn(recipe.max_features, len(best)), can_split)[:, 0]
        best = [trial if is_drawn else None for trial, is_drawn in zip(best, counts, strict=True)]
    offered = as_candidates(examples, best, list(map(len, by_feature)), len(path))
    still_in = ask_for_selection(recipe.select, offered).eligible[:, 0]
    if not still_in.any() or (winner := best[still_in.argmax()]) is None:  # the first wins a tie
        return None
    return winner._replace(gain=float(without_noise(np.array(winner.gain), examples.tolerance)))


def best_of(examples: Examples, trials: list[Trial]) -> Trial | None:
    """The first whose gain ties with the highest."""
    if all(trial.gain == -np.inf for trial in trials):  # a split score may forbid them all
        return None
    tolerance = max(examples.tolerance, examples.cuts_on(trials[0].split.feature).tolerance)
    return trials[first_best(np.array([trial.gain for trial in trials]), tolerance)]


def as_candidates(
    examples: Examples, best: list[Trial | None], n_trials: list[int], depth: int
) -> Candidates:
    """The table that a selection rule reads, for a batch of one node."""
    weight = examples.totals.weight
    sizes = [branch_weights(examples, trial.branch) if trial else np.zeros(2) for trial in best]
    # The rows that sit out count as one more branch.
    with_rest = [np.append(size, max(weight[0] - size.sum(), 0)) for size in sizes]
    n_levels = column([count_levels(feature) for feature in examples.features])
    values = [examples.values(feature.name) for feature in examples.features]
    return Candidates(
        features=tuple(feature.name for feature in examples.features),
        eligible=column([trial is not None for trial in best]),
        gain=without_noise(
            column([trial.gain if trial else 0.0 for trial in best]), examples.tolerance
        ),
        split_information=column([criteria.split_information([size]) for size in with_rest]),
        weight=weight,
        impurity=examples.totals.impurity,
        tolerance=np.array([examples.tolerance]),
        n_levels=n_levels,
        n_cuts=column(n_trials) * (n_levels == 0),
        node_levels=column([len(set(v[~np.isnan(v)])) for v in values]) * (n_levels > 0),
        is_ordered=column([feature.kind != "nominal" for feature in examples.features]),
        rows=np.array([examples.n_rows]),
        sums=examples.totals.sums,
        depth=depth,
        second_branch=column([np.sort(size)[-2] for size in sizes]),
        table_rows=len(examples.problem.rows),
        in_bits=examples.measure.in_bits(),
        gain_unit=examples.measure.gain_unit(examples.totals, np.array([examples.n_rows])),
    )


def column(by_feature: Sequence[object]) -> NDArray[Any]:
    return np.array(by_feature)[:, None]


def candidates_on(examples: Examples, recipe: Recipe[Stats], feature: Column) -> list[Trial]:
    """Those that respect the limits, in the order that breaks ties."""
    if feature.is_categorical:
        splits = groupings(examples, recipe, feature)
    else:
        splits = thresholds(examples, feature)
    return [
        Trial(split, branch, missing_to, gain_of(examples, branch))
        for split, branch, missing_to in placements(examples, feature, splits, recipe.missing)
        if is_large_enough(examples, split, branch) and keeps_direction(examples, split, branch)
    ]


def as_given(examples: Examples, recipe: Recipe[Stats], split: Split) -> Trial:
    """A recipe's `first_split`, with any missing values in the branch where they gain most."""
    position = examples.position(split.feature)
    if isinstance(split, Presence):
        branch = np.isnan(examples.problem.rows.features.column(position)).astype(np.intp)
        return Trial(split, branch, 1, gain_of(examples, branch))
    ways = placements(examples, examples.features[position], [split], recipe.missing)
    trials = [
        Trial(split, branch, to, gain_of(examples, branch)) for s, branch, to in ways if s == split
    ]
    return best_of(examples, trials) or trials[0]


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
    weights = [part.adjusted_weight for part in parts]
    return float(np.average([part.impurity for part in parts], weights=weights))


def thresholds(examples: Examples, feature: Column) -> list[Split]:
    """One between each two neighbouring values, wherever the splitter permits one."""
    values, cuts = examples.values(feature.name), examples.cuts_on(feature.name)
    distinct = np.unique(values[~np.isnan(values)])
    low, high = distinct[:-1], distinct[1:]
    if (permitted := cuts.thresholds) is not None:
        has_one = permitted.searchsorted(low) < permitted.searchsorted(high)
        low, high = low[has_one], high[has_one]
    cut_at = thresholds_between(low, high, cuts, step_of(feature))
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
        return grouped(schema, position, *sent, answer.unseen).to_splits(schema)[0]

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
    has_rows = rows.min() >= recipe.min_leaf and rows.sum() >= 2 * side
    return bool(has_rows and weight.min() >= least_weight)
