"""The statistics of the nodes of one depth, and the rules that stop them."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.engine.context import Entries, GrowthContext
from purtree.growth.recipe import Recipe
from purtree.support.arrays import TIE, Bools, Floats
from purtree.targets.measure import Totals
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Summary:
    """Arrays over nodes. `rows` counts a fractional row by its fraction, and `n_entries` whole."""

    totals: Totals
    rows: Floats
    n_entries: Floats


def summarise(context: GrowthContext, entries: Entries) -> Summary:
    y, weights = context.rows.target.take(entries.row, axis=0), entries.weights(context.rows)
    totals = context.objective.measure.totals(y, weights, entries.starts)
    n_entries, firsts = entries.sizes.astype(np.float64), entries.starts[:-1]
    rows = n_entries if entries.share is None else np.add.reduceat(entries.share, firsts)
    return Summary(totals, rows, n_entries)


def stopping_rules(summary: Summary, recipe: Recipe[Stats], depth: int) -> dict[str, Bools]:
    """The nodes that each rule makes a leaf before any search, by the rule's name."""
    rules = {
        "pure": summary.totals.is_pure,
        "min_split": summary.rows <= (recipe.min_split - 1) * (1 + TIE),
    }
    if recipe.max_depth is not None and depth >= recipe.max_depth:
        rules["max_depth"] = np.ones(len(summary.rows), dtype=bool)
    if recipe.min_leaf > 1:
        rules["min_leaf"] = summary.n_entries < 2 * recipe.min_leaf
    if recipe.min_impurity:
        rules["min_impurity"] = summary.totals.impurity < recipe.min_impurity * (1 - TIE)
    return rules
