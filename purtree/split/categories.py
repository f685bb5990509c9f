"""Splitters for categories. Each sorts the levels of a batch of nodes into branches."""

from collections.abc import Iterator
from functools import cache, partial, reduce
from typing import Literal, Protocol, final

import numpy as np
from attrs import field, frozen

from purtree.split.level_table import LevelTable
from purtree.support.arrays import Bools, Floats, Ints, batches

MOST_LEVELS_EXHAUSTIVE = 12
_MOST_ORDERINGS = 8
_MOST_MOVES = 8
_CELLS_AT_ONCE = 1 << 17


@final
@frozen(eq=False)
class Grouping:
    """A branch number for each level, `branches[node, level]`. One branch means no split.

    `unseen` says where a level that the node lacks will go: by the "missing" route, nowhere
    ("stop": the node itself answers), to the "last" branch, or with the "nearest" level in order.
    """

    branches: Ints | Bools
    unseen: Literal["missing", "stop", "last", "nearest"] = field(default="missing", kw_only=True)


class CategorySplitter(Protocol):
    """Called for batches of nodes that hold two or more levels."""

    def __call__(self, table: LevelTable, /) -> Grouping: ...


def multiway(table: LevelTable) -> Grouping:
    """A branch for each level (ID3 and C4.5)."""
    return Grouping(np.indices(table.weights.shape)[1], unseen="stop")


def one_vs_rest(table: LevelTable) -> Grouping:
    """The best single level against all the others: `== a` and `!= a`."""
    chosen = table.best(table.gains(lambda levels: levels))
    return Grouping(np.arange(table.stats.shape[-1]) != chosen[:, None], unseen="last")


def subsets(table: LevelTable) -> Grouping:
    """The best two groups of levels (CART). Ordered levels are cut in their order.

    For two classes or regression under a concave criterion, the best groups are a cut in the
    levels sorted by class share or mean (Breiman et al., theorem 4.5). Where that does not hold,
    or a leaf limit forbids that cut, up to 12 levels are searched exhaustively. Beyond 12, the
    best cut by the share of each of the 8 heaviest classes is improved by moving up to 8 levels,
    one at a time, and the best result is kept.
    """
    if table.ordered:
        in_order = np.indices(table.weights.shape)[1]
        return Grouping(~_best_cut(table, in_order)[0], unseen="nearest")
    orderings = _orderings(table)
    side, gain = _best_cut(table, orderings[0])
    doubtful = _may_be_beaten(table, orderings[0], gain).nonzero()[0]
    for nodes, n_levels in _alike(table, doubtful):
        part, found = table._take(nodes, n_levels), (side[nodes, :n_levels], gain[nodes])
        rivals = (
            [_best_of_all(part)]
            if n_levels <= MOST_LEVELS_EXHAUSTIVE
            else (_improved(part, _best_cut(part, order)) for order in orderings[:, nodes])
        )
        side[nodes, :n_levels] = reduce(partial(_better, part), rivals, found)[0]
    return Grouping(side != side[:, :1])


# For each node, the levels on one side `[node, level]`, and the gain `[node]`.
_Found = tuple[Bools, Floats]


def _alike(table: LevelTable, nodes: Ints) -> Iterator[tuple[Ints, int]]:
    """Batches of the nodes that one search serves, with the width that it needs."""
    n_statistics, _, width = table.stats.shape
    n_levels = table._n_levels().take(nodes)
    widths = np.where(n_levels <= MOST_LEVELS_EXHAUSTIVE, n_levels, width)
    for size in np.unique(widths).tolist():
        alike = nodes[widths == size]
        cells = n_statistics * (2 ** (size - 1) if size <= MOST_LEVELS_EXHAUSTIVE else size)
        for batch in batches(np.full(len(alike), cells), _CELLS_AT_ONCE):
            yield alike[batch], size


def _orderings(table: LevelTable) -> Ints:
    """Orders of the levels, `[ordering, node, level]`, the heaviest class's first."""
    with np.errstate(invalid="ignore"):  # an empty level's key is NaN, which sorts last
        keys = table._rules.measure.profiles(table.stats)
    if len(keys) > 1:
        class_weight = table.stats.sum(axis=-1)
        heaviest = _rising(-(class_weight / class_weight.sum(axis=0)).T).T[:_MOST_ORDERINGS]
        keys = np.take_along_axis(keys, heaviest[..., None], axis=0)
    return _rising(keys / table._key_scale)


def _rising(keys: Floats) -> Ints:
    """A stable argsort of keys of size 1 or so, in which those apart only by rounding are equal."""
    return np.rint(keys * 1e9).argsort(kind="stable")


def _best_cut(table: LevelTable, order: Ints) -> _Found:
    place = order + np.arange(0, order.size, order.shape[1])[:, None]

    def before_each_cut(levels: Floats) -> Floats:
        return levels.reshape(*levels.shape[:-2], -1).take(place[:, :-1], axis=-1).cumsum(axis=-1)

    gains = table.gains(before_each_cut)
    side = np.empty(order.shape, dtype=bool)
    side.put(place, np.arange(order.shape[1]) <= table.best(gains)[:, None])
    return side, gains.max(axis=-1)


def _may_be_beaten(table: LevelTable, order: Ints, gain: Floats) -> Bools:
    rules, has_choice = table._rules, table._n_levels() > 2
    if not rules.measure.orders_levels(len(table.stats)):
        return has_choice
    if rules.min_leaf == 1 and not rules.min_leaf_weight:
        return np.zeros_like(has_choice)
    # The missing rows count as one more level, so they alone may be the best side.
    unlimited = np.maximum(_best_cut(table._without_limits(), order)[1], table._presence_gain())
    return has_choice & (unlimited > gain + table._tolerance[:, 0])


@cache
def _all_sides(n_levels: int) -> Floats:
    """`[level, candidate]`: 1 where the level is on the side that lacks the last level."""
    numbers = np.arange(1, 2 ** (n_levels - 1))
    return ((numbers >> np.arange(n_levels)[:, None]) & 1).astype(np.float64)


def _best_of_all(table: LevelTable) -> _Found:
    sides = _all_sides(table.stats.shape[-1])
    gains = table.gains(lambda levels: levels @ sides)
    return sides.T[table.best(gains)] == 1, gains.max(axis=-1)


def _improved(table: LevelTable, found: _Found) -> _Found:
    for _ in range(_MOST_MOVES):
        before, found = found, _better(table, found, _best_move(table, found[0]))
        if (before[0] == found[0]).all():
            break
    return found


def _best_move(table: LevelTable, side: Bools) -> _Found:
    direction = np.where(side, -1.0, 1.0)
    gains = table.gains(
        lambda levels: (levels * side).sum(axis=-1, keepdims=True) + levels * direction
    )
    return side ^ (np.arange(side.shape[1]) == table.best(gains)[:, None]), gains.max(axis=-1)


def _better(table: LevelTable, first: _Found, second: _Found) -> _Found:
    wins = second[1] > first[1] + table._tolerance[:, 0]
    return np.where(wins[:, None], second[0], first[0]), np.where(wins, second[1], first[1])
