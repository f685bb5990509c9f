"""The textbook's formulas, on a probability or on a table `counts[class, branch]`."""

from __future__ import annotations

from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from purtree.criteria.classes import ClassCriterion, bits_per_unit, entropy
from purtree.support.arrays import Floats, quotient


@overload
def information(p: float, base: float = 2) -> np.float64: ...
@overload
def information(p: ArrayLike, base: float = 2) -> Floats: ...
def information(p: ArrayLike, base: float = 2) -> Floats | np.float64:
    """The surprise of an event of probability p: I(p) = −log p.

    >>> float(information(0.125))
    3.0
    """
    chances = np.asarray(p, dtype=np.float64)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError(f"p={p!r} is out of range: give probabilities from 0 to 1.")
    with np.errstate(divide="ignore"):
        return 0 - np.log2(chances) / bits_per_unit(base)


def conditional(counts: ArrayLike, criterion: ClassCriterion = entropy) -> float:
    """The impurity left after a split: H(D|A) = Σ |Dᵢ|/|D| · H(Dᵢ).

    >>> conditional([[2, 1], [0, 1]])
    0.5
    """
    table = _table(counts)
    branch_weight = table.sum(axis=0)
    occupied = branch_weight > 0
    impurities = criterion(table[:, occupied] / branch_weight[occupied])
    return float(np.average(impurities, weights=branch_weight[occupied]))


def gain(counts: ArrayLike, criterion: ClassCriterion = entropy) -> float:
    """The fall in impurity: g = H(D) − H(D|A).

    >>> gain([[2, 0], [0, 2]])
    1.0
    """
    return _before(counts, criterion) - conditional(counts, criterion)


def split_information(counts: ArrayLike, base: float = 2) -> float:
    """The entropy of the branches' shares, H_A(D), also called the intrinsic value.

    >>> split_information([[1, 0, 1], [1, 1, 0]])
    1.5
    """
    branch_weight = _table(counts).sum(axis=0)
    return float(entropy(branch_weight / branch_weight.sum(), base))


def gain_ratio(counts: ArrayLike, criterion: ClassCriterion = entropy) -> float:
    """Quinlan's g / H_A(D), and 0 for a single branch.

    >>> gain_ratio([[1, 1, 0, 0], [0, 0, 1, 1]])
    0.5
    """
    return _ratio(gain(counts, criterion), split_information(counts))


def relative_gain(counts: ArrayLike, criterion: ClassCriterion = entropy) -> float:
    """The share of the impurity that a split removes, g / H(D), and 0 for a pure node.

    >>> relative_gain([[1, 1, 0, 0], [0, 0, 1, 1]])
    1.0
    """
    return _ratio(gain(counts, criterion), _before(counts, criterion))


def _before(counts: ArrayLike, criterion: ClassCriterion) -> float:
    class_weight = _table(counts).sum(axis=1)
    return float(criterion(class_weight / class_weight.sum()))


def _ratio(numerator: float, denominator: float) -> float:
    return float(quotient(np.array(numerator), np.array(denominator)))


def _table(counts: ArrayLike) -> Floats:
    table = np.asarray(counts, dtype=np.float64)
    if table.ndim != 2 or not np.isfinite(table).all() or (table < 0).any() or not table.any():
        raise ValueError(
            f"counts={counts!r:.80} is unusable: give a table [class, branch] of finite counts, "
            "none negative and not all zero."
        )
    return table
