"""The search of a batch of nodes whose rows are in memory."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from purtree.data.errors import DataError
from purtree.engine import blocks
from purtree.engine.category_search import search_categories
from purtree.engine.context import Entries, GrowthContext, SearchColumns
from purtree.engine.fixed_point import OneHotStatistics, RowStatistics
from purtree.engine.number_search import search_numbers
from purtree.engine.quantiles import ValueCounts
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch
from purtree.prediction.questions import Questions
from purtree.support.arrays import Bools, Ints

_MOST_VALUE_CELLS = 1 << 24


def search(
    context: GrowthContext,
    entries: Entries,
    order: Ints,
    batch: NodeBatch,
    statistics: RowStatistics,
    wanted: Bools | None,
    best_so_far: BestSoFar | None,
) -> list[BestSplits[Questions]]:
    """Each feature's best split in each node. See `Batch.search`."""
    columns = context.columns

    def categories(
        block: blocks.Block, summed: RowStatistics | ValueCounts
    ) -> list[BestSplits[Questions]]:
        cells, first = blocks.tabulated_block(context, entries, summed, block), block.columns[0]
        if wanted is not None:
            cells = cells.take(wanted.take(cells.pair).nonzero()[0])
        return search_categories(
            batch.toward(columns.directions[first]),
            statistics,
            cells,
            columns.schema,
            context.splitter,
            best_so_far,
            ordered=bool(columns.is_ordered[first]),
        )

    def numbers(block: blocks.Block) -> list[BestSplits[Questions]]:
        if wanted is None:
            runs = blocks.sorted_block(context, entries, order, block)
        elif not len((runs := blocks.drawn_runs(context, entries, order, block, wanted)).pair):
            return []
        first, between = block.columns[0], partial(context.splits_between, entries)
        own = batch.toward(columns.directions[context.index.feature[first]])
        return search_numbers(
            own, statistics, runs, context.index.cuts[first], between, best_so_far
        )

    searches = [
        partial(categories, block, summed)
        for features in _alike_categories(columns, wanted)
        for summed, nodes in _ways_to_sum(context, entries, statistics, features)
        for block in blocks.categorical_blocks(
            context, entries, summed.n_statistics, features, nodes
        )
    ]
    numeric = blocks.numeric_blocks(context, entries, statistics.n_statistics)
    # Numbers go first, since a good cut can rule out whole categorical columns.
    searches = [partial(numbers, block) for block in numeric] + searches
    return [part for found in context.workers_for(entries).call(searches) for part in found]


def _alike_categories(columns: SearchColumns, wanted: Bools | None) -> list[list[int]]:
    """The categorical features, in lists that share their rules."""
    alike: dict[tuple[bool, int], list[int]] = {}
    for f in columns.n_levels.nonzero()[0].tolist():
        if wanted is None or wanted[f].any():
            alike.setdefault((columns.is_ordered[f], columns.directions[f]), []).append(f)
    return list(alike.values())


def _ways_to_sum(
    context: GrowthContext, entries: Entries, statistics: RowStatistics, features: list[int]
) -> Iterator[tuple[RowStatistics | ValueCounts, Ints | None]]:
    """Quantiles take two sums for each distinct target, so nodes of like size go together."""
    if isinstance(statistics, OneHotStatistics) or statistics.rank is None:
        yield statistics, None
        return
    n_values = np.maximum.reduceat(statistics.rank, entries.starts[:-1]).astype(np.intp) + 1
    widest = max(features, key=context.columns.n_levels.__getitem__)
    if (
        n_values * np.minimum(entries.sizes, context.columns.n_levels[widest])
    ).max() > _MOST_VALUE_CELLS:
        raise DataError(
            f"Column {context.columns.names[widest]!r} has "
            f"{context.columns.n_levels[widest]} levels "
            f"and the target {n_values.max()} distinct values, too many for a quantile: their "
            f"product may be {_MOST_VALUE_CELLS}. Round the target, or merge some levels."
        )
    room = 2 ** np.ceil(np.log2(np.maximum(n_values, 8))).astype(np.intp)
    for size in np.unique(room).tolist():
        nodes = (room == size).nonzero()[0]
        yield ValueCounts(statistics, entries.node, int(n_values[nodes].max())), nodes
