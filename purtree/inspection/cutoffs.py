"""What each cut-off on the event's probability would flag and catch."""

from __future__ import annotations

import numpy as np
from attrs import evolve

from purtree.data.errors import warn
from purtree.data.tables import Table, Values
from purtree.inspection.ranking import FLAG_RATES, Curve, flag_rates, with_interval
from purtree.prediction.batch import answers_for
from purtree.prediction.new_rows import given_rows
from purtree.prediction.table import node_table
from purtree.support.arrays import TIE, Floats, Ints
from purtree.support.layout import MOST_PRINTED, Figure, ResultTable, exact, rate
from purtree.targets.classes import least_flagged
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree, check_tree
from purtree.wording.conditions import shown
from purtree.wording.notes import class_weight_notes, interval_notes, rounded_cutoff

_PRINTED_SHARES = np.array([1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100]) / 100


def cutoffs(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
) -> ResultTable[list[float]]:
    """A row for each distinct probability of the event, the highest first, taken as a `cutoff`.

    `flagged` is the share of the rows whose probability is at least that, and `weight` is their
    number or weight. Labels add the `events` among them, the `sensitivity`, `specificity`,
    `precision`, `npv` and `lift`, and Wilson's 95% intervals, as `sensitivity_low`,
    `sensitivity_high` and so on. Without `X`, the training rows are counted, unless the tree
    has formulas: their answers depend on the rows, so those must be given.

    >>> import purtree as pt
    >>> tree = pt.grow({"age": [20] * 10 + [50] * 30}, [1] * 4 + [0] * 35 + [1], pt.cart(event=1))
    >>> table = cutoffs(tree)
    >>> table["flagged"], table["sensitivity"], table["precision"]
    ([0.25, 1.0], [0.8, 1.0], [0.4, 0.125])
    """
    table = node_table(tree := with_event(tree))
    event, notes = table.target.followed, class_weight_notes(tree)
    if (rows := given_rows(table, X, y, weights)) is None:
        if table.formulas:
            raise ValueError(
                "This tree's formulas give each row its own probability, and the tree keeps no "
                "rows. Give the rows that the cut-offs are to be counted on."
            )
        chances, counts = table.answers[table.is_leaf, event], table.real_figures[table.is_leaf]
        events, others = counts[:, event], np.delete(counts, event, axis=1).sum(axis=1)
        notes = ["These are the training rows, which flatter the tree. Give it later ones."]
        if leaves_miscount(tree):
            notes.append("Rows with missing values are not counted here as predict treats them.")
    else:
        chances, is_event = answers_for(table, rows.features)[:, event], rows.classes == event
        events, others = rows.weights_or_ones() * np.array([is_event, ~is_event])
    columns = _columns(chances, events, others)
    shown_rows: Ints = np.arange(len(columns["cutoff"]))
    if len(shown_rows) > (len(_PRINTED_SHARES) if table.formulas else MOST_PRINTED):
        notes.append(f"Only some of the table's {len(shown_rows)} cut-offs are printed.")
        shown_rows = spread_rows(columns["flagged"])
    chances = np.append(table.answers[:, event], columns["cutoff"])
    printed = _printed(columns, chances, shown_rows.tolist())
    opening = f"A row is flagged if its probability of {shown(tree.event)} is at least the cut-off."
    if rows is not None and y is None:
        columns = {name: columns[name] for name in ("cutoff", "flagged", "weight")}
    else:
        notes += interval_notes(table.target.weighted if rows is None else rows.weights is not None)
    listed = {name: values.tolist() for name, values in columns.items()}
    printed = {name: values for name, values in printed.items() if name in columns}
    return ResultTable(listed, [opening, *notes], printed=printed)


def spread_rows(flagged: Floats) -> Ints:
    """The rows to print of a long table: those that first flag 1%, 2%, 5%, 10% and so on."""
    return np.unique(flagged.searchsorted(_PRINTED_SHARES - TIE))


def leaves_miscount(tree: Tree[Stats]) -> bool:
    """Whether some training rows are in no leaf's counts, or are shared among several leaves."""
    if (origin := tree.origin) and origin.missing == "drop":
        return sum(value is None for _, value in origin.absent) < len(tree.schema.features)
    return any(b.missing.to == "blend" and b.missing.weight for b in node_table(tree).branches)


def with_event(tree: Tree[S]) -> Tree[S]:
    """As in `evaluate`, a tree of two classes that names no event has the second."""
    check_tree(tree)
    if len(tree.classes) < 2 or (tree.event is None and len(tree.classes) > 2):
        raise ValueError(
            "A cut-off is on the probability of an event. Fit a tree of two or more classes, and "
            "name the class of interest with event=."
        )
    if tree.event is not None:
        return tree
    (first, second), counts = tree.classes, node_table(tree).real_figures[0]
    if counts[1] > counts[0]:
        warn(
            f"This tree names no event, so the second class, {second!r}, is taken for it, "
            f"although {first!r} is rarer. Fit the tree with event= to name the one that you mean."
        )
    return evolve(tree, event=second)


def _columns(chances: Floats, events: Floats, others: Floats) -> dict[str, Floats]:
    distinct = np.unique(chances)
    # Of chances that differ only by rounding, no cut-off could flag one alone.
    rising = distinct[np.append(True, distinct[:-1] < least_flagged(distinct[1:]))]
    curve = Curve.of_weights(rising.searchsorted(chances, "right"), events, others)
    caught, wrong = curve.events[1:], curve.others[1:]  # without the point that flags no row
    weight = caught + wrong
    rates = flag_rates(caught, wrong, caught[-1] - caught, wrong[-1] - wrong)
    with np.errstate(invalid="ignore"):
        lift = rates["precision"] / rates["precision"][-1]
    sizes = {"flagged": weight / weight[-1], "weight": weight, "events": caught}
    plain = {name: rates[name] for name in FLAG_RATES}
    return {"cutoff": rising[::-1]} | sizes | plain | {"lift": lift} | rates


def _printed(
    columns: dict[str, Floats], chances: Floats, shown_rows: list[int]
) -> dict[str, list[object]]:
    """Each interval stands beside its rate, and each cut-off can be typed as it is printed."""

    def cell(name: str, row: int) -> object:
        value = float(columns[name][row])
        if name in FLAG_RATES:
            return with_interval(columns, name, row)
        if name == "cutoff":
            return Figure(exact(rounded_cutoff(value, chances)))
        return Figure(rate(value)) if name == "flagged" else value

    names = (name for name in columns if not name.endswith(("_low", "_high")))
    return {name: [cell(name, row) for row in shown_rows] for name in names}
