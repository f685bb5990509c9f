"""Plausible new rows, each cell of which is a real one (after MUNGE: Bucilua et al., 2006)."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.support.arrays import Floats, Ints
from purtree.tree.schema import Column

_MOST_COPIES, _MOST_MADE_ROWS, _MOST_MADE_CELLS = 10, 100_000, 10_000_000
_NEIGHBOURS, _DONORS = 10, 3
_MOST_LEVELS, _LEVEL_SCALE = 20, 0.7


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
    donors = np.take_along_axis(
        near[None], draws.integers(near.shape[1], size=(n_copies, n_rows, _DONORS)), axis=2
    )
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
        lacking = [is_missing * _LEVEL_SCALE] * bool(is_missing.any())
        if column.kind == "nominal":
            return np.column_stack(
                [one_hot(values, commonest(values, _MOST_LEVELS)) * _LEVEL_SCALE, *lacking]
            )
        known = np.sort(values[~is_missing])
        rank = np.where(
            is_missing,
            0,
            known.searchsorted(values) + known.searchsorted(values, "right") - len(known),
        )
        return np.column_stack([rank / (rank.std() or 1), *lacking])

    return np.hstack(
        [
            of_feature(column, rows.features.column(f))
            for f, column in enumerate(rows.schema.features)
        ]
    )
