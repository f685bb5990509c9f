"""`grow` and `fit`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from purtree.data.errors import warn
from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.data.warnings import warn_of_columns, warn_of_copies
from purtree.formulas import with_formulas
from purtree.growth.grower import Grower, grown_before_pruning
from purtree.growth.grown import subtrees
from purtree.growth.preparation import Problem, read_problem
from purtree.growth.recipe import Recipe
from purtree.growth.training import Training
from purtree.growth.validation import Validation
from purtree.prediction.table import cut, node_table
from purtree.prune.budget import to_leaves
from purtree.prune.folds import grown_and_pruned
from purtree.prune.sizing import plan_of
from purtree.support.composition import compose_left, pipe
from purtree.support.progress import Progress
from purtree.support.trampoline import run
from purtree.traits import Trait, has, options_of, steps_of
from purtree.tree.node import Leaf
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

_MANY_LEVELS = 50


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
    warn_of_columns(problem.rows)
    if recipe.max_terms:
        tree = with_formulas(problem, None, validation, progress)
    else:
        tree = _unpruned(Grower.of(problem, validation, threads, progress))
    if progress:
        progress(1.0)
    return tree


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
    """`grow`, then the recipe's pruning and its `max_leaves`.

    `X` is a data frame, a mapping of columns or an array. `y` and `weights` are values, or the name
    of a column of `X`. The `recipe` is the algorithm, such as `classifier()` or `cart()`.
    `help(grow)` explains the other arguments.

    >>> import purtree as pt
    >>> penguins = pt.datasets.penguins()
    >>> grow(penguins, "species", pt.cart()).n_leaves, fit(penguins, "species", pt.cart()).n_leaves
    (15, 8)
    """
    return fitted(read_problem(X, y, recipe, weights, categorical), validation, threads, progress)


def fitted(
    problem: Problem, validation: Validation | None, threads: int | None, progress: Progress | None
) -> Tree[Any]:
    recipe, grower = problem.recipe, partial(Grower.of, problem, validation, threads, progress)
    warn_of_columns(problem.rows)
    if recipe.prune:
        warn_of_copies(problem.rows)
    if recipe.max_terms:
        return _fitted_with_formulas(problem, validation, progress)
    if not recipe.prune:
        grown = _unpruned(grower())
        return finished(grown, grown, recipe, progress)
    if plan := plan_of(recipe.prune):
        return finished(*grown_and_pruned(plan, grower()), recipe, progress)
    grown, rest = grown_before_pruning(grower())
    pruned = steps_of(recipe.prune)[0](grown, Training(recipe, rest))
    return finished(grown, pruned, recipe, progress)


def _fitted_with_formulas(
    problem: Problem, validation: Validation | None, progress: Progress | None
) -> Tree[Any]:
    """A step that counts rows, such as `set_cutoff`, gets the training rows unless it has some."""
    recipe, rows = problem.recipe, problem.rows
    grown = with_formulas(problem, plan := plan_of(recipe.prune), validation, progress)
    if not recipe.prune:
        return finished(grown, grown, recipe, progress)
    if factors := problem.target.class_weights:
        rows = evolve(rows, weights=rows.weights_or_ones() / np.take(factors, rows.classes))
    first, *later = steps_of(recipe.prune)
    for k, step in enumerate(later):
        if has(step, Trait.COUNTS_ROWS) and options_of(step)["X"] is None:
            later[k] = partial(step, X=rows, y=rows.target)
    recipe = evolve(recipe, prune=compose_left(first, *later))
    return finished(grown, grown if plan else first(grown, None), recipe, progress)


def finished(
    grown: Tree[S], pruned: Tree[S], recipe: Recipe[S], progress: Progress | None
) -> Tree[S]:
    """The end of every fit, given the tree before and after the first step of its pruning."""
    tree = pipe(pruned, *steps_of(recipe.prune)[1:])
    if not isinstance(tree, Tree):
        raise ValueError(f"prune gave {tree!r:.80}. Return a Tree from (tree, training).")
    if recipe.first_split and isinstance(tree.root, Leaf):  # by a pruner of the user's own
        tree = evolve(tree, root=cut(grown, node_table(grown).depth > 0).root)
    if len(getattr(grown.root, "children", ())) <= (recipe.max_leaves or np.inf):
        _warn_of_bare_root(grown, tree, recipe.prune)
    if tree.cutoff is not None and tree.n_leaves > (recipe.max_leaves or np.inf):
        warn(
            "max_leaves= merges leaves after prune= has chosen the cut-off. Put prune.to_leaves "
            "before that step instead."
        )
    if progress:
        progress(1.0)
    return tree if recipe.max_leaves is None else to_leaves(tree, recipe.max_leaves)


def _warn_of_bare_root(grown: Tree[Stats], pruned: Tree[Stats], pruner: object) -> None:
    """Unless the user's own function asked for one."""
    plan = plan_of(pruner)
    is_judged = plan or has(steps_of(pruner)[0], Trait.RAISES_SUBTREES)
    is_bare = isinstance(pruned.root, Leaf) and not pruned.root.formula
    if not is_judged or isinstance(grown.root, Leaf) or not is_bare:
        return
    remedy = (
        "The features may say little about it. To see a tree anyway, use "
        "prune=None with max_leaves=."
    )
    if not (plan and plan.loss):
        better = "classifier()" if pruned.classes else "regressor()"
        basis = "misclassifications, which hide a rare class" if pruned.classes else "plain errors"
        remedy = f"This recipe sizes a tree by {basis}. Try {better}."
    split = grown.root.split
    if (n_levels := sum(map(len, getattr(split, "groups", ())))) >= _MANY_LEVELS:
        remedy = (
            f"The first split was on {split.feature!r}, whose {n_levels} levels can fit the "
            f"training rows by chance. Leave it out, or group its rare levels. {remedy}"
        )
    target = pruned.schema.target.name
    warn(f"Pruning left a bare root, with one answer for all of {target!r}. {remedy}")


def _unpruned(grower: Grower[S]) -> Tree[S]:
    growth = grower.growth([np.arange(len(grower.context.rows))], grower.progress)
    # Nothing else will grow from the root's sorted rows, so the recursion may free them.
    grower = evolve(grower, order=grower.order[:0].copy())
    return grower.tree(subtrees(run(growth), grower.problem)[0])
