"""What the classifier and the regressor share."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted

import purtree as pt
from purtree.data.errors import reworded
from purtree.data.tables import Table, read_table
from purtree.growth.position import n_drawn
from purtree.prediction.batch import features_for
from purtree.prediction.routing import travel
from purtree.prediction.table import node_table
from purtree.sklearn.inputs import table_for
from purtree.sklearn.options import in_parameters, recipe_for, seed_of
from purtree.support.arrays import Floats, Ints
from purtree.support.options import check_choice
from purtree.traits import options_of
from purtree.tree.stats import S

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
        row, node = np.hstack(
            [[v.row, table.number[v.node]] for v, _ in travel(table.routes, features)]
        )
        visited: Sparse = csr_matrix(
            (np.ones_like(row), (row, node)), (features.n_rows, len(table))
        )
        return visited

    def cost_complexity_pruning_path(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> PruningPath:
        """The `ccp_alphas` at which the tree shrinks, and its leaves' `impurities` at each."""
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        steps, weight = pt.prune.path(tree), tree.root.stats.weight
        found: PruningPath = Bunch(
            ccp_alphas=np.array(steps.alphas) / weight, impurities=np.array(steps.risks) / weight
        )
        return found

    if not TYPE_CHECKING:

        def __sklearn_tags__(self) -> Tags:
            tags = super().__sklearn_tags__()
            tags.input_tags.allow_nan = tags.input_tags.sparse = True
            tags.target_tags.multi_output = (
                isinstance(self, RegressorMixin) and self.algorithm != "distilled"
            )
            return tags

        def __setstate__(self, state: dict[str, object]) -> None:
            """A parameter that an older pickle lacks takes its default."""
            fitted = (
                {"n_outputs_": 1, "max_features_": state.get("n_features_in_")}
                if "tree_" in state
                else {}
            )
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
        recipe = recipe_for(
            make, given, names, len(y), len(y) if weights is None else weights.sum(), seed
        )
        fit = partial(pt.distill, seed=seed) if self.algorithm == "distilled" else pt.fit
        self.tree_ = fit(
            table,
            y,
            recipe,
            weights=weights,
            categorical=given["categorical"],
            threads=self.threads,
        )
        self.n_outputs_ = len(self.tree_.meaning.columns) or 1
        self.max_features_ = min(n_drawn(recipe.max_features, len(names)), len(names))
        return self
