"""One column as it was given, in a form that no longer depends on its library."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from purtree.data.errors import DataError
from purtree.data.scalars import (
    as_label,
    as_number,
    check_one_family,
    level_key,
    refuse_inexact,
    refuse_unsupported,
    spellings,
)
from purtree.support.arrays import Bools, Floats, Ints
from purtree.tree.schema import Label

_FIRST_TIME, _LAST_TIME = np.datetime64(datetime.min), np.datetime64(datetime.max)


@frozen(eq=False)
class Coded:
    """Cells as positions in `labels`, with -1 for a missing one."""

    name: str
    codes: Ints
    labels: tuple[Label, ...]
    declared: bool = False  # the labels are the levels, in order, whether or not they occur
    categorical: bool = False
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints) -> "Coded":
        return evolve(self, codes=self.codes[rows])

    def example(self) -> Label | None:
        code = self.codes.max(initial=-1)
        return None if code < 0 else self.labels[code]

    def occurring(self) -> list[Label]:
        counts = np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]
        return [self.labels[code] for code in counts.nonzero()[0]]

    def coded(self) -> "Coded":
        return self

    def codes_in(self, levels: Iterable[Label], unseen: int) -> Ints:
        """Each cell's position among other levels: -1 if missing, `unseen` if not among them."""
        position = {level_key(level): code for code, level in enumerate(levels)}
        recoded = [position.get(level_key(label), -2) for label in self.labels]
        for number in (n for n, code in enumerate(recoded) if code < 0):
            recoded[number] = position.get(level_key(spellings(self.labels[number])[-1]), unseen)
        return np.array([*recoded, -1])[self.codes]

    def declare(self, declared: Iterable[object], *, ordered: bool) -> "Coded":
        """The same cells over these levels, which must include all that occur."""
        levels = as_levels(declared, self.name)
        codes = self.codes_in(levels, len(levels))
        if len(codes) and codes.max() == len(levels):
            raise DataError(
                f"Column {self.name!r} holds {self.labels[self.codes[codes.argmax()]]!r}, which is "
                f"not among its declared levels, {levels!r:.80}. Add it to them."
            )
        return Coded(self.name, codes, levels, True, True, ordered)

    def floats(self) -> Floats:
        numbers = {label: as_number(label, self.name) for label in self.occurring()}
        return np.array([*(numbers.get(label, 0.0) for label in self.labels), np.nan])[self.codes]


@frozen(eq=False)
class Native:
    """Cells that numpy holds natively: numbers or times. NaN, NaT and `masked` are missing."""

    name: str
    values: NDArray[np.generic]
    masked: Bools | None = None
    utc: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "Native":
        masked = None if self.masked is None else self.masked[rows]
        return evolve(self, values=self.values[rows], masked=masked)

    def example(self) -> Label | None:
        first = self._label(self.values[0]) if len(self) and self.masked is None else None
        if first is not None:
            return first
        return next((self._label(value) for value in self.values[self._known()][:1]), None)

    def coded(self) -> Coded:
        known = self._known()
        distinct, inverse = np.unique(self.values[known], return_inverse=True)
        codes = np.full(len(self), -1)
        codes[known] = inverse
        labels = [self._label(value) for value in distinct]
        return Coded(self.name, codes, tuple(label for label in labels if label is not None))

    def floats(self) -> Floats:
        if self.values.dtype.kind == "f" and self.values.itemsize <= 8 and self.masked is None:
            return self.values.astype(np.float64, copy=False)
        known = self._known()
        numbers = np.full(len(self), np.nan)
        numbers[known] = self._exactly(self.values[known])
        return numbers

    def _known(self) -> Bools:
        known: Bools = self.values == self.values
        return known if self.masked is None else known & ~self.masked

    def _label(self, value: object) -> Label | None:
        label = as_label(value, self.name)
        return label.replace(tzinfo=UTC) if self.utc and isinstance(label, datetime) else label

    def _exactly(self, values: NDArray[np.generic]) -> Floats:
        numbers, lost = values, np.zeros(len(values), dtype=bool)
        if values.dtype.kind == "M":
            times = values.astype("datetime64[us]")
            lost = (times.astype(values.dtype) != values) | (times < _FIRST_TIME)
            lost |= times > _LAST_TIME
            numbers = times.astype(np.int64)
        with np.errstate(invalid="ignore", over="ignore"):
            floats = numbers.astype(np.float64)
            lost |= floats.astype(numbers.dtype) != numbers
        if lost.any():
            refuse_inexact(self.name, values[lost][0])
        return floats


Cells: TypeAlias = Coded | Native


@frozen(eq=False)
class ManyCells:
    """The columns of a target that may have several."""

    columns: tuple[Cells, ...]

    @property
    def name(self) -> str:
        return ", ".join(cells.name for cells in self.columns)

    def take(self, rows: Ints) -> "ManyCells":
        return ManyCells(tuple(cells.take(rows) for cells in self.columns))


def from_array(array: NDArray[np.generic], name: str) -> Cells:
    if array.ndim == 2 and array.shape[1] == 1:
        array = (np.asarray(array) if isinstance(array, np.matrix) else array)[:, 0]
    if array.ndim != 1:
        raise DataError(f"Column {name!r} has the shape {array.shape}. Give one value a row.")
    masked = np.ma.getmaskarray(array) if np.ma.isMaskedArray(array) else None
    if array.dtype.kind in "fiuM":
        return Native(name, np.asarray(array), masked)
    if array.dtype.kind == "b" and masked is None:
        return Coded(name, array.astype(np.intp), (False, True))
    if array.dtype.kind == "m" and len(array):
        refuse_unsupported(name, array[0])
    return from_objects(array.tolist(), name)


def from_objects(values: Sequence[object], name: str) -> Cells:
    types = set(map(type, values))
    if types <= {float, np.float64, type(None)}:
        return Native(name, np.array(values, dtype=np.float64))
    try:
        distinct = dict.fromkeys(values, -1)
    except TypeError:
        refuse_unsupported(name, next(v for v in values if not _is_hashable(v)))
    labels = [as_label(value, name) for value in distinct]
    # A dict takes True for 1, so booleans are sought in the cells themselves.
    hidden = values if len(types) > 1 and types & {bool, np.bool_} else ()
    one_of_each_type = {type(value): value for value in hidden}.values()
    check_one_family([*labels, *(as_label(value, name) for value in one_of_each_type)], name)
    code_of: dict[Label, int] = {}
    for value, label in zip(distinct, labels, strict=True):
        if label is not None:
            distinct[value] = code_of.setdefault(label, len(code_of))
    codes = np.fromiter(map(distinct.__getitem__, values), np.intp, len(values))
    return Coded(name, codes, tuple(code_of))


def as_levels(levels: Iterable[object], name: str) -> tuple[Label, ...]:
    """Declared levels as labels: of one type, distinct, and none missing."""
    labels = [as_label(level, name) for level in levels]
    check_one_family(labels, name)
    distinct = tuple(label for label in dict.fromkeys(labels) if label is not None)
    if len(distinct) < len(labels):
        raise DataError(
            f"The levels declared for {name!r}, {labels!r:.80}, hold a repeated or missing value. "
            "List each level once."
        )
    return distinct


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
