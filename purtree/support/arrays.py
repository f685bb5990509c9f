"""Array types, hashing, and arithmetic on runs: consecutive stretches of one array.

Runs are given by `starts`, which holds each run's first position and then the total length.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer]
Bools: TypeAlias = NDArray[np.bool_]

# Two figures tie when they differ by less than this share of their scale.
TIE = 1e-10
LARGEST = np.finfo(np.float64).max
Keys: TypeAlias = NDArray[np.uint64]


def starts_of(sizes: Ints) -> Ints:
    """The starts of runs of these sizes.

    >>> starts_of(np.array([2, 3])).tolist()
    [0, 2, 5]
    """
    starts = np.zeros(len(sizes) + 1, dtype=np.intp)
    sizes.cumsum(out=starts[1:])
    return starts


def sizes_of(starts: Ints) -> Ints:
    return starts[1:] - starts[:-1]


def run_of(sizes: Ints) -> Ints:
    """The run that each position lies in.

    >>> run_of(np.array([2, 3])).tolist()
    [0, 0, 1, 1, 1]
    """
    return np.arange(len(sizes)).repeat(sizes)


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """Several ranges, end to end.

    >>> ranges(np.array([10, 20]), np.array([2, 3])).tolist()
    [10, 11, 20, 21, 22]
    """
    starts = starts_of(sizes)
    positions: Ints = (firsts - starts[:-1]).repeat(sizes)
    positions += np.arange(len(positions))
    return positions


def batches(sizes: Ints, budget: int) -> list[slice]:
    """Consecutive groups of runs, each within the budget unless it is a single run.

    >>> batches(np.array([2, 2, 9, 1]), 4)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None)]
    """
    if 0 < sizes.sum() <= budget:
        return [slice(0, len(sizes))]
    starts = starts_of(sizes)
    groups, first = [], 0
    while first < len(sizes):
        stop = max(first + 1, int(starts.searchsorted(starts[first] + budget, "right")) - 1)
        groups.append(slice(first, stop))
        first = stop
    return groups


def sum_by(group: Ints, values: Floats | Ints | None, n_groups: int) -> Floats:
    """The sum of the values in each group; without values, the size of each group.

    With `group[way, value]`, the same values are grouped in several ways.
    """
    if values is not None and group.ndim > 1:
        values = np.tile(values.astype(np.float64, copy=False), len(group))
    return np.bincount(group.ravel(), values, n_groups).astype(np.float64, copy=False)


def shares_of(values: Floats, starts: Ints | None = None) -> Floats:
    """Each value as a share of its run's total; by default, of all."""
    starts = np.array([0, len(values)]) if starts is None else starts
    return values / np.add.reduceat(values, starts[:-1]).repeat(sizes_of(starts))


def stable_order(keys: Ints, n_keys: int) -> Ints:
    """A stable argsort along the last axis, narrowed so that numpy can use its radix sort."""
    return keys.astype(np.min_scalar_type(n_keys), copy=False).argsort(kind="stable")


def first_best(scores: Floats, tolerance: Floats | float) -> Ints:
    """Along the last axis, the first score that ties with the highest."""
    best: Ints = (scores >= scores.max(axis=-1, keepdims=True) - tolerance).argmax(axis=-1)
    return best


def first_least_in_runs(costs: Floats, firsts: Ints, tolerance: Floats) -> Ints:
    """The position of each run's first cost that ties with its least. Runs begin at `firsts`."""
    if not len(firsts):
        return firsts
    enough = np.minimum.reduceat(costs, firsts) + tolerance
    sizes = np.concatenate((firsts[1:], (len(costs),))) - firsts
    tied = (costs <= enough.repeat(sizes)).nonzero()[0]
    return tied if len(tied) == len(firsts) else tied.take(tied.searchsorted(firsts))


def quotient(numerator: Floats, denominator: Floats) -> Floats:
    """numerator / denominator, and zero where the denominator is."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def halfway(low: Floats, high: Floats) -> Floats:
    """A finite t with low <= t < high: the midpoint, to 15 digits where that keeps the order.

    >>> halfway(np.array([0.36, 1.0, -np.inf]), np.array([0.403, np.inf, np.inf])).tolist()
    [0.3815, 1.0, 0.0]
    """
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2
    if not np.isfinite(middle).all():
        middle = np.nan_to_num(middle, nan=0.0, posinf=np.inf, neginf=-LARGEST)
    short = np.array([float(f"{number:.15g}") for number in middle.tolist()])
    middle = np.where((low <= middle) & (middle < high), middle, low)
    return np.where((low <= short) & (short < high) & np.isfinite(short), short, middle) + 0.0


def inverse_of(permutation: Ints) -> Ints:
    """The place of each number in a permutation."""
    place = np.empty_like(permutation)
    place[permutation] = np.arange(len(permutation))
    return place


def order_within(values: Floats, starts: Ints) -> Ints:
    """The order that sorts each run by its values."""
    by_value = values.argsort()
    return by_value.take(stable_order(run_of(sizes_of(starts)).take(by_value), len(starts)))


def splitmix64(keys: Keys) -> Keys:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
