"""Rows with their targets and weights, for training or for scoring."""

from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import Any, TypeAlias, cast

import numpy as np
from attrs import evolve, field, frozen

from purtree.data.cells import Cells, Coded, ManyCells
from purtree.data.errors import DataError
from purtree.data.features import Matrix, describe, encode_features
from purtree.data.scalars import family
from purtree.data.tables import Columns, Table, Values, read_table, stored_index
from purtree.support.arrays import Bools, Floats, Ints
from purtree.support.checks import suggestion
from purtree.tree.meaning import FeatureValues
from purtree.tree.schema import Column, Label, Schema

Declared: TypeAlias = Iterable[str] | Mapping[str, Iterable[object]]

# Each row's target as a number: its own, or its class's position. Or several, `[row, column]`.
Targets: TypeAlias = Ints | Floats


@frozen(eq=False)
class Rows:
    """`table_row` is each row's place among the `n_given` rows of the input."""

    schema: Schema
    features: Matrix
    target: Targets
    weights: Floats | None
    table_row: Ints
    n_given: int
    target_names: tuple[str, ...] = ()  # if the target is read as a table
    declared: frozenset[str] = frozenset()  # the columns that were given as categories
    given_target: Targets | None = None  # if `target` is a transformed one, as for survival
    # These two number a label for each of the `n_given` rows.
    groups: Ints | None = None  # the rows of a group must share a fold
    fold_labels: Mapping[str, Ints] = field(factory=dict)  # by the name of their column

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Ints) -> "Rows":
        return evolve(
            self,
            features=self.features.take(rows),
            target=self.target[rows],
            weights=None if self.weights is None else self.weights[rows],
            table_row=self.table_row[rows],
            given_target=None if self.given_target is None else self.given_target[rows],
        )

    def copy(self) -> "Rows":
        """Rows that share no memory with the caller's table."""
        features = evolve(self.features, cells=self.features.cells.copy())
        return evolve(self, features=features, target=self.target.copy())

    @property
    def classes(self) -> Ints:
        """The target, where it is known to be a class."""
        return cast("Ints", self.target)

    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def absent_values(self) -> FeatureValues:
        """Each level that no row has, and None for each feature that no row lacks."""
        absent: list[tuple[str, Label | None]] = []
        is_complete = not np.isnan(self.features.cells).any()  # faster than column by column
        for f, column in enumerate(self.schema.features):
            values = self.features.column(f)
            if is_complete or not np.isnan(values).any():
                absent.append((column.name, None))
            if column.levels:
                codes = values[values < len(column.levels)].astype(np.intp)
                is_unused = np.bincount(codes, minlength=len(column.levels)) == 0
                absent += [(column.name, level) for level in compress(column.levels, is_unused)]
        return tuple(absent)


def training_rows(
    X: Table,
    y: str | Values,
    weights: str | Values | None,
    categorical: Declared,
    read_target: Callable[[Any, Floats | None], tuple[Column, Targets]],
    *,
    as_table: bool = False,
    aside: Iterable[str] = (),
) -> Rows:
    """Read a training table and infer its schema. Rows of zero weight are left out unread.

    `read_target` gets one column's cells, or `as_table` the `ManyCells` of all the target's. The
    columns that are set `aside` are no features.
    """
    table = read_table(X)
    y = _unlisted(table, y)
    target = _target_table(table, y) if as_table else _target_cells(table, y)
    row_weights, kept = _read_weights(table, weights)
    others = _names_among(y, weights, *_listed_names(y) * as_table)
    not_features = stored_index(table.readers, X).union(others, aside)
    names = [name for name in table.readers if name not in not_features]
    if not names:
        raise DataError("The table has no feature columns. Give at least one beside the target.")
    declared = _declarations(categorical, [*names, target.name])

    def prepared(cells: Cells) -> Cells:
        cells = cells if len(kept) == table.n_rows else cells.take(kept)
        if cells.name not in declared:
            return cells
        coded, levels = cells.coded(), declared[cells.name]
        if levels is None:
            return evolve(coded, categorical=True)
        return coded.declare(levels, ordered=coded.ordered)

    def feature(name: str) -> tuple[Column, Floats, bool]:
        cells = prepared(table.read(name))
        return *describe(cells), isinstance(cells, Coded) and cells.categorical

    columns, encoded, is_declared = zip(*map(feature, names), strict=True)
    if table.matrix is not None and len(kept) == table.n_rows and declared.keys() <= {target.name}:
        features = Matrix.over(table.matrix, np.array([int(name[1:]) for name in names]))
    else:
        features = Matrix.of(encoded, len(kept))
    if isinstance(target, ManyCells):
        described, targets = read_target(target.take(kept), row_weights)
    else:
        described, targets = read_target(prepared(target), row_weights)
    target_names = tuple(cells.name for cells in getattr(target, "columns", ()))
    schema, as_declared = Schema(columns, described), frozenset(compress(names, is_declared))
    return Rows(
        schema, features, targets, row_weights, kept, table.n_rows, target_names, as_declared
    )


def scoring_rows(
    X: Table,
    y: str | Values,
    weights: str | Values | None,
    schema: Schema,
    needed: tuple[str, ...],
    read_target: Callable[[Any], tuple[Column, Targets]],
    *,
    as_table: bool = False,
) -> Rows:
    """Read labelled rows by a tree's schema."""
    table = read_table(X)
    y = _unlisted(table, y)
    cells = _target_table(table, y) if as_table else _target_cells(table, y)
    row_weights, kept = _read_weights(table, weights)
    not_features = _names_among(y, weights, *(_listed_names(y) if as_table else ()))
    features = encode_features(table, schema, needed, not_features)
    features = features if len(kept) == table.n_rows else features.take(kept)
    target, targets = read_target(cells.take(kept))
    return Rows(evolve(schema, target=target), features, targets, row_weights, kept, table.n_rows)


def _names_among(*given: str | Values | None) -> list[str]:
    return [value for value in given if isinstance(value, str)]


def is_several(X: Table, y: object) -> bool:
    """Whether a numeric target is given as two or more columns, or as their names."""
    if isinstance(y, list | tuple):
        names = _listed_names(y)
        if names:  # a row's worth of text that names no column is a target of text
            return len(names) > 1 and not set(names).isdisjoint(read_table(X).readers)
        return bool(y) and np.ndim(y[0]) == 1 and len(y[0]) > 1
    shape = (0, len(y)) if isinstance(y, Mapping) else getattr(y, "shape", ())
    return len(shape) == 2 and max(shape[1:]) > 1


def _listed_names(y: object) -> list[str]:
    is_listed = isinstance(y, list | tuple) and all(isinstance(name, str) for name in y)
    return list(cast("list[str]", y)) if is_listed else []


def _unlisted(table: Columns, y: str | Values) -> str | Values:
    """A list of one name is that column, unless it could be the label of a table's only row."""
    is_single = isinstance(y, list | tuple) and len(y) == 1 and table.n_rows > 1
    names = _listed_names(y) if is_single else []
    return names[0] if names else y


def _target_table(table: Columns, y: str | Values) -> ManyCells:
    if names := _listed_names(y):
        return ManyCells(tuple(_target_cells(table, name) for name in names))
    if isinstance(y, np.ndarray) and y.dtype.names:  # scikit-survival puts its boolean event first
        fields = [(name, y[name]) for name in y.dtype.names]
        y = dict(sorted(fields, key=lambda pair: pair[1].dtype == bool))
    if not is_several({}, y) and not isinstance(y, Mapping):
        return ManyCells((_target_cells(table, y),))
    own = read_table(cast("Table", y))
    if own.n_rows != table.n_rows or not own.n_rows:
        raise DataError(
            f"The target has {own.n_rows} rows, and the table {table.n_rows}. Give both the same."
        )
    table.check_order(y, "y")
    columns = map(own.read, own.readers)
    named = (evolve(c, name="y" + c.name[1:]) if own.by_position else c for c in columns)
    return ManyCells(tuple(named))


def _target_cells(table: Columns, y: str | Values) -> Cells:
    if table.n_rows == 0:
        raise DataError("The table has no rows. Give at least one.")
    own_name = getattr(y, "name", None)
    name = own_name if isinstance(own_name, str) and own_name else "y"
    while name in table.readers:
        name += "_"
    return table.beside(y, name)


def _read_weights(table: Columns, weights: str | Values | None) -> tuple[Floats | None, Ints]:
    """The positive weights (None if all are one), and the rows that have them."""
    if weights is None:
        return None, np.arange(table.n_rows)
    cells = table.beside(weights, "weights")
    example = cells.example()
    if example is not None and family(example) not in ("numbers", "booleans"):
        raise DataError(f"The weights {cells.name!r} hold {example!r}. Give numbers.")
    numbers = cells.floats()
    bad = (~np.isfinite(numbers) | (numbers < 0)).nonzero()[0]
    if len(bad):
        raise DataError(
            f"The weights {cells.name!r} hold {numbers[bad[0]]} in row {bad[0]}. "
            "Give finite weights of zero or more."
        )
    kept = numbers.nonzero()[0]
    if not len(kept):
        raise DataError(f"The weights {cells.name!r} are all zero. Give some row a positive one.")
    if not 1e-280 <= numbers[kept].min() <= numbers.max() <= 1e280:
        raise DataError(
            f"The weights {cells.name!r} run from {numbers[kept].min()} to {numbers.max()}, too "
            "extreme to add up. Rescale them to lie between 1e-280 and 1e280."
        )
    return None if (numbers[kept] == 1).all() else numbers[kept], kept


def _declarations(categorical: Declared, names: list[str]) -> dict[str, Iterable[object] | None]:
    declared: dict[str, Iterable[object] | None]
    if isinstance(categorical, Mapping):
        declared = {str(name): levels for name, levels in categorical.items()}
    else:
        listed = [categorical] if isinstance(categorical, str) else categorical
        declared = dict.fromkeys(map(str, listed))
    for name, levels in declared.items():
        if name not in names:
            raise DataError(f"categorical= names {name!r}, no column. {suggestion(name, names)}")
        is_listed = isinstance(levels, Iterable) and not isinstance(levels, str | set)
        if levels is not None and not is_listed:
            raise DataError(f"categorical= maps {name!r} to {levels!r}. Give a list of levels.")
    return declared


def check_complete(name: str, missing: Bools) -> None:
    if missing.any():
        raise DataError(
            f"The target {name!r} is missing in {missing.sum()} of {len(missing)} rows. "
            "Leave those rows out, or fill them in."
        )
