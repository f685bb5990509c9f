"""Each node's position in its tree, and the features that `max_features` draws for it there.

The draw depends only on the seed and the node's path, so a subtree can be grown again alone.
"""

import math
from collections.abc import Sequence
from functools import reduce
from numbers import Integral

import numpy as np
from attrs import evolve, frozen

from purtree.growth.recipe import MaxFeatures, Recipe
from purtree.support.arrays import Bools, Ints, Keys, splitmix64
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath


@frozen(eq=False)
class Position:
    """Where the nodes of a frontier lie in their trees. The arrays are `[node]`."""

    depth: int
    keys: Keys | None  # under `max_features`, a hash of the seed and each node's path
    parent: Ints  # each node's parent, numbered as in the position `above`
    branch: Ints  # which of its parent's children each node is
    above: "Position | None" = None
    share: float = 1.0  # of its depth that this frontier is: below 1 if that is grown in parts

    @staticmethod
    def at(recipe: Recipe[Stats], path: Sequence[int] = (), n_trees: int = 1) -> "Position":
        """The position of one node in each tree: by default, of the roots."""
        keys, zeros = None, np.zeros(n_trees, dtype=np.intp)
        if recipe.max_features is not None:
            keys = splitmix64(np.full(n_trees, recipe.seed % 2**64, dtype=np.uint64))
            keys = reduce(lambda keys, child: splitmix64(keys + np.uint64(child)), path, keys)
        return Position(len(path), keys, zeros, zeros)

    def take(self, nodes: Ints) -> "Position":
        keys = None if self.keys is None else self.keys[nodes]
        return evolve(self, keys=keys, parent=self.parent[nodes], branch=self.branch[nodes])

    def below(self, parent: Ints, branch: Ints, parts: list[Ints]) -> list["Position"]:
        """The positions of some of these nodes' children, one for each part of the next depth."""
        turn = branch.astype(np.uint64)
        keys = None if self.keys is None else splitmix64(self.keys[parent] + turn)
        whole = Position(self.depth + 1, keys, parent, branch, self, self.share / len(parts))
        return list(map(whole.take, parts))

    def path(self, node: int) -> NodePath:
        """The child taken at each step from the first frontier down to a node."""
        steps, position = [], self
        while position.above:
            steps.append(int(position.branch[node]))
            node, position = position.parent[node], position.above
        return tuple(steps[::-1])

    def draws(self, n_features: int) -> Ints | None:
        """Under `max_features`, each feature's turn in each node's draw, `[feature, node]`."""
        if self.keys is None:
            return None
        lots = splitmix64(self.keys ^ splitmix64(~np.arange(n_features, dtype=np.uint64))[:, None])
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
