"""The checks of a split that a user gives, as a recipe's `first_split` or in an edit."""

import numpy as np
from attrs import evolve

from purtree.data.errors import DataError, warn
from purtree.data.features import Matrix, encode_value
from purtree.data.rows import Rows
from purtree.growth.recipe import Recipe
from purtree.prediction.monotone import check_in_order
from purtree.prediction.split_table import MISSING, STOP, SplitTable
from purtree.support.arrays import Ints
from purtree.support.checks import suggestion
from purtree.support.layout import counted
from purtree.tree.schema import Schema, codes_of, positions_of
from purtree.tree.splits import Groups, Presence, Split, Threshold, is_well_formed, n_outcomes
from purtree.tree.stats import Stats


def check_feature(name: str, schema: Schema) -> None:
    if name not in positions_of(schema):
        raise DataError(f"There is no feature {name!r}. {suggestion(name, positions_of(schema))}")


def as_stored(split: Split, schema: Schema, monotone: tuple[tuple[str, int], ...]) -> Split:
    """The split as a tree stores it. A threshold on a time may be given as a date or datetime."""
    if not isinstance(split, Threshold | Groups | Presence):
        raise TypeError(f"split={split!r:.60} is no split. Give a Threshold, Groups or Presence.")
    check_feature(split.feature, schema)
    column = schema[split.feature]
    if isinstance(split, Presence):
        return split
    if isinstance(split, Groups) != column.is_categorical:
        raise DataError(
            f"{column.name!r} is {column.kind}. Split it with "
            f"{'Groups' if column.is_categorical else 'Threshold'}."
        )
    if isinstance(split, Threshold):
        is_encoded = isinstance(split.value, float)
        value = split.value if is_encoded else encode_value(split.value, column)
        return Threshold(column.name, float(value))
    code = codes_of(column)
    for level in (level for group in split.groups for level in group if level not in code):
        raise DataError(
            f"{column.name!r} has no level {level!r}. {suggestion(level, column.levels)}"
        )
    groups = tuple(tuple(column.levels[code[level]] for level in group) for group in split.groups)
    if not is_well_formed(split := evolve(split, groups=groups)):
        raise ValueError(
            "Give two or more groups that share no level. "
            "Only with unseen='last' is the last one empty."
        )
    if column.name in dict(monotone):
        check_in_order(split, column)
    return split


def outcomes_of(split: Split, rows: Rows, searched: Matrix, which: Ints) -> Ints:
    """Some rows' children, or MISSING or STOP. Only a `Presence` sees past imputed values."""
    table = SplitTable.of([split], rows.schema)
    if isinstance(split, Presence):
        return np.where(table.ask(which * 0, which, rows.features) == MISSING, 1, 0)
    return table.ask(which * 0, which, searched)


def checked_sizes(split: Split, rows: Rows, searched: Matrix, which: Ints) -> Ints:
    """How many of some rows each child gets. All must get some, and no row may be left over."""
    outcome, column = outcomes_of(split, rows, searched, which), rows.schema[split.feature]
    if not (sizes := np.bincount(outcome[outcome >= 0], minlength=n_outcomes(split))).all():
        fault = f"{split!r:.100} sends no training row here to child {sizes.argmin()}"
        if isinstance(split, Presence) and sizes[0]:
            fault = f"No training row here lacks a value for {column.name!r}"
        raise DataError(f"{fault}. Choose another split.")
    for row in which[outcome == STOP]:
        level = column.decode(searched.column(positions_of(rows.schema)[column.name])[row])
        raise DataError(f"The split on {column.name!r} leaves out {level!r}. Add it to a group.")
    return sizes


def check_first_split(recipe: Recipe[Stats], rows: Rows, searched: Matrix) -> None:
    if not (split := recipe.first_split):
        return
    if isinstance(split, Groups) and split.unseen == "missing":
        split = evolve(split, unseen="stop")  # or a level left out would pass for a missing value
    if (
        least := checked_sizes(split, rows, searched, np.arange(len(rows))).min()
    ) < recipe.min_leaf:
        warn(
            f"first_split= sends only {counted(least, 'row')} down one branch, fewer than the "
            f"{recipe.min_leaf} of min_leaf=. Choose another split, or lower that limit."
        )
