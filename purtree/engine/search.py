"""The search of a batch of nodes whose rows are in memory."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from attrs import frozen

from purtree.data.errors import DataError
from purtree.engine.category_search import search_categories
from purtree.engine.context import Entries, SearchColumns, SearchContext
from purtree.engine.fixed_point import OneHotStatistics, RowStatistics
from purtree.engine.level_sums import LevelRuns, tabulate
from purtree.engine.number_search import search_numbers
from purtree.engine.quantiles import ValueCounts
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch
from purtree.engine.runs import SortedRuns
from purtree.prediction.split_table import SplitTable
from purtree.support.arrays import Bools, Ints, batches, ranges, starts_of, sum_by

_MOST_VALUE_CELLS = 1 << 24
_CELLS_AT_ONCE = 1 << 18


def search(
    context: SearchContext,
    entries: Entries,
    order: Ints,
    batch: NodeBatch,
    statistics: RowStatistics,
    wanted: Bools | None,
    best_so_far: BestSoFar | None,
) -> list[BestSplits[SplitTable]]:
    """Each feature's best split in each node. See `Batch.search`."""
    columns = context.columns

    def categories(
        block: Block, summed: RowStatistics | ValueCounts
    ) -> list[BestSplits[SplitTable]]:
        cells, first = tabulated_block(context, entries, summed, block), block.columns[0]
        if wanted is not None:
            cells = cells.take(wanted.take(cells.pair).nonzero()[0])
        own, ordered = batch.toward(columns.directions[first]), bool(columns.is_ordered[first])
        return search_categories(
            own, statistics, cells, columns.schema, context.splitter, best_so_far, ordered=ordered
        )

    def numbers(block: Block) -> list[BestSplits[SplitTable]]:
        if wanted is None:
            runs = sorted_block(context, entries, order, block)
        elif not len((runs := drawn_runs(context, entries, order, block, wanted)).pair):
            return []
        first, between = block.columns[0], partial(context.splits_between, entries)
        own = batch.toward(columns.directions[context.index.feature[first]])
        cuts = context.index.cuts[first]
        return search_numbers(own, statistics, runs, cuts, between, best_so_far)

    searches = [
        partial(categories, block, summed)
        for features in _alike_categories(columns, wanted)
        for summed, nodes in _ways_to_sum(context, entries, statistics, features)
        for block in categorical_blocks(context, entries, summed.n_statistics, features, nodes)
    ]
    # Scoring every cut takes twice the room of scoring the few that the bounds leave.
    is_bounded = isinstance(statistics, OneHotStatistics) or statistics.rank is not None
    numeric = numeric_blocks(context, entries, statistics.n_statistics, 1 if is_bounded else 2)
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
    context: SearchContext, entries: Entries, statistics: RowStatistics, features: list[int]
) -> Iterator[tuple[RowStatistics | ValueCounts, Ints | None]]:
    """What to add up by level, and in which nodes; usually the statistics, in all.

    A quantile needs two sums for each distinct target, so nodes with about as many go together.
    """
    if isinstance(statistics, OneHotStatistics) or statistics.rank is None:
        yield statistics, None
        return
    n_values = np.maximum.reduceat(statistics.rank, entries.starts[:-1]).astype(np.intp) + 1
    widest = max(features, key=context.columns.n_levels.__getitem__)
    n_levels = context.columns.n_levels[widest]
    if (n_values * np.minimum(entries.sizes, n_levels)).max() > _MOST_VALUE_CELLS:
        raise DataError(
            f"Column {context.columns.names[widest]!r} has {n_levels} levels "
            f"and the target {n_values.max()} distinct values, too many for a quantile: their "
            f"product may be {_MOST_VALUE_CELLS}. Round the target, or merge some levels."
        )
    room = 2 ** np.ceil(np.log2(np.maximum(n_values, 8))).astype(np.intp)
    for size in np.unique(room).tolist():
        nodes = (room == size).nonzero()[0]
        yield ValueCounts(statistics, entries.node, int(n_values[nodes].max())), nodes


@frozen(eq=False)
class Block:
    """Some columns in some nodes. Its pairs are listed by column, and then by node."""

    columns: list[int]
    nodes: Ints

    def pairs(self, feature: Ints, n_nodes: int) -> tuple[Ints, Ints]:
        """Each pair's node, and its number."""
        pair = (feature[:, None] * n_nodes + self.nodes).ravel()
        return pair % n_nodes, pair


def numeric_blocks(
    context: SearchContext, entries: Entries, n_statistics: int, width: int = 1
) -> list[Block]:
    """Blocks of columns that share their rules. Their `columns` count only the numeric ones."""
    alike: dict[object, list[int]] = {}
    directions = context.columns.directions.take(context.index.feature).tolist()
    for column, (cuts, rank) in enumerate(zip(context.index.cuts, context.index.rank, strict=True)):
        rules = rank is None, cuts.least_side, cuts.tolerance, directions[column]
        alike.setdefault(rules, []).append(column)
    # A node takes room for its statistics, and `width` cells for each of its entries.
    sizes = width * entries.sizes + n_statistics // 4
    return [b for columns in alike.values() for b in _blocks(columns, sizes, _CELLS_AT_ONCE)]


def categorical_blocks(
    context: SearchContext,
    entries: Entries,
    n_statistics: int,
    features: list[int],
    nodes: Ints | None = None,
) -> list[Block]:
    """Larger blocks than for numbers, since each call of the splitter has a fixed cost."""
    if not features:
        return []
    sizes = entries.sizes if nodes is None else entries.sizes.take(nodes)
    most_cells = np.minimum(sizes, context.columns.n_levels[features].max() + 1)
    blocks = _blocks(features, sizes + most_cells * n_statistics, 4 * _CELLS_AT_ONCE)
    return list(blocks) if nodes is None else [Block(b.columns, nodes[b.nodes]) for b in blocks]


def sorted_block(context: SearchContext, entries: Entries, order: Ints, block: Block) -> SortedRuns:
    """The entries of each pair of a block, by rising value."""
    columns = np.array(block.columns)
    starts = entries.starts[block.nodes[0] : block.nodes[-1] + 2]
    first, stop = int(starts[0]), int(starts[-1])
    entry = np.array([order[column, first:stop] for column in block.columns], dtype=np.intp)
    rank = _ranks(context, entries, block.columns, entry)
    node, pair = block.pairs(context.index.feature[columns], entries.n_nodes)
    return SortedRuns(entry.ravel(), run_starts(starts, len(columns)), node, pair, rank)


def drawn_runs(
    context: SearchContext, entries: Entries, order: Ints, block: Block, wanted: Bools
) -> SortedRuns:
    """`sorted_block`, for only the pairs that are `wanted[feature, node]`."""
    feature = context.index.feature[block.columns]
    which, place = wanted[feature][:, block.nodes].nonzero()
    column, node = np.take(block.columns, which), block.nodes.take(place)
    sizes = entries.sizes.take(node)
    entry = order.take(ranges(column * order.shape[1] + entries.starts.take(node), sizes))
    ends = sum_by(which, sizes, len(block.columns)).cumsum().astype(np.intp)
    rank = _ranks(context, entries, block.columns, np.split(entry, ends[:-1]))
    pair = feature.take(which) * entries.n_nodes + node
    return SortedRuns(entry.astype(np.intp), starts_of(sizes), node, pair, rank)


def _ranks(
    context: SearchContext, entries: Entries, columns: list[int], entry: Iterable[Ints]
) -> Ints | None:
    """The ranks of each column's entries, end to end, or None if these columns have none."""
    # Every index is in range, and numpy's loop for "wrap" is its quickest.
    ranks = [
        rank.take(entries.row.take(own, mode="wrap"), mode="wrap")
        for column, own in zip(columns, entry, strict=True)
        if (rank := context.index.rank[column]) is not None
    ]
    return np.concatenate(ranks) if ranks else None


def run_starts(node_starts: Ints, n_columns: int) -> Ints:
    """The starts of the runs when some nodes' entries are laid out once for each column."""
    n_entries = node_starts[-1] - node_starts[0]
    firsts = np.arange(n_columns)[:, None] * n_entries + (node_starts[:-1] - node_starts[0])
    return np.concatenate((firsts.ravel(), (n_columns * n_entries,)))


def tabulated_block(
    context: SearchContext, entries: Entries, statistics: RowStatistics | ValueCounts, block: Block
) -> LevelRuns:
    """The sums of the statistics for each level, in each pair of a block."""
    feature, sizes = np.array(block.columns), entries.sizes.take(block.nodes)
    entry = ranges(entries.starts.take(block.nodes), sizes)
    n_levels, row = context.columns.n_levels[feature], entries.row.take(entry)
    n_codes = int(n_levels.max()) + 1
    node, pair = block.pairs(feature, entries.n_nodes)
    key = np.empty((len(feature), len(row)), dtype=np.intp)
    first_key = np.arange(0, len(sizes) * n_codes, n_codes).repeat(sizes)
    for number, f in enumerate(block.columns):
        np.add(context.codes[f].take(row), first_key, out=key[number])
        first_key += len(sizes) * n_codes
    return tabulate(statistics, entry, key, n_codes, node, pair, n_levels.repeat(len(sizes)))


def _blocks(columns: list[int], sizes: Ints, budget: int) -> Iterator[Block]:
    for nodes in batches(sizes, budget):
        width = max(budget // int(sizes[nodes].sum()), 1)
        for first in range(0, len(columns), width):
            yield Block(columns[first : first + width], np.arange(nodes.start, nodes.stop))
