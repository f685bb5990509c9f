"""Dividing rows into folds, for cross-validation."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias, TypeGuard, runtime_checkable

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike

from purtree.data.cells import Cells
from purtree.data.errors import DataError, warn
from purtree.data.rows import Rows
from purtree.data.tables import Values, read_cells
from purtree.support.arrays import Floats, Ints, sum_by
from purtree.support.by_value import value_key
from purtree.support.checks import check_count


@runtime_checkable
class FoldSplitter(Protocol):
    """Such as scikit-learn's `TimeSeriesSplit`."""

    @property
    def split(self) -> Callable[..., Iterable[tuple[ArrayLike, ArrayLike]]]: ...


@frozen
class GroupLabels:
    """Labels that name folds if they are few, and otherwise groups to be dealt into folds."""

    labels: Values = field(eq=value_key, repr=False)


# A number of folds, each row's label or their column's name, a splitter, or pairs of row numbers.
Folds: TypeAlias = int | Values | GroupLabels | FoldSplitter
_MOST_FOLD_LABELS, _FOLDS_OF_GROUPS = 20, 5


class Fold(NamedTuple):
    """The rows to grow a tree on and those to score it on, each in rising order."""

    train: Ints
    test: Ints


def are_labels(folds: object) -> TypeGuard[Values]:
    are_pairs = isinstance(folds, list | tuple) and folds and isinstance(folds[0], list | tuple)
    return isinstance(folds, Iterable) and not (isinstance(folds, str | FoldSplitter) or are_pairs)


def folds_of(rows: Rows, folds: Folds, seed: int) -> list[Fold]:
    """Row numbers that the user gives count every row of the table; the result's count `rows`."""
    groups = None if rows.groups is None else rows.groups[rows.table_row]
    if isinstance(folds, str | GroupLabels) or are_labels(folds):
        found = _from_labels(_labels(rows, folds, seed))
        if not found:
            raise DataError("folds puts every row in the same fold. Give two or more.")
    elif isinstance(folds, FoldSplitter):
        found = _from_pairs(rows, _asked(rows, folds, groups), of_table=False)
    elif isinstance(folds, Iterable):
        found = _from_pairs(rows, folds, of_table=True)
    else:
        check_count("folds", folds, 2)
        found = _from_labels(_dealt(rows, groups, folds, seed))
    if groups is not None and any(np.isin(groups[f.test], groups[f.train]).any() for f in found):
        warn(
            "These folds= divide a group between training and test rows, so the held-out scores "
            "will be too good. Give a number of folds."
        )
    return found


def label_codes(cells: Cells, n_rows: int) -> Ints:
    labels = cells.coded().codes
    if len(labels) != n_rows or labels.min() < 0:
        raise DataError(
            f"{cells.name} has {np.count_nonzero(labels >= 0)} labels for {n_rows} rows. "
            "Give one for each row of the table."
        )
    return labels


def _labels(rows: Rows, folds: Values | GroupLabels, seed: int) -> Ints:
    """Each row's fold."""
    if not isinstance(folds, str):
        given = folds.labels if isinstance(folds, GroupLabels) else folds
        labels = label_codes(read_cells(given, "folds"), rows.n_given)[rows.table_row]
    elif folds in rows.fold_labels:
        labels = rows.fold_labels[folds][rows.table_row]
    else:
        raise DataError(f"Only a recipe's folds= can name a column. Give the values of {folds!r}.")
    are_groups = isinstance(folds, str | GroupLabels) and len(np.unique(labels)) > _MOST_FOLD_LABELS
    return _dealt(rows, labels, _FOLDS_OF_GROUPS, seed) if are_groups else labels


def _dealt(rows: Rows, groups: Ints | None, n_folds: int, seed: int) -> Ints:
    """Groups are dealt in order of their rows of the rarest class, and then of their size."""
    check_count("seed", seed, 0)
    classes = rows.classes if rows.schema.target.is_categorical else None
    if groups is None:
        return dealt_folds(len(rows), classes, n_folds, seed)
    _, group, size = np.unique(groups, return_inverse=True, return_counts=True)
    if len(size) < 2:
        raise DataError("The rows to be divided into folds are all of one group. Give more groups.")
    n_rare: Floats = np.zeros(len(size))
    if classes is not None:
        class_size = np.bincount(classes)[classes]
        n_rare = sum_by(group, (class_size == class_size.min()) * 1.0, len(size))
    strata = np.unique(np.column_stack([-n_rare, -size]), axis=0, return_inverse=True)[1].ravel()
    return dealt_folds(len(size), strata, n_folds, seed)[group]


def dealt_folds(n_rows: int, classes: Ints | None, n_folds: int, seed: int) -> Ints:
    """The rows shuffled, sorted by class if there are classes, and dealt out in turn."""
    dealt = np.random.default_rng(seed).permutation(n_rows)
    if classes is not None:
        dealt = dealt[classes[dealt].argsort(kind="stable")]
    return dealt.argsort() % n_folds


def _from_labels(labels: Ints) -> list[Fold]:
    held_out = (labels == label for label in np.unique(labels))
    partial_masks = (is_in for is_in in held_out if not is_in.all())
    return [Fold((~is_in).nonzero()[0], is_in.nonzero()[0]) for is_in in partial_masks]


def _asked(
    rows: Rows, splitter: FoldSplitter, groups: Ints | None
) -> list[tuple[ArrayLike, ArrayLike]]:
    try:
        return list(
            splitter.split(
                np.arange(len(rows))[:, None], rows.target, *([] if groups is None else [groups])
            )
        )
    except ValueError as error:
        raise DataError(
            f"folds={splitter!r} cannot split these rows: {str(error).rstrip('.')}. If it needs "
            "groups, give folds=list(splitter.split(X, y, groups))."
        ) from error


def _from_pairs(rows: Rows, pairs: Iterable[object], *, of_table: bool) -> list[Fold]:
    n_numbers = rows.n_given if of_table else len(rows)

    def side(given: ArrayLike) -> Ints:
        numbers = np.asarray(given)
        if numbers.ndim != 1 or not len(numbers) or numbers.dtype.kind not in "iu":
            raise DataError(f"folds holds {given!r:.60}. Give pairs (train, test) of row numbers.")
        is_outside = numbers.min() < 0 or numbers.max() >= n_numbers
        if is_outside or np.bincount(numbers.astype(np.intp)).max() > 1:
            raise DataError(
                f"folds repeats a row, or names one outside 0 to {n_numbers - 1}. Correct that."
            )
        if of_table:
            return np.isin(rows.table_row, numbers).nonzero()[0]
        return np.sort(numbers).astype(np.intp)

    def fold(pair: object) -> Fold:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise DataError(f"folds holds {pair!r:.60}. Give pairs (train, test) of row numbers.")
        train, test = map(side, pair)
        if np.isin(test, train).any():
            raise DataError(
                "folds has a pair that tests on its own training rows. Keep them apart."
            )
        return Fold(train, test)

    found = [each for each in map(fold, pairs) if len(each.train) and len(each.test)]
    if not found:
        raise DataError("folds leaves no rows to train or to test on. Give each side some.")
    return found
