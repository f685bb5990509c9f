"""Training rows, read and sorted once, from which any number of trees can grow."""

import math
from collections.abc import Callable
from typing import Generic, TypeAlias, cast, final

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import ArrayLike

from purtree.data.errors import DataError
from purtree.data.rows import Declared, Rows, training_rows
from purtree.data.tables import Table, Values
from purtree.growth import policies
from purtree.growth.ground import Entries, Ground, rules_of
from purtree.growth.in_memory import MemoryLevel
from purtree.growth.index import level_codes, sort_columns
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Span, grow_level
from purtree.growth.survey import Layout
from purtree.growth.validation import pre_pruned
from purtree.prediction.losses import node_losses, rows_for
from purtree.support.arrays import Floats, Ints, keep_freed_memory
from purtree.support.threads import Workers
from purtree.support.trampoline import Recursion, run
from purtree.tree.node import Node
from purtree.tree.schema import Label
from purtree.tree.stats import S, S_co, Stats
from purtree.tree.whole import CostMatrix, Tree

Validation: TypeAlias = tuple[Table, str | Values] | tuple[Table, str | Values, str | Values]
Progress: TypeAlias = Callable[[float], object]


@final
@frozen(eq=False)
class Training(Generic[S_co]):
    """The rows that a tree is grown on, as a pruner sees them. Make one with `prepare`.

    Rows are numbered from 0 to `len(training)`. Those that play no part (of zero weight, or
    dropped as incomplete) are not among them.
    """

    recipe: Recipe[S_co]
    _ground: Ground = field(repr=False)
    _order: Ints = field(repr=False)
    _costs: CostMatrix | None = field(repr=False)
    _multipliers: Floats | None = field(repr=False)
    _validation: Validation | None = field(repr=False)
    _span: Span | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self._ground.rows)

    def regrow(self, rows: ArrayLike | None = None) -> Tree[S_co]:
        """The unpruned tree on some rows, given as numbers or as a mask; by default, on all."""
        return self._grown(None if rows is None else self._positions(rows), None)

    def take(self, rows: ArrayLike) -> tuple[dict[str, list[Label | None]], list[Label], Floats]:
        """Some rows as `X, y, weights`. The weights include `class_weight`."""
        taken = self._ground.rows.take(self._positions(rows))
        X = {
            column.name: [
                None if np.isnan(v) else column.decode(v) for v in taken.features.column(f).tolist()
            ]
            for f, column in enumerate(taken.schema.features)
        }
        return (
            X,
            list(map(taken.schema.target.decode, taken.target.tolist())),
            taken.weights_or_ones(),
        )

    def _positions(self, rows: ArrayLike) -> Ints:
        chosen = np.zeros(len(self), dtype=bool)
        given = np.asarray(rows)
        if not given.size or given.dtype.kind not in "biu":
            raise ValueError(f"rows={rows!r:.60} picks no rows. Give row numbers or a mask.")
        chosen[given] = True
        if not chosen.any() or (given.dtype != bool and chosen.sum() < given.size):
            raise ValueError("rows must pick some rows, each once. To repeat one, use weights.")
        return chosen.nonzero()[0]

    def _root(self, rows: Ints | None = None) -> MemoryLevel:
        row = np.arange(len(self)) if rows is None else rows
        entries = Entries(row, None, np.array([0, len(row)]))
        return MemoryLevel(self._ground, entries, self._order, rows, np.zeros(1, dtype=np.intp))

    def _grown(self, rows: Ints | None, span: Span | None) -> Tree[S_co]:
        return self._completed(grow_level(self._root(rows), self.recipe, 0, span))

    def _completed(self, growth: Recursion[list[Node[Stats]]]) -> Tree[S_co]:
        (root,) = run(growth)
        tree = cast("Tree[S_co]", Tree(root, self._ground.rows.schema, self._costs))
        if self._validation is None:
            return tree
        return pre_pruned(
            tree, node_losses(tree, validation_rows(tree, self._validation, self._multipliers))
        )

    def _on_threads(self, threads: int) -> "Training[S_co]":
        return evolve(self, ground=evolve(self._ground, workers=Workers(threads)))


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

    >>> import purtree as pt
    >>> training = prepare(pt.datasets.weather(), "play", pt.c45())
    >>> pt.prune.pessimistic(training.regrow(), training).n_leaves
    5
    """
    check_arguments(recipe, validation)
    workers = Workers.of(threads)
    keep_freed_memory()
    rows = training_rows(X, y, weights, categorical, classes=recipe.task == "classification")
    if recipe.missing == "drop":
        rows = policies.complete_rows(rows)
    target, multipliers, costs, counts = rows.schema.target, None, None, np.empty(0)
    if recipe.task == "regression":
        policies.check_targets(recipe, target.name, float(rows.target.min()))
    elif recipe.class_weight or recipe.costs:
        multipliers = policies.class_multipliers(
            recipe.class_weight, target, policies.class_counts(rows)
        )
        rows = policies.reweighted(rows, multipliers)
        costs, counts = policies.cost_matrix(recipe.costs, target), policies.class_counts(rows)
    searched = rows.features
    if recipe.missing == "impute":
        rows = policies.with_fills(rows)
        searched = policies.filled(rows)
    index, order = sort_columns(rows.schema, searched, rows.weights, recipe.split_numeric, workers)
    layout = Layout.of(
        rows.schema, dict(zip(index.feature.tolist(), index.cuts, strict=True)), len(rows)
    )
    rules, codes = rules_of(recipe, costs, counts), level_codes(rows.schema, searched)
    ground = Ground(recipe, rules, rows, searched, index, codes, layout, workers)
    return Training(recipe, ground, order, costs, multipliers, validation)


def check_arguments(recipe: object, validation: object) -> None:
    if not isinstance(recipe, Recipe):
        raise TypeError(
            f"recipe={recipe!r:.60} is no Recipe. Call one to make it, as in pt.cart()."
        )
    if validation is not None and not (isinstance(validation, tuple) and len(validation) in (2, 3)):
        raise ValueError("validation= must be a tuple (X, y) or (X, y, weights).")


def validation_rows(tree: Tree[Stats], validation: Validation, multipliers: Floats | None) -> Rows:
    weights = validation[2] if len(validation) == 3 else None
    return policies.reweighted(rows_for(tree, validation[0], validation[1], weights), multipliers)


def check_training(tree: Tree[Stats], training: object) -> None:
    """Refuse rows that are plainly not the ones that the tree was grown on."""
    if not isinstance(training, Training):
        raise TypeError(
            f"training={training!r:.60} is no Training. Make one with pt.prepare(X, y, recipe)."
        )
    rows = training._ground.rows
    if rows.schema != tree.schema or not math.isclose(
        rows.weights_or_ones().sum(), tree.root.stats.weight
    ):
        raise DataError(
            "The tree was not grown on these rows: their columns, levels or total weight differ. "
            "Give pt.prepare the same arguments that grew the tree."
        )
