"""What a recipe does to the training rows before growth: weighting, dropping and filling."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.custom import column_by_column
from purtree.criteria.names import name_of
from purtree.criteria.regression import RegressionCriterion
from purtree.criteria.scores import SplitScore, node_criterion
from purtree.data.errors import DataError, warn
from purtree.data.features import Matrix, encode_value
from purtree.data.rows import Declared, Rows
from purtree.data.tables import Table, Values
from purtree.growth.given_split import as_stored, check_first_split
from purtree.growth.reading import read_rows
from purtree.growth.recipe import Costs, Recipe
from purtree.prediction.monotone import check_constraints
from purtree.prediction.split_table import SplitTable
from purtree.split.objective import Objective
from purtree.support.arrays import TIE, Floats, Ints, first_best, quotient, sum_by
from purtree.support.checks import suggestion
from purtree.targets import kind_for
from purtree.targets.classes import ClassMeasure
from purtree.targets.measure import Measure
from purtree.targets.numbers import NumberMeasure
from purtree.targets.scored import ScoreMeasure
from purtree.targets.target import Target
from purtree.traits import Trait, has
from purtree.tree.meaning import FeatureValues, Origin
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label, Schema, codes_of, positions_of, step_of
from purtree.tree.stats import S, Stats
from purtree.tree.whole import CostMatrix, Tree

# The least fraction of a row: far below rounding, yet safe from underflow in a deep tree.
LEAST_SHARE = 1e-25


@frozen(eq=False)
class Problem:
    """The training rows, as the recipe has weighted, dropped or filled them, and the objective."""

    recipe: Recipe[Stats]  # with `min_leaf` in rows, and `first_split` as a tree stores it
    rows: Rows
    searched: Matrix  # the features, with the fills in place of missing values under "impute"
    target: Target[Any]
    objective: Objective
    directions: Ints  # [feature]: +1 or -1 under a monotone constraint, and otherwise 0

    def tree(self, root: Node[Stats]) -> Tree[Any]:
        schema, first = self.rows.schema, self.recipe.first_split
        if (
            first
            and isinstance(root, Branch)
            and [root.split] == SplitTable.of([first], schema).to_splits(schema)
        ):
            root = evolve(root, split=first)  # with its levels in the user's order
        return self.target.tree(root, schema, constraints_of(self.recipe))


def read_problem(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    weights: str | Values | None,
    categorical: Declared,
    groups: str | Values | None = None,
    aside: Sequence[str] = (),
) -> Problem:
    problem = problem_of(read_rows(X, y, recipe, weights, categorical, groups, aside), recipe)
    check_first_split(problem.recipe, problem.rows, problem.searched)
    return problem


def problem_of(rows: Rows, recipe: Recipe[Stats]) -> Problem:
    """Apply a recipe to some rows. Every way of growing or recounting a tree begins here."""
    absent = rows.absent_values()
    if recipe.missing == "drop":
        rows = _complete_rows(rows)
    target = _target_for(recipe, rows, absent)
    rows = target.prepared(reweighted(rows, target))
    target = evolve(target, weighted=rows.weights is not None)
    if recipe.missing == "impute":
        rows = _with_fills(rows)
    searched = _filled(rows) if recipe.missing == "impute" else rows.features
    recipe, measure = in_rows(recipe, len(rows)), target.measure(rows.target, rows.weights)
    if isinstance(recipe.criterion, SplitScore):
        measure = _scored(recipe.criterion, measure, rows)
    limits = int(recipe.min_leaf), recipe.min_leaf_weight
    objective = Objective(measure, *limits, places_missing=recipe.missing == "learned")
    directions = _directions(recipe, rows.schema, target)
    if recipe.first_split:
        stored = as_stored(recipe.first_split, rows.schema, constraints_of(recipe))
        recipe = evolve(recipe, first_split=stored)
    return Problem(recipe, rows, searched, target, objective, directions)


def _scored(criterion: SplitScore, of_nodes: Measure, rows: Rows) -> ScoreMeasure:
    each, n_columns = node_criterion(criterion, "regression"), len(rows.target_names)
    if n_columns > 1 and isinstance(each, RegressionCriterion):
        of_nodes = NumberMeasure(column_by_column(each, n_columns))
    measure = ScoreMeasure(cast("ClassMeasure | NumberMeasure", of_nodes), criterion.score)
    return evolve(measure, root=measure.totals(rows.target, rows.weights, np.array([0, len(rows)])))


def in_rows(recipe: Recipe[S], n_rows: int) -> Recipe[S]:
    """The recipe with a share for `min_leaf` as a number of rows."""
    if recipe.min_leaf >= 1:
        return recipe
    return evolve(recipe, min_leaf=max(math.ceil(recipe.min_leaf * n_rows * (1 - TIE)), 1))


def _target_for(recipe: Recipe[Stats], rows: Rows, absent: FeatureValues) -> Target[Any]:
    column, event = rows.schema.target, recipe.event
    criterion = name_of(recipe.criterion, len(column.levels))
    is_balanced = recipe.class_weight == "balanced"
    origin = Origin(criterion, recipe.missing, _class_weights(recipe, rows), is_balanced, absent)
    origin = evolve(origin, keeps_first_split=recipe.first_split is not None)
    if callable(event):
        code = event(sum_by(rows.classes.astype(np.intp), rows.weights, len(column.levels)))
        event = None if code is None else column.levels[code]
    elif event is not None:
        event = column.levels[_class_code(event, column, "event")]
    kind = kind_for(recipe.task, recipe.criterion, is_several=len(rows.target_names) > 1)
    target = kind(column, _cost_matrix(recipe.costs, column), event, origin=origin)
    return target.trained(node_criterion(recipe.criterion, recipe.task), rows)


def constraints_of(recipe: Recipe[Stats]) -> tuple[tuple[str, int], ...]:
    return tuple((str(name), int(sign)) for name, sign in recipe.monotone or () if sign)


def _directions(recipe: Recipe[Stats], schema: Schema, target: Target[Any]) -> Ints:
    directions, constraints = np.zeros(len(schema.features), dtype=np.intp), constraints_of(recipe)
    try:
        check_constraints(constraints, schema, target)
    except ValueError as error:
        raise DataError(f"monotone= cannot hold: {error}") from None
    for name, direction in constraints:
        if schema[name].kind == "ordinal" and not has(recipe.split_categorical, Trait.BEST_SUBSET):
            raise DataError(
                f"monotone= needs {name!r} to be cut in its order. Use "
                "split_categorical=split.subsets."
            )
        directions[positions_of(schema)[name]] = direction
    n_classes = len(schema.target.levels)
    if constraints and n_classes == 2 and (recipe.event is None or callable(recipe.event)):
        followed, other = (schema.target.levels[k] for k in (target.followed, 1 - target.followed))
        if followed == 0 or str(followed).lower() in ("0", "false"):
            warn(
                f"monotone= constrains the probability of {followed!r} in {schema.target.name!r}, "
                f"since no event is named. Give event={other!r} to constrain that of {other!r}, "
                f"or event={followed!r} to keep this."
            )
    # With one class nothing can move; and the search compares the second class's share.
    return directions * (0 if n_classes == 1 else -1 if n_classes and target.followed == 0 else 1)


def _class_weights(recipe: Recipe[Stats], rows: Rows) -> tuple[float, ...]:
    """The factor for each class's rows, if any. "balanced" makes the classes equally heavy."""
    target, factors = rows.schema.target, np.ones(len(rows.schema.target.levels))
    if recipe.class_weight == "balanced":
        counts = sum_by(rows.classes.astype(np.intp), rows.weights, len(factors))
        factors = np.where(counts, quotient(counts.sum() / np.count_nonzero(counts), counts), 1.0)
    else:
        for label, factor in recipe.class_weight or ():
            factors[_class_code(label, target, "class_weight")] = factor
    return tuple(factors.tolist()) if recipe.class_weight else ()


def reweighted(rows: Rows, target: Target[Any]) -> Rows:
    """The rows under the class weights. A class that only validation rows have keeps its weight."""
    if not target.class_weights:
        return rows
    factor = np.append(target.class_weights, 1.0).take(rows.classes, mode="clip")
    weights = rows.weights_or_ones() * factor
    if not weights.any():
        raise DataError("class_weight is zero for every row. Give some class a positive weight.")
    weighted = evolve(rows, weights=weights)
    return weighted if weights.all() else weighted.take(weights.nonzero()[0])


def _cost_matrix(costs: Costs, target: Column) -> CostMatrix | None:
    """A mistake that is not listed costs 1, and a right answer 0."""
    if not costs:
        return None
    matrix = 1 - np.eye(len(target.levels))
    for (true, predicted), cost in costs:
        matrix[_class_code(true, target, "costs"), _class_code(predicted, target, "costs")] = cost
    if len(matrix) == 1:
        return None
    for label, row in zip(target.levels, matrix, strict=True):
        if not row.any():
            raise ValueError(
                f"costs makes every answer free for the class {label!r}. Give some mistake on it "
                "a positive cost, or leave its rows out."
            )
    return tuple(map(tuple, matrix.tolist()))


def _complete_rows(rows: Rows) -> Rows:
    """The rows without a missing value, ignoring any column that has nothing else."""
    gaps = {c.name: np.isnan(rows.features.column(f)) for f, c in enumerate(rows.schema.features)}
    gaps = {name: gap for name, gap in gaps.items() if gap.any() and not gap.all()}
    if not gaps:
        return rows
    complete = (~np.any(list(gaps.values()), axis=0)).nonzero()[0]
    if not len(complete):
        worst = max(gaps, key=lambda name: gaps[name].sum())
        raise DataError(
            f"missing='drop' leaves no rows: each lacks a value, most often in {worst!r} "
            f"({gaps[worst].sum()} of {len(rows)}). Leave that column out, or use another policy."
        )
    return rows.take(complete)


def _with_fills(rows: Rows) -> Rows:
    """The rows under a schema in which a column without a fill has its weighted mean or mode."""
    weights, columns = rows.weights_or_ones(), list(rows.schema.features)
    for f, column in enumerate(columns):
        if column.fill is None:
            columns[f] = evolve(column, fill=_fill(column, rows.features.column(f), weights))
    return evolve(rows, schema=evolve(rows.schema, features=tuple(columns)))


def fill_row(schema: Schema) -> Matrix:
    return Matrix.of([np.array([encode_value(c.fill, c)], dtype=float) for c in schema.features], 1)


def _filled(rows: Rows) -> Matrix:
    columns = map(rows.features.column, range(len(rows.schema.features)))
    fills = zip(columns, fill_row(rows.schema).cells, strict=True)
    filled = [np.where(np.isnan(values), fill, values) for values, fill in fills]
    return Matrix.of(filled, len(rows))


def _fill(column: Column, values: Floats, weights: Floats) -> Label | None:
    finite = np.isfinite(values)
    values, shares = values[finite], quotient(weights[finite], weights[finite].sum())
    if not len(values):
        return None
    if column.is_categorical:
        by_level = sum_by(values.astype(np.intp), shares, len(column.levels))
        return column.levels[int(first_best(by_level, TIE))]
    # Rounded against the column's size, so that the order of the rows cannot nudge it across a
    # value that it should equal.
    size = float(np.abs(values).max())
    mean = round(float((values * shares).sum()), 13 - int(f"{size:e}".partition("e")[2]))
    mean = float(np.clip(mean, values.min(), values.max())) + 0.0
    step = step_of(column)
    return column.decode(round(mean / step) * step if step else mean)


def _class_code(label: Label, target: Column, option: str) -> int:
    if label not in codes_of(target):
        raise DataError(
            f"{option} names {label!r}, which is no class of {target.name!r}. "
            f"{suggestion(label, target.levels)}"
        )
    return codes_of(target)[label]
