"""Whether new rows are still like the training rows, without their labels."""

from __future__ import annotations

from typing import cast, final

import numpy as np
from attrs import frozen

from purtree.data.rows import Rows
from purtree.data.tables import Table, Values
from purtree.inspection.segmenting import Cell, Counts
from purtree.prediction.batch import answers_for, undivided_endings
from purtree.prediction.formulas import numbers_of
from purtree.prediction.new_rows import unlabelled_rows
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import shares_of
from purtree.support.layout import ResultTable, brief, counted, rate
from purtree.tree.schema import positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import shown

_IN_PLACE_OF_ZERO = 1e-4


@final
@frozen(eq=False, repr=False)
class Drift:
    """`psi` is the population stability index: Σ (actual − expected) ln(actual / expected).

    `leaves` has each `node`, its `rule`, its `expected` and `actual` share of the rows, and its
    term of the `psi`. `columns` has each tested `feature`, with the share of the rows in which it
    is `missing`, and in which it has a `new_level`.

    The index does not see a shift within a leaf. So with formulas, the `note` compares the mean
    answer with that in training, and `columns` has the share of the rows `beyond_range` of a term.
    """

    psi: float
    leaves: ResultTable[list[Cell]]
    columns: ResultTable[list[Cell]]
    note: str = ""

    def __repr__(self) -> str:
        scale = "Below 0.1 is usually read as stable, and above 0.25 as a large shift."
        opening = f"The population stability index is {brief(self.psi, 3)}. {scale}"
        return "\n\n".join(map(str, filter(None, [opening, self.note, self.leaves, self.columns])))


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
    if table.formulas:
        columns["beyond_range"] = _shares_beyond_range(table, rows)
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
        ResultTable(columns, notes, ["missing", "new_level", "beyond_range"]),
        _mean_answer_note(tree, rows) if table.formulas else "",
    )


def _shares_beyond_range(table: NodeTable, rows: Rows) -> list[float]:
    """For each tested column, the rows in which a formula counts it as the end of a range."""
    ending, shares = undivided_endings(table, rows.features), dict.fromkeys(table.tested, 0.0)
    weights = rows.weights_or_ones()
    for index, formula in table.final_formulas.items():
        for term in (term for term in formula.terms if term.level is None):
            values = rows.features.column(positions_of(table.schema)[term.feature])
            _, low, high = numbers_of(term)
            is_beyond = (ending == index) & ((values < low) | (values > high))
            shares[term.feature] += float(np.average(is_beyond, weights=weights))
    return [min(share, 1.0) for share in shares.values()]


def _mean_answer_note(tree: Tree[Stats], rows: Rows) -> str:
    """Class weights move the training rows' mean, which then cannot be compared."""
    table, written = node_table(tree), rate if tree.classes else brief
    output = table.target.followed
    mean = np.average(answers_for(table, rows.features)[:, output], weights=rows.weights)
    name = f"probability of {shown(tree.classes[output])}" if tree.classes else "prediction"
    before = f", against {written(table.overall[output])} in training"
    return (
        "The index sees only the splits, so it misses a shift in a formula's columns.\n"
        f"The mean {name} is {written(mean)}{'' if table.target.class_weights else before}."
    )
