"""Any kind of table as named columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set, Sized
from functools import partial
from typing import Any, Never, Protocol, TypeAlias, cast

import numpy as np
from attrs import evolve, frozen

from purtree.data.categorical import Categorical
from purtree.data.cells import Cells, from_array, from_objects
from purtree.data.errors import DataError, warn
from purtree.support.arrays import Floats
from purtree.support.checks import suggestion

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


class Frame(Protocol):
    """An array, or a pandas, polars or pyarrow table."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Values: TypeAlias = Iterable[object]


class Listed(Protocol):
    """A list or tuple of rows. Text is a sequence too, but its `in` takes only text."""

    def __getitem__(self, index: int, /) -> Sequence[object]: ...

    def __contains__(self, value: object, /) -> bool: ...

    def count(self, value: Never, /) -> int: ...


Table: TypeAlias = Frame | Mapping[str, Values] | Listed


@frozen(eq=False)
class Columns:
    """A table's columns. Each is read on demand, so one that nobody needs can hold anything."""

    readers: dict[str, Callable[[], Cells]]
    n_rows: int
    by_position: bool = False  # it came without names, so they are x0, x1 and so on
    matrix: Floats | None = None  # [row, column]: the table itself, if it is all float64
    source: object = None  # the data frame

    def read(self, name: str) -> Cells:
        if name not in self.readers:
            raise DataError(f"The table has no column {name!r}. {suggestion(name, self.readers)}")
        return self.readers[name]()

    def beside(self, values: str | Values, name: str) -> Cells:
        """A target or weights: a column's name, or one value for each row."""
        if isinstance(values, str):
            return self.read(values)
        cells = read_cells(values, name)
        if len(cells) != self.n_rows:
            raise DataError(
                f"{name!r} has {len(cells)} values, but the table has {self.n_rows} rows. "
                "Give one value for each row."
            )
        self.check_order(values, name)
        return cells

    def check_order(self, values: object, name: str) -> None:
        """Warn if pandas would pair these values with other rows than their positions do."""
        own: Any = getattr(self.source, "index", None)
        other: Any = getattr(values, "index", None)
        if not hasattr(own, "equals") or not hasattr(other, "equals") or own.equals(other):
            return
        if Counter(own) == Counter(other):
            warn(
                f"{name!r} and the table hold the same pandas index in different orders, but rows "
                "are paired by position. Align them first, as in y.loc[X.index]."
            )


def read_table(table: Table) -> Columns:
    if isinstance(table, Mapping):
        return _from_mapping(table)
    if isinstance(table, np.ndarray | list | tuple):
        return _from_rows(table)
    # Imported here: it takes as long to load as all the rest, and arrays don't need it.
    from purtree.data.frames import frame_columns

    found = frame_columns(table)
    if found is None:
        raise DataError(
            f"A {type(table).__name__} is not a table. Give a dense 2-D array, a mapping of "
            "columns, or a pandas, polars or pyarrow table."
        )
    return evolve(_named(*found), source=table)


def stored_index(names: Iterable[str], source: object) -> set[str]:
    """The columns in which pandas or Dask stored an index, on the way to Arrow or Parquet."""
    stated = getattr(getattr(source, "schema", None), "pandas_metadata", None) or {}
    listed = stated.get("index_columns", ())
    return {name for name in names if name in listed or _UNNAMED_INDEX.fullmatch(str(name))}


def read_cells(values: object, name: str) -> Cells:
    if isinstance(values, Categorical):
        return from_objects(values, name).coded().declare(values.levels, ordered=values.ordered)
    if isinstance(values, np.ndarray):
        return from_array(values, name)
    if isinstance(values, list | tuple | range):
        return from_objects(values, name)
    from purtree.data.frames import series_cells

    cells = series_cells(values, name)
    if cells is not None:
        return cells
    return from_objects(list(_sequence(values, name)), name)


def _sequence(values: object, name: str) -> Collection[object]:
    is_single = isinstance(values, str | bytes) or getattr(values, "ndim", 1) == 0
    is_listed = isinstance(values, Sized) and not isinstance(values, Set | Mapping)
    if is_single or not is_listed:
        raise DataError(
            f"{name!r} is {values!r:.60}, not a sequence. Give one value a row, or for a target or "
            "weights the column's name as text. For a single row, use predict_one."
        )
    return cast("Collection[object]", values)


def _named(readers: list[tuple[str, Callable[[], Cells]]], n_rows: int) -> Columns:
    by_name = dict(readers)
    if len(by_name) < len(readers):
        repeated = Counter(name for name, _ in readers).most_common(1)[0][0]
        raise DataError(f"The table repeats the column name {repeated!r}. Rename one.")
    return Columns(by_name, n_rows)


def _from_mapping(table: Mapping[str, Values]) -> Columns:
    lengths = {len(_sequence(values, name)): name for name, values in table.items()}
    if len(lengths) > 1:
        found = " and ".join(f"{name!r} has {n}" for n, name in lengths.items())
        raise DataError(f"The columns differ in length: {found} values. Give each one a row.")
    readers: list[tuple[str, Callable[[], Cells]]] = [
        (str(name), partial(read_cells, values, str(name))) for name, values in table.items()
    ]
    return _named(readers, next(iter(lengths), 0))


def _from_rows(rows: object) -> Columns:
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping):
        raise DataError(
            "The table is a list of mappings. Give a mapping of columns, or pandas.DataFrame(rows)."
        )
    # Lists go through objects, where numpy would turn a mix of numbers and text into text.
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    array = np.asarray(array) if isinstance(array, np.matrix) else array  # whose columns stay 2-D
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise DataError(
            f"The table has the shape {array.shape}, but needs rows and columns. Give rows of "
            "equal length, a mapping of columns, or X.reshape(-1, 1) for a single feature."
        )
    readers: dict[str, Callable[[], Cells]] = {
        f"x{i}": partial(from_array, array[:, i], f"x{i}") for i in range(array.shape[1])
    }
    is_plain = type(array) is np.ndarray and array.dtype == np.float64
    return Columns(readers, len(array), by_position=True, matrix=array if is_plain else None)
