"""scikit-learn estimators around `fit` (the extra `sklearn`)."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, cast

import narwhals.stable.v2 as nw
import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike, NDArray

import purtree as pt
from purtree.data.rows import Declared
from purtree.data.tables import Table
from purtree.recipes import CLASS_RECIPES, NUMBER_RECIPES, Amounts
from purtree.support.arrays import Floats, Ints
from purtree.support.extras import needs_extra
from purtree.support.options import check_amount, check_choice
from purtree.traits import Trait, has, options_of
from purtree.tree.schema import codes_of
from purtree.tree.splits import MissingPolicy
from purtree.tree.stats import S

with needs_extra("sklearn"):
    from sklearn.utils import Tags, check_random_state
    from sklearn.utils.class_weight import compute_sample_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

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

__all__ = ["TreeClassifier", "TreeRegressor"]

_PARTS = ("criterion", "split_numeric", "split_categorical", "select", "missing")
_LIMITS = ("max_depth", "min_leaf_weight", "min_gain", "min_impurity")
_CLASS_CRITERIA = {
    "gini": pt.criteria.gini,
    "entropy": pt.criteria.entropy,
    "log_loss": pt.criteria.entropy,
    "misclassification": pt.criteria.misclassification,
}
_REGRESSION_CRITERIA = {"squared_error": pt.criteria.squared_error, "poisson": pt.criteria.poisson}


class _TreeEstimator(BaseEstimator, Generic[S]):
    _criteria: ClassVar[Mapping[str, object]]

    threads: int | None
    tree_: pt.Tree[S]
    n_features_in_: int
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

    if not TYPE_CHECKING:

        def __sklearn_tags__(self) -> Tags:
            tags = super().__sklearn_tags__()
            tags.input_tags.allow_nan = True
            return tags

        def __setstate__(self, state: dict[str, object]) -> None:
            """A parameter that an older pickle lacks takes its default."""
            super().__setstate__(options_of(type(self)) | state)

    def _remember(self, parameters: dict[str, object]) -> None:
        vars(self).update({name: value for name, value in parameters.items() if name != "self"})

    def _table(self, X: Any, *, reset: bool = False) -> Table:
        """The columns under the tree's names. As in scikit-learn, they go by position."""
        if not reset:
            check_is_fitted(self, "tree_")
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            columns = [column.to_native() for column in frame.iter_columns()]
        else:
            X = check_array(
                X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False
            )
            if X.dtype == object:
                _check_cells(X)
            columns = list(X.T)
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(len(columns))])
        is_as_is = isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_")
        table: Table = X if is_as_is else dict(zip(names, columns, strict=True))
        return table

    def _targets(self, y: ArrayLike | None) -> NDArray[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        targets: NDArray[Any] = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        return targets

    def _fit(self, table: Table, y: Any, weights: Any, make: Callable[..., pt.Recipe[S]]) -> Self:
        given: dict[str, Any] = self.get_params(deep=False)
        options = {name: given[name] for name in (*_PARTS, *_LIMITS) if given[name] is not None}
        if isinstance(criterion := given["criterion"], str):
            by_name = self._criteria
            check_choice("criterion", criterion, tuple(by_name))
            options["criterion"] = by_name[criterion]
        check_amount(
            "min_weight_fraction_leaf", share := given["min_weight_fraction_leaf"], most=0.5
        )
        if share:
            least = share * (len(y) if weights is None else weights.sum())
            options["min_leaf_weight"] = max(given["min_leaf_weight"], least)
        if (rows := _rows(given["min_samples_leaf"], len(y))) != 1:  # 1 leaves it to the algorithm
            options["min_leaf"] = rows
        recipe = make(
            min_split=_rows(given["min_samples_split"], len(y)),
            **options,
            **({} if given["prune"] == "auto" else {"prune": given["prune"]}),
        )
        recipe = _with_pruning(
            recipe, given["ccp_alpha"], given["random_state"] if given["prune"] == "auto" else None
        )
        self.tree_ = pt.fit(
            table,
            y,
            recipe,
            weights=weights,
            categorical=given["categorical"],
            threads=given["threads"],
        )
        return self


class TreeClassifier(ClassifierMixin, _TreeEstimator[pt.ClassStats]):
    """CART, C4.5, ID3, or with "auto" `classifier()`. It takes text and missing values.

    Options left at None are the `algorithm`'s own. Those with scikit-learn's names mean what they
    do there. A `ccp_alpha` replaces the algorithm's pruning, so 0 gives the full tree.
    `random_state` seeds the folds.

    >>> model = TreeClassifier(ccp_alpha=0).fit([[0], [1]], ["a", "b"])
    >>> model.predict([[5]]).tolist(), model.tree_.n_leaves
    (['b'], 2)
    """

    _criteria = _CLASS_CRITERIA

    classes_: NDArray[np.generic]
    algorithm: str
    class_weight: object
    event: pt.Label | None
    costs: "Amounts[tuple[pt.Label, pt.Label]] | None"

    def __init__(
        self,
        algorithm: Literal["auto", "cart", "c45", "id3"] = "cart",
        *,
        criterion: str | pt.criteria.ClassCriterion | None = None,
        split_numeric: pt.split.NumberSplitter | None = None,
        split_categorical: pt.split.CategorySplitter | None = None,
        select: pt.split.Selection | None = None,
        missing: MissingPolicy | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_leaf_weight: float = 0.0,
        min_gain: float = 0.0,
        min_impurity: float = 0.0,
        prune: pt.prune.Pruner[pt.ClassStats] | Literal["auto"] | None = "auto",
        ccp_alpha: float | None = None,
        class_weight: Amounts[pt.Label] | Literal["balanced"] | None = None,
        costs: Amounts[tuple[pt.Label, pt.Label]] | None = None,
        event: pt.Label | None = None,
        categorical: Declared = (),
        random_state: int | np.random.RandomState | None = None,
        threads: int | None = None,
    ) -> None:
        self._remember(locals())

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_choice("algorithm", self.algorithm, tuple(CLASS_RECIPES))
        table, labels = self._table(X, reset=True), self._targets(y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        weights = _weights(sample_weight, len(labels))
        if weights is not None and self.algorithm == "c45" and weights.any():
            # C4.5 reads weights as counts, and boosting hands over weights that sum to 1.
            weights = weights * max(np.count_nonzero(weights) / weights.sum(), 1)
        if self.class_weight is not None:
            weights = compute_sample_weight(self.class_weight, labels) * (
                1 if weights is None else weights
            )
        declared = pt.Categorical(labels.tolist(), levels=self.classes_.tolist())
        return self._fit(
            table,
            declared,
            weights,
            partial(CLASS_RECIPES[self.algorithm], costs=self.costs, event=self.event),
        )

    def predict(self, X: Table) -> NDArray[np.generic]:
        table = self._table(X)
        return pt.predict(self.tree_, table, threads=self.threads).astype(self.classes_.dtype)

    def predict_proba(self, X: Table) -> Floats:
        table = self._table(X)
        # `categorical` may have declared the classes in another order.
        columns = [codes_of(self.tree_.schema.target)[label] for label in self.classes_.tolist()]
        return pt.predict_proba(self.tree_, table, threads=self.threads)[:, columns]

    def predict_log_proba(self, X: Table) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class TreeRegressor(RegressorMixin, _TreeEstimator[pt.RegressionStats]):
    """CART for a numeric target, or with "auto" `regressor()`. See `TreeClassifier`."""

    _criteria = _REGRESSION_CRITERIA

    algorithm: str

    def __init__(
        self,
        algorithm: Literal["auto", "cart"] = "cart",
        *,
        criterion: str | pt.criteria.RegressionCriterion | None = None,
        split_numeric: pt.split.NumberSplitter | None = None,
        split_categorical: pt.split.CategorySplitter | None = None,
        select: pt.split.Selection | None = None,
        missing: MissingPolicy | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_leaf_weight: float = 0.0,
        min_gain: float = 0.0,
        min_impurity: float = 0.0,
        prune: pt.prune.Pruner[pt.RegressionStats] | Literal["auto"] | None = "auto",
        ccp_alpha: float | None = None,
        categorical: Declared = (),
        random_state: int | np.random.RandomState | None = None,
        threads: int | None = None,
    ) -> None:
        self._remember(locals())

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_choice("algorithm", self.algorithm, tuple(NUMBER_RECIPES))
        table, targets = self._table(X, reset=True), self._targets(y)
        return self._fit(
            table, targets, _weights(sample_weight, len(targets)), NUMBER_RECIPES[self.algorithm]
        )

    def predict(self, X: Table) -> Floats:
        table = self._table(X)
        return pt.predict(self.tree_, table, threads=self.threads)


def _check_cells(X: NDArray[np.object_]) -> None:
    """scikit-learn's conventions ask for a TypeError here, where purtree gives a DataError."""
    for kind in set(map(type, X.flat)):
        if issubclass(kind, Collection) and not issubclass(kind, str):
            raise TypeError(
                f"X holds a {kind.__name__}, but each cell of this argument must be a string, a "
                "number, a boolean or a time. Convert it."
            )


def _weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}. Give one for each of {n_rows} rows."
        )
    return np.broadcast_to(weights, n_rows)


def _rows(limit: object, n_rows: int) -> object:
    """scikit-learn reads a float as a share of the rows."""
    is_share = isinstance(limit, float | np.floating) and 0 < limit <= 1
    return math.ceil(cast("float", limit) * n_rows) if is_share else limit


def _with_pruning(
    recipe: pt.Recipe[S], ccp_alpha: float | None, random_state: object
) -> pt.Recipe[S]:
    if ccp_alpha is not None:
        check_amount("ccp_alpha", ccp_alpha)
        return evolve(
            recipe, prune=partial(_by_ccp_alpha, ccp_alpha=ccp_alpha) if ccp_alpha else None
        )
    if random_state is None or not recipe.prune or not has(recipe.prune, Trait.CROSS_VALIDATES):
        return recipe
    return evolve(
        recipe, prune=partial(recipe.prune, seed=check_random_state(random_state).randint(2**31))
    )


def _by_ccp_alpha(tree: pt.Tree[S], training: pt.Training[S], *, ccp_alpha: float) -> pt.Tree[S]:
    return pt.prune.cost_complexity(tree, ccp_alpha * tree.root.stats.weight)
