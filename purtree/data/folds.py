"""Dividing rows into folds, for cross-validation."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from purtree.data.errors import DataError
from purtree.data.rows import Rows
from purtree.data.tables import Values, read_cells
from purtree.support.arrays import Ints
from purtree.support.checks import check_count


@runtime_checkable
class FoldSplitter(Protocol):
    """Such as scikit-learn's `TimeSeriesSplit`."""

    @property
    def split(self) -> Callable[..., Iterable[tuple[ArrayLike, ArrayLike]]]: ...


# A number of folds, a label for each row, a splitter, or pairs of row numbers.
Folds: TypeAlias = int | Values | FoldSplitter


class Fold(NamedTuple):
    """The rows to grow a tree on and those to score it on, each in rising order."""

    train: Ints
    test: Ints


def folds_of(rows: Rows, folds: Folds, seed: int) -> list[Fold]:
    """Row numbers that the user gives count every row of the table; the result's count `rows`."""
    if isinstance(folds, FoldSplitter) and not isinstance(folds, str):
        return _from_pairs(rows, _asked(rows, folds), of_table=False)
    if not isinstance(folds, Iterable):
        check_count("folds", folds, 2)
        check_count("seed", seed, 0)
        classes = rows.classes if rows.schema.target.is_categorical else None
        return _from_labels(dealt_folds(len(rows), classes, folds, seed))
    if isinstance(folds, list | tuple) and folds and isinstance(folds[0], list | tuple):
        return _from_pairs(rows, folds, of_table=True)
    labels = read_cells(folds, "folds").coded().codes
    if len(labels) != rows.n_given or labels.min() < 0:
        raise DataError(
            f"folds has {np.count_nonzero(labels >= 0)} labels for {rows.n_given} rows. "
            "Give one for each row of the table."
        )
    if not (found := _from_labels(labels[rows.table_row])):
        raise DataError("folds puts every row in the same fold. Give two or more.")
    return found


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


def _asked(rows: Rows, splitter: FoldSplitter) -> list[tuple[ArrayLike, ArrayLike]]:
    try:
        return list(splitter.split(np.arange(len(rows))[:, None], rows.target))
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
