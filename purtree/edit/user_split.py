"""A user's own split, put to the training rows of a node."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from purtree.data.errors import warn
from purtree.edit.places import NodePlace, lineage, path_of
from purtree.engine.context import Entries
from purtree.growth.division import Descent, divide
from purtree.growth.forcing import forced_choices
from purtree.growth.frontier import Children, Frontier
from purtree.growth.given_split import as_stored, checked_sizes
from purtree.growth.grower import Grower
from purtree.growth.grown import leaves_of
from purtree.growth.in_memory import MemoryFrontier
from purtree.growth.preparation import constraints_of
from purtree.growth.refit import gains_of, redivide
from purtree.growth.training import Training, grower_of
from purtree.prediction.routing import travel
from purtree.prediction.table import node_table
from purtree.support.arrays import Ints
from purtree.support.layout import counted
from purtree.tree.node import Branch
from purtree.tree.splits import Split
from purtree.tree.stats import S, Stats
from purtree.tree.whole import NodePath, Tree


@frozen(eq=False)
class Site:
    """The training rows at a node."""

    grower: Grower[Stats]
    path: NodePath
    entries: Entries

    @staticmethod
    def of(tree: Tree[S], path: NodePlace, training: Training[S]) -> "Site":
        ancestors, path = lineage(tree, path)[:-1], path_of(tree, path)
        grower = grower_of(tree, training)
        entries = grower.root().entries
        for ancestor, child in zip(ancestors, path, strict=True):
            assert isinstance(ancestor, Branch)
            division = redivide(grower.context, [ancestor], entries)
            entries = division.descend(division.children.places[[child]]).entries
        return Site(grower, path, entries)

    def frontier(self) -> MemoryFrontier:
        grower, descent = self.grower, Descent(self.entries, self.entries.row, np.zeros(1, np.intp))
        return MemoryFrontier.below(grower.context, grower.order, descent, grower.recipe.size_limit)

    def divided(
        self, split: Split
    ) -> tuple[Branch[Stats], Children, list[Ints], Iterator[Frontier]]:
        """The node with this split and no subtrees yet, and the frontiers from which those grow."""
        context, entries, frontier = self.grower.context, self.entries, self.frontier()
        split = as_stored(split, context.rows.schema, constraints_of(self.grower.recipe))
        checked_sizes(split, context.rows, context.searched, entries.row)
        summary, node = frontier.summary(), np.array([0])
        choices = forced_choices(batch := frontier.batch(summary, node), split)
        children, parts, frontiers = batch.divide(choices)
        splits, missing_to = choices.splits, choices.missing_to
        (leaf,), route = leaves_of(summary.totals, node, context.target), children.routes(node)[0]
        division = divide(context, entries, splits, missing_to, lambda _: [route.surrogates])
        gain = gains_of(context, summary.totals, node, division)
        branch = Branch(leaf.stats, leaf.impurity, split, (), route, float(gain[0]), leaf.answer)
        return branch, children, parts, frontiers


def warn_of_small_leaves(before: Tree[S], after: Tree[S], grower: Grower[Stats]) -> None:
    """If an edit made a leaf with fewer rows than the recipe's `min_leaf`."""
    least = grower.recipe.min_leaf

    def small_leaves(tree: Tree[S]) -> dict[tuple[int, NodePath], int]:
        """Their numbers, by their rows and their paths."""
        table, rows = node_table(tree), np.zeros(len(node_table(tree)), dtype=np.intp)
        for visits, _ in travel(table.routes, grower.context.rows.features):
            rows += np.bincount(visits.node, minlength=len(table))
        small = (table.is_leaf & (rows < least)).nonzero()[0].tolist()
        return {(rows[index], table.path(index)): table.number[index] for index in small}

    if least > 1 and (made := (small := small_leaves(after)).keys() - small_leaves(before).keys()):
        warn(
            f"This edit leaves {counted(min(made)[0], 'row')} in node {small[min(made)]}, fewer "
            f"than the {least} of min_leaf=. Choose another split, or collapse the node's parent."
        )
