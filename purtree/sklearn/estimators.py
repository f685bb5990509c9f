"""The two estimators."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self, cast

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

import purtree as pt
from purtree.criteria.names import FOR_CLASSES, FOR_NUMBERS, NumberCriterion
from purtree.data.errors import warn
from purtree.data.rows import Declared
from purtree.data.tables import Table
from purtree.growth.options import Amounts
from purtree.growth.recipe import MaxFeatures
from purtree.recipes import CLASS_RECIPES, NUMBER_RECIPES
from purtree.sklearn.base import (
    ClassifierMixin,
    RegressorMixin,
    TreeEstimator,
    table_for,
    targets_for,
    weights_for,
)
from purtree.support.arrays import Floats, sum_by
from purtree.support.checks import check_choice
from purtree.tree.meaning import Origin
from purtree.tree.schema import codes_of
from purtree.tree.splits import MissingPolicy

_CLASS_RECIPES = CLASS_RECIPES | {"distilled": pt.classifier}
_NUMBER_RECIPES = NUMBER_RECIPES | {"distilled": pt.regressor}
_CLASS_CRITERIA = FOR_CLASSES | {"log_loss": pt.criteria.entropy}
# Friedman's score for a split is the fall in squared error, written another way.
_REGRESSION_CRITERIA = FOR_NUMBERS | {"friedman_mse": pt.criteria.squared_error}


class TreeClassifier(ClassifierMixin, TreeEstimator[pt.ClassStats]):
    """CART, C4.5, ID3, `classifier()` ("auto") or `distill`. It takes text and missing values.

    Options left at None are the `algorithm`'s own. Those with scikit-learn's names mean what they
    do there. `ccp_alpha`, `max_leaf_nodes` and `min_impurity_decrease` replace the algorithm's
    pruning, so `ccp_alpha=0` gives the full tree; under "auto" and "distilled", `max_leaf_nodes`
    only caps it. `random_state` seeds the folds and the features that are drawn. Under "auto",
    `max_terms` gives each leaf a formula.

    >>> model = TreeClassifier(ccp_alpha=0).fit([[0], [1]], ["a", "b"])
    >>> model.predict([[5]]).tolist(), model.tree_.n_leaves
    (['b'], 2)
    """

    _criteria = _CLASS_CRITERIA

    classes_: NDArray[np.generic]
    categorical: Declared
    class_weight: object
    event: pt.Label | None
    costs: "Amounts[tuple[pt.Label, pt.Label]] | None"

    def __init__(
        self,
        algorithm: Literal["auto", "distilled", "cart", "c45", "id3"] = "cart",
        *,
        criterion: str | pt.criteria.ClassCriterion | pt.criteria.SplitScore | None = None,
        split_numeric: pt.split.NumberSplitter | None = None,
        split_categorical: pt.split.CategorySplitter | None = None,
        select: pt.split.Selection | None = None,
        missing: MissingPolicy | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_features: MaxFeatures = None,
        min_impurity_decrease: float = 0.0,
        monotonic_cst: ArrayLike | Mapping[str, int] | None = None,
        splitter: Literal["best"] = "best",
        first_split: pt.Split | None = None,
        max_terms: int = 0,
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
        check_choice("algorithm", self.algorithm, tuple(_CLASS_RECIPES))
        table, labels = table_for(self, X, reset=True), targets_for(self, y, several=False)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = weights_for(sample_weight, len(labels))
        if weights is not None and self.algorithm == "c45" and weights.any():
            # C4.5 reads weights as counts, and boosting hands over weights that sum to 1.
            weights = weights * max(np.count_nonzero(weights) / weights.sum(), 1)
        declared = pt.Categorical(labels.tolist(), levels=self.classes_.tolist())
        make = partial(self._recipe, sum_by(codes, weights, self.n_classes_))
        if self.class_weight is None:
            return self._fit(table, declared, weights, make)
        factors = compute_sample_weight(self.class_weight, labels)
        self._fit(table, declared, factors * (1 if weights is None else weights), make)
        # The class weights went in as row weights, so the tree is told of them here.
        by_class = dict(zip(declared, factors.tolist(), strict=True))
        in_order = tuple(by_class.get(label, 1.0) for label in self.tree_.classes)
        origin = evolve(cast("Origin", self.tree_.origin), class_weights=in_order)
        self.tree_ = evolve(self.tree_, origin=origin)
        return self

    def _recipe(self, class_totals: Floats, **options: Any) -> pt.Recipe[pt.ClassStats]:
        """`monotonic_cst` is about the second class, and `monotone` about the event."""
        recipe = _CLASS_RECIPES[self.algorithm](costs=self.costs, event=self.event, **options)
        classes, event = self.classes_.tolist(), self.event
        if callable(recipe.event) and (rarer := recipe.event(class_totals)) is not None:
            event = classes[rarer]  # by the weights as given, since "balanced" makes them tie
        constraints = [(name, way) for name, way in recipe.monotone or () if way]
        if not constraints or len(classes) != 2:
            return recipe if event is None else evolve(recipe, event=event)
        if self.event == classes[0]:
            warn(
                f"monotonic_cst constrains the probability of {classes[1]!r}, the second class, "
                f"and not that of event={self.event!r}. If you meant the event, reverse the signs."
            )
        if event is None and isinstance(self.categorical, Mapping) and "y" in self.categorical:
            event = classes[1]  # the declared order may put it first
        sign = -1 if event == classes[0] else 1
        monotone = tuple((name, sign * way) for name, way in constraints)
        return evolve(recipe, event=event, monotone=monotone)

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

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


class TreeRegressor(RegressorMixin, TreeEstimator[pt.RegressionStats]):
    """CART for a numeric target, or with "auto" `regressor()`. See `TreeClassifier`."""

    _criteria = _REGRESSION_CRITERIA

    def __init__(
        self,
        algorithm: Literal["auto", "distilled", "cart"] = "cart",
        *,
        criterion: str | NumberCriterion | None = None,
        split_numeric: pt.split.NumberSplitter | None = None,
        split_categorical: pt.split.CategorySplitter | None = None,
        select: pt.split.Selection | None = None,
        missing: MissingPolicy | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_features: MaxFeatures = None,
        min_impurity_decrease: float = 0.0,
        monotonic_cst: ArrayLike | Mapping[str, int] | None = None,
        splitter: Literal["best"] = "best",
        first_split: pt.Split | None = None,
        max_terms: int = 0,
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
        check_choice("algorithm", self.algorithm, tuple(_NUMBER_RECIPES))
        table, targets = table_for(self, X, reset=True), targets_for(self, y, several=True)
        weights = weights_for(sample_weight, len(targets))
        return self._fit(table, targets, weights, _NUMBER_RECIPES[self.algorithm])

    def predict(self, X: Table) -> Floats:
        table = self._table(X)
        return pt.predict(self.tree_, table, threads=self.threads)
