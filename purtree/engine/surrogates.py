"""Surrogate splits, as rpart finds them.

The best surrogate on a feature is the split that best predicts the primary split's outcome. That
is a small classification problem, so it runs on the same search, under misclassification.
"""

from functools import partial
from itertools import chain, pairwise
from typing import TypeAlias, cast

import numpy as np
from attrs import evolve

from purtree.criteria.classes import misclassification
from purtree.engine.context import Entries, SearchContext
from purtree.engine.fixed_point import FULL_COUNT, OneHotStatistics
from purtree.engine.number_search import best_cuts
from purtree.engine.results import BestSplits, SearchResult
from purtree.engine.runs import MISSING_RANK, SortedRuns
from purtree.engine.search import (
    Block,
    categorical_blocks,
    numeric_blocks,
    sorted_block,
    tabulated_block,
)
from purtree.prediction.split_table import SplitTable
from purtree.split.objective import Objective
from purtree.support.arrays import (
    TIE,
    Bools,
    Floats,
    Ints,
    quotient,
    ranges,
    run_of,
    sizes_of,
    starts_of,
    sum_by,
)
from purtree.targets.classes import ClassMeasure
from purtree.tree.schema import Schema
from purtree.tree.splits import Groups, Surrogate, Threshold

_MOST_SURROGATES = 5

# A split, and the child that each of its outcomes leads to.
_StandIn: TypeAlias = tuple[Threshold | Groups, tuple[int, ...]]


def find_surrogates(
    context: SearchContext,
    entries: Entries,
    order: Ints,
    primary: Ints,
    nodes: Ints,
    features: Ints,
) -> list[tuple[Surrogate, ...]]:
    """The surrogates for splits of these nodes on these features. `primary` is each outcome."""
    outcomes = _outcomes(context, entries, primary)
    assert outcomes.unit is not None
    found = _search(context, entries, order, outcomes)
    every = np.arange(len(entries))
    by_branch = outcomes.sums(every, entries.node, entries.n_nodes) * outcomes.unit
    known = by_branch.sum(axis=0)[nodes]
    majority = by_branch.max(axis=0)[nodes] / known
    agreement, choice = np.maximum(found.gain[:, nodes], 0) / known, np.arange(len(nodes))
    agreement[features, choice] = 0
    agreement[context.columns.directions != 0] = 0  # as a stand-in, it could move rows either way
    adjusted = quotient(agreement - majority, 1 - majority)

    ranked = np.rint(-agreement / TIE).argsort(axis=0, kind="stable")[:_MOST_SURROGATES]
    choice, rank = (adjusted[ranked, choice] > TIE).T.nonzero()
    feature = ranked[rank, choice]
    pieces, place = found.make_splits(feature * entries.n_nodes + nodes[choice])
    stand_ins = list(chain.from_iterable(pieces))
    figures = np.column_stack([agreement[feature, choice], adjusted[feature, choice]]).tolist()
    listed = zip(place.tolist(), figures, strict=True)
    surrogates = [Surrogate(*stand_ins[number], *own) for number, own in listed]
    starts = starts_of(np.bincount(choice, minlength=len(nodes))).tolist()
    return [tuple(surrogates[first:stop]) for first, stop in pairwise(starts)]


def _outcomes(context: SearchContext, entries: Entries, primary: Ints) -> OneHotStatistics:
    """The outcomes as classes. An entry without one weighs nothing, but marks a place to cut."""
    is_known, weights = primary >= 0, entries.weights(context.rows)
    n_branches = int(primary.max()) + 1
    labels = np.maximum(primary, 0).astype(np.min_scalar_type(n_branches))
    known_weights = np.where(is_known, 1.0 if weights is None else weights, 0.0)
    outcomes = OneHotStatistics.of(labels, n_branches, known_weights, entries.starts)
    return evolve(outcomes, rows=is_known.astype(np.int8))


def _search(
    context: SearchContext, entries: Entries, order: Ints, outcomes: OneHotStatistics
) -> SearchResult[list[_StandIn]]:
    """Each pair's best stand-in. Its "gain" is the weight that it sends the primary's way."""
    sizing, columns = (context, entries, outcomes.n_statistics), context.rows.schema.features

    def numeric(block: Block) -> BestSplits[list[_StandIn]]:
        return _best_cuts(context, entries, outcomes, sorted_block(context, entries, order, block))

    def ordinal(feature: int) -> BestSplits[list[_StandIn]]:
        values = context.searched.column(feature).take(entries.row)
        rank, node = np.fmin(values, MISSING_RANK).astype(np.intp), np.arange(entries.n_nodes)
        entry = np.lexsort((rank, entries.node))
        runs = SortedRuns(entry, entries.starts, node, feature * len(node) + node, rank[entry])
        return _best_cuts(context, entries, outcomes, runs)

    unordered = (~context.columns.is_ordered).nonzero()[0].tolist()
    nominal = partial(_best_groups, context, entries, outcomes)
    searches = [partial(nominal, block) for block in categorical_blocks(*sizing, unordered)]
    searches += [partial(numeric, block) for block in numeric_blocks(*sizing)]
    searches += [partial(ordinal, f) for f, c in enumerate(columns) if c.kind == "ordinal"]
    found = context.workers_for(entries).call(searches)
    return SearchResult.of(found, len(columns), entries.n_nodes)


def _best_cuts(
    context: SearchContext, entries: Entries, outcomes: OneHotStatistics, runs: SortedRuns
) -> BestSplits[list[_StandIn]]:
    """Each side of a cut follows its majority, and must have two rows."""
    assert outcomes.unit is not None
    unit, runs = outcomes.unit[0], runs.known(runs.n_missing())
    objective = Objective(ClassMeasure(misclassification, outcomes.n_statistics), min_leaf=2)
    with np.errstate(invalid="ignore"):  # a run may weigh nothing, and then has no cut
        best = best_cuts(outcomes, runs, objective, TIE * FULL_COUNT * unit)
    assert best.scorer is not None
    cut_starts = best.position.searchsorted(runs.starts)
    sides = best.scorer.at_cuts(lambda sums: sums, best.position, cut_starts)
    children, feature = sides.argmax(axis=0).T, best.pair // entries.n_nodes
    below, above = best.neighbours()

    def make_splits(items: Ints) -> list[_StandIn]:
        schema = context.rows.schema
        cuts = context.splits_between(entries, feature[items], below[items], above[items])
        thresholds = cast("list[Threshold]", cuts.to_splits(schema))
        splits = [_as_groups_if_ordinal(cut, schema) for cut in thresholds]
        return list(zip(splits, map(tuple, children[items].tolist()), strict=True))

    return BestSplits(best.pair, sides.max(axis=0).sum(axis=0) * unit.take(best.node), make_splits)


def _as_groups_if_ordinal(cut: Threshold, schema: Schema) -> Threshold | Groups:
    levels, n_below = schema[cut.feature].levels, cut.value // 1 + 1
    return Groups(cut.feature, (levels[: int(n_below)], levels[int(n_below) :])) if levels else cut


def _best_groups(
    context: SearchContext, entries: Entries, outcomes: OneHotStatistics, block: Block
) -> BestSplits[list[_StandIn]]:
    """Each level follows its majority. Fewer than two dissenting rows rule the feature out."""
    cells = tabulated_block(context, entries, outcomes, block)
    rows, n_runs = cells.sums, len(cells.pair)
    if entries.weights(context.rows) is not None:
        unweighted = evolve(outcomes, weights=outcomes.rows, unit=None)
        rows = tabulated_block(context, entries, unweighted, block).sums
    run, cell = run_of(sizes_of(cells.starts)), np.arange(len(cells.level))
    overall = np.array([sum_by(run, weight, n_runs) for weight in cells.sums])
    leads = _leaders(overall[:, run], _leaders(cells.sums, np.ones(cells.sums.shape, dtype=bool)))
    mean_targets = _mean_targets(context, entries, outcomes)[:, cells.node[run]]
    branch = np.where(leads, mean_targets, -np.inf).argmax(axis=0)
    dissenting = sum_by(run, cells.rows - rows[branch, cell], n_runs)

    def make_splits(items: Ints) -> list[_StandIn]:
        n_levels = sizes_of(cells.starts).take(items)
        own, item = ranges(cells.starts.take(items), n_levels), run_of(n_levels)
        is_used = np.zeros((len(items), len(cells.sums)), dtype=bool)
        is_used[item, branch[own]] = True
        outcome = is_used.cumsum(axis=1)[item, branch[own]] - 1
        feature = cells.pair[items] // entries.n_nodes
        splits = SplitTable.on_levels(feature, n_levels, cells.level[own], outcome, "missing")
        children = [tuple(n for n, used in enumerate(row) if used) for row in is_used.tolist()]
        groups = cast("list[Groups]", splits.to_splits(context.rows.schema))
        return list(zip(groups, children, strict=True))

    agreed = sum_by(run, cells.sums[branch, cell], n_runs) * (dissenting >= 2)
    return BestSplits(cells.pair, agreed, make_splits)


def _mean_targets(context: SearchContext, entries: Entries, outcomes: OneHotStatistics) -> Floats:
    """`[branch, node]`. A double tie goes to rpart's right child, where this is higher."""
    assert outcomes.weights is not None
    cell = outcomes.labels * np.intp(entries.n_nodes) + entries.node
    n_cells, weights = outcomes.n_statistics * entries.n_nodes, outcomes.weights.astype(np.float64)
    target = context.rows.target.take(entries.row, axis=0).reshape(len(entries), -1)[:, 0]
    means = quotient(sum_by(cell, weights * target, n_cells), sum_by(cell, weights, n_cells))
    return means.reshape(-1, entries.n_nodes)


def _leaders(weights: Floats, among: Bools) -> Bools:
    """Of the branches `among`, those that tie for the greatest weight."""
    greatest: Floats = (weights * among).max(axis=0)
    return among & (weights >= greatest * (1 - TIE))
