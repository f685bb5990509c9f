"""The first pass: the levels, the classes, and a sketch of each numeric column."""

import numpy as np
from attrs import evolve, frozen

from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.data.rows import Declared, Rows, Targets, training_rows
from purtree.data.scalars import family_of_column, level_key
from purtree.data.tables import Table
from purtree.growth.preparation import Problem, in_rows, problem_of
from purtree.growth.recipe import Recipe
from purtree.split.numbers import (
    Cuts,
    NumberSplitter,
    ValueTable,
    ask_for_cuts,
    in_bins,
    value_table,
)
from purtree.support.arrays import Floats, sum_by
from purtree.targets import kind_for
from purtree.tree.meaning import FeatureValues
from purtree.tree.schema import Column, Kind, Label, Schema
from purtree.tree.stats import Stats

_SKETCH_SIZE, _BINS = 8192, 256
_WIDER: dict[frozenset[Kind], Kind] = {
    frozenset(["integer", "real"]): "real",
    frozenset(["date", "timestamp"]): "timestamp",
}


@frozen(eq=False)
class Sketch:
    """Rising values with the weight up to each: every distinct value, or else quantiles."""

    values: Floats
    weights: Floats

    @staticmethod
    def of(values: Floats, weights: Floats) -> "Sketch":
        table = value_table("", values, weights)
        distinct, weight = table.values, table.weights
        if len(distinct) <= _SKETCH_SIZE:
            return Sketch(distinct, weight)
        so_far = weight.cumsum()
        # Half of the points are spaced by rank, so that a few heavy values cannot take them all.
        steps = np.arange(1, _SKETCH_SIZE // 2 + 1) / (_SKETCH_SIZE // 2)
        by_count = np.ceil(steps * len(distinct)).astype(int) - 1
        kept = np.union1d(so_far.searchsorted(steps * so_far[-1]), by_count)
        return Sketch(distinct[kept], np.diff(so_far[kept], prepend=0))

    def merged(self, other: "Sketch") -> "Sketch":
        values = np.append(self.values, other.values)
        return Sketch.of(values, np.append(self.weights, other.weights))

    def cuts(self, name: str, splitter: NumberSplitter) -> Cuts:
        """The splitter's cuts; if it would cut between any two values, `binned`'s."""
        column = ValueTable(name, lambda: (self.values, self.weights))
        cuts = ask_for_cuts(splitter, column)
        if cuts.thresholds is not None and len(cuts.thresholds) < len(self.values):
            return cuts
        return in_bins(column, _BINS, cuts)


@frozen(eq=False)
class TableProfile:
    """`seen` says which features have any value, since an empty column has no type to go by."""

    schema: Schema
    seen: list[bool]
    sketches: list[Sketch]
    class_weight: dict[Label, float]
    least_target: float
    mean_target: float  # roughly: it only has to lie among the targets
    n_rows: int
    weighted: bool
    absent: FeatureValues

    @staticmethod
    def of(
        partition: Table, y: str, weights: str | None, categorical: Declared, recipe: Recipe[Stats]
    ) -> "TableProfile":
        read = kind_for(recipe.task, recipe.criterion).read
        rows = training_rows(partition, y, weights, categorical, read)
        classes = rows.schema.target.levels
        row_weights = rows.weights_or_ones()
        class_weight = sum_by(rows.classes, row_weights, len(classes)).tolist() if classes else []
        columns = list(map(rows.features.column, range(len(rows.schema.features))))
        return TableProfile(
            rows.schema,
            [not np.isnan(values).all() for values in columns],
            [Sketch.of(values, row_weights) for values in columns],
            dict(zip(classes, class_weight, strict=True)),
            float(rows.target.min()),
            float(np.average(rows.target, weights=rows.weights)),
            len(rows),
            rows.weights is not None,
            rows.absent_values(),
        )

    def _stand_ins(self) -> Rows:
        """A row for each class, with that class's weight, or one row with the least target."""
        targets: Targets = np.array([self.least_target])
        weights = None
        if classes := self.schema.target.levels:
            targets = np.arange(len(classes))
            weights = np.array([self.class_weight[k] for k in classes])
        n_rows, place = len(targets), np.zeros(len(self.schema.features), dtype=np.intp)
        no_features = Matrix.of([], n_rows, place)
        return Rows(self.schema, no_features, targets, weights, np.arange(n_rows), n_rows)

    def problem(self, recipe: Recipe[Stats]) -> Problem:
        """The problem of the whole table, but with a few rows standing in for the table's."""
        problem = problem_of(self._stand_ins(), in_rows(recipe, self.n_rows))
        target = problem.target
        origin = target.origin and evolve(target.origin, absent=self.absent)
        weighted = self.weighted or bool(target.class_weights)
        return evolve(problem, target=evolve(target, origin=origin, weighted=weighted))

    def merged(self, other: "TableProfile") -> "TableProfile":
        both_sides = self.schema.features, other.schema.features, self.seen, other.seen
        columns = tuple(
            _merged(a, b) if in_a == in_b else a if in_a else b
            for a, b, in_a, in_b in zip(*both_sides, strict=True)
        )
        classes, n_rows = self.class_weight | other.class_weight, self.n_rows + other.n_rows
        return TableProfile(
            Schema(columns, _merged(self.schema.target, other.schema.target)),
            list(map(max, self.seen, other.seen)),
            list(map(Sketch.merged, self.sketches, other.sketches)),
            {k: self.class_weight.get(k, 0) + other.class_weight.get(k, 0) for k in classes},
            min(self.least_target, other.least_target),
            self.mean_target + (other.mean_target - self.mean_target) * other.n_rows / n_rows,
            n_rows,
            self.weighted or other.weighted,
            tuple(filter(set(other.absent).__contains__, self.absent)),
        )


def _merged(first: Column, second: Column) -> Column:
    if first == second:
        return first
    families = {family_of_column(first), family_of_column(second)} - {None}
    if first.kind == second.kind == "nominal" and len(families) == 1:
        return evolve(first, levels=tuple(sorted({*first.levels, *second.levels}, key=level_key)))
    if (wider := _WIDER.get(frozenset([first.kind, second.kind]))) is not None:
        return evolve(first, kind=wider)
    found = " and ".join(f"{c.kind} {c.levels or ''!s:.60}".strip() for c in (first, second))
    raise DataError(
        f"Column {first.name!r} differs between partitions: "
        f"{found}. Give it one dtype, with known categories."
    )
