"""The statistics of a level's nodes, and the rules that stop them."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.measures import ClassMeasure, RegressionMeasure
from purtree.growth.ground import Entries, Ground
from purtree.growth.recipe import Recipe
from purtree.support.arrays import TIE, Bools, Floats, sum_by
from purtree.support.bulk import collector_paused, many
from purtree.tree.stats import ClassStats, RegressionStats, Stats


@final
@frozen(eq=False)
class Summary:
    """Arrays over nodes. `rows` counts a fractional row by its fraction, and `n_entries` whole."""

    stats: list[Stats]
    impurity: Floats
    weight: Floats
    mass: Floats
    mean: Floats | None
    rows: Floats
    n_entries: Floats
    is_pure: Bools


def summarise(ground: Ground, entries: Entries) -> Summary:
    weights = entries.weights(ground.rows)
    n_entries = entries.sizes.astype(np.float64)
    rows = (
        n_entries if entries.share is None else np.add.reduceat(entries.share, entries.starts[:-1])
    )
    measure = ground.rules.measure
    if isinstance(measure, RegressionMeasure):
        y = ground.rows.target.take(entries.row).astype(np.float64, copy=False)
        return _of_numbers(measure, entries, y, weights, rows)
    n_classes = len(ground.rows.schema.target.levels)
    cell = entries.node * n_classes + ground.rows.classes.take(entries.row)
    counts = sum_by(cell, weights, entries.n_nodes * n_classes)
    return of_counts(measure, counts.reshape(-1, n_classes), rows, n_entries)


def of_counts(measure: ClassMeasure, counts: Floats, rows: Floats, n_entries: Floats) -> Summary:
    """From class weights `[node, class]`."""
    by_class = np.ascontiguousarray(counts.T)
    return Summary(
        list(many(ClassStats, _as_tuples(counts))),
        measure.impurity(by_class),
        measure.weight(by_class),
        measure.mass(by_class),
        None,
        rows,
        n_entries,
        (by_class > 0).sum(axis=0) == 1,
    )


def of_moments(
    weight: Floats,
    mean: Floats,
    squares: Floats,
    impurity: Floats,
    rows: Floats,
    n_entries: Floats,
    is_pure: Bools,
) -> Summary:
    stats: list[Stats] = list(
        many(RegressionStats, weight.tolist(), mean.tolist(), squares.tolist())
    )
    impurity = np.where(is_pure, 0.0, np.maximum(impurity, 0.0))
    return Summary(stats, impurity, weight, weight, mean, rows, n_entries, is_pure)


def stopping_rules(summary: Summary, recipe: Recipe[Stats], depth: int) -> dict[str, Bools]:
    """The nodes that each rule makes a leaf before any search, by the rule's name."""
    rules = {
        "pure": summary.is_pure,
        "min_split": summary.rows <= (recipe.min_split - 1) * (1 + TIE),
    }
    if recipe.max_depth is not None and depth >= recipe.max_depth:
        rules["max_depth"] = np.ones(len(summary.rows), dtype=bool)
    if recipe.min_leaf > 1:
        rules["min_leaf"] = summary.n_entries < 2 * recipe.min_leaf
    if recipe.min_impurity:
        rules["min_impurity"] = summary.impurity < recipe.min_impurity * (1 - TIE)
    return rules


def _of_numbers(
    measure: RegressionMeasure, entries: Entries, y: Floats, weights: Floats | None, rows: Floats
) -> Summary:
    firsts, sizes = entries.starts[:-1], entries.sizes

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values if weights is None else values * weights, firsts, axis=-1)

    least, most = np.minimum.reduceat(y, firsts), np.maximum.reduceat(y, firsts)
    weight = sizes.astype(np.float64) if weights is None else np.add.reduceat(weights, firsts)
    # Measuring from a value of the node keeps the digits, and a pure node's mean exact.
    origin = np.clip(0.0, least, most)
    mean = (origin + total(y - origin.repeat(sizes)) / weight).clip(least, most)
    centre = mean.repeat(sizes)
    impurity = measure.impurity(np.vstack([weight, total(measure.statistics(y, centre))]))
    squares = total(np.square(y - centre))
    return of_moments(
        weight, mean, squares, impurity, rows, sizes.astype(np.float64), least == most
    )


def _as_tuples(counts: Floats) -> list[tuple[float, ...]]:
    """With many classes most counts are zero, and sharing one object saves 3/4 of the memory."""
    if counts.shape[1] > 16:
        shared = np.full(counts.shape, 0.0, dtype=object)
        shared[counts > 0] = counts[counts > 0]
        counts = shared
    with collector_paused():
        return list(zip(*counts.T.tolist(), strict=True))
