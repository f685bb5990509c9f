"""Columns of pandas, polars and pyarrow, read through narwhals."""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from attrs import evolve
from narwhals.exceptions import DuplicateError

from purtree.data.cells import Cells, Coded, Native, as_levels, from_array, from_objects
from purtree.data.errors import DataError


def frame_columns(table: Any) -> tuple[list[tuple[str, Callable[[], Cells]]], int] | None:
    """A data frame's columns, each read on demand, and its length; None for anything else."""
    if type(table).__module__.startswith("dask"):
        raise DataError("The table is on Dask. Use purtree.distributed, or call .compute() first.")
    try:
        frame = nw.from_native(table, pass_through=True)
    except DuplicateError as error:
        repeats = " ".join(str(error).split())
        raise DataError(f"The table repeats a column name. {repeats}. Rename one.") from None
    if isinstance(frame, nw.LazyFrame):
        raise DataError(
            f"The table is a lazy {type(table).__name__}. Collect it into memory first."
        )
    if not isinstance(frame, nw.DataFrame):
        return None

    def read(name: str) -> Cells:
        return _from_series(frame.get_column(name), str(name))

    return [(str(name), partial(read, name)) for name in frame.columns], len(frame)


def series_cells(values: Any, name: str) -> Cells | None:
    """A library's series as cells; None for anything else."""
    arrow = nw.dependencies.get_pyarrow()
    if arrow is not None and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    pandas = nw.dependencies.get_pandas()
    if pandas is not None and isinstance(
        values, pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        values = pandas.Series(values)
    found = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(found, nw.DataFrame):
        if len(found.columns) != 1:
            raise DataError(f"{name!r} is a table of {len(found.columns)} columns. Give just one.")
        found = found.get_column(found.columns[0])
    return _from_series(found, name) if isinstance(found, nw.Series) else None


def _from_series(series: nw.Series[Any], name: str) -> Cells:
    series = _in_plain_arrow(series)
    native, dtype = series.to_native(), series.dtype
    # narwhals judges a column of objects by a sample, which would hide mixed values.
    if isinstance(getattr(native, "dtype", None), np.dtype):
        return from_array(native.to_numpy(), name)
    if dtype in (nw.Categorical, nw.Enum):
        return _from_categories(series, name)
    if dtype == nw.String:
        return _from_text(series, name)
    if isinstance(dtype, nw.Datetime):
        zoned = dtype.time_zone is not None
        if zoned:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return _from_native(series, name, utc=zoned)
    is_integer = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    if is_integer or dtype.is_float() or dtype == nw.Date:
        return _from_native(series, name)
    return from_objects(series.to_list(), name)


def _in_plain_arrow(series: nw.Series[Any]) -> nw.Series[Any]:
    """Few of Arrow's functions take string views, and pandas has few for Arrow's dictionaries."""
    native, pa = series.to_native(), nw.dependencies.get_pyarrow()
    kind = getattr(getattr(native, "dtype", None), "pyarrow_dtype", getattr(native, "type", None))
    if pa is None or not isinstance(kind, pa.DataType):
        return series
    is_coded = pa.types.is_dictionary(kind)
    if not is_coded and str(kind) != "string_view":
        return series
    is_chunked = isinstance(native, pa.ChunkedArray)
    chunks = native if is_chunked else pa.chunked_array(native.array.__arrow_array__())
    if "string_view" in str(kind):
        text = pa.large_string()
        wanted = pa.dictionary(kind.index_type, text, kind.ordered) if is_coded else text
        chunks = chunks.cast(wanted)
    plain: nw.Series[Any] = nw.from_native(chunks, series_only=True)
    return plain


def _from_native(series: nw.Series[Any], name: str, *, utc: bool = False) -> Cells:
    """Nulls are set aside first, since they would turn exact integers into floats."""
    masked = series.is_null().to_numpy()
    known = series.drop_nulls().to_numpy()
    if known.dtype == object:
        return from_objects(series.to_list(), name)
    if not masked.any():
        return Native(name, known, utc=utc)
    values = np.zeros(len(series), dtype=known.dtype)
    values[~masked] = known
    return Native(name, values, masked, utc)


def _from_text(series: nw.Series[Any], name: str) -> Coded:
    if series.implementation.is_pandas():  # several times quicker than the general way
        found, distinct = series.to_native().factorize()
        return Coded(name, found, tuple(distinct.tolist()))
    known = series.drop_nulls()
    labels = known.unique().to_list()
    codes = np.full(len(series), -1)
    if labels:
        replaced = known.replace_strict(labels, list(range(len(labels))), return_dtype=nw.Int64)
        codes[~series.is_null().to_numpy()] = replaced.to_numpy()
    return Coded(name, codes, tuple(labels))


def _from_categories(series: nw.Series[Any], name: str) -> Coded:
    native, ordered = series.to_native(), nw.is_ordered_categorical(series)
    if getattr(getattr(native, "dtype", None), "name", None) == "category":
        codes = native.cat.codes.to_numpy().astype(np.intp)
        return Coded(name, codes, as_levels(native.cat.categories, name), True, True, ordered)
    cells = from_objects(series.to_list(), name).coded()
    # An unordered dictionary lists its levels as they first occur, which declares nothing.
    if not ordered or (series.implementation.is_polars() and series.dtype != nw.Enum):
        return evolve(cells, categorical=True)
    return cells.declare(series.cat.get_categories().to_list(), ordered=True)
