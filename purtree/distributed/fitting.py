"""`grow` and `fit` on a Dask DataFrame."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, cast

import numpy as np
from attrs import evolve
from dask.dataframe import DataFrame

from purtree.data.errors import DataError
from purtree.data.folds import FoldSplitter, GroupLabels
from purtree.data.rows import Declared
from purtree.distributed.frontier import RemoteContext, RemoteFrontier
from purtree.distributed.histograms import Bins, summing_for
from purtree.distributed.passes import Reading, has_weight, over_partitions
from purtree.distributed.profile import TableProfile
from purtree.engine.context import SearchColumns
from purtree.fitting import finished
from purtree.growth.grower import growth_by
from purtree.growth.grown import subtrees
from purtree.growth.position import Position
from purtree.growth.preparation import Problem
from purtree.growth.recipe import Recipe, refuse_max_terms
from purtree.growth.validation import Validation, check_validation, pre_pruned, validation_losses
from purtree.prediction.losses import Losses, RowFigures, node_losses
from purtree.prediction.table import node_table
from purtree.prune.sizing import Plan, Sizing, plan_of
from purtree.support.checks import check_count
from purtree.support.progress import Progress, ProgressRange
from purtree.support.trampoline import run
from purtree.targets import kind_for
from purtree.targets.classes import ClassTarget
from purtree.targets.numbers import NumberTarget
from purtree.traits import Trait, has, options_of, steps_of
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree


def grow(
    X: DataFrame,
    y: str,
    recipe: Recipe[S],
    *,
    weights: str | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """`purtree.grow`, in one pass over the table to begin, and about one for each depth.

    `y` and `weights` name columns. A splitter that would cut anywhere is limited to 256 quantile
    bins. Dask decides the parallelism, so `threads` has no effect.
    """
    refuse_max_terms(recipe, "Dask", "give a sample of the rows to purtree.fit")
    unpruned = evolve(recipe, prune=None, max_leaves=None)
    return fit(
        X,
        y,
        unpruned,
        weights=weights,
        categorical=categorical,
        validation=validation,
        threads=threads,
        progress=progress,
    )


def fit(
    X: DataFrame,
    y: str,
    recipe: Recipe[S],
    *,
    weights: str | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """`grow`, then the recipe's pruning.

    Of cross-validation's folds, only one is used: the tree is grown without it, and sized on it.
    """
    refuse_max_terms(recipe, "Dask", "give a sample of the rows to purtree.fit")
    check_validation(validation)
    _check_table(X, y, weights)
    plan = plan_of(recipe.prune)
    _check_possible(recipe, plan)
    categorical = categorical if hasattr(categorical, "__len__") else list(categorical)

    def count(partition: Any, number: int) -> TableProfile | None:
        if not has_weight(partition, weights):
            return None
        return TableProfile.of(partition, y, weights, categorical, recipe)

    profile = over_partitions(X, count, TableProfile.merged)
    if profile is None:
        raise DataError("The table has no rows of positive weight. Give at least one.")
    problem = profile.problem(recipe)
    reading = Reading(y, weights, profile.schema, problem.target, plan)
    context = _context(X, reading, problem, profile)
    root = RemoteFrontier(context, (), np.array([0]), np.array([profile.mean_target]))
    reporting = ProgressRange(progress) if progress else None
    early_stop = plan.early_stop(problem) if plan else None
    growth = growth_by(problem.recipe, root, Position.at(recipe), reporting, early_stop)
    grown: Tree[S] = problem.tree(subtrees(run(growth), problem)[0])
    if validation is not None:
        grown = pre_pruned(grown, _validation_losses(grown, validation, reading))
    if plan:
        n_folds = cast("int", plan.folds)
        sizing = Sizing.of(plan, grown, problem, profile.n_rows * (1 - 1 / n_folds))
        pruned = _sized(sizing, X, reading, n_folds)
    else:
        pruned = steps_of(recipe.prune)[0](grown, None) if recipe.prune else grown
    return finished(grown, pruned, recipe, progress)


def _check_table(X: object, y: object, weights: object) -> None:
    if not isinstance(X, DataFrame):
        raise TypeError(f"X is a {type(X).__name__}, not a Dask DataFrame. Use purtree.fit.")
    if not isinstance(y, str) or not isinstance(weights, str | None):
        raise TypeError("On Dask, y and weights must name columns of X. Assign them to it first.")


def _check_possible(recipe: Recipe[Stats], plan: Plan | None) -> None:
    if recipe.missing not in ("learned", "fractional"):
        raise ValueError(
            f"missing={recipe.missing!r} does not work on Dask. "
            "Use missing='learned' or missing='fractional'."
        )
    if kind_for(recipe.task, recipe.criterion) not in (ClassTarget, NumberTarget):
        raise ValueError(
            "Quantiles, survival and custom targets do not work on Dask. Use purtree.fit."
        )
    if recipe.first_split:
        raise ValueError(
            "first_split= does not work on Dask. Fit a tree to each of its branches' rows, or use "
            "purtree.fit on a sample."
        )
    pruner = steps_of(recipe.prune)[0]
    if has(pruner, Trait.RAISES_SUBTREES) and options_of(pruner)["raising"]:
        raise ValueError(
            "Subtree raising needs the rows in memory, so it does not work on Dask. "
            "Use c45(prune=functools.partial(purtree.prune.error_based, raising=False))."
        )
    if plan:
        if isinstance(plan.folds, Iterable | GroupLabels | FoldSplitter):
            raise ValueError("Fold labels do not work on Dask. Give folds= a number.")
        check_count("folds", plan.folds, 2)
        check_count("seed", plan.seed, 0)
    elif pruner and not has(pruner, Trait.NEEDS_NO_ROWS):
        raise ValueError(
            "This pruner needs the rows in memory, so it does not "
            "work on Dask. Use prune=prune.lift(f) or prune=None."
        )


def _context(
    frame: DataFrame, reading: Reading, problem: Problem, profile: TableProfile
) -> RemoteContext:
    cuts, edges = {}, {}
    sketched = zip(profile.schema.features, profile.sketches, strict=True)
    for f, (column, sketch) in enumerate(sketched):
        if not column.is_categorical:
            cuts[f] = own = sketch.cuts(column.name, problem.recipe.split_numeric)
            # A column that may be cut anywhere has so few values that each is a bin.
            edges[f] = sketch.values if own.thresholds is None else own.thresholds
    columns = SearchColumns(profile.schema, cuts, profile.n_rows, problem.directions)
    summing = summing_for(problem.objective.measure, profile.mean_target)
    bins = Bins.of(edges, columns.n_levels)
    return RemoteContext(frame, reading, problem.recipe, problem.objective, columns, bins, summing)


def _losses(
    tree: Tree[Stats], frame: DataFrame, reading: Reading, figures: RowFigures | None = None
) -> Losses | None:
    table = node_table(tree)
    of_rows = partial(node_losses, table, figures=figures)
    return reading.reduce(frame, of_rows, Losses.__add__, table.tested)


def _validation_losses(tree: Tree[Stats], validation: Validation, reading: Reading) -> Losses:
    if not isinstance(validation[0], DataFrame):
        return validation_losses(tree, validation)
    X, y, weights = (*validation, None)[:3]
    _check_table(X, y, weights)
    reading = evolve(reading, y=str(y), weights=cast("str | None", weights), plan=None)
    losses = _losses(tree, validation[0], reading)
    if losses is None:
        raise DataError("The validation table has no rows of positive weight. Give at least one.")
    return losses


def _sized(sizing: Sizing, frame: DataFrame, reading: Reading, n_folds: int) -> Tree[Any]:
    """The step of the tree's own path that the held-out rows choose; with none, the largest."""
    tree, table = sizing.tree, node_table(sizing.tree)
    losses = _losses(tree, frame, evolve(reading, held_out=True), sizing.figures(table))
    if losses is None:
        return evolve(tree, shrinkage=float(sizing.strengths[0]))
    sums = sizing.steps.sums(table, losses, sizing.steps.own)
    return sizing.pruned(sizing.table(sums, tree.root.stats.weight / (n_folds - 1)))
