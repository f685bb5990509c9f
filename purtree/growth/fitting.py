"""`grow` and `fit`."""

import numpy as np
from attrs import evolve

from purtree.data.folds import folds_of
from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.growth.grower import Grower
from purtree.growth.preparation import read_problem
from purtree.growth.recipe import Pruner, Recipe
from purtree.growth.recursion import grow_frontier
from purtree.growth.resampling import together
from purtree.growth.training import Training
from purtree.growth.validation import Validation
from purtree.support.arrays import Ints
from purtree.support.progress import Progress, ProgressRange
from purtree.traits import Trait, has, options_of, steps_of
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

_GROWTH_SHARE = 0.2  # of a fit, as far as progress is concerned


def grow(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """The unpruned tree.

    `y` and `weights` are values, or the name of a column of `X`, which is then no feature.
    `categorical` names columns to read as categories, or maps them to their levels in order.
    With `validation=(X, y)`, a split is kept only if it improves the score on those rows.
    `threads` defaults to the usable cores. `progress` is called with the share done, up to 1.

    >>> import purtree as pt
    >>> grow(pt.datasets.weather(), "play", pt.id3()).root.split.feature
    'outlook'
    """
    problem = read_problem(X, y, recipe, weights, categorical)
    return _fitted(Grower.of(problem, recipe, validation, threads), None, progress)


def fit(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """`grow`, then the recipe's pruning. The arguments are those of `grow`.

    >>> import purtree as pt
    >>> penguins = pt.datasets.penguins()
    >>> grow(penguins, "species", pt.cart()).n_leaves, fit(penguins, "species", pt.cart()).n_leaves
    (15, 8)
    """
    problem = read_problem(X, y, recipe, weights, categorical)
    return _fitted(Grower.of(problem, recipe, validation, threads), recipe.prune, progress)


def _fitted(grower: Grower[S], prune: Pruner[S] | None, progress: Progress | None) -> Tree[S]:
    whole, samples = ProgressRange(progress) if progress else None, _samples_ahead(grower, prune)
    share = _GROWTH_SHARE if prune and not samples else 1
    every_row = np.arange(len(grower.context.rows))
    growth = grow_frontier(
        grower.roots([every_row, *samples]), grower.recipe, 0, whole and whole.part(0, share)
    )
    if not prune:  # nothing else will grow from the root's order, so let growth release it
        grower = evolve(grower, order=grower.order[:0].copy())
    forest = grower.forest(growth)
    tree = grower.tree(forest.roots(1)[0])
    if prune:
        ahead = (samples, forest) if samples else None
        grower = evolve(grower, progress=whole and whole.part(share, 1), ahead=ahead)
        del forest
        tree = prune(tree, Training(grower.recipe, grower))
        if not isinstance(tree, Tree):
            raise ValueError(f"prune gave {tree!r:.80}. Return a Tree from (tree, training).")
    if progress:
        progress(1.0)
    return tree


def _samples_ahead(grower: Grower[Stats], prune: object) -> list[Ints]:
    """The training rows of the pruner's folds, if their trees can grow along with the whole one."""
    pruner, rows = steps_of(prune)[0], grower.context.rows
    if not has(pruner, Trait.CROSS_VALIDATES):
        return []
    options = options_of(pruner)
    samples = [fold.train for fold in folds_of(rows, options["folds"], options["seed"])]
    return samples if len(together(grower, [rows.origin, *samples])) == 1 else []
