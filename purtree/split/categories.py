"""Splitters for categories. Each sorts the levels of a batch of nodes into branches."""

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
    n_statistics, _, n_levels = table.stats.shape
    exhaustive = n_levels <= MOST_LEVELS_EXHAUSTIVE
    cells = n_statistics * (2 ** (n_levels - 1) if exhaustive else n_levels)
    for batch in batches(np.full(len(doubtful), cells), _CELLS_AT_ONCE):
        nodes = doubtful[batch]
        part, found = table._take(nodes), (side[nodes], gain[nodes])
        rivals = (
            [_best_of_all(part)]
            if exhaustive
            else (_improved(part, _best_cut(part, order)) for order in orderings[:, nodes])
        )
        side[nodes] = reduce(partial(_better, part), rivals, found)[0]
    return Grouping(side != side[:, :1])


# For each node, the levels on one side `[node, level]`, and the gain `[node]`.
_Found = tuple[Bools, Floats]


def _orderings(table: LevelTable) -> Ints:
    """Orders of the levels, `[ordering, node, level]`, the heaviest class's first."""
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
    node = np.arange(len(order))[:, None]
    gains = table.gains(lambda levels: levels[..., node, order].cumsum(axis=-1)[..., :-1])
    side = np.empty(order.shape, dtype=bool)
    side[node, order] = np.arange(order.shape[1]) <= table.best(gains)[:, None]
    return side, gains.max(axis=-1)


def _may_be_beaten(table: LevelTable, order: Ints, gain: Floats) -> Bools:
    rules, (n_statistics, n_nodes, n_levels) = table._rules, table.stats.shape
    is_exact = rules.measure.concave and rules.measure.is_one_dimensional(n_statistics)
    if n_levels == 2 or (is_exact and rules.min_leaf == 1 and not rules.min_leaf_weight):
        in_doubt = False
    elif is_exact:
        return _best_cut(table._without_limits(), order)[1] > gain + table._tolerance[:, 0]
    else:
        in_doubt = True
    return np.full(n_nodes, in_doubt)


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
