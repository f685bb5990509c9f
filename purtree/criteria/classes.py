"""Impurities of class shares, and the losses of predicted probabilities that match them.

For an impurity, classes lie on axis 0, and any further axes are a batch. A loss takes probabilities
`[row, class]`, and a class beyond those has probability 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from purtree.data.rows import Targets
from purtree.support.arrays import Floats
from purtree.traits import Trait, declares

Shares: TypeAlias = Floats
Impurities: TypeAlias = Floats

P = ParamSpec("P")
R = TypeVar("R")

_SMALLEST = np.finfo(np.float64).smallest_normal
_LEAST_CHANCE = np.finfo(np.float64).eps


class ClassCriterion(Protocol):
    """Maps shares `p[class, ...]`, which sum to 1 over axis 0, to impurities `[...]`."""

    def __call__(self, p: Shares, /) -> Impurities: ...


def concave(impurity: Callable[P, R]) -> Callable[P, R]:
    """Mark a criterion as concave, so that the search may skip cuts that cannot win.

    Concave means that f((p + q) / 2) ≥ (f(p) + f(q)) / 2, under any options that f takes. A false
    mark gives wrong trees silently: check it with `laws.check_criterion`.

    >>> @concave
    ... def tsallis(p):
    ...     return (1 - (p**3).sum(axis=0)) / 2
    """

    @wraps(impurity)
    def marked(*args: P.args, **kwargs: P.kwargs) -> R:
        return impurity(*args, **kwargs)

    return declares(Trait.CONCAVE)(marked)


@overload
def entropy(p: Sequence[float], base: float = 2) -> np.float64: ...  # type: ignore[overload-overlap]
@overload
def entropy(p: ArrayLike, base: float = 2) -> Impurities: ...
@declares(Trait.CONCAVE | Trait.TRUSTED | Trait.ENTROPY)
def entropy(p: ArrayLike, base: float = 2) -> Impurities | np.float64:
    """The information to expect from a row's class: −Σ p log p, with 0 log 0 = 0 (Shannon).

    >>> float(entropy([0.5, 0.25, 0.25, 0]))
    1.5
    """
    shares = _as_shares(p)
    terms = np.log2(np.maximum(shares, _SMALLEST))
    terms *= shares
    impurity: Impurities = 0 - terms.sum(axis=0) / bits_per_unit(base)
    return impurity


@overload
def gini(p: Sequence[float]) -> np.float64: ...  # type: ignore[overload-overlap]
@overload
def gini(p: ArrayLike) -> Impurities: ...
@declares(Trait.CONCAVE | Trait.TRUSTED | Trait.GINI)
def gini(p: ArrayLike) -> Impurities | np.float64:
    """The chance that two rows drawn at random differ in class: 1 − Σ p².

    >>> float(gini([0.5, 0.5]))
    0.5
    """
    impurity: Impurities = 1 - np.square(_as_shares(p)).sum(axis=0)
    return impurity


@overload
def misclassification(p: Sequence[float]) -> np.float64: ...  # type: ignore[overload-overlap]
@overload
def misclassification(p: ArrayLike) -> Impurities: ...
@declares(Trait.CONCAVE | Trait.TRUSTED)
def misclassification(p: ArrayLike) -> Impurities | np.float64:
    """The share of rows outside the largest class: 1 − max p.

    >>> float(misclassification([0.25, 0.75]))
    0.25
    """
    impurity: Impurities = 1 - _as_shares(p).max(axis=0)
    return impurity


def _as_shares(p: ArrayLike) -> Shares:
    """Shares may be rounded. A criterion may pass on any array of floats, such as 1 − p."""
    shares = np.asarray(p, dtype=np.float64)
    if isinstance(p, np.ndarray | np.floating) and p.dtype.kind == "f":
        is_wrong = shares.ndim == 1 and shares.max(initial=0) > 1 and not (shares % 1).any()
    else:
        is_wrong = (shares < 0).any() or (abs(shares.sum(axis=0) - 1) > 0.05).any()
    if is_wrong:
        raise ValueError(
            f"p={p!r:.60} is no list of class shares, which are 0 or more and add up to 1. "
            "Give every class's count divided by the total."
        )
    return shares


def bits_per_unit(base: float) -> float:
    if not 1 < base < math.inf:
        raise ValueError(f"base={base!r} is out of range: give a number above 1, such as 2.")
    return math.log2(base)


def brier(truth: Targets, chances: Floats) -> Floats:
    """Σ (p − 1)² for the true class, and p² for the others (Brier, 1950)."""
    losses: Floats = 1 - 2 * _of_truth(truth, chances) + np.einsum("rk,rk->r", chances, chances)
    return losses


def log_loss(truth: Targets, chances: Floats) -> Floats:
    """−ln p of the true class, where a p of 0 counts as 2⁻⁵²."""
    return np.asarray(-np.log(_of_truth(truth, chances).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)))


def _of_truth(truth: Targets, chances: Floats) -> Floats:
    n_rows, n_classes = chances.shape
    cell = np.arange(0, n_rows * n_classes, n_classes) + truth.astype(np.intp)
    found: Floats = chances.take(cell, mode="clip") * (truth < n_classes)
    return found
