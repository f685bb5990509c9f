"""The training rows, as pruners and edits see them."""

from copy import deepcopy
from typing import Generic, final

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import ArrayLike

from purtree.data.doubts import warn_of_columns
from purtree.data.errors import DataError
from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.growth.grower import Grower
from purtree.growth.mismatch import difference_between
from purtree.growth.preparation import read_problem
from purtree.growth.recipe import Recipe
from purtree.growth.validation import Validation
from purtree.support.arrays import Floats, Ints
from purtree.tree.schema import Label
from purtree.tree.stats import S
from purtree.tree.whole import Tree


@final
@frozen(eq=False)
class Training(Generic[S]):
    """The rows that a tree is grown on, as a pruner sees them. Make one with `prepare`.

    Rows are numbered from 0 to `len(training)`. Those that play no part (of zero weight, or
    dropped as incomplete) are not among them.
    """

    recipe: Recipe[S]
    _grower: Grower[S] = field(repr=False)

    def __len__(self) -> int:
        return len(self._grower.context.rows)

    def regrow(self, rows: ArrayLike | None = None) -> Tree[S]:
        """The unpruned tree on some rows, given as numbers or as a mask; by default, on all."""
        return self._grower.grow(None if rows is None else self._positions(rows))

    def take(self, rows: ArrayLike) -> tuple[dict[str, list[Label | None]], list[Label], Floats]:
        """Some rows as `X, y, weights`. The weights include `class_weight`."""
        taken = self._grower.context.rows.take(self._positions(rows))
        X = {
            column.name: [
                None if np.isnan(v) else column.decode(v) for v in taken.features.column(f).tolist()
            ]
            for f, column in enumerate(taken.schema.features)
        }
        y = taken.target if taken.given_target is None else taken.given_target
        return X, list(map(taken.schema.target.decode, y.tolist())), taken.weights_or_ones()

    def _positions(self, rows: ArrayLike) -> Ints:
        chosen = np.zeros(len(self), dtype=bool)
        given = np.asarray(rows)
        if not given.size or given.dtype.kind not in "biu":
            raise ValueError(f"rows={rows!r:.60} picks no rows. Give row numbers or a mask.")
        chosen[given] = True
        if not chosen.any() or (given.dtype != bool and chosen.sum() < given.size):
            raise ValueError("rows must pick some rows, each once. To repeat one, use weights.")
        return chosen.nonzero()[0]


def prepare(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
) -> Training[S]:
    """Check, encode and sort a table, for the pruners that need the rows. Arguments as for `grow`.

    The result keeps its own copy of the rows.

    >>> import purtree as pt
    >>> training = prepare(pt.datasets.weather(), "play", pt.c45())
    >>> pt.prune.pessimistic(training.regrow(), training).n_leaves
    5
    """
    problem = read_problem(X, y, recipe, weights, categorical)
    warn_of_columns(problem.rows)
    # `fit` may read the caller's arrays in place, but this outlives the call.
    rows = problem.rows.copy()
    is_filled = problem.searched is not problem.rows.features
    problem = evolve(problem, rows=rows, searched=problem.searched if is_filled else rows.features)
    return Training(recipe, Grower.of(problem, deepcopy(validation), threads))


def grower_of(tree: Tree[S], training: Training[S]) -> Grower[S]:
    """What is inside `training`, unless those are plainly not the rows that grew the tree."""
    if not isinstance(training, Training):
        raise TypeError(
            f"training={training!r:.60} is no Training. Make one with pt.prepare(X, y, recipe)."
        )
    if tree.meaning.kind == "estimate":
        raise DataError(
            "A distilled tree's answers are its teacher's, and the training rows cannot give "
            "them. Use "
            "edit.collapse or prune.to_leaves, or first make it an ordinary tree with edit.refit."
        )
    if difference := difference_between(tree, training._grower):
        raise DataError(
            f"The tree was not grown on these rows in this way: {difference}. Give pt.prepare the "
            "tree's own rows and options. To move it to other rows, use edit.refit first."
        )
    return training._grower
