"""What the classifier and the regressor share."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.base import clone
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

import purtree as pt
from purtree.data.errors import reworded
from purtree.data.tables import Table, read_table, stored_index
from purtree.growth.position import n_drawn
from purtree.growth.reading import fold_labels_of
from purtree.prediction.batch import features_for
from purtree.prediction.routing import travel
from purtree.prediction.table import node_table
from purtree.sklearn.options import in_parameters, recipe_for, seed_of
from purtree.support.arrays import Floats, Ints
from purtree.support.checks import check_choice
from purtree.traits import options_of
from purtree.tree.schema import positions_of
from purtree.tree.stats import S

_MOST_DENSE_CELLS = 200_000_000


if TYPE_CHECKING:  # scikit-learn has no types, so these state what users call on its classes

    class BaseEstimator:
        def get_params(self, deep: bool = True) -> dict[str, object]: ...
        def set_params(self, **params: object) -> Self: ...

    class ClassifierMixin:
        def score(
            self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
        ) -> float: ...

    RegressorMixin = ClassifierMixin
else:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

__all__ = ["ClassifierMixin", "RegressorMixin", "TreeEstimator"]


class PruningPath(Protocol):
    ccp_alphas: Floats
    impurities: Floats


class Sparse(Protocol):
    """One of SciPy's matrices."""

    @property
    def shape(self) -> tuple[int, int]: ...
    def toarray(self) -> Ints: ...


class TreeEstimator(BaseEstimator, Generic[S]):
    _criteria: ClassVar[Mapping[str, object]]
    algorithm: str
    threads: int | None
    tree_: pt.Tree[S]
    n_features_in_: int
    n_outputs_: int
    max_features_: int
    feature_names_in_: NDArray[np.object_]

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        return np.array(list(pt.importance(self.tree_).values()))

    def get_depth(self) -> int:
        check_is_fitted(self)
        return self.tree_.depth

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.tree_.n_leaves

    def apply(self, X: Table) -> Ints:
        """Each row's node, as its position in `purtree.nodes(tree_)`."""
        table = self._table(X)
        return pt.apply(self.tree_, table)

    def decision_path(self, X: Table) -> Sparse:
        """`[row, node]`: 1 for each node that the row visits, even in part."""
        given, table = self._table(X), node_table(self.tree_)
        features = features_for(table, given)
        visits = travel(table.routes, features)
        row, node = np.hstack([[each.row, table.number[each.node]] for each, _ in visits])
        shape = features.n_rows, len(table)
        visited: Sparse = csr_matrix((np.ones_like(row), (row, node)), shape)
        return visited

    def cost_complexity_pruning_path(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> PruningPath:
        """The `ccp_alphas` at which the tree shrinks, and its leaves' `impurities` at each."""
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        steps, weight = pt.prune.path(tree), tree.root.stats.weight
        alphas, impurities = np.array(steps.alphas) / weight, np.array(steps.risks) / weight
        found: PruningPath = Bunch(ccp_alphas=alphas, impurities=impurities)
        return found

    if not TYPE_CHECKING:

        def __sklearn_tags__(self) -> Tags:
            tags = super().__sklearn_tags__()
            tags.input_tags.allow_nan = tags.input_tags.sparse = True
            is_regressor = isinstance(self, RegressorMixin)
            tags.target_tags.multi_output = is_regressor and self.algorithm != "distilled"
            return tags

        def __setstate__(self, state: dict[str, object]) -> None:
            """A parameter that an older pickle lacks takes its default."""
            added = {"n_outputs_": 1, "max_features_": state.get("n_features_in_")}
            fitted = added if "tree_" in state else {}
            super().__setstate__(options_of(type(self)) | fitted | state)

    def _remember(self, parameters: dict[str, object]) -> None:
        vars(self).update({name: value for name, value in parameters.items() if name != "self"})

    def _table(self, X: Table) -> Table:
        check_is_fitted(self, "tree_")
        return table_for(self, X, reset=False)

    @reworded(in_parameters)
    def _fit(
        self, table: Table, y: Any, weights: Floats | None, make: Callable[..., pt.Recipe[S]]
    ) -> Self:
        given: dict[str, Any] = self.get_params(deep=False)
        if isinstance(criterion := given["criterion"], str):
            check_choice("criterion", criterion, tuple(self._criteria))
            given["criterion"] = self._criteria[criterion]
        names, seed = list(read_table(table).readers), seed_of(given["random_state"])
        total_weight = len(y) if weights is None else weights.sum()
        recipe = recipe_for(make, given, names, len(y), total_weight, seed)
        if isinstance(name := fold_labels_of(recipe), str):
            raise ValueError(
                f"An estimator's columns are all features. Give {name!r} by its values."
            )
        fit = partial(pt.distill, seed=seed) if self.algorithm == "distilled" else pt.fit
        declared, threads = given["categorical"], self.threads
        self.tree_ = fit(table, y, recipe, weights=weights, categorical=declared, threads=threads)
        self.n_outputs_ = len(self.tree_.meaning.columns) or 1
        self.max_features_ = min(n_drawn(recipe.max_features, len(names)), len(names))
        return self


def table_for(estimator: Any, X: Any, *, reset: bool) -> Table:
    """The columns under the tree's names. As in scikit-learn, they go by position."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        dtype = object if isinstance(X, list) else None
        X = _dense(X) if issparse(X) else check_array(X, dtype=dtype, ensure_all_finite=False)
        if X.dtype == object:
            _check_cells(X)
    elif index := stored_index(frame.columns, X):
        # An estimator from an earlier release may have been fitted on the index.
        frame = frame.drop(index.difference(() if reset else positions_of(estimator.tree_.schema)))
        X = frame.to_native()
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    by_position = [f"x{i}" for i in range(X.shape[1])]
    # shap blanks `feature_names_in_`, so a fitted estimator goes by its tree.
    own = getattr(estimator, "feature_names_in_", by_position)
    names = list(own if reset else positions_of(estimator.tree_.schema))
    if isinstance(frame, nw.DataFrame):
        columns = (column.to_native() for column in frame.iter_columns())
        return dict(zip(names, columns, strict=True))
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
