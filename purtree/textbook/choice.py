"""Choosing a node's split: the best on each feature, then one of those by the recipe's rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from purtree import criteria
from purtree.growth.position import Position, drawn, n_drawn
from purtree.growth.recipe import Recipe
from purtree.split.selection import Candidates, ask_for_selection, without_noise
from purtree.support.arrays import first_best
from purtree.textbook.candidates import Trial
from purtree.textbook.examples import Examples
from purtree.textbook.missing import branch_weights
from purtree.tree.schema import count_levels
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath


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
    winner = best[still_in.argmax()] if still_in.any() else None  # the first column wins a tie
    return winner and winner._replace(
        gain=float(without_noise(np.array(winner.gain), examples.tolerance))
    )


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
