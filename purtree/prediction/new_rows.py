"""Reading rows to check a tree on, with or without their labels."""

import numpy as np

from purtree.data.errors import DataError, warn
from purtree.data.rows import Rows, scoring_rows
from purtree.data.tables import Table, Values, read_table
from purtree.data.warnings import LEAST_ROWS
from purtree.prediction.table import NodeTable
from purtree.support.checks import suggestion
from purtree.tree.schema import Label


def rows_for(table: NodeTable, X: Table, y: str | Values, weights: str | Values | None) -> Rows:
    """Labelled rows, in the form that the tree's losses take."""
    return table.target.prepared(labelled_rows(table, X, y, weights))


def labelled_rows(
    table: NodeTable,
    X: Table,
    y: str | Values,
    weights: str | Values | None,
    read: tuple[str, ...] = (),
) -> Rows:
    """By default, only the features that the tree tests are `read`."""
    needed, target, classes = read or table.tested, table.target, table.schema.target.levels
    rows = scoring_rows(
        X, y, weights, table.schema, needed, target.read_new, as_table=target.reads_table
    )
    if classes and rows.classes.max() >= len(classes):
        _check_new_labels(classes, rows)
    table.check_feed(rows.features)
    return rows


def unlabelled_rows(table: NodeTable, X: Table, weights: str | Values | None) -> Rows:
    """Zeros stand in for their target."""
    schema, zeros = table.schema, np.zeros(read_table(X).n_rows)
    return scoring_rows(
        X, zeros, weights, schema, table.tested, lambda c: (schema.target, c.floats())
    )


def given_rows(
    table: NodeTable, X: Table | Rows | None, y: str | Values | None, weights: str | Values | None
) -> Rows | None:
    """For a function whose rows are optional, and so are their labels. `fit` passes its own."""
    if isinstance(X, Rows):
        return X
    if X is None and y is None and weights is None:
        return None
    if X is None or y is not None:
        return rows_for(table, *require_X_and_y(X, y), weights)
    table.check_feed((rows := unlabelled_rows(table, X, weights)).features)
    return rows


def _check_new_labels(classes: tuple[Label, ...], rows: Rows) -> None:
    """Refuse rows of no known class, and warn where one of two classes looks renamed."""
    is_new = rows.classes >= len(classes)
    label = rows.schema.target.levels[rows.classes[is_new][0]]
    hint = suggestion(label, classes)
    if is_new.all():
        raise DataError(f"None of these labels, such as {label!r}, is a class of the tree. {hint}")
    if len(classes) == 2 and len(rows) >= LEAST_ROWS and not np.ptp(rows.classes[~is_new]):
        warn(f"One class of the tree has no rows, and the label {label!r} is new to it. {hint}")


def require_X_and_y(X: Table | None, y: str | Values | None) -> tuple[Table, str | Values]:
    """For a function whose labelled rows are optional."""
    if X is None or y is None:
        raise ValueError("Counting on other rows takes both X and y. Give both, or no rows at all.")
    return X, y
