"""What stays the same while a tree grows, and the rows at the nodes of a frontier."""

from functools import cached_property
from typing import Any, cast

import numpy as np
from attrs import evolve, frozen

from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.engine.fixed_point import DenseStatistics, OneHotStatistics, RowStatistics
from purtree.engine.quantiles import ranks_within
from purtree.engine.sorting import NumericIndex
from purtree.prediction.split_table import SplitTable
from purtree.split.categories import CategorySplitter
from purtree.split.numbers import Cuts, thresholds_between
from purtree.split.objective import Objective
from purtree.support.arrays import Bools, Floats, Ints, ranges, run_of, sizes_of, starts_of
from purtree.support.threads import ALONE, Workers
from purtree.targets.quantiles import QuantileMeasure
from purtree.targets.target import Target
from purtree.tree.schema import Schema, count_levels, step_of
from purtree.tree.splits import MissingPolicy

_CELLS_FOR_THREADS = 1 << 17


@frozen(eq=False)
class SearchColumns:
    """The features as the search and the selection see them."""

    schema: Schema
    cuts: dict[int, Cuts]  # by feature, for numbers
    table_rows: int
    directions: Ints  # [feature]: +1 or -1 under a monotone constraint, or else 0

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.schema.features)

    @cached_property
    def n_levels(self) -> Ints:
        """`[feature]`: 0 for a number."""
        return np.array(list(map(count_levels, self.schema.features)))

    def splits_between(self, feature: Ints, low: Floats, high: Floats) -> SplitTable:
        """The thresholds between neighbouring values `low` and `high`.

        Where `high` is missing, the split parts the rows with a value from those without one.
        """
        threshold = np.full(len(feature), np.inf)
        rule = np.where(np.isnan(high), -1, self._first_alike.take(feature))
        for f in set(rule.tolist()) - {-1}:
            alike = rule == f
            threshold[alike] = thresholds_between(low[alike], high[alike], *self._rule(f))
        return SplitTable.at_thresholds(feature, threshold)

    def _rule(self, feature: int) -> tuple[Cuts, int]:
        """A surrogate may also cut the positions of ordered levels."""
        return self.cuts.get(feature) or Cuts(), step_of(self.schema.features[feature])

    @cached_property
    def _first_alike(self) -> Ints:
        """For each feature, the first one whose thresholds are placed by the same rule."""
        rules, first = map(self._rule, range(len(self.names))), dict[object, int]()
        keys = [(id(cuts.thresholds), id(cuts.between), step) for cuts, step in rules]
        return np.array([first.setdefault(key, f) for f, key in enumerate(keys)])

    @cached_property
    def is_ordered(self) -> Bools:
        return np.array([column.kind != "nominal" for column in self.schema.features])


@frozen(eq=False)
class SearchContext:
    """The rows, the recipe's rules and the prepared columns, which every depth shares."""

    rows: Rows
    searched: Matrix  # the features as the search sees them: under "impute", filled in
    target: Target[Any]
    objective: Objective
    missing: MissingPolicy
    splitter: CategorySplitter
    columns: SearchColumns
    index: NumericIndex
    codes: dict[int, Ints]  # by feature, for categories
    workers: Workers

    def workers_for(self, entries: "Entries") -> Workers:
        is_large = len(entries) * len(self.columns.names) > _CELLS_FOR_THREADS
        return self.workers if is_large else ALONE

    def statistics(self, entries: "Entries", centre: Floats) -> RowStatistics:
        """Each entry's statistics. A numeric target is measured from its node's `centre`."""
        y, weights = self.rows.target.take(entries.row, axis=0), entries.weights(self.rows)
        if n_classes := len(self.rows.schema.target.levels):
            return OneHotStatistics.of(cast("Ints", y), n_classes, weights, entries.starts)
        centre = centre.repeat(entries.sizes, axis=0)
        if isinstance(self.objective.measure, QuantileMeasure):
            weight_and_excess = np.array([np.ones(len(y)), y - centre])
            dense = DenseStatistics.of(weight_and_excess, weights, entries.starts)
            return evolve(dense, rank=ranks_within(cast("Floats", y), entries.starts))
        statistics = self.objective.measure.statistics(y, centre)
        return DenseStatistics.of(statistics, weights, entries.starts)

    def splits_between(
        self, entries: "Entries", feature: Ints, below: Ints, above: Ints
    ) -> SplitTable:
        """The cuts between pairs of entries."""
        low, high = (self.searched.at(feature, entries.row.take(at)) for at in (below, above))
        return self.columns.splits_between(feature, low, high)


@frozen(eq=False)
class Entries:
    """The rows of some nodes, a run for each. `share` is each one's fraction; None if all are 1."""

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

    def select(self, nodes: Ints) -> tuple["Entries", Ints | slice]:
        """The entries of some nodes, given in rising order, and their places among these."""
        if len(nodes) == self.n_nodes:
            return self, slice(None)
        sizes = self.sizes.take(nodes)
        kept = ranges(self.starts.take(nodes), sizes)
        share = None if self.share is None else self.share.take(kept)
        return Entries(self.row.take(kept), share, starts_of(sizes)), kept
