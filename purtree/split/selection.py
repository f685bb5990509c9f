"""Rules that choose among features. Each narrows the field; the first feature left wins."""

from __future__ import annotations

import math
from typing import Protocol, final

import numpy as np
from attrs import evolve, field, frozen

from purtree.support.arrays import TIE, Bools, Floats, Ints, quotient
from purtree.traits import Trait, declares


@final
@frozen(eq=False, kw_only=True)
class Candidates:
    """The best split on each feature, for a batch of nodes. Arrays are `[feature, node]`.

    A candidate is `eligible` while it is in the running. `weight`, `rows`, `impurity` and
    `tolerance` (within which gains tie) are `[node]`, and `sums` is `[statistic, node]`: for
    classes, their weights. `n_levels` and `is_ordered` describe whole columns, and are `[feature,
    1]`; a number has 0 levels. `node_levels` counts those that occur in each node, and
    `n_cuts` the thresholds of a number that were tried there. All the nodes have one `depth`.
    """

    features: tuple[str, ...]
    eligible: Bools
    gain: Floats
    split_information: Floats
    weight: Floats
    impurity: Floats
    tolerance: Floats
    n_levels: Ints
    n_cuts: Floats = field(repr=False)  # how many cuts of a number were tried
    second_branch: Floats = field(repr=False)  # the weight of the second heaviest branch
    table_rows: int = field(repr=False)  # the rows of the whole table
    in_bits: float = field(repr=False)  # a gain of 1 in bits, or 0 if the criterion is not entropy
    node_levels: Floats = field(repr=False)
    is_ordered: Bools = field(repr=False)
    rows: Floats = field(repr=False)  # a fractional row counts by its fraction
    sums: Floats = field(repr=False)
    depth: int = field(repr=False)
    # How many times larger the gains are than the impurity suggests: see `Measure.gain_unit`.
    gain_unit: Floats | float = field(default=1.0, repr=False)
    # What one rule may leave for a later one.
    averaged: Bools | bool = field(default=True, repr=False)  # which count in the average gain
    average_slack: float = field(default=0.0, repr=False)  # how far below it a gain may be
    least_tolerance: float = field(default=0.0, repr=False)  # within which any two scores tie

    @property
    def gain_ratio(self) -> Floats:
        return quotient(self.gain, self.split_information)

    def keep(self, wanted: Bools) -> Candidates:
        """Only the eligible candidates that are wanted."""
        return evolve(self, eligible=self.eligible & wanted)

    def keep_highest(self, score: Floats, *, tolerance: Floats | None = None) -> Candidates:
        """Only the eligible candidates whose score ties with their node's highest.

        Scores tie within `tolerance[node]`: by default, 1e-10 of the size of that highest score.
        """
        highest = np.where(self.eligible, score, -np.inf).max(axis=0)
        if tolerance is None:
            size = np.where(np.isfinite(highest), np.abs(highest), 0.0)
            tolerance = np.maximum(TIE * size, self.least_tolerance)
        return self.keep(score >= highest - tolerance)


class Selection(Protocol):
    """Narrows the candidates. A node with none left becomes a leaf."""

    def __call__(self, candidates: Candidates, /) -> Candidates: ...


@declares(Trait.FAVOURS_GAIN | Trait.HIGHEST_GAIN)
def highest_gain(candidates: Candidates) -> Candidates:
    """The greatest gain, g = H(D) − H(D|A), as in ID3 and CART.

    >>> import purtree as pt
    >>> table = {"id": list("pqrs"), "c": list("kkll")}
    >>> pt.grow(table, list("aabb"), pt.id3(select=highest_gain)).root.split.feature
    'id'
    """
    return candidates.keep_highest(candidates.gain, tolerance=candidates.tolerance)


@declares(Trait.FAIR_GAIN)
def fair_gain(candidates: Candidates, *, strictness: float = 2) -> Candidates:
    """The greatest gain, less what chance alone would give that feature.

    That is g − strictness · df · impurity / rows. The degrees of freedom df are 1 + (2/π)(L − 2)
    for L levels in the node, and 1 + 1.5 ln(1 + ln m) for m cuts of a number or of ordered levels.
    So a column with many levels or cuts does not win by luck. The rule never stops a node.

    >>> import purtree as pt
    >>> table = {"name": list("pqrstuvw"), "sex": list("ffffmmmm")}
    >>> pt.grow(table, list("aaabbbbb"), pt.cart(select=fair_gain)).root.split.feature
    'sex'
    """
    n_cuts = candidates.n_cuts + np.maximum(candidates.node_levels - 1, 0)
    freedom = degrees_of_freedom(n_cuts, candidates.is_ordered)
    scale = chance_scale(candidates.impurity, candidates.in_bits) * candidates.gain_unit
    by_chance = strictness * freedom * scale / candidates.rows
    return candidates.keep_highest(candidates.gain - by_chance, tolerance=candidates.tolerance)


def chance_scale(impurity: Floats, in_bits: float) -> Floats:
    """What one degree of freedom gains by chance, times the rows.

    That is the impurity, but under entropy it stays 1 / (2 ln 2) bits however rare a class is.
    """
    return np.maximum(np.abs(impurity), in_bits and 0.5 / math.log(2) / in_bits)


def degrees_of_freedom(n_cuts: Floats | Ints, is_ordered: Bools | bool) -> Floats:
    """Of the best of some cuts in order, or of the best two groups of one more level than that."""
    n = np.maximum(n_cuts, 1)
    return np.where(is_ordered, 1 + 1.5 * np.log1p(np.log(n)), 1 + 2 / np.pi * (n - 1))


def highest_gain_ratio(candidates: Candidates) -> Candidates:
    """The greatest gain ratio, g / H_A(D), which holds back features with many levels (C4.5).

    >>> import purtree as pt
    >>> table = {"id": list("pqrs"), "c": list("kkll")}
    >>> pt.grow(table, list("aabb"), pt.id3(select=highest_gain_ratio)).root.split.feature
    'c'
    """
    return candidates.keep_highest(candidates.gain_ratio, tolerance=candidates.tolerance)


def above_average_gain(candidates: Candidates) -> Candidates:
    """Gains of at least the average, so that a tiny split information alone cannot win.

    >>> import purtree as pt
    >>> table = {"weak": list("kllk"), "strong": list("kkll")}
    >>> pt.grow(table, list("aabb"), pt.id3(select=above_average_gain)).root.split.feature
    'strong'
    """
    averaged = candidates.eligible & candidates.averaged
    count = averaged.sum(axis=0)
    average = quotient((candidates.gain * averaged).sum(axis=0), count)
    forgiven = np.maximum(candidates.tolerance, candidates.average_slack)
    return candidates.keep((count > 0) & (candidates.gain >= average - forgiven))


@declares(Trait.FAVOURS_GAIN)
def positive_gain(candidates: Candidates) -> Candidates:
    """Gains above zero: ID3 and C4.5 stop where no split gains anything.

    >>> import purtree as pt
    >>> xor = {"p": [0, 0, 1, 1], "q": [0, 1, 0, 1]}
    >>> pt.grow(xor, list("abba"), pt.cart(select=positive_gain)).n_leaves
    1
    """
    return candidates.keep(candidates.gain > candidates.tolerance)


def ask_for_selection(select: Selection, offered: Candidates) -> Candidates:
    """What a selection rule leaves, checked."""
    left = select(offered)
    if not isinstance(left, Candidates):
        raise ValueError(f"select gave {left!r:.80}. Return candidates.keep(wanted).")
    if left.eligible.shape != offered.eligible.shape:
        raise ValueError(
            f"select kept an array of shape {left.eligible.shape}, where [feature, node] is "
            f"{offered.eligible.shape}. Give a value for each feature the shape [feature, 1]."
        )
    return left


def without_noise(gain: Floats, tolerance: Floats | float) -> Floats:
    """Gains that are zero but for rounding, as zero."""
    return np.where(np.abs(gain) > tolerance, gain, 0.0)
