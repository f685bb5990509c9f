"""Splitters for numbers. Each says where a column may be cut; the search finds the best cut."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import Protocol, final

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import ArrayLike

from purtree.support.arrays import LARGEST, TIE, Floats, halfway, sum_by
from purtree.support.by_value import Restorable
from purtree.support.checks import check_count
from purtree.traits import Trait, declares


@final
@frozen(eq=False)
class ValueTable:
    """A numeric training column: its distinct `values`, rising, and their `weights`."""

    name: str
    _tabulate: Callable[[], tuple[Floats, Floats]] = field(repr=False)

    @property
    def values(self) -> Floats:
        return self._table[0]

    @property
    def weights(self) -> Floats:
        return self._table[1]

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        return self._tabulate()


def value_table(name: str, values: Floats, weights: Floats) -> ValueTable:
    known = ~np.isnan(values)
    distinct, place = np.unique(values[known], return_inverse=True)
    return ValueTable(name, lambda: (distinct + 0.0, sum_by(place, weights[known], len(distinct))))


def _tidied(thresholds: ArrayLike | None) -> Floats | None:
    if thresholds is None:
        return None
    numbers = np.asarray(thresholds, dtype=np.float64)
    if np.isnan(numbers).any():
        raise ValueError("A splitter gave the threshold nan. Give numbers only.")
    # The lowest float parts −∞ from the rest just as well, unless it is a value itself.
    return np.unique(numbers.clip(-np.inf if -LARGEST in numbers else -LARGEST, LARGEST))


@final
@frozen(eq=False, getstate_setstate=False)
class Cuts(Restorable):
    """Where a column may be cut: at one of the `thresholds`, or with None, anywhere.

    Two neighbours in a node are each rounded up to a threshold, and the tree keeps the largest
    threshold not above the midpoint of those. `least_side(weight, n_classes)` gives the weight that
    each side must have in nodes of this known weight. Gains within `tolerance` of each other tie.
    Without `thresholds`, `between(low, high)` places the threshold: `low <= threshold < high`.
    """

    thresholds: Floats | None = field(default=None, converter=_tidied)
    least_side: Callable[[Floats, int], Floats] | None = field(default=None, kw_only=True)
    tolerance: float = field(default=0.0, kw_only=True)
    between: Callable[[Floats, Floats], Floats] = field(default=halfway, kw_only=True)


class NumberSplitter(Protocol):
    """Called once for each numeric column, before growth."""

    def __call__(self, column: ValueTable, /) -> Cuts: ...


@declares(Trait.FOR_NUMBERS)
def midpoint(column: ValueTable) -> Cuts:
    """Cut halfway between two neighbouring values of the node (CART).

    >>> import purtree as pt
    >>> pt.grow({"x": [1, 4]}, ["a", "b"], pt.cart(split_numeric=midpoint)).root.split.value
    2.5
    """
    return Cuts()


@declares(Trait.FOR_NUMBERS)
def rounded(column: ValueTable) -> Cuts:
    """Cut at the roundest number in the middle half of the gap between two neighbouring values.

    Between neighbouring integers, cut at the lower one. Dates and times are cut halfway.

    >>> import purtree as pt
    >>> recipe = pt.cart(split_numeric=rounded)
    >>> [pt.grow({"x": x}, ["a", "b"], recipe).root.split.value for x in ([0.031, 0.045], [0, 1])]
    [0.04, 0.0]
    """
    return Cuts(between=roundest_between)


def roundest_between(low: Floats, high: Floats) -> Floats:
    gaps = zip(low.tolist(), halfway(low, high).tolist(), high.tolist(), strict=True)
    return np.array([_roundest(*gap) + 0.0 for gap in gaps])


def _roundest(low: float, middle: float, high: float) -> float:
    if low % 1 == 0 and high == low + 1:
        return low
    reach = (high - low) / 4
    if not (reach > 0 and abs(middle) + reach < 1e300):
        return middle
    # The middle half of the gap holds at most one multiple of this power of ten. Failing that, it
    # may hold a multiple of half the power, and it surely holds one of a tenth.
    power = math.floor(math.log10(2 * reach)) + 1
    numbers = round(middle, -power), round(2 * middle, -power) / 2, round(middle, 1 - power)
    is_near = (abs(n - middle) <= reach * (1 + TIE) and low <= n < high for n in numbers)
    return next(compress(numbers, is_near), middle)


@declares(Trait.FOR_NUMBERS)
def observed(column: ValueTable) -> Cuts:
    """Cut at the largest training value that is not above that midpoint (C4.5).

    >>> import purtree as pt
    >>> pt.grow({"x": [1, 4]}, ["a", "b"], pt.cart(split_numeric=observed)).root.split.value
    1.0
    """
    return Cuts(column.values)


@declares(Trait.FOR_NUMBERS)
def binned(column: ValueTable, *, bins: int = 256) -> Cuts:
    """Cut only between quantile bins. With no more values than bins, this is `midpoint`.

    >>> import purtree as pt
    >>> from functools import partial
    >>> halves = pt.cart(split_numeric=partial(binned, bins=2))
    >>> pt.grow({"x": [1, 2, 3, 4]}, list("abbb"), halves).root.split.value
    2.5
    """
    check_count("bins", bins, 2)
    return in_bins(column, bins, Cuts())


def in_bins(column: ValueTable, bins: int, cuts: Cuts) -> Cuts:
    """These cuts, held to the edges of quantile bins if the column has more values than bins."""
    values = column.values
    if len(values) <= bins:
        return cuts
    share_so_far = column.weights.cumsum() / column.weights.sum()
    last_in_bin = share_so_far.searchsorted(np.arange(1, bins) / bins - TIE)
    last_in_bin = np.minimum(last_in_bin, len(values) - 2)
    return evolve(cuts, thresholds=cuts.between(values[last_in_bin], values[last_in_bin + 1]))


def ask_for_cuts(splitter: NumberSplitter, column: ValueTable) -> Cuts:
    try:
        cuts = splitter(column)
    except AttributeError as error:
        raise ValueError(
            f"split_numeric={splitter!r} failed on a ValueTable: {error}. Give a splitter for "
            "numbers, such as split.midpoint."
        ) from error
    if not isinstance(cuts, Cuts):
        raise ValueError(f"split_numeric gave {cuts!r:.80}. Return split.Cuts(thresholds).")
    return cuts


def thresholds_between(low: Floats, high: Floats, cuts: Cuts, step: int) -> Floats:
    """Where to cut between neighbouring values.

    A threshold on times is halfway, or a permitted one, rounded down to a multiple of their `step`.
    """
    if (permitted := cuts.thresholds) is None:
        threshold = halfway(low, high) if step else cuts.between(low, high)
        if not np.all((low <= threshold) & (threshold < high)):
            raise ValueError("A splitter's between= must give low <= threshold < high.")
    else:
        edge_above = permitted.take(permitted.searchsorted([low, high]), mode="clip")
        threshold = permitted.take(permitted.searchsorted(halfway(*edge_above), "right") - 1)
    return threshold - threshold % step if step else threshold
