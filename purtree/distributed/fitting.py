"""`grow` and `fit` on a Dask DataFrame."""

from functools import partial
from typing import Any, cast

import numpy as np
from attrs import evolve
from dask.dataframe import DataFrame

from purtree.criteria.measures import RegressionMeasure
from purtree.data.errors import DataError
from purtree.data.rows import Declared
from purtree.distributed.census import Census
from purtree.distributed.histograms import Bins
from purtree.distributed.levels import RemoteLevel, Setting
from purtree.distributed.passes import Reading, has_weight, over_partitions
from purtree.growth import policies
from purtree.growth.ground import rules_of
from purtree.growth.recipe import Recipe, steps_of
from purtree.growth.recursion import Span, grow_level
from purtree.growth.survey import Layout
from purtree.growth.training import Progress, Validation, check_arguments, validation_rows
from purtree.growth.validation import pre_pruned
from purtree.prediction.losses import Losses, node_losses
from purtree.prediction.routing import flat
from purtree.prune import cost_complexity, cross_validated, error_based, lift, pessimistic
from purtree.prune.folds import check_rule, choose_step, standard_errors, sums_by_alpha
from purtree.prune.shrinking import best_strength, strengths_for, with_shrunk_losses
from purtree.prune.weakest_link import Links
from purtree.split.limits import Rules
from purtree.support.options import check_count
from purtree.support.trampoline import run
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
    """`purtree.grow`, in one pass over the table to begin, and about one for each level.

    `y` and `weights` name columns. A splitter that would cut anywhere is limited to 256 quantile
    bins. Dask decides the parallelism, so `threads` has no effect.
    """
    check_arguments(recipe, validation)
    unpruned = evolve(recipe, prune=None)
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
    check_arguments(recipe, validation)
    _check_table(X, y, weights)
    _check_possible(recipe)
    sizing = _sizing(recipe)
    categorical = categorical if hasattr(categorical, "__len__") else list(categorical)

    def count(partition: Any, number: int) -> Census | None:
        is_classes = recipe.task == "classification"
        return (
            Census.of(partition, y, weights, categorical, is_classes)
            if has_weight(partition, weights)
            else None
        )

    census = over_partitions(X, count, Census.merged)
    if census is None:
        raise DataError("The table has no rows of positive weight. Give at least one.")
    schema = census.schema
    counts = np.array([census.class_weight[k] for k in census.schema.target.levels])
    policies.check_targets(recipe, y, census.least_target)
    multipliers = policies.class_multipliers(recipe.class_weight, schema.target, counts)
    costs = policies.cost_matrix(recipe.costs, schema.target)
    reading = Reading(
        y, weights, schema, multipliers, sizing.get("folds", 0), sizing.get("seed", 0)
    )
    setting = _setting(
        X,
        reading,
        recipe,
        census,
        rules_of(recipe, costs, counts if multipliers is None else counts * multipliers),
    )
    root = RemoteLevel(setting, (), np.array([census.mean_target]))
    (node,) = run(grow_level(root, recipe, 0, Span(progress) if progress else None))
    tree = cast("Tree[S]", Tree(node, schema, costs))
    if validation is not None:
        tree = pre_pruned(tree, _validation_losses(tree, validation, reading))
    if sizing:
        tree = _sized(tree, X, reading, census.n_rows, sizing)
    elif recipe.prune:
        tree = recipe.prune(tree, None)
    if progress:
        progress(1.0)
    return tree


def _check_table(X: object, y: object, weights: object) -> None:
    if not isinstance(X, DataFrame):
        raise TypeError(f"X is a {type(X).__name__}, not a Dask DataFrame. Use purtree.fit.")
    if not isinstance(y, str) or not isinstance(weights, str | None):
        raise TypeError("On Dask, y and weights must name columns of X. Assign them to it first.")


def _check_possible(recipe: Recipe[Stats]) -> None:
    if recipe.missing not in ("learned", "fractional"):
        raise ValueError(
            f"missing={recipe.missing!r} does not work on Dask. "
            "Use missing='learned' or missing='fractional'."
        )
    (pruner,), options = steps_of(recipe.prune)[:1], getattr(recipe.prune, "keywords", {})
    if pruner in (pessimistic, error_based) and options.get("raising", True):
        raise ValueError(
            "Subtree raising needs the rows in memory, so it does not work on Dask. "
            "Use c45(prune=functools.partial(purtree.prune.error_based, raising=False))."
        )
    if pruner not in (
        None,
        pessimistic,
        error_based,
        cross_validated,
        *steps_of(lift(lambda tree: tree)),
    ):
        raise ValueError(
            "This pruner needs the rows in memory, so it does not "
            "work on Dask. Use prune=prune.lift(f) or prune=None."
        )


def _sizing(recipe: Recipe[Stats]) -> dict[str, Any]:
    """The options of the recipe's cross-validation, if that is its pruning."""
    if steps_of(recipe.prune) != [cross_validated]:
        return {}
    options: dict[str, Any] = dict(cross_validated.__kwdefaults__ or {}) | getattr(
        recipe.prune, "keywords", {}
    )
    if hasattr(options["folds"], "__len__"):
        raise ValueError("Fold labels do not work on Dask. Give folds= a number.")
    check_count("folds", options["folds"], 2)
    check_count("seed", options["seed"], 0)
    check_rule(options["rule"])
    return options


def _setting(
    frame: DataFrame, reading: Reading, recipe: Recipe[Stats], census: Census, rules: Rules
) -> Setting:
    columns = list(enumerate(zip(census.schema.features, census.sketches, strict=True)))
    cuts = {
        f: sketch.cuts(c.name, recipe.split_numeric)
        for f, (c, sketch) in columns
        if not c.is_categorical
    }
    # A column that may be cut anywhere has so few values that each is a bin.
    edges = [
        None
        if f not in cuts
        else sketch.values
        if cuts[f].thresholds is None
        else cuts[f].thresholds
        for f, (_, sketch) in columns
    ]
    layout, n_own = Layout.of(census.schema, cuts, census.n_rows), len(census.class_weight)
    if isinstance(rules.measure, RegressionMeasure):
        n_own = 2 + len(rules.measure.statistics(*np.full((2, 1), census.mean_target)))
    return Setting(
        frame, reading, recipe, rules, layout, Bins.of(edges, layout.n_levels[:, 0]), n_own
    )


def _losses(tree: Tree[Stats], frame: DataFrame, reading: Reading) -> Losses | None:
    def added(first: Losses, second: Losses) -> Losses:
        return Losses(first.as_leaf + second.as_leaf, first.ending + second.ending)

    return reading.reduce(frame, partial(node_losses, tree), added, flat(tree).tested)


def _validation_losses(tree: Tree[Stats], validation: Validation, reading: Reading) -> Losses:
    if not isinstance(validation[0], DataFrame):
        return node_losses(tree, validation_rows(tree, validation, reading.multipliers))
    X, y, weights = (*validation, None)[:3]
    _check_table(X, y, weights)
    losses = _losses(
        tree, validation[0], evolve(reading, y=str(y), weights=cast("str | None", weights), folds=0)
    )
    if losses is None:
        raise DataError("The validation table has no rows of positive weight. Give at least one.")
    return losses


def _sized(
    tree: Tree[S], frame: DataFrame, reading: Reading, n_rows: int, options: dict[str, Any]
) -> Tree[S]:
    """The step of the tree's own path that the held-out rows choose; with none, the whole tree."""
    losses = _losses(tree, frame, evolve(reading, held_out=True))
    risk = options["risk"]
    share = 1 / options["folds"]
    if losses is None:
        return tree
    alphas = np.array(Links.of(tree, risk).steps()[0])
    strengths = strengths_for(tree, n_rows * (1 - share))
    sums = sums_by_alpha(tree, with_shrunk_losses(tree, losses, strengths), alphas, risk)
    chosen = choose_step(
        sums[0],
        standard_errors(sums, tree.root.stats.weight * share / (1 - share)),
        options["rule"],
    )
    shrinkage = best_strength(sums[:, chosen], strengths) if options["shrink"] else 0.0
    return evolve(cost_complexity(tree, alphas[chosen], risk), shrinkage=shrinkage)
