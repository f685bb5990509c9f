"""The default teacher: scikit-learn's histogram gradient boosting, on a tree's encoded rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from purtree.data.features import Matrix
from purtree.data.folds import Fold, dealt_folds
from purtree.data.rows import Rows
from purtree.distillation.made_rows import commonest, one_hot
from purtree.distillation.user_tables import as_numbers
from purtree.growth.preparation import Problem, constraints_of
from purtree.support.arrays import Bools, Floats, Ints, sum_by
from purtree.tree.schema import positions_of

_PRIOR_ROWS, _MANY_ROWS = 10, 20_000
_MOST_LEVELS = 64  # a column with more is given as its levels' mean targets


def default_model(problem: Problem, fold: Fold, seed: int) -> Callable[[Matrix], Floats]:
    """A booster, mixed with as much of a linear model as helps on the fold's held-out rows.

    A small, noisy table often has a smooth trend, which boosting finds only roughly.
    """
    rows, boosted = problem.rows, _booster(problem, fold, seed)
    if problem.target.power or len(rows) >= _MANY_ROWS:
        return boosted
    linear, test = _linear(problem, fold.train), rows.take(fold.test)
    first, second, loss = (
        boosted(test.features),
        linear(test.features),
        problem.target.answer_losses()["deviance"],
    )
    share = min(
        (0, 0.25, 0.5, 0.75),
        key=lambda share: (
            loss(test.target, first + share * (second - first)) @ test.weights_or_ones()
        ),
    )
    return (
        (lambda features: (1 - share) * boosted(features) + share * linear(features))
        if share
        else boosted
    )


def _linear(problem: Problem, train: Ints) -> Callable[[Matrix], Floats]:
    rows, n_classes = problem.rows.take(train), len(problem.target.column.levels)
    table, weights = (
        partial(as_numbers, rows, keeps_missing=False),
        rows.weights_or_ones() / rows.weights_or_ones().mean(),
    )
    size = np.abs(table(rows.features)).max(axis=0).clip(1e-300)  # so that no square overflows
    scaler, model = (
        StandardScaler(),
        LogisticRegression(C=0.1, max_iter=1000) if n_classes else Ridge(10),
    )
    model.fit(scaler.fit_transform(table(rows.features) / size), rows.target, weights)
    return lambda features: answers_of(model, scaler.transform(table(features) / size), n_classes)


def _booster(problem: Problem, fold: Fold, seed: int) -> Callable[[Matrix], Floats]:
    """Fitted to the fold's training rows, and stopped when it gains no more on the others."""
    rows, n_classes = problem.rows, len(problem.target.column.levels)
    y, weights = (
        rows.target.astype(np.float64),
        rows.weights_or_ones() / rows.weights_or_ones().mean(),
    )
    # Its tolerances are absolute, so the target is brought to a size of 1.
    origin = 0.0 if n_classes or problem.target.power else float(y.mean())
    unit = 1.0 if n_classes else float(np.abs(y - origin).mean()) or 1.0
    y = (y - origin) / unit
    encoded, is_category = _encoder(rows, y, fold.train, seed)
    test = fold.test[np.isin(y[fold.test], y[fold.train])] if n_classes else fold.test
    train = encoded(rows.features.take(fold.train), True)
    train[0, np.isnan(train).all(axis=0)] = 0  # it cannot bin a column that has no value
    directions = np.zeros(train.shape[1], dtype=np.intp)
    if constraints := constraints_of(problem.recipe):
        flip = -1 if n_classes and problem.target.followed == 0 else 1
        for name, sign in constraints:
            directions[positions_of(rows.schema)[name]] = sign * flip
    loss = {1: "poisson", 2: "gamma"}.get(round(problem.target.power), "squared_error")
    model = (
        HistGradientBoostingClassifier
        if n_classes
        else partial(HistGradientBoostingRegressor, loss)
    )(
        max_depth=4 if len(rows) < _MANY_ROWS else 7,
        max_leaf_nodes=None,
        max_features=0.5,
        min_samples_leaf=5,
        l2_regularization=2,
        max_iter=200,
        early_stopping=bool(len(test)),
        n_iter_no_change=12,
        categorical_features=is_category,
        monotonic_cst=directions if constraints else None,
        random_state=seed,
    )
    held_out = (
        {
            "X_val": encoded(rows.features.take(test), False),
            "y_val": y[test],
            "sample_weight_val": weights[test],
        }
        if len(test)
        else {}
    )
    model.fit(train, y[fold.train], sample_weight=weights[fold.train], **held_out)
    return lambda features: answers_of(model, encoded(features, False), n_classes) * unit + origin


def _encoder(
    rows: Rows, y: Floats, train: Ints, seed: int
) -> tuple[Callable[[Matrix, bool], Floats], Bools]:
    """The booster's table for some rows, training ones or not; and which columns are levels."""
    columns, targets = rows.schema.features, y[train, None]
    is_nominal = np.array([column.kind == "nominal" for column in columns])
    wide = [
        f for f, column in enumerate(columns) if is_nominal[f] and len(column.levels) > _MOST_LEVELS
    ]
    is_nominal[wide] = False
    if classes := rows.schema.target.levels:
        targets = one_hot(y[train], commonest(y[train], 1 if len(classes) == 2 else 5))
    part = dealt_folds(len(train), None, 5, seed)

    def level_means(feature: int, target: Floats) -> Floats:
        """`[part, level]`: without each part of the training rows, so none sees its own target,
        then with all.
        """
        n_codes = len(columns[feature].levels) + 2
        cell = part * n_codes + codes(rows.features, feature)[train]
        sums, counts = (
            sum_by(cell, values, 6 * n_codes).reshape(6, -1)
            for values in (target - target.mean(), None)
        )
        means: Floats = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _PRIOR_ROWS)
        return means

    def codes(features: Matrix, feature: int) -> Ints:
        return np.nan_to_num(features.column(feature), nan=-1).astype(np.intp) + 1

    means = [(feature, level_means(feature, target)) for target in targets.T for feature in wide]

    def encoded(features: Matrix, is_training: bool) -> Floats:
        listed = [features.column(f) for f in range(len(columns))]
        listed += [own[part if is_training else -1, codes(features, f)] for f, own in means]
        for feature in wide:
            listed[feature] = np.zeros(features.n_rows)
        return np.column_stack(listed)

    return encoded, np.append(is_nominal, np.zeros(len(means), dtype=bool))


def answers_of(model: Any, table: object, n_classes: int) -> Floats:
    """`[row, output]`, from a model that was fitted to the classes' positions."""
    if not n_classes:
        return np.asarray(model.predict(table), dtype=np.float64).reshape(-1, 1)
    chances: Floats = model.predict_proba(table) @ np.eye(n_classes)[model.classes_.astype(np.intp)]
    return chances
