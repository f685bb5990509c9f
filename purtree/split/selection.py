"""Rules that choose among features. Each narrows the field; the first feature left wins."""

from typing import Protocol, final

import numpy as np
from attrs import evolve, field, frozen

from purtree.support.arrays import Bools, Floats, Ints, quotient


@final
@frozen(eq=False, kw_only=True)
class Candidates:
    """The best split on each feature, for a batch of nodes. Arrays are `[feature, node]`.

    A candidate is `eligible` while it is in the running. `weight`, `impurity` and `tolerance`
    (within which gains tie) are `[node]`. `n_levels` is `[feature, 1]`, and 0 for a number.
    """

    features: tuple[str, ...]
    eligible: Bools
    gain: Floats
    split_information: Floats
    weight: Floats
    impurity: Floats
    tolerance: Floats
    n_levels: Ints
    # What release 8's rules read and write.
    _n_cuts: Floats = field(repr=False)
    _second_branch: Floats = field(repr=False)
    _table_rows: int = field(repr=False)
    _in_bits: bool = field(repr=False)
    _averaged: Bools | bool = field(default=True, repr=False)
    _average_slack: float = field(default=0.0, repr=False)

    @property
    def gain_ratio(self) -> Floats:
        return quotient(self.gain, self.split_information)

    def keep(self, wanted: Bools) -> "Candidates":
        """Only the eligible candidates that are wanted."""
        return evolve(self, eligible=self.eligible & wanted)

    def keep_highest(self, score: Floats) -> "Candidates":
        """Only the eligible candidates whose score ties with their node's highest."""
        highest = np.where(self.eligible, score, -np.inf).max(axis=0)
        return self.keep(score >= highest - self.tolerance)


class Selection(Protocol):
    """Narrows the candidates. A node with none left becomes a leaf."""

    def __call__(self, candidates: Candidates, /) -> Candidates: ...


def highest_gain(candidates: Candidates) -> Candidates:
    """The greatest fall in impurity (ID3 and CART)."""
    return candidates.keep_highest(candidates.gain)


def highest_gain_ratio(candidates: Candidates) -> Candidates:
    """The greatest gain for its split information, which holds back many-level features."""
    return candidates.keep_highest(candidates.gain_ratio)


def above_average_gain(candidates: Candidates) -> Candidates:
    """Gains of at least the average, so that a tiny split information alone cannot win."""
    averaged = candidates.eligible & candidates._averaged
    count = averaged.sum(axis=0)
    average = quotient((candidates.gain * averaged).sum(axis=0), count)
    forgiven = np.maximum(candidates.tolerance, candidates._average_slack)
    return candidates.keep((count > 0) & (candidates.gain >= average - forgiven))


def positive_gain(candidates: Candidates) -> Candidates:
    """Gains above zero: ID3 and C4.5 stop where no split gains anything."""
    return candidates.keep(candidates.gain > candidates.tolerance)
