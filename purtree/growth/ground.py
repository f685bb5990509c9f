"""What stays the same while a tree grows, and the rows at its nodes."""

from functools import cached_property
from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.measures import ClassMeasure, Measure, RegressionMeasure, emphasis_of
from purtree.criteria.regression import RegressionCriterion
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.growth.index import NumericIndex
from purtree.growth.recipe import Recipe
from purtree.growth.survey import Layout
from purtree.split.limits import Rules
from purtree.support.arrays import Floats, Ints, ranges, run_of, sizes_of, starts_of
from purtree.support.threads import Workers
from purtree.tree.stats import Stats
from purtree.tree.whole import CostMatrix


@final
@frozen(eq=False)
class Ground:
    """`searched` is the features as the search sees them: filled in, under "impute"."""

    recipe: Recipe[Stats]
    rules: Rules
    rows: Rows
    searched: Matrix
    index: NumericIndex
    codes: dict[int, Ints]  # by feature, for categories
    layout: Layout
    workers: Workers


def rules_of(recipe: Recipe[Stats], costs: CostMatrix | None, root_counts: Floats) -> Rules:
    measure: Measure
    if isinstance(recipe.criterion, RegressionCriterion):
        measure = RegressionMeasure(recipe.criterion)
    else:
        emphasis = None if costs is None else emphasis_of(costs, root_counts)
        measure = ClassMeasure(recipe.criterion, emphasis)
    return Rules(measure, recipe.min_leaf, recipe.min_leaf_weight, recipe.missing == "learned")


@final
@frozen(eq=False)
class Entries:
    """Rows grouped by node. A row that lacked a value can be a `share` of itself in several."""

    row: Ints
    share: Floats | None
    starts: Ints

    def __len__(self) -> int:
        return len(self.row)

    @property
    def n_nodes(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        return sizes_of(self.starts)

    @cached_property
    def node(self) -> Ints:
        return run_of(self.sizes)

    def weights(self, rows: Rows) -> Floats | None:
        """None if every entry weighs 1."""
        if rows.weights is None:
            return self.share
        whole = rows.weights.take(self.row)
        return whole if self.share is None else whole * self.share

    def node_weights(self, rows: Rows) -> Floats:
        weights = self.weights(rows)
        if weights is None:
            return self.sizes.astype(np.float64)
        return np.add.reduceat(weights, self.starts[:-1])

    def select(self, nodes: Ints) -> tuple["Entries", Ints | slice]:
        """The entries of some nodes, given in rising order, and their places among these."""
        if len(nodes) == self.n_nodes:
            return self, slice(None)
        sizes = self.sizes.take(nodes)
        kept = ranges(self.starts.take(nodes), sizes)
        share = None if self.share is None else self.share.take(kept)
        return Entries(self.row.take(kept), share, starts_of(sizes)), kept
