"""Growing less: the nodes that cross-validation is almost sure to prune need no search.

A node stops if it is both late and weak. It is *late* if best-first growth would make 32 leaves
before it splits the node. It is *weak* if its parent's split saved little.

In an XOR or a checkerboard, the splits that matter lie below splits that save nothing. So no more
nodes stop once a tree shows a sign of such an *interaction*: a first split that is no better than
chance, or a strong split just below one that is no better than chance.
"""

from typing import NamedTuple

import numpy as np
from attrs import define, field

from purtree.growth.frontier import Summary
from purtree.growth.position import Position
from purtree.growth.preparation import Problem
from purtree.prediction.table import cut, node_table
from purtree.split.selection import chance_scale
from purtree.support.arrays import Bools, Floats, Ints, ranges, run_of, sum_by
from purtree.tree.stats import S
from purtree.tree.whole import Tree

_EARLY_LEAVES = 32
_TIMES_MAX_LEAVES = 4  # the best n leaves are almost always among the first 4 n
# Savings, in units of `chance_scale`: a weak one, one that chance could give, and a strong one.
_WEAK, _BY_CHANCE, _STRONG = 8, 16, 64
_LARGE_SHARE = 0.01  # a saving of this share of the tree's risk is never weak
_HEAVY_SHARE = 0.005  # a node with this share of the tree's risk stops only below two weak splits


class _Nodes(NamedTuple):
    """Arrays over the nodes of one depth."""

    tree: Ints
    risk: Floats
    chance: Floats  # what one degree of freedom would save by chance
    priority: Floats  # the most that the priority of its split can be
    is_below_chance: Bools  # its parent's split was no better than chance


@define
class EarlyStop:
    """The rule for one growth. It is shown each depth in turn, and remembers the splits above.

    A split's *saving* is the fall in weight × impurity, and its *priority* is the least saving on
    the path to it. Best-first growth makes splits in the order of falling priority.
    """

    problem: Problem
    price: float
    _nodes: _Nodes = field(init=False)
    _splits: tuple[Ints, Floats] = field(init=False)  # the tree and the priority of each so far
    # Arrays over the trees.
    _row_weight: Floats = field(init=False)
    _tree_risk: Floats = field(init=False)  # of the leaves so far
    _has_interaction: Bools = field(init=False)

    def __call__(self, summary: Summary, position: Position) -> Bools:
        weight, impurity = summary.totals.adjusted_weight, summary.totals.impurity
        if not position.depth:
            self.start(weight, impurity, summary.totals.weight / summary.rows)
        elif position.share == 1:  # a mere part of a depth cannot tell which nodes are late
            return self.stops(position.depth, position.parent, weight, impurity)
        return np.zeros(len(impurity), dtype=bool)

    def start(self, weight: Floats, impurity: Floats, row_weight: Floats) -> None:
        self._row_weight = row_weight
        tree, no = np.arange(len(impurity)), np.zeros(len(impurity), dtype=bool)
        risk, chance = self._measured(tree, weight, impurity)
        self._nodes, self._splits = _Nodes(tree, risk, chance, risk, no), (tree[:0], risk[:0])
        self._tree_risk, self._has_interaction = risk, no.copy()

    def stops(self, depth: int, parent: Ints, weight: Floats, impurity: Floats) -> Bools:
        """Which nodes of the next depth stop, given each one's parent in the depth above."""
        above, tree = self._nodes, self._nodes.tree[parent]
        risk, chance = self._measured(tree, weight, impurity)
        savings = above.risk - sum_by(parent, risk, len(above.risk))
        self._remember(np.unique(parent), savings, depth)
        saved, parents_chance = savings[parent], above.chance[parent]
        tree_risk = self._tree_risk[tree]
        # A node cannot save more than its own risk, and it seldom saves more than its parent did.
        promise = np.minimum(saved, risk)
        priority = np.minimum(above.priority[parent], promise)
        self._nodes = _Nodes(tree, risk, chance, priority, saved < _BY_CHANCE * parents_chance)

        is_weak = saved < np.minimum(_WEAK * parents_chance, _LARGE_SHARE * tree_risk)
        is_weak |= promise < self.price / 2 * tree_risk
        is_weak &= above.is_below_chance[parent] | (risk < _HEAVY_SHARE * tree_risk)
        stops = is_weak & (priority < self._priority_for(_EARLY_LEAVES)[tree])
        if most := self.problem.recipe.max_leaves:
            n_leaves = max(_EARLY_LEAVES, _TIMES_MAX_LEAVES * int(most))
            stops |= promise < self._priority_for(n_leaves)[tree]
        return np.asarray((stops & ~self._has_interaction[tree]) | (depth + 1 >= (most or np.inf)))

    def _measured(self, tree: Ints, weight: Floats, impurity: Floats) -> tuple[Floats, Floats]:
        """The `risk` and the `chance` of some nodes."""
        chance = chance_scale(impurity, self.problem.objective.measure.in_bits())
        return weight * impurity, chance * self._row_weight[tree]

    def _remember(self, split: Ints, savings: Floats, depth: int) -> None:
        """Note the splits of some nodes of the depth above."""
        parents = _Nodes._make(each[split] for each in self._nodes)
        tree, _, chance, priority, is_below_chance = parents
        saving, (trees, priorities) = savings[split], self._splits
        self._splits = np.append(trees, tree), np.append(priorities, np.minimum(priority, saving))
        self._tree_risk = self._tree_risk - sum_by(tree, saving, len(self._tree_risk))
        is_strong = is_below_chance & (saving > _STRONG * chance)
        self._has_interaction[tree[is_strong if depth > 1 else saving < _BY_CHANCE * chance]] = True

    def _priority_for(self, n_leaves: int) -> Floats:
        """For each tree, the priority below which a split comes after so many leaves."""
        tree, priority = self._splits
        counts = np.bincount(tree, minlength=len(self._tree_risk))
        rising = priority[np.lexsort((priority, tree))]
        last = rising.take(counts.cumsum() - min(n_leaves - 1, len(rising)), mode="clip")
        return np.where(counts >= n_leaves - 1, last, -np.inf)


def stopped_early(tree: Tree[S], rule: EarlyStop, row_weight: float) -> Tree[S]:
    """The tree as it would be if it had grown under the rule."""
    table = node_table(tree)
    to_leaf, nodes = np.zeros(len(table), dtype=bool), np.array([0])
    rule.start(table.adjusted_weight[:1], table.impurity[:1], np.array([row_weight]))
    while (n_children := table.n_children[nodes] * ~to_leaf[nodes]).any():
        nodes = ranges(table.first_child[nodes], n_children)
        weight, impurity = table.adjusted_weight[nodes], table.impurity[nodes]
        to_leaf[nodes] = rule.stops(table.depth[nodes[0]], run_of(n_children), weight, impurity)
    return cut(tree, to_leaf)
