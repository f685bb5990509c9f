"""A tree as one flat table of children, routes and answers, for every predictor and export."""

from functools import cached_property
from itertools import pairwise
from typing import Any, cast, final

import numpy as np
from attrs import evolve, frozen

from purtree.data.rows import Targets
from purtree.prediction.questions import MissingRoutes, Questions
from purtree.prediction.routing import Routes
from purtree.support.arrays import Bools, Floats, Ints, run_of, sizes_of, starts_of, sum_by
from purtree.targets import target_of
from purtree.targets.target import Target
from purtree.tree.node import Branch, Node, as_leaf, with_children
from purtree.tree.schema import Label, Schema
from purtree.tree.stats import S, Stats
from purtree.tree.whole import NodePath, Tree, check_tree, derived


def node_table(tree: Tree[Stats]) -> "NodeTable":
    check_tree(tree)
    return derived(tree, NodeTable.of)


@final
@frozen(eq=False)
class NodeTable:
    """The nodes depth by depth, so that a parent precedes its children, which are adjacent.

    A node's *index* is its place here. Users see its *number*, its place in preorder. The arrays
    are `[index]`, and each is worked out when it is first needed.
    """

    nodes: list[Node[Stats]]
    n_children: Ints
    depth_starts: Ints
    schema: Schema
    target: Target[Any]
    shrinkage: float

    @staticmethod
    def of(tree: Tree[Stats]) -> "NodeTable":
        listed, layer, widths = list[Node[Stats]](), [tree.root], []
        while layer:
            listed += layer
            widths.append(len(layer))
            layer = [child for node in layer if type(node) is Branch for child in node.children]
        n_children = np.array([len(n.children) if type(n) is Branch else 0 for n in listed])
        depth_starts = starts_of(np.array(widths))
        return NodeTable(
            listed, n_children, depth_starts, tree.schema, target_of(tree), tree.shrinkage
        )

    def __len__(self) -> int:
        return len(self.nodes)

    # Children

    @cached_property
    def parent(self) -> Ints:
        return np.append(-1, run_of(self.n_children))

    @cached_property
    def first_child(self) -> Ints:
        return starts_of(self.n_children)[:-1] + 1

    @cached_property
    def depth(self) -> Ints:
        return run_of(sizes_of(self.depth_starts))

    @cached_property
    def is_leaf(self) -> Bools:
        return np.equal(self.n_children, 0)

    @cached_property
    def branches(self) -> list[Branch[Stats]]:
        return [node for node in self.nodes if isinstance(node, Branch)]

    @cached_property
    def number(self) -> Ints:
        # A node comes one after its parent, and after the subtrees of its earlier siblings.
        before = starts_of(self.subtree_sums(np.ones(len(self))).astype(np.intp))
        offset = 1 + before[:-1] - before[self.first_child[self.parent]]
        offset[0] = 0
        return self.path_sums(offset.astype(np.float64)).astype(np.intp)

    def children(self, index: int) -> range:
        first = self.first_child[index]
        return range(first, first + self.n_children[index])

    def path(self, index: int) -> NodePath:
        """The child taken at each step from the root to a node."""
        steps = []
        while index:
            steps.append(self.children(self.parent[index]).index(index))
            index = int(self.parent[index])
        return tuple(steps[::-1])

    def layers(self) -> list[slice]:
        """The nodes of each depth below the root, from the top down."""
        return [slice(*ends) for ends in pairwise(self.depth_starts[1:].tolist())]

    def child_sums(self, values: Floats) -> Floats:
        """For each node, the sum over its children."""
        return sum_by(self.parent[1:], values[1:], len(self))

    def subtree_sums(self, values: Floats | Bools) -> Floats:
        """For each node, the sum over itself and all below it."""
        sums = values.astype(np.float64)
        for layer in reversed(self.layers()):
            np.add.at(sums, self.parent[layer], sums[layer])
        return sums

    def path_sums(self, values: Floats) -> Floats:
        """For each node, the sum of `values[index, ...]` over itself and its ancestors."""
        sums = values.copy()
        for layer in self.layers():
            sums[layer] += sums[self.parent[layer]]
        return sums

    # Routes

    @cached_property
    def routes(self) -> Routes:
        is_branch, siblings_weight = ~self.is_leaf, self.child_sums(self.weight)
        return Routes(
            np.where(is_branch, is_branch.cumsum() - 1, -1),
            Questions.of([branch.split for branch in self.branches], self.schema),
            MissingRoutes.of([branch.missing for branch in self.branches], self.schema),
            self.first_child,
            self.n_children,
            np.append(1.0, self.weight[1:] / siblings_weight[self.parent[1:]]),
        )

    @cached_property
    def tested(self) -> tuple[str, ...]:
        """The features that any split or surrogate asks about."""
        asked = np.append(self.routes.questions.feature, self.routes.if_missing.questions.feature)
        return tuple(self.schema.features[f].name for f in np.unique(asked).tolist())

    # Answers

    @cached_property
    def figures(self) -> Floats:
        return self.target.figures([node.stats for node in self.nodes])

    @cached_property
    def weight(self) -> Floats:
        return self.target.weights(self.figures)

    @cached_property
    def answers(self) -> Floats:
        """`[index, output]`"""
        return self.shrunk_answers(self.shrinkage)

    @cached_property
    def predictions(self) -> Targets:
        return self.target.decide(self.answers)

    @cached_property
    def labels(self) -> list[Label]:
        labels: list[Label] = self.target.labels(self.predictions).tolist()
        return labels

    def shrunk_answers(self, strength: float) -> Floats:
        """The answers if a step down from a node of weight N counts N / (N + strength) times."""
        own = self.target.answers(self.figures)
        if not strength:
            return own
        held_back = strength / (strength + self.weight[self.parent])
        held_back[0] = 0
        return own + self.path_sums((own[self.parent] - own) * held_back[:, None])


def cut(tree: Tree[S], to_leaf: Bools) -> Tree[S]:
    """The tree with the marked nodes of its table as leaves, sharing all that is unchanged."""
    table = node_table(tree)
    below_a_cut = table.path_sums(to_leaf.astype(np.float64)) > to_leaf
    changes = (table.subtree_sums(to_leaf & ~table.is_leaf) > 0) & ~below_a_cut
    built = cast("list[Node[S]]", list(table.nodes))
    for index in reversed(changes.nonzero()[0].tolist()):
        node = built[index]
        if to_leaf[index] or not isinstance(node, Branch):
            built[index] = as_leaf(node)
        else:
            built[index] = with_children(node, tuple(map(built.__getitem__, table.children(index))))
    return tree if built[0] is tree.root else evolve(tree, root=built[0])
