"""The default teacher: scikit-learn's histogram gradient boosting, and the table that it gets."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from purtree.data.features import Matrix
from purtree.data.folds import Fold, dealt_folds
from purtree.data.rows import Rows
from purtree.distillation.synthetic_rows import as_numbers, commonest, one_hot
from purtree.growth.preparation import Problem
from purtree.support.arrays import Bools, Floats, Ints, shares_of, sum_by

_MOST_LEVELS, _MOST_CLASSES, _PRIOR_ROWS, _PARTS = 64, 5, 10, 5
_MANY_ROWS = 20_000
_LINEAR_SHARES = (0, 0.25, 0.5, 0.75)
_BOOSTING = {
    "max_leaf_nodes": None,
    "max_features": 0.5,
    "min_samples_leaf": 5,
    "l2_regularization": 2,
    "max_iter": 200,
    "n_iter_no_change": 12,
}


@frozen(eq=False)
class Encoding:
    """`means` holds a feature's `[part, code]`: the means without that part of the training rows.

    So no training row sees its own target. The last part is for new rows, and leaves none out.
    """

    is_category: Bools  # [feature]
    means: list[tuple[int, Floats]]
    part: Ints  # [training row]

    @staticmethod
    def of(rows: Rows, seed: int) -> "Encoding":
        columns = rows.schema.features
        classes = rows.schema.target.levels
        y = rows.target.astype(np.float64)
        is_nominal = np.array([column.kind == "nominal" for column in columns])
        is_wide = is_nominal & (np.array([len(column.levels) for column in columns]) > _MOST_LEVELS)
        n_followed = 1 if len(classes) == 2 else _MOST_CLASSES
        targets = one_hot(y, commonest(y, n_followed)).T if classes else [y]
        part = dealt_folds(len(rows), None, _PARTS, seed)
        wide = is_wide.nonzero()[0].tolist()
        means = [(f, _level_means(rows, f, target, part)) for target in targets for f in wide]
        return Encoding(is_nominal & ~is_wide, means, part)

    def table(self, features: Matrix, *, is_training: bool = False) -> Floats:
        """Each feature in its own place, and then the means, for which a wide one gives way."""
        columns = list(map(features.column, range(len(self.is_category))))
        for feature, means in self.means:
            columns[feature] = np.zeros(features.n_rows)
            columns.append(means[self.part if is_training else -1, _codes(features, feature)])
        return np.column_stack(columns)


def _level_means(rows: Rows, feature: int, target: Floats, part: Ints) -> Floats:
    shape = (_PARTS + 1, len(rows.schema.features[feature].levels) + 2)
    cell = part * shape[1] + _codes(rows.features, feature)
    sums = sum_by(cell, target - target.mean(), math.prod(shape)).reshape(shape)
    counts = sum_by(cell, None, math.prod(shape)).reshape(shape)
    means: Floats = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _PRIOR_ROWS)
    return means


def _codes(features: Matrix, feature: int) -> Ints:
    return np.nan_to_num(features.column(feature), nan=-1).astype(np.intp) + 1


def default_model(problem: Problem, fold: Fold, seed: int) -> Callable[[Matrix], Floats]:
    """A booster, mixed with as much of a linear model as helps on the fold's held-out rows.

    A small, noisy table often has a smooth trend, which boosting finds only roughly.
    """
    boosted = _booster(problem, fold, seed)
    if problem.target.power or len(problem.rows) >= _MANY_ROWS:
        return boosted
    linear, test = _linear(problem.rows.take(fold.train)), problem.rows.take(fold.test)
    first, second = boosted(test.features), linear(test.features)
    loss = problem.target.answer_losses()["deviance"]
    losses = [loss(test.target, (1 - share) * first + share * second) for share in _LINEAR_SHARES]
    share = _LINEAR_SHARES[int((np.array(losses) @ test.weights_or_ones()).argmin())]
    return lambda features: (1 - share) * boosted(features) + (share and share * linear(features))


def _linear(rows: Rows) -> Callable[[Matrix], Floats]:
    n_classes = len(rows.schema.target.levels)
    table = partial(as_numbers, rows, keeps_missing=False)
    size = np.abs(table(rows.features)).max(axis=0).clip(1e-300)  # so that no square overflows
    scaler = StandardScaler()
    model = LogisticRegression(max_iter=1000) if n_classes else Ridge()
    # Rows of a tenth the weight make the penalty ten times its default, whatever its option's name.
    weights = shares_of(rows.weights_or_ones()) * len(rows) / 10
    model.fit(scaler.fit_transform(table(rows.features) / size), rows.target, weights)
    return lambda features: answers_of(model, scaler.transform(table(features) / size), n_classes)


def _booster(problem: Problem, fold: Fold, seed: int) -> Callable[[Matrix], Floats]:
    """Fitted to the fold's training rows, and stopped when it gains no more on the others."""
    rows, n_classes = problem.rows, len(problem.target.column.levels)
    # Its tolerances are absolute, so the target is brought to a size of 1.
    origin = 0.0 if n_classes or problem.target.power else float(rows.target.mean())
    unit = 1.0 if n_classes else float(np.abs(rows.target - origin).mean()) or 1.0
    y = (rows.target - origin) / unit
    encoding = Encoding.of(training := rows.take(fold.train), seed)
    table = encoding.table(training.features, is_training=True)
    table[0, np.isnan(table).all(axis=0)] = 0  # it cannot bin a column that has no value
    model, stopping = _unfitted(problem, encoding, seed), {}
    # It refuses a held-out class that it never saw, and held-out counts that are all 0.
    test = fold.test[np.isin(y[fold.test], y[fold.train])] if n_classes else fold.test
    if len(test) and (y[test].any() or not problem.target.power):
        held_out = encoding.table(rows.features.take(test))
        stopping = {"X_val": held_out, "y_val": y[test], "sample_weight_val": _mean_one(rows, test)}
    model.set_params(early_stopping=bool(stopping))
    model.fit(table, y[fold.train], sample_weight=_mean_one(rows, fold.train), **stopping)
    return lambda features: answers_of(model, encoding.table(features), n_classes) * unit + origin


def _unfitted(problem: Problem, encoding: Encoding, seed: int) -> Any:
    target, padding = problem.target, np.zeros(len(encoding.means), dtype=bool)
    directions = np.append(problem.directions, padding)
    options = _BOOSTING | {
        "max_depth": 4 if len(problem.rows) < _MANY_ROWS else 7,
        "categorical_features": np.append(encoding.is_category, padding),
        "monotonic_cst": directions if directions.any() else None,
        "random_state": seed,
    }
    if target.column.levels:
        return HistGradientBoostingClassifier(**options)
    loss = "gamma" if target.power >= 2 else "poisson" if target.power else "squared_error"
    return HistGradientBoostingRegressor(loss, **options)


def _mean_one(rows: Rows, which: Ints) -> Floats | None:
    """Weights in a unit that suits the models' penalties. Binning is far quicker with none."""
    return None if rows.weights is None else (shares_of(rows.weights) * len(rows))[which]


def answers_of(model: Any, table: object, n_classes: int) -> Floats:
    """`[row, output]`, from a model that was fitted to the classes' positions."""
    if not n_classes:
        return np.asarray(model.predict(table), dtype=np.float64).reshape(-1, 1)
    chances: Floats = model.predict_proba(table) @ np.eye(n_classes)[model.classes_.astype(np.intp)]
    return chances
