"""The three kinds of teacher, each as a function from some rows to `answers[row, output]`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from attrs import frozen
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
from purtree.distillation.user_tables import as_numbers, like
from purtree.growth.preparation import Problem
from purtree.support.arrays import Floats, Ints
from purtree.tree.schema import Label, positions_of

# It gets the row of X that each cell comes from, `[row, feature]`, and the cells themselves.
Model: TypeAlias = Callable[[Ints, Matrix], Floats]


@final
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
        if is_classifier(given) != has_classes or (
            has_classes and not hasattr(given, "predict_proba")
        ):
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
            return lambda sources, _: _read(
                self.given(self._table(rows, sources)), classes, len(sources)
            )
        if not np.ptp(seen := rows.target[fold.train]):  # which few estimators accept
            answer = np.eye(len(classes))[int(seen[0])] if classes else seen[:1]
            return lambda sources, _: np.tile(answer, (len(sources), 1)).astype(np.float64)
        if self.given is None:
            fitted = default_model(problem, fold, self.seed)
            return lambda _, features: fitted(features)
        return self._estimator(problem, fold.train)

    def _estimator(self, problem: Problem, train: Ints) -> Model:
        rows, classes, model = problem.rows, problem.target.column.levels, clone(self.given)
        options = model.get_params()
        model.set_params(
            **{
                name: self.seed
                for name, value in options.items()
                if name.endswith("random_state") and value is None
            }
        )
        reads_columns = any(
            isinstance(part, Pipeline | ColumnTransformer) for part in [model, *options.values()]
        )

        def table(sources: Ints, features: Matrix) -> object:
            if reads_columns and not isinstance(self.X, Mapping):
                return self._table(rows, sources)
            return as_numbers(rows, features, keeps_missing=get_tags(model).input_tags.allow_nan)

        weights = {} if rows.weights is None else {_weights_option(model): rows.weights[train]}
        model.fit(
            table(whole_rows(rows, train), rows.features.take(train)),
            problem.target.labels(rows.target[train]).tolist(),
            **weights,
        )

        def answers(sources: Ints, features: Matrix) -> Floats:
            if not classes:
                return _read(model.predict(table(sources, features)), classes, len(sources))
            by_class = dict(
                zip(
                    model.classes_.tolist(),
                    model.predict_proba(table(sources, features)).T,
                    strict=True,
                )
            )
            return _read(by_class, classes, len(sources))

        return answers

    def _table(self, rows: Rows, sources: Ints) -> Any:
        return like(self.X, list(positions_of(rows.schema)), sources)


def whole_rows(rows: Rows, which: Ints) -> Ints:
    """The sources of the cells of some real rows."""
    return np.broadcast_to(rows.origin[which, None], (len(which), len(rows.schema.features)))


def _weights_option(model: Any) -> str:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return _weights_option(last) and f"{name}__{_weights_option(last)}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else ""


def _read(given: Any, classes: tuple[Label, ...], n_rows: int) -> Floats:
    """A teacher's numbers, its probabilities by position or by name, or its labels."""
    if classes and (isinstance(given, Mapping) or hasattr(given, "columns")):
        table, texts = read_table(given), list(map(str, classes))
        if list(table.readers) != list(map(str, range(len(classes)))) or set(table.readers) == set(
            texts
        ):
            _check_known(table.readers, texts)
            given = np.column_stack(
                [
                    table.read(text).floats() if text in table.readers else np.zeros(table.n_rows)
                    for text in texts
                ]
            )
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


def _check_known(labels: Iterable[object], classes: Sequence[Label]) -> None:
    for label in labels:
        if label not in classes:
            raise DataError(
                f"The teacher gave {label!r}, which is no class of the target. Return labels, or "
                f"a column of probabilities for each of {list(classes)!r:.80}."
            )
