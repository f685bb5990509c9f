"""From each feature's best split to each node's choice."""

from collections.abc import Callable
from typing import TypeAlias, final

import numpy as np
from attrs import evolve, frozen

from purtree.engine.context import SearchColumns
from purtree.engine.results import BestSplits, NodeBatch, SearchResult, questions_of
from purtree.growth.drawing import Place, drawn, n_drawn
from purtree.growth.recipe import Recipe, least_gain
from purtree.prediction.questions import Questions
from purtree.split.selection import Candidates, Selection, ask_for_selection, without_noise
from purtree.support.arrays import Bools, Floats, Ints
from purtree.traits import Trait, any_step, every_step, has, options_of
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Choices:
    """The nodes of a batch that split, and for each its split, gain and `missing_to`."""

    node: Ints
    questions: Questions
    gain: Floats
    missing_to: Ints


@final
@frozen(eq=False)
class Decision:
    """What the search `found`, what was `offered` to the selection rule, and what that `left`."""

    found: SearchResult[Questions]
    offered: Candidates
    left: Candidates
    choices: Choices


def needs_only_winners(select: Selection) -> bool:
    """Whether a rule is sure to choose the highest gain or fair gain, or nothing."""
    if has(select, Trait.FAIR_GAIN):
        return True
    return every_step(select, Trait.FAVOURS_GAIN) and any_step(select, Trait.HIGHEST_GAIN)


# Searches the pairs that are wanted, or all; if so told, only for each node's winner.
Search: TypeAlias = Callable[[Bools | None, bool], list[BestSplits[Questions]]]


def strictness_of(select: Selection) -> float:
    return float(options_of(select)["strictness"]) if has(select, Trait.FAIR_GAIN) else 0.0


def search_drawn(
    search: Search, shape: tuple[int, int], recipe: Recipe[Stats], place: Place, winners_only: bool
) -> SearchResult[Questions]:
    if (draws := place.draws(shape[0])) is None:
        return SearchResult.of(search(None, winners_only), *shape)
    n_first = n_drawn(recipe.max_features, shape[0])
    found = SearchResult.of(parts := search(draws < n_first, winners_only), *shape)
    if (rest := (draws >= n_first) & (np.isinf(found.gain) | (draws >= n_first)).all(axis=0)).any():
        found = SearchResult.of(parts + search(rest, False), *shape)
    counts = drawn(draws, n_first, found.gain > -np.inf)
    return evolve(found, gain=np.where(counts, found.gain, -np.inf))


def decide(
    search: Search,
    batch: NodeBatch,
    columns: SearchColumns,
    recipe: Recipe[Stats],
    place: Place,
    *,
    winners_only: bool,
) -> Decision:
    found = search_drawn(search, (len(columns.names), len(batch)), recipe, place, winners_only)
    eligible, (split_information, second_branch, n_choices) = found.gain > -np.inf, found.shapes
    has_levels = columns.n_levels[:, None] > 0
    offered = Candidates(
        features=columns.names,
        eligible=eligible,
        gain=without_noise(np.where(eligible, found.gain, 0.0), batch.tolerance),
        split_information=split_information,
        weight=batch.weight,
        impurity=batch.impurity,
        tolerance=batch.tolerance,
        n_levels=columns.n_levels[:, None],
        n_cuts=n_choices * ~has_levels,
        node_levels=n_choices * has_levels,
        is_ordered=columns.is_ordered[:, None],
        rows=batch.rows,
        sums=batch.sums,
        depth=place.depth,
        second_branch=second_branch,
        table_rows=columns.table_rows,
        in_bits=batch.objective.measure.in_bits(),
        gain_unit=batch.gain_unit,
    )
    left = ask_for_selection(recipe.select, offered)
    first = left.eligible.argmax(axis=0) * len(batch) + np.arange(len(batch))
    gain = found.gain.take(first)
    node = (left.eligible.take(first) & (gain >= least_gain(recipe) - batch.tolerance)).nonzero()[0]
    pair, gain = first.take(node), without_noise(gain, batch.tolerance).take(node)
    choices = Choices(node, questions_of(found, pair), gain, found.missing_to.take(pair))
    return Decision(found, offered, left, choices)
