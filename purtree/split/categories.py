"""Splitters for categories. Each sorts the levels of a batch of nodes into branches."""

from collections.abc import Iterator
from functools import cache, partial, reduce
from typing import Literal, Protocol, final

import numpy as np
from attrs import evolve, field, frozen

from purtree.split.level_table import LevelSums, LevelTable, level_sums
from purtree.support.arrays import Bools, Floats, Ints, batches
from purtree.support.checks import check_choice
from purtree.traits import Trait, declares

_BUILT_IN = Trait.FOR_LEVELS | Trait.TAKES_PADDING
_MOST_ORDERINGS = 8
_MOST_MOVES = 8
_CELLS_AT_ONCE = 1 << 17

# For each node, the levels on one side `[node, level]`, and the gain `[node]`.
_Found = tuple[Bools, Floats]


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


@declares(_BUILT_IN | Trait.MULTIWAY)
def multiway(table: LevelTable) -> Grouping:
    """A branch for each level (ID3 and C4.5).

    >>> import purtree as pt
    >>> recipe = pt.cart(split_categorical=multiway)
    >>> pt.grow({"c": list("klmn")}, list("abab"), recipe).root.split.groups
    (('k',), ('l',), ('m',), ('n',))
    """
    return Grouping(np.indices(table.weights.shape)[1], unseen="stop")


@declares(_BUILT_IN | Trait.BEST_LEVEL)
def one_vs_rest(table: LevelTable) -> Grouping:
    """The best single level against all the others: `== a` and `!= a`.

    >>> import purtree as pt
    >>> recipe = pt.cart(split_categorical=one_vs_rest)
    >>> pt.grow({"c": list("klmn")}, list("abab"), recipe).root.split.groups
    (('k',), ())
    """
    chosen = table.best(table.gains(lambda levels: levels))
    return Grouping(np.arange(table.stats.shape[-1]) != chosen[:, None], unseen="last")


@declares(_BUILT_IN | Trait.BEST_SUBSET)
def subsets(table: LevelTable) -> Grouping:
    """The best two groups of levels (CART). Ordered levels are cut in their order.

    For two classes or regression under a concave criterion, the best groups are a cut in the
    levels sorted by class share or mean (Breiman et al., theorem 4.5). Where that does not hold,
    or a leaf limit forbids that cut, up to 12 levels are searched exhaustively. Beyond 12, the
    best cut by the share of each of the 8 heaviest classes is improved by moving up to 8 levels,
    one at a time, and the best result is kept.

    >>> import purtree as pt
    >>> recipe = pt.cart(split_categorical=subsets)
    >>> pt.grow({"c": list("klmn")}, list("abab"), recipe).root.split.groups
    (('k', 'm'), ('l', 'n'))
    """
    if table.ordered:
        return Grouping(~best_ordered_side(level_sums(table)), unseen="nearest")
    side = best_side(level_sums(table))
    return Grouping(side != side[:, :1])


def ask_for_branches(splitter: CategorySplitter, table: LevelTable) -> Grouping:
    """A splitter's answer, checked, with each node's branches numbered from 0 and none empty."""
    grouping, shape = splitter(table), table.stats.shape[1:]
    branches = np.asarray(grouping.branches if isinstance(grouping, Grouping) else None)
    if branches.shape != shape or branches.dtype.kind not in "biu":
        raise ValueError(
            f"The splitter gave {grouping!r:.80}. Return split.Grouping(branches), with whole "
            f"numbers or booleans [node, level]: here of shape {shape}."
        )
    check_choice("unseen", grouping.unseen, ("missing", "stop", "last", "nearest"))
    if branches.dtype == bool:
        numbered = np.where(branches.all(axis=1, keepdims=True), 0, branches)
    else:
        node, order = np.arange(len(branches))[:, None], branches.argsort(axis=1)
        rising = branches[node, order]
        numbered = np.zeros(shape, dtype=np.intp)
        numbered[node, order[:, 1:]] = (rising[:, 1:] != rising[:, :-1]).cumsum(axis=1)
    return Grouping(numbered, unseen=grouping.unseen)


def best_ordered_side(levels: LevelSums) -> Bools:
    """The levels `[node, level]` before the best cut in their declared order."""
    return _best_cut(levels, np.indices(levels.rows.shape)[1])[0]


def best_side(levels: LevelSums) -> Bools:
    """The levels `[node, level]` of one of the best two groups."""
    orderings = _orderings(levels)
    side, gain = _best_cut(levels, orderings[0])
    doubtful = _may_be_beaten(levels, orderings[0], gain).nonzero()[0]
    most = levels.objective.measure.most_levels_exhaustive(len(levels.sums))
    for nodes, n_levels in _alike(levels, doubtful, most):
        part, found = levels.take(nodes, n_levels), (side[nodes, :n_levels], gain[nodes])
        if n_levels <= most:
            rivals = [_best_of_all(part)]
        else:
            cuts = [found, *(_best_cut(part, order) for order in orderings[1:, nodes])]
            rivals = [_improved(part, cut) for cut in cuts]
        side[nodes, :n_levels] = reduce(partial(_better, part), rivals, found)[0]
    return side


def _alike(levels: LevelSums, nodes: Ints, most: int) -> Iterator[tuple[Ints, int]]:
    """Batches of the nodes that one search serves, with the width that it needs."""
    n_statistics, _, width = levels.sums.shape
    n_levels = levels.n_levels().take(nodes)
    widths = np.where(n_levels <= most, n_levels, width)
    for size in np.unique(widths).tolist():
        alike = nodes[widths == size]
        cells = n_statistics * (2 ** (size - 1) if size <= most else size)
        for batch in batches(np.full(len(alike), cells), _CELLS_AT_ONCE):
            yield alike[batch], size


def _orderings(levels: LevelSums) -> Ints:
    """Orders of the levels, `[ordering, node, level]`, the heaviest class's first."""
    with np.errstate(invalid="ignore"):  # an empty level's key is NaN, which sorts last
        keys = levels.objective.measure.order_keys(levels.sums)
    if len(keys) > 1:
        class_weight = levels.sums.sum(axis=-1)
        heaviest = _rising(-(class_weight / class_weight.sum(axis=0)).T).T[:_MOST_ORDERINGS]
        keys = np.take_along_axis(keys, heaviest[..., None], axis=0)
    return _rising(keys / levels.key_scale)


def _rising(keys: Floats) -> Ints:
    """A stable argsort of keys of size 1 or so, in which those apart only by rounding are equal."""
    return np.rint(keys * 1e9).argsort(kind="stable")


def _best_cut(levels: LevelSums, order: Ints) -> _Found:
    place = order + np.arange(0, order.size, order.shape[1])[:, None]

    def before_each_cut(sums: Floats) -> Floats:
        return sums.reshape(*sums.shape[:-2], -1).take(place[:, :-1], axis=-1).cumsum(axis=-1)

    gains = levels.gains(before_each_cut)
    side = np.empty(order.shape, dtype=bool)
    side.put(place, np.arange(order.shape[1]) <= levels.best(gains)[:, None])
    return side, gains.max(axis=-1)


def _may_be_beaten(levels: LevelSums, order: Ints, gain: Floats) -> Bools:
    """The nodes in which some other two groups might do better than the best cut in this order."""
    objective, has_choice = levels.objective, levels.n_levels() > 2
    if not objective.measure.orders_levels(len(levels.sums)):
        return has_choice
    if not objective.has_limits:
        return np.zeros_like(has_choice)
    unlimited = _best_cut(evolve(levels, objective=objective.without_limits()), order)[1]
    # The missing rows count as one more level, so they alone may be the best side.
    if objective.places_missing and (node := levels.missing_rows[:, 0] > 0).any():
        sides = np.stack([levels.sums[:, node].sum(axis=-1), levels.missing[:, node, 0]], axis=1)
        alone = objective.measure.decrease(sides) / levels.node_weight[node, 0]
        unlimited[node] = np.maximum(unlimited[node], alone)
    return has_choice & (unlimited > gain + levels.tolerance[:, 0])


@cache
def _all_sides(n_levels: int) -> Floats:
    """`[level, candidate]`: 1 where the level is on the side that lacks the last level."""
    numbers = np.arange(1, 2 ** (n_levels - 1))
    return ((numbers >> np.arange(n_levels)[:, None]) & 1).astype(np.float64)


def _best_of_all(levels: LevelSums) -> _Found:
    sides = _all_sides(levels.sums.shape[-1])
    gains = levels.gains(lambda sums: sums @ sides)
    return sides.T[levels.best(gains)] == 1, gains.max(axis=-1)


def _improved(levels: LevelSums, found: _Found) -> _Found:
    for _ in range(_MOST_MOVES):
        before, found = found, _better(levels, found, _best_move(levels, found[0]))
        if (before[0] == found[0]).all():
            break
    return found


def _best_move(levels: LevelSums, side: Bools) -> _Found:
    direction = np.where(side, -1.0, 1.0)
    gains = levels.gains(lambda sums: (sums * side).sum(axis=-1, keepdims=True) + sums * direction)
    return side ^ (np.arange(side.shape[1]) == levels.best(gains)[:, None]), gains.max(axis=-1)


def _better(levels: LevelSums, first: _Found, second: _Found) -> _Found:
    wins = second[1] > first[1] + levels.tolerance[:, 0]
    return np.where(wins[:, None], second[0], first[0]), np.where(wins, second[1], first[1])
