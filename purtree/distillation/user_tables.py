"""Made rows in the forms that a user's teacher takes."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import narwhals as nw
import numpy as np

from purtree.data.categorical import Categorical
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.data.tables import Table
from purtree.distillation.made_rows import commonest, one_hot
from purtree.support.arrays import Floats, Ints
from purtree.tree.schema import Column

_MOST_LEVELS = 100


def like(X: Table, names: Sequence[str], sources: Ints) -> Any:
    """A table of X's own kind, with its features, whose cells come from `sources[row, feature]`."""
    if isinstance(X, Mapping):
        keys = {str(key): key for key in X}
        return {
            keys[name]: _taken(X[keys[name]], rows)
            for name, rows in zip(names, sources.T, strict=True)
        }
    if isinstance(X, np.ndarray) and X.dtype.names:
        table = X[list(names)][sources[:, 0]]
        for name, rows in zip(names, sources.T, strict=True):
            table[name] = X[name][rows]
        return table
    if isinstance(X, np.ndarray | list | tuple):
        cells = (X if isinstance(X, np.ndarray) else np.array(X, dtype=object))[
            sources, [int(name[1:]) for name in names]
        ]
        return cells if isinstance(X, np.ndarray) else cells.tolist()
    frame = nw.from_native(cast("Any", X), eager_only=True)
    keys = {str(key): key for key in frame.columns}
    columns = [
        nw.maybe_reset_index(frame.get_column(keys[name])[rows].to_frame())
        for name, rows in zip(names, sources.T, strict=True)
    ]
    return nw.concat(columns, how="horizontal").to_native()


def as_numbers(real: Rows, features: Matrix, *, keeps_missing: bool) -> Floats:
    """With a column for each common level. A missing number may become the median, and a flag."""

    def of_feature(column: Column, seen: Floats, values: Floats) -> Floats:
        if column.kind == "nominal":
            return one_hot(values, commonest(seen, _MOST_LEVELS))
        finite = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.zeros(1)
        values = values.clip(finite.min(), finite.max())
        if keeps_missing or not np.isnan(seen).any():
            return values if keeps_missing else np.nan_to_num(values, nan=np.median(finite))
        return np.column_stack([np.nan_to_num(values, nan=np.median(finite)), np.isnan(values)])

    return np.column_stack(
        [
            of_feature(column, real.features.column(f), features.column(f))
            for f, column in enumerate(real.schema.features)
        ]
    )


def _taken(values: Any, rows: Ints) -> object:
    if isinstance(values, np.ndarray):
        return values[rows]
    if (series := nw.from_native(values, series_only=True, pass_through=True)) is not values:
        return nw.maybe_reset_index(series[rows]).to_native()
    cells = list(map(list(values).__getitem__, rows.tolist()))
    return (
        Categorical(cells, levels=values.levels, ordered=values.ordered)
        if isinstance(values, Categorical)
        else cells
    )
