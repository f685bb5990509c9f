"""How much of a tree would come back from other rows."""

from __future__ import annotations

import math

import numpy as np

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.fitting import fitted
from purtree.growth.grower import Grower, over_samples
from purtree.growth.grown import flattened
from purtree.growth.preparation import read_problem
from purtree.growth.recipe import Recipe, refuse_max_terms
from purtree.prediction.forest import FlatForest
from purtree.prune.greedy import leaves_after
from purtree.prune.risks import node_risks
from purtree.support.arrays import Floats, sum_by
from purtree.support.checks import check_count
from purtree.support.layout import ResultTable, counted
from purtree.support.progress import Progress, ProgressRange
from purtree.tree.schema import Column, Label, positions_of
from purtree.tree.stats import Stats

_SAMPLE_SHARE = 0.632  # as many distinct rows as a bootstrap sample holds


def stability(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    samples: int = 100,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> ResultTable[list[Label | None]]:
    """For each `feature`, the share of samples in whose tree it is `used`, and is the `root`.

    Each sample is 63% of the rows, drawn without replacement. Its tree is grown by the recipe, and
    cut back, best split first, to as many leaves as `fit` gives on all rows. Of a number's first
    split in each tree, `threshold` is the median, and 90% lie from `low` to `high`.

    >>> import purtree as pt
    >>> table = stability({"x": range(99), "z": [0, 1, 2] * 33}, [0] * 50 + [1] * 49, pt.cart())
    >>> table["used"], table["threshold"]
    ([1.0, 0.0], [49.5, None])
    """
    check_count("samples", samples, 1)
    check_count("seed", seed, 0)
    refuse_max_terms(recipe, "stability", "compare the folds of cross_validate")
    problem = read_problem(X, y, recipe, weights, categorical)
    whole, rows = progress and ProgressRange(progress), problem.rows
    n_leaves = fitted(problem, None, threads, whole and whole.part(0, 0.1).advance).n_leaves
    draws, size = np.random.default_rng(seed), math.ceil(_SAMPLE_SHARE * len(rows))
    drawn = [np.sort(draws.choice(len(rows), size, replace=False)) for _ in range(samples)]
    grower = Grower.of(problem, None, threads, whole and whole.part(0.1, 1).advance)
    found = over_samples(
        grower, drawn, lambda layer, _: _first_splits(flattened(layer, problem), n_leaves)
    )
    feature, is_root, threshold = np.hstack(found)
    n_features = len(rows.schema.features)
    spreads = [_spread(c, threshold[feature == f]) for f, c in enumerate(rows.schema.features)]
    columns: dict[str, list[Label | None]] = {
        "feature": list(positions_of(rows.schema)),
        "used": (sum_by(feature.astype(np.intp), None, n_features) / samples).tolist(),
        "root": (sum_by(feature.astype(np.intp), is_root, n_features) / samples).tolist(),
    } | dict(zip(["threshold", "low", "high"], map(list, zip(*spreads, strict=True)), strict=True))
    if progress:
        progress(1.0)
    note = f"In {counted(samples, 'tree')} of up to {counted(max(n_leaves, 2), 'leaf', 'leaves')}."
    return ResultTable(columns, [note], ["used", "root"])


def _first_splits(forest: FlatForest, n_leaves: int) -> Floats:
    """Of each tree's highest split on each feature: the feature, is it a root, the threshold."""
    branch = (~forest.is_leaf).nonzero()[0]
    is_root, splits = branch < forest.n_roots, forest.routes.splits
    is_early = leaves_after(forest, node_risks(forest, "both"))[branch] <= n_leaves
    kept = (is_root | is_early).nonzero()[0]
    key = forest.root[branch] * len(forest.schema.features) + splits.feature
    first = kept[np.unique(key[kept], return_index=True)[1]]
    return np.array([splits.feature, is_root, splits.threshold], dtype=np.float64)[:, first]


def _spread(column: Column, thresholds: Floats) -> list[Label | None]:
    thresholds = thresholds[thresholds < np.inf]
    if not len(thresholds):
        return [None] * 3
    quantiles = np.quantile(thresholds, [0.5, 0.05, 0.95], method="lower")
    return list(map(column.decode, quantiles.tolist()))
