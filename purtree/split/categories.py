"""Splitters for categories. Each sorts the levels of a batch of nodes into branches."""

from typing import Literal, Protocol, final

import numpy as np
from attrs import field, frozen

from purtree.split.level_table import LevelTable, level_sums
from purtree.split.subset_search import best_ordered_side, best_side
from purtree.support.arrays import Bools, Ints
from purtree.support.options import check_choice
from purtree.traits import Trait, declares

_BUILT_IN = Trait.FOR_LEVELS | Trait.TAKES_PADDING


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
