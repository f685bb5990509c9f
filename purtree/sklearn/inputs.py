"""Tables, targets and weights, by scikit-learn's conventions."""

import math
from collections.abc import Collection
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from purtree.data.tables import Table
from purtree.support.arrays import Floats
from purtree.tree.schema import positions_of

_MOST_DENSE_CELLS = 200_000_000


def table_for(estimator: Any, X: Any, *, reset: bool) -> Table:
    """The columns under the tree's names. As in scikit-learn, they go by position."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        X = (
            _dense(X)
            if issparse(X)
            else check_array(
                X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False
            )
        )
        if X.dtype == object:
            _check_cells(X)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    by_position = [f"x{i}" for i in range(X.shape[1])]
    # shap blanks `feature_names_in_`, so a fitted estimator goes by its tree.
    names = list(
        getattr(estimator, "feature_names_in_", by_position)
        if reset
        else positions_of(estimator.tree_.schema)
    )
    if isinstance(frame, nw.DataFrame):
        return dict(
            zip(names, (column.to_native() for column in frame.iter_columns()), strict=True)
        )
    table: Table = X if names == by_position else dict(zip(names, X.T, strict=True))
    return table


def targets_for(estimator: object, y: ArrayLike | None, *, several: bool) -> NDArray[Any]:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    targets: NDArray[Any] = check_array(y, ensure_2d=False, dtype=None, input_name="y")
    if targets.ndim == 2 and targets.shape[1] > 1:
        if several:
            return targets
        raise ValueError(
            f"y has {targets.shape[1]} labels a row, and a tree predicts one. Wrap it in "
            f"MultiOutputClassifier."
        )
    column: NDArray[Any] = column_or_1d(targets, warn=True)
    return column


def weights_for(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}. Give one for each of {n_rows} rows."
        )
    return np.broadcast_to(weights, n_rows)


def _dense(X: Any) -> Floats:
    if math.prod(X.shape) > _MOST_DENSE_CELLS:
        raise ValueError(
            f"A sparse X is made dense, up to {_MOST_DENSE_CELLS:,} cells, and this one has the "
            f"shape {X.shape}. Pass text columns as they are, with no one-hot encoding, or give "
            f"fewer rows at once."
        )
    dense: Floats = check_array(X, accept_sparse="csc", dtype=np.float64, input_name="X").toarray()
    return dense


def _check_cells(X: NDArray[np.object_]) -> None:
    """scikit-learn's conventions ask for a TypeError here, where purtree gives a DataError."""
    for kind in set(map(type, X.flat)):
        if issubclass(kind, Collection) and not issubclass(kind, str):
            raise TypeError(
                f"X holds a {kind.__name__}, but each cell of this argument must be a string, a "
                "number, a boolean or a time. Convert it."
            )
