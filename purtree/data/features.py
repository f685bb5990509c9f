"""Feature columns as numbers: a value, a time in microseconds, or a level's position.

NaN is a missing value, and the position after the last level is a level not seen in training.
"""

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from purtree.data.cells import Cells, Coded
from purtree.data.errors import DataError
from purtree.data.scalars import as_label, as_number, check_fits, family, level_key
from purtree.data.tables import Columns
from purtree.support import layout
from purtree.support.arrays import Floats, Ints
from purtree.support.checks import suggestion
from purtree.tree.schema import DAY, Column, Kind, Label, Schema, codes_of, positions_of


@frozen(eq=False)
class Matrix:
    """Encoded features in one flat buffer, which may be the caller's own array, uncopied.

    Feature f of row r is `cells[offset[f] + r * stride]`.
    """

    cells: Floats
    offset: Ints
    stride: int
    n_rows: int

    @staticmethod
    def over(array: Floats, columns: Ints) -> "Matrix":
        """Feature f is column `columns[f]` of the array `[row, column]`."""
        n_rows, n_columns = array.shape
        if array.flags.f_contiguous:
            return Matrix(array.ravel("F"), columns * n_rows, 1, n_rows)
        return Matrix(array.ravel(), columns, n_columns, n_rows)

    @staticmethod
    def of(columns: Sequence[Floats], n_rows: int, place: Ints | None = None) -> "Matrix":
        """Feature f is `columns[place[f]]`, or by default `columns[f]`."""
        cells = np.concatenate(columns) if columns else np.zeros(n_rows)
        place = np.arange(len(columns)) if place is None else place
        return Matrix(cells, place * n_rows, 1, n_rows)

    def column(self, feature: int) -> Floats:
        return self.cells[self.offset[feature] :: self.stride][: self.n_rows]

    def at(self, feature: Ints, row: Ints) -> Floats:
        return self.cells.take(self.offset.take(feature) + row * self.stride)

    def take(self, rows: Ints) -> "Matrix":
        _, first, place = np.unique(self.offset, return_index=True, return_inverse=True)
        return Matrix.of([self.column(f)[rows] for f in first], len(rows), place)


def describe(cells: Cells) -> tuple[Column, Floats]:
    """A training column's description, and its encoding."""
    example = cells.example()
    kind = "numbers" if example is None else family(example)
    if kind in ("text", "booleans") or (isinstance(cells, Coded) and cells.categorical):
        coded = cells.coded()
        # A library without nullable integers holds them as floats.
        levels = tuple(_whole_as_int(level) for level in levels_of(coded))
        column = Column(cells.name, "ordinal" if coded.ordered else "nominal", levels)
        return column, _encode_levels(coded, column)
    numbers = cells.floats()
    found: Kind
    if kind == "numbers":
        found = "integer" if _all_multiples(numbers, 1) else "real"
    elif kind == "times":
        found = "date" if _all_multiples(numbers, DAY) else "timestamp"
    else:
        found = "utc_timestamp"
    return Column(cells.name, found), numbers


def levels_of(cells: Coded) -> tuple[Label, ...]:
    """In declared order, else sorted."""
    if cells.declared:
        return cells.labels
    distinct = {level_key(label): label for label in cells.occurring()}
    return tuple(distinct[key] for key in sorted(distinct))


def encode_features(
    table: Columns, schema: Schema, needed: Sequence[str], others: Sequence[str] = ()
) -> Matrix:
    """The needed features of a new table, matched by name. The rest are not read.

    `others` are the columns that the caller names as a target or as weights.
    """
    numbered = (name == str(place) for place, name in enumerate(table.readers))
    if schema.features[0].name == "x0" and all(numbered):  # a frame that was made from an array
        readers = {f"x{name}": reader for name, reader in table.readers.items()}
        table = evolve(table, readers=readers, by_position=True)
    if table.by_position:
        _check_positions(list(table.readers), schema, others)
    for name in needed:
        if name not in table.readers:
            raise absent_column(name, list(table.readers), needed)
    columns = [schema[name] for name in needed]
    position = np.zeros(len(schema.features), dtype=np.intp)
    features = [positions_of(schema)[name] for name in needed]
    if table.matrix is not None and columns and all(c.kind in ("real", "integer") for c in columns):
        position[features] = [int(name[1:]) for name in needed]
        return Matrix.over(table.matrix, position)
    position[features] = range(len(needed))
    return Matrix.of([_encode(table.read(c.name), c) for c in columns], table.n_rows, position)


def encode_value(value: object, column: Column) -> float:
    """One cell, as `encode_features` would read it."""
    label = as_label(value, column.name)
    if label is None:
        return math.nan
    check_fits(column, label)
    if not column.is_categorical:
        return as_number(label, column.name)
    if label in codes_of(column):
        return codes_of(column)[label]
    coded = Coded(column.name, np.array([0]), (label,))
    return int(coded.codes_in(column.levels, len(column.levels))[0])


def absent_column(name: str, present: Sequence[str], needed: Sequence[str]) -> DataError:
    spare = [other for other in present if other not in needed]
    hint = suggestion(name, spare) if spare else ""
    return DataError(
        f"The tree tests the column {name!r}, which is absent. Add it, with missing values if "
        f"need be: columns are matched by name. {hint if hint.endswith('?') else ''}".rstrip()
    )


def _check_positions(present: list[str], schema: Schema, others: Sequence[str]) -> None:
    """A column more or fewer may have moved the rest, and an array has no names to show it."""
    features = [column.name for column in schema.features]
    spare = {schema.target.name, *others}.difference(features)
    if [name for name in present if name not in spare] != features:
        raise DataError(
            f"The array has {_listed(present)}, named by position, but the tree's features are "
            f"{_listed(features)}. Give just those columns, in those positions, or a table with "
            "names, such as a mapping of columns."
        )


def _listed(names: Sequence[str]) -> str:
    shown = names if len(names) < 6 else [*names[:3], "...", names[-1]]
    return f"{layout.counted(len(names), 'column')} ({', '.join(shown)})"


def _encode(cells: Cells, column: Column) -> Floats:
    example = cells.example()
    if example is None:
        return np.full(len(cells), np.nan)
    if not column.is_categorical:
        check_fits(column, example)
        return cells.floats()
    coded = cells.coded()
    for label in coded.occurring():
        check_fits(column, label)
    return _encode_levels(coded, column)


def _encode_levels(cells: Coded, column: Column) -> Floats:
    codes = cells.codes_in(column.levels, len(column.levels))
    return np.where(codes < 0, np.nan, codes)


def _whole_as_int(level: Label) -> Label:
    return int(level) if isinstance(level, float) and level.is_integer() else level


def _all_multiples(numbers: Floats, unit: int) -> bool:
    first = float(numbers[0]) if len(numbers) else 0.0
    if first % unit > 0:  # most real columns show it at once
        return False
    units = numbers / unit
    return not (np.floor(units) < units).any()
