"""A batch's search, cut into blocks of columns and nodes that fit the cache."""

from collections.abc import Iterator
from typing import final

import numpy as np
from attrs import frozen

from purtree.engine.cells import LevelCells, tabulate
from purtree.engine.context import Entries, GrowthContext
from purtree.engine.fixed_point import RowStatistics
from purtree.engine.runs import SortedRuns
from purtree.support.arrays import Ints, batches

_CELLS_AT_ONCE = 1 << 18


@final
@frozen(eq=False)
class Block:
    """Some columns in a stretch of nodes. Its pairs of the two run column by column."""

    columns: list[int]
    nodes: slice

    def pairs(self, feature: Ints, n_nodes: int) -> tuple[Ints, Ints]:
        """Each pair's node, and its number."""
        pair = (feature[:, None] * n_nodes + np.arange(self.nodes.start, self.nodes.stop)).ravel()
        return pair % n_nodes, pair


def numeric_blocks(context: GrowthContext, entries: Entries, n_statistics: int) -> list[Block]:
    """Columns share a block only if they share their rules. `columns` count the numeric ones."""
    alike: dict[object, list[int]] = {}
    for column, (cuts, tied) in enumerate(zip(context.index.cuts, context.index.tied, strict=True)):
        alike.setdefault((tied, cuts.least_side, cuts.tolerance), []).append(column)
    # A node takes room for its statistics as well as for its entries.
    sizes = entries.sizes + n_statistics // 4
    return [b for columns in alike.values() for b in _blocks(columns, sizes, _CELLS_AT_ONCE)]


def categorical_blocks(
    context: GrowthContext, entries: Entries, n_statistics: int, kind: str
) -> list[Block]:
    """These are larger, since each pays for a call of the splitter for every count of levels."""
    features = [f for f, column in enumerate(context.rows.schema.features) if column.kind == kind]
    if not features:
        return []
    most_cells = np.minimum(entries.sizes, context.columns.n_levels[features].max() + 1)
    return list(_blocks(features, entries.sizes + most_cells * n_statistics, 4 * _CELLS_AT_ONCE))


def sorted_block(context: GrowthContext, entries: Entries, order: Ints, block: Block) -> SortedRuns:
    columns = np.array(block.columns)
    starts = entries.starts[block.nodes.start : block.nodes.stop + 1]
    first, stop = int(starts[0]), int(starts[-1])
    entry = np.array([order[column, first:stop] for column in block.columns], dtype=np.intp)
    rank = None
    if context.index.tied[columns[0]]:
        cell = entries.row.take(entry)
        cell += columns[:, None] * len(context.rows)
        rank = context.index.rank.take(cell).ravel()
    node, pair = block.pairs(context.index.feature[columns], entries.n_nodes)
    return SortedRuns(entry.ravel(), run_starts(starts, len(columns)), node, pair, rank)


def run_starts(node_starts: Ints, n_columns: int) -> Ints:
    """The starts of the runs when some nodes' entries are laid out once for each column."""
    n_entries = node_starts[-1] - node_starts[0]
    firsts = np.arange(n_columns)[:, None] * n_entries + (node_starts[:-1] - node_starts[0])
    return np.concatenate((firsts.ravel(), (n_columns * n_entries,)))


def tabulated_block(
    context: GrowthContext, entries: Entries, statistics: RowStatistics, block: Block
) -> LevelCells:
    feature, first_node = np.array(block.columns), block.nodes.start
    stretch = slice(entries.starts[first_node], entries.starts[block.nodes.stop])
    n_levels, row = context.columns.n_levels[feature], entries.row[stretch]
    n_codes = int(n_levels.max()) + 1
    node, pair = block.pairs(feature, entries.n_nodes)
    key = np.empty((len(feature), len(row)), dtype=np.intp)
    first_key = (entries.node[stretch] - first_node) * n_codes
    for number, f in enumerate(block.columns):
        np.add(context.codes[f].take(row), first_key, out=key[number])
        first_key += (block.nodes.stop - first_node) * n_codes
    entry = np.arange(stretch.start, stretch.stop)
    return tabulate(
        statistics, entry, key, n_codes, node, pair, n_levels.repeat(len(pair) // len(feature))
    )


def _blocks(columns: list[int], sizes: Ints, budget: int) -> Iterator[Block]:
    for nodes in batches(sizes, budget):
        width = max(budget // int(sizes[nodes].sum()), 1)
        for first in range(0, len(columns), width):
            yield Block(columns[first : first + width], nodes)
