"""The shape of some trees, as arrays."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from attrs import frozen

from purtree.support.arrays import Bools, Floats, Ints, run_of, sizes_of, starts_of, sum_by


@frozen(eq=False, slots=False)
class Outline:
    """The nodes depth by depth, so that a parent precedes its children, which are adjacent.

    A node's *index* is its place here. The roots come first. The arrays are `[index]`, and each is
    worked out when it is first needed.
    """

    n_children: Ints
    depth_starts: Ints

    def __len__(self) -> int:
        return len(self.n_children)

    @property
    def n_roots(self) -> int:
        return int(self.depth_starts[1])

    @cached_property
    def parent(self) -> Ints:
        """-1 for a root."""
        return np.append(np.full(self.n_roots, -1), run_of(self.n_children))

    @cached_property
    def root(self) -> Ints:
        own = np.arange(len(self), dtype=np.float64)
        return self.path_sums(own * (self.parent < 0)).astype(np.intp)

    @cached_property
    def first_child(self) -> Ints:
        return starts_of(self.n_children)[:-1] + self.n_roots

    @cached_property
    def depth(self) -> Ints:
        return run_of(sizes_of(self.depth_starts))

    @cached_property
    def is_leaf(self) -> Bools:
        return np.equal(self.n_children, 0)

    def children(self, index: int) -> range:
        first = self.first_child[index]
        return range(first, first + self.n_children[index])

    def layers(self) -> list[slice]:
        """The nodes of each depth below the roots, from the top down."""
        return [slice(*ends) for ends in pairwise(self.depth_starts[1:].tolist())]

    def child_sums(self, values: Floats) -> Floats:
        """For each node, the sum over its children."""
        return sum_by(self.parent[self.n_roots :], values[self.n_roots :], len(self))

    def subtree_sums(self, values: Floats | Bools) -> Floats:
        """For each node, the sum over itself and all below it."""
        return self.from_below(np.add, values)

    def from_below(self, combine: np.ufunc, values: Floats | Bools) -> Floats:
        """For each node, its own value combined with all those below it."""
        results = values.astype(np.float64)
        for layer in reversed(self.layers()):
            combine.at(results, self.parent[layer], results[layer].copy())
        return results

    def path_sums(self, values: Floats) -> Floats:
        """For each node, the sum of `values[index, ...]` over itself and its ancestors."""
        sums = values.copy()
        for layer in self.layers():
            sums[layer] += sums.take(self.parent[layer], axis=0)
        return sums
