"""The three kinds of teacher, each as a function from some rows to `answers[row, output]`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from inspect import signature
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from purtree.data.errors import DataError, warn
from purtree.data.features import Matrix
from purtree.data.folds import Fold
from purtree.data.rows import Rows
from purtree.data.tables import Table, read_cells, read_table
from purtree.distillation.boosters import default_model
from purtree.distillation.synthetic_rows import as_numbers, table_like
from purtree.growth.preparation import Problem
from purtree.support.arrays import Floats, Ints
from purtree.traits import unwrapped
from purtree.tree.schema import Label, positions_of
from purtree.tree.whole import Tree

# It gets the row of X that each cell comes from, `[row, feature]`, and the cells themselves.
Model: TypeAlias = Callable[[Ints, Matrix], Floats]


@frozen(eq=False)
class Teacher:
    """`given` is None for the default boosters, an estimator, or a function."""

    given: Any
    X: Table
    seed: int

    @property
    def learns(self) -> bool:
        return self.given is None or hasattr(self.given, "fit")

    def check(self, problem: Problem) -> None:
        given, has_classes = self.given, bool(problem.target.column.levels)
        if given is None or (callable(given) and not self.learns):
            return
        if isinstance(given, type) or not hasattr(given, "get_params"):
            raise TypeError(
                f"teacher={given!r:.60} is no teacher. Give an unfitted scikit-learn estimator, "
                f"or a function of a table."
            )
        # A stack shows its predict_proba only once its default final estimator is fitted.
        finals = (getattr(part, "final_estimator", "") for part in _parts(given))
        has_chances = hasattr(given, "predict_proba") or any(final is None for final in finals)
        if is_classifier(given) != has_classes or (has_classes and not has_chances):
            needed = "a classifier with predict_proba" if has_classes else "a regressor"
            raise ValueError(f"teacher={given!r:.60} cannot teach this recipe. Give {needed}.")
        if problem.rows.weights is not None and not _weights_option(given):
            raise ValueError(
                f"teacher={given!r:.60} takes no sample_weight. Leave out weights=, or give "
                f"another."
            )
        if hasattr(given, "n_features_in_"):
            warn(
                "This teacher is fitted, but copies of it are fitted anew. To imitate it as it "
                "is, pass its predict_proba or predict."
            )

    def model(self, problem: Problem, fold: Fold) -> Model:
        """Fitted to a fold's training rows, unless it is a function."""
        rows, classes = problem.rows, problem.target.column.levels
        if not self.learns:
            read = partial(_read, classes, _order_of(self.given, classes))
            return lambda sources, _: read(self.given(self._table(rows, sources)), len(sources))
        if not np.ptp(seen := rows.target[fold.train]):  # which few estimators accept
            answer = np.eye(len(classes))[int(seen[0])] if classes else seen[:1]
            return lambda sources, _: np.tile(answer, (len(sources), 1)).astype(np.float64)
        if self.given is None:
            fitted = default_model(problem, fold, self.seed)
            return lambda _, features: fitted(features)
        return self._estimator(problem, fold.train)

    def _estimator(self, problem: Problem, train: Ints) -> Model:
        rows, classes, model = problem.rows, problem.target.column.levels, clone(self.given)
        unset = (name for name, value in model.get_params().items() if value is None)
        model.set_params(**{name: self.seed for name in unset if name.endswith("random_state")})
        reads_columns = any(isinstance(p, Pipeline | ColumnTransformer) for p in _parts(model))

        def table(sources: Ints, features: Matrix) -> object:
            if reads_columns and not isinstance(self.X, Mapping):
                return self._table(rows, sources)
            return as_numbers(rows, features, keeps_missing=get_tags(model).input_tags.allow_nan)

        taken = rows.take(train)
        fit = partial(_fit, model, table(whole_rows(rows, train), taken.features), taken.weights)
        try:  # the real labels first, since an option such as class_weight may name them
            fit(problem.target.labels(taken.target).tolist())
            order = model.classes_.tolist() if classes else []
        except ValueError:
            if not classes:
                raise
            seen, codes = np.unique(taken.classes, return_inverse=True)
            fit(codes)  # XGBoost takes no labels but 0, 1, 2 and so on
            order = [classes[k] for k in seen]
        ask = model.predict_proba if classes else model.predict
        read = partial(_read, classes, order)
        return lambda sources, features: read(ask(table(sources, features)), len(sources))

    def _table(self, rows: Rows, sources: Ints) -> Any:
        return table_like(self.X, list(positions_of(rows.schema)), sources)


def whole_rows(rows: Rows, which: Ints) -> Ints:
    """The sources of the cells of some real rows."""
    return np.broadcast_to(rows.table_row[which, None], (len(which), len(rows.schema.features)))


def _parts(model: Any) -> list[Any]:
    """An estimator, and every option of it and of the estimators within it."""
    return [model, *model.get_params().values()]


def _members(model: Any) -> list[Any]:
    return [each for _, each in getattr(model, "estimators", ()) if each != "drop"]


def _weights_option(model: Any) -> str:
    """The argument of `fit` that takes the weights, or "" if there is none."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return _weights_option(last) and f"{name}__{_weights_option(last)}"
    if members := _members(model):  # it votes or stacks
        return "sample_weight" if all(map(_weights_option, members)) else ""
    if hasattr(model, "refit") and hasattr(model, "estimator"):  # a search passes its arguments on
        return _weights_option(model.estimator)
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else ""


def _fit(model: Any, X: object, weights: Floats | None, y: object) -> None:
    """Metadata routing is on only for a pipeline that the weights' prefix cannot reach."""
    if weights is None:
        model.fit(X, y)
        return
    option, parts = _weights_option(model), _parts(model)
    n_pipelines = sum(isinstance(part, Pipeline) and hasattr(part, "predict") for part in parts)
    is_routed = n_pipelines > option.count("__")
    with config_context(enable_metadata_routing=is_routed):
        for part, method in product(parts if is_routed else (), ("fit", "score")):
            request = getattr(part, f"set_{method}_request", None)
            if request and "sample_weight" in signature(request).parameters:
                request(sample_weight=True)
        model.fit(X, y, **{"sample_weight" if is_routed else option: weights})


def _order_of(function: Any, classes: Sequence[Label]) -> Sequence[Label]:
    """The classes of the model whose method this is, or of the tree in `partial(f, tree)`."""
    trees = [each.classes for each in getattr(function, "args", ()) if isinstance(each, Tree)]
    owner = getattr(unwrapped(function), "__self__", None)
    order = np.array(getattr(owner, "classes_", trees[0] if trees else ()), dtype=object).tolist()
    if len(order) == len(classes) and None in _places(order, classes):
        warn(
            f"The teacher's classes {order!r:.80} are taken to mean {list(classes)!r:.80}, in that "
            "order. To match them by name, fit it on the target's own labels."
        )
        return classes
    return list(order)


def _read(classes: tuple[Label, ...], order: Sequence[Label], given: Any, n_rows: int) -> Floats:
    """A teacher's numbers, its labels, or its probabilities: by their names, or their `order`."""
    if classes and (isinstance(given, Mapping) or hasattr(given, "columns")):
        table = read_table(given)
        order = list(table.readers)
        given = np.column_stack([table.read(name).floats() for name in table.readers])
    if classes and np.shape(given) == (n_rows, len(order)):
        places = _places(order, classes)
        _check_known((k for k, place in zip(order, places, strict=True) if place is None), classes)
        given = np.asarray(given) @ np.eye(len(classes))[np.array(places)]
    answers, shape = np.asarray(given), (n_rows, len(classes) or 1)
    if classes and answers.shape == (n_rows,):
        _check_known(dict.fromkeys(answers.tolist()), classes)
        return np.eye(len(classes))[read_cells(answers, "teacher").coded().codes_in(classes, -1)]
    if answers.shape not in (shape, (n_rows,)) or answers.dtype.kind not in "biuf":
        wanted = "a column of probabilities for each class" if classes else "a number"
        raise DataError(
            f"The teacher gave {answers.dtype} values of the shape {answers.shape}, for {n_rows} "
            f"rows. Return {wanted} for each row."
        )
    answers = answers.astype(np.float64).reshape(shape)
    if not np.isfinite(answers).all():
        raise DataError(
            "The teacher gave NaN or an infinity. It must answer every row, even one with "
            "missing values."
        )
    if classes and (answers.min() < 0 or not np.allclose(answers.sum(axis=1), 1, atol=1e-3)):
        raise DataError(
            "The teacher's probabilities are negative, or do not add up to 1. Return probabilities."
        )
    return answers / answers.sum(axis=1, keepdims=True) if classes else answers


def _places(order: Sequence[Label], classes: Sequence[Label]) -> list[int | None]:
    """Each label's place among the classes. Codes from 0 that match none stand for the places."""
    place = {spelling: k for k, label in enumerate(classes) for spelling in (str(label), label)}
    found, codes = [place.get(k, place.get(str(k))) for k in order], list(range(len(classes)))
    return [*codes] if None in found and list(order) in (codes, list(map(str, codes))) else found


def _check_known(labels: Iterable[object], classes: Sequence[Label]) -> None:
    for label in labels:
        if label not in classes:
            raise DataError(
                f"The teacher gave {label!r}, which is no class of the target. Return labels, or "
                f"a column of probabilities for each of {list(classes)!r:.80}."
            )
