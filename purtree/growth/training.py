"""The training rows, as pruners and edits see them."""

from __future__ import annotations

import math
from copy import deepcopy
from itertools import zip_longest
from typing import Generic, final

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import ArrayLike

from purtree.data.errors import DataError
from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.data.warnings import warn_of_columns
from purtree.growth.grower import Grower
from purtree.growth.preparation import read_problem
from purtree.growth.recipe import Recipe, refuse_max_terms
from purtree.growth.refit import Recount, sent_through
from purtree.growth.validation import Validation
from purtree.prediction.table import cut, node_table, refuse_formulas
from purtree.support.arrays import TIE, Floats, Ints
from purtree.tree.schema import Column, Label
from purtree.tree.stats import S
from purtree.tree.whole import Tree

_CHECKED_DEPTH = 3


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
        X = {}
        for f, column in enumerate(taken.schema.features):
            values = taken.features.column(f).tolist()
            X[column.name] = [None if np.isnan(v) else column.decode(v) for v in values]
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
    refuse_max_terms(recipe, "prepare")
    problem = read_problem(X, y, recipe, weights, categorical)
    warn_of_columns(problem.rows)
    # `fit` may read the caller's arrays in place, but this outlives the call.
    rows = problem.rows.copy()
    is_filled = problem.searched is not problem.rows.features
    problem = evolve(problem, rows=rows, searched=problem.searched if is_filled else rows.features)
    return Training(recipe, Grower.of(problem, deepcopy(validation), threads))


def grower_of(tree: Tree[S], training: Training[S]) -> Grower[S]:
    """What is inside `training`, unless those are plainly not the rows that grew the tree."""
    remedy = "Use edit.collapse or prune.to_leaves, or fit again with first_split=."
    refuse_formulas(tree, "An edit or a pruner that takes the training rows", remedy)
    if not isinstance(training, Training):
        raise TypeError(
            f"training={training!r:.60} is no Training. Make one with pt.prepare(X, y, recipe)."
        )
    if tree.meaning.kind == "estimate":
        raise DataError(
            "A distilled tree's answers are its teacher's, and the training rows cannot give them. "
            "Use edit.collapse or prune.to_leaves, or first make it an ordinary tree with "
            "edit.refit."
        )
    if difference := difference_between(tree, training._grower):
        raise DataError(
            f"The tree was not grown on these rows in this way: {difference}. Give pt.prepare the "
            "tree's own rows and options. To move it to other rows, use edit.refit first."
        )
    return training._grower


def difference_between(tree: Tree[S], grower: Grower[S]) -> str:
    """In words, or "" if none is found."""
    schema, own, given = grower.context.rows.schema, tree.origin, grower.context.target.origin
    if own and given:
        if own.criterion != given.criterion:
            names = (origin.criterion or "a user's own" for origin in (own, given))
            return "its criterion is {}, and the training's is {}".format(*names)
        is_complete = sum(value is None for _, value in given.absent) == len(schema.features)
        if own.missing != given.missing and not (is_complete and schema == tree.schema):
            return f"it has missing={own.missing!r}, and the training has {given.missing!r}"
    columns = (map(_described, (each.target, *each.features)) for each in (tree.schema, schema))
    for stored, offered in zip_longest(*columns, fillvalue="none"):
        if stored != offered:
            return f"it has {stored:.200}, where the training has {offered:.200}"
    if not _counts_alike(tree, grower):
        weights = dict(zip(tree.classes, own.class_weights if own else (), strict=False))
        if own and given and own.class_weights != given.class_weights:
            return f"it has class_weight={weights or None}, or the rows hold other values"
        return "the target, the features or the weights hold other values, or the costs differ"
    return ""


def _described(column: Column) -> str:
    levels = f" with the levels {list(column.levels)!r}" if column.levels else ""
    return f"the {column.kind} column {column.name!r}{levels}"


def _counts_alike(tree: Tree[S], grower: Grower[S]) -> bool:
    """Found by counting the top of the tree again."""
    context, rows = grower.context, grower.context.rows
    weight = rows.weights_or_ones().sum()
    if rows.schema != tree.schema or not math.isclose(weight, tree.root.stats.weight):
        return False
    if tree.origin is context.target.origin:  # this very training grew it
        return True
    top = cut(tree, node_table(tree).depth >= _CHECKED_DEPTH)
    (root,) = sent_through(context, [top.root], grower.root().entries, Recount())
    stored, counted = node_table(top), node_table(grower.problem.tree(root))
    if stored.figures.shape != counted.figures.shape:
        return False
    # A mean near 0 is only as exact as the targets are large.
    slack = 0.0 if tree.classes else TIE * np.abs(rows.target).max()
    slack += 1e-6 * np.abs(stored.figures).max(axis=0)
    is_off = (np.abs(stored.figures - counted.figures) > slack).any(axis=1)
    if is_off[~stored.is_leaf].any() or is_off[stored.is_leaf].all():  # a leaf may be set by hand
        return False
    return math.isclose(root.impurity, tree.root.impurity, rel_tol=1e-6)
