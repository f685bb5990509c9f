"""The table that a booster gets. A column of many levels is given as their mean targets."""

import math
from typing import final

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.data.folds import dealt_folds
from purtree.data.rows import Rows
from purtree.distillation.made_rows import commonest, one_hot
from purtree.support.arrays import Bools, Floats, Ints, sum_by

_MOST_LEVELS, _MOST_CLASSES, _PRIOR_ROWS, _PARTS = 64, 5, 10, 5


@final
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
        targets = (
            one_hot(y, commonest(y, 1 if len(classes) == 2 else _MOST_CLASSES)).T
            if classes
            else [y]
        )
        part = dealt_folds(len(rows), None, _PARTS, seed)
        means = [
            (f, _level_means(rows, f, target, part))
            for target in targets
            for f in is_wide.nonzero()[0].tolist()
        ]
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
