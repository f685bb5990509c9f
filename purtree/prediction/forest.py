"""Trees as flat arrays of children, routes and answers. That is enough to prune and score them."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from purtree.data.rows import Targets
from purtree.prediction.routing import Routes
from purtree.prediction.split_table import MissingRoutes, SplitTable
from purtree.support.arrays import Bools, Floats, Ints, run_of, sizes_of, starts_of, sum_by
from purtree.targets.target import Target
from purtree.tree.schema import Schema


@frozen(eq=False, slots=False)
class TreeShape:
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


@frozen(eq=False, slots=False)
class FlatForest(TreeShape):
    """One tree or more, with each node's statistics and answer."""

    schema: Schema
    target: Target[Any]
    figures: Floats  # [index, figure]
    impurity: Floats
    own_answers: Floats  # [index, output], before any shrinkage
    # Makes the branches' splits and routes for missing values. Pruning alone needs neither.
    asked: Callable[[], tuple[SplitTable, MissingRoutes]]

    @cached_property
    def routes(self) -> Routes:
        is_branch, below = ~self.is_leaf, slice(self.n_roots, None)
        share_of_parent = np.ones(len(self))
        siblings_weight = self.child_sums(self.weight)[self.parent[below]]
        share_of_parent[below] = self.weight[below] / siblings_weight
        question = np.where(is_branch, is_branch.cumsum() - 1, -1)
        return Routes(question, *self.asked(), self.first_child, self.n_children, share_of_parent)

    @cached_property
    def is_forced(self) -> Bools:
        """Whether a node is a root that asks a `first_split`, which no pruner may remove."""
        keeps = bool(self.target.origin and self.target.origin.keeps_first_split)
        return (self.parent < 0) & ~self.is_leaf & keeps

    @cached_property
    def weight(self) -> Floats:
        return self.target.weights(self.figures)

    @cached_property
    def adjusted_weight(self) -> Floats:
        return self.target.adjusted_weights(self.figures)

    @cached_property
    def answers(self) -> Floats:
        """`[index, output]`"""
        return self.own_answers

    @cached_property
    def predictions(self) -> Targets:
        return self.target.decide(self.answers)

    def shrunk_answers(self, strength: float) -> Floats:
        """The answers if a step down from a node of weight N counts N / (N + strength) times."""
        own = self.own_answers
        if not strength:
            return own
        held_back = strength / (strength + self.weight[self.parent])
        held_back[: self.n_roots] = 0
        return own + self.path_sums((own[self.parent] - own) * held_back[:, None])
