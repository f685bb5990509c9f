"""Whether new rows are still like the training rows, without their labels."""

from __future__ import annotations

from typing import cast, final

import numpy as np
from attrs import frozen

from purtree.data.tables import Table, Values
from purtree.inspection.segmenting import Cell, Counts
from purtree.prediction.new_rows import unlabelled_rows
from purtree.prediction.table import node_table
from purtree.support.arrays import shares_of
from purtree.support.layout import ResultTable, brief, counted
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_IN_PLACE_OF_ZERO = 1e-4


@final
@frozen(eq=False, repr=False)
class Drift:
    """`psi` is the population stability index: Σ (actual − expected) ln(actual / expected).

    `leaves` has each `node`, its `rule`, its `expected` and `actual` share of the rows, and its
    term of the `psi`. `columns` has each tested `feature`, with the share of the rows in which it
    is `missing`, and in which it has a `new_level`.
    """

    psi: float
    leaves: ResultTable[list[Cell]]
    columns: ResultTable[list[Cell]]

    def __repr__(self) -> str:
        scale = "Below 0.1 is usually read as stable, and above 0.25 as a large shift."
        opening = f"The population stability index is {brief(self.psi, 3)}. {scale}"
        return f"{opening}\n\n{self.leaves}\n\n{self.columns}"


def drift(tree: Tree[Stats], X: Table, *, weights: str | Values | None = None) -> Drift:
    """How these rows fall into the leaves, against the training rows. See `Drift`.

    In the index, a share of 0 counts as 0.0001.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())
    >>> found = drift(tree, {"x": [1, 2, 2, 2]})
    >>> round(found.psi, 3), found.leaves["expected"], found.leaves["actual"]
    (0.275, [0.5, 0.5], [0.25, 0.75])
    """
    table = node_table(tree)
    counts = Counts.unlabelled(tree, rows := unlabelled_rows(table, X, weights))
    segments = counts.segments()
    trained = (table.target.weights(table.real_figures) * table.is_leaf)[table.number.argsort()]
    shares = np.array([shares_of(trained)[cast("list[int]", segments["node"])], segments["share"]])
    expected, actual = np.where(shares > 0, shares, _IN_PLACE_OF_ZERO)
    terms = (actual - expected) * np.log(actual / expected)
    figures = dict(
        zip(["expected", "actual", "psi"], [*shares.tolist(), terms.tolist()], strict=True)
    )
    leaves = {name: segments[name] for name in ("node", "rule")} | figures
    missing, new = np.reshape(list(counts.strange_shares.values()), (-1, 2)).T.tolist()
    columns = {"feature": list(table.tested), "missing": missing, "new_level": new}
    absent = tree.origin.absent if tree.origin else ()
    pairs = zip(table.tested, missing, strict=True)
    notes = [
        f"No training row lacked {n!r}." for n, share in pairs if share and (n, None) in absent
    ]
    by_chance = brief((tree.n_leaves - 1) / len(rows), 2)
    chance = f"On {counted(len(rows), 'row')}, chance alone gives an index of about {by_chance}."
    return Drift(
        float(terms.sum()),
        ResultTable(leaves, [chance, *counts.weight_notes()], ["expected", "actual"]),
        ResultTable(columns, notes, ["missing", "new_level"]),
    )
