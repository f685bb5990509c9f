"""The features that a node may split on, drawn from nothing but the seed and the node's path."""

import math
from collections.abc import Sequence
from functools import reduce
from numbers import Integral
from typing import final

import numpy as np
from attrs import frozen

from purtree.growth.grown import Children
from purtree.growth.recipe import MaxFeatures, Recipe
from purtree.support.arrays import Bools, Ints, inverse_of, ranges, sizes_of
from purtree.support.hashing import Keys, mixed
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Place:
    """Where some nodes are: their depth, and if features are drawn, a key for each one's path."""

    depth: int
    keys: Keys | None

    @staticmethod
    def at(recipe: Recipe[Stats], path: Sequence[int] = (), n_nodes: int = 1) -> "Place":
        if recipe.max_features is None:
            return Place(len(path), None)
        keys = mixed(np.full(n_nodes, recipe.seed % 2**64, dtype=np.uint64))
        return Place(
            len(path), reduce(lambda keys, child: mixed(keys + np.uint64(child)), path, keys)
        )

    def take(self, nodes: Ints | slice) -> "Place":
        return self if self.keys is None else Place(self.depth, self.keys[nodes])

    def below(self, children: Children) -> "Place":
        """That of these nodes' children, as they are listed."""
        if self.keys is None:
            return Place(self.depth + 1, None)
        sizes = sizes_of(children.starts)
        keys = mixed(self.keys.repeat(sizes) + ranges(sizes * 0, sizes).astype(np.uint64))
        return Place(self.depth + 1, keys.take(inverse_of(children.places)))

    def draws(self, n_features: int) -> Ints | None:
        """When each feature is drawn in each node, `[feature, node]`: 0 is first."""
        if self.keys is None:
            return None
        lots = mixed(self.keys ^ mixed(~np.arange(n_features, dtype=np.uint64))[:, None])
        return lots.argsort(axis=0).argsort(axis=0)


def n_drawn(max_features: MaxFeatures, n_features: int) -> int:
    if isinstance(max_features, str):
        return max(int({"sqrt": math.sqrt, "log2": math.log2}[max_features](n_features)), 1)
    if isinstance(max_features, Integral):
        return int(max_features)
    return max(int((max_features or 1.0) * n_features), 1)


def drawn(draws: Ints, n_first: int, can_split: Bools) -> Bools:
    """The first features drawn, and more until one of them can split."""
    first_able = np.where(can_split, draws, len(draws)).min(axis=0)
    return np.asarray(draws <= np.maximum(first_able, n_first - 1))
