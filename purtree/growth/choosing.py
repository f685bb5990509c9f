"""From each feature's best split to each node's choice."""

from collections.abc import Callable

import numpy as np
from attrs import evolve, frozen

from purtree.engine.results import BestSoFar, SearchResult, splits_of
from purtree.growth.forcing import forced_choices
from purtree.growth.frontier import Batch, Choices
from purtree.growth.position import Position, drawn, n_drawn
from purtree.growth.recipe import Recipe, least_gain
from purtree.prediction.split_table import SplitTable
from purtree.split.selection import Candidates, Selection, ask_for_selection, without_noise
from purtree.traits import Trait, any_step, has, options_of, steps_of
from purtree.tree.stats import Stats


@frozen(eq=False)
class Decision:
    """What the search `found`, what was `offered` to the selection rule, and its answer."""

    found: SearchResult[SplitTable]
    offered: Candidates
    remaining: Candidates
    choices: Choices


def needs_only_winners(select: Selection) -> bool:
    """Whether a rule reads only the winner's figures: it takes the highest gain or fair gain."""
    if has(select, Trait.FAIR_GAIN):
        return True
    favours_gain = all(has(step, Trait.FAVOURS_GAIN) for step in steps_of(select))
    return favours_gain and any_step(select, Trait.HIGHEST_GAIN)


def strictness_of(select: Selection) -> float:
    """The multiple of its chance gain that `split.fair_gain` deducts from a split, or else 0."""
    return float(options_of(select)["strictness"]) if has(select, Trait.FAIR_GAIN) else 0.0


def chooser(recipe: Recipe[Stats]) -> Callable[[Batch, Position], Choices]:
    """Chooses each node's split, by the quickest search that the selection rule allows."""
    strictness = strictness_of(recipe.select) if needs_only_winners(recipe.select) else None

    def choose(batch: Batch, position: Position) -> Choices:
        if recipe.first_split and not position.depth:
            return forced_choices(batch, recipe.first_split)
        best = None if strictness is None else BestSoFar(batch.nodes, strictness)
        return decide(recipe, batch, position, best).choices

    return choose


def _search_drawn(
    recipe: Recipe[Stats], batch: Batch, position: Position, best: BestSoFar | None
) -> SearchResult[SplitTable]:
    """Search the features that `max_features` draws, and more where none of those can split."""
    shape = len(batch.columns.names), len(batch.nodes)
    if (draws := position.draws(shape[0])) is None:
        return SearchResult.of(batch.search(None, best), *shape)
    n_first = n_drawn(recipe.max_features, shape[0])
    found = SearchResult.of(parts := batch.search(draws < n_first, best), *shape)
    if (rest := (draws >= n_first) & (np.isinf(found.gain) | (draws >= n_first)).all(axis=0)).any():
        found = SearchResult.of(parts + batch.search(rest, None), *shape)
    counts = drawn(draws, n_first, found.gain > -np.inf)
    return evolve(found, gain=np.where(counts, found.gain, -np.inf))


def decide(
    recipe: Recipe[Stats], batch: Batch, position: Position, best: BestSoFar | None = None
) -> Decision:
    """Find each feature's best split, and let the selection rule choose among the features.

    Given `best`, the search skips hopeless splits. Then only the winning feature's figures are sure
    to be right in each node.
    """
    nodes, columns = batch.nodes, batch.columns
    found = _search_drawn(recipe, batch, position, best)
    eligible = found.gain > -np.inf
    split_information, second_branch, n_choices = found.branch_stats
    has_levels = columns.n_levels[:, None] > 0
    offered = Candidates(
        features=columns.names,
        eligible=eligible,
        gain=without_noise(np.where(eligible, found.gain, 0.0), nodes.tolerance),
        split_information=split_information,
        weight=nodes.weight,
        impurity=nodes.impurity,
        tolerance=nodes.tolerance,
        n_levels=columns.n_levels[:, None],
        n_cuts=n_choices * ~has_levels,
        node_levels=n_choices * has_levels,
        is_ordered=columns.is_ordered[:, None],
        rows=nodes.rows,
        sums=nodes.sums,
        depth=position.depth,
        second_branch=second_branch,
        table_rows=columns.table_rows,
        in_bits=nodes.objective.measure.in_bits(),
        gain_unit=nodes.gain_unit,
    )
    remaining = ask_for_selection(recipe.select, offered)
    # In each node the first remaining feature wins. `first` numbers that (feature, node) pair.
    first = remaining.eligible.argmax(axis=0) * len(nodes) + np.arange(len(nodes))
    gain = found.gain.take(first)
    gains_enough = gain >= least_gain(recipe) - nodes.tolerance
    node = (remaining.eligible.take(first) & gains_enough).nonzero()[0]
    pair, gain = first.take(node), without_noise(gain, nodes.tolerance).take(node)
    choices = Choices(node, splits_of(found, pair), gain, found.missing_to.take(pair))
    return Decision(found, offered, remaining, choices)
