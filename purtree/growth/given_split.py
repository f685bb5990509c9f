"""The checks of a split that a user gives, as a recipe's `first_split` or in an edit."""

import numpy as np
from attrs import evolve

from purtree.data.errors import DataError
from purtree.data.features import Matrix, encode_value
from purtree.prediction.monotone import check_in_order
from purtree.prediction.split_table import STOP, SplitTable
from purtree.support.arrays import Ints
from purtree.support.checks import suggestion
from purtree.tree.schema import Schema, codes_of, positions_of
from purtree.tree.splits import Groups, Presence, Split, Threshold, is_well_formed, n_outcomes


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


def outcomes_of(split: Split, schema: Schema, features: Matrix, rows: Ints) -> Ints:
    """Each row's child, or MISSING or STOP."""
    outcome = SplitTable.of([split], schema).ask(rows * 0, rows, features)
    return np.where(outcome < 0, 1, outcome) if isinstance(split, Presence) else outcome


def child_sizes(split: Split, outcome: Ints) -> Ints:
    return np.bincount(outcome[outcome >= 0], minlength=n_outcomes(split))


def check_outcomes(split: Split, outcome: Ints) -> None:
    """Every child must get a row, and no row may be left without a child."""
    if not (sizes := child_sizes(split, outcome)).all():
        raise DataError(
            f"{split!r:.100} sends no training row here to "
            f"child {sizes.argmin()}. Choose another split."
        )
    if (outcome == STOP).any():
        raise DataError(f"{split!r:.100} leaves out a level that occurs here. Add it to a group.")
