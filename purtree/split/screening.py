"""Ruling out whole categorical columns, for all nodes at once.

For two classes or regression under a concave criterion, no two groups of levels do better than the
best cut in their order by class share or mean, with the missing rows as one more level. A column
whose best such cut cannot beat the node's record need not be put to the splitter.
"""

import numpy as np

from purtree.split.cells import LevelCells
from purtree.split.findings import Nodes
from purtree.split.limits import margin_for
from purtree.split.tally import accumulated
from purtree.support.arrays import Bools, Floats, Ints, run_of, sizes_of, stable_order, starts_of

_DISTINCT = 2e-9  # keys this far apart keep their order when `subsets` rounds them


def applies(nodes: Nodes) -> bool:
    return nodes.record is not None and nodes.rules.measure.orders_levels(nodes.tally.n_statistics)


def contenders(nodes: Nodes, cells: LevelCells) -> Ints:
    """The pairs of a column and a node on which `subsets` may come near the node's record."""
    assert nodes.record is not None
    pair, sums, rows = _levels(cells, with_missing=nodes.rules.places_missing)
    key = nodes.rules.measure.profiles(sums)[0] / nodes.key_scale().take(cells.node.take(pair))
    by_key = key.argsort()
    order = by_key.take(stable_order(pair.take(by_key), len(cells.node)))
    pair, key = pair.take(order), key.take(order)
    cut = (pair[1:] == pair[:-1]).nonzero()[0] + 1
    fall, is_admissible = _falls(
        nodes, cells.node, pair, sums.take(order, axis=1), rows.take(order), cut
    )

    pair_of_cut = pair.take(cut)
    node, margin = cells.node.take(pair_of_cut), margin_for(nodes.tolerance * nodes.mass)
    # `subsets` tries these cuts itself, so it is sure to do as well.
    sure = (is_admissible & (key.take(cut) - key.take(cut - 1) > _DISTINCT)).nonzero()[0]
    nodes.raise_record(node.take(sure), fall.take(sure))
    return np.unique(pair_of_cut.compress(fall >= (nodes.record - margin).take(node)))


def _levels(cells: LevelCells, *, with_missing: bool) -> tuple[Ints, Floats, Floats]:
    """Each level's pair, sums and rows."""
    gap = (cells.missing_rows * with_missing).nonzero()[0]
    return (
        np.append(run_of(sizes_of(cells.starts)), gap),
        np.hstack([cells.sums, cells.missing.take(gap, axis=1)]),
        np.append(cells.rows, cells.missing_rows.take(gap)),
    )


def _falls(
    nodes: Nodes, node: Ints, pair: Ints, sums: Floats, rows: Floats, cut: Ints
) -> tuple[Floats, Bools]:
    """The fall in cost at each cut in the levels, and whether it respects the leaf limits."""
    rules, unit = nodes.rules, nodes.tally.unit
    starts, pair_of_cut = starts_of(np.bincount(pair)), pair.take(cut)
    if unit is not None:
        sums = sums / unit.take(node.take(pair), axis=1)
    before = accumulated(np.vstack([rows, sums]).astype(np.int64))
    first, middle, last = (
        before.take(at, axis=1)
        for at in (starts.take(pair_of_cut), cut, starts.take(pair_of_cut + 1))
    )
    parts = np.stack([last - first, middle - first, last - middle], axis=1, dtype=np.float64)
    rows, sums = parts[0], parts[1:]
    if unit is not None:
        sums *= unit.take(node.take(pair_of_cut), axis=1)[:, None]
    whole, left, right = rules.measure.cost(sums)
    is_admissible = rules.admits(rows[1:], rules.measure.weight(sums[:, 1:])).all(axis=0)
    return whole - left - right, np.asarray(is_admissible)
