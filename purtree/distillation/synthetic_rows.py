"""Plausible new rows, each cell of which is a real one (after MUNGE: Bucilua et al., 2006)."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import narwhals as nw
import numpy as np
from sklearn.neighbors import NearestNeighbors

from purtree.data.categorical import Categorical
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.data.tables import Table
from purtree.support.arrays import Floats, Ints
from purtree.tree.schema import Column

_MOST_COPIES, _MOST_MADE_ROWS, _MOST_MADE_CELLS = 10, 100_000, 10_000_000
_NEIGHBOURS, _DONORS = 10, 3
_MOST_LEVELS, _LEVEL_SCALE = 20, 0.7
_MOST_ONE_HOT_LEVELS = 100


def sources_of_cells(rows: Rows, draws: np.random.Generator) -> Ints:
    """The real row that each cell comes from, `[copy, row, feature]`. Copy 0 is the table itself.

    A copy of a row draws three donors among its nearest neighbours, and takes half its cells from
    them. A large table needs fewer copies, or none.
    """
    n_rows, n_features = len(rows), len(rows.schema.features)
    own = np.broadcast_to(np.arange(n_rows)[None, :, None], (1, n_rows, n_features))
    n_copies = min(_MOST_COPIES, _MOST_MADE_ROWS // n_rows, _MOST_MADE_CELLS // own.size)
    if n_rows < 2 or n_copies < 2:
        return own
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, n_rows - 1), algorithm="brute")
    near = search.fit(_coordinates(rows)).kneighbors(return_distance=False)
    picks = draws.integers(near.shape[1], size=(n_copies, n_rows, _DONORS))
    donors = np.take_along_axis(near[None], picks, axis=2)
    shape = (n_copies, n_rows, n_features)
    donor = np.take_along_axis(donors, draws.integers(_DONORS, size=shape), axis=2)
    return np.concatenate([own, np.where(draws.random(shape) < 0.5, donor, own)])


def made_features(rows: Rows, sources: Ints) -> Matrix:
    if len(sources) == 1:
        return rows.features
    columns = [rows.features.column(f)[sources[:, :, f].ravel()] for f in range(sources.shape[2])]
    return Matrix.of(columns, len(columns[0]))


def one_hot(codes: Floats, levels: Floats) -> Floats:
    return np.equal(codes[:, None], levels).astype(np.float64)


def commonest(codes: Floats, most: int) -> Floats:
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[(-counts).argsort(kind="stable")[:most]]


def _coordinates(rows: Rows) -> Floats:
    """Standardised ranks, with a missing value in the middle, and a column for a common level."""

    def of_feature(column: Column, values: Floats) -> Floats:
        is_missing = np.isnan(values)
        lacking = [is_missing * _LEVEL_SCALE] if is_missing.any() else []
        if column.kind == "nominal":
            indicators = one_hot(values, commonest(values, _MOST_LEVELS))
            return np.column_stack([indicators * _LEVEL_SCALE, *lacking])
        known = np.sort(values[~is_missing])
        centred = known.searchsorted(values) + known.searchsorted(values, "right") - len(known)
        rank = np.where(is_missing, 0, centred)
        return np.column_stack([rank / (rank.std() or 1), *lacking])

    columns = enumerate(rows.schema.features)
    return np.hstack([of_feature(column, rows.features.column(f)) for f, column in columns])


def table_like(X: Table, names: Sequence[str], sources: Ints) -> Any:
    """A table of X's own kind, with its features, whose cells come from `sources[row, feature]`."""
    if isinstance(X, Mapping):
        keys = {str(key): key for key in X}
        by_name = zip(names, sources.T, strict=True)
        return {keys[name]: _taken(X[keys[name]], rows) for name, rows in by_name}
    if isinstance(X, np.ndarray) and X.dtype.names:
        table = X[list(names)][sources[:, 0]]
        for name, rows in zip(names, sources.T, strict=True):
            table[name] = X[name][rows]
        return table
    if isinstance(X, np.ndarray | list | tuple):
        array = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
        cells = array[sources, [int(name[1:]) for name in names]]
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
            return one_hot(values, commonest(seen, _MOST_ONE_HOT_LEVELS))
        finite = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.zeros(1)
        values = values.clip(finite.min(), finite.max())
        if keeps_missing or not np.isnan(seen).any():
            return values if keeps_missing else np.nan_to_num(values, nan=np.median(finite))
        return np.column_stack([np.nan_to_num(values, nan=np.median(finite)), np.isnan(values)])

    columns = enumerate(real.schema.features)
    encoded = [of_feature(c, real.features.column(f), features.column(f)) for f, c in columns]
    return np.column_stack(encoded)


def _taken(values: Any, rows: Ints) -> object:
    if isinstance(values, np.ndarray):
        return values[rows]
    if (series := nw.from_native(values, series_only=True, pass_through=True)) is not values:
        return nw.maybe_reset_index(series[rows]).to_native()
    cells = list(map(list(values).__getitem__, rows.tolist()))
    if isinstance(values, Categorical):
        return Categorical(cells, levels=values.levels, ordered=values.ordered)
    return cells
